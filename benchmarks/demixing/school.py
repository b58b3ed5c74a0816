"""Section IV-C: the source's class, and super-spreaders, on a primary school's contacts.

Data: Stehlé et al. 2011 and Gemmetto et al. 2014, sociopatterns.org. Day 1 trains and day 2 tests.
"""

from dataclasses import replace

import networkx as nx
import numpy as np
import polars as pl

from benchmarks.demixing.baselines import ONE_SIZE
from benchmarks.demixing.contenders import TESTED, fit, posterior, to_test
from benchmarks.demixing.data import Setting, heading, matrix, row
from benchmarks.driver import shared
from epihindcast.io.results import rankings
from epihindcast.metrics import Timelines, s_scores, source_scores

PUBLISHED_S_ERROR = {10: 0.047, 20: 0.094}
TOP = (1, 3, 5)
TRAINED_ON = 1500
NIGHT = 90_000
"""In the data's seconds."""


def pupils(records):
    """Joined where more than five records have them together. Returns their contacts and their classes."""
    classes = dict(sorted(records.select("a", "class_a").rows() + records.select("b", "class_b").rows()))
    graph = nx.empty_graph(classes)
    graph.add_edges_from(records.group_by("a", "b").len().filter(pl.col("len") > 5).select("a", "b").rows())
    return matrix(graph), np.unique(list(classes.values()), return_inverse=True)[1]


def both_days():
    """The paper trains on 116 pupils without saying which. The five B classes have that many on day 1."""
    records = pl.read_csv(
        shared("data/primary-school/primaryschool.csv.gz"),
        separator="\t",
        has_header=False,
        new_columns=["second", "a", "b", "class_a", "class_b"],
    ).filter(pl.col("class_a") != "Teachers", pl.col("class_b") != "Teachers")
    first, in_b = pl.col("second") < NIGHT, pl.all_horizontal(pl.col("class_a", "class_b").str.ends_with("B"))
    return pupils(records.filter(first, in_b)), pupils(records.filter(~first))


def answers(method, setting, puzzles, classes, home, options):
    """For each outbreak, a score for each class, and each person's s-score."""
    if method == "posterior":
        for puzzle in puzzles:
            result = posterior(setting, puzzle)
            study = replace(result.study, people=result.study.people.with_columns(group=pl.Series(classes)))
            groups, people = (
                rankings.source_groups(study, result.estimate),
                rankings.spreaders(study, result.estimate),
            )
            yield groups.sort("group")["p_first"].to_numpy(), people.sort("person")["s_score"].to_numpy()
    else:
        for chance in fit(method, setting, home, 0, options.epochs, TRAINED_ON)(puzzles):
            timeline = Timelines.of(chance)
            yield source_scores(timeline, classes), s_scores(timeline, puzzles[0].contacts)


def found(scores, right, top):
    """The chance that the right class is in the top, with ties broken at random."""
    return np.clip((top - np.sum(scores > scores[right])) / np.sum(scores == scores[right]), 0, 1)


def run(options):
    (home, _), (contacts, classes) = both_days()
    targets = {}
    print(f"{home.shape[0]} pupils to train on, and {len(classes)} to test on.\n")
    heading("method", "days", "outbreaks", *(f"top {top}" for top in TOP), "s-score MSE")
    for days in (20, 10):
        setting = Setting(days=days, dated=0.3 if options.dated is None else options.dated)
        puzzles = setting.outbreaks(contacts, TESTED, np.random.default_rng(days))
        real = np.array([s_scores(Timelines.of(puzzle.truth), contacts) for puzzle in puzzles])
        source = [classes[puzzle.truth[:, 0].argmax()] for puzzle in puzzles]
        degree = contacts.sum(axis=1) / (len(classes) - 1)
        row("degree", days, TESTED, "", "", "", float(np.mean((real - degree) ** 2)))
        for method in (method for method in options.methods if method not in ONE_SIZE):
            some = to_test(method, puzzles, options)
            scores, spread = zip(*answers(method, setting, some, classes, home, options), strict=True)
            hits = [
                float(np.mean([found(*pair, top) for pair in zip(scores, source, strict=False)]))
                for top in TOP
            ]
            error = float(np.mean((real[: len(some)] - spread) ** 2))
            row(method, days, len(some), *hits, error)
            if method == "posterior":
                targets[f"the s-score over {days} days"] = error < PUBLISHED_S_ERROR[days]
                targets |= {"the source's class": hits[0] >= 0.9} if days == 20 else {}
    return targets
