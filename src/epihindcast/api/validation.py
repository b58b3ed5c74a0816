"""How far a method can be trusted on a study's own network and schedule."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from epihindcast import __version__
from epihindcast.advice.calibration import CALIBRATED, judge, reliability
from epihindcast.advice.schedules import Schedule, rescheduled
from epihindcast.advice.trials import Plan, Score, trial
from epihindcast.api.reconstruction import check_request, opened
from epihindcast.errors import InputError
from epihindcast.io.results.folder import replacing
from epihindcast.io.results.summary import plain
from epihindcast.io.results.tables import DECIMALS
from epihindcast.io.results.text import write_csv
from epihindcast.methods.run import Progress, Run, quiet
from epihindcast.model.study import Study
from epihindcast.parallel import open_executor
from epihindcast.simulation import Simulator

FORMAT = 1
TABLES, RUN = ("schedules", "calibration", "replicates"), "validation.json"
FILES = (*(f"{name}.csv" for name in TABLES), RUN)
MOST_REPLICATES, REPORTS, FEWEST_AT_ONCE = 100_000, 4, 25


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    schedules: pl.DataFrame
    """One row a schedule, the study's own first: the verdict, and the figures behind it."""
    calibration: pl.DataFrame
    """For each schedule and band of probability, the share of people who really were infected."""
    replicates: pl.DataFrame
    """One row for each schedule and outbreak."""
    run: dict[str, Any]

    @property
    def calibrated(self) -> bool:
        """Whether it was shown to be, on the study's own schedule."""
        return bool(self.schedules["verdict"][0] == CALIBRATED)

    def write(self, folder: str | PathLike[str]) -> None:
        with replacing(Path(folder).expanduser(), "validation") as staging:
            for name in TABLES:
                write_csv(staging / f"{name}.csv", [getattr(self, name)])
            (staging / RUN).write_text(json.dumps(self.run, indent=2) + "\n", encoding="utf-8")

    def __repr__(self) -> str:
        return f"<Validation: {self.schedules['verdict'][0]}, over {self.run['replicates']} outbreaks>"


def validate(
    study: Study,
    method: str = "posterior",
    seed: int = 0,
    *,
    replicates: int = 100,
    per_week: int | Iterable[int] = (),
    pool_size: int | Iterable[int] = (),
    true_sensitivity: float | None = None,
    true_specificity: float | None = None,
    threads: int | None = None,
    cluster: Any = None,
    progress: Progress = quiet,
    **options: Any,
) -> Validation:
    """Simulate outbreaks from the study's assumptions, reconstruct them, and hold the answers to the truth.

    Each pairing of `per_week` and `pool_size` is another schedule, tried on the same outbreaks. The `true_`
    numbers make the simulated tests differ from what the study assumes. `options` go to the method.
    """
    check_request(study, seed)
    (count,) = _whole_numbers("number of replicates", [replicates], MOST_REPLICATES)
    often = _whole_numbers("number of tests a week", per_week, 7) or [None]
    sizes = _whole_numbers("pool size", pool_size, study.population) or [None]
    schedules = list(dict.fromkeys([Schedule(), *(Schedule(*pair) for pair in product(often, sizes))]))
    given = {"sensitivity": true_sensitivity, "specificity": true_specificity}
    for name, value in given.items():
        if value is not None and not (isinstance(value, Real) and 0 <= value <= 1):
            raise InputError(f"The true {name} can't be {value!r}.", "Give a chance from 0 to 1.")
    accuracy = {name: float(value) for name, value in given.items() if value is not None}
    studies = [rescheduled(study, schedule) for schedule in schedules]
    plan = Plan(studies, Simulator(study), accuracy, method, opened(method, options), int(seed))

    outcomes: list[list[Score | InputError]] = []
    # Batches let progress be shown, but would leave a large cluster idle.
    batch = max(FEWEST_AT_ONCE, count // REPORTS) if cluster is None else count
    with open_executor(threads, cluster) as executor:
        for first in range(0, count, batch):
            progress("Reconstructing simulated outbreaks", first / count)
            outcomes += executor.map(trial, plan, range(first, min(first + batch, count)))
        rng = Run(int(seed), executor).random("resampling")

    verdicts, bands, rows = [], [], []
    for schedule, tried, results in zip(schedules, studies, zip(*outcomes, strict=True), strict=True):
        scores = {number: one for number, one in enumerate(results, 1) if isinstance(one, Score)}
        if not scores:
            raise results[0]
        name, tests = str(schedule), len(tried.evidence.tests)
        verdicts += [{"schedule": name, "tests": tests} | judge([*scores.values()], count - len(scores), rng)]
        bands += reliability([*scores.values()]).select(pl.lit(name).alias("schedule"), pl.all()).to_dicts()
        rows += [{"schedule": name, "replicate": number} | one.figures for number, one in scores.items()]
    run = {"method": method, "options": options, "seed": seed, "replicates": count, "true_accuracy": accuracy}
    run |= {"version": __version__, "format": FORMAT}
    return Validation(_frame(verdicts), _frame(bands), _frame(rows), plain(run))


def _frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(pl.col(pl.Float64).round(DECIMALS))


def _whole_numbers(name: str, values: Any, most: int) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) else [values]
    for value in listed:
        if not isinstance(value, Integral) or not 1 <= int(value) <= most:
            raise InputError(f"The {name} can't be {value!r}.", f"Give a whole number from 1 to {most:,}.")
    return [int(value) for value in listed]
