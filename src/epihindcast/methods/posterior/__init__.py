"""The default method: a Bayesian posterior over whole histories, by Markov chain Monte Carlo."""

from functools import reduce
from operator import add

import numpy as np

from epihindcast.errors import InputError
from epihindcast.methods.run import Run
from epihindcast.model.estimate import Estimate
from epihindcast.model.histories import Histories
from epihindcast.model.study import Study

from .diagnostics import ONE_START, Check, examine, misfits, standard_errors
from .ensemble import Ensemble
from .factors import order_of_tests
from .horizon import lengthened, long_enough, unfinished
from .problem import in_users_units
from .sample import Sample

CHAINS = 4
FEWEST_SWEEPS, MOST_SWEEPS = 128, 2048
LEAST_EFFORT, MOST_EFFORT = 20_000, 10_000_000
"""Moves of one person in each chain. Where sweeps are cheap, these allow more than the two above."""
NEARLY_THERE = 4
"""A run goes past the usual limit while it seems to need no more than so many times that."""
TINY = 10_000
"""Sweeps times people, at least: a handful of people can have precise figures for next to nothing."""


def posterior(study: Study, run: Run, min_sweeps: int = 0, max_sweeps: int | None = None) -> Estimate:
    """Sweep until the chains agree. The two options replace the usual limits on each chain's sweeps."""
    if max_sweeps is not None and max_sweeps < max(min_sweeps, FEWEST_SWEEPS):
        raise InputError(f"max_sweeps is {max_sweeps}.", f"Allow at least {max(min_sweeps, FEWEST_SWEEPS)}.")
    study = long_enough(study)
    while True:
        run.progress("Finding first histories", None)
        ensemble = Ensemble(study, run, CHAINS)
        if not unfinished(study, ensemble.first_look):
            samples, checks = _sample(study, ensemble, min_sweeps, max_sweeps)
            if not unfinished(study, samples):
                return _estimate(study, ensemble, samples, checks)
        study = lengthened(study, 2 * study.period.days)


def _sample(
    study: Study, ensemble: Ensemble, fewest: int, most: int | None
) -> tuple[list[Sample], list[Check]]:
    affordable = int(max(LEAST_EFFORT / ensemble.effort, TINY / study.population))
    usual = most or max(MOST_SWEEPS, int(MOST_EFFORT / ensemble.effort), fewest)
    most = most or NEARLY_THERE * usual
    goal, shortfall = min(max(FEWEST_SWEEPS, affordable, fewest), most), 3.0
    draws = max(FEWEST_SWEEPS, affordable, fewest // 8)  # a chain's evenly spaced draws: up to twice this
    while True:
        step = 1 << max((goal // draws).bit_length() - 1, 0)
        samples = ensemble.sweep_to(goal, step, expected=min(goal * shortfall, most))
        checks = examine(study, samples)
        shortfall = max(check.shortfall for check in checks)
        if shortfall <= 1 or (goal >= usual and goal * shortfall > most):
            return samples, checks
        goal = min(max(int(goal * np.clip(shortfall, 1.2, 1.5)), goal + 2 * affordable), most)


def _estimate(study: Study, ensemble: Ensemble, samples: list[Sample], checks: list[Check]) -> Estimate:
    share, even = 1 / sum(sample.weight for sample in samples), samples[0].even
    test_truth = np.empty(len(study.evidence.tests))
    test_truth[order_of_tests(study)] = sum(sample.found for sample in samples) * share
    learned = in_users_units(study, np.concatenate([sample.numbers[even] for sample in samples]))
    unsettled = {check.figure: check.doubt for check in checks if check.shortfall > 1}
    return Estimate(
        marginals=reduce(add, (sample.sums for sample in samples)) * share,
        draws=Histories.join([history for sample in samples for history in sample.kept.values()]),
        sizes=np.concatenate([sample.sizes[even] for sample in samples]),
        learned=learned,
        test_truth=test_truth,
        infected_error=standard_errors(np.stack([sample.marginals.infected for sample in samples])),
        doubts=(*misfits(study, learned), *unsettled.values(), *[ONE_START] * (ensemble.starts == 1)),
        figures={"chains": len(samples), "sweeps": ensemble.swept},
    )
