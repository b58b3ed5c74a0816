"""Runs of days, such as a stay or a membership."""

import numpy as np
import polars as pl

from epihindcast.io.table import Table


def bound_spells(table: Table, days: int) -> None:
    """Give each row a `first` and `last` day within the period, from its date or its start and end."""
    if "end" in table:
        table.refuse(table["end"] < table.get("start"), "This ends before it starts.", "Correct its dates.")
    for bound in ("start", "end"):
        if bound in table and "date" in table:
            remedy = f'Keep one, or set ignore = ["..."] under [tables.{table.name}] in study.toml.'
            table.refuse(
                abs(table[bound] - table["date"]) > 0, f"This has a date and another {bound}.", remedy
            )
    first = np.where(np.isnan(table.get("start")), table.get("date"), table.get("start"))
    last = np.where(np.isnan(table.get("end")), table.get("date"), table.get("end"))
    table["first"] = np.fmax(first, 0).astype(np.int32)
    table["last"] = np.fmin(last, days - 1).astype(np.int32)
    table.leave_out(table["last"] < table["first"], "outside the period")


def unite(keys: list[np.ndarray], first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join the spells that have the same keys and overlap or touch.

    Returns the row that begins each joined spell, ordered by keys and day, and that spell's last day.
    """
    if not len(first):
        return np.empty(0, int), last
    order = np.lexsort([first, *reversed(keys)])
    changed = np.zeros(len(order), bool)
    for key in keys:
        changed[1:] |= np.diff(key[order]) != 0
    offset = np.cumsum(changed) * (int(last.max()) + 2)  # keeps each key's days clear of the next key's
    reach = np.maximum.accumulate(last[order] + offset)
    begins = np.flatnonzero(np.r_[True, (first[order] + offset)[1:] > reach[:-1] + 1])
    return order[begins], (reach - offset)[np.r_[begins[1:], len(order)] - 1].astype(np.int32)


def unite_rows(table: Table, *keys: str) -> None:
    begins, last = unite([table[key] for key in keys], table["first"], table["last"])
    joined = np.ones(len(table), bool)
    joined[begins] = False
    table["last"][begins] = last
    table.merge(joined, "joined to the days that it overlaps or continues")
    table.sort(*keys, "first")


def remove_days(
    table: Table, keys: np.ndarray, key: np.ndarray, first: np.ndarray, last: np.ndarray, *, days: int
) -> None:
    """Take the spells of each `key` out of the rows that have it among `keys`. A row may fall into pieces."""
    begins, last = unite([key], first, last)
    away = pl.DataFrame({"key": key[begins], "first": first[begins], "last": last})
    before = away.select(
        "key", low=pl.col("last").shift(fill_value=-1).over("key") + 1, high=pl.col("first") - 1
    )
    after = away.group_by("key").agg(low=pl.col("last").max() + 1).with_columns(high=days - 1)
    rows = pl.DataFrame({"key": keys.astype(key.dtype), "first": table["first"], "last": table["last"]})
    pieces = (
        rows.with_row_index()
        .join(pl.concat([before, after], how="vertical_relaxed"), "key", "left")
        .select("index", first=pl.max_horizontal("first", "low"), last=pl.min_horizontal("last", "high"))
        .filter(pl.col("first") <= pl.col("last"))
        .sort("index", "first")
    )
    counts = np.bincount(pieces["index"], minlength=len(table))
    table.leave_out(counts == 0, "the person was away")
    multiply(table, counts[counts > 0])
    table["first"], table["last"] = (pieces[name].to_numpy().astype(np.int32) for name in ("first", "last"))


def multiply(table: Table, counts: np.ndarray) -> np.ndarray:
    """Repeat each row, but count it once. Returns each copy's number, from 0."""
    index, step = spread(counts)
    table.take(index)
    table["row"] = np.where(step > 0, -abs(table["row"]), table["row"])
    return step


def spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each index repeated by its count, and 0, 1, 2, ... along each run."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]
