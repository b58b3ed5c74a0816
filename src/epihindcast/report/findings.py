"""The figures that the report adds to the result's tables."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epihindcast.io.results import Result
from epihindcast.io.results.tables import dates
from epihindcast.metrics import interval
from epihindcast.model.study import Study

GROUPS_SHOWN = 10
WEEK = 7
CLEAR = 0.7
"""An infector is named only where the link is at least this likely. A half would let noise settle a tie."""


@dataclass(frozen=True)
class Trend:
    """New infections in the last `days` on which one could be seen, against as many days before."""

    days: int
    recent: float
    earlier: float
    p_growing: float
    p_shrinking: float
    p_over: float
    """That nobody is latent or infectious on the last day."""

    @property
    def over(self) -> bool:
        return self.p_over >= 0.95


def trend(result: Result) -> Trend | None:
    """None where the study has no dates, or too few days."""
    draws, last = result.estimate.draws, result.estimate.marginals.days - 1
    days, records = min(WEEK, last // 2), draws.infections
    if result.study.period.closed or days < 2:
        return None

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(records["draw"][chosen], minlength=draws.count)

    age = (last - 1 - records["exposed"]) // days
    recent, earlier = (count((age == window) & (records["exposed"] >= 0)) for window in (0, 1))
    samples = recent, earlier, recent > earlier, recent < earlier, count(records["shedding"] > last) == 0
    return Trend(days, *(float(sample.mean()) for sample in samples))


def nothing_found(study: Study) -> bool:
    """Whether there is no sign at all that anyone was infected."""
    signs = study.known.any(), study.evidence.tests.positive.any(), study.assumptions.introductions.single
    return not any(signs)


def by_group(result: Result) -> pl.DataFrame | None:
    """The groups with the most infections, and one row for the rest."""
    people = result.infections
    if "group" not in people.columns:
        return None
    named = pl.col("group").fill_null("(no group)")
    order = people.group_by(named).agg(pl.col("p_infected").sum().round(6))
    names = order.sort("p_infected", "group", descending=[True, False])["group"].to_list()
    if len(names) > GROUPS_SHOWN:
        shown = names[: GROUPS_SHOWN - 1]
        labels = [*shown, f"{len(names) - len(shown):,} other groups"]
    else:
        shown = labels = names
    codes = named.replace_strict(shown, range(len(shown)), default=len(shown), return_dtype=pl.Int64)
    group = people.select(codes).to_series().to_numpy()
    draws, firsts = result.estimate.draws, result.estimate.draws.firsts
    cells = firsts["draw"] * len(labels) + group[firsts["person"]]
    low, high = interval(np.bincount(cells, minlength=draws.count * len(labels)).reshape(draws.count, -1))
    sums = {name: np.bincount(group, people[name].to_numpy()) for name in ("known", "p_infected")}
    return pl.DataFrame({"group": labels, "people": np.bincount(group), "low": low, "high": high} | sums)


def exposure_days(result: Result, column: str = "exposure_date") -> np.ndarray:
    """Counted from 0. It is -1 where the column is blank."""
    first = dates(result.study, np.zeros(1, int)).to_physical()[0]
    return (result.infections[column].to_physical() - first).fill_null(-1).to_numpy()


def leading(people: pl.DataFrame, column: str, least: float) -> pl.DataFrame:
    """Those with at least so much in this column, the most first."""
    return people.filter(pl.col(column) >= least).sort(column, descending=True, maintain_order=True)
