"""The tables, their columns and the known exports, as tables.toml and layouts.toml describe them."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from epihindcast.io.cells.words import plain
from epihindcast.io.settings import Layout


@dataclass(frozen=True)
class Schema:
    name: str
    files: frozenset[str]
    several: bool
    needs: list[list[str]]
    timing: list[str]
    kinds: dict[str, str]
    names: dict[str, list[str]]
    """The plain headings of each column, best first. So too `loosely`."""
    loosely: dict[str, list[str]]
    unclear: dict[str, list[str]]


class Export(Layout):
    name: str
    table: str
    marks: tuple[str, ...] = ()
    pattern: str = ""
    only_graphs: bool = False


def described(file: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))


def split(names: str) -> list[str]:
    return names.replace(",", " ").split()


def read_schemas() -> dict[str, Schema]:
    tables = described("tables.toml")
    shared = tables.pop("shared")

    def names(column: str, others: list[str]) -> list[str]:
        words = [column, *others, *split(shared.get(column, ""))]
        return [name for word in words for name in (names(word[1:], []) if word[0] == "@" else [plain(word)])]

    return {
        name: Schema(
            name,
            files=frozenset(split(about["files"])),
            several=about.get("several", False),
            needs=[split(choices) for choices in about["needs"]],
            timing=split(about.get("timing", "")),
            kinds={column: split(text)[0] for column, text in about["columns"].items()},
            names={column: names(column, split(text)[1:]) for column, text in about["columns"].items()},
            loosely={
                column: list(map(plain, split(text))) for column, text in about.get("loosely", {}).items()
            },
            unclear={heading: split(text) for heading, text in about.get("unclear", {}).items()},
        )
        for name, about in tables.items()
    }


SCHEMAS = read_schemas()


@cache
def exports() -> list[Export]:
    return [Export.model_validate(about) for about in described("layouts.toml")["layout"]]
