"""Sections IV-A and IV-B: train on one graph, and test on another. Each table is printed with MSEs."""

from argparse import Namespace
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from benchmarks.demixing.baselines import ONE_SIZE
from benchmarks.demixing.contenders import TESTED, fit, to_test, truths
from benchmarks.demixing.data import DEATH, GRAPHS, Setting, heading, matrix, row
from epihindcast.metrics import best_threshold, timeline_scores

REFERENCE = {("RG", 20): 0.174, ("RG", 10): 0.117, ("WS", 20): 0.137}
"""Of the authors' code, rerun on SIRS. Each is higher than the published figure."""
PAPERS_REPEATS = 9
"""One is too few to judge by, as WS graphs differ widely in their few shortcuts."""
KINDS = ("BA", "ER", "WS", "SB")


def graph_of(graph, seed):
    kind, *arguments = graph
    return matrix(GRAPHS[kind](*arguments, seed=seed))


@cache
def fitted(method, setting, graph, repeat, epochs):
    return fit(method, setting, graph_of(graph, 2 * repeat), repeat, epochs)


def tested(method, setting, trained_on, tested_on, repeat, options):
    rng = np.random.default_rng([repeat, 3])
    puzzles = to_test(method, setting.outbreaks(graph_of(tested_on, 2 * repeat + 1), TESTED, rng), options)
    return truths(puzzles), fitted(method, setting, trained_on, repeat, options.epochs)(puzzles)


def error(method, setting, trained_on, tested_on, options):
    if method in ONE_SIZE and graph_of(tested_on, 0).shape != graph_of(trained_on, 0).shape:
        return ""
    setting = replace(setting, dated=options.dated or 0)
    pairs = (
        tested(method, setting, trained_on, tested_on, repeat, options) for repeat in range(options.repeats)
    )
    return float(np.mean([np.mean((truth - chance) ** 2) for truth, chance in pairs]))


def table(columns, options):
    """Each column is a title, a setting, and the graphs to train and to test on."""
    heading("method", *(title for title, *_ in columns))
    for method in options.methods:
        row(method, *(error(method, *column[1:], options) for column in columns))


def published(options):
    """DDmix against the authors' code, then all five metrics of Figure 3 on RG, SIRS and 20 days."""
    targets, nine = {}, Namespace(**vars(options) | {"repeats": PAPERS_REPEATS})
    heading("SIRS", "ddmix", "the authors' code")
    for (kind, days), theirs in REFERENCE.items():
        ours = error("ddmix", Setting(days=days), (kind,), (kind,), nine)
        row(f"{kind}, {days} days", ours, theirs)
        targets[f"ddmix within 10% on {kind}, {days} days"] = ours <= 1.1 * theirs
    print()
    heading("method", "accuracy", "AUC", "F1", "FCS", "MSE")
    for method in options.methods:
        solved = Setting().outbreaks(graph_of(("RG",), 0), 100, np.random.default_rng(4))
        threshold = 0.5
        if method != "posterior":
            guess = fitted(method, Setting(), ("RG",), 0, options.epochs)
            threshold = best_threshold(truths(solved), guess(solved))
        row(
            method,
            *timeline_scores(*tested(method, Setting(), ("RG",), ("RG",), 0, options), threshold).values(),
        )
    return targets


def density(options):
    """Table II."""
    radii = {"baseline": 0.3, "denser": 0.35, "sparser": 0.25}
    for disease in DEATH:
        columns = [
            (f"{disease}, {name}, {days}", Setting(disease, days), ("RG",), ("RG", 100, radii[name]))
            for name, days in product(radii, (10, 20))
        ]
        table(columns, options)
        print()


def size(options):
    """Figure 4."""
    columns = [
        (f"{disease}, {people}", Setting(disease, 10), ("RG",), ("RG", people, 0.3 * (100 / people) ** 0.5))
        for disease, people in product(DEATH, (100, 200, 300, 400, 500))
    ]
    table(columns, options)


def rewiring(options):
    """Figure 5, at rewiring chances of our choosing."""
    cases = product(DEATH, (0.001, 0.01, 0.1, 1.0))
    table([(f"{disease}, {p}", Setting(disease), ("WS", p), ("WS", p)) for disease, p in cases], options)


def topology(options):
    """Table III."""
    table([(f"{d}, {kind}", Setting(d), (kind,), (kind,)) for d, kind in product(DEATH, KINDS)], options)


def unseen(options):
    """Table IV. The posterior isn't trained, so its row is that of Table III."""
    table([(f"{d}, {kind}", Setting(d), ("SB",), (kind,)) for d, kind in product(DEATH, KINDS)], options)
