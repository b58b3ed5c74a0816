"""Columns of a list of people that say where each of them lives, such as Wing and Room."""

from collections.abc import Callable

import polars as pl

from epihindcast.io.cells.words import filled, plain
from epihindcast.io.table import Table, add_excerpt, constant

MEETS, COVERS = "meets:", "covers:"
"""Mark such columns in the table's text."""
LEVELS = (
    {"building", "block", "hall", "residence", "dorm", "dormitory", "house"},
    {"wing", "ward", "unit"},
    {"floor", "corridor", "landing"},
    {"flat", "apartment", "suite"},
    {"room", "bedroom", "bay", "cabin", "cell"},
)
"""A place of one level lies in a single place of each level above."""
OTHER_PLACES = {"household", "family", "place", "location"}


def kind_of(heading: str) -> str:
    """`Room no.` is a room."""
    word = plain(heading)
    for ending in ("id", "number", "no", "name"):
        word = word.removesuffix(ending) or word
    return word


def names_a_place(heading: str) -> bool:
    return kind_of(heading) in OTHER_PLACES.union(*LEVELS)


def level_of(heading: str) -> int:
    return next((index for index, words in enumerate(LEVELS) if kind_of(heading) in words), len(LEVELS))


def holders(heading: str, headings: list[str]) -> list[str]:
    """The headings of the places that hold this one, nearest first."""
    above = [other for other in headings if level_of(other) < level_of(heading) < len(LEVELS)]
    return sorted(above, key=level_of, reverse=True)


def full_names(heading: str, headings: list[str], column: Callable[[str], pl.Series]) -> pl.Series:
    """Where two halls each have a floor 1, they become `Ash floor 1` and `Elm floor 1`."""
    place, kind = column(heading), f" {kind_of(heading)} "
    for holder in holders(heading, headings):
        outer = column(holder)
        both = filled(place) & filled(outer)
        pairs = pl.DataFrame({"place": place, "outer": outer}).filter(both)
        if pairs.n_unique() > pairs["place"].n_unique():
            place, kind = (outer + kind + place).zip_with(both, place), " "
    return place


def address_columns(
    listed: list[str], headings: list[str], column: Callable[[str], pl.Series]
) -> dict[str, pl.Series]:
    """People meet in the listed places. A sample of a place that holds one covers them."""
    above = [holder for heading in listed for holder in holders(heading, headings) if holder not in listed]
    marks = dict.fromkeys(above, COVERS) | dict.fromkeys(listed, MEETS)
    columns: dict[str, pl.Series] = {}
    for heading in sorted(marks, key=level_of):
        names = full_names(heading, headings, column)
        named = filled(names)
        if any((named & names.is_in(other.implode())).any() for other in columns.values()):
            names = (f"{kind_of(heading)} " + names).zip_with(named, names)  # room 1 isn't ward 1
        columns[marks[heading] + heading] = names
    return columns


def move_addresses(tables: dict[str, Table]) -> None:
    """Each column gives a stay on every day, in a setting named after it."""
    people, shifts = tables["people"], tables["stays"].text
    for name in [name for name in people.text if name.startswith((MEETS, COVERS))]:
        place, heading = people.text.pop(name), name.partition(":")[2]
        rows = filled(place)
        if "duty" in shifts:  # staff are there only when the rota says
            named = place.filter(rows).implode()
            there = (shifts["duty"] != "") & (shifts["place"].is_in(named) | shifts["shift"].is_in(named))
            rows &= ~people.text["person"].is_in(shifts["person"].filter(there).implode())
        key, value = ("setting", kind_of(heading)) if name.startswith(MEETS) else ("mixing", "no")
        text = {"person": people.text["person"], "place": place, key: constant(value, len(people))}
        add_excerpt(tables, "stays", people, rows.to_numpy(), f"stays, from {heading!r}", text)
