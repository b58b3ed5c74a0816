"""The files and sheets that could be tables, and opening them."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl

from epihindcast.errors import InputError
from epihindcast.io.cells.words import plain
from epihindcast.io.ledger import quoted
from epihindcast.io.sources import frames
from epihindcast.io.sources.delimited import read_delimited
from epihindcast.io.sources.headers import tables_held
from epihindcast.io.sources.schema import SCHEMAS
from epihindcast.io.sources.sheets import Sheet
from epihindcast.io.sources.workbook import Workbook

DELIMITED = {".csv", ".tsv", ".txt", ".dat", ".tab"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
GRAPHS = {".graphml", ".gexf"}
FORMATS = DELIMITED | WORKBOOKS | GRAPHS | {".parquet"}
OTHER_FORMATS = {".xlsb", ".numbers", ".sav", ".dta", ".rds", ".sas7bdat"}
"""These hold tables but aren't read. The reader of workbooks can lose cells of an .xlsb file unnoticed."""
NOT_TABLES = {"study", "studytoml", "readme", "notes", "license", "licence"}
SUGGESTED = {"tests": "suggested tests", "pools": "suggested pools"}
"""The sheets that `suggest` writes. Their rows are added to the study's own tables."""


@dataclass(frozen=True)
class Entry:
    """A file, or one sheet of a workbook."""

    path: Path
    sheet: str | None = None

    def __str__(self) -> str:
        return self.path.name if self.sheet is None else f"{self.path.name}, sheet {self.sheet}"

    @property
    def format(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def title(self) -> str:
        return self.sheet or Path(self.path.name.lower().removesuffix(".gz")).stem

    def is_unreadable_copy_of(self, table: str) -> bool:
        return self.title == table or (
            self.format in OTHER_FORMATS and table in tables_titled(self.title)[:1]
        )

    def is_among(self, items: list[Any]) -> bool:
        """As itself, or as its whole file."""
        files = (item for item in items if isinstance(item, Entry) and item.sheet in (self.sheet, None))
        return any(item.path.resolve() == self.path.resolve() for item in files)


def words_of(title: str) -> list[str]:
    words = [plain(word) for word in re.split(r"[\W_\d]+", title) if word]
    return [*words, *map("".join, pairwise(words))]


def tables_titled(title: str) -> list[str]:
    """The tables that a name suggests. Its last word counts most: pool_tests holds tests."""
    named = [name for word in reversed(words_of(title)) for name in SCHEMAS if word in SCHEMAS[name].files]
    named = [name for name in named if name != "people"] or named  # a staff rota isn't a list of staff
    return list(dict.fromkeys(named)) or get_close_matches(plain(title), SCHEMAS, 1, 0.85)


def complement(table: str, entries: list[Entry]) -> bool:
    """Whether these are parts of a table, as a rota and admissions are, and not versions of it."""
    marks = [SCHEMAS[table].files.intersection(words_of(entry.title)) for entry in entries]
    return SCHEMAS[table].several and all(marks) and sum(map(len, marks)) == len(frozenset().union(*marks))


class Opener:
    """Opens each workbook once."""

    def __init__(self) -> None:
        self.workbook = cache(Workbook)

    def entries(self, file: Path, whole_study: bool) -> list[Entry]:
        """A workbook is one table where its name says which, and its sheets' names say no more."""
        entry = Entry(file)
        if entry.format not in WORKBOOKS:
            return [entry]
        names = self.workbook(file).names
        titled = tables_titled(entry.title)
        if (
            not whole_study
            and SUGGESTED["tests"] not in names
            and titled
            and len({*titled, *(SCHEMAS.keys() & map(plain, names))}) == len(titled)
        ):
            return [entry]
        return [Entry(file, name) for name in names]

    def table_of(self, entry: Entry) -> str | None:
        """Which table an entry is, by its name and else by its header."""
        titled = ["contacts"] if entry.format in GRAPHS else tables_titled(entry.title)
        if len(titled) == 1:
            return titled[0]
        try:
            held = tables_held(self.read(entry, next(iter(titled), "")))
        except InputError:
            held = []
        return next(iter([name for name in titled if name in held] or titled or held), None)

    def open(self, item: Any, table: str) -> dict[str, Sheet]:
        """The sheet for this table. A graph also brings one of people."""
        if isinstance(item, Entry) and item.format not in GRAPHS:
            return {table: self.read(item, table)}
        if isinstance(item, pl.DataFrame | pl.LazyFrame):
            return {table: frames.from_polars(item.lazy().collect(), f"the {table} frame")}
        if hasattr(item, "iloc") and hasattr(item, "columns"):
            return {table: frames.from_pandas(item, f"the {table} frame")}
        if isinstance(item, Entry):
            graph, file = frames.read_graph(item.path, item.format), item.path.name
        elif hasattr(item, "is_directed"):
            graph, file = item, "the graph"
        else:
            remedy = "Give a path, a Polars or pandas data frame, or for contacts a NetworkX graph."
            raise InputError(f"The table {table} can't be a {type(item).__name__}.", remedy)
        nodes = {"people": frames.nodes_of(graph, file)}
        return nodes if table == "people" else nodes | {table: frames.edges_of(graph, file)}

    def read(self, entry: Entry, table: str) -> Sheet:
        if entry.format == ".parquet":
            return frames.read_parquet(entry.path)
        if entry.format not in WORKBOOKS:
            return read_delimited(entry.path, spaces=entry.format not in {".csv", ".tsv"})
        book = self.workbook(entry.path)
        if entry.sheet in book.names:
            return book.sheet(entry.sheet)
        names = [name for name in book.names if plain(name) == plain(entry.sheet or table)]
        if not names and not entry.sheet:
            names = [name for name in book.names if plain(name) not in NOT_TABLES and book.sheet(name).top]
        if len(names) > 1:
            names = [name for name in names if table in tables_held(book.sheet(name))] or names
        if len(names) != 1:
            remedy = (
                f'Choose from {quoted(book.names)}, as sheet = "..." under [tables.{table}] in study.toml.'
            )
            raise InputError(f"It isn't clear which sheet is the table {table}.", remedy, book.file)
        return book.sheet(names[0])
