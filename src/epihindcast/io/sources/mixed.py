"""Files and exports in which one file holds parts of several tables."""

import polars as pl

from epihindcast.io.cells.words import filled
from epihindcast.io.sources.addresses import move_addresses
from epihindcast.io.sources.members import move_members, spell_out
from epihindcast.io.sources.rota import keep_shifts
from epihindcast.io.table import Table, add_excerpt, constant

VENUES = ["place", "venue", "location", "event"]
DAYS_AWAY = {
    "isolated_from": "start",
    "isolated_until": "end",
    "returned": "returned",
    "isolated_in": "place",
}


def separate(tables: dict[str, Table]) -> None:
    for column, move in {"node_type": move_venues, "onset": move_onsets}.items():
        if column in tables["people"]:
            move(tables, tables["people"].text.pop(column))
    if "group_a" in tables["contacts"] and "group_b" in tables["contacts"]:
        move_groups(tables)
    move_addresses(tables)
    if "duty" in tables["stays"]:
        keep_shifts(tables)
    if "members" in tables["tests"]:
        move_members(tables)
    if "members" in tables["pools"]:
        spell_out(tables)
    for name in ("people", "cases"):
        move_absences(tables, tables[name])


def has_lasting_contact(tables: dict[str, Table]) -> bool:
    """Whether there is any contact that an absence would interrupt."""
    contacts = tables["contacts"]
    dated = not len(contacts) or ("date" in contacts.text and "" not in contacts.text["date"])
    return bool(len(tables["stays"])) or not dated


def move_absences(tables: dict[str, Table], source: Table) -> None:
    """A line list may say when each person was isolated, or died."""
    for what, renamed in {"days away": DAYS_AWAY, "deaths": {"death_date": "start"}}.items():
        text = {ours: source.text.pop(theirs) for theirs, ours in renamed.items() if theirs in source}
        if what == "deaths":
            text["place"] = constant("elsewhere", len(source))
        if text.keys() == {"returned"}:  # perhaps from a journey
            source.ledger.notes.append(f"{source.file}: with no first day away, returns aren't read.")
            continue
        dates = [filled(cells) for name, cells in text.items() if name != "place"]
        if dates and has_lasting_contact(tables):
            rows = pl.select(pl.any_horizontal(dates)).to_series().to_numpy()
            text["person"] = source.text["person"]
            add_excerpt(tables, "absences", source, rows, f"absences, from its {what}", text, renamed)


def move_venues(tables: dict[str, Table], node_types: pl.Series) -> None:
    """A node list may name places. A link to one is a stay."""
    people, contacts = tables["people"], tables["contacts"]
    is_venue = node_types.str.to_lowercase().is_in(VENUES).to_numpy()
    venues = people.text["person"].filter(is_venue).implode()
    people.leave_out(is_venue, "a place, not a person")
    if is_venue.any() and len(contacts):
        a, b = contacts.text["person_a"], contacts.text["person_b"]
        at_a, at_b = a.is_in(venues), b.is_in(venues)
        text = {key: contacts.text[key] for key in ("date", "start", "end", "setting") if key in contacts}
        text |= {"person": b.zip_with(at_a, a), "place": a.zip_with(at_a, b)}
        add_excerpt(
            tables, "stays", contacts, (at_a ^ at_b).to_numpy(), "stays, from its links to places", text
        )
        contacts.leave_out((at_a | at_b).to_numpy(), "a link to a place, which is read as a stay")


def move_onsets(tables: dict[str, Table], onsets: pl.Series) -> None:
    """In a list of everyone, those with an onset are the cases."""
    people, ill = tables["people"], filled(onsets).to_numpy()
    if ill.any():
        text = {"person": people.text["person"], "onset": onsets}
        add_excerpt(tables, "cases", people, ill, "cases, from its onsets", text)
        people.ledger.notes.append(f"{people.file}: each person with an onset is read as a case.")


def move_groups(tables: dict[str, Table]) -> None:
    """A sensor log may give each person's group on every row."""
    contacts, listed = tables["contacts"], "group" in tables["people"]
    for side in "ab":
        person, group = contacts.text[f"person_{side}"], contacts.text.pop(f"group_{side}")
        first = (person.is_first_distinct() & (person != "")).to_numpy()
        if not listed:
            add_excerpt(
                tables,
                "people",
                contacts,
                first,
                "people, from its groups",
                {"person": person, "group": group},
            )
