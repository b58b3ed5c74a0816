"""The content of summary.json."""

from collections.abc import Iterator
from datetime import date, timedelta
from math import isfinite
from typing import Any

import numpy as np
import polars as pl

from epihindcast.metrics import interval
from epihindcast.model.assumptions import Chance, Days
from epihindcast.model.estimate import Estimate
from epihindcast.model.histories import OUTSIDE
from epihindcast.model.study import Study

FORMAT = 1
TAIL_DEVIATIONS = 1.6449
"""A normal variable is within so many standard deviations of its median 90% of the time."""


def summarise(
    study: Study, estimate: Estimate, run: dict[str, Any], infections: pl.DataFrame, doubted: int
) -> dict[str, Any]:
    """`run` says how the estimate was made. The doubts come first, where a reader can't miss them."""
    marginals, draws, records = estimate.marginals, estimate.draws, estimate.draws.infections
    last = marginals.days - 1

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(records["draw"][chosen], minlength=draws.count)

    infectious = count((records["infectious"] <= last) & (last < records["shedding"]))
    introduced = count((records["infector"] == OUTSIDE) & ~records["repeat"])
    summary = {
        "doubts": estimate.doubts,
        "converged": not estimate.doubts,
        "people": study.population,
        "infected": _figure(marginals.exposure.sum(), estimate.sizes),
        "known": infections["known"].sum(),
        "named": infections["named"].sum(),
        "infectious_now": _figure(marginals.steps.sum(axis=0)[:-1].sum(), infectious),
        "introductions": _figure(marginals.infector.sum(axis=0)[0], introduced),
        "doubted_tests": None if estimate.test_truth is None else doubted,
        "learned": {
            key: {
                end: _significant(value) for end, value in _figure(np.median(sample, 0), sample, 12).items()
            }
            for key, sample in estimate.learned.items()
        },
        **estimate.figures,
        "notes": study.notes,
        "assumptions": assumptions(study, marginals.days),
        "draws": draws.count,
        **run,
        "format": FORMAT,
    }
    return dict(plain(summary))


def assumptions(study: Study, days: int) -> dict[str, Any]:
    """Laid out like study.toml. An exact number stands alone; a prior has its median and central 90%."""
    given, network, period = study.assumptions, study.network, study.period
    disease, start = given.disease, given.introductions

    def stated(number: Chance | Days, phases: int = disease.phases) -> Any:
        if number.exact:
            return number.median
        deviations = {"median": 0.0, "low": -TAIL_DEVIATIONS, "high": TAIL_DEVIATIONS}
        return {
            name: _significant(number.at(z, phases) if isinstance(number, Days) else number.at(z))
            for name, z in deviations.items()
        }

    end = period.start + timedelta(days - 1) if isinstance(period.start, date) else period.start + days - 1
    first_day: dict[str, Any] = {"single": True} if start.single else {"initial": stated(start.initial)}
    if start.source is not None:
        first_day = {"source": study.people["person"][int(start.source)]}
    return {
        "period": {"start": period.start, "end": end, "closed": period.closed},
        "disease": {
            "preset": given.preset,
            "transmission": dict(zip(network.settings, map(stated, disease.transmission), strict=True)),
            "diluted": [
                name for name, shared in zip(network.settings, network.diluted, strict=True) if shared
            ],
            "latent_days": stated(disease.latent_days),
            "infectious_days": stated(disease.infectious_days),
            "shedding_days": stated(disease.shedding_days),
            "immunity_days": stated(disease.immunity_days, 1),
            "death": stated(disease.death),
            "phases": disease.phases,
        },
        "introductions": first_day | {"daily": stated(start.daily), "unlisted": stated(start.unlisted)},
        "tests": {
            "sensitivity": stated(given.swabs.sensitivity),
            "specificity": stated(given.swabs.specificity),
            "place_sensitivity": stated(given.environment.sensitivity),
            "place_specificity": stated(given.environment.specificity),
        },
        "cases": None
        if study.evidence.cases is None
        else {
            "reported": stated(given.reporting.reported),
            "onset_delay": given.reporting.onset_delay,
            "delay_strength": given.reporting.delay_strength,
        },
    }


def plain(value: Any) -> Any:
    """As strict JSON can hold it: dates and infinity become text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not isfinite(value):
        return str(value)
    return value if isinstance(value, str | int | float | None) else str(value)


def flattened(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """One row a figure or sentence, under a key such as `infected.low`."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from flattened(item, f"{key}.{name}" if key else name)
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        yield from ((key, item) for item in value)
    elif value is not None:
        yield key, str(value) if isinstance(value, list) else value


def _figure(estimate: Any, sample: np.ndarray, decimals: int = 2) -> dict[str, Any]:
    low, high = interval(sample)
    return {"estimate": np.round(estimate, decimals) + 0.0, "low": low, "high": high}


def _significant(value: Any) -> Any:
    return [_significant(item) for item in value] if np.ndim(value) else float(f"{value:.4g}")
