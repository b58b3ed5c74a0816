"""A lower bound by Wong's dual ascent, and the arcs that it rules out."""

from math import inf
from time import perf_counter
from typing import NamedTuple

import numpy as np

from epihindcast.accelerate import kernel
from epihindcast.methods.cascade.cuts import Cuts, record
from epihindcast.methods.cascade.graph import ROOT, Graph, listed
from epihindcast.methods.cascade.paths import Heap, Search, pop, push

BATCH = 20_000_000
"""Arcs looked at between looks at the clock."""
SATURATED = 1e-12


class Ascent(NamedTuple):
    bound: float
    reduced: np.ndarray
    """A tree costs at least the bound plus these weights."""
    cuts: Cuts


def ascend(graph: Graph, likely: np.ndarray, ceiling: float, deadline: float) -> Ascent:
    """`likely` marks the people in a good tree, and `ceiling` is its cost. One batch runs in any case."""
    arcs, (a, b, refund) = graph.arcs, graph.pairs
    # Paying a refund to either end, whether or not the other is infected, can only lower a cost.
    # It does so least when paid to the end that is seldom infected.
    share = 0.5 + 0.5 * (likely[b].astype(float) - likely[a])
    refunds = np.bincount(np.r_[a, b], np.r_[refund * share, refund * (1 - share)], graph.people)
    # The stake on touching a group is spread over its members.
    fines = (np.maximum(-graph.stake, 0) / np.maximum(graph.members.sizes, 1))[graph.members.owners]
    extra = np.bincount(graph.members.items, fines, graph.size) - np.append(0, refunds[graph.person[1:]])
    reduced = np.maximum(arcs.weight + extra[arcs.head], 0)
    # A toll on introductions, returned once, keeps a second one from paying.
    entries = graph.leaving.at(ROOT)
    toll = ceiling - graph.base if graph.lone and len(entries) > 1 else 0.0
    reduced[entries] += toll

    heap, cuts, left = Heap.empty(len(graph.stake)), Cuts.room_for(graph), np.maximum(graph.stake, 0)
    wanted = np.flatnonzero(left)
    heap.items[: len(wanted)], heap.slot[wanted], heap.size[0] = wanted, np.arange(len(wanted)), len(wanted)
    heap.key[:] = 0
    seen, queue = np.zeros(graph.size, bool), np.empty(graph.size, np.int32)
    raised, cut = 0.0, np.empty(len(reduced), np.int32)
    while heap.size[0]:
        raised += _raise(graph, reduced, left, heap, seen, queue, cut, cuts)
        if perf_counter() > deadline:
            break
    spare = reduced[entries].min(initial=inf) if graph.lone else 0.0
    reduced[entries] -= spare if spare < inf else 0.0
    return Ascent(graph.base + raised + spare - toll, reduced, cuts)


def hopeless(graph: Graph, reduced: np.ndarray, slack: float) -> np.ndarray:
    """The arcs on no path from the root to a wanted group that is shorter than the slack."""
    ends = np.unique(graph.members.items[graph.stake[graph.members.owners] > 0])
    before = Search.over(graph, reduced).distances()
    after = Search.over(graph, reduced, backwards=True).distances(ends)
    alone = graph.lone & (graph.arcs.tail == ROOT) & (graph.stake < inf).all()  # a source who infects nobody
    return before[graph.arcs.tail] + reduced + np.where(alone, 0, after[graph.arcs.head]) >= slack


@kernel
def _raise(
    graph: Graph,
    reduced: np.ndarray,
    left: np.ndarray,
    heap: Heap,
    seen: np.ndarray,
    queue: np.ndarray,
    cut: np.ndarray,
    cuts: Cuts,
) -> float:
    """Some arc must enter the nodes that reach a group for free: charge them all. Narrow cuts go first."""
    raised, work, tail = 0.0, 0, graph.arcs.tail
    while heap.size[0] and work < BATCH:
        group, count, front, width = pop(heap), 0, 0, 0
        for node in listed(graph.members, group):
            queue[count], seen[node] = node, True
            count += 1
        while front < count and not seen[ROOT]:
            for arc in listed(graph.entering, queue[front]):
                work += 1
                if seen[tail[arc]]:
                    continue
                if reduced[arc] <= SATURATED:
                    queue[count], seen[tail[arc]] = tail[arc], True
                    count += 1
                else:
                    cut[width] = arc
                    width += 1
            front += 1
        joined, kept, rise = seen[ROOT], 0, left[group]
        for arc in cut[:width]:
            if not seen[tail[arc]]:
                cut[kept], rise = arc, min(rise, reduced[arc])
                kept += 1
        for node in queue[:count]:
            seen[node] = False
        if joined:
            continue
        if rise == inf:
            heap.size[0] = 0
            return inf
        if not heap.size[0] or kept <= 1.25 * heap.key[heap.items[0]]:
            for arc in cut[:kept]:
                reduced[arc] -= rise
            left[group] -= rise
            raised += rise
            record(cuts, group, cut[:kept])
        if left[group] > 0:
            push(heap, group, float(kept))
    return raised
