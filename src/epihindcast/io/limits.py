"""The largest input that is taken. Each limit is well above real use, and checked before its work."""

from epihindcast.errors import InputError

PEOPLE = 5_000_000
DAYS = 3_660
SETTINGS = 100
ROWS = 50_000_000
"""Of one table, once ranges of days are spelt out."""
COLUMNS = 4_000
CELLS = 400_000_000
UNPACKED_BYTES = 2 * 2**30
SHEET_CELLS = 50_000_000
XML_BYTES = 256 * 2**20
"""Workbooks and graph files take many times their size in memory, so their two limits are lower."""
SETTINGS_BYTES = 2**20

CUT_DOWN = "Keep only the period, people and columns that the study needs."


def enforce(amount: float, limit: int, what: str, remedy: str, file: str = "") -> None:
    if amount > limit:
        raise InputError(f"There are more than {limit:,} {what}, which is the limit.", remedy, file)


def enforce_grid(rows: int, columns: int, cells: int, file: str) -> None:
    enforce(rows, ROWS, "rows", CUT_DOWN, file)
    enforce(columns, COLUMNS, "columns", CUT_DOWN, file)
    enforce(rows * columns, cells, f"cells, in {rows:,} rows of {columns:,}", CUT_DOWN, file)
