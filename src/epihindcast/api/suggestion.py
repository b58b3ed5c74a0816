"""Which tests to run next, as tables and as a sheet for the lab."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from epihindcast.advice.suggestion import asks_if_ever_infected, next_tests
from epihindcast.errors import InputError
from epihindcast.io.ledger import quoted
from epihindcast.io.results import tables
from epihindcast.io.results.folder import refusals_explained
from epihindcast.io.results.workbook import write_sheets
from epihindcast.io.sources.entries import SUGGESTED

if TYPE_CHECKING:
    from epihindcast.api.reconstruction import Reconstruction


@dataclass(frozen=True, eq=False, repr=False)
class Suggestion:
    tests: pl.DataFrame
    """One row a test: `sample`; one of `person`, `pool` and `place`; `date`; and `p_positive`."""
    pools: pl.DataFrame
    """`pool` and `person`."""

    def write(self, path: str | PathLike[str]) -> None:
        """A new workbook. Once filled in, `load` reads it from the study's folder, or as `add`."""
        path = Path(path).expanduser()
        check_sheet_name(path)
        sheet = self.tests.drop("p_positive").with_columns(result=None)
        with refusals_explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_sheets(path, {SUGGESTED["tests"]: sheet, SUGGESTED["pools"]: self.pools})

    @property
    def listing(self) -> list[tuple[str, str, list[str], float]]:
        """For each test: its label, its kind, who or what is sampled, and its chance of being positive."""
        members = dict(self.pools.group_by("pool").agg("person").rows())
        return [
            (label, "pool", members[pool], chance)
            if pool
            else (label, "person" if person else "place", [person or place], chance)
            for label, person, pool, place, _, chance in self.tests.rows()
        ]

    def __repr__(self) -> str:
        return "\n".join(f"{label}  {kind}: {', '.join(names)}" for label, kind, names, _ in self.listing)


def suggest(
    result: "Reconstruction",
    budget: int = 10,
    pool_size: int = 5,
    target: str = "infected",
    *,
    dated: bool | None = None,
    exclude: Iterable[str] = (),
    places: bool | None = None,
) -> Suggestion:
    """The people, pools and places whose results would together remove the most uncertainty.

    `target` is "infected", for who was ever infected, or "infectious", for who is on the last day. Dated
    tests find who is infectious or shedding on that day, and undated ones who was ever infected. By default
    they are undated only where the study's own are, and places are those that the study has sampled. Fewer
    than `budget` come back where more wouldn't help.
    """
    if not hasattr(result, "estimate"):
        raise InputError(f"A {type(result).__name__} isn't a result.", "Pass what reconstruct returns.")
    study, ids = result.study, result.study.people["person"]
    absent = [exclude] if isinstance(exclude, str) else [str(person) for person in exclude]
    if absent and (strangers := sorted(set(absent) - set(ids))):
        raise InputError(f"The study has no person {quoted(strangers)}.", "Correct the ids to exclude.")
    if dated is None:
        dated = target == "infectious" or not asks_if_ever_infected(study)
    available = ~ids.is_in(absent).to_numpy()
    chosen = next_tests(study, result.estimate, budget, pool_size, target, dated, available, places)

    # Labels differ from one suggestion to the next, so that the pools of two sheets are never merged.
    day = tables.dates(study, np.array([result.estimate.marginals.days - 1 if dated else -1]))
    content = [[ids[person] for person in test.people] for test in chosen], day[0], len(study.evidence.tests)
    batch = f"S{zlib.crc32(repr(content).encode()) % 16**5:05X}"
    tests, pools = [], []
    for number, (test, names) in enumerate(zip(chosen, content[0], strict=True), 1):
        label = f"{batch}-{number:02}"
        person, pool = names[0] if len(names) == 1 else None, label if len(names) > 1 else None
        place = None if test.place is None else study.evidence.sites.names[test.place]
        tests.append((label, person, pool, place, day[0], round(test.p_positive, 2)))
        pools += [(label, name) for name in names if pool]
    text = dict.fromkeys(("sample", "person", "pool", "place"), pl.String())
    return Suggestion(
        pl.DataFrame(tests, {**text, "date": day.dtype, "p_positive": pl.Float64()}, orient="row"),
        pl.DataFrame(pools, {"pool": pl.String, "person": pl.String}, orient="row"),
    )


def check_sheet_name(path: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        raise InputError("The lab's sheet is a workbook.", "Give a name that ends in .xlsx.", str(path))
    if path.exists():
        raise InputError("It exists, and may hold the lab's results.", "Choose another name.", str(path))
