"""What the page's table and person view need, as columns. Days count from 0, and -1 is none.

It holds ids, groups, results and evidence. Contacts and stays are left out, apart from whom a test covers.
"""

from typing import Any

import numpy as np

from epihindcast.io.results import Result
from epihindcast.io.results.tables import DOUBTED, dates, p_wrong
from epihindcast.model.evidence import Kind, Stage
from epihindcast.report import words
from epihindcast.report.findings import CLEAR, exposure_days

MOST_PEOPLE = 200_000
"""Beyond this many, the least likely are left out."""
LEAST_LINK = 0.02
"""As a share of the person's own chance of infection."""
DETAILED = 0.01
"""Less likely people's dates and infectors would rest on a few histories, so they aren't given."""


def pack(result: Result) -> dict[str, Any]:
    study, table, estimate = result.study, result.infections, result.estimate
    chance = table["p_infected"].to_numpy()
    kept = np.sort(np.argsort(-chance, kind="stable")[:MOST_PEOPLE])
    listed, shown, detailed = np.isin(np.arange(study.population), kept), table[kept], chance >= DETAILED
    calendar = dates(study, np.arange(estimate.marginals.days))

    def day(end: str) -> list[int]:
        return np.where(detailed, exposure_days(result, f"exposure_{end}"), -1)[kept].tolist()

    def rows(chosen: np.ndarray, **columns: np.ndarray) -> dict[str, list[Any]]:
        return {name: column[chosen].tolist() for name, column in columns.items()}

    links = estimate.marginals.infector.tocoo()
    strong = (links.data >= LEAST_LINK * chance[links.row]) & (detailed & listed)[links.row]
    evidence = study.evidence
    sites, tests, cases = evidence.sites, evidence.tests, evidence.cases
    durations, states = evidence.durations, evidence.states
    spells = listed[sites.person] & np.isin(sites.site, tests.site)
    used, site = np.unique(sites.site[spells], return_inverse=True)
    relevant = np.isin(tests.site, used)
    errors = estimate.infected_error
    return {
        "clear": CLEAR,
        "detailed": DETAILED,
        "oneAnswer": estimate.draws.count == 1,
        "traced": estimate.traced,
        "closed": study.period.closed,
        "source": study.assumptions.introductions.source,
        "days": [words.day(value) for value in calendar],
        "stages": [stage.name.lower() for stage in Stage],
        "people": {
            "gap": np.diff(kept, prepend=0).tolist(),
            "id": shown["person"].to_list(),
            "group": shown["group"].to_list() if "group" in shown.columns else None,
            "known": shown["known"].cast(int).to_list(),
            "infected": _short(chance[kept]).tolist(),
            "error": None if errors is None else errors[kept].round(2).tolist(),
            "now": _short(shown["p_infectious_now"].to_numpy()).tolist(),
            "offspring": shown["expected_offspring"].fill_null(0).round(1).to_list(),
            **{name: day(name) for name in ("date", "low", "high")},
        },
        "links": rows(strong, person=links.row, infector=links.col - 1, chance=links.data.round(4)),
        "sites": {
            "name": [sites.names[index] for index in used],
            "kind": [Kind(kind).name.lower() for kind in sites.kind[used]],
        },
        "spells": rows(spells, person=sites.person, first=sites.first, last=sites.last)
        | {"site": site.tolist()},
        "tests": rows(
            relevant,
            site=np.searchsorted(used, tests.site),
            first=tests.first,
            last=tests.last,
            positive=tests.positive.astype(int),
            doubted=(p_wrong(study, estimate) >= DOUBTED).astype(int),
        ),
        "cases": None
        if cases is None
        else rows(listed[cases.person], person=cases.person, onset=cases.onset),
        "durations": rows(listed[durations.person], person=durations.person, days=durations.days),
        "states": rows(listed[states.person], person=states.person, day=states.day, stage=states.stage),
    }


def _short(chance: np.ndarray) -> np.ndarray:
    """Three decimals, which never make a chance look certain."""
    return np.where((chance > 0) & (chance < 1), np.clip(chance.round(3), 0.001, 0.999), chance)
