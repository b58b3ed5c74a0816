"""Days in isolation, off sick or otherwise away, which interrupt stays and lasting contacts."""

from enum import IntEnum

import numpy as np
import polars as pl

from epihindcast.io.build.spells import bound_spells, remove_days
from epihindcast.io.cells.words import MISSING, plain, vocabulary
from epihindcast.io.sources.addresses import kind_of
from epihindcast.io.table import BLANK, Table, each


class Where(IntEnum):
    """Ever further from someone's usual life."""

    UNSAID = 0
    ROOM = 1
    HOME = 2
    ELSEWHERE = 3


WORDS = vocabulary(
    {
        Where.ROOM: "own room, room, in room, in own room, bedroom, in place",
        Where.HOME: "home, at home",
        Where.ELSEWHERE: "elsewhere",
    }
)
GOES_ON = dict.fromkeys(("room", "bedroom"), Where.ROOM) | dict.fromkeys(
    ("household", "home", "family"), Where.HOME
)
"""Settings in which contact goes on, unless the absence is further off than this."""


def read_whereabouts(absences: Table) -> None:
    """Before ids are read, since `home` is no one place."""
    if "place" in absences:
        cells = absences.text["place"]
        word = each(cells, lambda t: Where.UNSAID if t.lower() in MISSING else WORDS.get(plain(t), -1), int)
        absences["where"] = np.where(word < 0, Where.ELSEWHERE, word)
        absences.text["place"] = cells.set(pl.Series(word >= 0), "")


def end_on_return(absences: Table) -> None:
    if "returned" in absences:
        eve = absences.values.pop("returned") - 1
        absences["end"] = np.where(np.isnan(absences.get("end")), eve, absences.get("end"))
        absences.text.setdefault("end", absences.text["returned"])
        del absences.text["returned"]


def bound_absences(absences: Table, days: int) -> None:
    def blank(*columns: str) -> np.ndarray:
        return np.isnan(np.fmin.reduce([absences.get(column) for column in columns]))

    absences.leave_out(blank("date", "start", "end"), "no days away")
    absences.refuse(blank("date", "start"), "An absence has an end but no start.", "Give its first day.")
    bound_spells(absences, days)
    absences["where"] = np.array(absences.get("where", Where.UNSAID))
    absences.note(blank("date", "end"), "with no end, an absence lasts to the end of the period.")


def reach(table: Table, settings: tuple[str, ...]) -> np.ndarray:
    """For each row, the furthest `Where` that doesn't interrupt it. A heading may stand for the setting."""
    by_setting = [GOES_ON.get(kind_of(name), -1) for name in settings]
    by_file = [GOES_ON.get(kind_of(account.columns.get("place", "")), -1) for account in table.accounts]
    return np.maximum(np.array(by_setting)[table["setting"]], np.array(by_file, int)[table["file"]])


def interrupt(table: Table, person: str, absences: Table, days: int) -> None:
    """Take the days away out of each row that is within an absence's `reach`."""
    for where in np.unique(absences["where"]):
        away = (absences[name][absences["where"] == where] for name in ("person", "first", "last"))
        remove_days(table, np.where(table["reach"] < where, table[person], BLANK), *away, days=days)


def interrupt_stays(tables: dict[str, Table], sampled: np.ndarray, days: int) -> None:
    """Someone in their own room meets nobody, but still uses its drains. `sampled` is by place."""
    stays, absences, places = tables["stays"], tables["absences"], tables["places"]
    lives_there = np.isin(stays["person"], absences["person"]) & (stays["last"] > stays["first"])
    watched = lives_there & sampled[stays["place"]] & (stays["reach"] < Where.HOME)
    mapped = np.r_[stays["place"], places.get("place", BLANK), places.get("parent", BLANK), BLANK]
    unknown = ~np.isin(absences.get("place", BLANK), np.r_[mapped, np.flatnonzero(sampled)])
    absences.refuse(
        (unknown | (absences["where"] == Where.UNSAID))
        & np.isin(absences["person"], stays["person"][watched]),
        "It isn't clear where they were, so samples of their usual place may or may not cover them.",
        'Under place (in a line list, isolated_in), write "own room", "home", "elsewhere", or a place that '
        "is listed in places.",
    )
    usual = {name: stays[name][lives_there] for name in ("person", "place", "setting", "first", "last")}
    stays.extend(**usual, mixing=False, reach=np.maximum(stays["reach"][lives_there], Where.ROOM))
    interrupt(stays, "person", absences, days)
    moved = absences.get("place", BLANK) != BLANK
    there = {name: absences.get(name, BLANK)[moved] for name in ("person", "place", "first", "last")}
    stays.extend(**there, mixing=False)
