"""The days that a study covers, and the dates that can't belong to it."""

from dataclasses import replace
from math import ceil

import numpy as np

from epihindcast.errors import InputError
from epihindcast.io import limits, priors
from epihindcast.io.cells.dates import Calendar
from epihindcast.io.table import Table
from epihindcast.model.evidence import Stage
from epihindcast.model.period import Period

STRAY_GAP = 270
"""Days with no dated row that set a date apart from the study. A wrong year usually leaves more."""
DROP = "To leave such rows out, set drop_outside = true under [period] in study.toml."

Columns = list[tuple[Table, str]]


def is_lasting(table: Table, column: str) -> bool:
    """A stay may rightly have begun, or a place have closed, years before the study."""
    return column == "closed" or (column in ("start", "end") and table.name != "tests")


def is_planned(table: str, column: str) -> bool:
    """A rota or an absence is written ahead. Its days to come mustn't count as days with no case."""
    return table in ("absences", "pools") or (table, column) == ("stays", "date")


def days_in(table: Table, column: str) -> np.ndarray:
    days = table[column]
    return days[~np.isnan(days)]


def usual_days(anchors: list[np.ndarray], calendar: Calendar) -> tuple[float, float]:
    """The ends of the largest run of days with no long gap, and of the stated period."""
    bounds = [bound for bound in (calendar.start, calendar.end) if bound is not None]
    days = np.unique(np.concatenate([bounds, *map(np.unique, anchors)]))
    breaks = np.flatnonzero(np.diff(days) > STRAY_GAP)
    firsts, lasts = days[np.r_[0, breaks + 1]], days[np.r_[breaks, -1]]
    kept = np.searchsorted(lasts, bounds).tolist()
    if len(bounds) < 2:
        rows = np.bincount(np.searchsorted(lasts, np.concatenate([bounds, *anchors])))
        kept.append(rows.argmax())
    return firsts[min(kept)], lasts[max(kept)]


def remove_strays(columns: Columns, calendar: Calendar, drop: bool) -> None:
    """Refuse dates far from all the others, such as 2062 among 2026."""
    dated = [(column, days) for column in columns if len(days := days_in(*column))]
    ends = [calendar.start, calendar.end, *(end for _, days in dated for end in (days.min(), days.max()))]
    if not dated or np.ptp([end for end in ends if end is not None]) <= STRAY_GAP:
        return
    events = [days for column, days in dated if not is_lasting(*column)]
    first, last = usual_days(events or [days for _, days in dated], calendar)
    for table, column in columns:
        days, lasting = table[column], is_lasting(table, column)
        stray = days > last + STRAY_GAP if lasting else (days < first) | (days > last)
        if not drop:
            fault = f"far from the study's other days, {calendar.show(first)} to {calendar.show(last)}"
            remedy = f"Correct it, or state a start and an end that include it. {DROP}"
            table.refuse_cells(stray, column, fault, remedy)
        elif lasting and column != "start":
            table[column] = np.where(stray, np.nan, days)
        else:
            table.leave_out(stray, "dated far from the study's other days")


def positive_days(tables: dict[str, Table]) -> np.ndarray:
    tests, states = tables["tests"], tables["states"]
    days = np.concatenate(
        [
            np.fmin(tests.get("start"), tests.get("date"))[tests.get("positive", False)],
            tables["cases"].get("onset"),
            states.get("date")[states.get("state", 0) != Stage.SUSCEPTIBLE],
        ]
    )
    return days[~np.isnan(days)]


def from_the_source(
    calendar: Calendar, tables: dict[str, Table], source: int | None, single: bool, delay: int, file: str
) -> Calendar:
    """One source is infectious on the first day, so the usual early start would rule out the first case."""
    if calendar.start is not None or not len(positive_days(tables)):
        return calendar
    if single:
        raise InputError(
            "With single = true, one person is infectious on the first day, so that day must be stated.",
            "Set start under [period]. If you don't know it, remove `single`, and introductions are learned.",
            file,
        )
    onsets = tables["cases"].get("onset")[tables["cases"].get("person") == source]
    if np.isnan(onsets).all():
        return calendar
    return replace(calendar, start=int(np.nanmin(onsets) - delay))


def choose_period(
    tables: dict[str, Table], columns: Columns, calendar: Calendar, generation: float, file: str
) -> tuple[Period, int]:
    """The period, and its first day as the tables count days."""
    start, end = calendar.start, calendar.end
    if len(tables["durations"]) and (start is None or end is None):
        cause = "Durations count infectious days within the period, so it must be stated."
        raise InputError(cause, "Set start and end under [period].", file)
    dated = {(table.name, column): days for table, column in columns if len(days := days_in(table, column))}
    if not dated and start is None and end is None:
        return Period(0, min(ceil(priors.GENERATIONS_CLOSED * generation), limits.DAYS), closed=True), 0
    if not dated and (start is None or end is None):
        raise InputError("No row has a date, so the period needs both its ends.", "Set start and end.", file)
    if start is None:
        positive, lead = positive_days(tables), ceil(priors.GENERATIONS_BEFORE * generation)
        events = [days for (name, column), days in dated.items() if not is_lasting(tables[name], column)]
        start = int(positive.min() - lead if len(positive) else min(map(np.min, events or dated.values())))
        if end is None and not len(positive) and start == max(map(np.max, dated.values())):
            start -= lead
    if end is None:
        observed = {key: days for key, days in dated.items() if not is_planned(*key)}
        evidence = any(name in ("tests", "cases", "states") for name, _ in observed)
        end = int(max(map(np.max, (observed if evidence else dated).values())))
    span = f"The period runs from {calendar.show(start)} to {calendar.show(end)}"
    if end <= start:
        raise InputError(
            f"{span}, but it must end after it starts.", "Set start and end under [period].", file
        )
    limits.enforce(end - start + 1, limits.DAYS, "days", f"{span}: state a shorter one under [period].", file)
    return Period(calendar.show(start), end - start + 1), start


def keep_within(table: Table, column: str, days: int, positive: np.ndarray, drop: bool) -> None:
    """Leave out evidence dated outside the period. An earlier infection can't just be forgotten."""
    if not drop:
        fault = "which is before the period starts, yet shows an infection"
        table.refuse_cells(
            (table.get(column) < 0) & positive, column, fault, f"Start the period earlier. {DROP}"
        )
    table.leave_out(table.get(column) < 0, "dated before the period")
    table.leave_out(table.get(column) >= days, "dated after the period")
