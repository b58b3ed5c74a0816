"""Cells that hold one of a few words, however they are spelt."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

import polars as pl

from epihindcast.io.table import BLANK, Table, each
from epihindcast.model.evidence import Stage

MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "missing", "unknown", "unk"}
    | {"not known", "?", ".", "-", "--", "–", "—"}
)
"""What people type in place of a date or a number. An id is never missing for being one of these."""
UNKNOWN_WORD = -2


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Lower case, without accents, spaces or punctuation. `Person A` and `person_a` come out the same."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text.casefold())) or text.strip()


def filled(cells: pl.Series) -> pl.Series:
    return ~cells.str.to_lowercase().is_in(list(MISSING))


def vocabulary(meanings: Mapping[int, str]) -> dict[str, int]:
    return {plain(word): meaning for meaning, words in meanings.items() for word in words.split(",")}


YES = "y, yes, true, t, 1, 1.0, oui, ja, si, vrai, wahr, ✓, ✔"
NO = "n, no, false, f, 0, 0.0, non, nein, faux, falsch"
FLAGS = vocabulary({1: f"{YES}, x, directed", 0: f"{NO}, undirected"})
ILL = vocabulary(
    {
        1: f"{YES}, case, ill, sick, confirmed, probable, possible, suspect, suspected, symptomatic,"
        "positive, pos, detected, pending",
        0: f"{NO}, not a case, non-case, discarded, not a case discarded, excluded, control, contact, well,"
        "negative, neg, not detected",
    }
)
STAGES = vocabulary(
    {
        Stage.SUSCEPTIBLE: "susceptible, s",
        Stage.LATENT: "latent, exposed, incubating, e",
        Stage.INFECTIOUS: "infectious, contagious, i",
        Stage.SHEDDING: "shedding",
        Stage.RECOVERED: "recovered, immune, r",
        Stage.DEAD: "dead, died, deceased, d",
    }
)
VOCABULARIES = {
    "flag": (FLAGS, "yes or no"),
    "ill": (ILL, "yes, no, confirmed, probable, suspected or discarded"),
    "stage": (STAGES, ", ".join(stage.name.lower() for stage in Stage)),
}


def meaning(text: str, words: Mapping[str, int]) -> int:
    return BLANK if text.lower() in MISSING else words.get(plain(text), UNKNOWN_WORD)


def parse_words(table: Table, column: str, kind: str) -> None:
    words, choices = VOCABULARIES[kind]
    table[column] = each(table.text[column], lambda text: meaning(text, words), int)
    table.refuse_cells(table[column] == UNKNOWN_WORD, column, "which isn't understood", f"Write {choices}.")
