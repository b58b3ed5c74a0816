"""Time and peak memory of every command and public function: `uv run python -m benchmarks.usage [PART ...]`.

The studies are universities of several sizes, which state only a preset. Each figure comes from a fresh
process whose code is already compiled. This one stays small, as a process inherits its parent's peak.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from benchmarks.driver import drive

SIZES = (200, 2000, 20_000)
EXPORTS = ("excel", "parquet", "graphml", "microbetrace", "epicontacts", "rankings")
COMMANDS = {
    "init": "init {out}/new.xlsx",
    "demo": "demo --out {out}/demo",
    "check": "check {study}",
    "reconstruct": "reconstruct {study} --out {results}",
    "suggest": "suggest {results} --out {out}/next.xlsx",
    "simulate": "simulate {study} --out {out}/simulated",
    "validate": "validate {study} --replicates 2 --max-sweeps 128 --out {out}/validation",
}
FUNCTIONS = {
    "load": "epihindcast.load(study)",
    "load_result": "epihindcast.load_result(results)",
    "write": "result.write(out / 'plain')",
    "write, with the report": "result.write(out / 'page', report=True)",
    "write, pseudonymised": "result.write(out / 'secret', pseudonymise=out / 'key.csv')",
    **{f"write, with {name}": f"result.write(out / '{name}', '{name}')" for name in EXPORTS},
    **{f"chart, {name}": f"result.chart('{name}')" for name in ("curve", "network", "heatmap", "tests")},
    "suggest": "epihindcast.suggest(result)",
    "simulate, 100 replicates": "epihindcast.simulate(result.study, replicates=100)",
    "score": "epihindcast.simulate(result.study).score(result)",
}
CALL = """
import sys, time, pathlib, epihindcast
study, results, out = map(pathlib.Path, sys.argv[1:])
result = epihindcast.load_result(results)
started = time.perf_counter()
{}
print(time.perf_counter() - started)
"""
METHODS = ("approx-cascade", "mle", "round-cascade", "learned", "ddmix")
RECONSTRUCT = """
import sys, time, epihindcast
from benchmarks.university import friends_alone
method, people = sys.argv[1], int(sys.argv[2])
options = {}
if method in ("learned", "ddmix"):
    options["model"] = epihindcast.train(friends_alone(method, 400), f"{sys.argv[3]}/model", method, epochs=1)
epihindcast.reconstruct(friends_alone(method, 200), method, **options)
study, started = friends_alone(method, people), time.perf_counter()
epihindcast.reconstruct(study, method, **options).summary
print(time.perf_counter() - started)
"""
SCRATCH = tempfile.TemporaryDirectory()


def run(*arguments):
    """The process's output, seconds and peak GiB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed.")
    return (
        output,
        time.perf_counter() - started,
        used.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20),
    )


@cache
def folders(people):
    home = Path(SCRATCH.name, str(people))
    run("-m", "benchmarks.university", people, home / "study")
    return {"study": home / "study", "results": home / "results", "out": home / "out"}


def command(name, people):
    words = (word.format(**folders(people)) for word in COMMANDS[name].split())
    output, seconds, peak = run("-m", "epihindcast", *words)
    if name == "reconstruct" and output.startswith("Not converged"):
        print(f"The run on {people:,} people didn't converge.", file=sys.stderr)
    return seconds, peak


def function(name, people):
    if not folders(people)["results"].exists():
        command("reconstruct", people)
    output, _, peak = run("-c", CALL.format(FUNCTIONS[name]), *folders(people).values())
    return float(output), peak


def method(name, people):
    output, _, peak = run("-c", RECONSTRUCT, name, people, tempfile.mkdtemp(dir=SCRATCH.name))
    return float(output), peak


def table(names, measure, sizes):
    print(
        "| |" + "".join(f" {people:,} people |" for people in sizes) + "\n" + "|---" * (len(sizes) + 1) + "|"
    )
    for name in names:
        sized = name not in ("init", "demo")
        cells = (
            "{:.2f} s, {:.2f} GiB".format(*measure(name, people)) for people in sizes[: None if sized else 1]
        )
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=SIZES)
    run("-m", "epihindcast", "demo", "--out", Path(SCRATCH.name, "warm"))
    parts = {
        "commands": lambda options: table(COMMANDS, command, options.people),
        "functions": lambda options: table(FUNCTIONS, function, options.people),
        "methods": lambda options: table(METHODS, method, options.people),
    }
    sys.exit(drive(parts, parser))
