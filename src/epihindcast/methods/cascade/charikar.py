"""The recursive greedy algorithm of Charikar et al. for directed Steiner trees, at levels 1 to 3.

A bunch is a path to a hub, and paths from there to some groups. Its density is its weight for each group.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from epihindcast.accelerate import kernel, routine
from epihindcast.errors import InputError
from epihindcast.methods.cascade.graph import NONE, ROOT, Graph, Lists
from epihindcast.methods.cascade.paths import Heap, Search, clear, explore, pop, push

TIE = 1e-9
WIDENING = 1.2
MOST_NODES_AT_LEVEL_THREE = 2000
"""It needs the distance between every two."""


class Nearby(NamedTuple):
    """The groups within some radius of each node, and how far each is."""

    groups: Lists
    distance: np.ndarray


class State(NamedTuple):
    graph: Graph
    down: Search
    up: Search
    lead: np.ndarray
    """The distance from the root to each node."""
    direct: np.ndarray
    """And to each group."""
    hub: np.ndarray
    """Of each group, once it is in a bunch."""
    span: np.ndarray
    """The distance to each group from its hub."""


def join_groups(graph: Graph, level: int) -> np.ndarray:
    """Arcs that join the root to every group."""
    source = graph.lone & (graph.arcs.tail == ROOT)
    weight = np.where(source, 0, graph.arcs.weight)  # every tree holds it
    down, up = Search.over(graph, weight), Search.over(graph, weight, backwards=True)
    lead = down.distances()
    if not len(graph.stake):
        return np.flatnonzero(source)
    if level == 1:
        ends = (graph.members.at(group) for group in range(len(graph.stake)))
        return np.array([arc for nodes in ends for arc in down.path(nodes[lead[nodes].argmin()])], int)

    direct = np.minimum.reduceat(lead[graph.members.items], graph.members.starts[:-1])
    hub, span = np.full(len(graph.stake), NONE, np.int32), np.zeros(len(graph.stake))
    arcs = (_level_two if level == 2 else _level_three)(State(graph, down, up, lead, direct, hub, span))
    for group, (node, radius) in enumerate(zip(hub.tolist(), span.tolist(), strict=True)):
        explore(up, graph.members.at(group), radius + TIE)
        arcs += up.path(node)
    return np.array(arcs, int)


def _level_two(state: State) -> list[int]:
    """No group lies further from its hub than its bunch's density, and densities only rise.

    So searches of a widening radius find the same bunches as full ones, in far less time and memory.
    """
    graph, down, up, lead, direct, hub, span = state
    heap, radius = Heap.empty(graph.size), float(direct.mean()) / 2
    while (hub == NONE).any():
        _gather(_nearby(graph, up, hub, np.minimum(direct, radius)), lead, inf, radius + TIE, heap, hub, span)
        radius = radius * WIDENING + TIE
    return [arc for node in np.unique(hub) for arc in down.path(node)]


def _level_three(state: State) -> list[int]:
    """Each round takes the path to a fork, and as many of level 2's bunches from there as pay for it."""
    graph, down, up, lead, direct, hub, span = state
    if graph.size - 1 > MOST_NODES_AT_LEVEL_THREE:
        cause = f"Level 3 takes a graph of {MOST_NODES_AT_LEVEL_THREE:,} nodes, not {graph.size - 1:,}."
        raise InputError(cause, "Use level 2, or the method mle.")
    nodes, heap, arcs = np.arange(graph.size, dtype=np.int32), Heap.empty(graph.size), []
    between = [down.distances(nodes[fork : fork + 1]) for fork in nodes]
    while (waiting := hub == NONE).any():
        best = float(direct[waiting].min()) + 2 * TIE
        nearby, chosen = _nearby(graph, up, hub, np.full(len(hub), best)), (0, hub, span)
        for fork in np.flatnonzero(lead < best * waiting.sum()).tolist():
            tried = hub.copy(), span.copy()
            density = _gather(nearby, between[fork], lead[fork], best, heap, *tried)
            if density < best - TIE:
                best, chosen = density, (fork, *tried)
        fork, hub[:], span[:] = chosen
        for start, ends in ((0, [fork]), (fork, hub[waiting & (hub != NONE)])):
            down.distances(nodes[start : start + 1])
            arcs += [arc for end in ends for arc in down.path(end)]
    return arcs


def _nearby(graph: Graph, up: Search, hub: np.ndarray, radius: np.ndarray) -> Nearby:
    """For the groups that have no hub yet."""
    waiting, nodes, distances = np.flatnonzero(hub == NONE).astype(np.int32), [], []
    for group in waiting.tolist():
        count = explore(up, graph.members.at(group), radius[group] + TIE)
        nodes.append(up.reached[:count].copy())
        distances.append(up.distance[:count].copy())
    starts, order = Lists.of(np.concatenate(nodes), graph.size)
    groups = np.repeat(waiting, [len(ball) for ball in nodes])[order]
    return Nearby(Lists(starts, groups), np.concatenate(distances)[order])


@routine
def _density(nearby: Nearby, node: int, lead: float, hub: np.ndarray) -> float:
    """Of the best bunch at a node: drop the groups that are further than the density, until none is."""
    density = inf
    while True:
        weight, count = lead, 0
        for entry in range(nearby.groups.starts[node], nearby.groups.starts[node + 1]):
            if nearby.distance[entry] <= density + TIE and hub[nearby.groups.items[entry]] == NONE:
                weight, count = weight + nearby.distance[entry], count + 1
        if count == 0 or weight / count >= density:
            return density
        density = weight / count


@kernel
def _gather(
    nearby: Nearby,
    lead: np.ndarray,
    trunk: float,
    limit: float,
    heap: Heap,
    hub: np.ndarray,
    span: np.ndarray,
) -> float:
    """Take the best bunch again and again, while it is within `limit` and lowers the density of the whole.

    The whole includes a trunk of the given weight. Notes each group's hub and its distance from there.
    """
    clear(heap)
    for node in range(len(lead)):
        density = _density(nearby, node, lead[node], hub)
        if density <= limit:
            push(heap, node, density)
    weight, count, overall = trunk, 0, inf
    while heap.size[0]:
        node = pop(heap)
        density = _density(nearby, node, lead[node], hub)
        if density <= heap.key[node] + TIE:
            if density >= overall:
                break
            for entry in range(nearby.groups.starts[node], nearby.groups.starts[node + 1]):
                group = nearby.groups.items[entry]
                if nearby.distance[entry] <= density + TIE and hub[group] == NONE:
                    hub[group], span[group] = node, nearby.distance[entry]
                    weight, count = weight + density, count + 1
            overall = weight / count
        if density <= limit:
            push(heap, node, density)
    return overall
