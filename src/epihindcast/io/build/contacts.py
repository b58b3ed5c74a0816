"""Contacts: one row for each pair, day and setting."""

import numpy as np
import polars as pl

from epihindcast.io import limits
from epihindcast.io.build.absences import Where, interrupt, reach
from epihindcast.io.build.spells import bound_spells, multiply
from epihindcast.io.table import BLANK, Table
from epihindcast.model.network import EVERY_DAY, OWN_RATE, Contacts, hazard_of

PER_WEIGHT = {"weight": 1, "minutes": 15, "hours": 0.25, "seconds": 900}


def build_contacts(
    table: Table, absences: Table, settings: tuple[str, ...], population: int, days: int
) -> Contacts:
    if not len(table):
        return Contacts()
    if len(absences):  # a contact with a date is known to have happened
        table["reach"] = np.where(np.isnan(table.get("date")), reach(table, settings), Where.ELSEWHERE)
    weigh(table)
    table.text = {}
    table.leave_out((table["person_a"] == BLANK) | (table["person_b"] == BLANK), "names only one person")
    table.leave_out(table["person_a"] == table["person_b"], "pairs a person with themselves")
    table.leave_out(table["weight"] == 0, "no exposure, as its measure is 0")
    place_in_time(table, absences, days)
    a, b, directed = table.values.pop("person_a"), table.values.pop("person_b"), table.get("directed", 0) == 1
    table["directed"], table["flipped"] = directed, (a > b) & ~directed
    a, b = np.where(table["flipped"], b, a), np.where(table["flipped"], a, b)
    table["key"] = (a.astype(np.int64) * population + b) * (days + 1) + (table.values.pop("day") + 1)
    table.take(np.argsort(table["key"]))
    if table.repeats("key").any():
        add_repeats(table)
    pair, day = np.divmod(table["key"], days + 1)
    a, b = np.divmod(pair, population)
    a, b, day = (column.astype(np.int32) for column in (a, b, day - 1))
    return Contacts(a, b, day, table["weight"], table["setting"], table["directed"])


def weigh(table: Table) -> None:
    """One `weight`, from whichever measure each row has."""
    measures = [name for name in (*PER_WEIGHT, "probability") if name in table]
    for name in measures:
        table.refuse_cells(table[name] < 0, name, "which is negative", "Correct it.")
    table.refuse_cells(table.get("probability") > 1, "probability", "which is above 1", "Write 0.2 or 20%.")
    if len(measures) > 1:
        remedy = 'Keep one, or set ignore = ["..."] under [tables.contacts] in study.toml.'
        several = np.sum([~np.isnan(table[name]) for name in measures], axis=0) > 1
        table.refuse(several, f"A contact has more than one of {', '.join(measures)}.", remedy)
    weight, own = np.full(len(table), np.nan), ~np.isnan(table.get("probability"))
    for name in measures:
        amount = table.values.pop(name)
        weight = np.fmax(weight, amount / PER_WEIGHT[name] if name in PER_WEIGHT else hazard_of(amount))
    if measures:
        table.note(np.isnan(weight), f"with no {' or '.join(measures)}, a contact has weight 1.")
    weight[np.isnan(weight)] = 1
    table["weight"], table["setting"] = weight, np.where(own, np.int32(OWN_RATE), table["setting"])


def place_in_time(table: Table, absences: Table, days: int) -> None:
    """One `day` for each row. A range of days becomes a row for each."""
    if "start" in table or "end" in table or len(absences):
        bound_spells(table, days)
        for person in ("person_a", "person_b") if len(absences) else ():
            interrupt(table, person, absences, days)
        always = (table["first"] == 0) & (table["last"] == days - 1)
        counts = np.where(always, 1, table["last"] - table["first"] + 1)
        remedy = "Shorten the period, or give lasting contacts as stays."
        limits.enforce(counts.sum(), limits.ROWS, "days of contact", remedy, table.file)
        step = multiply(table, counts)
        table["day"] = np.where(always.repeat(counts), EVERY_DAY, table["first"] + step).astype(np.int32)
        return
    if "date" in table:
        table.leave_out((table["date"] < 0) | (table["date"] >= days), "outside the period")
        table.note(np.isnan(table["date"]), "with no date, a contact happens every day.")
    table["day"] = np.fmax(table.get("date"), EVERY_DAY).astype(np.int32)
    table.values.pop("date", None)


def add_repeats(table: Table) -> None:
    """Rows for one pair and day add up; but A-B and B-A, alike in all else, are one contact told twice."""
    alike = [name for name in ("key", "setting", "directed", "weight", "time") if name in table.values]
    repeats = table.repeats("key")
    involved = np.flatnonzero(repeats | np.roll(repeats, -1))
    frame = pl.DataFrame({name: table[name][involved] for name in (*alike, "flipped")})
    order = involved[frame.select(pl.arg_sort_by(frame.columns)).to_series().to_numpy()]
    for column in table.values.values():
        column[involved] = column[order]

    group, flipped = np.cumsum(~table.repeats(*alike)[involved]) - 1, table["flipped"][involved]
    fewer_flipped = 2 * np.bincount(group, flipped) <= np.bincount(group)
    mirrored = np.zeros(len(table), bool)
    mirrored[involved] = flipped == fewer_flipped[group]
    table.merge(mirrored, "the same contact, listed from the other side")

    repeats = table.repeats("key", "setting", "directed")
    totals = np.add.reduceat(table.values.pop("weight"), np.flatnonzero(~repeats))
    table.merge(repeats, "a further contact of one pair on one day, added to the first")
    table["weight"] = totals
