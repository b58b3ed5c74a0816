"""From a sheet to a table: one row a record, under our own column names."""

import re

import numpy as np
import polars as pl

from epihindcast.io.cells.numbers import parse_numbers
from epihindcast.io.ledger import Account, Ledger
from epihindcast.io.settings import Layout
from epihindcast.io.sources import addresses, rota
from epihindcast.io.sources.headers import Header, find_header
from epihindcast.io.sources.queries import query
from epihindcast.io.sources.sheets import Sheet
from epihindcast.io.table import Table, constant

UNIX_TIMES = 1e9
"""A clock that never reads less than this counts from 1970."""
DAY = 86_400
TIME_OF_DAY = re.compile(r"(1899-12-3\d )?\d\d?:\d\d(:\d\d)? ?([ap]m)?", re.I)
"""Excel gives a time alone a date in 1899."""
FOOT_ROWS = 10
FOOT = re.compile(r"(grand )?totals?:?|```|-{3,}|\(\d+ rows?( affected)?\)", re.I)


def arrange(sheet: Sheet, name: str, stated: Layout, ledger: Ledger) -> Table:
    header = find_header(sheet, name, stated)
    query(header, sheet)
    layout, body = header.layout, sheet.cells.slice(header.depth)

    def cells(index: int) -> pl.Series:
        column = body.to_series(index) if index < body.width else constant("", body.height)
        column = column if sheet.trimmed else column.str.strip_chars()
        column = column.fill_null("") if column.has_nulls() else column
        return column.replace(layout.blank, "") if layout.blank else column

    def under(heading: str) -> pl.Series:
        return cells(header.index(heading))

    if "date" in header.found:
        pass_over_hours(header, sheet)
    days = header.rota_days()
    headings = {column: header.headings[index] for column, index in header.found.items()}
    unread = {index: heading for index, heading in header.unread().items() if index not in days}
    glimpses = {heading: header.top_cells(sheet, index) for index, heading in unread.items()}
    form = header.export or "a graph" * sheet.graph
    account = Account(name, sheet.file, body.height, headings, (*unread.values(),), glimpses, form)
    text = {column: cells(index) for column, index in header.found.items()}
    text |= {f"day {index}": cells(index) for index in days}
    listed = [header.headings[header.index(heading)] for heading in layout.places]
    text |= addresses.address_columns(listed, header.headings, under)
    if name == "stays" and "place" in headings:
        text["place"] = addresses.full_names(headings["place"], header.headings, under)
    rows = np.arange(body.height, dtype=np.int32) + header.depth + 1
    values: dict[str, np.ndarray] = {"row": rows, "file": np.zeros(body.height, np.int16)}
    table = Table(name, ledger, [account], text, values, sheet.separator == ";")

    def remaining(marked: pl.Series) -> np.ndarray:
        return marked.to_numpy()[table["row"] - header.depth - 1]

    drop_furniture(table, header, body)
    width = max(index for index, heading in enumerate(header.headings) if heading) + 1
    for index in range(width, body.width if sheet.separator else 0):
        if body.to_series(index).null_count() < body.height:
            remedy = "Give that column a heading, or put quotes round any cell that holds the separator."
            table.refuse(remaining(cells(index) != ""), "There are more cells than headings.", remedy)
    for heading, skipped in layout.skip.items():
        column = under(heading).str.to_lowercase()
        reason = f"{heading} is {' or '.join(map(repr, skipped))}"
        table.leave_out(remaining(column.is_in([value.lower() for value in skipped])), reason)
    for name, value in layout.fill.items():
        table.text.setdefault(name, constant(value, len(table)))
    if days:
        rota.unfold(table, days)
    if "shift" in table:
        rota.read_codes(table, layout.present)
    if "clock" in table:
        read_clock(table, layout)
    ledger.accounts.append(account)
    return table


def pass_over_hours(header: Header, sheet: Sheet) -> None:
    """Beside a date, a start and an end may be the hours of a shift."""
    for column in ("start", "end"):
        filled = header.top_cells(sheet, header.found[column]) if column in header.found else []
        if filled and all(map(TIME_OF_DAY.fullmatch, filled)):
            del header.found[column]


def drop_furniture(table: Table, header: Header, body: pl.DataFrame) -> None:
    """Empty rows, which aren't counted; a header that a page break repeats; totals and notes at the foot."""
    empty, repeated = np.ones(len(table), bool), np.full(len(table), bool(header.found))
    for column, cells in table.text.items():
        if empty.any():
            empty &= (cells == "").to_numpy()
        if repeated.any() and column in header.found:
            repeated &= (cells == header.headings[header.found[column]]).to_numpy()
    foot = np.zeros(len(table), bool)
    foot[len(foot) - foot_depth(body) :] = True
    table.accounts[0].rows -= int(empty.sum())
    if empty.any():
        table.take(~empty)
    table.leave_out(foot[~empty], "a total or a note beneath the table")
    table.leave_out(repeated[~empty & ~foot], "the header again")


def foot_depth(body: pl.DataFrame) -> int:
    """How many of the last rows are a total, or a sentence that stands alone below an empty row."""
    depth = 0
    for height, row in enumerate(reversed(body.tail(FOOT_ROWS).rows()), 1):
        filled = [cell.strip() for cell in row if cell and cell.strip()]
        if not filled or FOOT.fullmatch(filled[0]):
            depth = height
        elif len(filled) > 1 or not (len(filled[0].split()) > 3 or ": " in filled[0]):
            break
    return depth


def read_clock(table: Table, layout: Layout) -> None:
    """A count of seconds gives the date, and the time that tells one contact from the next."""
    parse_numbers(table, "clock")
    table.refuse_cells(~(abs(table["clock"]) < 1e10), "clock", "which isn't a time", "Count it in seconds.")
    seconds = table.values.pop("clock")
    unix = len(seconds) > 0 and seconds.min() > UNIX_TIMES
    if layout.origin:
        seconds = seconds + np.datetime64(layout.origin.replace(tzinfo=None), "s").astype(float)
    else:
        table.ledger.notes.append(
            f"{table.file}: time 0 is taken as the midnight that begins {'1970-01-01' if unix else 'day 0'}. "
            "Otherwise set origin = 2026-03-02T13:00:00 under [tables.contacts] in study.toml."
        )
    days = pl.Series((seconds // DAY).astype(np.int32))
    table.text["date"] = (days.cast(pl.Date) if layout.origin or unix else days).cast(pl.String)
    table.text["time"] = table.text.pop("clock")
