"""Sets of arcs that a tree must cross to touch a group, found where a fractional tree doesn't."""

from math import inf
from typing import NamedTuple

import numpy as np

from epihindcast.accelerate import kernel, routine
from epihindcast.methods.cascade.clock import seconds_left
from epihindcast.methods.cascade.graph import ROOT, Graph, Lists, listed
from epihindcast.methods.cascade.paths import Search

VIOLATION = 1e-4
TRICKLE = 1e-7
CREEP = 0.02
"""Added to every capacity, so that among tight cuts the narrow ones are found. They make a far faster LP."""
BATCH = 5_000_000
"""Arcs times groups, between looks at the clock."""


class Cuts(NamedTuple):
    group: np.ndarray
    starts: np.ndarray
    arcs: np.ndarray
    found: np.ndarray

    @staticmethod
    def room_for(graph: Graph) -> "Cuts":
        rows, entries = 100 * len(graph.stake), 200_000 + 2 * len(graph.arcs.tail)
        starts, found = np.zeros(rows + 1, np.int64), np.zeros(1, np.int64)
        return Cuts(np.empty(rows, np.int32), starts, np.empty(entries, np.int32), found)


@routine
def record(cuts: Cuts, group: int, arcs: np.ndarray) -> None:
    """Keep a cut, if there is room."""
    row = cuts.found[0]
    start = cuts.starts[row]
    if row < len(cuts.group) and start + len(arcs) <= len(cuts.arcs):
        for place in range(len(arcs)):
            cuts.arcs[start + place] = arcs[place]
        cuts.group[row], cuts.starts[row + 1], cuts.found[0] = group, start + len(arcs), row + 1


class Flow(NamedTuple):
    """Flow is traced backwards from a group. Step 2a goes against arc a, and step 2a + 1 undoes that."""

    steps: Lists
    """From each node, those that lead towards the root first."""
    to: np.ndarray
    spare: np.ndarray
    seen: np.ndarray
    cursor: np.ndarray
    path: np.ndarray
    cut: np.ndarray


def violated_cuts(graph: Graph, used: np.ndarray, needed: np.ndarray, deadline: float) -> Cuts:
    """Where less than `needed` can flow to a group, if each arc carries as much as it is `used`."""
    ends = np.column_stack([graph.arcs.tail, graph.arcs.head])
    to, start = ends.ravel(), ends[:, ::-1].ravel()
    order = np.argsort(Search.over(graph, 1.2 - np.minimum(used, 1)).distances()[to], kind="stable")
    seen, cursor, path = (np.zeros(graph.size, kind) for kind in (bool, np.int64, np.int32))
    flow = Flow(
        Lists.of(start[order], graph.size, order), to, np.empty(len(to)), seen, cursor, path, to.copy()
    )
    cuts, wanted = Cuts.room_for(graph), np.flatnonzero(needed > VIOLATION)
    for creep in (CREEP, 0.0):
        for groups in np.array_split(wanted, 1 + len(wanted) * len(used) // BATCH):
            _separate(graph, groups, used, needed, creep, flow, cuts)
            seconds_left(deadline)
        if cuts.found[0]:
            break
    return cuts


@kernel
def _separate(
    graph: Graph,
    groups: np.ndarray,
    used: np.ndarray,
    needed: np.ndarray,
    creep: float,
    flow: Flow,
    cuts: Cuts,
) -> None:
    for group in groups:
        for arc in range(len(used)):
            flow.spare[2 * arc], flow.spare[2 * arc + 1] = used[arc], 0.0
        missing = _fill(listed(graph.members, group), needed[group], flow)
        # Creep comes second, as most of the flow takes far fewer paths without it.
        for arc in range(len(used)):
            flow.spare[2 * arc] += creep
        if _fill(listed(graph.members, group), missing, flow) > VIOLATION:
            width = 0
            for arc in range(len(used)):
                if flow.seen[graph.arcs.head[arc]] and not flow.seen[graph.arcs.tail[arc]]:
                    flow.cut[width] = arc
                    width += 1
            record(cuts, group, flow.cut[:width])


@routine
def _fill(members: np.ndarray, missing: float, flow: Flow) -> float:
    """Send what flow can be sent, and return what is still missing. If any is, `seen` is the group's side.

    A pass is one depth-first search that takes every path it meets. The last pass meets none.
    """
    before = inf
    while VIOLATION < missing < before:
        before = missing
        for node in range(len(flow.seen)):
            flow.seen[node], flow.cursor[node] = False, flow.steps.starts[node]
        for member in members:
            flow.seen[member] = True
        for member in members:
            length = 0
            while length >= 0 and missing > VIOLATION:
                node = flow.to[flow.path[length - 1]] if length else member
                if node == ROOT:
                    amount = missing
                    for step in flow.path[:length]:
                        amount = min(amount, flow.spare[step])
                    for step in flow.path[:length]:
                        flow.spare[step] -= amount
                        flow.spare[step ^ 1] += amount
                        flow.seen[flow.to[step]] = False
                    missing, length = missing - amount, 0
                    continue
                length -= 1
                for place in range(flow.cursor[node], flow.steps.starts[node + 1]):
                    step, flow.cursor[node] = flow.steps.items[place], place
                    if flow.spare[step] > TRICKLE and not flow.seen[flow.to[step]]:
                        flow.path[length + 1], flow.seen[flow.to[step]] = step, True
                        length += 2
                        break
    return missing
