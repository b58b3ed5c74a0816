"""DDmix, the graph conditional variational autoencoder of *Deep Demixing*. Numbers are its equations."""

from typing import ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from .batch import Example, Graph, Linear, Network, Recipe, on_device, over_people
from .puzzle import Puzzle

PENALTY = 5e-4 / 2
"""The weight of the squared parameters. The authors apply the paper's 5e-4 as weight decay, which is this."""
EPSILON = 1e-5
"""Of batch normalisation."""


def convolve(layer: Linear, rows: Array, graph: Graph, loop: float) -> Array:
    """Equation 10, with a self-loop of this weight."""
    scale = jax.lax.rsqrt(graph.gather(jnp.ones((len(rows), 1))) + loop)
    scaled = scale * (rows @ layer.weight)
    return scale * (graph.gather(scaled) + loop * scaled) + layer.bias


class UNet(eqx.Module):
    """A graph U-Net of depth 1. Those pooled away are masked, so that no array changes shape."""

    down: Linear
    projection: Array
    bottom: Linear
    up: Linear

    def __init__(self, inputs: int, width: int, rng: np.random.Generator) -> None:
        self.down, self.bottom, self.up = (Linear(size, width, rng) for size in (inputs, width, width))
        self.projection = on_device(rng.uniform(-1, 1, width) / np.sqrt(width))

    def __call__(self, rows: Array, example: Example) -> Array:
        graph, present = example.graph, example.present > 0
        top = jax.nn.relu(convolve(self.down, rows, graph, 2))
        score = top @ self.projection / jnp.linalg.norm(self.projection)
        # Equation 11. All who tie at the cut are kept, or the order of people would matter.
        ranked = jnp.sort(jax.lax.stop_gradient(jnp.where(present, -score, jnp.inf)))
        kept = (present & (-score <= ranked[(present.sum() - 1) // 2]))[:, None]
        pooled = self._among(kept, top * jnp.tanh(score)[:, None], graph)
        return convolve(self.up, top + kept * jax.nn.relu(pooled), graph, 2)

    def _among(self, kept: Array, rows: Array, graph: Graph) -> Array:
        """A convolution on the kept part of (A + I)² less its diagonal, without ever forming that."""
        diagonal = 1 + graph._replace(weight=graph.weight**2).gather(jnp.ones(kept.shape))

        def two_steps(values: Array) -> Array:
            once = values + graph.gather(values)
            return once + graph.gather(once) - diagonal * values

        scale = kept * jax.lax.rsqrt(jnp.maximum(two_steps(kept.astype(float)), 0) + 2)
        scaled = scale * (rows @ self.bottom.weight)
        return scale * (two_steps(scaled) + 2 * scaled) + self.bottom.bias


class Encoder(eqx.Module):
    """Gives a mean and a log standard deviation, side by side: two convolutions, each batch-normalised."""

    body: UNet
    heads: Linear
    scale: Array
    shift: Array

    def __init__(self, inputs: int, days: int, rng: np.random.Generator) -> None:
        self.body, self.heads = UNet(inputs, days, rng), Linear(days, 2 * days, rng)
        self.scale, self.shift = on_device(np.ones(2 * days)), on_device(np.zeros(2 * days))

    def __call__(self, rows: Array, batch: Example) -> list[Array]:
        """As in the authors' code, a batch is normalised by its own moments, in prediction too."""
        raw = jax.vmap(lambda one, of: convolve(self.heads, self.body(one, of), of.graph, 1))(rows, batch)
        where = batch.present[..., None] > 0
        mean, variance = raw.mean(axis=(0, 1), where=where), raw.var(axis=(0, 1), where=where)
        normalised = where * (raw - mean) * jax.lax.rsqrt(variance + EPSILON)
        return jnp.split(normalised * self.scale + self.shift, 2, axis=-1)


class DDmix(Network):
    recipe: ClassVar[Recipe] = Recipe(epochs=50, steps=25, batch=4, people=1000, patience=10, fresh=False)

    prior: Encoder
    posterior: Encoder
    expand: UNet
    deproject: UNet

    def __init__(self, days: int, first_days: bool, rng: np.random.Generator) -> None:
        self.prior, self.posterior = Encoder(1 + first_days, days, rng), Encoder(days, days, rng)
        self.expand, self.deproject = UNet(1 + first_days, days, rng), UNet(2 * days, days, rng)

    @staticmethod
    def features(puzzle: Puzzle) -> np.ndarray:
        """Equation 1, and the first day counted from 1, which is 0 where it isn't given."""
        return np.column_stack([puzzle.duration, puzzle.first_day + 1]) / puzzle.days

    def loss(self, batch: Example, key: Array) -> Array:
        """Equation 5."""
        return self.terms(batch, key) @ jnp.array([1, 1, PENALTY, 1])

    def terms(self, batch: Example, key: Array) -> Array:
        """Equations 6 to 9, the first two and the last as means over people and days."""
        mean_p, log_p = self.prior(self._observed(batch), batch)
        mean_q, log_q = self.posterior(batch.truth, batch)
        divergence = (
            log_q - log_p + (jnp.exp(2 * log_p) + (mean_p - mean_q) ** 2) / (2 * jnp.exp(2 * log_q)) - 0.5
        )
        latent = mean_q + jnp.exp(log_q) * jax.random.normal(key, mean_q.shape)
        logits = jax.vmap(self._decode)(latent, batch)
        terms = [
            over_people(divergence, batch.present),
            over_people(optax.sigmoid_binary_cross_entropy(logits, batch.truth), batch.present),
            sum(jnp.sum(parameter**2) for parameter in jax.tree.leaves(self)),
            over_people(jax.vmap(unexplained)(jax.nn.sigmoid(logits), batch.graph), batch.present),
        ]
        return jnp.array(terms)

    def logits(self, batch: Example, noise: Array) -> Array:
        """For one draw from the prior, given as standard normal numbers by outbreak, person and day."""
        mean, log_spread = self.prior(self._observed(batch), batch)
        return jax.vmap(self._decode)(mean + jnp.exp(log_spread) * noise, batch)

    def timelines(self, batch: Example, key: Array) -> Array:
        return jax.nn.sigmoid(self.logits(batch, jax.random.normal(key, batch.truth.shape)))

    def _observed(self, example: Example) -> Array:
        return example.features[..., : len(self.expand.down.weight)]

    def _decode(self, latent: Array, example: Example) -> Array:
        expanded = self.expand(self._observed(example), example)
        return self.deproject(jnp.concatenate([expanded, latent], axis=1), example)


def unexplained(chance: Array, graph: Graph) -> Array:
    """Equation 9: infection beyond what a person and their contacts had the day before."""
    eve = chance[:, :-1]
    return jnp.pad(jax.nn.relu(chance[:, 1:] - eve - graph.gather(eve)), ((0, 0), (1, 0)))
