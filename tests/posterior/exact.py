"""The posterior of a tiny study, by listing every history. It shares nothing with the sampler."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations, product
from math import exp, isnan, log1p, prod

import numpy as np

from epihindcast.model.evidence import UNKNOWN, Kind, Stage
from epihindcast.model.network import EVERY_DAY, OWN_RATE

S, L, INF, SHED, R, D = Stage


@dataclass
class Exact:
    evidence: float
    exposure: np.ndarray
    infector: np.ndarray
    infectious: np.ndarray


def hazards(study, day):
    """From each person, in rows, to each other."""
    network, rate = study.network, [-log1p(-c.median) for c in study.assumptions.disease.transmission]
    c, s = network.contacts, network.stays
    matrix = np.zeros((study.population, study.population))
    for a, b, when, weight, setting, directed in zip(
        c.a, c.b, c.day, c.weight, c.setting, c.directed, strict=True
    ):
        if when in (day, EVERY_DAY):
            hazard = weight * (1 if setting == OWN_RATE else rate[setting])
            matrix[a, b] += hazard
            matrix[b, a] += 0 if directed else hazard
    together = defaultdict(list)
    for person, place, first, last, setting in zip(
        s.person, s.place, s.first, s.last, s.setting, strict=True
    ):
        if first <= day <= last:
            together[place, setting].append(person)
    for (_, setting), people in together.items():
        for a, b in permutations(people, 2):
            matrix[a, b] += rate[setting] / (len(people) if network.diluted[setting] else 1)
    return matrix


def outside(study, today):
    """The hazard from outside the listed contacts, on a day when people have these stages."""
    introductions = study.assumptions.introductions
    daily, unlisted = (-log1p(-chance.median) for chance in (introductions.daily, introductions.unlisted))
    return daily + unlisted * today.count(INF) / len(today)


def chain_of(disease):
    """Each state's stage and its daily chance of being left."""
    states = [(S, 0)]
    for stage, days in (
        (L, disease.latent_days),
        (INF, disease.infectious_days),
        (SHED, disease.shedding_days),
    ):
        if days.median:
            states += [(stage, disease.phases / days.median)] * disease.phases
    return [*states, (R, 1 / disease.immunity_days.median), (D, 0)]


def first_days(study, seeded):
    introductions, people = study.assumptions.introductions, range(study.population)
    if introductions.source is not None or introductions.single:
        for source in people if introductions.source is None else [introductions.source]:
            yield tuple(seeded * (person == source) for person in people), 1
    else:
        chance = introductions.initial.median
        for seeds in product((0, 1), repeat=len(people)):
            yield tuple(seeded * seed for seed in seeds), prod(chance if s else 1 - chance for s in seeds)


def histories(study):
    """Every table of stages by day and person, with its prior weight."""
    disease = study.assumptions.disease
    chain, death = chain_of(disease), disease.death.median
    stages, dead = [stage for stage, _ in chain], len(chain) - 1

    def options(state, hazard):
        stage, leave = chain[state]
        if stage == S:
            return [(0, exp(-hazard)), (1, 1 - exp(-hazard))]
        alive = 1 - death * (stage == INF)
        return [
            (state, alive * (1 - leave)),
            (0 if stage == R else state + 1, alive * leave),
            (dead, 1 - alive),
        ]

    paths = {((), states): weight for states, weight in first_days(study, stages.index(INF))}
    for day in range(study.period.days):
        matrix, longer = hazards(study, day), defaultdict(float)
        for (past, states), weight in paths.items():
            today = tuple(stages[state] for state in states)
            if day == study.period.days - 1:
                longer[*past, today] += weight
                continue
            pressure = outside(study, today) + (np.array(today) == INF) @ matrix
            possible = [
                [o for o in options(*both) if o[1] > 0] for both in zip(states, pressure, strict=True)
            ]
            for choice in product(*possible):
                tomorrow, chances = zip(*choice, strict=True)
                longer[(*past, today), tomorrow] += weight * prod(chances)
        paths = longer
    return paths


def likelihood_of_tests(study, stage):
    sites, tests, total = study.evidence.sites, study.evidence.tests, 1.0
    for row in range(len(tests)):
        present = False
        for spell in np.flatnonzero(sites.site == tests.site[row]):
            path = stage[:, sites.person[spell]]
            days = range(
                max(tests.first[row], sites.first[spell]), min(tests.last[row], sites.last[spell]) + 1
            )
            undated = tests.first[row] == UNKNOWN
            present |= any(path != S) if undated else any(path[day] in (INF, SHED) for day in days)
        of_place = sites.kind[tests.site[row]] == Kind.PLACE
        assumed = study.assumptions.environment if of_place else study.assumptions.swabs
        name = "sensitivity" if present else "specificity"
        right = getattr(tests, name)[row]
        right = getattr(assumed, name).median if isnan(right) else right
        total *= right if tests.positive[row] == present else 1 - right
    return total


def likelihood_of_cases(study, stage):
    cases, reporting, days = study.evidence.cases, study.assumptions.reporting, study.period.days
    if cases is None:
        return 1.0

    def chance(start, onset):
        delays = enumerate(reporting.onset_delay)
        fitting = (p for k, p in delays if start + k < days and onset in (UNKNOWN, start + k))
        return reporting.reported.median * sum(fitting)

    total = 1.0
    for person in range(study.population):
        starts = set(
            np.flatnonzero(np.diff(stage[:, person] == INF, prepend=False) & (stage[:, person] == INF))
        )
        onsets = cases.onset[cases.person == person]
        total *= sum(
            prod(map(chance, reported, onsets)) * prod(1 - chance(s, UNKNOWN) for s in starts - set(reported))
            for reported in permutations(starts, len(onsets))
        )
    return total


def fits_certainties(study, stage):
    durations, states, infectious = study.evidence.durations, study.evidence.states, stage == INF
    first_day = np.where(infectious.any(0), infectious.argmax(0), -2)[durations.person]
    return (
        (stage[states.day, states.person] == states.stage).all()
        and (infectious.sum(0)[durations.person] == durations.days).all()
        and ((durations.first_day == UNKNOWN) | (durations.first_day == first_day)).all()
    )


def enumerate_posterior(study):
    people, days = study.population, study.period.days
    matrices = [hazards(study, day) for day in range(days)]
    total, exposure, infector = 0.0, np.zeros((people, days)), np.zeros((people, people + 1))
    infectious = np.zeros((people, days))
    for history, weight in histories(study).items():
        stage = np.array(history)
        if not fits_certainties(study, stage):
            continue
        weight *= likelihood_of_tests(study, stage) * likelihood_of_cases(study, stage)
        total += weight
        infectious += weight * (stage == INF).T
        for person in np.flatnonzero((stage != S).any(0)):
            day = (stage[:, person] != S).argmax() - 1
            exposure[person, day + 1] += weight
            shares = np.r_[outside(study, history[day]), (stage[day] == INF) * matrices[day][:, person]]
            infector[person] += weight * (shares / shares.sum() if day >= 0 else np.arange(people + 1) == 0)
    return Exact(total, exposure / total, infector / total, infectious / total)
