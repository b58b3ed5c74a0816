"""The posterior's figures: `uv run python -m benchmarks.posterior [PART ...]`.

The scorecard, its scenarios and the Hagelloch data aren't part of the project. Parts that need them look in
../shared, and are skipped where it is absent.
"""

import argparse
import json
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from statistics import median

import polars as pl

import epihindcast
from benchmarks.driver import PROJECT, drive, shared


def scorecard(options):
    """Accuracy, honesty and time against an outside simulator, on two sets of seeds."""
    for first_seed in (0, 2000):
        print(f"\nFirst seed {first_seed}:", flush=True)
        subprocess.run(
            [sys.executable, shared("scorecard/score.py"), "--first-seed", str(first_seed)], check=False
        )


def cities(options):
    """From files to files, each in a fresh process whose code is already compiled."""
    print("| study | people | infected | seconds | peak GiB | sweeps | converged |\n" + "|---" * 7 + "|")
    for name in ("town", "city", "metropolis"):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(
                [sys.executable, shared("scorecard/scenarios.py"), name, "0", f"{folder}/study"], check=True
            )
            found = subprocess.check_output(
                [sys.executable, "-m", "benchmarks.posterior", "--measure", folder]
            )
        print(
            "| `{}` | {:,} | {:,.0f} | {:.1f} | {:.2f} | {} | {} |".format(name, *json.loads(found)),
            flush=True,
        )


def measure(folder):
    epihindcast.reconstruct(one_place(20, 0))
    started = time.perf_counter()
    result = epihindcast.reconstruct(epihindcast.load(f"{folder}/study"))
    result.write(f"{folder}/results")
    seconds, summary = time.perf_counter() - started, result.summary
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    size = summary["infected"]["estimate"]
    print(json.dumps([summary["people"], size, seconds, peak / 2**30, summary["sweeps"], result.converged]))


def one_place(people, seed):
    """Everyone in one room for four weeks, with 40% of onsets reported and the rate to be learned."""
    design = epihindcast.load(
        stays=pl.DataFrame({"person": range(people), "place": "hall"}),
        cases=pl.DataFrame(schema=["person", "onset"]),
        start=0,
        end=27,
        diluted=True,
        transmission={"median": 0.3, "spread": 0.1},
        latent_days=2,
        infectious_days=5,
        initial=0.02,
        daily=0,
        reported=0.4,
    )
    return epihindcast.simulate(design, seed).study


def places(options):
    epihindcast.reconstruct(one_place(20, 0))
    print("| people in the place | seconds | ms a sweep |\n|---|---|---|")
    for people in (500, 5000):
        runs = []
        for seed in range(5):
            study, started = one_place(people, seed), time.perf_counter()
            sweeps = epihindcast.reconstruct(study).summary["sweeps"]
            seconds = time.perf_counter() - started
            runs.append((seconds, 1000 * seconds / sweeps))
        print("| {:,} | {:.2f} | {:.2f} |".format(people, *map(median, zip(*runs, strict=True))), flush=True)


def hagelloch(options):
    example = runpy.run_path(PROJECT / "examples" / "hagelloch.py")
    for informed in (True, False):
        print("With its two assumptions:" if informed else "With the preset alone:")
        example["main"](shared("data/hagelloch/measles_hagelloch_1861.csv"), informed)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        sys.exit(measure(sys.argv[2]))
    parts = {part.__name__: part for part in (scorecard, cities, places, hagelloch)}
    sys.exit(drive(parts, argparse.ArgumentParser(description=__doc__)))
