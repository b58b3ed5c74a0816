"""The networks of the experiments, each as a study with no evidence yet."""

from functools import cache

import networkx as nx
import numpy as np
import polars as pl

import epihindcast
from benchmarks.cascades.common import CASCADE
from benchmarks.driver import shared

RATES = {
    "Barabási–Albert": (0.05, 0.1, 0.15),
    "G(1000, 0.02)": (0.03, 0.04, 0.05),
    "hospital": (0.02, 0.04, 0.08),
    "town": (0.06, 0.09, 0.12),
    "one hop": (0.1, 0.2, 0.3),
}
HOSPITAL = "data/hospital-lyon/hospital_lyon_contacts.dat.gz"


def hospital(rate):
    """Each record is 20 seconds, the rate is for 15 minutes, and no pair's chance passes a half."""
    records = np.sort(np.loadtxt(shared(HOSPITAL), usecols=(1, 2), dtype=int), axis=1)
    pairs, count = np.unique(records, axis=0, return_counts=True)
    chance = np.minimum(1 - (1 - rate) ** (count / 45), 0.5)
    return pl.DataFrame({"person_a": pairs[:, 0], "person_b": pairs[:, 1], "probability": chance})


def town(people=2000):
    """Everyone is in a household of 4, whose contacts weigh 3, and in a team of 8."""
    graph, teams = nx.Graph(), np.random.default_rng(0).permutation(people).reshape(-1, 8)
    for groups, weight in ((teams, 1), (np.arange(people).reshape(-1, 4), 3)):
        for group in groups.tolist():
            graph.add_edges_from(nx.complete_graph(group).edges, weight=weight)
    return graph


@cache
def bare_study(network, rate):
    if network == "hospital":
        contacts = hospital(rate)
    elif network == "town":
        contacts = town()
    elif network == "G(1000, 0.02)":
        contacts = nx.fast_gnp_random_graph(1000, 0.02, seed=0)
    else:
        contacts = nx.barabasi_albert_graph(1000, 3, seed=0)
    anyone = str(contacts["person_a"][0]) if network == "hospital" else "0"
    start = (
        {"initial": 0.02, "daily": 0, "start": 0, "end": 1} if network == "one hop" else {"source": anyone}
    )
    return epihindcast.load(contacts=contacts, transmission=rate, **CASCADE, **start)
