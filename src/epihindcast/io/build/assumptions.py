"""The model's numbers, from what the user stated, else the preset, else the default priors."""

from dataclasses import replace
from math import floor, inf, isclose

import numpy as np
import polars as pl

from epihindcast.errors import InputError
from epihindcast.io import priors
from epihindcast.io.cells.ids import tidy
from epihindcast.io.cells.words import plain
from epihindcast.io.ledger import nearest, quoted
from epihindcast.io.settings import LEARN, DiseaseSection, IntroductionsSection, Settings, StatedChance
from epihindcast.model.assumptions import Accuracy, Chance, Days, Disease, Introductions, Reporting
from epihindcast.model.network import Network
from epihindcast.model.period import Period
from epihindcast.presets import PRESETS

STAGES = ("latent_days", "infectious_days", "shedding_days")
LONGEST_GENERATION = 30
"""Days of infectiousness that count towards a generation, since SI has no end to them."""
NEARLY_EVERYONE, MUCH_OF_THE_TIME = 0.75, 0.25


def chance(stated: StatedChance, prior: Chance) -> Chance:
    return stated if isinstance(stated, Chance) else prior


def preset_name(stated: DiseaseSection, file: str) -> str | None:
    remedy = f"The presets are {', '.join(PRESETS)}."
    if stated.preset is None:
        if stated.infectious_days is None:
            raise InputError(
                "No disease is given.", f"Set preset or infectious_days under [disease]. {remedy}", file
            )
        return None
    for name in PRESETS:
        if plain(name) == plain(stated.preset):
            return name
    raise InputError(f"There is no preset {stated.preset!r}.", nearest(stated.preset, PRESETS) + remedy, file)


def natural_history(stated: DiseaseSection, file: str) -> Disease:
    """The disease, but for its rates of transmission."""
    name = preset_name(stated, file)
    base = Disease((), Days(0))
    if name:
        base = replace(
            base,
            **{key: getattr(PRESETS[name], key) for key in (*STAGES, "immunity_days", "death", "phases")},
        )
    given = {key: days for key in STAGES if isinstance(days := getattr(stated, key), Days)}
    room = [days.median - (not days.exact) * 1e-9 for days in given.values() if days.median]
    phases = stated.phases or max(1, floor(min([base.phases, *room])))
    means = {}
    for key in (*STAGES, "immunity_days"):
        days, usual, steps = getattr(stated, key), getattr(base, key), phases if key in STAGES else 1
        if days == LEARN and steps < usual.median < inf:
            days = Days(usual.median, max(2 * usual.spread, priors.LEARNED_SPREAD))
        elif days == LEARN:
            days = priors.stage(phases) if key in STAGES else priors.IMMUNITY
        means[key] = days = days or usual
        if 0 < days.median < steps or (days.median == steps and not days.exact):
            cause = f"{key} is {days.median:g}, but each of its {steps} phases lasts at least a day."
            raise InputError(cause, "Lower phases or raise the mean; a mean of 0 skips the stage.", file)
    if means["infectious_days"].median == 0:
        raise InputError("infectious_days is 0, so nobody could infect anybody.", "Make it 1 or more.", file)
    if means["latent_days"].median == inf:
        raise InputError("latent_days is infinite, so nobody could become infectious.", "Lower it.", file)
    learned_death = base.death if not base.death.exact else priors.DEATH
    death = chance(stated.death, learned_death if stated.death == LEARN else base.death)
    return Disease((), **means, death=death, phases=phases)


def generation(disease: Disease) -> float:
    """About how many days pass from one infection to the next."""
    return disease.latent_days.median + (min(disease.infectious_days.median, LONGEST_GENERATION) + 1) / 2


def close(disease: Disease, settings: Settings, file: str) -> Disease:
    """The disease in an outbreak with no dates, which must come to an end."""
    waning, daily = settings.disease.immunity_days, settings.introductions.daily
    endless = {
        "infectious_days is infinite": disease.infectious_days.median == inf and not disease.death.median,
        "immunity wanes": waning not in (None, Days(inf)),
        "there are daily introductions": daily not in (None, Chance(0)),
    }
    for why in filter(endless.get, endless):
        cause = f"With no date anywhere, the outbreak has run its course; but {why}, so it can never end."
        raise InputError(cause, "State start and end under [period], or remove that setting.", file)
    return replace(disease, immunity_days=Days(inf))


def transmission(stated: DiseaseSection, disease: Disease, network: Network, file: str) -> tuple[Chance, ...]:
    rates, names = stated.transmission, network.settings
    if not isinstance(rates, dict):
        rates = dict.fromkeys(names, rates)
    known_settings(list(rates), names, "transmission", file)
    days = min(disease.infectious_days.median, LONGEST_GENERATION)
    usual = (
        priors.transmission_in_places(company, days, shared) if company else priors.TRANSMISSION
        for company, shared in zip(network.company_weight, network.diluted, strict=True)
    )
    return tuple(chance(rates.get(name), prior) for name, prior in zip(names, usual, strict=True))


def diluted(stated: bool | list[str], names: tuple[str, ...], file: str) -> tuple[bool, ...]:
    if isinstance(stated, bool):
        return (stated,) * len(names)
    known_settings(stated, names, "diluted", file)
    return tuple(name in stated for name in names)


def known_settings(stated: list[str], names: tuple[str, ...], key: str, file: str) -> None:
    for name in stated:
        if name not in names:
            remedy = f"{nearest(name, names)}The settings are {quoted(names)}."
            raise InputError(f"{key} names the setting {name!r}, which no contact or stay has.", remedy, file)


def source_of(stated: IntroductionsSection, people: pl.Series, file: str) -> int | None:
    if stated.source is None:
        return None
    source = people.index_of(tidy(pl.Series([stated.source]))[0])
    if source is None:
        remedy = nearest(stated.source, people.head(50_000)) + "Write the id as the tables do, in quotes."
        raise InputError(f"The source {stated.source!r} is in no table.", remedy, file)
    return source


def all_together(network: Network, people: int, days: int) -> bool:
    """Whether nearly everyone shares one place, and for more than an event."""
    stays = network.stays
    spent = np.bincount(stays.setting, stays.last - stays.first + 1, len(network.settings)) / (people * days)
    return bool(((network.company >= NEARLY_EVERYONE * (people - 1)) & (spent >= MUCH_OF_THE_TIME)).any())


def introductions(
    stated: IntroductionsSection, people: pl.Series, period: Period, network: Network, file: str
) -> Introductions:
    one = stated.source is not None or stated.single
    if (stated.source is not None) + stated.single + (stated.initial not in (None, Chance(0))) > 1:
        raise InputError("Only one of initial, source and single can hold.", "Keep one of them.", file)
    none_later = period.closed or (one and stated.daily is None)
    daily = Chance(0) if none_later else chance(stated.daily, priors.daily(len(people), period.days))
    # A stated `daily` is the whole chance from outside, and a place for everyone leaves no contact out.
    complete = daily.exact or all_together(network, len(people), period.days)
    usual = Chance(0) if complete and stated.unlisted is None else priors.UNLISTED
    return Introductions(
        initial=Chance(0) if one else chance(stated.initial, priors.initial(len(people))),
        daily=daily,
        source=source_of(stated, people, file),
        single=stated.single,
        unlisted=chance(stated.unlisted, usual),
    )


def accuracies(settings: Settings) -> tuple[Accuracy, Accuracy]:
    """Of swabs and of places. What is stated for all tests holds for places, unless they have their own."""
    stated = settings.tests
    return Accuracy(
        chance(stated.sensitivity, priors.SWABS.sensitivity),
        chance(stated.specificity, priors.SWABS.specificity),
    ), Accuracy(
        chance(stated.place_sensitivity or stated.sensitivity, priors.ENVIRONMENT.sensitivity),
        chance(stated.place_specificity or stated.specificity, priors.ENVIRONMENT.specificity),
    )


def reporting(settings: Settings, preset: str | None, file: str) -> Reporting:
    stated, usual = settings.cases, PRESETS[preset] if preset else priors.REPORTING
    delay, strength = tuple(usual.onset_delay), usual.delay_strength
    if stated.onset_delay is not None:
        total = sum(stated.onset_delay)
        if abs(total - 1) > 0.02:
            raise InputError(f"onset_delay adds up to {total:g}.", "Its chances should add up to 1.", file)
        delay, strength = tuple(p if isclose(total, 1) else p / total for p in stated.onset_delay), inf
    return Reporting(
        chance(stated.reported, priors.REPORTING.reported), delay, stated.delay_strength or strength
    )
