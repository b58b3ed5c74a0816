"""CSV files in which users' text stays text."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

FORMULA = r"^'*[=+\-@\t\r]"
NEGATIVE_NUMBER = r"^-\d+$"


def write_csv(path: Path, parts: Iterable[pl.DataFrame]) -> None:
    with path.open("wb") as file:
        for index, part in enumerate(parts):
            inert = [_inert(column) for column in part]
            pl.DataFrame(inert).write_csv(file, include_header=not index)


def _inert(column: pl.Series) -> pl.Series:
    """A spreadsheet would run a cell such as `=1+1`, so it gets an apostrophe in front."""
    if column.dtype != pl.String or not (risky := column.str.contains(FORMULA)).any():
        return column
    risky = (risky & ~column.str.contains(NEGATIVE_NUMBER)).fill_null(False)
    return ("'" + column).alias(column.name).zip_with(risky, column)
