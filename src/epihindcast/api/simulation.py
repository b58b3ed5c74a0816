"""Outbreaks with a known truth, on a study's own network and testing schedule."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, overload

import numpy as np

from epihindcast import __version__, io
from epihindcast.api.reconstruction import Reconstruction, check_request
from epihindcast.errors import InputError
from epihindcast.io.results.folder import replaceable, replacing
from epihindcast.io.write import refuse_existing
from epihindcast.methods.run import Progress, Run, quiet
from epihindcast.metrics import squared_errors
from epihindcast.model.assumptions import Assumptions
from epihindcast.model.estimate import Estimate
from epihindcast.model.evidence import Evidence, Sites
from epihindcast.model.histories import Histories
from epihindcast.model.period import Period
from epihindcast.model.study import Study
from epihindcast.parallel import open_executor
from epihindcast.simulation import Simulator, simulate_study
from epihindcast.simulation.observation import findable

BATCH = 64
"""Replicates between reports of progress."""

Outcome = tuple[Assumptions, Histories, Period, Evidence]


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    study: Study
    """The same network, schedule and assumptions, with simulated evidence."""
    assumptions: Assumptions
    """The numbers that were drawn from the study's priors."""
    history: Histories
    run: dict[str, Any]

    @property
    def size(self) -> int:
        """The number of people infected."""
        return int(self.history.sizes[0])

    @cached_property
    def truth(self) -> Reconstruction:
        """What really happened, as a result whose probabilities are 0 and 1."""
        estimate = Estimate.of(self.history, self.study.population, self.study.period.days)
        found = findable(self.study.evidence, self.history.infections).astype(float)
        drawn = replace(self.study, assumptions=self.assumptions)
        return Reconstruction(drawn, replace(estimate, test_truth=found), self.run)

    def score(self, result: Reconstruction) -> dict[str, float]:
        """How close a reconstruction of this study came to the truth. docs/usage.md defines the figures."""
        if not isinstance(result, Reconstruction) or not result.study.people.equals(self.study.people):
            raise InputError("This isn't a result for these people.", "Reconstruct this simulation's study.")
        truth = self.truth
        real, people = truth.infections["p_infected"], result.infections
        chance, named = people["p_infected"], people["named"]
        days = truth.timeline.join(result.timeline, ["person", "date"], "full").fill_null(0.0)
        either = float(named.sum()) + self.size
        return {
            "infected": self.size,
            "estimate": result.summary["infected"]["estimate"],
            **squared_errors(chance.to_numpy(), real.to_numpy()),
            "f1": 2 * float(real.filter(named).sum()) / either if either else 1.0,
            "timeline_error": float(((days["p_infectious"] - days["p_infectious_right"]) ** 2).sum()),
        }

    def __repr__(self) -> str:
        return f"<Simulation: {self.size:,} of {self.study.population:,} people infected>"

    def write(self, folder: str | PathLike[str]) -> None:
        """A study folder that `load` reads, with the truth in `truth` inside it."""
        write_simulations([self], Path(folder).expanduser())


def write_simulations(simulations: list[Simulation], folder: Path, progress: Progress = quiet) -> None:
    """All or none. Several go in numbered folders."""
    count = len(simulations)
    if folder.is_dir() and not replaceable(folder, "simulation", ()):
        refuse_existing(folder)
    with replacing(folder, "simulation") as staging:
        for index, simulation in enumerate(simulations):
            progress("Writing", index / count)
            home = staging / str(index + 1).zfill(len(str(count))) if count > 1 else staging
            io.write_study(simulation.study, home)
            simulation.truth.write(home / "truth")


@overload
def simulate(study: Study, seed: int = ..., *, replicates: None = ..., **running: Any) -> Simulation: ...
@overload
def simulate(study: Study, seed: int = ..., *, replicates: int, **running: Any) -> list[Simulation]: ...
def simulate(  # type: ignore[misc]
    study: Study,
    seed: int = 0,
    *,
    replicates: int | None = None,
    threads: int | None = None,
    cluster: Any = None,
    progress: Progress = quiet,
) -> Simulation | list[Simulation]:
    """Draw the study's priors, run an outbreak, and observe it as the study observes its own.

    With `replicates`, a list. Each replicate depends on the seed and its own number alone.
    """
    check_request(study, seed)
    count = 1 if replicates is None else replicates
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"There can't be {replicates!r} replicates.", "Ask for 1 or more.")
    shared = study, Simulator(study)
    outcomes: list[Outcome] = []
    with open_executor(threads, cluster) as executor:
        run = Run(int(seed), executor)
        for first in range(0, count, BATCH):
            progress("Simulating", first / count)
            streams = [run.random(f"outbreak {number}") for number in range(first, min(first + BATCH, count))]
            outcomes += executor.map(_replicate, shared, streams)
    simulations = [
        Simulation(
            replace(study, period=period, evidence=replace(evidence, sites=study.evidence.sites)),
            drawn,
            truth,
            {"method": "simulation", "seed": int(seed), "replicate": number, "version": __version__},
        )
        for number, (drawn, truth, period, evidence) in enumerate(outcomes, 1)
    ]
    return simulations[0] if replicates is None else simulations


def _replicate(shared: tuple[Study, Simulator], rng: np.random.Generator) -> Outcome:
    """Leaves out what all replicates share, which a cluster would otherwise send back each time."""
    drawn, truth, study = simulate_study(shared[0], rng, shared[1])
    return drawn, truth, study.period, replace(study.evidence, sites=Sites())
