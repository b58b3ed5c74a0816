"""Each method as a function from puzzles to their timelines, trained on one graph's outbreaks."""

from dataclasses import replace

import numpy as np

import epihindcast
from benchmarks.demixing.baselines import BASELINES
from epihindcast.methods.neural.lessons import Lessons
from epihindcast.methods.neural.remit import Remit
from epihindcast.methods.neural.training import Training, predict, trained
from epihindcast.methods.run import Run

METHODS = (*BASELINES, "ddmix", "lookup", "learned", "posterior")
HELD_OUT = 128
"""The paper holds out 1,000."""
TESTED, SAMPLED = 1000, 30
LOOKED_UP, LEARNED_EPOCHS = 1000, 3


def lessons_on(method, setting, contacts, seed):
    people, rng = contacts.shape[0], np.random.default_rng([seed, 1])
    remit = Remit(method, setting.days, 0, setting.dated, False, (people, people), (0, people), None)
    stock = []

    def draw(count, rng):
        if len(stock) < count:
            stock.extend(setting.outbreaks(contacts, max(count, 200), rng))
        return [stock.pop() for _ in range(count)]

    return Lessons(remit, draw, setting.outbreaks(contacts, HELD_OUT, rng), (people, contacts.nnz))


def to_test(method, puzzles, options):
    return puzzles[: options.outbreaks or (SAMPLED if method == "posterior" else TESTED)]


def fit(method, setting, contacts, seed, epochs=None, outbreaks=100):
    """`outbreaks` is how many the paper's own networks learn from."""
    rng = np.random.default_rng([seed, 2])
    if method == "lookup":
        return lookup(setting.outbreaks(contacts, LOOKED_UP, rng))
    if method == "posterior":
        return lambda puzzles: np.array([timeline(posterior(setting, puzzle)) for puzzle in puzzles])
    lessons = lessons_on(method, setting, contacts, seed)
    network = BASELINES[method](contacts.shape[0], setting.days, rng) if method in BASELINES else None
    if method == "learned":
        begun = Training.begin(lessons, seed, epochs or LEARNED_EPOCHS)
    else:
        begun = Training.begin(lessons, seed, epochs, network)
        begun = replace(begun, steps=outbreaks // begun.best.recipe.batch)
    best = trained(begun, lessons, Run(seed, None)).best
    return lambda puzzles: np.array(list(predict(best, puzzles, np.random.default_rng(seed))))


def lookup(solved):
    """The mean timeline of those with the same duration."""
    duration, truth = np.concatenate([p.duration for p in solved]), np.concatenate([p.truth for p in solved])
    days = truth.shape[1]
    table = np.array(
        [truth[duration == d].mean(0) if d in duration else [d / days] * days for d in range(days + 1)]
    )
    return lambda puzzles: np.array([table[puzzle.duration] for puzzle in puzzles])


def posterior(setting, puzzle):
    return epihindcast.reconstruct(setting.study(puzzle))


def timeline(result):
    return result.estimate.marginals.infectious(np.arange(result.study.population))


def truths(puzzles):
    return np.array([puzzle.truth for puzzle in puzzles])
