"""What the parts share: outside data, workers, studies and scores."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import epihindcast
from benchmarks.driver import scenario
from epihindcast.metrics import best_f1_set
from epihindcast.model.evidence import UNKNOWN, Evidence, Kind, Sites, Tests
from epihindcast.simulation import Simulator

WORKERS = int(os.environ.get("BENCHMARK_WORKERS", 2))
CASCADE = {"infectious_days": 1, "sensitivity": 1, "specificity": 1}


def scorecard_case(name, seed):
    """The scorecard's own description of an outbreak, and the study that its files load as."""
    case = scenario(name, seed)
    with tempfile.TemporaryDirectory() as scratch:
        return case, epihindcast.load(case.write(Path(scratch, "study")))


def ids(study):
    """The number that names each person."""
    return study.people["person"].cast(int).to_numpy()


def gather(job, tasks, workers=WORKERS):
    """One frame of the rows that `job(*task)` returns. Each worker is a process with one thread."""
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        parts = pool.map(job, *zip(*tasks, strict=True))
        return pl.DataFrame([row for rows in parts for row in rows], infer_schema_length=None)


def solve(study, method, **options):
    return epihindcast.reconstruct(study, method, threads=1, **options).estimate


def timed(function, *arguments, **options):
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def show(frame):
    style = {"tbl_formatting": "MARKDOWN", "tbl_rows": -1, "tbl_cols": -1, "tbl_width_chars": 250}
    hidden = {"tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    with pl.Config(float_precision=3, fmt_str_lengths=80, **style, **hidden):
        print(frame, end="\n\n", flush=True)


def named(estimate):
    return best_f1_set(estimate.marginals.infected, estimate.draws)


def f1(chosen, truth):
    return 2 * (chosen & truth).sum() / (chosen.sum() + truth.sum())


def scores(estimate, truth):
    chance = estimate.marginals.infected
    return {
        "people_error": ((chance - truth) ** 2).sum(),
        "f1": f1(named(estimate), truth),
        "size_error": abs(chance.sum() - truth.sum()) / truth.sum(),
        "size_bias": (chance.sum() - truth.sum()) / truth.sum(),
        "converged": not estimate.doubts,
    }


def tested(study, pools, positive):
    """The study with one undated test of each pool as its evidence."""
    each, sizes = np.arange(len(pools), dtype=np.int32), [len(pool) for pool in pools]
    site, person = np.repeat(each, sizes), np.concatenate([np.sort(pool) for pool in pools]).astype(np.int32)
    spells = site * 0, site * 0 + study.period.days - 1
    sites = Sites(tuple(map(str, each)), each * 0 + Kind.POOL.value, site, person, *spells)
    undated, unstated = each * 0 + UNKNOWN, np.full(len(each), np.nan)
    tests = Tests("tests", each, each, undated, undated, np.array(positive, bool), unstated, unstated)
    return replace(study, evidence=Evidence(sites, tests))


def outbreaks(study, rng):
    """Without end: the study and who was infected. Where it has a source, a new one is drawn each time."""
    simulator = Simulator(study)
    while True:
        given = study.assumptions
        if given.introductions.source is not None:
            start = replace(given.introductions, source=int(rng.integers(study.population)))
            study = replace(study, assumptions=replace(given, introductions=start))
        people = simulator.run(study.assumptions, rng)[0].infections["person"]
        yield study, np.bincount(people, minlength=study.population) > 0


def random_pools(people, share, size, rng):
    return rng.permutation(people)[: int(people * share) // size * size].reshape(-1, size)


def noticed(outbreaks, share, size, rng):
    """The next outbreak that turns 5 pools positive, or a third of them. The truth has no say."""
    for study, truth in outbreaks:
        pools = random_pools(study.population, share, size, rng)
        positive = truth[pools].any(axis=1)
        if positive.sum() >= min(5, len(pools) / 3):
            return study, truth, pools, positive
