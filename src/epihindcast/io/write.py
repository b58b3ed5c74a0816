"""A Study as a folder that loads back to the same Study."""

import json
from collections.abc import Mapping
from datetime import date
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from epihindcast.errors import InputError
from epihindcast.io.cells.ids import doubtful
from epihindcast.io.results.text import write_csv
from epihindcast.io.settings import VERSION
from epihindcast.io.sources.gather import SETTINGS_FILE
from epihindcast.io.sources.schema import SCHEMAS
from epihindcast.model.assumptions import Chance, Days
from epihindcast.model.evidence import Kind, Stage
from epihindcast.model.network import OWN_RATE
from epihindcast.model.study import Study

Columns = dict[str, Any]


def write_study(study: Study, folder: str | PathLike[str]) -> None:
    """The folder must hold no study, whose tables would be lost or mixed with these."""
    folder = Path(folder)
    refuse_existing(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, frame in StudyTables(study).frames().items():
        write_csv(folder / f"{name}.csv", [frame])
    (folder / SETTINGS_FILE).write_text(as_toml(settings_of(study)), encoding="utf-8")


def refuse_existing(path: Path) -> None:
    names = (file.name.split(".")[0].lower() for file in path.glob("*"))
    if path.is_file() or any(name == "study" or name in SCHEMAS for name in names):
        raise InputError("There is a file or a study here already.", "Choose another name.", str(path))


class StudyTables:
    def __init__(self, study: Study) -> None:
        self.study, self.network, self.evidence = study, study.network, study.evidence
        self.sites = study.evidence.sites

    def frames(self) -> dict[str, pl.DataFrame]:
        """The tables that have rows, without their blank columns. No cases at all is evidence too.

        Absences need no table, as the stays and contacts already lack those days.
        """
        frames = {name: pl.DataFrame(getattr(self, name)()) for name in SCHEMAS if name != "absences"}
        empty = (
            {"cases": frames["cases"].select("person", "onset")} if self.evidence.cases is not None else {}
        )
        return empty | {
            name: frame.select(column for column in frame if column.null_count() < len(column))
            for name, frame in frames.items()
            if frame.height
        }

    def person(self, people: np.ndarray) -> pl.Series:
        return self.study.people["person"].gather(people)

    def date(self, days: np.ndarray) -> pl.Series:
        start = self.study.period.start
        shown = pl.Series(np.datetime64(start) + days if isinstance(start, date) else start + days)
        return blank_where(shown, days < 0)

    def spells(self, first: np.ndarray, last: np.ndarray) -> Columns:
        """A bound that is the period's own is left blank."""
        open_ended = last >= self.study.period.days - 1
        return {
            "start": blank_where(self.date(first), first == 0),
            "end": blank_where(self.date(last), open_ended),
        }

    def setting(self, settings: np.ndarray) -> pl.Series:
        names = self.network.settings
        return blank_where(named(names, settings), (settings == OWN_RATE) | (names == ("all",)))

    def members(self, kind: Kind) -> Columns:
        rows = self.sites.kind[self.sites.site] == kind
        return {
            kind.name.lower(): named(self.sites.names, self.sites.site[rows]),
            "person": self.person(self.sites.person[rows]),
            **self.spells(self.sites.first[rows], self.sites.last[rows]),
        }

    def people(self) -> Columns:
        return self.study.people.to_dict()

    def contacts(self) -> Columns:
        contacts = self.network.contacts
        own = contacts.setting == OWN_RATE
        return {
            "person_a": self.person(contacts.a),
            "person_b": self.person(contacts.b),
            "date": self.date(contacts.day),
            "weight": blank_where(pl.Series(contacts.weight), own | (contacts.weight == 1).all()),
            "probability": blank_where(pl.Series(-np.expm1(-contacts.weight)), ~own),
            "setting": self.setting(contacts.setting),
            "directed": blank_where(pl.Series(contacts.directed), ~contacts.directed),
        }

    def stays(self) -> Columns:
        """Whoever a place's sample covers without staying there is written as a stay with no mixing."""
        stays = self.network.stays
        mixing = pl.DataFrame(
            {"person": self.person(stays.person), "place": named(self.network.places, stays.place)}
            | self.spells(stays.first, stays.last)
            | {"setting": self.setting(stays.setting), "mixing": np.ones(len(stays), bool)}
        )
        covered = pl.DataFrame(self.members(Kind.PLACE))
        covered = covered.join(mixing, covered.columns, "anti", nulls_equal=True, maintain_order="left")
        return pl.concat([mixing, covered.with_columns(mixing=False)], how="diagonal").to_dict()

    def pools(self) -> Columns:
        return self.members(Kind.POOL)

    def places(self) -> Columns:
        sampled = named(self.sites.names, np.flatnonzero(self.sites.kind == Kind.PLACE))
        names = pl.concat([sampled, pl.Series(self.network.places, dtype=pl.String)]).unique(
            maintain_order=True
        )
        return {"place": names.filter(~names.is_in(self.stays()["place"].implode()))}

    def tests(self) -> Columns:
        tests = self.evidence.tests
        names, kinds = named(self.sites.names, tests.site), self.sites.kind[tests.site]
        columns = {kind.name.lower(): blank_where(names, kinds != kind) for kind in Kind} | {
            "start": blank_where(self.date(tests.first), tests.first == tests.last),
            "date": self.date(tests.last),
            "result": pl.Series(np.where(tests.positive, "positive", "negative")),
            "sensitivity": pl.Series(tests.sensitivity, nan_to_null=True),
            "specificity": pl.Series(tests.specificity, nan_to_null=True),
        }
        return columns | {"sample": numbered(pl.DataFrame(columns))}

    def cases(self) -> Columns:
        cases = self.evidence.cases
        if cases is None:
            return {}
        people = self.person(cases.person)
        return {"person": people, "onset": self.date(cases.onset), "episode": numbered(people.to_frame())}

    def durations(self) -> Columns:
        table = self.evidence.durations
        first_day = self.date(table.first_day)
        return {"person": self.person(table.person), "days_infectious": table.days, "first_day": first_day}

    def states(self) -> Columns:
        table = self.evidence.states
        stages = named(tuple(stage.name.lower() for stage in Stage), table.stage)
        return {"person": self.person(table.person), "date": self.date(table.day), "state": stages}


def named(names: tuple[str, ...], indices: np.ndarray) -> pl.Series:
    return pl.Series(names, dtype=pl.String).gather(indices.astype(np.int64))


def blank_where(column: pl.Series, rows: np.ndarray) -> pl.Series:
    return column.set(pl.Series(rows), None)


def numbered(frame: pl.DataFrame) -> pl.Series:
    """Numbers for the rows that would otherwise be read as duplicates."""
    return blank_where(pl.Series(np.arange(frame.height) + 1), ~frame.is_duplicated().to_numpy())


def settings_of(study: Study) -> dict[str, dict[str, Any]]:
    assumed, period, network = study.assumptions, study.period, study.network
    disease, start = assumed.disease, assumed.introductions
    used = np.union1d(network.contacts.setting, network.stays.setting)
    rates = {
        name: disease.transmission[index] for index, name in enumerate(network.settings) if index in used
    }
    end = period.start + (period.days - 1) * (date.resolution if isinstance(period.start, date) else 1)  # type: ignore[operator]
    names = (
        study.people["person"],
        *(
            named(study.evidence.sites.names, np.flatnonzero(study.evidence.sites.kind == kind))
            for kind in Kind
        ),
    )
    return {
        "period": {} if period.closed else {"start": period.start, "end": end},
        "disease": {"preset": assumed.preset}
        | vars(disease)
        | {"transmission": rates if len(network.settings) > 1 else disease.transmission[0]},
        "introductions": {
            "initial": None if start.single or start.source is not None else start.initial,
            "source": None if start.source is None else study.people["person"][int(start.source)],
            "single": start.single or None,
            "daily": start.daily,
            "unlisted": start.unlisted,
        },
        "people": {"exact_ids": any(map(doubtful, (*names, pl.Series(network.settings)))) or None},
        "stays": {
            "diluted": [name for name in rates if network.diluted[network.settings.index(name)]] or None
        },
        "tests": vars(assumed.swabs)
        | {f"place_{key}": value for key, value in vars(assumed.environment).items()},
        "cases": vars(assumed.reporting),
    }


def as_toml(sections: dict[str, dict[str, Any]]) -> str:
    lines = [f"version = {VERSION}"]
    for name, section in sections.items():
        stated = [f"{key} = {toml_value(value)}" for key, value in section.items() if value is not None]
        lines += ["", f"[{name}]", *stated] if stated else []
    return "\n".join(lines) + "\n"


def toml_value(value: Any) -> str:
    if isinstance(value, Chance | Days):
        value = value.median if value.exact else vars(value)
    if isinstance(value, Mapping):
        pairs = (
            f"{k if k.isascii() and k.isalnum() else toml_value(k)} = {toml_value(v)}"
            for k, v in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, date) or value == inf:
        return str(value)
    return json.dumps(value.item() if isinstance(value, np.generic) else value, ensure_ascii=False)
