"""How often `mle` proves its answer in 5 s on the scorecard's outbreaks, and how a plain MILP compares."""

from functools import cache

import numpy as np
import polars as pl

from benchmarks.cascades.common import gather, ids, scorecard_case, show, solve, timed
from benchmarks.cascades.plain import plain_milp
from benchmarks.driver import shared
from tests.cascade import oracle

SCENARIOS, SEEDS, LIMIT = ("pooled-ba", "pooled-ba-half", "pooled-er", "one-hop"), range(30), 5
PLAIN_SEEDS, PLAIN_LIMIT = range(10), 15
"""The plain MILP is slow, so it gets some of the outbreaks. A run that is stopped counts as that long."""


def puzzle_of(case):
    start, rate = case.settings["introductions"], case.settings["disease"]["transmission"]
    positive = case.tables["tests"]["result"] == "positive"
    pools = list(
        zip(case.tables["pools"]["person"].reshape(len(positive), -1).tolist(), positive, strict=True)
    )
    contacts = [(a, b, rate, False) for a, b in case.contacts.pairs.tolist()]
    source = int(start["source"]) if "source" in start else None
    deepest = case.truth.stage.shape[1] - 1
    return oracle.Puzzle(case.contacts.people, contacts, pools, source, start.get("initial"), deepest)


def checked_cost(puzzle, study, estimate):
    """By code that shares nothing with the solvers."""
    records, name = estimate.draws.infections, np.append(ids(study), oracle.OUTSIDE)
    cost = oracle.cost(puzzle, dict(zip(name[records["person"]], name[records["infector"]], strict=True)))
    assert abs(cost - estimate.figures["cost"]) < 1e-6
    return cost


@cache
def warm_up():
    solve(scorecard_case("pooled-ba", 100)[1], "mle")


def measure(name, seed):
    warm_up()
    case, study = scorecard_case(name, seed)
    puzzle, paper = puzzle_of(case), solve(study, "round-cascade" if name == "one-hop" else "approx-cascade")
    estimate, seconds = timed(solve, study, "mle", time_limit=LIMIT)
    cost, proven = checked_cost(puzzle, study, estimate), estimate.figures["optimal"] and seconds <= LIMIT
    row = {
        "scenario": name,
        "seed": seed,
        "seconds": seconds,
        "proven": proven,
        "gap": estimate.figures["gap"],
    }
    row |= {"excess": checked_cost(puzzle, study, paper) / cost - 1, "plain": None, "stopped": None}
    if seed in PLAIN_SEEDS and proven:
        optimum, seconds = timed(plain_milp, puzzle, PLAIN_LIMIT)
        assert optimum is None or abs(optimum - cost) < 1e-4
        row |= {"plain": min(seconds, PLAIN_LIMIT), "stopped": optimum is None}
    return [row]


def run():
    shared("scorecard")
    runs = gather(measure, [(name, seed) for name in SCENARIOS for seed in SEEDS])
    runs = pl.concat([runs, runs.with_columns(scenario=pl.lit("all"))])
    slow = pl.col("plain") > 1
    table = runs.group_by("scenario", maintain_order=True).agg(
        outbreaks=pl.len(),
        proven=pl.col("proven").sum(),
        median_s=pl.col("seconds").median(),
        worst_gap=pl.col("gap").max(),
        paper_excess=pl.col("excess").mean(),
        least_excess=pl.col("excess").min(),
        plain_over_1s=slow.sum(),
        plain_stopped=pl.col("stopped").sum(),
        plain_s=pl.col("plain").filter(slow).sum(),
        mle_s=pl.col("seconds").filter(slow).sum(),
    )
    show(table)
    total = table.row(-1, named=True)
    return {
        "90% proven": total["proven"] >= 0.9 * total["outbreaks"],
        "5 times faster than a plain MILP": total["plain_s"] >= 5 * total["mle_s"],
        "never costlier than the paper's method": total["least_excess"] >= -1e-9,
    }
