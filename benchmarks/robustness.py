"""The posterior where its assumptions are wrong: `uv run python -m benchmarks.robustness [PART ...]`.

Outbreaks come from the scorecard's simulator in ../shared, and the benchmark is skipped where that is absent.
The product is told the preset's name and nothing else, not even the period.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import epihindcast
from benchmarks.driver import drive, from_scorecard, shared
from epihindcast.metrics import squared_errors
from epihindcast.presets import PRESETS


@dataclass(frozen=True)
class World:
    """What is true, and the study isn't told."""

    missing: float = 0
    """The share of pairs in contact that the study doesn't list."""
    stretch: float = 1
    sensitivity: float = 0.85
    dispersion: float | None = None
    """The shape of a gamma factor, with mean 1, on each person's infectiousness."""
    regular: bool = False
    """Stages have twice the preset's phases, so their lengths vary less."""


WORLDS = {
    "nothing": World(),
    "30% of contacts missing": World(missing=0.3),
    "stages half as long again": World(stretch=1.5),
    "sensitivity 0.7": World(sensitivity=0.7),
    "infectiousness varies": World(dispersion=0.3),
    "stages vary less": World(regular=True),
}
SPECIFICITY = 0.97


def ward(days, rng):
    log = shared("data/hospital-lyon/hospital_lyon_contacts.dat.gz")
    return from_scorecard("scenarios").sensor_contacts(log, days, first_midnight=-46_800)


def school(days, rng):
    return from_scorecard("scenarios").sensor_contacts(
        shared("data/primary-school/primaryschool.csv.gz"), days
    )


def town(people, days, rng):
    """Households of 4, and teams of 8."""
    pairs = []
    for groups in (np.arange(people).reshape(-1, 4), rng.permutation(people).reshape(-1, 8)):
        pairs.append(groups[:, np.transpose(np.triu_indices(groups.shape[1], 1))].reshape(-1, 2))
    weight = np.repeat([3.0, 1.0], [len(part) for part in pairs])
    return from_scorecard("outbreak").Contacts(people, np.concatenate(pairs), weight)


@dataclass(frozen=True)
class Design:
    network: object
    transmission: float
    pool_size: int | None
    """None where nobody is tested."""
    every: int = 3
    """Days between tests."""
    reported: float = 0.4
    days: int = 28
    seeds: float = 1
    preset: str = "covid-19"
    outbreaks: int = 40


DESIGNS = {
    "ward": Design(ward, 0.06, 5),
    "school": Design(school, 0.06, 6, outbreaks=20),
    "town": Design(partial(town, 2000), 0.025, 100, days=42, seeds=2, outbreaks=20),
    "swabs": Design(ward, 0.06, 1, every=7, reported=0),
    "onsets": Design(partial(town, 600), 0.03, None, days=35, seeds=2, outbreaks=20),
    "influenza": Design(ward, 0.06, 5, preset="influenza"),
    "norovirus": Design(ward, 0.06, 5, preset="norovirus"),
    "measles": Design(ward, 0.1, 5, every=7, days=56, preset="measles", outbreaks=20),
}


class Uneven:
    """Contacts along which each person gives infection at their own rate."""

    def __init__(self, contacts, infectiousness):
        self.people, self._contacts, self._infectiousness = contacts.people, contacts, infectiousness

    def on(self, day):
        giver, taker, weight = self._contacts.on(day)
        return giver, taker, weight * self._infectiousness[giver]


def outbreak(design, world, rng):
    """Kept on its evidence alone: 5 cases or more, or without reporting 5 positives beyond the false."""
    simulator, scenarios = from_scorecard("outbreak"), from_scorecard("scenarios")
    preset, contacts = PRESETS[design.preset], design.network(design.days, rng)
    people, days = contacts.people, design.days
    stages = ("latent_days", "infectious_days", "shedding_days")
    means = {stage: getattr(preset, stage).median * world.stretch for stage in stages}
    phases = min(preset.phases * (1 + world.regular), int(min(filter(None, means.values()))))
    disease = simulator.Disease(design.transmission, phases=phases, **means)
    pools = np.array_split(np.arange(people), people // (design.pool_size or people))
    sampled = np.arange(days - 1, -1, -design.every)
    while True:
        shape = world.dispersion
        factor = rng.gamma(shape, 1 / shape, people) if shape else np.ones(people)
        first = np.flatnonzero(rng.random(people) < design.seeds / people)
        daily = 0.1 * design.seeds / people
        truth = simulator.simulate(Uneven(contacts, factor), disease, days, first, rng, daily)
        onset = truth.infectious.argmax(1) + rng.choice(len(preset.onset_delay), people, p=preset.onset_delay)
        seen = truth.infectious.any(1) & (rng.random(people) < design.reported) & (onset < days)
        detectable = truth.detectable[:, sampled]
        present = np.ravel([detectable[members].any(0) for members in pools])
        positive = rng.random(len(present)) < np.where(present, world.sensitivity, 1 - SPECIFICITY)
        if (seen.sum() if design.reported else positive.sum() - (1 - SPECIFICITY) * len(positive)) >= 5:
            break
    names = np.repeat([f"pool{number}" for number in range(len(pools))], len(sampled))
    tables = {
        "pools": scenarios.pool_table(pools),
        "tests": {"pool": names, "date": np.tile(sampled, len(pools)), "result": scenarios.results(positive)},
    }
    tables = tables if design.pool_size else {}
    if design.reported:
        tables["cases"] = {"person": np.flatnonzero(seen), "onset": onset[seen]}
    return scenarios.Case(thinned(contacts, world.missing, rng), truth, {}, tables)


def thinned(contacts, missing, rng):
    pair = np.unique(contacts.pairs, axis=0, return_inverse=True)[1]
    kept = (rng.random(pair.max() + 1) >= missing)[pair]
    columns = {name: getattr(contacts, name) for name in ("pairs", "weight", "day")}
    return replace(contacts, **{name: rows[kept] for name, rows in columns.items() if rows is not None})


def load(case, preset):
    with tempfile.TemporaryDirectory() as folder:
        (case.write(Path(folder)) / "study.toml").unlink()
        return epihindcast.load(folder, preset=preset)


def score(result, case):
    infections, size = result.infections, result.summary["infected"]
    chance = infections["p_infected"].to_numpy()
    truth = case.truth.infected[infections["person"].cast(int).to_numpy()]
    sure = chance >= 0.9
    unknown = sure & ~infections["known"].to_numpy()
    return {
        "size": truth.sum(),
        "estimate": size["estimate"],
        "covered": size["low"] <= truth.sum() <= size["high"],
        "sure": sure.sum(),
        "right": truth[sure].sum(),
        "sure_unknown": unknown.sum(),
        "right_unknown": truth[unknown].sum(),
        **squared_errors(chance, truth),
        "converged": result.converged,
    }


def figures(scores):
    """Coverage, the share infected among those given 90% or more, and the table's cells."""
    total = pl.DataFrame(scores).sum().row(0, named=True)
    mean = {name: value / len(scores) for name, value in total.items()}
    right, unknown = (total[f"right{whom}"] / max(total[f"sure{whom}"], 1) for whom in ("", "_unknown"))
    cells = [f"{mean['size']:.0f}", f"{mean['estimate']:.0f}", f"{mean['covered']:.0%}", f"{right:.0%}"]
    cells += [
        f"{unknown:.0%} of {total['sure_unknown']:,}",
        f"{mean['error']:.1f}",
        f"{mean['error_claimed']:.1f}",
    ]
    return mean["covered"], right, " | ".join([*cells, f"{mean['converged']:.0%}"])


def measure(design, options):
    headings = ["what is wrong", "infected", "estimate", "coverage", "given 90%: infected", "not `known`"]
    print("| " + " | ".join([*headings, "error", "it claims", "converged"]) + " |\n" + "|---" * 9 + "|")
    targets = {}
    for wrong, world in WORLDS.items():
        if world.sensitivity != World.sensitivity and not design.pool_size:
            continue
        seeds = range(options.first_seed, options.first_seed + design.outbreaks)
        cases = (outbreak(design, world, np.random.default_rng(seed)) for seed in seeds)
        scores = [score(epihindcast.reconstruct(load(case, design.preset)), case) for case in cases]
        covered, right, cells = figures(scores)
        print(f"| {wrong} | {cells} |", flush=True)
        targets |= {f"coverage, {wrong}": covered >= 0.75, f"those given 90%, {wrong}": right >= 0.85}
    return targets


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    sys.exit(drive({name: partial(measure, design) for name, design in DESIGNS.items()}, parser))
