"""The time that `approx-cascade` takes from a loaded study to its estimate, and its peak memory."""

import resource
from statistics import median

import networkx as nx
import numpy as np
import polars as pl

import epihindcast
from benchmarks import driver
from benchmarks.cascades import common
from benchmarks.cascades.common import CASCADE, gather, show, solve, tested, timed

PEOPLE, POSITIVE = 100_000, 1000


def small():
    studies = [common.scorecard_case("pooled-ba", seed)[1] for seed in range(30)]
    seconds = [median(timed(solve, study, "approx-cascade")[1] for _ in range(5)) for study in studies]
    return [
        {
            "median_ms": 1000 * median(seconds),
            "mean_ms": 1000 * np.mean(seconds),
            "most_ms": 1000 * max(seconds),
        }
    ]


def large(negatives):
    """Without the negative pools nobody is cleared, and the whole network has to be searched."""
    rng, graph = np.random.default_rng(0), nx.barabasi_albert_graph(PEOPLE, 3, seed=0)
    study = epihindcast.load(contacts=graph, transmission=0.058, source="0", **CASCADE)
    del graph
    pools = common.random_pools(PEOPLE, 0.9, 5, rng)
    for drawn, truth in common.outbreaks(study, rng):
        if (positive := truth[pools].any(axis=1)).sum() >= POSITIVE:
            study = drawn
            break
    kept = np.r_[np.flatnonzero(positive)[:POSITIVE], np.flatnonzero(~positive & negatives)]
    solve(tested(study, pools[kept[:2]], [True, True]), "approx-cascade")
    estimate, seconds = timed(solve, tested(study, pools[kept], positive[kept]), "approx-cascade")
    row = {"negative_pools": len(kept) - POSITIVE, "in_tree": estimate.sizes[0], "seconds": seconds}
    return [row | {"peak_gib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20}]


def run():
    table = pl.concat(gather(large, [(negatives,)], 1) for negatives in (True, False))
    show(table)
    targets = {"100,000 in 20 s and 2 GiB": table["seconds"].max() <= 20 and table["peak_gib"].max() <= 2}
    try:
        table = pl.DataFrame(small())
    except driver.Absent as absent:
        print(f"Skipped pooled-ba: {absent} is absent.")
        return targets
    show(table)
    return targets | {"pooled-ba in 5 ms": table["median_ms"][0] <= 5}
