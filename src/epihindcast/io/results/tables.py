"""The result tables, with users' own ids and dates."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl

from epihindcast.metrics import CELLS_AT_ONCE, TAILS, best_f1_set, interval, likeliest_infector
from epihindcast.model.estimate import Estimate
from epihindcast.model.evidence import UNKNOWN, Kind
from epihindcast.model.study import Study

DECIMALS = 4
DOUBTED = 0.5
"""A test is doubted where it is at least this likely to be wrong."""


def infections(study: Study, estimate: Estimate) -> pl.DataFrame:
    marginals = estimate.marginals
    infected = marginals.infected
    possible = rounded(infected) > 0
    infector, link = likeliest_infector(estimate)
    before, (low, median, high) = _exposure(estimate)
    by_infector = marginals.infector.sum(axis=0)
    columns = {
        "p_infected": rounded(infected),
        "named": best_f1_set(infected, estimate.draws),
        "known": study.known,
        "p_infectious_now": rounded(marginals.steps @ (np.arange(marginals.days + 1) < marginals.days)),
        "p_source": rounded(marginals.infector @ (np.arange(study.population + 1) == 0)),
        "p_before_start": rounded(before),
        "exposure_date": dates(study, np.where(possible, median, UNKNOWN)),
        "exposure_low": dates(study, np.where(possible, low, UNKNOWN)),
        "exposure_high": dates(study, np.where(possible, high, UNKNOWN)),
        "likeliest_infector": names(study, np.where(possible, infector, -1)),
        "p_infector": rounded(link),
        "expected_offspring": rounded(by_infector[1:]),
    }
    if estimate.infected_error is not None:
        columns["p_infected_error"] = rounded(estimate.infected_error)
    table = study.people.hstack(pl.DataFrame(columns))
    unknown = () if estimate.traced else ("p_infector", "expected_offspring")
    return table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in unknown)


def timeline(study: Study, estimate: Estimate) -> Iterator[pl.DataFrame]:
    """In parts, at least one, as the whole can be far larger than the estimate."""
    marginals = estimate.marginals
    for people in _in_parts(np.flatnonzero(np.diff(marginals.steps.indptr)), marginals.days):
        chance = rounded(marginals.infectious(people))
        row, day = np.nonzero(chance)
        yield pl.DataFrame(
            {"person": names(study, people[row]), "date": dates(study, day), "p_infectious": chance[row, day]}
        )


def transmissions(study: Study, estimate: Estimate) -> pl.DataFrame:
    links = estimate.marginals.infector.tocoo()
    chance = rounded(links.data)
    kept = np.flatnonzero(chance)
    kept = kept[np.argsort(links.row[kept] - chance[kept] / 2, kind="stable")]
    return pl.DataFrame(
        {
            "infector": names(study, links.col[kept] - 1),
            "infectee": names(study, links.row[kept]),
            "probability": chance[kept],
        }
    )


def curve(study: Study, estimate: Estimate) -> pl.DataFrame:
    """Means come from the marginals, and intervals from the draws."""
    days, count, records = estimate.marginals.days, estimate.draws.count, estimate.draws.infections
    offset = records["draw"] * np.int32(days + 1)

    def by_day(day: np.ndarray) -> np.ndarray:
        return np.bincount(offset + day, minlength=count * (days + 1)).reshape(count, -1)[:, :-1]

    exposure = estimate.marginals.exposure.sum(axis=0)
    first = by_day(np.where(records["repeat"], days, records["exposed"] + 1))
    again = by_day(np.where(records["repeat"], records["exposed"], days))
    infectious = (by_day(records["infectious"]) - by_day(records["shedding"])).cumsum(axis=1)
    figures = {
        "new_infections": (exposure[1:], first[:, 1:]),
        "infectious": (estimate.marginals.steps.sum(axis=0)[:-1].cumsum(), infectious),
        "infected_so_far": (exposure.cumsum()[1:], first.cumsum(axis=1)[:, 1:]),
    }
    columns: dict[str, np.ndarray] = {}
    for name, (mean, sample) in figures.items():
        low, high = interval(sample)
        columns |= {name: rounded(mean), f"{name}_low": low, f"{name}_high": high}
    columns["reinfections"] = rounded(again.mean(axis=0)[:-1])
    # Exposures on the last day leave no trace within the period: they are blank, not 0.
    padded = [
        pl.Series(name, values).extend_constant(None, days - len(values)) for name, values in columns.items()
    ]
    return pl.DataFrame([dates(study, np.arange(days)).alias("date"), *padded])


def p_wrong(study: Study, estimate: Estimate) -> np.ndarray:
    """For each test. It is 0 where the method doesn't weigh them."""
    positive = study.evidence.tests.positive.astype(float)
    return rounded(np.abs(positive - (positive if estimate.test_truth is None else estimate.test_truth)))


def doubted_tests(study: Study, estimate: Estimate) -> pl.DataFrame:
    tests, sites = study.evidence.tests, study.evidence.sites
    wrong = p_wrong(study, estimate)
    rows = np.flatnonzero(wrong >= DOUBTED)
    rows = rows[np.argsort(-wrong[rows], kind="stable")]
    text = {
        "kind": [Kind(kind).name.lower() for kind in sites.kind[tests.site[rows]]],
        "site": [sites.names[site] for site in tests.site[rows]],
        "result": ["positive" if positive else "negative" for positive in tests.positive[rows]],
    }
    day, row = dates(study, tests.last[rows]), _blank_if_negative(tests.row[rows])
    numbers = {"date": day, "p_wrong": wrong[rows], "row": row}
    return pl.DataFrame(text | numbers, schema_overrides=dict.fromkeys(text, pl.String))


def names(study: Study, people: np.ndarray) -> pl.Series:
    """Blank where the index is negative."""
    return study.people["person"].gather(_blank_if_negative(people))


def dates(study: Study, days: np.ndarray) -> pl.Series:
    """Calendar dates or day numbers, as the study has them. Blank where the day is negative."""
    start = study.period.start
    if isinstance(start, date):
        return (_blank_if_negative(days) + (start - date(1970, 1, 1)).days).cast(pl.Date)
    return _blank_if_negative(days) + start


def rounded(values: np.ndarray) -> np.ndarray:
    return np.round(np.asarray(values, float), DECIMALS) + 0.0  # adding 0 turns -0 into 0


def _blank_if_negative(values: np.ndarray) -> pl.Series:
    series, blank = pl.Series(values.astype(np.int64, copy=False)), np.flatnonzero(values < 0)
    return series.scatter(blank, None) if len(blank) else series


def _exposure(estimate: Estimate) -> tuple[np.ndarray, np.ndarray]:
    """The chance of infection before the start; and, given infection, the day's low, median and high."""
    table = estimate.marginals.exposure
    before, days = np.zeros(table.shape[0]), np.full((3, table.shape[0]), UNKNOWN)
    for people in _in_parts(np.flatnonzero(np.diff(table.indptr)), table.shape[1]):
        so_far = table[people].toarray().cumsum(axis=1)
        before[people] = so_far[:, 0]
        for row, share in zip(days, (TAILS[0], 0.5, TAILS[1]), strict=True):
            row[people] = (so_far >= (share - 1e-9) * so_far[:, -1:]).argmax(axis=1) - 1
    return before, days


def _in_parts(people: np.ndarray, days: int) -> list[np.ndarray]:
    return np.array_split(people, 1 + 4 * len(people) * days // CELLS_AT_ONCE)
