"""The sampler's data. A person's rows of a table `x` run from `x_at[person]` to `x_at[person + 1]`."""

from typing import Any, NamedTuple

import numpy as np

SUSCEPTIBLE, LATENT, INFECTIOUS, SHEDDING, RECOVERED, DEAD = range(6)

# Every number of the model is a chance. The first four are of leaving a phase. The settings come last,
# and the last of those is for contacts that the study doesn't list.
LEAVE_LATENT, LEAVE_INFECTIOUS, LEAVE_SHEDDING, WANING = range(4)
DEATH, INITIAL, DAILY, REPORTED = range(4, 8)
SENSITIVITY, SPECIFICITY = 8, 9  # of swabs; of the environment at `+ ENVIRONMENT`
ENVIRONMENT = 2
TRANSMISSION = 12

NONE = -1
ABSENT = -1
"""The count of episodes of someone withdrawn from the outbreak, who is neither at risk nor a risk."""
STALE = -1.0
"""Marks a bound that must be worked out again."""
NEGLIGIBLE = 1e-10
"""A hazard below this is what rounding left behind."""
FLOOR = 1e-30
"""The chance of what the model rules out. It is never quite 0, so that a search can start anywhere."""
CERTAIN = 40.0


def _record(**fields: type) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


LINK = _record(
    other=np.int32,
    schedule=np.int32,  # unless `steady`, day t's weight is multiplied by `schedules[schedule + t]`
    inward=np.float32,
    outward=np.float32,
    first=np.int16,
    stop=np.int16,
    setting=np.int16,
    steady=np.bool_,
)
"""One person's side of their contacts with another."""

VISIT = _record(crowd=np.int32, first=np.int16, stop=np.int16)
"""A stay in a crowd: a place too large to spell out as links."""

TEST = _record(assay=np.int32, first=np.int16, stop=np.int16)
"""`first` is `NONE` where the test is undated."""

ASSAY = _record(sensitivity=np.float64, specificity=np.float64, kind=np.int32, positive=np.bool_)
"""What tests with the same likelihood share. NaN stands for the study's own accuracy at `+ kind`."""

SPELL = _record(site=np.int32, first_test=np.int32, stop_test=np.int32, first=np.int16, stop=np.int16)
"""Some days in a sampled site, and the tests that may cover them."""

NOTE = _record(first=np.int16, stop=np.int16, allowed=np.uint8)
"""The stages that someone may have on some days, one bit each."""

PERSON = _record(
    days=np.int16,  # infectious, or `NONE`
    barred=np.bool_,  # the evidence rules out any infection
    needed=np.bool_,  # their own evidence needs one
)

EPISODE = _record(
    exposed=np.int16,
    infectious=np.int16,
    shedding=np.int16,
    recovered=np.int16,
    susceptible=np.int16,
    died=np.bool_,
    report=np.int8,  # which of the person's case rows it gave, or `NONE`
    crowd=np.int32,  # where it was caught, or `NONE` for a link or the outside
    moment=np.float32,  # how far through the day it was caught in the crowd
    force=np.float64,  # the hazard from links on the day of exposure
)
"""One infection, with its days as in `model.histories.INFECTION`."""

REACH = _record(person=np.int32, episode=np.int16, day=np.int16, hazard=np.float64)
"""An infection that the person in hand could have caused."""

NODE = _record(
    margin=np.float64,  # their threshold, less the hazard that they took before their day of exposure
    threshold=np.float64,  # known only where `gripped`
    luck=np.float64,  # the threshold's quantile, given the history
    fit=np.float64,  # the log likelihood of their own evidence before they moved
    ripple=np.int64,  # the last ripple that touched them
    due=np.int16,  # the day on which to look at them again
    count=np.int16,  # of their saved episodes
    latent=np.int16,
    infectious=np.int16,
    shedding=np.int16,
    immune=np.int16,
    died=np.bool_,
    report=np.int8,
    free=np.bool_,
    gripped=np.bool_,
    moved=np.bool_,
)
"""What a ripple knows of someone, including stage lengths that run past the end of the period."""

Record = Any


class Problem(NamedTuple):
    """A study, as every chain reads it."""

    days: int
    people: np.ndarray
    link_at: np.ndarray
    links: np.ndarray
    schedules: np.ndarray
    visit_at: np.ndarray
    visits: np.ndarray
    places: int  # the crowds that are places. Where contacts are unlisted, one more holds everyone
    crowd_setting: np.ndarray
    crowd_size: np.ndarray  # by crowd and day
    crowd_weight: np.ndarray
    spell_at: np.ndarray
    spells: np.ndarray
    test_at: np.ndarray  # by site
    tests: np.ndarray
    assays: np.ndarray
    composite: bool  # some test spans several days
    note_at: np.ndarray
    notes: np.ndarray
    onset_at: np.ndarray
    onsets: np.ndarray
    phases: int
    first_infectious: int  # where each stage begins in the chain of phases, which starts with latency
    first_shedding: int
    recovered: int
    single: bool  # exactly one person is infectious on the first day
    source: int  # who, or `NONE`
    centre: np.ndarray  # of the prior on each chance's logit
    spread: np.ndarray
    lowest: np.ndarray  # where it is cut off
    delay: np.ndarray
    delay_prior: np.ndarray  # Dirichlet weights; none where the delay is exact


class Chain(NamedTuple):
    """One history with its numbers, and running totals that spare each move a recount."""

    rng: np.random.Generator
    chance: np.ndarray
    delay: np.ndarray
    count: np.ndarray  # type: ignore[assignment]  # of each person's episodes
    episodes: np.ndarray  # by number, then person, so that the room for reinfections goes untouched
    near: np.ndarray  # each person's links to people who were ever infected
    seeds: np.ndarray  # one number: those infectious on the first day
    found: np.ndarray  # for each test, how many spells of infection it could find
    load: np.ndarray  # by crowd and day: the infectious,
    caught: np.ndarray  # those infected there,
    escaping: np.ndarray  # and the time for which people stayed susceptible


class Work(NamedTuple):
    """Tables that follow from a chain's numbers, and room for the move in hand. Nothing here lasts."""

    hazard: np.ndarray  # of each setting, and 1 for contacts with their own probability
    ratio: np.ndarray  # each assay's log likelihood ratio of something to find against nothing
    unexplained: np.ndarray  # by site, the most that one more infection could gain from its tests
    seen: np.ndarray  # by first infectious day, the chance that onset falls within the period
    lasting: np.ndarray  # by stage and n, the chance of lasting at least n days
    cohort: np.ndarray
    one_more: np.ndarray  # by n, log((n + 1) / n)
    crowd_bounds: np.ndarray  # by crowd, before each day: the hazard, and the most gain from one more carrier
    bounded: np.ndarray  # by crowd, whether those are up to date
    pressure: np.ndarray  # on the person in hand from links, by day
    crowding: np.ndarray  # the same from crowds
    harm: np.ndarray  # the log cost of their being infectious, by day
    gain: np.ndarray  # its factor for the infections that it would help to explain
    steps: np.ndarray
    detection: np.ndarray  # the log factor of their being detectable on each day
    entry: np.ndarray  # the factor of their becoming so
    weight: np.ndarray  # by stage and day
    catch: np.ndarray  # their chance of exposure, by day
    escape: np.ndarray
    future: np.ndarray  # by day, layer and phase: the weight of every way to go on from there
    naive: np.ndarray  # the same for having never been infected
    reach: np.ndarray
    saved: np.ndarray  # episodes to go back to
    departed: np.ndarray  # the history before a detour
    departed_count: np.ndarray
    tolerance: np.ndarray  # for each person, a factor on the floor for their being infected with no cause
    nodes: np.ndarray
    touched: np.ndarray
    pending: np.ndarray
    roots: np.ndarray
    events: np.ndarray  # for each chance: Poisson events at its hazard,
    hits: np.ndarray  # trials that it won,
    misses: np.ndarray  # and those that it lost
    delays: np.ndarray
    floor: float = FLOOR
    eagerness: float = 0.0  # a log bonus for being infected, while a start is sought
    most_harm: float = np.inf  # likewise, a limit on `harm`
    outside: float = 0.0  # the daily hazard
    stray: float = 0.0  # the weight of an infection with no cause at all
    initial: float = 0.0  # the hazard of being infectious from the start, unless only one person is
    ever: float = 0.0  # the log factor of the person in hand ever being infected
    grip: float = 0.0
    later: bool = False  # the way that a ripple with a grip is moving people
    reached: int = 0
    ripple: int = 0
    touches: int = 0
    waiting: int = 0
    effort: int = 0
    detoured: int = 0
