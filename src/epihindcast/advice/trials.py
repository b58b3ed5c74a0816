"""One trial of a method: simulate an outbreak, reconstruct it under each schedule, and score the answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from epihindcast import methods
from epihindcast.errors import InputError
from epihindcast.methods.run import Run
from epihindcast.metrics import best_f1_set, interval, squared_errors
from epihindcast.model.estimate import Estimate
from epihindcast.model.histories import OUTSIDE, Histories
from epihindcast.model.study import Study
from epihindcast.simulation import Simulator, simulate_study
from epihindcast.simulation.observation import observe

BANDS = (0.0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1.0)
"""Of the probability of infection."""
MOST_ATTEMPTS = 1000


@dataclass(frozen=True)
class Plan:
    studies: list[Study]
    """One for each schedule."""
    simulator: Simulator
    true_accuracy: dict[str, float]
    """The sensitivity or specificity of the simulated tests, where it isn't as the study assumes."""
    method: str
    options: dict[str, Any]
    seed: int


@dataclass(frozen=True)
class Score:
    figures: dict[str, Any]
    bands: np.ndarray
    """For each band: the people in it, the sum of their probabilities, and how many were infected."""


class InTurn:
    """An executor for a trial's own jobs, as the trials already fill the machines."""

    def map(self, job: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]) -> list[Any]:
        return [job(shared, item) for item in items]


def trial(plan: Plan, number: int) -> list[Score | InputError]:
    """Every schedule sees the same outbreak and the same reported cases. A method may refuse the evidence."""
    rng = Run(plan.seed, InTurn()).random(f"trial {number}")
    # Outbreaks are kept on their evidence and never on their truth, which leaves a posterior calibrated.
    for _ in range(MOST_ATTEMPTS):
        drawn, truth, seen = simulate_study(plan.studies[0], rng, plan.simulator)
        if seen.evidence.cases or not plan.studies[0].evidence.cases:
            break
    else:
        cause = f"The study has cases, but none of {MOST_ATTEMPTS:,} outbreaks simulated from it had any."
        raise InputError(cause, "Check `initial`, `daily` and `reported`.")
    run, scores = Run(int(rng.integers(2**31)), InTurn()), list[Score | InputError]()
    for study in plan.studies:
        tests = study.evidence.tests
        real: dict[str, Any] = {key: np.full(len(tests), value) for key, value in plan.true_accuracy.items()}
        schedule = replace(study.evidence, tests=replace(tests, **real))
        found = observe(schedule, truth, seen.period, drawn, run.random("tests")).tests.positive
        # The study keeps its own period: the length of a closed outbreak is part of the hidden truth.
        evidence = replace(seen.evidence, sites=study.evidence.sites, tests=replace(tests, positive=found))
        study = replace(study, evidence=evidence)
        try:
            scores.append(_score(study, methods.estimate(study, plan.method, run, **plan.options), truth))
        except InputError as refusal:
            scores.append(refusal)
    return scores


def _score(study: Study, estimate: Estimate, truth: Histories) -> Score:
    chance, firsts = np.clip(estimate.marginals.infected, 0, 1), truth.firsts
    infected = np.isin(np.arange(study.population), firsts["person"])
    unknown = ~study.known
    named = best_f1_set(chance, estimate.draws) & unknown
    low, high = interval(estimate.sizes)
    introduced = firsts["person"][firsts["infector"] == OUTSIDE]
    source = estimate.marginals.infector[:, [0]].toarray()[:, 0]
    figures = {
        "infected": len(firsts),
        "estimate": float(chance.sum()),
        "low": int(low),
        "high": int(high),
        **squared_errors(chance, infected),
        "source_found": bool(source.max() > 0 and source.argmax() in introduced) if len(firsts) else None,
        "undetected": int((infected & unknown).sum()),
        "undetected_found": int((infected & named).sum()),
        "wrongly_named": int((~infected & named).sum()),
        "converged": not estimate.doubts,
    }
    band = np.digitize(chance, BANDS[1:-1])
    return Score(
        figures, np.array([np.bincount(band, sums, len(BANDS) - 1) for sums in (None, chance, infected)])
    )
