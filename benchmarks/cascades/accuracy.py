"""The paper's methods beside the posterior, on the scorecard's outbreaks."""

import polars as pl

from benchmarks.cascades.common import gather, ids, scorecard_case, scores, show, solve
from benchmarks.driver import shared

OUTBREAKS = {"pooled-ba": 30, "pooled-ba-half": 30, "pooled-ba-large": 8, "pooled-er": 30, "one-hop": 30}


def measure(name, seed):
    case, study = scorecard_case(name, seed)
    truth = case.truth.infected[ids(study)]
    methods = ("round-cascade" if name == "one-hop" else "approx-cascade", "posterior")
    return [{"scenario": name, "method": method, **scores(solve(study, method), truth)} for method in methods]


def run():
    shared("scorecard")
    runs = gather(measure, [(name, seed) for name, count in OUTBREAKS.items() for seed in range(count)])
    table = runs.group_by("scenario", "method", maintain_order=True).mean()
    table = table.with_columns(
        ratio=(pl.col("people_error") / pl.col("people_error").first()).over("scenario")
    )
    show(table)
    return {"the posterior's error is about half": table.filter(method="posterior")["ratio"].mean() <= 0.6}
