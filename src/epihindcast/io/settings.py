"""What study.toml may say. Keyword arguments override it, each by its key alone."""

import tomllib
from collections.abc import Mapping
from datetime import date, datetime
from math import inf
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationError

from epihindcast.errors import InputError
from epihindcast.io.ledger import nearest
from epihindcast.model.assumptions import Chance, Days

VERSION = 1
LEARN: Literal["learn"] = "learn"


def quantity(value: Any, kind: type[Chance] | type[Days]) -> Any:
    """A number, which is exact; "learn"; or a prior, `{ median = ..., spread = ... }`."""
    top, what = (1, "a chance from 0 to 1") if kind is Chance else (inf, "a number of days")
    if isinstance(value, str) and value.strip().lower() == LEARN:
        return LEARN
    if isinstance(value, kind):
        value = vars(value)
    try:
        stated = kind(**{k: float(v) for k, v in value.items()}) if is_prior(value) else kind(float(value))
    except (TypeError, ValueError):
        raise ValueError(f'it should be {what}, or "learn"') from None
    if isinstance(value, bool) or not 0 <= stated.median <= top:
        raise ValueError(f"it should be {what}")
    if not stated.exact and not (0 < stated.median < top and 0 < stated.spread < inf):
        raise ValueError("a prior needs a positive spread, and a median inside its range")
    return stated


def is_prior(value: Any) -> bool:
    return isinstance(value, Mapping) and set(value) == {"median", "spread"}


def rates(value: Any) -> Any:
    if isinstance(value, Mapping) and not is_prior(value):
        return {str(setting): quantity(rate, Chance) for setting, rate in value.items()}
    return quantity(value, Chance)


def listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def moment(value: Any) -> Any:
    return datetime(value.year, value.month, value.day) if type(value) is date else value


StatedChance = Chance | Literal["learn"] | None
StatedDays = Days | Literal["learn"] | None
ChanceKey = Annotated[StatedChance, PlainValidator(lambda value: quantity(value, Chance))]
DaysKey = Annotated[StatedDays, PlainValidator(lambda value: quantity(value, Days))]
DateKey = Annotated[str | None, PlainValidator(str)]
"""Read with the tables' dates, by the same rules."""
Words = Annotated[list[str], BeforeValidator(listed)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Layout(Section):
    """How to read one file as one table. layouts.toml describes known exports in the same terms."""

    file: str | None = None
    sheet: str | None = None
    header: Words = []
    """Headings for a file that has none."""
    columns: dict[str, str] = {}
    """The file's heading for each of our columns."""
    ignore: Words = []
    fill: dict[str, Annotated[str, PlainValidator(str)]] = {}
    """One value for every row, for a column that the file lacks."""
    skip: dict[str, Words] = {}
    """Leave out the rows that have one of these values under this heading."""
    blank: Words = []
    """Texts that stand for an empty cell."""
    present: Words = []
    """The codes in a rota that mean at work."""
    places: Words = []
    """In a list of people, the headings that say where each of them is every day."""
    origin: Annotated[datetime | None, BeforeValidator(moment)] = None
    """When a `clock` column read 0."""


class PeriodSection(Section):
    start: DateKey = None
    end: DateKey = None
    day_first: bool | None = None
    drop_outside: bool = False


class DiseaseSection(Section):
    preset: str | None = None
    transmission: Annotated[StatedChance | dict[str, StatedChance], PlainValidator(rates)] = None
    latent_days: DaysKey = None
    infectious_days: DaysKey = None
    shedding_days: DaysKey = None
    immunity_days: DaysKey = None
    death: ChanceKey = None
    phases: Annotated[int, Field(ge=1, le=20)] | None = None


class IntroductionsSection(Section):
    initial: ChanceKey = None
    daily: ChanceKey = None
    unlisted: ChanceKey = None
    source: str | None = None
    single: bool = False


class StaysSection(Section):
    diluted: Annotated[
        bool | list[str], PlainValidator(lambda v: v if isinstance(v, bool) else list(map(str, listed(v))))
    ] = False


class TestsSection(Section):
    sensitivity: ChanceKey = None
    specificity: ChanceKey = None
    place_sensitivity: ChanceKey = None
    place_specificity: ChanceKey = None
    ct_cutoff: Amount | None = None
    detection_limit: Amount | None = None
    positive: Words = []
    negative: Words = []
    inconclusive: Words = []
    targets: Words = []


class CasesSection(Section):
    reported: ChanceKey = None
    onset_delay: Annotated[list[Amount], Field(min_length=1, max_length=100)] | None = None
    delay_strength: Annotated[float, Field(gt=0)] | None = None


class PeopleSection(Section):
    exact_ids: bool = False


class Settings(Section):
    version: int = VERSION
    period: PeriodSection = Field(default_factory=PeriodSection)
    disease: DiseaseSection = Field(default_factory=DiseaseSection)
    introductions: IntroductionsSection = Field(default_factory=IntroductionsSection)
    people: PeopleSection = Field(default_factory=PeopleSection)
    stays: StaysSection = Field(default_factory=StaysSection)
    tests: TestsSection = Field(default_factory=TestsSection)
    cases: CasesSection = Field(default_factory=CasesSection)
    tables: dict[str, Annotated[list[Layout], BeforeValidator(listed)]] = {}


SECTION_OF = {
    key: section
    for section, about in Settings.model_fields.items()
    for key in getattr(about.annotation, "model_fields", ())
}


def parse_toml(text: str, file: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = 'Put text in straight quotes, as in preset = "measles"; write 0.5 and 2026-03-02 without.'
        raise InputError(f"This isn't valid TOML: {error}.", remedy, file) from None


def read_settings(
    stated: dict[str, Any], file: str, overrides: Mapping[str, Any]
) -> tuple[Settings, list[InputError]]:
    """The settings that are valid, and a problem for each key that isn't."""
    if isinstance(version := stated.get("version", VERSION), int) and version > VERSION:
        raise InputError(f"This study has format version {version}.", "Upgrade epihindcast to read it.", file)
    problems = []
    merged = {key: dict(value) if isinstance(value, dict) else value for key, value in stated.items()}
    if "source" in overrides or overrides.get("single") or overrides.get("initial"):
        for key in ("initial", "source", "single"):
            section(merged, "introductions").pop(key, None)
    for key, value in overrides.items():
        if key == "tables" and isinstance(value, Mapping):
            section(merged, key).update(value)
        elif key in SECTION_OF:
            section(merged, SECTION_OF[key])[key] = value
        else:
            remedy = nearest(key, SECTION_OF) + "Options are named after the tables and study.toml's keys."
            problems.append(InputError(f"There is no option {key!r}.", remedy))
    try:
        return Settings.model_validate(merged), problems
    except ValidationError as invalid:
        for error in invalid.errors():
            path = [str(part) for part in error["loc"] if not isinstance(part, int)]
            problems.append(explain(path, error, "" if path[-1] in overrides else file))
            (section(merged, path[0]) if path[1:] else merged).pop(path[:2][-1], None)
    return Settings.model_validate(merged), problems


def section(settings: dict[str, Any], name: str) -> dict[str, Any]:
    found = settings.setdefault(name, {})
    return found if isinstance(found, dict) else {}


def explain(path: list[str], error: Mapping[str, Any], file: str) -> InputError:
    key, within = path[-1], f" under [{'.'.join(path[:-1])}]" if path[1:] else ""
    if error["type"] != "extra_forbidden":
        why = "it should be a [section]" if error["type"] == "model_type" else error["msg"]
        why = why.removeprefix("Value error, ").replace("Input should", "it should")
        return InputError(f"{key}{within} is {str(error['input'])[:60]!r}, but {why}.", "Correct it.", file)
    if path[0] == "tables":
        known = list(Layout.model_fields)
    else:
        known = [k for k in SECTION_OF if SECTION_OF[k] == path[0]] or list(Settings.model_fields)
    remedy = f"{nearest(key, known)}The keys there are {', '.join(known)}."
    if key in SECTION_OF:
        remedy = f"Move it under [{SECTION_OF[key]}]."
    return InputError(f"There is no key {key!r}{within}.", remedy, file)
