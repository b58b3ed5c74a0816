"""Which file, sheet or frame holds which table, and where the settings are."""

from collections import defaultdict
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from epihindcast.errors import InputError
from epihindcast.io import limits
from epihindcast.io.cells.words import plain
from epihindcast.io.ledger import Ledger, nearest, quoted
from epihindcast.io.results.folder import written_as
from epihindcast.io.settings import Layout, Settings, parse_toml
from epihindcast.io.sources.arrange import arrange
from epihindcast.io.sources.delimited import as_utf8
from epihindcast.io.sources.entries import (
    FORMATS,
    NOT_TABLES,
    SUGGESTED,
    WORKBOOKS,
    Entry,
    Opener,
    complement,
)
from epihindcast.io.sources.mixed import separate
from epihindcast.io.sources.schema import SCHEMAS
from epihindcast.io.sources.sheets import reading, unpack
from epihindcast.io.sources.workbook import settings_in
from epihindcast.io.table import Table, stack

SETTINGS_FILE, SETTINGS_SHEET = "study.toml", "study"

Choice = list[tuple[Any, Layout]]
"""What gives one table its rows: entries, frames or graphs, each with its layout."""


class Source:
    """A folder, its study.toml or a workbook; or nothing, where every table is given by name."""

    def __init__(self, source: str | PathLike[str] | None, ledger: Ledger) -> None:
        self.ledger, self.opener = ledger, Opener()
        self.path = path = None if source is None else Path(source).expanduser()
        self.folder = Path() if path is None else path if path.is_dir() else path.parent
        self.files = [] if path is None else self.list_files(path)
        self.entries: list[Entry] = []
        for file in self.files:
            if Entry(file).format in FORMATS:
                self.entries += self.opener.entries(file, whole_study=file == path)

    def suggested(self, workbooks: Any) -> dict[str, Choice]:
        """Takes the sheets from `suggest` out of the entries, and adds those of these other workbooks."""
        for name in workbooks if isinstance(workbooks, list | tuple) else [workbooks]:
            path = Path(name).expanduser()
            sheets = self.opener.workbook(path).names if Entry(path).format in WORKBOOKS else []
            if SUGGESTED["tests"] not in sheets:
                remedy = "Add a workbook that `epihindcast suggest` wrote."
                raise InputError(f"It has no sheet {SUGGESTED['tests']!r}.", remedy, str(path))
            self.entries += [Entry(path, sheet) for sheet in sheets if sheet in SUGGESTED.values()]
        once = {(entry.path.resolve(), entry.sheet): entry for entry in self.entries}.values()
        self.entries = [entry for entry in self.entries if entry.sheet not in SUGGESTED.values()]
        return {
            table: [(entry, Layout()) for entry in once if entry.sheet == sheet]
            for table, sheet in SUGGESTED.items()
        }

    def list_files(self, path: Path) -> list[Path]:
        """Not hidden files, a spreadsheet's lock files, or results that were written beside the study."""
        if not path.exists():
            raise InputError("There is no such folder or workbook.", "Check the path.", str(path))
        if path.is_dir() or path.suffix == ".toml":
            with reading(str(path)):
                files = [file for file in sorted(self.folder.iterdir()) if not file.is_dir()]
                results = written_as(self.folder, "results")
            return [file for file in files if file.name[0] not in ".~" and file.name not in results]
        if Entry(path).format not in WORKBOOKS:
            remedy = "Give the folder that holds it, or give it as one table, such as contacts."
            raise InputError("A study is a folder or a workbook.", remedy, str(path))
        return [path]

    def stated(self) -> tuple[dict[str, Any], str]:
        """The settings as written, and where."""
        places = [
            Entry(file) for file in self.files if file.name.lower().removesuffix(".txt") == SETTINGS_FILE
        ]
        places += [entry for entry in self.entries if plain(entry.sheet or "") == SETTINGS_SHEET]
        if self.path in self.files and self.path.suffix == ".toml":
            places = [Entry(self.path)]
        if len(places) > 1:
            raise InputError(f"There are settings in each of {quoted(places)}.", "Keep one.")
        for place in places:
            if place.sheet:
                return settings_in(self.opener.read(place, SETTINGS_SHEET)), str(place)
            text = as_utf8(unpack(place.path, limits.SETTINGS_BYTES), str(place)).decode()
            return parse_toml(text, str(place)), str(place)
        return {}, SETTINGS_FILE

    def tables(self, given: Mapping[str, Any], settings: Settings, file: str) -> dict[str, Table]:
        for name in sorted(settings.tables.keys() - SCHEMAS.keys()):
            remedy = f"{nearest(name, SCHEMAS)}The tables are {', '.join(SCHEMAS)}."
            self.ledger.problems.append(InputError(f"There is no table {name!r}.", remedy, file))
        layouts = {name: settings.tables.get(name, []) for name in SCHEMAS}
        named = {name: self.named(name, given.get(name), layouts[name]) for name in SCHEMAS}
        added = self.suggested(given.get("add", []))
        found = self.discover(named)
        parts: dict[str, list[Table]] = defaultdict(list)
        for name in SCHEMAS:
            self.ledger.unreadable.add(name)
            with self.ledger.collecting():
                own = named[name] or self.choose(name, found.pop(name, []), layouts[name])
                for item, layout in own + added.get(name, []):
                    for table, sheet in self.opener.open(item, name).items():
                        its_layout = layout if table == name else Layout()
                        parts[table].append(arrange(sheet, table, its_layout, self.ledger))
                self.ledger.unreadable.remove(name)
        taken = [item for choice in named.values() for item, _ in choice]
        self.ledger.passed_over = [str(e) for es in found.values() for e in es if not e.is_among(taken)]
        self.ledger.notes += [
            f"{name} isn't read, as no table is given it." for name in self.ledger.passed_over
        ]
        tables = {name: stack(parts[name]) if parts[name] else Table(name, self.ledger) for name in SCHEMAS}
        separate(tables)
        return tables

    def named(self, table: str, given: Any, layouts: list[Layout]) -> Choice:
        """What the caller, or else study.toml, gives for a table."""
        if given is None:
            book = self.path.name if self.path and self.files == [self.path] else f"{table}.xlsx"
            chosen = layouts if any(layout.file or layout.sheet for layout in layouts) else []
            return [(Entry(self.folder / (layout.file or book), layout.sheet), layout) for layout in chosen]
        items = given if isinstance(given, list | tuple) else [given]
        layouts = layouts if len(layouts) == len(items) else (layouts or [Layout()])[:1] * len(items)
        return [
            (
                Entry(Path(item).expanduser(), layout.sheet) if isinstance(item, str | PathLike) else item,
                layout,
            )
            for item, layout in zip(items, layouts, strict=True)
        ]

    def discover(self, named: dict[str, Choice]) -> dict[str | None, list[Entry]]:
        """The entries that could be each table.

        One that is named for another table is left to it, unless it has a table's own name, or is a line
        list that gives absences too.
        """
        found = defaultdict(list)
        for entry in self.entries:
            uses = {name for name, choice in named.items() if entry.is_among([item for item, _ in choice])}
            if plain(entry.title) not in NOT_TABLES and (
                uses <= {"absences"} or plain(entry.title) in SCHEMAS
            ):
                table = self.opener.table_of(entry)
                if not uses or table in ("cases", "people") or plain(entry.title) in SCHEMAS:
                    found[table].append(entry)
        return found

    def choose(self, table: str, entries: list[Entry], layouts: list[Layout]) -> Choice:
        section = f"[tables.{table}]"
        if len(entries) > 1 and not complement(table, entries):
            remedy = f'Keep one, or choose with file = "..." under {section} in study.toml. '
            remedy += f"To read several, give each a [{section}] section."
            raise InputError(f"Each of {quoted(entries)} could be the table {table}.", remedy)
        for file in [] if entries else self.files:
            if Entry(file).is_unreadable_copy_of(table):
                raise InputError("This format isn't one that is read.", "Save it as CSV or Excel.", file.name)
        if layouts and not entries:
            raise InputError(f"No file is the table {table}.", f"Set file under {section}.", SETTINGS_FILE)
        return [(entry, layout) for entry in entries for layout in layouts or [Layout()]]
