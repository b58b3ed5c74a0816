"""Puzzles as arrays of one shape, and what every network does with them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from epihindcast.model.evidence import UNKNOWN

from .puzzle import Puzzle

DENSE_UP_TO = 256
"""People. A small network is multiplied fastest as a full matrix; a larger one stays a list."""


class Graph(NamedTuple):
    weight: Array
    """A matrix where `ends` is None, and otherwise one an arc."""
    ends: tuple[Array, Array] | None

    def gather(self, values: Array) -> Array:
        """For each person, the weighted sum of their contacts' rows."""
        if self.ends is None:
            return self.weight @ values
        to, of = self.ends
        return jax.ops.segment_sum(
            self.weight[:, None] * values[of], to, len(values), indices_are_sorted=True
        )


class Example(NamedTuple):
    """One puzzle, padded with absent people. In a batch, each array has a leading axis of puzzles."""

    graph: Graph
    present: Array
    duration: Array
    first_day: Array
    features: Array
    truth: Array


@dataclass(frozen=True)
class Recipe:
    """How a kind of network is trained."""

    epochs: int
    steps: int
    """In an epoch."""
    batch: int
    """Outbreaks in a step."""
    people: int
    """About the most in a step, so that a large network takes fewer outbreaks."""
    patience: int
    """Training stops after so many epochs without a better held-out error."""
    fresh: bool
    """Whether each epoch has new outbreaks."""


class Network(eqx.Module):
    recipe: ClassVar[Recipe]

    @staticmethod
    def optimiser(steps: int) -> optax.GradientTransformation:
        return optax.adam(0.01)

    @staticmethod
    @abstractmethod
    def features(puzzle: Puzzle) -> np.ndarray:
        """A row for each person."""

    @abstractmethod
    def loss(self, batch: Example, key: Array) -> Array:
        """What training minimises."""

    @abstractmethod
    def timelines(self, batch: Example, key: Array) -> Array:
        """By outbreak, person and day: the chance of being infectious."""


def stacked(network: Network, puzzles: Sequence[Puzzle], largest: tuple[int, int] | None = None) -> Example:
    """`largest` is the number of people and of arcs to pad to, so that all batches share compiled code."""
    people, arcs = largest or (max(p.people for p in puzzles), max(p.contacts.nnz for p in puzzles))

    def padded(rows: Sequence[np.ndarray], length: int, kind: type, fill: int = 0) -> Any:
        whole: np.ndarray = np.full((len(rows), length, *rows[0].shape[1:]), fill, kind)
        for into, row in zip(whole, rows, strict=True):
            into[: len(row)] = row
        return whole

    if people <= DENSE_UP_TO:
        matrices: Any = np.zeros((len(puzzles), people, people), np.float32)
        for matrix, puzzle in zip(matrices, puzzles, strict=True):
            matrix[: puzzle.people, : puzzle.people] = puzzle.contacts.toarray()
        graph = Graph(matrices, None)
    else:
        lists = [puzzle.contacts.tocoo() for puzzle in puzzles]
        to, of = (padded([c.coords[end] for c in lists], arcs, np.int32, people - 1) for end in (0, 1))
        graph = Graph(padded([c.data for c in lists], arcs, np.float32), (to, of))
    truths = [np.zeros((0, p.days)) if p.truth is None else p.truth for p in puzzles]
    return Example(
        graph,
        padded([np.ones(p.people) for p in puzzles], people, np.float32),
        padded([p.duration for p in puzzles], people, np.int32),
        padded([p.first_day for p in puzzles], people, np.int32, UNKNOWN),
        padded([network.features(p) for p in puzzles], people, np.float32),
        padded(truths, people, np.float32),
    )


class Linear(eqx.Module):
    """Acts on each row. It is drawn by NumPy, which has nothing to compile."""

    weight: Array
    bias: Array

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator, gain: float = 1) -> None:
        bound = gain * np.sqrt(6 / (inputs + outputs))
        self.weight = on_device(rng.uniform(-bound, bound, (inputs, outputs)))
        self.bias = on_device(np.zeros(outputs))

    def __call__(self, rows: Array) -> Array:
        return rows @ self.weight + self.bias


def on_device(values: np.ndarray) -> Array:
    return jax.device_put(values.astype(np.float32))


def over_people(values: Array, present: Array) -> Array:
    """The mean over everyone present, of an array with a value a day."""
    return jnp.sum(values.mean(axis=-1) * present) / present.sum()
