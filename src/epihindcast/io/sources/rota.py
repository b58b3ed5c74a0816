"""Rotas, with a column a day or a row a shift: who was at work, and where."""

import re

import numpy as np
import polars as pl

from epihindcast.io import limits
from epihindcast.io.cells.words import NO, UNKNOWN_WORD, YES, meaning, plain, vocabulary
from epihindcast.io.ledger import quoted
from epihindcast.io.table import Table, add_excerpt, constant

SHIFTS = vocabulary(
    {
        1: f"{YES}, x, on, in, present, early, late, day, long day, night, days, nights, am, pm",
        0: f"{NO}, off, day off, absent, leave, annual leave, al, holiday, sick, off sick, rest, isolating",
    }
)
HOURS = re.compile(r"\d[\d:.]* ?([ap]m)? ?(-|–|to) ?\d[\d:.]* ?([ap]m)?", re.I)
ON, OFF, UNLISTED, UNCLEAR = "on", "off", "unlisted", "unclear"
SECTION = "under [tables.stays] in study.toml"


def unfold(table: Table, days: dict[int, str]) -> None:
    """One row a person and day, from one column a day."""
    limits.enforce(len(table) * len(days), limits.ROWS, "cells", limits.CUT_DOWN, table.file)
    codes = pl.concat([table.text.pop(f"day {index}") for index in days])
    table.accounts[0].layout = "a rota, counted as one row a person and day"
    table.accounts[0].rows += len(table) * (len(days) - 1)
    first, *_, last = [*days.values()] * 2
    table.ledger.notes.append(f"{table.file}: it gives no contact outside its days, {first} to {last}.")
    dates = pl.Series(list(days.values())).gather(np.repeat(np.arange(len(days)), len(table)))
    table.take(np.tile(np.arange(len(table)), len(days)))
    table.text |= {"date": dates, "shift": codes}


def read_codes(table: Table, present: list[str]) -> None:
    """Give one file's rows a `duty`. Codes that may name places wait for `keep_shifts`."""
    codes = table.text["shift"].unique().to_list()
    listed, used = set(map(plain, present)), set(map(plain, codes))
    # Alone, N may be a night. Beside another mark for at work, X may be a day crossed out.
    twofold = {"n": used.isdisjoint({"y", "yes"}), "x": any(SHIFTS.get(code) == 1 for code in used - {"x"})}

    def duty(code: str) -> str:
        if listed:
            return ON if plain(code) in listed else UNLISTED
        word = 1 if HOURS.fullmatch(code) else meaning(code, SHIFTS)
        return UNCLEAR if word == UNKNOWN_WORD or twofold.get(plain(code)) else ON if word == 1 else OFF

    duties = table.text["shift"].replace({code: duty(code) for code in codes})
    # A blank is a day off only on a dated row: residents may be listed among the shifts.
    undated = table.text["date"] == "" if "date" in table else pl.repeat(True, len(table), eager=True)
    table.text["duty"] = duties.set((table.text["shift"] == "") & (undated | (codes == [""])), "")
    table.text.setdefault("place", constant("", len(table)))


def keep_shifts(tables: dict[str, Table]) -> None:
    """Leave out the days off. A code that names a place is a day at work there."""
    stays, places = tables["stays"], tables["places"]
    text = stays.text
    known = pl.concat([text["place"], *(places.text[c] for c in ("place", "parent") if c in places)]).unique()
    moved = text["duty"].is_in([UNLISTED, UNCLEAR]) & text["shift"].is_in(known.filter(known != "").implode())
    text["place"], text["duty"] = text["shift"].zip_with(moved, text["place"]), text["duty"].set(moved, ON)
    remedy = f'List every code for at work, as present = ["E", "L", "N"] {SECTION}.'
    remedy += " Codes that are places belong in a table of places."
    stays.refuse_cells(
        (text["duty"] == UNCLEAR).to_numpy(), "shift", "which may or may not be at work", remedy
    )
    off = text["duty"].is_in([OFF, UNLISTED])
    person = text["person"]
    named = pl.concat([person.filter(~off), tables["people"].text.get("person", person.clear())])
    never = off & (text["shift"] != "") & (person != "") & ~person.is_in(named.implode())
    if never.any():  # they are still in the population
        first = (never & person.set(~never, "").is_first_distinct()).to_numpy()
        add_excerpt(tables, "people", stays, first, "people, from those with no shift", {"person": person})
    stays.leave_out(off.to_numpy(), f"a day off ({quoted(text['shift'].filter(off).unique().sort())})")
    remedy = (
        f'Set columns = {{ place = "its heading" }} {SECTION}; or for one place, fill = {{ place = "A" }}.'
    )
    stays.refuse(((text["duty"] == ON) & (text["place"] == "")).to_numpy(), "A shift has no place.", remedy)
    del text["duty"], text["shift"]
