"""Pools whose members are listed in one cell, in the table of pools or on the lab's own sheet."""

import numpy as np
import polars as pl

from epihindcast.io.table import PERSON_COLUMNS, Table, add_excerpt, constant

STRONG_MARKS = r"[;|\n]"
"""Where a column has one of these, a comma is part of a name."""
RANGE = r"^\pL*\d+ ?(-|–|to) ?\pL*\d+$"


def split(cells: pl.Series) -> pl.Series:
    marks = STRONG_MARKS if cells.str.contains(STRONG_MARKS).any() else ","
    names = cells.str.replace_all(marks, "\n").str.split("\n").list.eval(pl.element().str.strip_chars())
    return names.list.filter(pl.element() != "")


def move_members(tables: dict[str, Table]) -> None:
    """A test's members make up its pool on its own days, so a label can be used again next week."""
    tests = tables["tests"]
    members = tests.text.pop("members")
    blank = constant("", len(tests))
    pool, person, start, date = (tests.text.get(name, blank) for name in ("pool", "person", "start", "date"))
    count = split(members).list.len()
    rows = pl.DataFrame({"pool": pool, "date": date, "members": members})
    lists = rows.select(pl.col("members").n_unique().over("pool", "date")).to_series()
    if members.str.contains(r"^\d*$").all() and ((lists == 1).all() or "pool" not in tests):
        tests.accounts[0].columns.pop("members", None)  # it says how many, not who
        return
    alone = (count == 1) & (pool == "") & (person == "")
    pool = members.zip_with((count > 1) & (pool == ""), pool)
    pooled = (count > 0) & (pool != "")
    tests.text |= {"pool": pool, "person": members.zip_with(alone, person)}
    if "sample" in tests:  # a row for each swab repeats one result
        tests.text["sample"] = tests.text["sample"].set(pooled & (count == 1), "")
    text = {"pool": pool, "members": members, "start": start.zip_with(start != "", date), "end": date}
    add_excerpt(tables, "pools", tests, pooled.to_numpy(), "pools, from its members", text)
    clash = (rows["pool"] != "") & (count > 1) & (lists > 1)
    tests.refuse(
        clash.to_numpy(), "One pool has two lists of members on one day.", "Give each its own label."
    )


def spell_out(tables: dict[str, Table]) -> None:
    """One row a member."""
    pools = tables["pools"]
    if "person" in pools:  # beside a person, it may be a count
        pools.text["members"] = pools.text["members"].set(pools.text["person"] != "", "")
    ranges = pools.text["members"].str.contains(RANGE)
    for table in tables.values() if ranges.any() else ():
        for column in PERSON_COLUMNS & table.text.keys():
            ranges &= ~pools.text["members"].is_in(table.text[column].implode())
    remedy = "List each member. If it is one person's id, add it to people."
    pools.refuse_cells(ranges.to_numpy(), "members", "which may be a range of ids", remedy)
    lists = split(pools.text.pop("members"))
    counts = np.maximum(lists.list.len().to_numpy().astype(int), 1)
    for account, more in zip(
        pools.accounts, np.bincount(pools["file"], counts - 1, len(pools.accounts)), strict=True
    ):
        account.rows += int(more)
    pools.take(np.repeat(np.arange(len(pools)), counts))
    members = lists.explode(empty_as_null=True)
    pools.text["person"] = members.zip_with(
        members.is_not_null(), pools.text.get("person", members.fill_null(""))
    )
