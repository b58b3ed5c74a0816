"""One table on its way from text to arrays. A row leaves it only with a reason, which is counted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from epihindcast.errors import InputError, locate
from epihindcast.io.ledger import Account, Ledger, quoted

BLANK = -1
"""An id or a word that wasn't given. A number or a date that wasn't is NaN."""
PERSON_COLUMNS = {"person", "person_a", "person_b"}


@dataclass
class Table:
    name: str
    ledger: Ledger
    accounts: list[Account] = field(default_factory=list)
    """One for each file that gave rows."""
    text: dict[str, pl.Series] = field(default_factory=dict)
    """Trimmed cells, with "" for a blank."""
    values: dict[str, np.ndarray] = field(
        default_factory=lambda: {"row": np.empty(0, np.int32), "file": np.empty(0, np.int16)}
    )
    """Parsed columns; each row's number, negated in copies of it; and its index in `accounts`."""
    semicolons: bool = False

    def __len__(self) -> int:
        return len(self.values["row"])

    def __contains__(self, column: str) -> bool:
        return column in self.values or column in self.text

    def __getitem__(self, column: str) -> np.ndarray:
        return self.values[column]

    def __setitem__(self, column: str, values: np.ndarray) -> None:
        self.values[column] = values

    @property
    def file(self) -> str:
        return " or ".join(dict.fromkeys(account.file for account in self.accounts))

    def get(self, column: str, blank: float = np.nan) -> np.ndarray:
        return self.values[column] if column in self.values else np.broadcast_to(blank, len(self))

    def take(self, rows: np.ndarray) -> None:
        """Keep the rows of a mask; or these positions, in this order."""
        for name, values in self.values.items():
            self.values[name] = values[rows]
        for name, cells in self.text.items():
            self.text[name] = cells.filter(rows) if rows.dtype == bool else cells.gather(rows)

    def extend(self, **columns: Any) -> None:
        """Add rows that no file has, once the text is done with. They have 0 in the other columns."""
        count = max(np.size(values) if np.ndim(values) else 0 for values in columns.values())
        self.text = {}
        for name in self.values.keys() | columns.keys():
            added = np.broadcast_to(columns.get(name, 0), count)
            old = self.values.get(name, added[:0])
            self.values[name] = np.concatenate([old, added.astype(old.dtype)])

    def sort(self, *columns: str) -> None:
        self.take(np.lexsort([self[column] for column in reversed(columns) if column in self.values]))

    def repeats(self, *columns: str) -> np.ndarray:
        """Which rows equal the one above in all these columns."""
        same = np.ones(len(self), bool)
        same[:1] = False
        for column in (self[name] for name in columns if name in self.values):
            equal = column[1:] == column[:-1]
            same[1:] &= (
                equal | np.isnan(column[1:]) & np.isnan(column[:-1]) if column.dtype == float else equal
            )
        return same

    def leave_out(self, rows: np.ndarray, reason: str) -> None:
        for account, numbers in self._by_file(rows):
            account.left_out[reason] += len(numbers)
        self._drop(rows)

    def merge(self, rows: np.ndarray, reason: str) -> None:
        for account, numbers in self._by_file(rows):
            account.merged[reason] += len(numbers)
        self._drop(rows)

    def refuse(self, rows: np.ndarray, cause: str, remedy: str) -> None:
        for account, numbers in self._by_file(rows):
            account.refused += len(numbers)
            self.ledger.problems.append(InputError(cause, remedy, account.file, np.unique(numbers).tolist()))
        self._drop(rows)

    def refuse_cells(self, rows: np.ndarray, column: str, fault: str, remedy: str) -> None:
        """Refuse rows for what they hold in a column of text, and quote it."""
        if rows.any():
            cells = self.text[column].filter(rows).unique(maintain_order=True)
            heading = self.accounts[self["file"][rows.argmax()]].columns.get(column, column)
            self.refuse(rows, f"The column {heading!r} has {quoted(cells.head(1000), 4)}, {fault}.", remedy)

    def note(self, rows: np.ndarray, remark: str) -> None:
        for account, numbers in self._by_file(rows):
            self.ledger.notes.append(f"{locate(account.file, np.unique(numbers).tolist())}: {remark}")

    def where(self, position: int) -> str:
        return locate(self.accounts[self["file"][position]].file, [abs(self["row"][position])])

    def _by_file(self, rows: np.ndarray) -> Iterator[tuple[Account, np.ndarray]]:
        if rows.any():
            for index, account in enumerate(self.accounts):
                numbers = self["row"][rows & (self["file"] == index) & (self["row"] > 0)]
                if len(numbers):
                    yield account, numbers

    def _drop(self, rows: np.ndarray) -> None:
        if rows.any():
            self.take(~rows)


def stack(parts: Sequence[Table]) -> Table:
    """One table from several files, before any column is parsed."""
    if len(parts) == 1:
        return parts[0]
    text = pl.concat([pl.DataFrame(part.text) for part in parts], how="diagonal").fill_null("")
    first_file = np.cumsum([0, *(len(part.accounts) for part in parts)], dtype=np.int16)
    values = {
        "row": np.concatenate([part["row"] for part in parts]),
        "file": np.concatenate([part["file"] + first_file[i] for i, part in enumerate(parts)]),
    }
    accounts = [account for part in parts for account in part.accounts]
    semicolons = all(part.semicolons for part in parts)
    return Table(parts[0].name, parts[0].ledger, accounts, text.to_dict(), values, semicolons)


def add_excerpt(
    tables: dict[str, Table],
    name: str,
    source: Table,
    rows: np.ndarray,
    what: str,
    text: dict[str, pl.Series],
    renamed: dict[str, str] | None = None,
) -> None:
    """Read some rows of one table again, as rows of another. `renamed` keeps its headings for messages."""

    def headings(account: Account) -> dict[str, str]:
        return {new: account.columns[old] for old, new in (renamed or {}).items() if old in account.columns}

    counts = np.bincount(source["file"][rows], minlength=len(source.accounts))
    accounts = [
        Account(name, account.file, int(count), headings(account), layout=what)
        for account, count in zip(source.accounts, counts, strict=True)
    ]
    source.ledger.accounts += [account for account in accounts if account.rows]
    part = Table(name, source.ledger, accounts, text, dict(source.values))
    part.take(rows)
    tables[name] = stack([tables[name], part] if tables[name].accounts else [part])


def marked(population: int, *people: np.ndarray) -> np.ndarray:
    """Who is in any of these columns. One more cell, the last, stands for a blank."""
    found = np.zeros(population + 1, bool)
    for column in people:
        found[column] = True
    return found


def constant(text: str, rows: int) -> pl.Series:
    return pl.repeat(text, rows, dtype=pl.String, eager=True)


def positions(cells: pl.Series, names: pl.Series) -> np.ndarray:
    """Each cell's index among the names, or `BLANK`."""
    found = cells.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32)
    return (found.fill_null(BLANK) if found.has_nulls() else found).to_numpy()


def distinct(cells: pl.Series) -> tuple[list[str], np.ndarray]:
    """The different texts, and which of them each cell is. Most columns hold few."""
    texts = cells.unique()
    return texts.to_list(), positions(cells, texts)


def each(cells: pl.Series, read: Callable[[str], Any], dtype: type = float) -> np.ndarray:
    """Read every cell, by reading each different text once."""
    texts, which = distinct(cells)
    return np.array([read(text) for text in texts], dtype)[which]
