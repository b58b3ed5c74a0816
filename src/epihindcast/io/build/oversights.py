"""Studies that read cleanly, but whose answer would be wrong because part of the network was passed over."""

import json
import re

import numpy as np
import polars as pl

from epihindcast.errors import InputError
from epihindcast.io.build.absences import GOES_ON, Where
from epihindcast.io.cells.dates import read_date
from epihindcast.io.ledger import quoted
from epihindcast.io.sources.addresses import kind_of, names_a_place
from epihindcast.io.sources.headers import AWAY
from epihindcast.io.sources.mixed import has_lasting_contact
from epihindcast.io.table import BLANK, Table, marked

GONE = re.compile(f"{AWAY.pattern}|hospital|death|died|return", re.I)
ISOLATION = "(?i)isolat|quarantin"
UNCONNECTED = 5
"""So many cases with no contact, if they are most of the cases, suggest that contacts are missing."""


def ask_about_addresses(tables: dict[str, Table], population: int) -> None:
    """Residents whose wing isn't read would each seem to have been infected outside."""
    people, ledger = tables["people"], tables["people"].ledger
    ends = (tables["contacts"].get(side, BLANK) for side in ("person_a", "person_b"))
    placed = marked(population, tables["stays"].get("person", BLANK))
    connected = placed | marked(population, *ends)
    alone = ~connected[np.unique(tables["cases"].get("person", BLANK))]
    traced = len(tables["contacts"]) and 2 * alone.sum() <= len(alone)
    for index, account in enumerate(people.accounts):
        listed = people.get("person", BLANK)[people["file"] == index]
        places = [heading for heading in account.unread if names_a_place(heading)]
        if account.layout or not places or not len(listed) or placed[listed].mean() >= 0.5:
            continue
        headings = json.dumps(places, ensure_ascii=False)
        cause = f"{quoted(places)} may say where people live."
        remedy = f"If people who share one meet every day, set places = {headings} under [tables.people]"
        if connected[listed].mean() < 0.5 and not traced:
            remedy += f" in study.toml. If not, set ignore = {headings} there."
            raise InputError(cause, remedy, account.file)
        ledger.notes.append(f"{account.file}: {cause} {remedy}, unless the contacts already show it.")
    adrift = alone.sum() >= UNCONNECTED and alone.mean() > 0.5
    fact = f"{alone.sum():,} of the {len(alone):,} cases have no contact or stay, so each is an introduction."
    if adrift and ledger.passed_over:
        raise InputError(
            f"{fact} Their contacts may be in {quoted(ledger.passed_over)}, which no table is given.",
            'Set file = "..." under [tables.contacts] or [tables.stays] in study.toml, or else move it away.',
        )
    if adrift:
        ledger.notes.append(fact)


def ask_about_days_away(tables: dict[str, Table], calendar: bool) -> None:
    """Dates in a line list that would take someone out of the network."""

    def is_day(cell: str) -> bool:
        day = read_date(cell)
        return day.calendar if calendar else day.day_first > 1  # 0 and 1 may be no and yes

    read = {(a.file, heading) for a in tables["absences"].accounts for heading in a.columns.values()}
    for account in (*tables["cases"].accounts, *tables["people"].accounts):
        for heading, cells in account.glimpses.items():
            if account.layout or (account.file, heading) in read or not GONE.search(heading):
                continue
            if any(map(is_day, cells)) and has_lasting_contact(tables):
                cause = f"The column {heading!r} may say when someone was away from their contacts."
                remedy = (
                    f'If it does, set columns = {{ isolated_from = "{heading}" }} under '
                    f"[tables.{account.table}] in study.toml, or else isolated_until, returned or death_date."
                )
                if "hospital" in heading.lower():  # most line lists have one, and it may be this hospital
                    tables["cases"].ledger.notes.append(f"{account.file}: {cause} {remedy}")
                    continue
                remedy += (
                    f' If not, or if a table of absences has those days, set ignore = ["{heading}"] there.'
                )
                tables["cases"].ledger.problems.append(InputError(cause, remedy, account.file))


def ask_about_isolation(tables: dict[str, Table], settings: pl.Series) -> None:
    """A stay in isolation adds to someone's other stays, and doesn't end them. The dates must be parsed."""
    stays, tests = tables["stays"], tables["tests"]
    if not len(stays):
        return
    named = (stays.text[name].str.contains(ISOLATION) for name in ("place", "setting") if name in stays.text)
    homes = [index for index, name in enumerate(settings) if GOES_ON.get(kind_of(name)) == Where.HOME]
    at_home = np.isin(stays.get("setting", BLANK), homes)  # they may work there
    rows = pl.DataFrame(
        {
            "person": stays["person"],
            "isolated": pl.select(pl.any_horizontal(named)).to_series(),
            "start": np.nan_to_num(stays.get("start"), nan=-np.inf),
            "end": np.nan_to_num(stays.get("end"), nan=np.inf),
            "lasting": np.isnan(stays.get("date")) & (stays.get("mixing", BLANK) == BLANK) & ~at_home,
        }
    ).with_row_index()
    both = (
        rows.filter("isolated", pl.col("start").is_finite())
        .join(rows.filter(~pl.col("isolated"), "lasting"), "person", suffix="_usual")
        .filter(pl.col("start_usual") < pl.col("start"), pl.col("end_usual") > pl.col("start") + 1)
    )
    twice = np.isin(np.arange(len(stays)), both["index"])
    positive = tests.get("person", BLANK)[tests.get("positive", False)]
    ill = np.isin(stays["person"], np.r_[tables["cases"].get("person", BLANK), positive])
    stays.note(twice & ~ill, "this doesn't interrupt their other stays, as a row of absences would.")
    stays.refuse(
        twice & ill,
        "This stay in isolation leaves the person in their usual place too.",
        "Move it to a table of absences. If they really were in both, set mixing to yes on the other stay.",
    )
