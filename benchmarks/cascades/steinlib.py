"""The search and the bounds of `mle` on SteinLib's wire-routing instances, against their published optima."""

from functools import cache
from math import inf
from time import perf_counter

import numpy as np
import polars as pl

from benchmarks.cascades.common import gather, show, timed
from benchmarks.driver import shared
from epihindcast.methods.cascade.exact import Solver, compile_kernels
from epihindcast.methods.cascade.graph import ROOT, Arcs, Pairs, assemble
from epihindcast.methods.cascade.shaping import anchored

PROOF_LIMIT = 1


@cache
def read(file):
    """A group is a terminal's neighbours, and the tree may start anywhere."""
    lines = [line.split() for line in (shared("data/steinlib-wrp") / file).read_text().splitlines() if line]
    edges = np.array([line[1:] for line in lines if line[0] == "E"], int)
    terminals = np.sort([int(line[1]) for line in lines if line[0] == "T"])
    tail, head, weight = np.r_[edges, edges[:, [1, 0, 2]]].T
    ending, size = np.isin(tail, terminals), tail.max() + 1
    membership = np.searchsorted(terminals, tail[ending]), head[ending]
    inner, nodes = ~ending & ~np.isin(head, terminals), np.unique(membership[1])
    columns = np.r_[nodes * ROOT, tail[inner]], np.r_[nodes, head[inner]], np.r_[nodes * 0, weight[inner]]
    arcs, none = Arcs(*columns, np.arange(len(columns[0]))), Pairs(tail[:0], tail[:0], np.empty(0))
    stake = np.full(len(terminals), inf)
    return assemble(np.arange(size) - 1, np.zeros(size), arcs, membership, stake, none, size, True, 0)


def measure(file, optimum):
    graph = anchored(read(file))
    compile_kernels(graph)
    solver = Solver(graph, np.random.default_rng(0), inf)
    solver.offer(graph, graph.leaving.at(ROOT)[:1])  # compiles the rest
    _, seconds = timed(solver.search, graph, solver.tree)
    found, solver.deadline = solver.cost, perf_counter() + PROOF_LIMIT
    solver.prove(graph)
    bound = min(solver.bound, solver.cost)
    assert solver.cost >= optimum
    return [{"excess": found / optimum - 1, "seconds": seconds, "bound": bound / optimum}]


def run():
    optima = pl.read_csv(shared("data/steinlib-wrp") / "optima.csv")
    table = gather(measure, optima.select("file", "opt_minus_big_m").rows()).select(
        instances=pl.len(),
        at_optimum=(pl.col("excess") < 1e-9).sum(),
        mean_excess_percent=100 * pl.col("excess").mean(),
        worst_excess_percent=100 * pl.col("excess").max(),
        slowest_s=pl.col("seconds").max(),
        lowest_bound=pl.col("bound").min(),
        highest_bound=pl.col("bound").max(),
    )
    show(table)
    figures = table.row(0, named=True)
    return {
        "within 1% on average": figures["mean_excess_percent"] <= 1,
        "under a second each": figures["slowest_s"] < 1,
        "no bound above an optimum": figures["highest_bound"] <= 1 + 1e-9,
    }
