"""The figures of docs/advice.md and docs/report.md: `uv run python -m benchmarks.advice [PART ...]`.

`gain` is how much suggested tests help, and `validate` whether that command tells good tests from poor.
`speed` times `suggest` and the report, and needs a quiet machine.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

import epihindcast
from benchmarks.driver import drive, scenario
from tests.report.browser import CHROMIUM, chromium, opened

OUTBREAKS = {"ward": 200, "pooled-ba-half": 60}
BUDGET, POOL_SIZE = 10, 5
FIRST_SEED = 1000


def written(name, seed, folder):
    case = scenario(name, seed)
    return case, case.write(Path(folder, f"{name}-{seed}"))


def suggested(result, rng):
    return [names for _, _, names, _ in epihindcast.suggest(result, BUDGET, POOL_SIZE).listing]


def random_pools(result, rng):
    people = rng.permutation(result.infections["person"].to_list())
    return people[: BUDGET * POOL_SIZE].reshape(BUDGET, POOL_SIZE).tolist()


def likeliest_unconfirmed(result, rng):
    unconfirmed = result.infections.filter(~pl.col("known"))
    return [[person] for person in unconfirmed.sort("p_infected", descending=True)["person"][:BUDGET]]


def errors(case, result):
    """The squared error against the truth, and what the probabilities claim that it is."""
    chance = result.infections["p_infected"].to_numpy()
    real = case.truth.infected[result.infections["person"].cast(int).to_numpy()]
    return np.array([((chance - real) ** 2).sum(), (chance * (1 - chance)).sum()])


def after_testing(case, folder, pools, rng):
    """Take the samples from the true outbreak, as accurately as the study's own, and reconstruct again."""
    dated, accuracy = "date" in case.tables["tests"], case.settings["tests"]
    findable = case.truth.detectable[:, -1] if dated else case.truth.infected
    present = np.array([findable[np.array(pool, int)].any() for pool in pools])
    chance = np.where(present, accuracy["sensitivity"], 1 - accuracy["specificity"])
    names = [f"next{number}" for number in range(len(pools))]
    members = pl.DataFrame({"pool": names, "person": pools}).explode("person")
    tests = pl.DataFrame({"pool": names, "result": np.where(rng.random(len(pools)) < chance, "POS", "NEG")})
    if dated:
        tests = tests.with_columns(date=case.truth.stage.shape[1] - 1)
    study = epihindcast.load(
        folder, pools=[folder / "pools.csv", members], tests=[folder / "tests.csv", tests]
    )
    return epihindcast.reconstruct(study)


def gain(_):
    choices = (suggested, random_pools, likeliest_unconfirmed)
    for name, outbreaks in OUTBREAKS.items():
        before, removed = [], []
        for seed in range(FIRST_SEED, FIRST_SEED + outbreaks):
            with tempfile.TemporaryDirectory() as scratch:
                case, folder = written(name, seed, scratch)
                result = epihindcast.reconstruct(epihindcast.load(folder))
                rng = np.random.default_rng([seed, 1])
                after = [after_testing(case, folder, choose(result, rng), rng) for choose in choices]
            before.append(errors(case, result))
            removed.append([before[-1] - errors(case, one) for one in after])
        mean, spread = np.mean(removed, 0), np.std(removed, 0, ddof=1) / len(removed) ** 0.5
        print(f"{name}, {outbreaks} outbreaks: squared error {np.mean(before, 0)[0]:.2f} before")
        for choose, (real, claimed), (real_error, claimed_error) in zip(choices, mean, spread, strict=True):
            figures = f"{real:.2f} ± {real_error:.2f} (claimed: {claimed:.2f} ± {claimed_error:.2f})"
            print(f"  {choose.__name__:22} removes {figures}", flush=True)


def validate(_):
    with tempfile.TemporaryDirectory() as scratch:
        study = epihindcast.load(written("ward", 0, scratch)[1])
    for truth in ({}, {"true_sensitivity": 0.5, "true_specificity": 0.8}):
        print(truth or "as assumed")
        found = epihindcast.validate(study, **truth)
        print(*found.schedules.row(0, named=True).items(), sep="\n", flush=True)


def seconds(job, *arguments, repeats=3, **options):
    def once():
        started = time.perf_counter()
        job(*arguments, **options)
        return time.perf_counter() - started

    return median(once() for _ in range(repeats))


def seconds_to_open(page_file):
    if CHROMIUM is None:
        return float("nan")
    with chromium() as browser:
        return seconds(lambda: opened(browser, page_file).page.close())


def speed(_):
    for name in ("ward", "school", "city"):
        with tempfile.TemporaryDirectory() as scratch:
            result = epihindcast.reconstruct(epihindcast.load(written(name, 0, scratch)[1]))
            out, page = Path(scratch, "results"), Path(scratch, "results/report.html")
            few, many = (seconds(epihindcast.suggest, result, budget) for budget in (BUDGET, 500))
            print(f"{name}: suggest {few:.2f} s, or {many:.1f} s for 500 tests", end="; ")
            plain, whole = seconds(result.write, out), seconds(result.write, out, report=True)
            print(f"the report adds {whole - plain:.2f} s, is {page.stat().st_size / 1e6:.1f} MB", end=", ")
            print(f"and opens in {seconds_to_open(page):.1f} s", flush=True)


if __name__ == "__main__":
    parts = {"gain": gain, "validate": validate, "speed": speed}
    sys.exit(drive(parts, argparse.ArgumentParser(description=__doc__)))
