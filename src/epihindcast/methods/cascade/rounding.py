"""RoundCascade: the linear programme for one hop, and its randomised rounding."""

from math import log

import numpy as np
from scipy.sparse import csr_array, eye_array

from epihindcast.methods.cascade.graph import ROOT, Graph
from epihindcast.methods.cascade.linear import Programme
from epihindcast.methods.cascade.trees import tree_within

ATTEMPTS = 20


def round_one_hop(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """Each variable is an arc: a seeding where it leaves the root, and otherwise a transmission."""
    if not len(graph.stake):
        return np.empty(0, np.int32)
    members = csr_array((np.ones(len(graph.groups.items)), graph.groups.items, graph.groups.starts))
    kept = _likeliest(graph, members[graph.arcs.head])
    tail, head, weight, _ = graph.arcs.select(kept)
    covers, seed = members[head].T.tocsr(), np.where(tail == ROOT, head, tail)
    seeding = np.zeros(graph.size, int)
    seeding[head[tail == ROOT]] = np.flatnonzero(tail == ROOT)
    seeding = seeding[seed]  # the variable that each depends on

    programme, each = Programme(weight, once=True), eye_array(len(kept), format="csr")
    programme.add(covers, 1)
    programme.add((each[seeding] - each)[tail != ROOT], 0)
    optimum = programme.solve()
    assert optimum is not None  # every group has a member

    scaled = (1 + log(len(graph.stake))) * optimum.point
    for _ in range(ATTEMPTS):
        chosen = scaled > rng.random(graph.size)[seed]
        chosen &= chosen[seeding]
        if (covers @ chosen).all():
            break
    for group in np.flatnonzero(covers @ chosen == 0):
        options = covers.indices[covers.indptr[group] : covers.indptr[group + 1]]
        if not chosen[options].any():
            unseeded = (tail[options] != ROOT) & ~chosen[seeding[options]]
            cheapest = options[(weight[options] + unseeded * weight[seeding[options]]).argmin()]
            chosen[[cheapest, seeding[cheapest]]] = True

    tree = tree_within(graph, kept[chosen])
    # A seed isn't infected again.
    _, first = np.unique(graph.person[graph.arcs.head[tree]], return_index=True)
    return tree[np.sort(first)]


def _likeliest(graph: Graph, covers: csr_array) -> np.ndarray:
    """The seedings, and each person's likeliest contact into each pool but their own."""
    arcs, (arc, group) = graph.arcs, covers.tocoo().coords
    seeding = arcs.tail == ROOT
    giver = np.where(seeding, arcs.head, arcs.tail)[arc].astype(np.int64)
    order = np.argsort(np.where(seeding, -1, arcs.weight)[arc], kind="stable")
    _, first = np.unique((giver * len(graph.stake) + group)[order], return_index=True)
    return np.union1d(arc[order[first]], np.flatnonzero(seeding))
