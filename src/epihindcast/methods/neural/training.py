"""Training by epochs. Each epoch's randomness comes from its number, so a resumed run is the same run."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from math import inf, isfinite
from typing import Any

import equinox as eqx
import jax
import numpy as np
import optax

from epihindcast.methods.run import Run

from .autoencoder import DDmix
from .batch import Example, Network, Recipe, stacked
from .lessons import Lessons
from .puzzle import Puzzle
from .relay import Relay
from .remit import Remit

NETWORKS: dict[str, type[DDmix] | type[Relay]] = {"ddmix": DDmix, "learned": Relay}
PEOPLE_AT_ONCE = 3200
"""In a batch that is only predicted."""
FEWEST_STEPS, MOST_STEPS = 8, 1000
"""In an epoch of past outbreaks."""


@dataclass(frozen=True, eq=False)
class Training:
    """A model, and all that is needed to go on training it."""

    remit: Remit
    seed: int
    epochs: int
    """The most that are planned."""
    steps: int
    """In an epoch."""
    errors: tuple[float, ...]
    """After each epoch so far, the mean squared error of the held-out timelines."""
    claimed: float
    """The error that the best network's own probabilities predict there."""
    best: Network
    latest: Network
    optimiser_state: Any
    file: str = ""
    """Where it was read from, for messages."""

    @staticmethod
    def begin(
        lessons: Lessons, seed: int, epochs: int | None = None, network: Network | None = None
    ) -> "Training":
        """An epoch of past outbreaks is about one pass, so that it can stop before knowing them by heart."""
        network = new_network(lessons.remit, seed) if network is None else network
        recipe, steps = network.recipe, network.recipe.steps
        if lessons.stock is not None:
            steps = int(np.clip(lessons.stock / _batch_size(recipe, lessons), FEWEST_STEPS, MOST_STEPS))
        return Training.blank(lessons.remit, seed, epochs or recipe.epochs, steps, network)

    @staticmethod
    def blank(remit: Remit, seed: int, epochs: int, steps: int, network: Network) -> "Training":
        state = eqx.filter_jit(_optimiser(type(network), epochs * steps).init)(network)
        return Training(remit, seed, epochs, steps, (), inf, network, network, state)

    @property
    def error(self) -> float:
        return min(self.errors, default=inf)

    @property
    def finished(self) -> bool:
        since_best = len(self.errors) - 1 - self.errors.index(self.error) if self.errors else 0
        return len(self.errors) >= self.epochs or since_best >= self.best.recipe.patience


def new_network(remit: Remit, seed: int) -> Network:
    return NETWORKS[remit.method](remit.days, remit.reads_first_days, np.random.default_rng(seed))


def epochs_of(training: Training, lessons: Lessons, run: Run) -> Iterator[Training]:
    """The state after each further epoch."""
    recipe, steps = training.latest.recipe, training.steps
    optimiser, size = _optimiser(type(training.latest), training.epochs * steps), _batch_size(recipe, lessons)
    fresh = recipe.fresh or lessons.stock is not None
    same = [] if fresh else lessons.draw(steps * recipe.batch, run.random("lessons"))
    while not training.finished:
        epoch = len(training.errors)
        network, state, rng = training.latest, training.optimiser_state, run.random(f"epoch {epoch}")
        doing = "Training" + (f" (held-out error {training.error:.4f})" if epoch else "")
        puzzles = [same[index] for index in rng.permutation(len(same))]
        for step in range(steps):
            run.progress(doing, (epoch + step / steps) / training.epochs)
            chosen = lessons.draw(size, rng) if fresh else puzzles[step * size : (step + 1) * size]
            batch = stacked(network, chosen, lessons.largest)
            network, state = _step(network, state, batch, _seed(rng), optimiser)
        error, claimed = held_out_error(network, lessons, run)
        if not isfinite(error):
            raise FloatingPointError("Training diverged.")
        if error < training.error:
            training = replace(training, best=network, claimed=claimed)
        training = replace(training, errors=(*training.errors, error), latest=network, optimiser_state=state)
        yield training


def trained(training: Training, lessons: Lessons, run: Run) -> Training:
    return deque(chain([training], epochs_of(training, lessons, run)), maxlen=1)[0]


def held_out_error(network: Network, lessons: Lessons, run: Run) -> tuple[float, float]:
    """As it is, and as the network's probabilities claim."""
    guesses = predict(network, lessons.held_out, run.random("held-out noise"), lessons.largest)
    pairs = zip(guesses, lessons.held_out, strict=True)
    error, claimed = np.mean(
        [(np.mean((p - one.truth) ** 2), np.mean(p * (1 - p))) for p, one in pairs], axis=0
    )
    return float(error), float(claimed)


def predict(
    network: Network,
    puzzles: Sequence[Puzzle],
    rng: np.random.Generator,
    largest: tuple[int, int] | None = None,
) -> Iterator[np.ndarray]:
    """Each puzzle's timeline. The last batch is filled up with the first puzzles."""
    size = max(1, min(len(puzzles), PEOPLE_AT_ONCE // max(100, *(puzzle.people for puzzle in puzzles))))
    for first in range(0, len(puzzles), size):
        part = [puzzles[index % len(puzzles)] for index in range(first, first + size)]
        timelines = np.asarray(_timelines(network, stacked(network, part, largest), _seed(rng)))
        for puzzle, timeline in zip(puzzles[first : first + size], timelines, strict=False):
            yield timeline[: puzzle.people]


def _seed(rng: np.random.Generator) -> np.ndarray:
    """An array, as a plain number would be compiled in."""
    return np.array(rng.integers(2**31), np.int32)


def _batch_size(recipe: Recipe, lessons: Lessons) -> int:
    return max(1, min(recipe.batch, round(recipe.people / lessons.largest[0])))


@cache
def _optimiser(kind: type[Network], steps: int) -> optax.GradientTransformation:
    """Cached, as a new one would compile the step anew. One vector compiles faster than many arrays."""
    return optax.flatten(kind.optimiser(steps))


@eqx.filter_jit
def _step(
    network: Network, state: Any, batch: Example, seed: np.ndarray, optimiser: optax.GradientTransformation
) -> tuple[Network, Any]:
    slope = jax.grad(lambda net: net.loss(batch, jax.random.key(seed)))(network)
    change, state = optimiser.update(slope, state, network)
    return eqx.apply_updates(network, change), state


@eqx.filter_jit
def _timelines(network: Network, batch: Example, seed: np.ndarray) -> jax.Array:
    return network.timelines(batch, jax.random.key(seed))
