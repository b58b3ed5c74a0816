"""Tiny studies, written as rows of Python."""

from math import inf, nan

import numpy as np
import polars as pl

from epihindcast.model import evidence as ev
from epihindcast.model.assumptions import (
    Accuracy,
    Assumptions,
    Chance,
    Days,
    Disease,
    Introductions,
    Reporting,
)
from epihindcast.model.network import EVERY_DAY, Contacts, Network, Stays
from epihindcast.model.period import Period
from epihindcast.model.study import Study

UNDATED = ev.UNKNOWN


def contact(a, b, day=EVERY_DAY, weight=1.0, setting=0, directed=False):
    return a, b, day, float(weight), setting, directed


def sampled(members, positive, first=UNDATED, last=None, accuracy=(nan, nan), kind=ev.Kind.POOL):
    """A test. A member is a person, or (person, first, last)."""
    return members, kind, (first, first if last is None else last, positive, *accuracy)


def columns(rows):
    arrays = [np.array(column) for column in zip(*rows, strict=True)]
    return [array.astype(np.int32) if array.dtype == int else array for array in arrays]


def table(kind, name, rows):
    return kind(f"{name}.csv", np.arange(len(rows)) + 2, *columns(rows))


def chance(value):
    return value if isinstance(value, Chance) else Chance(value)


def days_of(value):
    return value if isinstance(value, Days) else Days(value)


def study(
    people,
    days,
    contacts=(),
    *,
    stays=(),
    diluted=(False, False),
    tests=(),
    cases=None,
    durations=(),
    states=(),
    transmission=(0.4, 0.2),
    infectious=2,
    latent=0,
    shedding=0,
    immunity=inf,
    death=0,
    phases=1,
    initial=0,
    daily=0,
    unlisted=0,
    source=None,
    single=False,
    accuracy=(0.85, 0.9),
    reported=0.6,
    onset_delay=(0.5, 0.3, 0.2),
    delay_strength=inf,
    closed=False,
):
    sites = list(dict.fromkeys((tuple(members), kind) for members, kind, _ in tests))
    spells = [
        (site, *(member if isinstance(member, tuple) else (member, 0, days - 1)))
        for site, (members, _) in enumerate(sites)
        for member in members
    ]
    results = [(sites.index((tuple(members), kind)), *rest) for members, kind, rest in tests]
    kinds = np.array([kind for _, kind in sites], np.int32)
    evidence = ev.Evidence(
        ev.Sites(tuple(f"site{n}" for n in range(len(sites))), kinds, *columns(spells)),
        table(ev.Tests, "tests", results),
        None if cases is None else table(ev.Cases, "cases", cases),
        table(ev.Durations, "durations", durations),
        table(ev.States, "states", states),
    )
    stages = map(days_of, (infectious, latent, shedding, immunity))
    assumptions = Assumptions(
        Disease(tuple(map(chance, transmission)), *stages, chance(death), phases),
        Introductions(chance(initial), chance(daily), source, single, chance(unlisted)),
        Accuracy(*map(chance, accuracy)),
        Accuracy(Chance(0.7), Chance(0.8)),
        Reporting(chance(reported), onset_delay, delay_strength),
    )
    places = tuple(f"place{n}" for n in range(1 + max((stay[1] for stay in stays), default=-1)))
    network = Network(Contacts(*columns(contacts)), Stays(*columns(stays)), ("home", "work"), places, diluted)
    names = pl.DataFrame({"person": [f"p{n}" for n in range(people)]})
    return Study(names, Period(0, days, closed), network, evidence, assumptions)
