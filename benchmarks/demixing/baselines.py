"""The paper's four networks that ignore the graph, built from its description."""

from itertools import pairwise

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from epihindcast.methods.neural.autoencoder import DDmix
from epihindcast.methods.neural.batch import Linear, Network, over_people


class Blind(Network):
    """Trained as DDmix is, on cross-entropy alone."""

    recipe = DDmix.recipe
    features = staticmethod(DDmix.features)

    def loss(self, batch, key):
        logits = jax.vmap(self.logits)(batch.features)
        return over_people(optax.sigmoid_binary_cross_entropy(logits, batch.truth), batch.present)

    def timelines(self, batch, key):
        return jax.nn.sigmoid(jax.vmap(self.logits)(batch.features))


def through(layers, values, before=lambda values: values):
    for layer in layers[:-1]:
        values = jax.nn.relu(layer(before(values)))
    return layers[-1](before(values))


def linears(sizes, rng, spread=1):
    return [Linear(spread * a, b, rng) for a, b in pairwise(sizes)]


class MLP(Blind):
    layers: list

    def __init__(self, people, days, rng):
        cells = people * days
        self.layers = linears([2 * people, cells // 4, cells // 4, cells, cells], rng)

    def logits(self, features):
        return through(self.layers, features.ravel()).reshape(len(features), -1)


class LSTM(Blind):
    """Two bidirectional layers, given the same input on every day."""

    gates: list
    read: Linear
    days: int = eqx.field(static=True)

    def __init__(self, people, days, rng):
        width, self.days = 2 * people, days
        self.gates = [
            [(Linear(inputs, 4 * width, rng), Linear(width, 4 * width, rng)) for _ in range(2)]
            for inputs in (width, 2 * width)
        ]
        self.read = Linear(2 * width, people, rng)

    def logits(self, features):
        values = jnp.tile(features.ravel(), (self.days, 1))
        for forth, back in self.gates:
            values = jnp.concatenate([unrolled(*forth, values, False), unrolled(*back, values, True)], axis=1)
        return self.read(values).T


def unrolled(entering, recurring, values, reverse):
    def step(state, entered):
        keep, admit, show, new = jnp.split(entered + recurring(state[0]), 4)
        cell = jax.nn.sigmoid(keep) * state[1] + jax.nn.sigmoid(admit) * jnp.tanh(new)
        hidden = jax.nn.sigmoid(show) * jnp.tanh(cell)
        return (hidden, cell), hidden

    empty = jnp.zeros(len(recurring.weight))
    return jax.lax.scan(step, (empty, empty), entering(values), reverse=reverse)[1]


def windows(values):
    """Each row beside its two neighbours, so that a linear layer is a convolution of size 3."""
    padded = jnp.pad(values, ((1, 1), (0, 0)))
    return jnp.concatenate([padded[:-2], padded[1:-1], padded[2:]], axis=1)


class CNNNodes(Blind):
    layers: list

    def __init__(self, people, days, rng):
        self.layers = linears([2, days // 4, days // 2, days], rng, spread=3)

    def logits(self, features):
        return through(self.layers, features, windows)


class CNNTime(Blind):
    """Six transposed convolutions of size and stride 2, then means over equal parts of the 64 steps."""

    layers: list
    days: int = eqx.field(static=True)

    def __init__(self, people, days, rng):
        self.layers, self.days = [Linear(a, 2 * b, rng) for a, b in [(2, 4), *[(4, 4)] * 4, (4, 1)]], days

    def logits(self, features):
        values = features
        for layer in self.layers:
            values = layer(values if values is features else jax.nn.relu(values))
            values = values.reshape(-1, values.shape[1] // 2)
        part = (np.arange(64) * self.days // 64)[:, None] == np.arange(self.days)
        return values.reshape(len(features), 64) @ (part / part.sum(axis=0))


BASELINES = {"mlp": MLP, "lstm": LSTM, "cnn-nodes": CNNNodes, "cnn-time": CNNTime}
ONE_SIZE = ("mlp", "lstm")
