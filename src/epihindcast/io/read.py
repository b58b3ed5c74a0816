"""The path from a source to a Study: gather the tables, parse their cells, build the arrays."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from epihindcast.errors import InputError
from epihindcast.io import limits
from epihindcast.io.build import absences, people, period, places, tests
from epihindcast.io.build import assumptions as assume
from epihindcast.io.build.contacts import build_contacts
from epihindcast.io.build.oversights import ask_about_addresses, ask_about_days_away, ask_about_isolation
from epihindcast.io.cells.dates import parse_dates
from epihindcast.io.cells.ids import parse_ids
from epihindcast.io.cells.lab import parse_results
from epihindcast.io.cells.numbers import parse_numbers
from epihindcast.io.cells.words import VOCABULARIES, parse_words
from epihindcast.io.ledger import Ledger, quoted
from epihindcast.io.settings import Settings, read_settings
from epihindcast.io.sources.gather import Source
from epihindcast.io.sources.schema import SCHEMAS
from epihindcast.io.table import BLANK, Table
from epihindcast.model.assumptions import Assumptions, Chance, Days, Disease
from epihindcast.model.evidence import Evidence
from epihindcast.model.network import Network
from epihindcast.model.study import Study

STAND_IN = Disease((), Days(7), immunity_days=Days(200))
"""Lets the tables be checked while the disease is in question."""

Tables = dict[str, Table]


def load(path: str | PathLike[str] | None = None, /, **overrides: Any) -> Study:
    """Read a study from a folder or a workbook.

    A keyword named after a table gives a path, a Polars or pandas frame, a NetworkX graph for `contacts`,
    or a list of these. `add` names workbooks from `suggest`, with their results filled in. Any other keyword
    overrides that key of study.toml.
    """
    ledger = Ledger()
    study = read(path, overrides, ledger)
    if study is None:
        first, *others = ledger.problems
        more = f" `epihindcast check` lists this and {len(others)} more." if others else ""
        raise InputError(first.cause, first.remedy + more, first.file, first.rows)
    return study


def read(path: str | PathLike[str] | None, overrides: dict[str, Any], ledger: Ledger) -> Study | None:
    """The study, or None with every problem that could be found in the ledger."""
    given = {key: value for key, value in overrides.items() if value is not None}
    with ledger.collecting():
        source = Source(path, ledger)
        stated, file = source.stated()
        keys = {key: value for key, value in given.items() if key not in (*SCHEMAS, "add")}
        settings, problems = read_settings(stated, file, keys)
        ledger.problems += problems
        disease = STAND_IN
        if not problems:
            with ledger.collecting():
                disease = assume.natural_history(settings.disease, file)
        tables = source.tables(given, settings, file)
        ids = parse(tables, settings, ledger)
        if len(ids["person"]):
            return build(tables, ids, settings, disease, file, ledger)
        if not ledger.unreadable:
            remedy = "`epihindcast init` writes a study to start from."
            if ledger.passed_over:
                remedy = f"To read {quoted(ledger.passed_over)}, say which table it is, as --cases FILE does."
            raise InputError("No table names anybody.", remedy)
    return None


def columns_of(tables: Tables, kind: str) -> list[tuple[Table, str]]:
    return [(t, name) for t in tables.values() for name in t.text if SCHEMAS[t.name].kinds.get(name) == kind]


def parse(tables: Tables, settings: Settings, ledger: Ledger) -> dict[str, pl.Series]:
    """Parse every column but the dates. Returns the ids of each kind."""
    tests.blank_placeholders(tables["tests"])
    absences.read_whereabouts(tables["absences"])
    ids = {
        kind: parse_ids(columns_of(tables, kind), settings.people.exact_ids)
        for kind in ("person", "pool", "place", "setting")
    }
    limits.enforce(len(ids["person"]), limits.PEOPLE, "people", "Study one part of the population at a time.")
    limits.enforce(
        len(ids["setting"]), limits.SETTINGS, "settings", "A setting is a kind of place, such as ward."
    )
    for table in tables.values():
        for name, *others in SCHEMAS[table.name].needs:
            if name in ids and ids.keys().isdisjoint(others) and name in table:
                table.refuse(table[name] == BLANK, f"The {name} is blank.", "Fill it in, or remove the row.")
    for table, name in columns_of(tables, "number"):
        parse_numbers(table, name)
    for table, name in columns_of(tables, "label"):
        table[name] = table.text.pop(name).hash().to_numpy()
    for kind in VOCABULARIES:
        for table, name in columns_of(tables, kind):
            parse_words(table, name, kind)
    tables["cases"].leave_out(tables["cases"].get("ill", 1) == 0, "not a case")
    if len(tables["tests"]):
        tests.choose_targets(tables["tests"], settings.tests.targets)
        parse_results(tables["tests"], settings.tests)
        tests.check_sampled(tables, ids)
    with ledger.collecting():
        if not settings.people.exact_ids and not ledger.unreadable:
            people.check_joined(tables, ids["person"])
    if not ledger.problems:
        with ledger.collecting():
            ask_about_addresses(tables, len(ids["person"]))
    return ids


def name_settings(tables: Tables, named: pl.Series) -> tuple[str, ...]:
    """Give every contact and stay a setting. Those with none share one."""
    contacts, stays = tables["contacts"], tables["stays"]
    places.share_settings(stays)
    names, spare = named.to_list(), "other" if len(named) else "all"
    unnamed = (contacts.get("setting", BLANK) == BLANK) & np.isnan(contacts.get("probability"))
    if (
        not names
        or unnamed.any()
        or ((stays.get("setting", BLANK) == BLANK) & (stays.get("mixing", 1) != 0)).any()
    ):
        names.append(spare)
    ordered = sorted(set(names))
    index = np.array([ordered.index(name) for name in names], np.int32)
    for table in (contacts, stays):
        table["setting"] = index[table.get("setting", BLANK)]
    return tuple(ordered)


def build(
    tables: Tables, ids: dict[str, pl.Series], settings: Settings, disease: Disease, file: str, ledger: Ledger
) -> Study | None:
    calendar = parse_dates(columns_of(tables, "date"), settings.period, file)
    absences.end_on_return(tables["absences"])
    ask_about_days_away(tables, calendar.dates)
    ask_about_isolation(tables, ids["setting"])
    dated, drop = columns_of(tables, "date"), settings.period.drop_outside
    period.remove_strays(dated, calendar, drop)
    preset = assume.preset_name(settings.disease, file) if disease is not STAND_IN else None
    with ledger.collecting():
        reporting = assume.reporting(settings, preset, file)
    if not ledger.problems:
        with ledger.collecting():
            source = assume.source_of(settings.introductions, ids["person"], file)
            single, delay = settings.introductions.single, int(np.argmax(reporting.onset_delay))
            calendar = period.from_the_source(calendar, tables, source, single, delay, file)
    span, start = period.choose_period(tables, dated, calendar, assume.generation(disease), file)
    sealed = settings.introductions.daily == Chance(0) and settings.introductions.source is None
    if sealed and calendar.start is None and len(period.positive_days(tables)):
        ledger.notes.append(
            f"{file}: with daily = 0, the outbreak must begin on {span.start}, the period's first day. "
            "So the first known case is unlikely to be its source. If it may have begun later, state a start."
        )
    for table, name in dated:
        table[name] = table[name] - start
    if span.closed and not ledger.problems:
        disease = assume.close(disease, settings, file)

    names = name_settings(tables, ids["setting"])
    within = places.nesting(tables["places"], len(ids["place"]))
    absences.bound_absences(tables["absences"], span.days)
    contacts = build_contacts(tables["contacts"], tables["absences"], names, len(ids["person"]), span.days)
    stays = places.build_stays(tables, names, within, span.days)
    tests.date_tests(tables["tests"], span.days, drop)
    sites = places.build_sites(tables, ids, within, span.days)
    evidence = Evidence(
        sites,
        tests.build_tests(tables["tests"], sites, span.days),
        people.build_cases(tables["cases"], span.days, disease.immunity_days, drop),
        people.build_durations(tables["durations"], span.days),
        people.build_states(tables["states"], span.days, drop),
    )
    population = people.build_people(tables["people"], ids["person"])

    if ledger.unreadable:
        return None
    diluted = (False,) * len(names)
    with ledger.collecting():
        diluted = assume.diluted(settings.stays.diluted, names, file)
    network = Network(contacts, stays, names, tuple(ids["place"]), diluted)
    with ledger.collecting():
        disease = replace(disease, transmission=assume.transmission(settings.disease, disease, network, file))
    with ledger.collecting():
        introductions = assume.introductions(settings.introductions, ids["person"], span, network, file)
    if ledger.problems:
        return None
    assumptions = Assumptions(disease, introductions, *assume.accuracies(settings), reporting, preset)
    return Study(population, span, network, evidence, assumptions, ledger.remarks())
