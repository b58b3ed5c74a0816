"""The commands that advise: which tests to run next, and how far to trust a reconstruction."""

from pathlib import Path
from typing import Annotated

import typer

import epihindcast
from epihindcast.cli.options import (
    Cluster,
    Given,
    Level,
    MaxSweeps,
    Method,
    MinSweeps,
    Model,
    Out,
    Seed,
    Threads,
    TimeLimit,
    reads_study,
    stated,
)


def suggest(
    results: Annotated[Path, typer.Argument(help="A folder that `reconstruct` wrote.")] = Path("results"),
    budget: Annotated[int, typer.Option(metavar="N", help="The most tests.")] = 10,
    pool_size: Annotated[int, typer.Option(metavar="N", help="The most people in one test.")] = 5,
    target: Annotated[
        str, typer.Option(metavar="NAME", help="infected: who ever was. infectious: who is now.")
    ] = "infected",
    dated: Annotated[
        bool | None,
        typer.Option(
            "--dated/--undated", help="Tests find current infection, or any. By default, as the study's do."
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="PERSON...", help="Someone who can't give a sample.")
    ] = None,
    places: Annotated[
        bool | None, typer.Option(help="Allow every place, or none. By default, those sampled before.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The lab's sheet.")] = Path("next-tests.xlsx"),
) -> None:
    """Choose the tests that would remove the most uncertainty."""
    from epihindcast.api.suggestion import check_sheet_name
    from epihindcast.cli import screen, views

    check_sheet_name(out)
    result = epihindcast.load_result(results)
    chosen = epihindcast.suggest(
        result, budget, pool_size, target, dated=dated, exclude=exclude or (), places=places
    )
    screen.show(*views.next_tests(result, chosen, budget))
    if chosen.tests.height:
        chosen.write(out)
        screen.show(f"Wrote {out}. Fill in its results, put it in the study's folder, and reconstruct again.")


@reads_study
def validate(
    given: Given,
    out: Out = Path("validation"),
    replicates: Annotated[int, typer.Option(metavar="N", help="Outbreaks to simulate.")] = 100,
    method: Method = "posterior",
    per_week: Annotated[
        list[int] | None, typer.Option(metavar="N...", help="Also try testing this often.")
    ] = None,
    pool_size: Annotated[
        list[int] | None, typer.Option(metavar="N...", help="Also try everyone in pools of this size.")
    ] = None,
    true_sensitivity: Annotated[
        float | None, typer.Option(metavar="CHANCE", help="Of the simulated tests, whatever is assumed.")
    ] = None,
    true_specificity: Annotated[float | None, typer.Option(metavar="CHANCE", help="Likewise.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    cluster: Cluster = None,
    min_sweeps: MinSweeps = None,
    max_sweeps: MaxSweeps = None,
    time_limit: TimeLimit = None,
    level: Level = None,
    model: Model = None,
) -> None:
    """Check the answers on simulated outbreaks; compare schedules."""
    from epihindcast.api.validation import FILES
    from epihindcast.cli import screen, views
    from epihindcast.io.results import folder

    given.protect(folder.replaceable(out, "validation", FILES))
    with screen.working() as work:
        study = work.wait("Reading", given.load)
        found = work.wait(
            "Simulating",
            lambda: epihindcast.validate(
                study,
                method,
                seed,
                replicates=replicates,
                per_week=per_week or (),
                pool_size=pool_size or (),
                true_sensitivity=true_sensitivity,
                true_specificity=true_specificity,
                threads=threads,
                cluster=cluster,
                progress=work.progress,
                **stated(time_limit=time_limit, level=level, model=model),
                **stated(min_sweeps=min_sweeps, max_sweeps=max_sweeps),
            ),
        )
        found.write(out)
    screen.show(*views.verdicts(found), f"The tables are in {out}.")
