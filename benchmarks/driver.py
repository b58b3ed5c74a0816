"""What the benchmarks that come in parts share: the loop over the parts, and the data outside the project."""

import argparse
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np

PROJECT = Path(__file__).resolve().parents[1]


class Absent(Exception):
    pass


def shared(name):
    """A path under ../shared. Where it is missing, the part that asked is skipped."""
    path = PROJECT.parent / "shared" / name
    if not path.exists():
        raise Absent(f"../shared/{name}")
    return path


def from_scorecard(module):
    if (folder := str(shared("scorecard"))) not in sys.path:
        sys.path.append(folder)
    return import_module(module)


def scenario(name, seed):
    """One of the scorecard's outbreaks, with its truth."""
    return from_scorecard("scenarios").SCENARIOS[name](np.random.default_rng(seed))


def drive(parts, parser: argparse.ArgumentParser):
    """Runs the parts named on the command line, or all, and returns the exit status.

    `parts` maps each name to a function of the parsed options, which may return whether each target was met.
    """
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    options, missed = parser.parse_args(), []
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}")
    for part in options.parts or parts:
        print(f"\n## {part}", flush=True)
        started = time.perf_counter()
        try:
            targets = parts[part](options) or {}
        except Absent as absent:
            print(f"Skipped: {absent} is absent.")
            continue
        missed += [f"{part}: {target}" for target, met in targets.items() if not met]
        print(f"({time.perf_counter() - started:.0f} s)", flush=True)
    print("\n" + ("Missed: " + "; ".join(missed) if missed else "No target missed."))
    return int(bool(missed))
