"""The network of `learned`: people pass messages, then each gets a chain over their own days.

A person's own duration is never blurred. It stays in a residual stream, and the chain is held to it.
"""

from typing import ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from epihindcast.model.evidence import UNKNOWN

from . import paths
from .batch import Example, Linear, Network, Recipe
from .puzzle import Puzzle
from .reach import relax

WIDTH, LAYERS = 48, 8
PACES = (1.0, 1.5, 2.5)
"""Days that infection might take to cross a contact."""
BOUNDS = len(PACES) + 2
USUAL = np.array([-1.5, 2.0, -5.0], np.float32)[:, None]
"""The logits that training starts from: of a first spell, of its going on, and of another."""


class Layer(eqx.Module):
    speak: Linear
    listen: Linear
    overhear: Linear
    update: Linear

    def __init__(self, rng: np.random.Generator) -> None:
        self.speak = Linear(WIDTH, 2 * WIDTH, rng)
        self.listen = Linear(WIDTH, WIDTH, rng)
        self.overhear = Linear(WIDTH, WIDTH, rng)
        self.update = Linear(WIDTH, WIDTH, rng, gain=0.5)

    def __call__(self, state: Array, example: Example, degree: Array, involved: Array) -> Array:
        own, message = jnp.split(self.speak(_normalised(state)), 2, axis=1)
        # One channel is a contest among everyone, as for being the source.
        contest = jax.nn.softmax(jnp.where(involved > 0, 2 * own[:, :1], -1e9), axis=0)
        message = jnp.concatenate([jax.nn.relu(message[:, 1:]), 8 * contest], axis=1)
        total, half = example.graph.gather(message), WIDTH // 2
        heard = jnp.concatenate([total[:, :half] / degree, jnp.log1p(total[:, half:])], axis=1)
        everyone = (involved * message).sum(axis=0) / jnp.maximum(involved.sum(), 1)
        hidden = own + self.listen(heard) + self.overhear(everyone)
        return state + self.update(jnp.concatenate([jax.nn.relu(hidden[:, 1:]), 4 * contest], axis=1))


class Relay(Network):
    recipe: ClassVar[Recipe] = Recipe(epochs=20, steps=200, batch=8, people=800, patience=10, fresh=True)

    embed: Linear
    layers: list[Layer]
    read: Linear
    days: int = eqx.field(static=True)

    def __init__(self, days: int, first_days: bool, rng: np.random.Generator) -> None:
        self.days = days
        self.embed = Linear((BOUNDS + 2) * days + BOUNDS + 4, WIDTH, rng)
        self.layers = [Layer(rng) for _ in range(LAYERS)]
        self.read = Linear(WIDTH, 3 * days, rng, gain=0.1)

    @staticmethod
    def optimiser(steps: int) -> optax.GradientTransformation:
        rate = optax.warmup_cosine_decay_schedule(1e-4, 5e-3, min(100, steps // 10), steps, 2e-5)
        return optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(rate, b2=0.99, weight_decay=0.01))

    @staticmethod
    def features(puzzle: Puzzle) -> np.ndarray:
        """In days: one's latest first day; that bound through others at each pace; steps to anyone spared."""
        days, duration, contacts = puzzle.days, puzzle.duration, puzzle.contacts
        latest = np.where(puzzle.first_day != UNKNOWN, puzzle.first_day, days - np.maximum(duration, 0))
        bounds = np.array([latest] * (1 + len(PACES)) + [np.where(duration == 0, 0, days)], float)
        start, other = (np.asarray(part, np.int64) for part in (contacts.indptr, contacts.indices))
        for bound, pace in zip(bounds[1:], (*PACES, 1.0), strict=True):
            relax(start, other, duration != 0, bound, pace)
        return bounds.T

    def chain(self, example: Example) -> paths.Chain:
        degree = example.graph.gather(example.present[:, None])
        involved = (example.duration != 0).astype(float)[:, None]
        day, bounds = jnp.arange(self.days), example.features
        inputs = [
            jnp.clip(day + 1 - bounds[..., None], 0, 1).reshape(len(bounds), -1) / 2,
            2 * (example.duration[:, None] == day + 1),
            2 * (example.first_day[:, None] == day),
            2 * bounds / self.days - 1,
            involved,
            2 * (example.duration == UNKNOWN)[:, None],
            jnp.log1p(degree) - 2,
            1 / (1 + degree),
        ]
        state = self.embed(jnp.concatenate(inputs, axis=1))
        for layer in self.layers:
            state = layer(state, example, degree + 1e-3, involved)
        logits = 2 * self.read(_normalised(state)).T.reshape(self.days, 3, -1) + USUAL
        return paths.chain_of(
            paths.SUREST * jnp.tanh(logits / paths.SUREST), example.duration, example.first_day
        )

    def loss(self, batch: Example, key: Array) -> Array:
        """The log score of the true paths, which only calibrated probabilities minimise."""
        everyone = jax.tree.map(
            lambda part: jnp.moveaxis(part, 0, -2).reshape(*part.shape[1:-1], -1), jax.vmap(self.chain)(batch)
        )
        scores = paths.log_chance(everyone, batch.truth.reshape(-1, self.days).T)
        return -jnp.sum(scores * batch.present.ravel()) / batch.present.sum()

    def timelines(self, batch: Example, key: Array) -> Array:
        return jax.vmap(lambda example: paths.marginals(self.chain(example))[0].T)(batch)


def _normalised(state: Array) -> Array:
    return state * jax.lax.rsqrt(jnp.mean(state**2, axis=1, keepdims=True) + 1e-5)
