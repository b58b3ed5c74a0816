"""The flags that name a study: one for each table, and one for each key of study.toml."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import epihindcast
from epihindcast.errors import InputError

if TYPE_CHECKING:
    from epihindcast.model.study import Study

TABLES = {
    "people": "Everyone, and their groups.",
    "contacts": "Who met whom.",
    "stays": "Who was in which place.",
    "absences": "Who was isolated or away, and when.",
    "pools": "Who is in each pool.",
    "places": "Which place lies within which.",
    "tests": "Results for people, pools or places.",
    "cases": "Reported cases and their onsets.",
    "durations": "Each person's count of infectious days.",
    "states": "Stages known for certain.",
}
FILES = TABLES | {"add": "A sheet from `suggest`, with its results filled in."}
SWITCH, REPEATED = bool | None, list[str] | None
SETTINGS: dict[str, tuple[str, str]] = {
    "start": ("DATE", "The first day."),
    "end": ("DATE", "The last day."),
    "day_first": ("", "How to read 03/05/2026."),
    "drop_outside": ("", "Leave out evidence dated outside the period."),
    "preset": ("NAME", "covid-19, influenza, norovirus or measles."),
    "transmission": ("[SETTING=]CHANCE...", "From 15 minutes of contact, or a day in one place."),
    "latent_days": ("DAYS", "Mean time infected but not yet infectious."),
    "infectious_days": ("DAYS", "Mean time infectious."),
    "shedding_days": ("DAYS", "Mean time testing positive afterwards."),
    "immunity_days": ("DAYS", "Mean time immune."),
    "death": ("CHANCE", "A day, while infectious."),
    "phases": ("N", "Steps in each stage; more make its length more regular."),
    "initial": ("CHANCE", "Of each person being infectious on the first day."),
    "source": ("PERSON", "The one person infectious on the first day."),
    "single": ("", "Exactly one unknown person is infectious on the first day."),
    "daily": ("CHANCE", "Of infection from outside, for a person on a day."),
    "unlisted": ("CHANCE", "Of an infectious person infecting anyone by an unlisted contact, on a day."),
    "diluted": ("SETTING...", "Divide this setting's contact by the number present."),
    "sensitivity": ("CHANCE", "Of tests of people and pools."),
    "specificity": ("CHANCE", "Of tests of people and pools."),
    "place_sensitivity": ("CHANCE", "Of tests of places."),
    "place_specificity": ("CHANCE", "Of tests of places."),
    "ct_cutoff": ("CT", "A lower Ct is positive."),
    "detection_limit": ("AMOUNT", "This concentration or more is positive."),
    "positive": ("CODE...", "The lab's code for a positive."),
    "negative": ("CODE...", "The lab's code for a negative."),
    "inconclusive": ("CODE...", "The lab's code for a result to leave out."),
    "targets": ("NAME...", "A gene target to read."),
    "reported": ("CHANCE", "Of an infection being among the cases."),
    "onset_delay": ("P0,P1,P2", "Chances of onset 0, 1, 2, ... days after becoming infectious."),
    "delay_strength": ("N", "How many observed delays that is worth."),
    "exact_ids": ("", "Ids that look alike, such as 042 and 42, are different."),
}
"""Each key's placeholder and help. No placeholder marks a switch, and `...` a flag that can be repeated."""
OPPOSITES = {"day_first": "--day-first/--month-first"}

Seed = Annotated[int, typer.Option(metavar="N", min=0, help="One seed always gives the same numbers.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="By default, one for each core.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Send the study to this Dask scheduler, and run there.")
]
Out = Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write.")]
Method = Annotated[
    str, typer.Option(metavar="NAME", help="posterior, approx-cascade, round-cascade, mle, learned or ddmix.")
]
TimeLimit = Annotated[float | None, typer.Option(metavar="SECONDS", help="For the method mle.")]
MinSweeps = Annotated[int | None, typer.Option(metavar="N", help="For the posterior: more precise figures.")]
MaxSweeps = Annotated[int | None, typer.Option(metavar="N", help="For the posterior: how long it may go on.")]
Level = Annotated[int | None, typer.Option(metavar="N", help="For the method approx-cascade.")]
Model = Annotated[Path | None, typer.Option(metavar="FILE", help="For the methods learned and ddmix.")]


def stated(**options: Any) -> dict[str, Any]:
    """A method refuses any option that isn't its own, so it gets only those that were given."""
    return {name: value for name, value in options.items() if value is not None}


@dataclass(frozen=True)
class Given:
    """The arguments of `load`."""

    path: Path | None
    overrides: dict[str, Any]

    def load(self) -> "Study":
        return epihindcast.load(self.path, **self.overrides)

    def protect(self, replaced: list[Path]) -> None:
        """Refuse to replace a file that a flag names as input."""
        inputs = {path.resolve() for table in FILES for path in self.overrides.get(table, ())}
        for path in replaced:
            if path.resolve() in inputs:
                raise InputError("It is an input, and would be replaced.", "Choose another --out.", str(path))


def reads_study(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the STUDY argument and its flags. They reach it as its first parameter, a `Given`."""

    @wraps(command)
    def with_flags(study: Path | None, **values: Any) -> None:
        flags = {key: values.pop(key) for key in (*FILES, *SETTINGS)}
        overrides = {key: _parsed(key, value) for key, value in flags.items() if value not in (None, [])}
        if study is None and overrides.keys().isdisjoint(TABLES):
            raise InputError(
                "No study is named.", "Give a folder or a workbook, or tables such as --contacts."
            )
        command(Given(study, overrides), **values)

    study = _parameter(
        "study", Path | None, typer.Argument(metavar="STUDY", help="A folder of tables, or a workbook.")
    )
    own = list(inspect.signature(command).parameters.values())[1:]
    tables = [
        _parameter(name, list[Path] | None, typer.Option(metavar="FILE...", help=about))
        for name, about in FILES.items()
    ]
    parameters = [study, *own, *tables, *(_setting(key, *about) for key, about in SETTINGS.items())]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def _setting(key: str, placeholder: str, about: str) -> inspect.Parameter:
    kind = SWITCH if not placeholder else REPEATED if placeholder.endswith("...") else str | None
    flag = OPPOSITES.get(key, "--" + key.replace("_", "-"))
    return _parameter(key, kind, typer.Option(flag, metavar=placeholder or None, help=about))


def _parameter(name: str, kind: Any, about: Any) -> inspect.Parameter:
    where = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Parameter(name, where, default=None, annotation=Annotated[kind, about])


def _parsed(key: str, value: Any) -> Any:
    """Numbers stay text: `load` reads and checks them as it does study.toml's."""
    if key == "onset_delay":
        return value.strip("[]").replace(",", " ").split()
    if key != "transmission":
        return value
    rates = {setting.strip(): rate for setting, _, rate in (item.rpartition("=") for item in value)}
    if len(rates) < len(value) or ("" in rates and len(rates) > 1):
        raise InputError("--transmission is given twice.", "Give one chance, or SETTING=CHANCE for each.")
    return rates.get("", rates)
