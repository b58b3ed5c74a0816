"""The commands: each a thin layer over the library."""

from pathlib import Path
from typing import Annotated

import typer

import epihindcast
from epihindcast.cli import advice, training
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
from epihindcast.errors import InputError

# Plain help is quicker to print, and plain tracebacks show none of the user's data.
app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)

FLAGS = 'Flags override study.toml. A CHANCE or DAYS is exact, or "learn". A flag marked ... repeats.'


def print_version(wanted: bool) -> None:
    if wanted:
        print(f"epihindcast {epihindcast.__version__}")
        raise typer.Exit


@app.callback()
def about(
    version: Annotated[
        bool, typer.Option("--version", callback=print_version, help="Show the version.")
    ] = False,
) -> None:
    """Reconstruct an outbreak on a contact network: who was infected, when, and by whom."""


@app.command()
def demo(out: Out = Path("epihindcast-demo"), seed: Seed = 0, threads: Threads = None) -> None:
    """Reconstruct a made-up campus outbreak, beside its truth."""
    from epihindcast.api.demo import campus_outbreak
    from epihindcast.cli import screen, views

    with screen.working() as work:
        outbreak = work.wait("Making up an outbreak", lambda: campus_outbreak(seed))
        outbreak.write(out / "study")
        study = epihindcast.load(out / "study")
        result = work.wait(
            "Reconstructing",
            lambda: epihindcast.reconstruct(study, seed=seed, threads=threads, progress=work.progress),
        )
        result.write(out / "results", report=True)
    screen.show(*views.beside_truth(result, outbreak.truth))
    screen.show(f"The study is in {out / 'study'}, and the results are in {out / 'results'}.")
    screen.show(f"Open {out / 'results/report.html'}.")


@app.command()
def init(path: Annotated[Path, typer.Argument(help="A new folder, or a name ending in .xlsx.")]) -> None:
    """Write a small, commented study to start from."""
    from epihindcast.cli import screen
    from epihindcast.io import write_template
    from epihindcast.io.results.folder import refusals_explained

    with refusals_explained(path):
        write_template(path)
    screen.show(f"Wrote {path}. Put your own rows in its tables, then run `epihindcast check` on it.")


@app.command(epilog=FLAGS)
@reads_study
def check(given: Given) -> None:
    """Account for a study's rows, and list all its problems."""
    from epihindcast import io
    from epihindcast.cli import BAD_INPUT, screen, views

    with screen.working(compiles=False) as work:
        found = work.wait("Reading", lambda: io.check(given.path, **given.overrides))
    screen.show(*views.accounting(found))
    raise typer.Exit(BAD_INPUT if found.problems else 0)


@app.command(epilog=FLAGS)
@reads_study
def reconstruct(
    given: Given,
    out: Out = Path("results"),
    method: Method = "posterior",
    export: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FORMAT...",
            help="Also write excel, parquet, graphml, microbetrace, epicontacts or rankings.",
        ),
    ] = None,
    report: Annotated[bool, typer.Option(help="Whether to write report.html.")] = True,
    pseudonymise: Annotated[
        bool, typer.Option("--pseudonymise", help="Replace ids in the results with random names.")
    ] = False,
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Pseudonymise with this key. By default, FOLDER-key.csv."),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    cluster: Cluster = None,
    min_sweeps: MinSweeps = None,
    max_sweeps: MaxSweeps = None,
    time_limit: TimeLimit = None,
    level: Level = None,
    model: Model = None,
) -> None:
    """Work out who was infected, when and by whom."""
    from epihindcast.api.reconstruction import FILES, REPORT
    from epihindcast.cli import screen, views
    from epihindcast.io.results import exports, folder, pseudonyms

    # A mistake in where or how to write shouldn't cost a whole run.
    exports.chosen(export or ())
    given.protect(folder.replaceable(out, "results", FILES))
    if pseudonymise and key is None:
        key = Path(f"{out.resolve()}-key.csv")
    if key is not None:
        pseudonyms.read_key(key, out)
    options = stated(threads=threads, cluster=cluster, time_limit=time_limit, level=level, model=model)
    options |= stated(min_sweeps=min_sweeps, max_sweeps=max_sweeps)
    with screen.working() as work:
        study = work.wait("Reading", given.load)
        result = work.wait(
            "Reconstructing",
            lambda: epihindcast.reconstruct(study, method, seed, progress=work.progress, **options),
        )
        work.progress("Writing", None)
        result.write(out, export or (), report=report, pseudonymise=key)
    screen.show(*views.summary(result), f"The results are in {out}." + f" Open {out / REPORT}." * report)
    if key is not None:
        screen.show(f"They have pseudonyms in place of the ids above. Don't share the key, {key}.")


app.command()(advice.suggest)
app.command(epilog=FLAGS)(advice.validate)
app.command(epilog=FLAGS)(training.train)


@app.command(epilog=FLAGS)
@reads_study
def simulate(
    given: Given,
    out: Out = Path("simulated"),
    replicates: Annotated[int, typer.Option(metavar="N", help="Several go in numbered folders.")] = 1,
    seed: Seed = 0,
    threads: Threads = None,
    cluster: Cluster = None,
) -> None:
    """Write a study with simulated evidence, and its truth."""
    from epihindcast.api.simulation import write_simulations
    from epihindcast.cli import screen, views
    from epihindcast.io.results import folder

    if given.path and given.path.resolve().is_relative_to(out.resolve()):
        raise InputError("It holds the study that is being read.", "Choose another --out.", str(out))
    given.protect(folder.replaceable(out, "simulation", ()))
    with screen.working() as work:
        study = work.wait("Reading", given.load)
        simulations = work.wait(
            "Simulating",
            lambda: epihindcast.simulate(
                study, seed, replicates=replicates, threads=threads, cluster=cluster, progress=work.progress
            ),
        )
        write_simulations(simulations, out, work.progress)
    screen.show(*views.sizes(simulations), f"Wrote {out}. Each study's truth is in its folder `truth`.")
