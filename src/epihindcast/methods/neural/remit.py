"""What a model was trained for, and whether a study is within that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from epihindcast.errors import InputError
from epihindcast.model.assumptions import Chance, Days
from epihindcast.model.study import Study

from .puzzle import Puzzle

ONE_KIND = "A model is for one length of period and, if simulated, one disease."
RETRAIN = "Train a model on this study, or give none."
STRETCH = 2
"""How many times larger or smaller than those of training a network may be, before it is doubted."""


@dataclass(frozen=True)
class Remit:
    method: str
    days: int
    unobserved: float
    """The largest share of people without a duration."""
    dated: float
    """The largest share of the infectious with a first day."""
    known_source: bool
    people: tuple[int, int]
    """The least and the most. So too `density`, the mean weight of a person's contacts."""
    density: tuple[float, float]
    disease: dict[str, str] | None
    """The assumptions that were simulated. None for past outbreaks."""

    @staticmethod
    def of(method: str, studies: Sequence[Study], outlines: Sequence[Puzzle]) -> "Remit":
        """With room for twice the studies' shares of unobserved and dated people."""
        first = outlines[0]
        if any(other.days != first.days for other in outlines):
            raise InputError("The studies' periods differ in length.", ONE_KIND)
        if any(_assumed(study) != _assumed(studies[0]) for study in studies):
            raise InputError("The studies' diseases or introductions differ.", ONE_KIND)
        observed = [puzzle for puzzle in outlines if puzzle.unobserved < 1]
        unobserved = max((puzzle.unobserved for puzzle in observed), default=0.0)
        return Remit(
            method,
            first.days,
            0.0 if method == "ddmix" else min(1.0, 2 * unobserved),
            min(1.0, 2 * max(puzzle.dated for puzzle in outlines)),
            studies[0].assumptions.introductions.source is not None,
            *_extent(outlines),
            _assumed(studies[0]),
        )

    def from_past(self, solved: Sequence[Puzzle]) -> "Remit":
        people, density = _extent(solved)
        return replace(self, people=people, density=density, disease=None)

    @property
    def reads_first_days(self) -> bool:
        return self.dated > 0 or self.known_source

    def require(self, method: str, study: Study, given: Puzzle, file: str) -> None:
        """`given` is the study's outline, in which a known source has no first day unless stated."""
        assumed, known_source = _assumed(study), study.assumptions.introductions.source is not None
        for holds, trained, asked in (
            (method == self.method, f"the method {self.method}", method),
            (given.days == self.days, f"a period of {self.days} days", f"{given.days}"),
            (
                given.unobserved <= self.unobserved,
                f"at most {self.unobserved:.0%} of people unobserved",
                f"{100 * given.unobserved:.3g}%",
            ),
            (
                given.dated <= self.dated,
                f"first days for at most {self.dated:.0%} of the infectious",
                f"{100 * given.dated:.3g}%",
            ),
            (
                known_source == self.known_source,
                "a known source" if self.known_source else "an unknown source",
                "a known one" if known_source else "an unknown one",
            ),
            *(
                (assumed.get(key) == value, f"{key} = {value}", assumed.get(key, "this study's"))
                for key, value in (self.disease or {}).items()
            ),
        ):
            if not holds:
                raise InputError(f"The model was trained for {trained}, not {asked}.", RETRAIN, file)

    def doubts(self, puzzle: Puzzle) -> list[str]:
        figures = zip(
            ("people", "contacts a person"), (self.people, self.density), _extent([puzzle]), strict=True
        )
        return [
            f"The model was trained on {low:,.0f} to {high:,.0f} {unit} and this study has {own:,.0f}, "
            "so its probabilities may be too sure."
            for unit, (low, high), (own, _) in figures
            if not low / STRETCH <= own <= high * STRETCH
        ]


def _extent(puzzles: Sequence[Puzzle]) -> tuple[tuple[int, int], tuple[float, float]]:
    people = [puzzle.people for puzzle in puzzles]
    density = [float(np.sum(puzzle.contacts.data, dtype=float)) / puzzle.people for puzzle in puzzles]
    return (min(people), max(people)), (min(density), max(density))


def _assumed(study: Study) -> dict[str, str]:
    """In words, under the keys of study.toml."""

    def stated(number: Chance | Days) -> str:
        return f"{number.median:.6g}" + ("" if number.exact else f" (a prior of spread {number.spread:.3g})")

    disease, start = study.assumptions.disease, study.assumptions.introductions
    stages = ("infectious_days", "shedding_days", "immunity_days", "death")
    one = start.single or start.source is not None
    return {
        "transmission": ", ".join(map(stated, disease.transmission)),
        **{key: stated(getattr(disease, key)) for key in stages},
        "phases": str(disease.phases),
        "initial": "one person" if one else stated(start.initial),
        "daily": stated(start.daily),
        "unlisted": stated(start.unlisted),
    }
