"""Each move, alone and with the others, leaves the exact posterior in place."""

from functools import cache
from math import inf

import numpy as np
import pytest

from epihindcast.methods.posterior import meetings
from epihindcast.methods.posterior.chain import advance, new_chain, sweeps
from epihindcast.methods.posterior.problem import pose
from epihindcast.methods.posterior.start import cool, faults
from epihindcast.model.estimate import Marginals
from epihindcast.model.evidence import Kind, Stage
from epihindcast.model.network import OWN_RATE

from .exact import enumerate_posterior
from .studies import UNDATED, contact, sampled, study

PATH = [contact(0, 1), contact(1, 2)]
TRIANGLE = [*PATH, contact(0, 2, weight=0.5)]
KITE = [*TRIANGLE, contact(2, 3, weight=2)]
LADDER = [contact(a, b) for a, b in ((0, 1), (0, 2), (1, 3), (2, 3), (1, 2), (3, 4), (2, 5), (4, 5))]
PERFECT = (1.0, 1.0)
STAYS = [(0, 0, 0, 3, 0), (1, 0, 0, 1, 0), (2, 0, 1, 3, 0), (3, 0, 0, 3, 0), (1, 1, 1, 3, 1), (3, 1, 0, 2, 1)]

STUDIES = {
    "no evidence": study(3, 5, TRIANGLE, initial=0.2, daily=0.05),
    "overlapping noisy pools, shedding": study(
        3, 5, PATH, latent=1.5, shedding=2, initial=0.2, daily=0.05,
        tests=[sampled([0, 1], True, 2), sampled([1, 2], True, 4), sampled([1, 2], False, 1),
               sampled([2], False, 3, accuracy=(0.6, 0.99), kind=Kind.PERSON)],
    ),
    "cascade, perfect undated pools": study(
        6, 6, LADDER, infectious=1, source=0, accuracy=PERFECT,
        tests=[sampled([4, 5], True), sampled([3, 4], True)],
    ),
    "cascade, a cleared person": study(
        6, 6, LADDER, infectious=1, single=True, accuracy=PERFECT,
        tests=[sampled([4, 5], True), sampled([0], True), sampled([2], False)],
    ),
    "one hop": study(
        6, 2, LADDER, infectious=1, initial=0.1, tests=[sampled([0, 1], True), sampled([4, 5], True)]
    ),
    "undated tests find the latent": study(
        3, 4, PATH, latent=2, source=0, daily=0.02,
        tests=[sampled([2], True), sampled([(1, 0, 0), (1, 2, 3)], False)]
    ),
    "cases, one without an onset": study(
        3, 5, TRIANGLE, latent=1.5, initial=0.1, daily=0.05, cases=[(0, 3), (2, UNDATED)]
    ),
    "silence": study(3, 4, PATH, initial=0.3, daily=0.05, cases=[]),
    "reinfection, reported twice": study(
        3, 6, PATH, infectious=1.2, immunity=1.3, source=1, daily=0.1, cases=[(0, 2), (0, UNDATED), (2, 5)]
    ),
    "reinfection, tested": study(
        3, 6, TRIANGLE, infectious=1.2, immunity=1.5, single=True,
        tests=[sampled([0], True, 5), sampled([0, 1], True, 1), sampled([2], True)],
    ),
    "durations, waning and death": study(
        3, 6, TRIANGLE, infectious=3, immunity=2, death=0.2, single=True,
        durations=[(0, 2, UNDATED), (1, 3, UNDATED), (2, 1, UNDATED)],
    ),
    "durations, some unobserved": study(
        4, 5, KITE, infectious=3, latent=1.3, single=True, durations=[(0, 2, UNDATED), (3, 0, UNDATED)]
    ),
    "durations with a first day and a case": study(
        3, 6, PATH, immunity=1.5, initial=0.2, daily=0.05,
        durations=[(0, 3, 1), (1, 2, UNDATED)], cases=[(1, 4)]
    ),
    "states": study(
        4, 5, KITE, death=0.1, single=True,
        states=[(0, 4, int(Stage.RECOVERED)), (3, 4, int(Stage.INFECTIOUS)), (1, 1, int(Stage.SUSCEPTIBLE))],
    ),
    "two phases with death": study(
        3, 6, PATH, phases=2, latent=2.2, infectious=3, death=0.15, single=True,
        states=[(1, 5, int(Stage.DEAD))], tests=[sampled([0, 2], True, 4)],
    ),
    "never recovering": study(4, 5, KITE, infectious=inf, single=True, tests=[sampled([3], True, 2)]),
    "dated, directed and repeated contacts": study(
        4, 5,
        [contact(0, 1, 0), contact(0, 1, 2, 2), contact(0, 1, 2, 0.5), contact(1, 0, setting=1),
         contact(1, 2, 1, directed=True), contact(1, 2, 3, directed=True), contact(3, 2, 4),
         contact(3, 0, weight=0.7, setting=OWN_RATE, directed=True), contact(2, 3, 3, 1.5, 1)],
        single=True, tests=[sampled([2], True, 4), sampled([0, 3], True, 2)],
    ),
    "composite samples over a rota": study(
        3, 6, PATH, infectious=1.3, immunity=1.5, initial=0.2,
        tests=[sampled([(0, 1, 1), (0, 3, 4), (2, 2, 5)], True, 1, 5, kind=Kind.PLACE),
               sampled([1], True, 1, 4, accuracy=PERFECT), sampled([1, 2], False, 0, 1)],
    ),
    "places": study(
        4, 4, [contact(0, 1)], stays=STAYS, single=True, daily=0.03,
        tests=[sampled([(2, 1, 3), (1, 0, 1)], True, 2, kind=Kind.PLACE), sampled([3], True, 3)],
    ),
    "diluted places, reinfection": study(
        3, 5, [contact(0, 2)],
        stays=[(0, 0, 0, 4, 0), (1, 0, 0, 4, 0), (2, 0, 2, 4, 0), (1, 1, 0, 4, 1), (2, 1, 0, 4, 1)],
        diluted=(True, True), transmission=(0.8, 0.5), infectious=1.3, immunity=1.3,
        single=True, cases=[(1, 3)],
    ),
    "a rare infection, positives either side of a negative": study(
        2, 6, infectious=6, daily=0.002, tests=[sampled([0, 1], day != 3, day) for day in (1, 2, 3, 4, 5)]
    ),
    "a rare infection, twice": study(
        2, 6, infectious=1.1, immunity=1.1, initial=0.003, daily=0.01, accuracy=(0.99, 0.95),
        tests=[sampled([0], day in (0, 4), day) for day in range(6)],
    ),
    "unlisted contacts": study(
        4, 5, [contact(0, 1), contact(3, 0, weight=0.7, setting=OWN_RATE)], initial=0.1, daily=0.01,
        unlisted=0.5, cases=[(2, 3)], tests=[sampled([1, 3], True, 4)],
    ),
    "unlisted contacts beside a place": study(
        4, 4, stays=STAYS[:3], single=True, unlisted=0.6, immunity=1.5, tests=[sampled([3], True, 3)]
    ),
}  # fmt: skip

# Each mixture is mostly one move, so that the others can't hide its bias.
MIXTURES = {
    "redraw": {},
    "mirror": {"mirror": 7 / 8},
    "exchange": {"redraw": 1 / 4, "exchanges": 4},
    "ripple": {"redraw": 1 / 4, "ripple": 1, "successions": 4},
    "detour": {"redraw": 1 / 8, "detour": 0.02},
    "shove": {"redraw": 1 / 4, "grip": 0.45, "trades": 8},
}
BATCHES, BATCH = 32, 3000


@cache
def exact(name):
    return enumerate_posterior(STUDIES[name])


def mixture_of(name):
    """A fraction is the share of sweeps that make the move."""
    number = np.arange(BATCH)
    shares = {"redraw": 1, "ripple": 1 / 8, "successions": 1 / 8, "exchanges": 1 / 2} | MIXTURES[name]
    columns = {
        move: x if x >= 1 or move in ("grip", "detour") else number % 8 < 8 * x for move, x in shares.items()
    }
    return sweeps(BATCH, record=True, **columns)


def batch_means(tiny, plan):
    problem = pose(tiny)
    chain = new_chain(problem, np.random.default_rng(1))
    for attempt in range(4):
        cool(problem, (chain, attempt))
    assert not faults(problem, chain)
    everyone = np.tile(np.arange(tiny.population), 2)
    for _ in range(BATCHES):
        found = Marginals.total(
            advance(problem, chain, plan, everyone).histories, tiny.population, tiny.period.days
        )
        tables = (
            found.exposure.toarray(),
            found.infector.toarray(),
            found.infectious(np.arange(tiny.population)),
        )
        yield np.hstack(tables) / len(plan)


def assert_exact(name, mixture):
    means = np.array(list(batch_means(STUDIES[name], mixture_of(mixture))))
    truth = np.hstack([exact(name).exposure, exact(name).infector, exact(name).infectious])
    independent = np.sqrt(np.abs(truth * (1 - truth)) / (BATCHES * BATCH))
    error = np.maximum(means.std(axis=0, ddof=1) / np.sqrt(BATCHES), independent)
    assert error.max() < 0.02, "the chain mixes too slowly for the comparison to mean much"
    assert (np.abs(means.mean(axis=0) - truth) <= 5 * error + 3 / (BATCHES * BATCH)).all()


@pytest.mark.parametrize("mixture", MIXTURES)
@pytest.mark.parametrize("name", STUDIES)
def test_matches_enumeration(name, mixture):
    assert_exact(name, mixture)


@pytest.mark.parametrize("mixture", MIXTURES)
@pytest.mark.parametrize("name", [name for name, tiny in STUDIES.items() if len(tiny.network.stays)])
def test_places_as_crowds_match_enumeration(name, mixture, monkeypatch):
    monkeypatch.setattr(meetings, "SMALL_PLACE", 1)
    assert not len(pose(STUDIES[name]).links) > 2
    assert_exact(name, mixture)
