"""Tests: one row a sample."""

import numpy as np
import polars as pl

from epihindcast.io.build.period import keep_within
from epihindcast.io.build.spells import unite
from epihindcast.io.cells.words import plain
from epihindcast.io.ledger import nearest, quoted
from epihindcast.io.table import BLANK, Table, distinct, each
from epihindcast.model.evidence import UNKNOWN, Sites, Tests

SAMPLED = ("person", "pool", "place")
CONTROLS = {
    "pmmov",
    "rnasep",
    "rp",
    "crassphage",
    "bcov",
    "brsv",
    "ms2",
    "phi6",
    "ic",
    "internalcontrol",
    "control",
}
"""Targets that show only that the sample was good."""
ONE_PATHOGEN = (
    {"n", "n1", "n2", "n3", "e", "s", "orf1ab", "orf1a", "orf1", "rdrp", "ip2", "ip4", "sarscov2"},
    {"gi", "gii", "norovirusgi", "norovirusgii", "norovirus"},
)
SAMPLE = ("site", "first", "last", "sensitivity", "specificity", "sample", "time", "assay")


def blank_placeholders(table: Table) -> None:
    """R writes NA in the columns that a test doesn't use."""
    columns = [name for name in SAMPLED if name in table]
    if len(columns) > 1:
        real = pl.DataFrame([~table.text[name].is_in(["", "NA"]).alias(name) for name in columns])
        for name in columns:
            unused = real.select(pl.any_horizontal(pl.exclude(name)) & ~pl.col(name)).to_series()
            table.text[name] = table.text[name].set(unused, "")


def check_sampled(tables: dict[str, Table], ids: dict[str, pl.Series]) -> None:
    """Each test is of one thing, and a pool or place is one that another table defines."""
    tests = tables["tests"]
    named = sum((tests.get(name, BLANK) != BLANK).astype(int) for name in SAMPLED)
    cause = "A test names exactly one person, pool or place, and this doesn't."
    remedy = 'Fill in one. To pass over a column, set ignore = ["..."] under [tables.tests] in study.toml.'
    tests.refuse(np.asarray(named != 1), cause, remedy)
    places = [
        tables["stays"].get("place", BLANK),
        *(tables["places"].get(c, BLANK) for c in ("place", "parent")),
        tables["absences"].get("place", BLANK),
    ]
    definitions = {
        "pool": (tables["pools"].get("pool", BLANK), "pools"),
        "place": (np.concatenate(places), "stays or places"),
    }
    for kind, (defined, where) in definitions.items():
        if kind in tests and tests.ledger.unreadable.isdisjoint(where.split()):
            unknown = np.setdiff1d(tests[kind], np.r_[defined, BLANK])
            for index in unknown[:3]:
                name, known = ids[kind][int(index)], ids[kind].gather(np.setdiff1d(defined, BLANK)[:20_000])
                remedy = f"{nearest(name, known, 0.3)}Correct it, or add it to {where}."
                tests.refuse(tests[kind] == index, f"No table defines the {kind} {name!r}.", remedy)
            tests.refuse_cells(
                np.isin(tests[kind], unknown), kind, "which no table defines", f"Add to {where}."
            )


def choose_targets(table: Table, wanted: list[str]) -> None:
    """Keep the rows for this pathogen's genes, where a lab gives a row for each target."""

    def gene(text: str) -> str:
        return plain(text).removesuffix("gene").removeprefix("sarscov2") or plain(text)

    if "target" not in table:
        return
    genes = {gene(text) for text in table.text["target"].unique()} - {""}
    keep = set(map(gene, wanted)) or genes - CONTROLS
    listed = quoted(table.text["target"].unique().sort())
    remedy = 'List those that show this infection, as targets = ["N1", "N2"] under [tests] in study.toml.'
    if not keep <= genes:
        table.refuse(
            np.ones(len(table), bool), f"targets has {quoted(wanted)}, but the lab's are {listed}.", remedy
        )
    elif not wanted and len(keep) > 1 and not any(keep <= known for known in ONE_PATHOGEN):
        table.refuse(np.ones(len(table), bool), f"The targets {listed} may not all be one pathogen.", remedy)
    table.leave_out(
        each(table.text["target"], lambda t: gene(t) not in keep | {""}, bool), "a control or another target"
    )
    table["target"] = distinct(table.text["target"])[1]


def date_tests(table: Table, days: int, drop_outside: bool) -> None:
    for name in ("sensitivity", "specificity"):
        wrong = (table.get(name) < 0) | (table.get(name) > 1)
        table.refuse_cells(wrong, name, "which isn't from 0 to 1", "Write 0.9 or 90%.")
    start, date = table.get("start"), table.get("date")
    cause = "A composite sample needs a date on or after its start."
    table.refuse(
        (start > date) | ~np.isnan(start) & np.isnan(date), cause, "Give the day it ended as its date."
    )
    keep_within(table, "date", days, table.get("positive", False), drop_outside)
    if "date" in table:
        table.note(np.isnan(table["date"]), "with no date, a test asks whether anyone was ever infected.")
    table["last"] = np.nan_to_num(table.get("date"), nan=UNKNOWN).astype(np.int32)
    start = np.maximum(table.get("start"), 0)
    table["first"] = np.where(np.isnan(start), table["last"], start).astype(np.int32)


def require_members(table: Table, sites: Sites, days: int) -> None:
    """A sample of nobody could only be a false result, which is less likely than a gap in the tables."""
    begins, last = unite([sites.site], sites.first, sites.last)
    firsts, lasts = (
        np.r_[-1, sites.site[begins] * np.int64(days) + day] for day in (sites.first[begins], last)
    )
    # A building may stand empty for a while, so a place needs somebody only at some time.
    on_its_days = (table.get("pool", BLANK) != BLANK) & (table["last"] != UNKNOWN)
    origin = table["site"].astype(np.int64) * days
    opens, closes = np.where(on_its_days, table["first"], 0), np.where(on_its_days, table["last"], days - 1)
    table["empty"] = lasts[np.searchsorted(firsts, origin + closes, "right") - 1] < origin + opens
    remedy = "Date its members as the sample is dated, or leave their dates blank."
    table.refuse(table["empty"] & on_its_days, "This pool has no member on the day of its test.", remedy)
    table.leave_out(table["empty"] & ~table["positive"], "nobody is ever there")
    remedy = "List who is there in stays, or what drains to it in places; or remove these rows."
    table.refuse(table["empty"], "This is positive, but the study has nobody there on any day.", remedy)


def build_tests(table: Table, sites: Sites, days: int) -> Tests:
    if len(table) and not table.ledger.problems:
        require_members(table, sites, days)
    if not len(table):
        return Tests(table.file)
    table["negative"] = ~table["positive"]
    table.sort(*SAMPLE, "target", "negative", "measured", "row")
    table.merge(table.repeats(*SAMPLE, "target", "negative", "measured"), "a duplicate")
    if "target" in table:
        # A target's second row on one day is from a second sample.
        position = np.arange(len(table))
        table["turn"] = position - np.maximum.accumulate(
            np.where(table.repeats(*SAMPLE, "target"), 0, position)
        )
        table.sort(*SAMPLE, "turn", "negative", "row")
        table.merge(
            table.repeats(*SAMPLE, "turn"), "a further target of one sample, which is positive if any is"
        )
    table.sort(*SAMPLE[:5], "positive", "row")
    return Tests(
        table.file,
        table["row"],
        table["site"].astype(np.int32),
        table["first"],
        table["last"],
        table["positive"],
        np.array(table.get("sensitivity")),
        np.array(table.get("specificity")),
    )
