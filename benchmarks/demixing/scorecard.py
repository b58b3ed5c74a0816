"""`learned` on the scorecard's ten scenarios, from files to files. One model a disease, on other graphs."""

import sys
import tempfile
import time
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import epihindcast
from benchmarks.demixing.data import DEATH, GRAPHS, Setting, heading, row
from benchmarks.driver import shared

GRAPHS_OF_A_KIND, OUTBREAKS = 20, 30
OTHERS = {
    "SIRS": [(0.185, 0.042), (0.151, 0.041), (0.162, 0.046), (0.134, 0.094), (0.169, 0.068)],
    "SIRSD": [(0.164, 0.054), (0.142, 0.057), (0.148, 0.062), (0.159, 0.123), (0.170, 0.092)],
}
"""The scorecard's figures for the authors' DDmix and the lookup table, in the order of `GRAPHS`."""


def run(options):
    sys.path.insert(0, str(shared("scorecard")))
    score, targets = import_module("score"), {}
    heading("scenario", "learned", "it claims", "best known", "lookup", "the authors' DDmix")
    for disease in DEATH:
        with tempfile.TemporaryDirectory() as scratch:
            scratch, assumed = Path(scratch), Setting(disease).assumptions
            graphs = (make(seed=seed) for make, seed in product(GRAPHS.values(), range(GRAPHS_OF_A_KIND)))
            wall, cpu = time.perf_counter(), time.process_time()
            model = epihindcast.train(
                [epihindcast.load(contacts=g, **assumed) for g in graphs], scratch / "model"
            )
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            for kind, (theirs, table) in zip(GRAPHS, OTHERS[disease], strict=True):
                name, runs = f"{disease}-{kind}".lower(), []
                for seed in range(OUTBREAKS):
                    case = score.SCENARIOS[name](np.random.default_rng(seed))
                    score.reconstruct(case.write(scratch / "study"), scratch / "out", "learned", model=model)
                    runs.append(score.compare(case, scratch / "out"))
                error, claimed = pl.DataFrame(runs).select("timeline_error", "timeline_claimed").mean().row(0)
                best = score.TARGETS[name]["timeline_error"]
                row(name, f"{error:.4f}", f"{claimed:.4f}", f"{best:.4f}", table, theirs)
                targets[name] = error < table and error <= min(theirs / 2, 1.5 * best)
        print(f"{disease}: trained in {wall:.0f} s, with {cpu:.0f} s of CPU.")
        targets[f"training for {disease} in 5 minutes"] = wall < 300
    return targets
