"""Which studies the cascade methods take. A refusal names the part, and a method that can use it."""

from math import inf

import numpy as np

from epihindcast.errors import InputError
from epihindcast.model.evidence import UNKNOWN, Kind
from epihindcast.model.network import EVERY_DAY, OWN_RATE
from epihindcast.model.study import Study

ANY_STUDY = "The method posterior takes any study."


def require_cascade_study(study: Study, method: str) -> None:
    """One day of infectiousness at a stated rate, on contacts and tests that have no dates."""
    disease, introductions = study.assumptions.disease, study.assumptions.introductions
    evidence, contacts, stays = study.evidence, study.network.contacts, study.network.stays

    for table, part in (
        (evidence.cases, "reported cases"),
        (evidence.durations or None, "durations"),
        (evidence.states or None, "known states"),
    ):
        if table is not None:
            raise InputError(f"{method} can't use {part}, only undated tests.", ANY_STUDY, table.file)
    dated = evidence.tests.last != UNKNOWN
    if dated.any():
        tests = evidence.tests
        raise InputError(f"{method} can't use dated tests.", ANY_STUDY, tests.file, sorted(tests.row[dated]))

    used = np.zeros(len(disease.transmission), bool)
    used[contacts.setting[contacts.setting != OWN_RATE]] = used[stays.setting] = True
    stated = np.array([rate.exact for rate in disease.transmission])
    one_day = disease.infectious_days.exact and disease.infectious_days.median == 1
    lasting = study.period.closed or disease.immunity_days.median == inf
    throughout = (stays.first <= 0) & (stays.last >= study.period.days - 2)
    for holds, assumption in (
        (one_day, "infectious_days = 1"),
        (disease.latent_days.median == 0, "latent_days = 0"),
        (lasting, "immunity that lasts: leave out immunity_days"),
        ((contacts.day == EVERY_DAY).all(), "undated contacts"),
        (throughout.all(), "undated stays, as people who share a place are in contact"),
        (stated[used].all(), "a stated rate of transmission, since it can't learn one"),
        (introductions.daily.median == 0, "daily = 0: no introductions after the first day"),
        (introductions.unlisted.median == 0, "unlisted = 0: no contacts but those listed"),
    ):
        if not holds:
            raise InputError(f"{method} needs {assumption}.", ANY_STUDY)


def require_start(study: Study, method: str) -> None:
    """A known source, a single unknown one, or one hop from seeds: whichever the method is made for."""
    introductions = study.assumptions.introductions
    initial = introductions.initial
    one_hop = study.period.days == 2 and not study.period.closed
    if introductions.source is not None:
        suited = ["approx-cascade", "mle"]
    elif introductions.single:
        suited = ["mle"]
    elif one_hop and initial.exact and 0 < initial.median <= 0.5:
        suited = ["round-cascade", "mle"]
    else:
        suited = []
    if method not in suited:
        seeds = "one hop from seeds: a stated initial above 0 and at most 0.5, and end = start + 1"
        needs = {"approx-cascade": "a known source", "round-cascade": seeds}
        need = needs.get(method, f"a known source, or single = true, or {seeds}")
        remedy = f"For this start, use {', '.join(suited)} or posterior." if suited else ANY_STUDY
        raise InputError(f"{method} needs {need}.", remedy)


def require_perfect_tests(study: Study, method: str) -> None:
    tests = study.evidence.tests
    if (accuracy_of_tests(study) < 1).any():
        remedy = "State sensitivity = 1 and specificity = 1, or use mle or posterior, which weigh errors."
        raise InputError(f"{method} needs perfect tests.", remedy, tests.file)


def accuracy_of_tests(study: Study, deviations: float = 0) -> np.ndarray:
    """A row of sensitivities and a row of specificities. A prior stands so far above its median."""
    tests, given = study.evidence.tests, study.assumptions
    of_place = study.evidence.sites.kind[tests.site] == Kind.PLACE
    place, other = (
        [[kind.sensitivity.at(deviations)], [kind.specificity.at(deviations)]]
        for kind in (given.environment, given.swabs)
    )
    own = np.array([tests.sensitivity, tests.specificity])
    return np.where(np.isnan(own), np.where(of_place, place, other), own)


def leans_on_priors(study: Study) -> bool:
    return bool((accuracy_of_tests(study) != accuracy_of_tests(study, 1)).any())
