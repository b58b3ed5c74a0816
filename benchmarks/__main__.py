"""Regenerate every figure in the docs: `uv run --group benchmarks python -m benchmarks [NAME ...]`.

Each benchmark runs in a process of its own, and needs a quiet machine.
"""

import pkgutil
import subprocess
import sys
from pathlib import Path

HELPERS = {"__main__", "driver", "university"}
NAMES = sorted({module.name for module in pkgutil.iter_modules([Path(__file__).parent])} - HELPERS)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from {', '.join(NAMES)}.")
failed = []
for name in sys.argv[1:] or NAMES:
    print(f"\n# {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        failed.append(name)
sys.exit(f"Failed, or missed a target: {', '.join(failed)}." if failed else 0)
