from dataclasses import replace

import equinox as eqx
import jax
import numpy as np
import pytest
from scipy.special import expit

from epihindcast.methods.neural.autoencoder import DDmix, UNet, unexplained
from epihindcast.methods.neural.batch import DENSE_UP_TO, Graph, stacked
from epihindcast.methods.neural.relay import Relay
from neural.studies import DAYS, PEOPLE, random_puzzle

KEY = jax.random.key(0)


def example_of(network, puzzle, largest=None):
    return jax.tree.map(lambda part: part[0], stacked(network, [puzzle], largest))


@eqx.filter_jit
def output(network, example, noise):
    if isinstance(network, Relay):
        return network.chain(example).on[:, 0].T
    return network.logits(*jax.tree.map(lambda part: part[None], (example, noise)))[0]


@pytest.mark.parametrize(("first_days", "count"), [(False, 6600), (True, 6640)])
def test_ddmix_has_the_papers_parameters(first_days, count):
    network = DDmix(20, first_days, np.random.default_rng(0))
    assert sum(part.size for part in jax.tree.leaves(network)) == count


@pytest.mark.parametrize("kind", [DDmix, Relay])
def test_the_order_of_people_changes_nothing(kind):
    rng = np.random.default_rng(0)
    network = kind(DAYS, True, rng)
    for trial in range(10):
        puzzle, order = random_puzzle(rng), rng.permutation(PEOPLE)
        if trial % 2:  # people who are alike tie in pooling
            puzzle = replace(puzzle, contacts=puzzle.contacts * 0, duration=np.minimum(puzzle.duration, 1))
        shuffled = replace(
            puzzle,
            contacts=puzzle.contacts[order][:, order],
            duration=puzzle.duration[order],
            first_day=puzzle.first_day[order],
        )
        noise = rng.standard_normal((PEOPLE, DAYS), np.float32)
        expected = np.asarray(output(network, example_of(network, puzzle), noise))
        assert expected.std(axis=0).max() > 1e-3
        np.testing.assert_allclose(
            output(network, example_of(network, shuffled), noise[order]), expected[order], atol=1e-5
        )


@pytest.mark.parametrize("kind", [DDmix, Relay])
def test_a_padded_list_of_contacts_gives_what_the_matrix_does(kind):
    rng = np.random.default_rng(1)
    network, puzzle, people = kind(DAYS, True, rng), random_puzzle(rng), DENSE_UP_TO + 1
    noise, listed = (
        rng.standard_normal((people, DAYS), np.float32),
        example_of(network, puzzle, (people, 100)),
    )
    assert listed.graph.weight.shape == (100,)
    expected = output(network, example_of(network, puzzle), noise[:PEOPLE])
    np.testing.assert_allclose(np.asarray(output(network, listed, noise))[:PEOPLE], expected, atol=1e-5)


def test_the_u_net_matches_one_that_really_pools():
    rng = np.random.default_rng(2)
    net, puzzle, rows = UNet(3, DAYS, rng), random_puzzle(rng), rng.normal(size=(PEOPLE, 3))
    plain, adjacency = jax.tree.map(np.asarray, net), puzzle.contacts.toarray()

    def convolve(layer, values, matrix):
        looped = matrix + 2 * np.eye(len(matrix))
        return looped / np.sqrt(np.outer(looped.sum(0), looped.sum(0))) @ values @ layer.weight + layer.bias

    top = np.maximum(convolve(plain.down, rows, adjacency), 0)
    score = top @ plain.projection / np.linalg.norm(plain.projection)
    kept = np.argsort(-score)[: PEOPLE // 2]
    squared = np.linalg.matrix_power(adjacency + np.eye(PEOPLE), 2) * (1 - np.eye(PEOPLE))
    top[kept] += np.maximum(
        convolve(plain.bottom, (top * np.tanh(score)[:, None])[kept], squared[kept][:, kept]), 0
    )
    found = eqx.filter_jit(net)(rows, example_of(DDmix, puzzle))
    np.testing.assert_allclose(found, convolve(plain.up, top, adjacency), atol=1e-5)


def test_ddmix_normalises_a_batch_by_the_people_in_it():
    rng = np.random.default_rng(4)
    network, puzzles = DDmix(DAYS, True, rng), [random_puzzle(rng, people) for people in (8, PEOPLE)]
    batch = stacked(network, puzzles)
    for values in eqx.filter_jit(network.prior)(100 * batch.features, batch):
        present = np.asarray(values)[batch.present > 0]
        np.testing.assert_allclose(present.mean(axis=0), 0, atol=1e-4)
        np.testing.assert_allclose(present.std(axis=0), 1, atol=1e-3)


def test_only_infection_from_nowhere_is_penalised():
    line = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0.0]])
    chance = np.array([[1, 0, 0], [0, 1, 0], [0, 0.5, 1]])
    np.testing.assert_allclose(
        jax.jit(unexplained)(chance, Graph(line, None)), [[0] * 3, [0] * 3, [0, 0.5, 0]]
    )


def test_ddmixs_terms_have_their_closed_forms():
    """With every weight 0, each Gaussian is its shift, and each chance is the last bias's."""
    rng = np.random.default_rng(3)
    puzzle = random_puzzle(rng)
    puzzle = replace(puzzle, contacts=puzzle.contacts * 0)
    blank = jax.tree.map(lambda part: np.zeros(part.shape, np.float32), DDmix(DAYS, False, rng))
    for net in (blank.prior.body, blank.posterior.body, blank.expand, blank.deproject):
        net.projection[0] = 1
    blank.posterior.shift[:] = np.repeat([1, np.log(2)], DAYS)
    blank.deproject.up.bias[:] = bias = np.linspace(-1, 1, DAYS)
    chance = expit(bias)
    expected = [
        np.log(2) + (1 + 1) / (2 * 4) - 0.5,
        -np.log(np.where(puzzle.truth, chance, 1 - chance)).mean(),
        4 + DAYS * (1 + np.log(2) ** 2) + bias @ bias,
        (chance[-1] - chance[0]) / DAYS,
    ]
    terms = eqx.filter_jit(blank.terms)(stacked(blank, [puzzle]), KEY)
    np.testing.assert_allclose(terms, expected, rtol=1e-5)
