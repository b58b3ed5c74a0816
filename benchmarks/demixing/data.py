"""The paper's graphs, and outbreaks made as its authors' code makes them."""

from dataclasses import dataclass
from functools import partial

import networkx as nx
import numpy as np
import polars as pl
from scipy.sparse import triu

import epihindcast
from epihindcast.methods.neural.puzzle import Puzzle
from epihindcast.model.evidence import UNKNOWN

TRANSMISSION, RECOVERY, WANING = 0.5, 0.05, 0.005
DEATH = {"SIRS": 0.0, "SIRSD": 0.1}
GRAPHS = {
    "RG": lambda people=100, radius=0.3, seed=0: nx.random_geometric_graph(people, radius, seed=seed),
    "BA": partial(nx.barabasi_albert_graph, 100, 3),
    "ER": partial(nx.erdos_renyi_graph, 100, 0.06),
    "WS": lambda rewiring=0.005, seed=0: nx.watts_strogatz_graph(100, 6, rewiring, seed=seed),
    "SB": partial(nx.stochastic_block_model, [30, 30, 40], (0.005 + 0.165 * np.eye(3)).tolist()),
}


def row(*cells):
    print("| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


@dataclass(frozen=True)
class Setting:
    disease: str = "SIRS"
    days: int = 20
    dated: float = 0.0
    """The share of the infected, never the source, whose first day is given."""

    @property
    def assumptions(self):
        disease = {
            "transmission": TRANSMISSION,
            "infectious_days": 1 / RECOVERY,
            "death": DEATH[self.disease],
        }
        return disease | {"immunity_days": 1 / WANING, "single": True, "start": 0, "end": self.days - 1}

    def outbreaks(self, contacts, count, rng):
        """The coin for waning is flipped once for each infectious neighbour, and not once a day."""
        susceptible, infectious, recovered, dead = range(4)
        people = contacts.shape[0]
        state = np.full((people, count), susceptible)
        state[rng.integers(people, size=count), np.arange(count)] = infectious
        truths = np.zeros((count, people, self.days), bool)
        for day in range(self.days):
            ill = state == infectious
            truths[..., day], near, coin = ill.T, contacts @ ill, rng.random(state.shape)
            changes = [
                (state == susceptible) & (coin > (1 - TRANSMISSION) ** near),
                ill & (rng.random(state.shape) < DEATH[self.disease]),
                ill & (coin < RECOVERY),
                (state == recovered) & (coin > (1 - WANING) ** near),
            ]
            state = np.select(changes, [infectious, dead, recovered, susceptible], state)
        first = truths.argmax(axis=2)
        first = np.where((first > 0) & (rng.random(first.shape) < self.dated), first, UNKNOWN)
        return [Puzzle(contacts, self.days, y.sum(axis=1), f, y) for y, f in zip(truths, first, strict=True)]

    def study(self, puzzle):
        """As the product's own model has it, with waning once a day."""
        ids = np.array([f"{person:06}" for person in range(puzzle.people)])
        a, b = triu(puzzle.contacts).nonzero()
        durations = pl.DataFrame(
            {"person": ids, "days_infectious": puzzle.duration, "first_day": puzzle.first_day}
        )
        study = epihindcast.load(
            contacts=pl.DataFrame({"person_a": ids[a], "person_b": ids[b]}),
            durations=durations.with_columns(pl.col("first_day").replace(UNKNOWN, None)),
            **self.assumptions,
        )
        assert study.people["person"].to_list() == ids.tolist()
        return study


def matrix(graph):
    return nx.to_scipy_sparse_array(graph, weight=None, dtype=np.float32)
