"""From a study to its result, and from a result to files and back."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from epihindcast import __version__, methods
from epihindcast.errors import InputError
from epihindcast.io.results import archive, pseudonyms, rankings, tables
from epihindcast.io.results.exports import TABLES, chosen
from epihindcast.io.results.folder import replacing
from epihindcast.io.results.summary import plain, summarise
from epihindcast.io.results.text import write_csv
from epihindcast.methods.neural import NEURAL, require_libraries
from epihindcast.methods.run import Progress, Run, quiet
from epihindcast.model.estimate import Estimate
from epihindcast.model.study import Study
from epihindcast.parallel import open_executor

if TYPE_CHECKING:
    from plotly.graph_objects import Figure  # type: ignore[import-untyped]

SUMMARY, REPORT = "summary.json", "report.html"
FILES = (*(f"{name}.csv" for name in TABLES), SUMMARY, archive.NAME, REPORT)
"""What a result may write, besides exports."""


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction:
    """What probably happened. Each table is a Polars frame, worked out when first asked for."""

    study: Study
    estimate: Estimate
    run: dict[str, Any]
    """How it was made: the method, its options, the seed and the version."""

    @property
    def converged(self) -> bool:
        return not self.estimate.doubts

    @cached_property
    def infections(self) -> pl.DataFrame:
        """One row a person."""
        return tables.infections(self.study, self.estimate)

    @cached_property
    def timeline(self) -> pl.DataFrame:
        """The chance of being infectious, by person and day."""
        return pl.concat(tables.timeline(self.study, self.estimate))

    @cached_property
    def transmissions(self) -> pl.DataFrame:
        """Who infected whom. A blank infector is an introduction."""
        return tables.transmissions(self.study, self.estimate)

    @cached_property
    def curve(self) -> pl.DataFrame:
        """New infections and prevalence by day."""
        return tables.curve(self.study, self.estimate)

    @cached_property
    def doubted_tests(self) -> pl.DataFrame:
        """The test results that are probably wrong."""
        return tables.doubted_tests(self.study, self.estimate)

    @cached_property
    def sources(self) -> pl.DataFrame:
        """People, by their chance of being among the first to be infectious."""
        return rankings.sources(self.study, self.estimate)

    @cached_property
    def source_groups(self) -> pl.DataFrame:
        """Groups, by their chance of holding one of the first to be infectious."""
        return rankings.source_groups(self.study, self.estimate)

    @cached_property
    def spreaders(self) -> pl.DataFrame:
        """People, by the s-score of how much they spread."""
        return rankings.spreaders(self.study, self.estimate)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summarise(self.study, self.estimate, self.run, self.infections, self.doubted_tests.height)

    def chart(self, name: str = "curve") -> "Figure":
        """One of the report's charts, as a Plotly figure: curve, network, heatmap or tests."""
        from plotly.graph_objects import Figure

        from epihindcast.report.charts import CHARTS

        if name not in CHARTS:
            raise InputError(f"There is no chart {name!r}.", f"Choose from {', '.join(CHARTS)}.")
        return Figure(CHARTS[name](self))

    def write(
        self,
        folder: str | PathLike[str],
        exports: str | Iterable[str] = (),
        *,
        report: bool = False,
        pseudonymise: str | PathLike[str] | None = None,
    ) -> None:
        """Replace the folder's earlier results, all or none. Its other files are left alone.

        `exports` adds other formats: excel, parquet, graphml, microbetrace, epicontacts, rankings. `report`
        adds report.html. `pseudonymise` is a file outside the folder, for the key to the random names that
        then replace ids; draws.arrow, which holds the study itself, is then left out.
        """
        writers, folder, shown = chosen(exports), Path(folder).expanduser(), self
        if pseudonymise is not None:
            if not isinstance(pseudonymise, str | PathLike):
                raise InputError("pseudonymise is where to keep the key.", "Give a file, such as key.csv.")
            key = pseudonyms.extend_key(Path(pseudonymise).expanduser(), folder, self.study)
            shown = Reconstruction(*pseudonyms.disguise(self.study, self.estimate, key), self.run)
        with replacing(folder, "results") as staging:
            shown._write_tables(staging)
            if pseudonymise is None:
                estimate = replace(self.estimate, figures=plain(self.estimate.figures))
                content = {"study": self.study, "estimate": estimate, "run": self.run}
                archive.write_archive(staging / archive.NAME, content)
            if report:
                (staging / REPORT).write_bytes(shown._page().encode())
            for writer in writers:
                # A folder of their own keeps them from being read as the tables of a study.
                (staging / "exports").mkdir(exist_ok=True)
                writer(shown, staging / "exports")

    def _write_tables(self, folder: Path) -> None:
        for name in TABLES:
            parts = (
                tables.timeline(self.study, self.estimate) if name == "timeline" else [getattr(self, name)]
            )
            write_csv(folder / f"{name}.csv", parts)
        text = json.dumps(self.summary, indent=2, ensure_ascii=False)
        (folder / SUMMARY).write_text(text + "\n", encoding="utf-8")

    def _page(self) -> str:
        from epihindcast.advice.suggestion import FEWEST_DRAWS
        from epihindcast.api.suggestion import suggest
        from epihindcast.report.page import render

        return render(self, suggest(self).listing if self.estimate.draws.count >= FEWEST_DRAWS else None)

    def __repr__(self) -> str:
        size = "{estimate:,.1f} ({low:,} to {high:,})".format(**self.summary["infected"])
        if self.estimate.draws.count == 1:  # one answer has no interval
            size = f"{self.summary['infected']['low']:,}"
        opening = f"<{self.run['method']}: {size} of {self.study.population:,} people infected>"
        return "\n".join([opening, *(f"Doubt: {doubt}" for doubt in self.estimate.doubts)])


def reconstruct(
    study: Study,
    method: str = "posterior",
    seed: int = 0,
    *,
    threads: int | None = None,
    cluster: Any = None,
    progress: Progress = quiet,
    **options: Any,
) -> Reconstruction:
    """Work out who was infected, when and by whom. `options` go to the method.

    One seed gives the same numbers on any number of `threads`, and on a `cluster`: the address of a Dask
    scheduler, or a client of one.
    """
    check_request(study, seed)
    with open_executor(threads, cluster) as executor:
        estimate = methods.estimate(
            study, method, Run(int(seed), executor, progress), **opened(method, options)
        )
    run = plain({"method": method, "options": options, "seed": seed, "version": __version__})
    return Reconstruction(study, estimate, run)


def load_result(folder: str | PathLike[str]) -> Reconstruction:
    """Read back what `Reconstruction.write` wrote."""
    return Reconstruction(**archive.read_archive(Path(folder, archive.NAME).expanduser()))


def opened(method: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options as a method takes them: with a trained model in place of its path."""
    if method not in NEURAL or options.get("model") is None:
        return options
    require_libraries(method)

    from epihindcast.io.models import read_model

    return options | {"model": read_model(options["model"])}


def check_request(study: Study, seed: int) -> None:
    if not isinstance(study, Study):
        raise InputError(f"A {type(study).__name__} isn't a study.", "Pass it to epihindcast.load first.")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed can't be {seed!r}.", "Give a whole number, 0 or more.")
