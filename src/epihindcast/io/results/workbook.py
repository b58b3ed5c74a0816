"""Workbooks in which users' text stays text."""

from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from epihindcast.io.results.folder import staged

NARROWEST, WIDEST = 19, 45


def write_sheets(path: Path, sheets: dict[str, pl.DataFrame]) -> None:
    """A new file, or none at all."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # Rows wait on disk, beside the workbook and not in a temporary folder that others share.
    with staged(path) as file:
        options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "tmpdir": file.parent}
        book = Workbook(file, options)
        bold = book.add_format({"bold": True})
        for name, table in sheets.items():
            _fill(book.add_worksheet(name), table, bold)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk
        path.touch(exist_ok=False)


def _fill(sheet: Any, table: pl.DataFrame, bold: Any) -> None:
    sheet.add_write_handler(str, _write_text)
    sheet.add_write_handler(date, _write_date)
    for index, column in enumerate(table):
        longest: Any = column.str.len_chars().max() if column.dtype == pl.String else None
        sheet.set_column(index, index, min(max(longest or 0, NARROWEST), WIDEST))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, table.height, table.width - 1)
    sheet.write_row(0, 0, table.columns, bold)
    for index, row in enumerate(table.iter_rows(), 1):
        sheet.write_row(index, 0, row)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> Any:
    """Never as a formula or a link; nor as raw XML, which is how XlsxWriter takes `<r>...</r>`."""
    if text.startswith("<r>"):
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, style)


def _write_date(sheet: Any, row: int, column: int, day: date, style: Any = None) -> Any:
    """Excel's calendar begins in 1900, so an earlier date is text."""
    if day.year > 1900:
        return sheet.write_datetime(row, column, day)
    return sheet.write_string(row, column, str(day))
