"""Every figure of docs/cascades.md: `uv run --group benchmarks python -m benchmarks.cascades [PART ...]`.

The first three parts are timed, and need a quiet machine. Exits 1 where a target is missed.
"""

import argparse
import sys
from importlib import import_module

from benchmarks.driver import drive

NAMES = ("proofs", "steinlib", "speed", "accuracy", "experiments", "cautions")
PARTS = {name: lambda _, name=name: import_module(f"benchmarks.cascades.{name}").run() for name in NAMES}

if __name__ == "__main__":
    sys.exit(drive(PARTS, argparse.ArgumentParser(description=__doc__)))
