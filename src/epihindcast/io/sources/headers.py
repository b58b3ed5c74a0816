"""Finding a sheet's header, and which of its headings is which of our columns."""

import re
from dataclasses import dataclass, field, replace

from epihindcast.errors import InputError
from epihindcast.io.cells.dates import looks_like_day
from epihindcast.io.cells.words import ILL, UNKNOWN_WORD, meaning, plain
from epihindcast.io.settings import Layout
from epihindcast.io.sources.schema import SCHEMAS, Export, Schema, exports
from epihindcast.io.sources.sheets import Sheet

BRACKETED = re.compile(r"\s*[(\[].*[)\]]\W*$")
"""A unit or a hint after a heading, as in `Date (dd/mm/yyyy)`."""
AWAY = re.compile("isolat|quarantin|absen|sick|exclu", re.I)
YES_OR_NO = re.compile("y|n|yes|no|true|false", re.I)
NOT_FLAGS = ("person", "isolated_from", "isolated_until", "returned", "death_date")


@dataclass
class Header:
    schema: Schema
    headings: list[str]
    depth: int
    """How many of the sheet's rows lie above its data."""
    layout: Layout
    """The user's, over that of the export."""
    export: str = ""
    found: dict[str, int] = field(default_factory=dict)
    """The position of each of our columns."""
    rivals: list[tuple[str, str]] = field(default_factory=list)
    """Columns and headings that matched equally well, so that the user must choose."""
    mistaken: tuple[int, ...] = ()
    """Positions that have one of our names, but hold something else."""

    @property
    def columns(self) -> set[str]:
        return self.found.keys() | self.layout.fill.keys()

    def missing(self) -> list[list[str]]:
        return [choices for choices in self.schema.needs if self.columns.isdisjoint(choices)]

    def unread(self) -> dict[int, str]:
        spoken_for = {
            plain(heading) for heading in (*self.layout.ignore, *self.layout.skip, *self.layout.places)
        }
        return {
            index: heading
            for index, heading in enumerate(self.headings)
            if heading and index not in self.found.values() and plain(heading) not in spoken_for
        }

    def index(self, heading: str) -> int:
        return [plain(other) for other in self.headings].index(plain(heading))

    def top_cells(self, sheet: Sheet, index: int) -> list[str]:
        """The filled cells among the first of a column."""
        return [row[index] for row in sheet.top[self.depth :] if index < len(row) and row[index]]

    def rota_days(self) -> dict[int, str]:
        """The columns that are each headed by a day."""
        if self.schema.name != "stays" or not self.columns.isdisjoint(self.schema.timing):
            return {}
        return {index: heading for index, heading in self.unread().items() if looks_like_day(heading)}


def stem(heading: str) -> str:
    return plain(BRACKETED.sub("", heading[:200]))


def fits(export: Export, headings: list[str], sheet: Sheet) -> bool:
    marked = bool(export.marks) and set(map(plain, export.marks)) <= set(map(plain, headings))
    return marked and (sheet.graph or not export.only_graphs)


def fits_headless(export: Export, sheet: Sheet) -> bool:
    lines = ["\t".join(row).rstrip("\t") for row in sheet.top if any(row)]
    return bool(export.pattern and lines) and all(re.fullmatch(export.pattern, line) for line in lines)


def tables_held(sheet: Sheet) -> list[str]:
    """The tables that a sheet could be, to judge by its header alone."""
    headings = sheet.header or max(sheet.top[:5], key=lambda row: sum(map(bool, row)), default=[])
    for export in exports():
        if fits(export, headings, sheet) or (export.table == "contacts" and fits_headless(export, sheet)):
            return [export.table]
    headers = (match(Header(schema, headings, 0, Layout()), loosely=False) for schema in SCHEMAS.values())
    # Many a table has a person and a date, so these two need a telling word as well.
    told = {"cases": "onset" in " ".join(headings).lower(), "absences": any(map(AWAY.search, headings))}
    told["absences"] &= not told["cases"]
    return [
        header.schema.name
        for header in sorted(headers, key=lambda header: -len(header.found))
        if not header.missing() and told.get(header.schema.name, len(header.schema.needs) > 1)
    ]


def find_header(sheet: Sheet, table: str, stated: Layout) -> Header:
    schema, known = SCHEMAS[table], [export for export in exports() if export.table == table]

    def attempt(headings: list[str], depth: int, export: Export | None) -> Header:
        if export is None:
            return match(Header(schema, headings, depth, stated))
        both = {key: getattr(export, key) | getattr(stated, key) for key in ("columns", "fill", "skip")}
        return match(Header(schema, headings, depth, stated.model_copy(update=both), export.name))

    given = stated.header or sheet.header
    tried: list[Header] = []
    for depth, row in [(0, given)] if given else enumerate(sheet.top, 1):
        if any(row):
            tried.append(attempt(row, depth, next((e for e in known if fits(e, row, sheet)), None)))
            if len(tried[-1].found) > 1 and not tried[-1].missing():
                return second_look(tried[-1], sheet)
    if not tried:
        raise InputError("This is empty.", "Give it a header, or remove it.", sheet.file)
    for export in known:
        if not any(header.found for header in tried) and fits_headless(export, sheet):
            width = max(index for row in sheet.top for index, cell in enumerate(row) if cell) + 1
            return attempt(export.header[:width], 0, export)
    # A title may be one of our names, as "Patient" is. The header beneath it then has more headings.
    best = max(tried, key=lambda h: (not h.missing(), len(h.found), sum(map(bool, h.headings))))
    return second_look(best, sheet)


def second_look(header: Header, sheet: Sheet) -> Header:
    """`Staff` may hold Y and N, and `Case status` Open and Closed. Then they aren't what their names say."""

    def mistaken(column: str, cells: list[str]) -> bool:
        if column == "ill":
            return all(meaning(cell, ILL) == UNKNOWN_WORD for cell in cells)
        return column in NOT_FLAGS and all(map(YES_OR_NO.fullmatch, cells))

    wrong = tuple(
        index
        for column, index in header.found.items()
        if plain(header.headings[index]) not in ("person", "ill") and column not in header.layout.columns
        if (cells := header.top_cells(sheet, index)) and mistaken(column, cells)
    )
    again = match(replace(header, found={}, rivals=[], mistaken=wrong))
    return header if again.missing() else again


def match(header: Header, loosely: bool = True) -> Header:
    """Find our columns: by the layout, then by their own names, their other names, and loose ones."""
    schema, layout = header.schema, header.layout
    free: dict[str, int] = {}
    for spelling in (plain, stem):
        for index, heading in enumerate(header.headings):
            if heading and plain(heading) not in map(plain, layout.ignore) and index not in header.mistaken:
                free.setdefault(spelling(heading), index)

    def candidates(column: str, names: list[str]) -> list[int]:
        matches = [] if column in header.found else [free[name] for name in names if name in free]
        return [index for index in matches if index not in header.found.values()]

    for column, heading in layout.columns.items():
        for index in candidates(column, [plain(heading)]):
            header.found[column] = index
    open_columns = [column for column in schema.names if column not in layout.columns]
    for most in (1, None):
        for column in open_columns:
            for index in candidates(column, schema.names[column][:most])[:1]:
                header.found[column] = index
    for choices in header.missing() if loosely else []:
        loose = []
        for column in (column for column in choices if column in open_columns):
            indices = candidates(column, schema.loosely.get(column, []))
            # Of `id` and `name`, either will do. Of `ward` and `room`, it matters.
            loose += [
                (column, index) for index in (indices[:1] if schema.kinds[column] == "person" else indices)
            ]
        header.found |= loose[:1]
        if len(loose) > 1:
            header.rivals = [(column, header.headings[index]) for column, index in loose]
    return header
