"""Figures and assumptions as a reader would say them."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np

from epihindcast.report.findings import Trend

LIKELY, UNLIKELY = 0.8, 0.05
LABELS = {
    "disease.latent_days": "Days from infection until infectious, on average",
    "disease.infectious_days": "Days infectious, on average",
    "disease.shedding_days": "Days still testing positive afterwards, on average",
    "disease.immunity_days": "Days immune, on average",
    "disease.death": "Daily chance of death while infectious",
    "introductions.initial": "Chance that a person was infectious on the first day",
    "introductions.daily": "A person's daily chance of infection from outside",
    "introductions.unlisted": "An infectious person's daily chance of infecting an unlisted contact",
    "tests.sensitivity": "Chance that a test of people finds an infection",
    "tests.specificity": "Chance that a test of uninfected people is negative",
    "tests.place_sensitivity": "Chance that a test of a place finds an infection",
    "tests.place_specificity": "Chance that a test of a clean place is negative",
    "cases.reported": "Chance that an infection is reported",
}


def number(value: float | str, digits: int = 3) -> str:
    if isinstance(value, str):
        return value
    if value >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(float(f"{value:.{digits}g}"), trim="-")


def headcount(value: float) -> str:
    """An expected number of people."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}".removesuffix(".0")


def percent(chance: float) -> str:
    """Rounding never makes a chance look certain."""
    return ">99%" if 0.99 < chance < 1 else "<1%" if 0 < chance < 0.01 else f"{chance:.0%}"


def likelihood(chance: float) -> str:
    """For a share of the sampled histories, which can't show that anything is certain."""
    return percent(min(max(chance, 0.001), 0.999))


def day(value: date | int | None) -> str:
    if value is None:
        return "before the start"
    return f"{value.day} {value:%b %Y}" if isinstance(value, date) else f"day {value}"


def course(trend: Trend) -> str:
    if trend.over:
        return "Probably over"
    if trend.p_growing >= LIKELY:
        return "Probably growing"
    if trend.p_shrinking >= LIKELY:
        return "Probably slowing"
    return "Probably not" if trend.p_growing <= UNLIKELY else "Can't tell"


def assumed(summary: dict[str, Any], unused: set[str]) -> Iterator[tuple[str, str, str]]:
    """For each number of the model: what it means, what was assumed, and what was learned."""
    given = summary["assumptions"]
    rates = given["disease"]["transmission"]
    numbers = {
        f"disease.transmission.{name}": (
            "Chance of infection from one contact" + (f": {name}" if len(rates) > 1 else ""),
            rate,
        )
        for name, rate in rates.items()
    }
    for key, label in LABELS.items():
        section, name = key.split(".")
        if key not in unused and name in (given[section] or ()):
            numbers[key] = label, given[section][name]
    for key, (label, value) in numbers.items():
        unit = "" if key.endswith("_days") and not key.startswith("disease.transmission.") else "%"
        learned = summary["learned"].get(key)
        yield label, _stated(value, unit), _stated(learned, unit) if learned else ""


def _stated(value: Any, unit: str, digits: int = 4) -> str:
    if isinstance(value, dict):
        parts = value["median" if "median" in value else "estimate"], value["low"], value["high"]
        return "{} ({} to {})".format(
            *(_stated(part, unit, 3 if unit and part > 0.9 else 2) for part in parts)
        )
    return "no end" if value == "inf" else number(value * (100 if unit else 1), digits) + unit
