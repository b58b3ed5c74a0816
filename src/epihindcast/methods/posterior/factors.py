"""Evidence as the sampler reads it: factors on one person's path, and on any of several person-days."""

from typing import Any

import numpy as np

from epihindcast.errors import InputError
from epihindcast.model.evidence import MOST_CASES, UNKNOWN, Cases, Kind, Stage
from epihindcast.model.study import Study

from .kernels.layout import ASSAY, ENVIRONMENT, NONE, NOTE, PERSON, SPELL, TEST
from .tables import by_owner, offsets, records

_INFECTIOUS = 1 << Stage.INFECTIOUS


def factors(study: Study) -> dict[str, Any]:
    """The evidence's fields of a `Problem`."""
    return _tests(study) | _notes(study) | _onsets(study) | {"people": _people(study)}


def order_of_tests(study: Study) -> np.ndarray:
    """The study's row for each of the sampler's tests."""
    tests = study.evidence.tests
    return np.argsort(_when(tests.site, tests.first), kind="stable")


def _when(site: np.ndarray, day: np.ndarray | int) -> np.ndarray:
    return (site.astype(np.int64) << 16) + day + 1


def _tests(study: Study) -> dict[str, Any]:
    sites, tests, order = study.evidence.sites, study.evidence.tests, order_of_tests(study)
    site, first, stop = tests.site[order], tests.first[order], tests.last[order] + 1
    assays, assay = _assays(study)

    # A spell may meet those of its site's tests from the first that ends after it begins.
    begins, ends = _when(site, first), np.maximum.accumulate(_when(site, stop))
    dated = np.searchsorted(ends, _when(sites.site, sites.first), "right")
    after = np.searchsorted(begins, _when(sites.site, sites.last), "right")
    # An undated test meets each member once, however many spells they have.
    undated = (
        np.searchsorted(begins, _when(sites.site, UNKNOWN)),
        np.searchsorted(begins, _when(sites.site, 0)),
    )
    asked = np.flatnonzero(undated[0] < undated[1])
    asked = asked[
        np.unique(sites.site[asked].astype(np.int64) << 32 | sites.person[asked], return_index=True)[1]
    ]
    met = np.flatnonzero(dated < after)
    rows = np.r_[met, asked]
    spell_at, spells = by_owner(
        sites.person[rows],
        study.population,
        SPELL,
        site=sites.site[rows],
        first_test=np.r_[dated[met], undated[0][asked]],
        stop_test=np.r_[after[met], undated[1][asked]],
        first=sites.first[rows],
        stop=sites.last[rows] + 1,
    )
    return {
        "spell_at": spell_at,
        "spells": spells,
        "test_at": offsets(site, len(sites.kind)),
        "tests": records(TEST, len(order), assay=assay[order], first=first, stop=stop),
        "assays": assays,
        "composite": bool((stop - first > 1).any()),
    }


def _assays(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """The distinct assays, and each test's."""
    tests = study.evidence.tests
    columns = {
        "sensitivity": tests.sensitivity,
        "specificity": tests.specificity,
        "kind": np.where(study.evidence.sites.kind[tests.site] == Kind.PLACE, ENVIRONMENT, 0),
        "positive": tests.positive,
    }
    key = np.zeros(len(tests), np.int64)
    for column in columns.values():
        distinct, code = np.unique(column, return_inverse=True)
        key = key * len(distinct) + code
    _, head, assay = np.unique(key, return_index=True, return_inverse=True)
    return records(ASSAY, len(head), **{name: column[head] for name, column in columns.items()}), assay


def perfection(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """Which tests are positive and can't be false, and which negative."""
    tests, assumed = study.evidence.tests, study.assumptions
    of_place = study.evidence.sites.kind[tests.site] == Kind.PLACE

    def perfect(name: str) -> np.ndarray:
        swabs, environment = getattr(assumed.swabs, name), getattr(assumed.environment, name)
        stated = getattr(tests, name)
        return np.where(np.isnan(stated), np.where(of_place, environment.median, swabs.median), stated) == 1

    return tests.positive & perfect("specificity"), ~tests.positive & perfect("sensitivity")


def _notes(study: Study) -> dict[str, np.ndarray]:
    states, durations = study.evidence.states, study.evidence.durations
    dated = durations.first_day != UNKNOWN
    person, day = durations.person[dated], durations.first_day[dated]
    note_at, notes = by_owner(
        np.r_[states.person, person, person],
        study.population,
        NOTE,
        first=np.r_[states.day, 0 * day, day],
        stop=np.r_[states.day + 1, day, day + 1],
        allowed=np.r_[1 << states.stage.astype(int), np.repeat([255 - _INFECTIOUS, _INFECTIOUS], len(day))],
    )
    return {"note_at": note_at, "notes": notes}


def _onsets(study: Study) -> dict[str, np.ndarray]:
    cases = study.evidence.cases or Cases()
    onset_at = offsets(cases.person, study.population)
    for person in np.flatnonzero(np.diff(onset_at) > MOST_CASES)[:1]:
        raise InputError(
            f"{study.people['person'][int(person)]} has more than {MOST_CASES} case rows.",
            "Each row is one infection: keep one for each.",
            cases.file,
            cases.row[cases.person == person].tolist(),
        )
    return {
        "onset_at": onset_at,
        "onsets": cases.onset[np.lexsort((cases.onset, cases.person))].astype(np.int64),
    }


def _people(study: Study) -> np.ndarray:
    evidence, disease, days = study.evidence, study.assumptions.disease, study.period.days
    states, durations, sites, tests = evidence.states, evidence.durations, evidence.sites, evidence.tests
    people = records(PERSON, study.population, days=NONE)
    people["days"][durations.person] = durations.days

    susceptible = states.stage == Stage.SUSCEPTIBLE
    people["needed"] = people["days"] > 0
    people["needed"][states.person[~susceptible]] = True
    people["needed"][durations.person[durations.first_day != UNKNOWN]] = True
    people["needed"][(evidence.cases or Cases()).person] = True

    cleared = tests.site[perfection(study)[1] & (tests.first == UNKNOWN)]
    people["barred"] = (people["days"] > days) | ((people["days"] == 0) & (disease.latent_days.median == 0))
    people["barred"][sites.person[np.isin(sites.site, cleared)]] = True
    if disease.immunity_days.median == np.inf:
        people["barred"][states.person[susceptible & (states.day == days - 1)]] = True
    return people
