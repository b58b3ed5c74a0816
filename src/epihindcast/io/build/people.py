"""What is known of single people: their group, and their cases, durations and states."""

from math import inf

import numpy as np
import polars as pl

from epihindcast.errors import InputError
from epihindcast.io.build.period import keep_within
from epihindcast.io.cells.ids import ESCAPE, tidy
from epihindcast.io.cells.words import plain
from epihindcast.io.sources.schema import SCHEMAS
from epihindcast.io.table import BLANK, PERSON_COLUMNS, Table, distinct, marked
from epihindcast.model.assumptions import Days
from epihindcast.model.evidence import MOST_CASES, UNKNOWN, Cases, Durations, Stage, States

EXAMPLES = [f"example-{number}" for number in range(1, 6)]
STRANGERS = 10
"""So many people with evidence, and none of them with a contact, means a mismatch of ids."""
SAME_ILLNESS = 14
"""Days between two onsets that more likely mean one illness entered twice than a reinfection."""


def whole(days: np.ndarray) -> np.ndarray:
    return np.nan_to_num(days, nan=UNKNOWN).astype(np.int32)


def both(repeats: np.ndarray) -> np.ndarray:
    """The rows that repeat, with the rows that they repeat."""
    return repeats | np.roll(repeats, -1)


def one_row_each(table: Table, keys: tuple[str, ...], values: tuple[str, ...], cause: str) -> None:
    table.sort(*keys, *values, "row")
    table.merge(table.repeats(*keys, *values), "a duplicate")
    table.refuse(both(table.repeats(*keys)), cause, "Keep the right one.")


def check_joined(tables: dict[str, Table], ids: pl.Series) -> None:
    """Tables that name people in two different ways, or a template's rows left among real ones."""
    examples = ids.is_in(EXAMPLES).to_numpy()
    named = {
        table.name: marked(len(ids), *(table[column] for column in PERSON_COLUMNS & table.values.keys()))
        for table in tables.values()
    }
    for table in tables.values():
        check_id_column(table, tables, ids)
    known = np.any([named[name][:-1] for name in ("people", "contacts", "stays", "pools")], axis=0)
    for table in tables.values():
        theirs = named[table.name][:-1]
        if theirs.any() and not examples.all() and examples[theirs].all():
            raise InputError(
                "This still holds the template's examples.", "Fill it in or delete it.", table.file
            )
        if theirs.sum() >= STRANGERS and known.any() and not known[theirs].any():
            cause = f"None of its {theirs.sum():,} people, such as {ids.filter(theirs)[0]!r}, is in the "
            cause += f"other tables, whose ids are like {ids.filter(known)[0]!r}."
            raise InputError(cause, f"Use one kind of id throughout. {ESCAPE}", table.file)


def check_id_column(table: Table, tables: dict[str, Table], ids: pl.Series) -> None:
    """Of `ID` and `MRN`, the person is the one that the other files use."""
    schema = SCHEMAS[table.name]
    names = {*schema.names.get("person", ()), *schema.loosely.get("person", ())}
    for index, account in enumerate(table.accounts):
        chosen = account.columns.get("person", "person")
        rivals = [heading for heading in account.glimpses if plain(heading) in names]
        if plain(chosen) == "person" or not rivals:
            continue
        elsewhere = marked(len(ids))
        for other in tables.values():
            rows = np.array([a.file != account.file for a in other.accounts], bool)[other["file"]]
            elsewhere |= marked(len(ids), *(other[c][rows] for c in PERSON_COLUMNS & other.values.keys()))
        elsewhere[BLANK] = False
        for heading in [] if elsewhere[table["person"][table["file"] == index]].any() else rivals:
            if ids.filter(elsewhere[:-1]).is_in(account.glimpses[heading]).any():
                raise InputError(
                    f"The other tables have the ids under {heading!r}, and none of those under {chosen!r}.",
                    f'Set columns = {{ person = "{heading}" }} under [tables.{table.name}] in study.toml.',
                    account.file,
                )


def build_people(table: Table, ids: pl.Series) -> pl.DataFrame:
    people = ids.to_frame("person")
    if "group" not in table or (table.text["group"] == "").all():
        if len(table):
            table.text = {}
            table.sort("person")
            table.merge(table.repeats("person"), "a duplicate")
        return people
    table.text["group"] = tidy(table.text["group"])
    table["group"] = distinct(table.text["group"])[1]
    table["ungrouped"] = (table.text["group"] == "").to_numpy()
    table.sort("person", "ungrouped")
    table.merge(table.repeats("person") & table["ungrouped"], "a duplicate")
    one_row_each(table, ("person",), ("group",), "One person is in two groups.")
    groups = pl.repeat(None, len(ids), dtype=pl.String, eager=True).scatter(
        table["person"], table.text["group"]
    )
    return people.with_columns(group=groups.replace("", None))


def build_cases(table: Table, days: int, immunity: Days, drop_outside: bool) -> Cases | None:
    if not table.accounts:
        return None
    if not len(table):
        table.ledger.notes.append(f"{table.file} lists no case, which is evidence that nobody fell ill.")
    keep_within(table, "onset", days, np.ones(len(table), bool), drop_outside)
    table.sort("person", "episode", "onset", "row")
    undated = np.isnan(table.get("onset"))
    table.merge(
        table.repeats("person", "episode", "onset") | table.repeats("person", "episode") & undated,
        "a duplicate",
    )
    gap = np.diff(table.get("onset"), prepend=np.nan)
    doubtful = table.repeats("person", "episode") & (gap < SAME_ILLNESS) & (not immunity.exact)
    if immunity.median == inf:
        doubtful = table.repeats("person")
    remedy = (
        "Keep one row for each illness. For a reinfection, state immunity_days and give each row an episode."
    )
    table.refuse(both(doubtful), "One person has two onsets, with no time to lose immunity between.", remedy)
    crowded = np.bincount(table["person"])[table["person"]] > MOST_CASES
    cause = f"One person has more than {MOST_CASES} cases, which is the limit."
    table.refuse(crowded, cause, "Keep one row for each illness, or shorten the period.")
    table["onset"] = whole(table.get("onset"))
    table.sort("person", "onset")
    return Cases(table.file, table["row"], table["person"], table["onset"])


def build_durations(table: Table, days: int) -> Durations:
    if not len(table):
        return Durations()
    table.leave_out(np.isnan(table["days_infectious"]), "no duration")
    count = table["days_infectious"]
    fault = f"which isn't a whole number from 0 to the period's {days} days"
    wrong = (count < 0) | (count > days) | (count % 1 != 0)
    table.refuse_cells(wrong, "days_infectious", fault, "Count only the days within the period.")
    first, count = table.get("first_day"), table["days_infectious"]
    wrong = (first < 0) | (first + count > days) | (count == 0) & ~np.isnan(first)
    table.refuse_cells(
        wrong, "first_day", "from which its days don't fit in the period", "Correct it, or blank it."
    )
    one_row_each(table, ("person",), ("days_infectious", "first_day"), "One person has two durations.")
    columns = (whole(table["days_infectious"]), whole(table.get("first_day")))
    return Durations(table.file, table["row"], table["person"], *columns)


def build_states(table: Table, days: int, drop_outside: bool) -> States:
    if not len(table):
        return States()
    table.leave_out(table["state"] == BLANK, "no state")
    table.refuse(np.isnan(table["date"]), "A state needs its date.", "Fill it in.")
    keep_within(table, "date", days, table["state"] != Stage.SUSCEPTIBLE, drop_outside)
    one_row_each(table, ("person", "date"), ("state",), "One person has two states on one day.")
    return States(table.file, table["row"], table["person"], whole(table["date"]), whole(table["state"]))
