"""From a network's output to an estimate. No link is claimed: neither network says who infected whom."""

from collections.abc import Iterator
from typing import NamedTuple

import equinox as eqx
import jax
import numpy as np
from jax import Array
from scipy.sparse import csr_array

from epihindcast.errors import InputError
from epihindcast.methods.run import Run
from epihindcast.model.estimate import Estimate, Marginals
from epihindcast.model.histories import INFECTION, OUTSIDE, UNTRACED, Histories
from epihindcast.model.study import Study

from . import paths
from .autoencoder import DDmix
from .batch import Example, stacked
from .paths import NEVER, Chain
from .puzzle import ANY_STUDY, Puzzle
from .relay import Relay
from .training import Training

LATENT_DRAWS = 8
FEWEST_DRAWS, MOST_DRAWS, DRAWN_PEOPLE = 16, 256, 1_600_000
PEOPLE_AT_ONCE = 256
OVERSURE, NEGLIGIBLE = 1.25, 1e-3

NO_LINKS = "This method doesn't say who infected whom. The method posterior does."


class Decoded(NamedTuple):
    infectious: np.ndarray
    """By day and person."""
    first: np.ndarray
    draws: Histories


def estimate(model: Training, study: Study, puzzle: Puzzle, run: Run) -> Estimate:
    network, start, rng = model.best, study.assumptions.introductions, run.random("histories")
    example = jax.tree.map(lambda part: part[0], stacked(network, [puzzle]))
    count = int(np.clip(DRAWN_PEOPLE // puzzle.people, FEWEST_DRAWS, MOST_DRAWS))
    single = start.single or start.source is not None
    if isinstance(network, Relay):
        infectious, first, draws = _decode(_relayed(network, example), count, single, rng)
    else:
        assert isinstance(network, DDmix)
        infectious, first, draws = _decode_latents(network, example, count, single, rng)
    seen = puzzle.duration > 0
    if not np.allclose(first.sum(axis=0)[seen], 1, atol=0.01):
        raise InputError("The model finds some of these durations all but impossible.", ANY_STUDY)
    first[:, seen] /= first[:, seen].sum(axis=0)

    introduced = csr_array(first[:1].T)
    introduced.resize((puzzle.people, puzzle.people + 1))
    steps = np.diff(np.clip(infectious, 0, 1), axis=0, prepend=0, append=0)
    marginals = Marginals(csr_array(first.T), introduced, csr_array(steps.T))
    figures = {"links": NO_LINKS, "held_out_error": model.error, "epochs": len(model.errors)}
    return Estimate(
        marginals, draws, draws.sizes, doubts=tuple(_doubts(model, study, puzzle)), figures=figures
    )


def _doubts(model: Training, study: Study, puzzle: Puzzle) -> Iterator[str]:
    if not model.finished:
        yield "The model's training was cut short. Finish it with `epihindcast train --resume`."
    if isinstance(model.best, DDmix):
        yield "ddmix's probabilities aren't calibrated, and p_infectious needn't add up to the durations."
    elif model.error > OVERSURE * model.claimed + NEGLIGIBLE:
        yield (
            f"The model is too sure: its error on held-out outbreaks was {model.error:.3f}, "
            f"where its probabilities claimed {model.claimed:.3f}."
        )
    yield from model.remit.doubts(puzzle)
    yield "People are drawn one by one, so the intervals of totals and of the curve are unreliable."
    if (outside := study.assumptions.introductions).daily.median or outside.unlisted.median:
        yield "p_source and introductions leave out infections from outside after the first day."


def _decode_latents(
    network: DDmix, example: Example, count: int, single: bool, rng: np.random.Generator
) -> Decoded:
    """The timeline is the network's own, averaged over its prior. Histories are held to the durations."""
    infectious, first, draws = np.zeros(example.truth.T.shape), np.zeros(example.truth.T.shape), []
    for _ in range(LATENT_DRAWS):
        chance, chain = _demixed(network, example, rng.standard_normal(example.truth.shape, np.float32))
        held = _decode(chain, count // LATENT_DRAWS, single, rng)
        infectious += np.asarray(chance) / LATENT_DRAWS
        first += held.first / LATENT_DRAWS
        draws.append(held.draws)
    return Decoded(infectious, first, Histories.join(draws))


@eqx.filter_jit
def _relayed(network: Relay, example: Example) -> Chain:
    return network.chain(example)


@eqx.filter_jit
def _demixed(network: DDmix, example: Example, noise: np.ndarray) -> tuple[Array, Chain]:
    logits = network.logits(*jax.tree.map(lambda part: part[None], (example, noise)))[0].T
    return jax.nn.sigmoid(logits), paths.chain_of_days(logits, example.duration, example.first_day)


def _decode(chain: Chain, count: int, single: bool, rng: np.random.Generator) -> Decoded:
    on, off, duration = (np.array(part) for part in chain)
    days, people = len(on), len(duration)
    involved = np.flatnonzero(duration != 0)

    def parts() -> Iterator[tuple[np.ndarray, Chain]]:
        for first in range(0, len(involved), PEOPLE_AT_ONCE):
            who = involved[first : first + PEOPLE_AT_ONCE]
            padded = np.resize(who, PEOPLE_AT_ONCE)
            yield who, Chain(on[..., padded], off[..., padded], duration[padded])  # type: ignore[arg-type]

    def marginals() -> np.ndarray:
        both = np.zeros((2, days, people))
        for who, part in parts():
            both[..., who] = np.array(_marginals(part))[..., : len(who)]
        return both

    infectious, first = marginals()
    if single:
        began, chance = first[0], _only_one(first[0])
        on[0, NEVER] *= np.divide(chance, began, out=np.ones(people), where=began > 0)
        off[0, NEVER] *= np.divide(1 - chance, 1 - began, out=np.ones(people), where=began < 1).clip(0)
        infectious, first = marginals()
        sources = rng.choice(people, count, p=chance)
    records = [np.empty(0, INFECTION)]
    for who, part in parts():
        uniforms = rng.random((days, count, PEOPLE_AT_ONCE), np.float32)
        if single:
            uniforms[0, :, : len(who)] = sources[:, None] != who
        records.append(_spells(np.asarray(_draw(part, uniforms))[..., : len(who)], who))
    infections = np.concatenate(records).astype(INFECTION, copy=False)
    return Decoded(
        infectious, first, Histories(infections[np.argsort(infections["draw"], kind="stable")], count)
    )


_marginals, _draw = jax.jit(paths.marginals), jax.jit(paths.draw)


def _only_one(chance: np.ndarray) -> np.ndarray:
    """Each person's chance of being the source, where there is exactly one."""
    certain = chance > 1 - 1e-5
    weight = np.arange(len(chance)) == chance.argmax() if certain.any() else chance
    return weight / weight.sum()


def _spells(drawn: np.ndarray, who: np.ndarray) -> np.ndarray:
    """One record for each run of infectious days. Of its other stages, nothing is known."""
    edge = np.zeros((1, *drawn.shape[1:]), bool)
    changes = np.diff(drawn, axis=0, prepend=edge, append=edge).transpose(1, 2, 0)
    draw, person, day = np.nonzero(changes)
    records = np.zeros(len(day) // 2, INFECTION)
    records["draw"], records["person"] = draw[::2], who[person[::2]]
    records["infectious"], records["exposed"] = day[::2], day[::2] - 1
    records["shedding"] = records["recovered"] = day[1::2]
    records["infector"] = np.where(day[::2] == 0, OUTSIDE, UNTRACED)
    records["repeat"][1:] = (np.diff(draw[::2]) == 0) & (np.diff(person[::2]) == 0)
    records["susceptible"] = np.where(
        np.roll(records["repeat"], -1), np.roll(records["exposed"], -1), len(drawn)
    )
    return records
