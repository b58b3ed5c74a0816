"""Ids stay text. Two that look like one are neither merged nor split: the user is asked."""

import polars as pl

from epihindcast.errors import InputError
from epihindcast.io.cells.words import MISSING
from epihindcast.io.table import Table, positions

INVISIBLE = "[\u200b\u2060\ufeff\u00ad]"
ROUNDED = r"^\d[.,]\d+E\+\d\d$"
"""What a spreadsheet makes of a long number."""
PLACEHOLDERS = sorted(MISSING - {"", "na"})
"""Read as an id, `unknown` would join everyone whose contact or ward wasn't known."""
BETWEEN_IDS = r"[,;|/+&\s]+"
CLASHES_SHOWN = 20
ESCAPE = "If the ids really are right, set exact_ids = true under [people] in study.toml."

ID = pl.col("id")
TIDY = ID.str.normalize("NFC").str.replace_all(INVISIBLE, "").str.replace_all("\u00a0", " ").str.strip_chars()
UNACCENTED = ID.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "")
LIKENESS = (
    UNACCENTED.str.to_lowercase()
    .str.replace_all(r"\s+", " ")
    .str.strip_chars_end(".")
    .str.replace(r"^'?0*(\d+)(?:[.,]0+)?$", "$1")
)
NATURAL_ORDER = [ID.str.strip_chars_end("0123456789"), ID.str.len_bytes(), ID]
"""Puts P2 before P10."""


def tidy(ids: pl.Series) -> pl.Series:
    """Without the differences that can't be seen."""
    return ids.to_frame("id").select(TIDY).to_series()


def lookalikes(ids: pl.Series) -> list[list[str]]:
    """Groups of different ids that differ only in case, accents, spaces or a full stop, or as 0042 and 42."""
    frame = ids.to_frame("id").with_columns(likeness=LIKENESS)
    if frame["likeness"].n_unique() == len(ids):
        return []
    groups = frame.group_by("likeness", maintain_order=True).agg(ID).filter(ID.list.len() > 1)
    return groups["id"].head(CLASHES_SHOWN).to_list()


def is_placeholder(ids: pl.Series) -> pl.Series:
    return ids.str.to_lowercase().is_in(PLACEHOLDERS)


def lists_of_ids(ids: pl.Series) -> pl.Series:
    """Those that hold two or more of the others, as `R1, R2` does."""
    marked = ids.filter(ids.str.contains(BETWEEN_IDS))
    parts = marked.str.replace_all(BETWEEN_IDS, " ").str.split(" ")
    return marked.filter(parts.list.eval(pl.element().is_in(ids.implode())).list.sum() > 1)


def doubtful(ids: pl.Series) -> bool:
    """Whether reading these ids could raise a question."""
    return (
        bool(lookalikes(ids) or len(lists_of_ids(ids)))
        or (ids.str.contains(ROUNDED) | is_placeholder(ids)).any()
    )


def parse_ids(columns: list[tuple[Table, str]], exact: bool) -> pl.Series:
    """Every id in these columns, in order. Each column becomes indices into them."""
    if not columns:
        return pl.Series("id", [], pl.String)
    ids = pl.concat([table.text[name].unique() for table, name in columns]).unique()
    if ids.str.contains(r"[^\x00-\x7f]").any() and (tidy(ids) != ids).any():
        for table, name in columns:
            table.text[name] = tidy(table.text[name])
        ids = tidy(ids).unique()
    ids = ids.filter(ids != "").to_frame("id").sort(NATURAL_ORDER).to_series()
    for table, name in columns:
        table[name] = positions(table.text[name], ids)
    if not exact:
        question_ids(ids, columns)
    return ids


def question_ids(ids: pl.Series, columns: list[tuple[Table, str]]) -> None:
    def where(text: str) -> str:
        found = ((table, table.text[name].index_of(text)) for table, name in columns)
        return next(
            f"{text!r} ({table.where(position)})" for table, position in found if position is not None
        )

    problems = columns[0][0].ledger.problems
    for group in lookalikes(ids):
        cause = f"{' and '.join(map(where, group[:4]))} look like one id."
        problems.append(InputError(cause, f"Spell it one way everywhere. {ESCAPE}"))
    if (rounded := ids.str.contains(ROUNDED)).any():
        cause = f"{where(ids.filter(rounded)[0])} looks like a long id that a spreadsheet has rounded."
        problems.append(InputError(cause, f"Export the ids again, as text. {ESCAPE}"))
    if columns[0][1].startswith("person") and len(lists := lists_of_ids(ids)):
        remedy = "Give each a row; or, for a pool, head the column members."
        problems.append(InputError(f"{where(lists[0])} looks like several people.", f"{remedy} {ESCAPE}"))
    for text in ids.filter(is_placeholder(ids)):
        holders = [(table, name) for table, name in columns if name != "setting" and text in table.text[name]]
        if holders and not any(table.name in ("people", "places") for table, _ in holders):
            table, name = holders[0]
            remedy = f'If so, remove those rows, or set blank = ["{text}"] under [tables.{table.name}].'
            rows = (table.text[name] == text).to_numpy()
            table.refuse_cells(rows, name, "which may mean that it isn't known", f"{remedy} {ESCAPE}")
