"""The conditioned chain, against every path listed."""

from itertools import product

import jax
import numpy as np
import pytest
from scipy.special import expit

from epihindcast.methods.neural import paths

DAYS = 5
EVIDENCE = [(0, -1), (1, -1), (3, -1), (5, -1), (2, 1), (4, 0), (-1, -1), (-1, 2)]
"""Each person's duration and first day."""
EVERY = np.array(list(product((0, 1), repeat=DAYS)))
LOGITS = np.random.default_rng(0).normal(0, 1.5, (DAYS, 3, len(EVIDENCE))).astype(np.float32)


@pytest.fixture(scope="module")
def chain():
    return jax.jit(paths.chain_of)(LOGITS, *np.array(EVIDENCE).T)


def exact(person):
    duration, first_day = EVIDENCE[person]
    weights = []
    for path in EVERY:
        weight = duration in (-1, path.sum()) and (
            first_day == -1 or (path.any() and path.argmax() == first_day)
        )
        for day in range(DAYS):
            state = 0 if not path[:day].any() else 1 if path[day - 1] else 2
            weight *= expit(LOGITS[day, state, person] * (1 if path[day] else -1))
        weights.append(weight)
    return np.array(weights, float) / sum(weights)


EXACT = np.array([exact(person) for person in range(len(EVIDENCE))])


def test_marginals_are_exact(chain):
    infectious, first = jax.jit(paths.marginals)(chain)
    np.testing.assert_allclose(infectious.T, EXACT @ EVERY, atol=1e-5)
    np.testing.assert_allclose(first.T, EXACT @ (EVERY * (EVERY.cumsum(axis=1) == 1)), atol=1e-5)


def test_the_loss_is_the_log_of_a_paths_chance(chain):
    likeliest = EVERY[EXACT.argmax(axis=1)].T.astype(np.float32)
    np.testing.assert_allclose(
        np.exp(jax.jit(paths.log_chance)(chain, likeliest)), EXACT.max(axis=1), rtol=1e-4
    )


def test_draws_are_exact(chain):
    count = 20_000
    uniforms = np.random.default_rng(1).random((DAYS, count, len(EVIDENCE)), np.float32)
    codes = np.tensordot(2 ** np.arange(DAYS)[::-1], np.asarray(jax.jit(paths.draw)(chain, uniforms)), 1)
    shares = np.array([np.bincount(column, minlength=len(EVERY)) for column in codes.T]) / count
    assert not shares[EXACT == 0].any()
    assert (np.abs(shares - EXACT) <= 4.5 * np.sqrt(EXACT * (1 - EXACT) / count) + 2 / count).all()


def test_days_that_a_network_is_wrongly_sure_of_still_add_up_to_the_duration():
    logits, duration = np.tile(np.linspace(-40, 40, 30)[:, None], 4), np.array([0, 1, 15, 29])
    infectious, _ = paths.marginals(paths.chain_of_days(logits, duration, np.full(4, -1)))
    assert np.asarray(infectious).sum(axis=0) == pytest.approx(duration, abs=1e-3)
