"""Headers that can't be trusted: a column is missing, or one that seems meant for us would go unread."""

import json
import re
from collections.abc import Iterator
from difflib import get_close_matches

import polars as pl

from epihindcast.errors import InputError
from epihindcast.io.cells.dates import read_date
from epihindcast.io.cells.words import FLAGS, ILL, meaning, plain
from epihindcast.io.ledger import nearest, quoted
from epihindcast.io.sources.headers import AWAY, Header, stem
from epihindcast.io.sources.rota import SHIFTS
from epihindcast.io.sources.sheets import Sheet

DATE_WORDS = re.compile(r"(?<!up)date|onset|\bday\b", re.I)
BOOKKEEPING = re.compile(r"birth|dob|updated|created|entry|entered", re.I)
HARMLESS = ("group_a", "group_b", "isolated_from", "isolated_until", "isolated_in", "returned", "death_date")
"""A near miss of these isn't queried here. Unread days away are, once the contacts are known."""


def query(header: Header, sheet: Sheet) -> None:
    section = f"under [tables.{header.schema.name}] in study.toml"
    for cause, remedy in (*gaps(header, section), *doubts(header, sheet, section)):
        raise InputError(cause, remedy, sheet.file, [header.depth] if header.depth else [])


def gaps(header: Header, section: str) -> Iterator[tuple[str, str]]:
    schema, layout, headings = (
        header.schema,
        header.layout,
        [heading for heading in header.headings if heading],
    )
    for column in (*layout.columns, *layout.fill):
        if column not in schema.kinds:
            cause = f"{column!r} is named {section}, but the table has no such column."
            yield cause, f"{nearest(column, schema.kinds)}It has {', '.join(schema.kinds)}."
    for heading in (*layout.columns.values(), *layout.skip, *layout.places):
        if plain(heading) not in map(plain, headings):
            cause = f"There is no column {heading!r}, which is named {section}."
            yield cause, f"{nearest(heading, headings)}There are {quoted(headings, 12)}."
    if layout.places and schema.name != "people":
        yield f"places is set {section}.", "It belongs under [tables.people]."
    for choices in header.missing():
        if choices == ["place"] and header.rota_days():
            continue  # its cells may name the places
        example = get_close_matches(choices[0], header.unread().values(), 1, 0.5) or ["its heading"]
        remedy = f'Rename one, or set columns = {{ {choices[0]} = "{example[0]}" }} {section}.'
        if choices == ["place"]:
            remedy += ' If every row is one place, set fill = { place = "its name" } there.'
        elif header.depth:
            remedy += ' If the file has no header, set header = ["...", "..."] there.'
        yield f"There is no column {' or '.join(choices)}, among {quoted(headings, 12)}.", remedy


def doubts(header: Header, sheet: Sheet, section: str) -> Iterator[tuple[str, str]]:
    if header.rivals:
        columns, headings = zip(*header.rivals, strict=True)
        cause = f"Any of {quoted(headings)} could be the {' or '.join(dict.fromkeys(columns))}."
        yield cause, f'Choose one, as columns = {{ {columns[0]} = "{headings[0]}" }} {section}.'
    read = {header.headings[index].lower() for index in header.found.values()}
    unread = {index: heading for index, heading in header.unread().items() if index not in header.rota_days()}
    for heading in unread.values():
        if heading.lower() in read:
            yield f"Two columns are headed {heading!r}.", "Remove or rename one."
    if header.schema.name == "stays":
        yield from rota_doubts(header, sheet, unread, section)
    if "time" in header.found:  # beside a date it is the time of day, but alone it may be the date
        unread[header.found["time"]] = header.headings[header.found["time"]]
    for index, heading in unread.items():
        if guesses := guess(header, sheet, index):
            remedy = f'If it is, rename it or set columns = {{ {guesses[0]} = "{heading}" }} {section}.'
            cause = f"The column {heading!r} might be {' or '.join(guesses[:3])}."
            yield cause, f'{remedy} If not, set ignore = ["{heading}"] there.'


def rota_doubts(
    header: Header, sheet: Sheet, unread: dict[int, str], section: str
) -> Iterator[tuple[str, str]]:
    """Days off that would be read as days at work."""
    timing = [header.headings[header.found[name]] for name in header.schema.timing if name in header.found]
    days = [heading for heading in unread.values() if read_date(heading).calendar]
    if timing and len(days) > 1:
        cause = f"There is a column for each day, such as {days[0]!r}, and also {quoted(timing)}."
        yield cause, f"If this is a rota, set ignore = {json.dumps(timing, ensure_ascii=False)} {section}."
    for index, heading in unread.items():
        if "date" in header.found and (AWAY.search(heading) or SHIFTS.get(stem(heading)) == 0):
            for cell in [cell for cell in words(header, sheet, index) if meaning(cell, FLAGS) == 1][:1]:
                remedy = f'If it does, set skip = {{ "{heading}" = "{cell}" }} {section}.'
                cause = f"The column {heading!r} may mark days off."
                yield cause, f'{remedy} If not, set ignore = ["{heading}"] there.'


def words(header: Header, sheet: Sheet, index: int) -> list[str]:
    """The different cells of a whole column."""
    cells = sheet.cells.slice(header.depth).to_series(index) if index < sheet.cells.width else pl.Series([""])
    return cells.drop_nulls().str.strip_chars().unique().sort().to_list()


def guess(header: Header, sheet: Sheet, index: int) -> list[str]:
    """The columns, not yet found, that an unread one might be."""
    heading, cells = header.headings[index], header.top_cells(sheet, index)
    schema, have, name = header.schema, header.columns, stem(heading)
    if choices := schema.unclear.get(name):
        codes = {"ill": ILL, "shift": None if "date" in have else SHIFTS}.get(choices[0])
        if codes and all(meaning(cell, codes) != 0 for cell in words(header, sheet, index)):
            return []  # no row would be left out
        return choices if have.isdisjoint(choices) else []
    if (
        (wanted := missing_timing(header))
        and not BOOKKEEPING.search(heading)
        and (DATE_WORDS.search(heading) or any(read_date(cell).calendar for cell in cells))
    ):
        return [wanted]
    if schema.name == "people" or header.export:
        return []
    absent = [column for column in schema.names if column not in {*have, *HARMLESS} and len(column) > 3]
    return get_close_matches(name, absent, 1, 0.82) or [c for c in absent if sorted(c) == sorted(name)]


def missing_timing(header: Header) -> str | None:
    """A column whose absence makes the rows last longer than they would with it."""
    timing, have = header.schema.timing, header.columns
    if not timing or header.rota_days():
        return None
    if have.isdisjoint(timing):
        return timing[0]
    if (
        "end" in timing
        and ("start" in have) != (not have.isdisjoint({"end", "returned"}))
        and "date" not in have
    ):
        return "end" if "start" in have else "start"
    return None
