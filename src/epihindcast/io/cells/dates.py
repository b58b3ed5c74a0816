"""Dates as people write them. Whether the day or the month comes first is decided for the whole study."""

import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from math import nan
from typing import NamedTuple

import numpy as np

from epihindcast.errors import InputError
from epihindcast.io.cells.words import MISSING
from epihindcast.io.settings import PeriodSection
from epihindcast.io.table import Table, distinct

TIME = (
    r"(?i)(?:T|,?\s+)(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?\s*(?:Z|UTC|GMT|[-+][\d:]{2,5})?)$"
)
MONTH_NAMES = "january february march april may june july august september october november december"
WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*")
DAY_NUMBER = re.compile(r"(?:day[ _]?)?(-?\d{1,6})(?:[.,]0+)?")
ISO = re.compile(r"\d{4}-\d\d-")
COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
THREE_PARTS = re.compile(
    r"(\d{1,4}|[a-z]{3,9})[-/., ]*(?<!\d(?=\d))(\d{1,2}|[a-z]{3,9})[-/., ]*(?<!\d(?=\d))(\d{1,4})"
)
STILL_OPEN = frozenset({"9999-12-31", "31/12/9999", "12/31/9999", "open", "ongoing", "current", "present"})
PIVOT = 69
"""Two-digit years from here on are in the 1900s, as in POSIX."""


class Reading(NamedTuple):
    """A day number, or a date's ordinal under each order. NaN where that order gives no date."""

    day_first: float = nan
    month_first: float = nan
    calendar: bool = False


@lru_cache(maxsize=8192)
def read_date(text: str) -> Reading:
    text = re.sub(TIME, "", text.strip()[:60]).lower()
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", WEEKDAY.sub("", text))
    if match := DAY_NUMBER.fullmatch(text):
        return Reading(int(match[1]), int(match[1]))
    if not (match := COMPACT.fullmatch(text) or THREE_PARTS.fullmatch(text)):
        return Reading()
    a, b, c = match.groups()
    if a.isdigit() and len(a) == 4:
        return Reading(ordinal(a, b, c), ordinal(a, b, c), True)
    if a.isdigit() and b.isdigit():
        return Reading(ordinal(c, b, a), ordinal(c, a, b), True)
    day = ordinal(c, a, b) if b.isdigit() else ordinal(c, b, a)
    return Reading(day, day, True)


def looks_like_day(text: str) -> bool:
    """Also where the year is missing, so that it can be asked for."""
    readings = [read_date(text), read_date(f"{text} 2000")]
    return not np.isnan([reading[:2] for reading in readings]).all()


def ordinal(year: str, month: str, day: str) -> float:
    named = [index for index, name in enumerate(MONTH_NAMES.split(), 1) if name.startswith(month)]
    try:
        century = {2: 2000 if int(year) < PIVOT else 1900, 4: 0}[len(year)]
        return date(century + int(year), named[0] if named else int(month), int(day)).toordinal()
    except (KeyError, ValueError):
        return nan


@dataclass(frozen=True)
class Calendar:
    """How this study writes its days."""

    dates: bool = False
    """Calendar dates, held as ordinals, and not day numbers."""
    start: int | None = None
    end: int | None = None

    def show(self, day: float) -> date | int:
        return date.fromordinal(max(int(day), 1)) if self.dates else int(day)


@dataclass
class DateColumn:
    table: Table
    name: str
    texts: list[str]
    readings: np.ndarray
    """A `Reading` for each text. The table's column holds indices into these until the order is known."""

    def rows(self, texts: np.ndarray) -> np.ndarray:
        return texts[self.table[self.name]]

    def refuse(self, texts: np.ndarray, fault: str, remedy: str) -> None:
        if texts.any():
            self.table.refuse_cells(self.rows(texts), self.name, fault, remedy)

    def example(self, texts: np.ndarray) -> str:
        """The first row with one of these texts, or nothing."""
        if not texts.any() or not (rows := self.rows(texts)).any():
            return ""
        return f"{self.table.text[self.name][int(rows.argmax())]!r} in {self.table.where(int(rows.argmax()))}"


def parse_dates(places: list[tuple[Table, str]], stated: PeriodSection, file: str) -> Calendar:
    """Turn every column of dates into days, and read the period's bounds by the same rules."""
    bounds = {key: text for key in ("start", "end") if (text := getattr(stated, key)) is not None}
    readings = {key: read_date(text) for key, text in bounds.items()}
    columns = [open_column(table, name) for table, name in places]
    dates = choose_kind(columns, [reading.calendar for reading in readings.values()])
    day_first = stated.day_first if stated.day_first is not None else choose_order(columns)
    for column in columns:
        first, second, _ = column.readings.T
        if day_first is None:
            remedy = (
                "Set day_first = true or false under [period] in study.toml, or write dates as 2026-05-03."
            )
            column.refuse(abs(first - second) > 0, "where the day or the month could come first", remedy)
        days = np.fmin(first, second) if day_first is None else first if day_first else second
        fault = f"but this study's dates put the {'day' if day_first else 'month'} first"
        column.refuse(np.isnan(days) & ~np.isnan(np.fmin(first, second)), fault, "Write all dates one way.")
        column.table[column.name] = days[column.table[column.name]]
    days_of = {}
    for key, (first, second, calendar) in readings.items():
        day = np.fmin(first, second) if day_first is None else first if day_first else second
        if np.isnan(day) or calendar != dates or (day_first is None and abs(first - second) > 0):
            remedy = f"Write it as {'2026-03-02' if dates or calendar else 'a day number'}, like every date."
            raise InputError(f"The period's {key}, {bounds[key]!r}, isn't a day of this study.", remedy, file)
        days_of[key] = int(day)
    return Calendar(dates, **days_of)


def open_column(table: Table, name: str) -> DateColumn:
    cells = table.text[name]
    if cells.str.contains(":", literal=True).any():
        if name == "date" and "time" not in table:
            table["time"] = cells.str.extract(TIME).hash().to_numpy()
        cells = cells.str.replace(TIME, "")
    texts, table[name] = distinct(cells)
    blanks = MISSING | STILL_OPEN if name == "end" else MISSING
    blank = np.array([text.lower() in blanks for text in texts], bool)
    readings = np.array([read_date(text) for text in texts], float).reshape(-1, 3)
    readings[blank] = Reading()
    column = DateColumn(table, name, texts, readings)
    remedy = "Write a date with its year, such as 2026-04-17, or a whole day number."
    column.refuse(np.isnan(readings[:, :2]).all(1) & ~blank, "which isn't a date", remedy)
    refuse_half_converted(column)
    return column


def refuse_half_converted(column: DateColumn) -> None:
    """A spreadsheet set to the other order turns 03/04 into the wrong date, and leaves 17/04 as text."""
    first, second, _ = column.readings.T
    left = np.isnan(first) != np.isnan(second)
    converted = np.array([bool(ISO.match(text)) for text in column.texts], bool) & ~np.isnan(first)
    if not left.any() or not converted.any():
        return
    dates = [date.fromordinal(int(day)) for day in first[converted]]
    if all(day.day <= 12 for day in dates):
        swapped, others = (
            [date(d.year, d.day, d.month).toordinal() for d in dates],
            np.fmin(first, second)[left],
        )
        if np.ptp(np.r_[swapped, others]) + 14 < np.ptp(np.r_[first[converted], others]):
            fault = f"which may have day and month swapped, as {column.example(left)} was left as text"
            column.refuse(converted, fault, "Check these dates, and write the whole column one way.")


def choose_kind(columns: list[DateColumn], bounds: list[bool]) -> bool:
    """Whether the study has calendar dates. Any day numbers among them are refused."""
    examples = [column.example(column.readings[:, 2] == 1) for column in columns]
    if not any(examples):
        return any(bounds) and not any(np.isfinite(column.readings[:, 0]).any() for column in columns)
    fault = f"a day number, but there are calendar dates too, such as {next(filter(None, examples))}"
    for column in columns:
        numbers = (column.readings[:, 2] == 0) & ~np.isnan(column.readings[:, 0])
        column.refuse(numbers, fault, "Use one kind throughout. In a spreadsheet, format the cells as dates.")
    return True


def choose_order(columns: list[DateColumn]) -> bool | None:
    """Whether the day comes first, where dates such as 17/04/2026 say. The larger side wins a dispute."""
    votes = np.zeros(2)
    for column in columns:
        valid = ~np.isnan(column.readings[:, :2])
        votes += (valid & ~valid[:, ::-1]).sum(0)
    return bool(votes[0] >= votes[1]) if votes.any() else None
