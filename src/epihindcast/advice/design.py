"""Choose tests by how much squared error their results would remove, judged on a sample of histories.

Ten tests have 1,024 outcomes, more than there are histories, so counting outcomes would fit only noise.
A set of tests is instead scored by the error that the best linear use of its results removes. That is a
lower bound on what a new reconstruction removes, and it needs only covariances. Every matrix here has a
column for each history.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

STARTS = 3
"""The pools that are grown for each test, each from a different first member."""
JOINERS = 64
"""The candidates for a pool's next member that are scored exactly, once all have been scored roughly."""
FORGOTTEN = 0.05
"""Histories count as independent once their correlation is below this."""
NEGLIGIBLE = 1e-3
"""Squared error, in people."""


@dataclass(frozen=True, eq=False)
class Assay:
    """One kind of test, and the things that it can sample."""

    findable: np.ndarray
    """Whether each thing would hold something to find, in each history."""
    sensitivity: float
    specificity: float
    largest: int
    """The most things in one sample."""

    @cached_property
    def rows(self) -> np.ndarray:
        return self.findable.astype(np.float32)

    @cached_property
    def share(self) -> np.ndarray:
        return self.rows.mean(axis=1)

    def pooled(self, members: tuple[int, ...]) -> np.ndarray:
        return np.logical_or.reduce(self.findable[list(members)])

    def worth(self, share: np.ndarray, gain: np.ndarray, left: np.ndarray) -> np.ndarray:
        """The error that a test removes, from how often it has something to find, and `_Doubt`'s forms."""
        found, clear = self.sensitivity, self.specificity
        power = (found + clear - 1) ** 2
        noise = share * found * (1 - found) + (1 - share) * clear * (1 - clear)
        return power * gain / np.maximum(noise + power * left / self.findable.shape[1], 1e-3)


@dataclass(frozen=True)
class Sample:
    assay: Assay
    members: tuple[int, ...]

    @property
    def chance(self) -> np.ndarray:
        """Of a positive result, in each history."""
        return np.where(self.assay.pooled(self.members), self.assay.sensitivity, 1 - self.assay.specificity)


def choose(target: csr_array, assays: Sequence[Assay], budget: int) -> list[Sample]:
    """Add the best test given the others, then try to better each in turn. Useless tests are left out."""
    chosen: list[Sample] = []
    # On matrices this small, threads cost more than they give, and their number could settle a tie.
    with threadpool_limits(1):
        doubt = at_first = _Doubt.before_tests(_likeness(target), assays)
        while len(chosen) < budget and (best := doubt.best()):
            chosen.append(best)
            doubt = doubt.given([best])
        return _revised(at_first, chosen) if chosen else []


def _revised(doubt: "_Doubt", samples: list[Sample]) -> list[Sample]:
    """Each chosen again, given all the others. Taking them by halves allows for n others in log n steps."""
    if len(samples) == 1:
        return [doubt.best(samples[0]) or samples[0]]
    early, late = samples[: len(samples) // 2], samples[len(samples) // 2 :]
    early = _revised(doubt.given(late), early)
    return early + _revised(doubt.given(early), late)


def _likeness(target: csr_array) -> np.ndarray:
    """How alike each pair of histories is. A test is useful where alike histories give alike results.

    A history's likeness to itself and to its neighbours in a chain is left out. Otherwise any test would
    seem useful for picking out single histories of this sample.
    """
    draws = target.shape[1]
    shared = (target.T @ target).toarray().astype(float)
    means = shared.mean(axis=0)
    likeness = shared - means - means[:, None] + means.mean()
    limit = FORGOTTEN * likeness.diagonal().mean()
    memory = next(
        (lag for lag in range(1, draws // 10) if likeness.diagonal(lag).mean() <= limit), draws // 10
    )
    apart = np.abs(np.subtract.outer(np.arange(draws), np.arange(draws))) >= max(memory, 1)
    return likeness * apart / apart.sum()


@dataclass(frozen=True)
class _Doubt:
    """What some tests leave unexplained, as two quadratic forms in a further test's row over the histories.

    `left` gives the squares of the row that they don't predict, and `gain` what that part says of the target.
    """

    gain: np.ndarray
    left: np.ndarray
    alone: dict[Assay, np.ndarray]
    """Both forms, for each thing that can be sampled."""
    luck: float
    """Two standard deviations of what a test that says nothing would seem to gain."""
    taken: frozenset[Sample] = frozenset()
    """None is taken twice: a second swab of someone on one day tends to err as the first did."""

    @staticmethod
    def before_tests(likeness: np.ndarray, assays: Sequence[Assay]) -> "_Doubt":
        left = np.eye(len(likeness)) - 1 / len(likeness)
        doubt = _Doubt(left @ likeness @ left, left, {}, 2 * np.sqrt(2) * float(np.linalg.norm(likeness)))
        return replace(doubt, alone={assay: doubt._forms(assay.rows) for assay in assays if len(assay.rows)})

    def given(self, samples: Sequence[Sample]) -> "_Doubt":
        """With these tests too. Both forms change by a matrix of rank in proportion to their number."""
        chances = np.array([sample.chance for sample in samples])
        noise = (chances * (1 - chances) + 1e-9).sum(axis=1)
        news, told = chances @ self.left, chances @ self.gain
        weights = np.linalg.solve(news @ chances.T + np.diag(noise), news)
        told = 2 * told - told @ chances.T @ weights
        factors, alone = np.concatenate([told, news, weights]).astype(np.float32), {}
        for assay, forms in self.alone.items():
            products = (factors @ assay.rows.T).reshape(3, len(samples), -1)
            alone[assay] = forms - (products[:2] * products[2]).sum(axis=1)
        lost = told.T @ weights
        gain, left = self.gain - (lost + lost.T) / 2, self.left - news.T @ weights
        return _Doubt(gain, left, alone, self.luck, self.taken.union(samples))

    def best(self, incumbent: Sample | None = None) -> Sample | None:
        found = [self._grown(incumbent.assay, incumbent.members)] if incumbent else []
        for assay, forms in self.alone.items():
            worth = assay.worth(assay.share, *forms)
            worth[[s.members[0] for s in self.taken if s.assay is assay and len(s.members) == 1]] = -np.inf
            found += [self._grown(assay, (int(first),)) for first in _highest(worth, STARTS)]
        found = [each for each in found if each[2] not in self.taken]
        _, gain, sample = max(found, key=lambda each: each[0], default=(0, 0, None))
        return sample if gain > NEGLIGIBLE else None

    def _grown(self, assay: Assay, members: tuple[int, ...]) -> tuple[float, float, Sample]:
        """A score, the gain and the sample. The score discounts the luck that each further member had."""
        pool = assay.pooled(members)
        gain = float(self._worth(assay, pool[None])[0])
        while len(members) < assay.largest:
            joiners = _highest(self._roughly_with(assay, pool), JOINERS)
            gains = self._worth(assay, assay.findable[joiners] | pool)
            if gains.max() <= gain + max(self.luck, NEGLIGIBLE):
                break
            members, gain = (*members, int(joiners[gains.argmax()])), float(gains.max())
            pool = assay.pooled(members)
        return gain - self.luck * (len(members) - 1), gain, Sample(assay, tuple(sorted(members)))

    def _roughly_with(self, assay: Assay, pool: np.ndarray) -> np.ndarray:
        """The pool's worth with each joiner, if their own forms were spread evenly over their histories."""
        row = pool.astype(np.float32)
        onward = np.vstack([self._both @ row, np.ones_like(row) / len(row)])
        crossed = (onward * ~pool) @ assay.rows.T
        own = self.alone[assay] * crossed[2] / np.maximum(assay.share, 1e-9)
        return assay.worth(row.mean() + crossed[2], *((onward[:2] @ row)[:, None] + 2 * crossed[:2] + own))

    def _worth(self, assay: Assay, findable: np.ndarray) -> np.ndarray:
        """Of each row, as one test."""
        rows = findable.astype(np.float32)
        return assay.worth(rows.mean(axis=1), *self._forms(rows))

    def _forms(self, rows: np.ndarray) -> np.ndarray:
        return np.einsum("fij,ij->fi", rows @ self._both, rows)

    @cached_property
    def _both(self) -> np.ndarray:
        return np.array([self.gain, self.left], np.float32)


def _highest(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-scores, kind="stable")[:count]
