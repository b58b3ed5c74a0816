"""Decisions and scores that follow from an estimate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from epihindcast.model.estimate import Estimate
from epihindcast.model.histories import Histories
from epihindcast.model.network import Contacts

CELLS_AT_ONCE = 2_000_000
TAILS = (0.05, 0.95)


def interval(sample: np.ndarray) -> np.ndarray:
    """The central 90% along the first axis. Both ends are values in the sample, so counts stay whole."""
    ordered, last = np.sort(sample, axis=0), len(sample) - 1
    return ordered[[int(np.floor(TAILS[0] * last)), int(np.ceil(TAILS[1] * last))]]


def squared_errors(chance: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Summed over people: as it is, and as the probabilities claim."""
    return {
        "error": float(((chance - truth) ** 2).sum()),
        "error_claimed": float((chance * (1 - chance)).sum()),
    }


def best_f1_set(chance: np.ndarray, draws: Histories) -> np.ndarray:
    """Whom to name: the likeliest k people, for the k with the best expected F1.

    The draws allow for people being infected together. Their sampling error is largely cancelled by
    a ratio of expectations, which can be taken both from the draws and from the more exact `chance`.
    """
    named = np.zeros(len(chance), bool)
    order = np.argsort(-chance, kind="stable")[: np.count_nonzero(chance > 0)]
    if not len(order):
        return named
    plain = _f1(chance[order].cumsum(), chance.sum())
    # Naming someone helps only if their chance is about half of F1 or more.
    order = order[chance[order] >= plain.max() / 8]
    sizes = draws.sizes
    expected, hits = _f1_over_draws(order, len(chance), draws, sizes)
    expected += plain[: len(order)] - _f1(hits, sizes.mean())
    if expected.max() > np.mean(sizes == 0):
        named[order[: expected.argmax() + 1]] = True
    return named


def _f1(hits: np.ndarray, size: np.ndarray | float) -> np.ndarray:
    """For naming the first 1, 2, ... people, along the last axis."""
    return 2 * hits / (np.arange(1, hits.shape[-1] + 1) + size)


def _f1_over_draws(
    order: np.ndarray, people: int, draws: Histories, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean F1 and the mean number of hits, for naming each leading part of `order`."""
    rank = np.full(people, len(order), np.int32)
    rank[order] = np.arange(len(order))
    draw, person = draws.infections["draw"], draws.infections["person"]
    edges = np.r_[0 : draws.count : max(1, CELLS_AT_ONCE // len(order)), draws.count]
    rows = np.searchsorted(draw, edges.astype(np.int32))
    f1, hits = np.zeros((2, len(order)))
    for first, stop, part in zip(edges, edges[1:], map(slice, rows, rows[1:]), strict=False):
        infected = np.zeros((stop - first, len(order) + 1), bool)
        infected[draw[part] - first, rank[person[part]]] = True
        found = infected[:, :-1].cumsum(axis=1, dtype=np.int32)
        f1 += _f1(found, sizes[first:stop, None]).sum(axis=0)
        hits += found.sum(axis=0)
    return f1 / draws.count, hits / draws.count


def likeliest_infector(estimate: Estimate) -> tuple[np.ndarray, np.ndarray]:
    """For each person, who (-1 is the outside), and the probability of that link."""
    table = estimate.marginals.infector
    who, chance = np.full(table.shape[0], -1), np.zeros(table.shape[0])
    lengths = np.diff(table.indptr)
    if table.nnz:
        chance[lengths > 0] = np.maximum.reduceat(table.data, table.indptr[:-1][lengths > 0])
        row = np.repeat(np.arange(len(who)), lengths)
        best = np.flatnonzero(table.data == chance[row])
        who[row[best]] = table.indices[best] - 1
    return who, chance


class Timelines(NamedTuple):
    """Equally likely timelines: one of probabilities, or many of 0 and 1."""

    chance: csr_array
    """Of being infectious. A row for each day of each timeline in turn, and a column a person."""
    days: int

    @staticmethod
    def of(chance: np.ndarray) -> "Timelines":
        """From one, by person and day."""
        return Timelines(csr_array(chance.T.astype(float)), chance.shape[1])

    @staticmethod
    def drawn(draws: Histories, people: int, days: int) -> Iterator["Timelines"]:
        """In parts of a bounded size."""
        for part in np.array_split(
            np.arange(draws.count), min(draws.count, 1 + len(draws.infections) * days // CELLS_AT_ONCE)
        ):
            records = draws.select(part).infections
            length = records["shedding"].astype(int) - records["infectious"]
            first = records["draw"] * days + records["infectious"]
            row = np.repeat(first - (length.cumsum() - length), length) + np.arange(length.sum())
            cells = np.ones(len(row)), (row, np.repeat(records["person"], length))
            yield Timelines(csr_array(cells, (len(part) * days, people)), days)

    @property
    def size(self) -> int:
        return int(self.chance.shape[0]) // self.days


def source_scores(timelines: Timelines, group: np.ndarray) -> np.ndarray:
    """For each group, numbered from 0, its likeliest member's chance on the first day with a likely case.

    That is the first day on which anyone's chance is over a half, or else on which the highest falls.
    Over draws, the mean is the probability that the group holds one of the first to be infectious.
    """
    highest = timelines.chance.max(axis=1).toarray().reshape(timelines.size, -1)
    day = np.where(highest > 0.5, 1, highest).argmax(axis=1)
    first = timelines.chance[np.arange(timelines.size) * timelines.days + day].tocoo()
    groups = int(group.max()) + 1
    cells, cell = np.unique(first.row.astype(np.int64) * groups + group[first.col], return_inverse=True)
    best = np.zeros(len(cells))
    np.maximum.at(best, cell, first.data)
    return np.bincount(cells % groups, best, groups) / timelines.size


def s_scores(timelines: Timelines, reach: csr_array) -> np.ndarray:
    """How much each person spread, from 0 to 1, where `reach[a, b]` is 1 if a can infect b.

    Each new infection is shared among the contacts who were infectious the day before. A person's total s
    becomes 2 / (1 + exp(-s)) - 1, which is tanh(s / 2), and that is averaged over the timelines.
    """
    row = np.arange(timelines.chance.shape[0])
    eves = row[(row + 1) % timelines.days > 0]
    before = timelines.chance[eves]
    new = (timelines.chance[eves + 1] - before).maximum(0)
    pressure = before @ reach
    pressure.data = 1 / pressure.data
    credit = (before * ((new * pressure) @ reach.T)).tocoo()
    shape = timelines.size, reach.shape[0]
    total = csr_array((credit.data, (credit.row // max(timelines.days - 1, 1), credit.col)), shape)
    return (total / 2).tanh().sum(axis=0) / timelines.size


def reach_of(contacts: Contacts, people: int) -> csr_array:
    """Who can infect whom, whatever the day or the weight."""
    forth, back = contacts.weight > 0, (contacts.weight > 0) & ~contacts.directed
    ends = np.r_[contacts.a[forth], contacts.b[back]], np.r_[contacts.b[forth], contacts.a[back]]
    return csr_array((np.ones(len(ends[0])), ends), (people, people)).sign()


def best_threshold(truth: np.ndarray, chance: np.ndarray) -> float:
    """The most accurate cut on training data: a chance above it is called infectious."""
    levels, yes, no = _by_level(truth, chance)
    right = np.r_[0, (no - yes).cumsum()]
    return float(np.r_[-np.inf, levels][right.argmax()])


def timeline_scores(truth: np.ndarray, chance: np.ndarray, threshold: float) -> dict[str, float]:
    """The metrics of *Deep Demixing*, for arrays by outbreak, person and day.

    FCS is the cosine between the true and the called daily prevalence, averaged over outbreaks.
    """
    truth, called = truth.astype(bool), chance > threshold
    _, yes, no = _by_level(truth, chance)
    real, guessed = truth.mean(axis=1), called.mean(axis=1)
    lengths = np.linalg.norm(real, axis=1) * np.linalg.norm(guessed, axis=1)
    return {
        "accuracy": float(np.mean(called == truth)),
        "auc": float(yes @ (no.cumsum() - no / 2) / (yes.sum() * no.sum())),
        "f1": float(2 * (called & truth).sum() / (called.sum() + truth.sum())),
        "fcs": float(np.mean((real * guessed).sum(axis=1) / np.maximum(lengths, 1e-300))),
        "mse": float(np.mean((chance - truth) ** 2)),
    }


def _by_level(truth: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct chance, rising, with its counts of true and of false cells."""
    levels, level, count = np.unique(chance.ravel(), return_inverse=True, return_counts=True)
    yes = np.bincount(level, truth.ravel())
    return levels, yes, count - yes
