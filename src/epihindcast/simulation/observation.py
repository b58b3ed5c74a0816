"""The evidence that one outbreak would leave, on a study's own schedule."""

from dataclasses import replace

import numpy as np

from epihindcast.model.assumptions import Assumptions, Reporting
from epihindcast.model.evidence import UNKNOWN, Cases, Durations, Evidence, Kind, Stage, States, Tests
from epihindcast.model.histories import Histories
from epihindcast.model.period import Period


def observe(
    schedule: Evidence, truth: Histories, period: Period, exact: Assumptions, rng: np.random.Generator
) -> Evidence:
    """The same tests, people and days as `schedule`, with this outbreak's results."""
    infections = truth.infections
    cases = schedule.cases
    return replace(
        schedule,
        tests=_tests(schedule, infections, exact, rng),
        cases=None if cases is None else _cases(cases, infections, period, exact.reporting, rng),
        durations=_durations(schedule.durations, infections),
        states=_states(schedule.states, infections),
    )


def findable(evidence: Evidence, infections: np.ndarray) -> np.ndarray:
    """For each test, whether one outbreak's infections gave it something to find."""
    sites, tests = evidence.sites, evidence.tests
    sampled = np.flatnonzero(np.bincount(tests.site, minlength=len(sites.kind))[sites.site])
    spell, met = _infections_of(sites.person[sampled], infections)
    spell = sampled[spell]
    site = sites.site[spell]
    first = np.maximum(sites.first[spell], met["infectious"])
    last = np.minimum(sites.last[spell], met["recovered"] - 1)

    def moments(site: np.ndarray, day: np.ndarray) -> np.ndarray:
        return (site.astype(np.int64) << 16) + day

    # Spells that began by a test's last day, less those that ended before its first. Other sites' cancel.
    began, ended = (np.sort(moments(site, day)[first <= last]) for day in (first, last))
    overlap = began.searchsorted(moments(tests.site, tests.last), "right")
    overlap -= ended.searchsorted(moments(tests.site, tests.first))
    return np.where(tests.last == UNKNOWN, np.isin(tests.site, site), overlap > 0)


def _tests(schedule: Evidence, infections: np.ndarray, exact: Assumptions, rng: np.random.Generator) -> Tests:
    tests = schedule.tests
    if not len(tests):
        return tests
    of_place = schedule.sites.kind[tests.site] == Kind.PLACE

    def accuracy(name: str) -> np.ndarray:
        assumed = np.where(
            of_place, getattr(exact.environment, name).median, getattr(exact.swabs, name).median
        )
        return np.where(np.isnan(getattr(tests, name)), assumed, getattr(tests, name))

    chance = np.where(findable(schedule, infections), accuracy("sensitivity"), 1 - accuracy("specificity"))
    return replace(tests, positive=rng.random(len(tests)) < chance)


def _cases(
    schedule: Cases, infections: np.ndarray, period: Period, reporting: Reporting, rng: np.random.Generator
) -> Cases:
    """Onsets are left blank as often as they are in `schedule`."""
    count, delay = len(infections), np.array(reporting.onset_delay)
    onset = infections["infectious"] + rng.choice(len(delay), count, p=delay / delay.sum())
    seen = (rng.random(count) < reporting.reported.median) & (period.closed | (onset < period.days))
    blank = 1 if period.closed else np.mean(schedule.onset == UNKNOWN) if len(schedule) else 0
    onset = np.where(rng.random(count) < blank, UNKNOWN, onset)[seen].astype(np.int32)
    person = infections["person"][seen]
    order = np.lexsort((onset, person))
    return Cases(schedule.file, np.arange(2, len(order) + 2, dtype=np.int32), person[order], onset[order])


def _durations(schedule: Durations, infections: np.ndarray) -> Durations:
    if not len(schedule):
        return schedule
    row, met = _infections_of(schedule.person, infections)
    days = np.bincount(row, met["shedding"] - met["infectious"], len(schedule)).astype(np.int32)
    first_day = np.full(len(schedule), UNKNOWN, np.int32)
    first_day[row[~met["repeat"]]] = met["infectious"][~met["repeat"]]
    # Someone with no infectious days had no first day to give, so the rest of the table decides for them.
    given = schedule.first_day != UNKNOWN
    asked = given | ((schedule.days == 0) & given.any())
    return replace(schedule, days=days, first_day=np.where(asked & (days > 0), first_day, UNKNOWN))


def _states(schedule: States, infections: np.ndarray) -> States:
    if not len(schedule):
        return schedule
    row, met = _infections_of(schedule.person, infections)
    day = schedule.day[row]
    begun = [met[name] <= day for name in ("infectious", "shedding", "recovered")]
    reached = Stage.LATENT + np.sum(begun, axis=0)
    reached = np.where(met["died"] & (reached == Stage.RECOVERED), Stage.DEAD, reached)
    current = (met["exposed"] < day) & (day < met["susceptible"])
    stage = np.full_like(schedule.stage, Stage.SUSCEPTIBLE)
    stage[row[current]] = reached[current]
    return replace(schedule, stage=stage)


def _infections_of(people: np.ndarray, infections: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of an index into `people` and an infection of that person."""
    order = np.argsort(infections["person"], kind="stable")
    each = np.bincount(infections["person"], minlength=people.max(initial=0) + 1)
    start, count = (each.cumsum() - each)[people], each[people]
    row = np.repeat(np.arange(len(people)), count)
    return row, infections[order[np.arange(len(row)) + (start + count - count.cumsum())[row]]]
