"""Learned numbers: exact where one number can be integrated over, and calibrated where all are learned."""

from dataclasses import replace

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.stats import chisquare

from epihindcast import reconstruct
from epihindcast.methods.posterior import meetings
from epihindcast.methods.posterior.chain import advance, new_chain
from epihindcast.methods.posterior.problem import pose, priors
from epihindcast.methods.posterior.recipe import Recipe
from epihindcast.methods.posterior.start import cool, faults
from epihindcast.model.assumptions import Chance, Days
from epihindcast.model.evidence import Kind
from epihindcast.simulation import simulate_study

from .exact import enumerate_posterior
from .studies import UNDATED, contact, sampled, study

EVIDENCE = {
    "tests": [sampled([0, 1], True, 1), sampled([1], True, 3), sampled([0], False, 2)],
    "cases": [(0, 2), (1, UNDATED)],
}
ONE_NUMBER = {
    "disease.transmission.home": lambda x: {"transmission": (x, 0.2)},
    "introductions.daily": lambda x: {"daily": x},
    "introductions.unlisted": lambda x: {"unlisted": x},
    "introductions.initial": lambda x: {"initial": x},
    "disease.death": lambda x: {"death": x},
    "cases.reported": lambda x: {"reported": x},
    "tests.sensitivity": lambda x: {"accuracy": (x, 0.9)},
}


@pytest.mark.parametrize("key", ONE_NUMBER)
def test_one_number_matches_quadrature(key):
    def tiny(chance):
        numbers = {"initial": 0.2, "daily": 0.02} | ONE_NUMBER[key](chance)
        return study(2, 5, [contact(0, 1, weight=2)], **EVIDENCE, **numbers)

    prior = Chance(0.3, 1.0)
    grid, weights = np.polynomial.hermite_e.hermegauss(7)
    values = np.array([prior.at(deviations) for deviations in grid])
    weights *= [enumerate_posterior(tiny(value)).evidence for value in values]
    expected = np.average(values, weights=weights)

    drawn = reconstruct(tiny(prior), min_sweeps=20_000).estimate.learned[key]
    error = drawn.std() / np.sqrt(array_stats.ess(drawn.reshape(4, -1), method="mean"))
    assert error < 0.004
    assert drawn.mean() == pytest.approx(expected, abs=4 * error)


def everything_unknown():
    ring = [contact(n, (n + 1) % 10, weight=1 + n % 2) for n in range(10)]
    rooms = [(n, n % 2, n % 3, 11, 1) for n in range(10)]
    tests = [sampled([n, (n + 3) % 10], False, day) for n in range(0, 10, 2) for day in (3, 7, 11)]
    tests += [sampled(range(5), False, day, day + 1, kind=Kind.PLACE) for day in (2, 8)]
    return study(
        10, 12, ring, stays=rooms, tests=tests, cases=[], phases=2, diluted=(False, True),
        transmission=(Chance(0.15, 0.8), Chance(0.3, 0.8)), latent=Days(2.6, 0.7), infectious=Days(3.5, 0.7),
        shedding=Days(3, 0.7), immunity=Days(4, 0.7), death=Chance(0.05, 0.7), initial=Chance(0.2, 0.7),
        daily=Chance(0.02, 0.7), accuracy=(Chance(0.85, 0.7), Chance(0.95, 0.7)), reported=Chance(0.6, 0.8),
        delay_strength=4, unlisted=Chance(0.1, 0.8),
    )  # fmt: skip


def test_every_number_is_calibrated(monkeypatch):
    """The truth's rank among the draws is uniform when the truth comes from the prior (Talts et al. 2018)."""
    monkeypatch.setattr(meetings, "SMALL_PLACE", 1)
    base, rng, ranks, shrunk = everything_unknown(), np.random.default_rng(3), [], []
    learned = pose(base).spread > 0
    for _ in range(1000):
        assumptions, truth, observed = simulate_study(base, rng)
        problem = pose(observed)
        chain = cool(problem, (new_chain(problem, rng), 0))
        assert not faults(problem, chain)
        recipe = Recipe.of(problem, chain.chance)
        leg = advance(problem, chain, recipe.plan(0, 19 * 20, 20), recipe.shoved)
        true = [chance.median for chance in priors(replace(base, assumptions=assumptions)).values()]
        true = np.r_[np.array(true)[learned], truth.sizes[0] + rng.random()]
        drawn = np.c_[leg.numbers[4:, learned], leg.histories.sizes[4:] + rng.random(15)]
        ranks.append((drawn < true).sum(axis=0))
        shrunk.append(np.c_[true, drawn.mean(axis=0)])
    assert learned.sum() == 13
    for column in np.array(ranks).T:
        assert chisquare(np.bincount(column // 2, minlength=8)).pvalue > 0.002 / len(ranks[0])
    # Ranks would be uniform too for a sampler that ignored the evidence.
    assert np.median([np.corrcoef(*pair)[0, 1] for pair in np.array(shrunk).transpose(1, 2, 0)]) > 0.2
