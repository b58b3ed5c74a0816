"""What became of every row, and every problem met on the way."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches

from epihindcast.errors import InputError


@dataclass
class Account:
    """The rows that one file gave one table. Each is used, merged, left out or refused."""

    table: str
    file: str
    rows: int
    columns: dict[str, str] = field(default_factory=dict)
    """The file's heading for each column that was read."""
    unread: tuple[str, ...] = ()
    glimpses: dict[str, list[str]] = field(default_factory=dict)
    """The first filled cells under each unread heading."""
    layout: str = ""
    merged: Counter[str] = field(default_factory=Counter)
    """Counts by reason, as is `left_out`."""
    left_out: Counter[str] = field(default_factory=Counter)
    refused: int = 0

    @property
    def used(self) -> int:
        return self.rows - self.merged.total() - self.left_out.total() - self.refused

    def reasons(self) -> list[str]:
        fates = {"merged": self.merged, "left out": self.left_out}
        return [
            f"{counted(count, 'row')} {fate}: {reason}"
            for fate, counts in fates.items()
            for reason, count in counts.items()
        ]


@dataclass
class Ledger:
    accounts: list[Account] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)
    """Tables that gave no rows because of a problem. What depends on them can't be checked."""
    passed_over: list[str] = field(default_factory=list)
    """Files and sheets that are no table."""
    notes: list[str] = field(default_factory=list)
    """Readings that the user may not expect."""

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Keep a mistake for later, and go on to look for others."""
        try:
            yield
        except InputError as problem:
            self.problems.append(problem)

    def remarks(self) -> tuple[str, ...]:
        """The notes, and every row that wasn't used as it stood."""
        return (*self.notes, *(f"{a.file}: {reason}." for a in self.accounts for reason in a.reasons()))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def quoted(texts: Iterable[object], most: int = 8) -> str:
    """A short list of the user's own words, for a message."""
    shown = [repr(str(text)[:60]) for text in texts]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the closest known word, or nothing."""
    folded = {name.lower(): name for name in known}
    matches = get_close_matches(word.lower()[:100], folded, n=1, cutoff=cutoff)
    return f"Did you mean {folded[matches[0]]!r}? " if matches else ""
