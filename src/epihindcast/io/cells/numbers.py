"""Numbers with either decimal mark, grouped thousands or a percent sign."""

import numpy as np
import polars as pl

from epihindcast.io.cells.words import filled
from epihindcast.io.table import Table

SPACERS = " '’\u00a0\u202f"


def number(text: pl.Expr, mark: str, thousands: str) -> pl.Expr:
    """The value where `mark` is the decimal mark, or null."""
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands}{SPACERS}]\d{{3}})+|\d*"
    fits = text.str.contains(rf"^[-+−]?(?:{whole})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?\s?%?$")
    marks = dict.fromkeys(f"{thousands}{SPACERS}%", "") | {mark: ".", "−": "-"}
    value = text.str.replace_many(marks).cast(pl.Float64, strict=False)
    return pl.when(fits & value.is_finite()).then(
        value / pl.when(text.str.ends_with("%")).then(100).otherwise(1)
    )


def read_numbers(cells: pl.Series, semicolons: bool) -> tuple[np.ndarray, np.ndarray]:
    """A column's values, with NaN for none; and which cells could be two numbers, as 1,234 can.

    The rest of the column settles that, or else semicolons between the columns do.
    """
    text = pl.col("text")
    readings = {
        "point": number(text, ".", ","),
        "comma": number(text, ",", "."),
        "has": text.str.contains(","),
    }
    point, comma, has_comma = (column.to_numpy() for column in cells.to_frame("text").select(**readings))
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    twofold = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    if only_point.any() != only_comma.any():
        return np.where(only_comma | twofold & only_comma.any(), comma, point), np.zeros(len(cells), bool)
    unclear = twofold & (only_comma.any() | has_comma & (not semicolons))
    return np.where(only_comma | twofold & has_comma, comma, point), unclear


def refuse_unclear(table: Table, column: str, rows: np.ndarray) -> None:
    fault = "where the mark could be a decimal one or set off thousands"
    table.refuse_cells(rows, column, fault, "Write 1234 for the large number, or 1.2340 for the small one.")


def parse_numbers(table: Table, column: str) -> None:
    cells = table.text[column]
    table[column] = cells.cast(pl.Float64, strict=False).to_numpy()
    odd = ~np.isfinite(table[column])
    if not odd.any() or (cells.filter(odd) == "").all():
        return
    table[column], table["unclear"] = read_numbers(cells, table.semicolons)
    wrong = np.isnan(table[column]) & filled(cells).to_numpy()
    table.refuse_cells(wrong, column, "which isn't a number", "Write the number alone, with no unit.")
    refuse_unclear(table, column, table.values.pop("unclear"))
