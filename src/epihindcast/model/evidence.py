"""What was observed. Each table keeps its `file` and each row's number there, for messages."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from epihindcast.model.network import no_rows

UNKNOWN = -1
"""A day that wasn't given."""
MOST_CASES = 4
"""Of one person. The posterior's work on them doubles with each."""


class Stage(IntEnum):
    SUSCEPTIBLE = 0
    LATENT = 1
    INFECTIOUS = 2
    SHEDDING = 3
    RECOVERED = 4
    DEAD = 5


class Kind(IntEnum):
    """What a test samples."""

    PERSON = 0
    POOL = 1
    PLACE = 2


@dataclass(frozen=True)
class Sites:
    """Everything that is or could be sampled: the people tested alone, every pool and every place.

    A site covers each of its members from `first` to `last`, included. One person's spells in one site
    never overlap, and a place's members include those of the places within it.
    """

    names: tuple[str, ...] = ()
    kind: np.ndarray = no_rows()
    """One `Kind` a site. The other columns have one row a spell of membership."""
    site: np.ndarray = no_rows()
    person: np.ndarray = no_rows()
    first: np.ndarray = no_rows()
    last: np.ndarray = no_rows()


@dataclass(frozen=True)
class Observations:
    file: str = ""
    row: np.ndarray = no_rows()

    def __len__(self) -> int:
        return len(self.row)


@dataclass(frozen=True)
class Tests(Observations):
    """A dated test finds anyone infectious or shedding in its site from `first` to `last`, included.

    An undated one has both `UNKNOWN`, and finds any member who was ever infected.
    """

    site: np.ndarray = no_rows()
    first: np.ndarray = no_rows()
    last: np.ndarray = no_rows()
    positive: np.ndarray = no_rows(bool)
    sensitivity: np.ndarray = no_rows(float)
    """NaN where the row states none, and the study's assumption holds. So too `specificity`."""
    specificity: np.ndarray = no_rows(float)


@dataclass(frozen=True)
class Cases(Observations):
    """One row a reported infection."""

    person: np.ndarray = no_rows()
    onset: np.ndarray = no_rows()
    """A day, or `UNKNOWN`."""


@dataclass(frozen=True)
class Durations(Observations):
    """At most one row a person."""

    person: np.ndarray = no_rows()
    days: np.ndarray = no_rows()
    """How many days of the period they were infectious."""
    first_day: np.ndarray = no_rows()
    """The first of those days, or `UNKNOWN`."""


@dataclass(frozen=True)
class States(Observations):
    person: np.ndarray = no_rows()
    day: np.ndarray = no_rows()
    stage: np.ndarray = no_rows()


@dataclass(frozen=True)
class Evidence:
    sites: Sites = field(default_factory=Sites)
    tests: Tests = field(default_factory=Tests)
    cases: Cases | None = None
    """None where nobody looked for cases. In an empty table, silence is evidence."""
    durations: Durations = field(default_factory=Durations)
    states: States = field(default_factory=States)
