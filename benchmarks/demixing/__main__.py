"""Every figure of docs/demixing.md: `uv run python -m benchmarks.demixing [PART ...] [--methods A,B]`.

The part `speed` needs a quiet machine. Exits 1 where a target is missed.
"""

import argparse
import sys

from benchmarks.demixing import experiments, limits, school, scorecard, speed
from benchmarks.demixing.contenders import METHODS
from benchmarks.driver import drive

PARTS = {
    "scorecard": scorecard.run,
    "gaps": limits.gaps,
    "past": limits.past,
    "speed": speed.run,
    "published": experiments.published,
    "density": experiments.density,
    "size": experiments.size,
    "rewiring": experiments.rewiring,
    "topology": experiments.topology,
    "unseen": experiments.unseen,
    "school": school.run,
}


def methods(names):
    if unknown := set(names.split(",")) - set(METHODS):
        raise argparse.ArgumentTypeError(f"there is no method {unknown.pop()!r}")
    return tuple(names.split(","))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", type=methods, default=",".join(METHODS), help="by default, %(default)s")
    parser.add_argument("--repeats", type=int, default=1, help="trainings to average; the paper has 9")
    parser.add_argument("--outbreaks", type=int, help="to test on: 1,000, or 30 for the posterior")
    parser.add_argument("--epochs", type=int, help="the most: 50, or 3 for learned")
    parser.add_argument("--dated", type=float, help="the share of first days given, if not the paper's")
    sys.exit(drive(PARTS, parser))
