"""The numbers of the model, each either exact or a prior."""

from dataclasses import dataclass, field
from math import inf

import numpy as np
from scipy.special import expit, logit


@dataclass(frozen=True)
class Chance:
    """A probability with a logit-normal prior, exact where `spread` is 0."""

    median: float
    spread: float = 0.0
    """The standard deviation of its logit."""

    @property
    def exact(self) -> bool:
        return self.spread == 0

    def at(self, deviations: float) -> float:
        """Its value so many standard deviations above the median."""
        return self.median if self.exact else float(expit(logit(self.median) + deviations * self.spread))

    def draw(self, rng: np.random.Generator, lowest: float = -inf) -> "Chance":
        """From the prior, cut off at `lowest` standard deviations."""
        while (deviations := rng.normal()) < lowest:
            pass
        return Chance(self.at(deviations))


@dataclass(frozen=True)
class Days:
    """The mean length of a stage, exact where `spread` is 0. A mean of 0 skips the stage.

    A stage lasts at least a day a phase. The prior is log-normal on the mean's excess over that.
    """

    median: float
    spread: float = 0.0

    @property
    def exact(self) -> bool:
        return self.spread == 0

    def leaving(self, phases: int) -> Chance:
        """The daily chance of leaving one phase."""
        return Chance(phases / self.median, self.spread) if self.median else Chance(1.0)

    def at(self, deviations: float, phases: int) -> float:
        return self.median if self.exact else phases / self.leaving(phases).at(-deviations)

    def draw(self, rng: np.random.Generator, phases: int) -> "Days":
        return Days(self.at(rng.normal(), phases))


@dataclass(frozen=True)
class Disease:
    transmission: tuple[Chance, ...]
    """One for each of the network's settings: the chance from a contact of weight 1."""
    infectious_days: Days
    latent_days: Days = Days(0)
    shedding_days: Days = Days(0)
    immunity_days: Days = Days(inf)
    """Always one phase."""
    death: Chance = Chance(0)
    phases: int = 1


@dataclass(frozen=True)
class Introductions:
    """On the first day: a known `source`, or a `single` unknown one, or else each with chance `initial`."""

    initial: Chance = Chance(0)
    daily: Chance = Chance(0)
    source: int | None = None
    single: bool = False
    unlisted: Chance = Chance(0)
    """Stands for contacts that the study lacks: its hazard, times the share of people who are infectious
    that day, adds to the hazard of `daily`."""


WORST_ACCURACY = -2.5
"""Where a prior on a test's accuracy is cut off, in standard deviations. Without that, the best fit to a
large study that the model describes poorly can be that the tests say nothing at all."""


@dataclass(frozen=True)
class Accuracy:
    sensitivity: Chance = Chance(1)
    specificity: Chance = Chance(1)


@dataclass(frozen=True)
class Reporting:
    reported: Chance = Chance(1)
    onset_delay: tuple[float, ...] = (1.0,)
    """The chance that onset falls 0, 1, 2, ... days after the first infectious day."""
    delay_strength: float = inf
    """How many observed delays `onset_delay` is worth, as a Dirichlet prior. Infinite where it is exact."""


@dataclass(frozen=True)
class Assumptions:
    disease: Disease
    introductions: Introductions
    swabs: Accuracy = field(default_factory=Accuracy)
    """Of the tests of people and pools."""
    environment: Accuracy = field(default_factory=Accuracy)
    """Of the tests of places."""
    reporting: Reporting = field(default_factory=Reporting)
    preset: str | None = None
