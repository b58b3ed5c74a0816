"""The compiled simulator against the model's exact distribution."""

from collections import Counter, defaultdict
from itertools import product
from math import exp, inf, log1p, prod

import numpy as np
import pytest
from scipy.stats import chisquare

from epihindcast.model.assumptions import Chance, Days, Disease, Introductions, Reporting
from epihindcast.model.evidence import Stage
from epihindcast.model.network import OWN_RATE, Network
from epihindcast.model.period import Period
from epihindcast.simulation import Simulator
from epihindcast.simulation.priors import draw_assumptions
from front.studies import chain, contacts, stays, study_of

NEVER = -2
RUNS = 60_000


def hazards(study, day):
    """From each person to each other, every pair spelt out."""
    network = study.network
    rate = [-log1p(-chance.median) for chance in study.assumptions.disease.transmission]
    table = np.zeros((study.population,) * 2)
    for a, b, when, weight, setting, directed in zip(*vars(network.contacts).values(), strict=True):
        if when in (-1, day):
            hazard = weight * (1 if setting == OWN_RATE else rate[setting])
            table[a, b] += hazard
            table[b, a] += 0 if directed else hazard
    rooms = defaultdict(list)
    for person, place, first, last, setting in zip(*vars(network.stays).values(), strict=True):
        if first <= day <= last:
            rooms[place, setting].append(person)
    for (_, setting), present in rooms.items():
        for a, b in product(present, present):
            table[a, b] += (a != b) * rate[setting] / (len(present) if network.diluted[setting] else 1)
    return table


def enumerated(study):
    """The chance of each outcome: every person's stage on every day, and their first infector."""
    disease, start, people = study.assumptions.disease, study.assumptions.introductions, study.population
    means = {1: disease.latent_days, 2: disease.infectious_days, 3: disease.shedding_days}
    steps = [(stage, disease.phases / days.median) for stage, days in means.items() if days.median]
    states = [(0, 0), *(step for step in steps for _ in range(disease.phases))]
    states += [(4, 1 / disease.immunity_days.median), (5, 0)]
    stage = [state[0] for state in states]

    def moves(person, everyone, table):
        state, path, infector = everyone[person]
        if state == 0:
            sources = {a: table[a, person] for a in range(people) if stage[everyone[a][0]] == 2}
            sources[-1] = -log1p(-start.daily.median) - log1p(-start.unlisted.median) * len(sources) / people
            total = sum(sources.values())
            options = [(0, infector, exp(-total))] + [
                (1, giver if infector == NEVER else infector, (1 - exp(-total)) * hazard / total)
                for giver, hazard in sources.items()
                if hazard
            ]
        else:
            death, leave = disease.death.median * (stage[state] == 2), states[state][1]
            following = 0 if stage[state] == 4 else state + 1
            chances = {
                len(states) - 1: death,
                state: (1 - death) * (1 - leave),
                following: (1 - death) * leave,
            }
            options = [(new, infector, chance) for new, chance in chances.items()]
        return [((new, (*path, stage[new]), giver), chance) for new, giver, chance in options if chance]

    now = {}
    for seeded in product((False, True), repeat=people):
        if start.source is not None or start.single:
            chance = (sum(seeded) == 1) * (1 / people if start.single else seeded[start.source])
        else:
            chance = prod(start.initial.median if seed else 1 - start.initial.median for seed in seeded)
        if chance:
            now[tuple((stage.index(2), (2,), -1) if seed else (0, (0,), NEVER) for seed in seeded)] = chance
    for day in range(study.period.days - 1):
        table, after = hazards(study, day), Counter()
        for everyone, chance in now.items():
            for choice in product(*(moves(person, everyone, table) for person in range(people))):
                after[tuple(new for new, _ in choice)] += chance * prod(part for _, part in choice)
        now = after
    outcomes = Counter()
    for everyone, chance in now.items():
        outcomes[np.array([[*path, infector] for _, path, infector in everyone], np.int8).tobytes()] += chance
    return outcomes


def outcomes_of(histories, people, days):
    table = np.zeros((histories.count, people, days + 1), np.int8)
    records, first = histories.infections, histories.firsts
    for day in range(days):
        current = records[(records["exposed"] < day) & (day < records["susceptible"])]
        stage = 1 + sum(current[name] <= day for name in ("infectious", "shedding", "recovered"))
        table[current["draw"], current["person"], day] = stage + (
            current["died"] & (stage == Stage.RECOVERED)
        )
    table[..., days] = NEVER
    table[first["draw"], first["person"], days] = first["infector"]
    return Counter(row.tobytes() for row in table)


TWO_RATES = (Chance(0.5), Chance(0.25))
CASES = {
    "cascade": study_of(4, 4, disease=Disease((Chance(0.6),), Days(1)), start=Introductions(single=True)),
    "never recovering": study_of(3, 4, disease=Disease((Chance(0.3),), Days(inf))),
    "every stage in two phases": study_of(
        2, 8, disease=Disease((Chance(0.6),), Days(2.6), Days(2.4), Days(2.3), death=Chance(0.1), phases=2)
    ),
    "reinfection, death and the outside": study_of(
        2,
        6,
        disease=Disease((Chance(0.7),), Days(1.3), immunity_days=Days(1.2), death=Chance(0.15)),
        start=Introductions(Chance(0.4), Chance(0.3)),
    ),
    "unlisted contacts": study_of(
        3,
        4,
        disease=Disease((Chance(0.3),), Days(2), Days(1.2)),
        start=Introductions(Chance(0.4), Chance(0.05), unlisted=Chance(0.7)),
    ),
    "dated, directed, repeated and own-rate contacts": study_of(
        3,
        4,
        Network(
            contacts(
                (0, 1, 2, 2.0, 0, False),
                (0, 1, 0, 0.5, 1, False),
                (1, 0, 0, 1.5, 0, False),
                (2, 0, -1, 1.0, 1, True),
                (1, 2, 1, 0.9, OWN_RATE, True),
                (1, 2, 2, 3.0, OWN_RATE, False),
            ),
            settings=("home", "work"),
            diluted=(False, False),
        ),
        Disease(TWO_RATES, Days(2)),
        Introductions(Chance(0.4), Chance(0.1)),
    ),
    "places, diluted and not": study_of(
        4,
        3,
        Network(
            contacts((0, 3, -1, 1.0, 1, False)),
            stays(
                *[(person, 0, 0, 2, 0) for person in (0, 1, 2)],
                (3, 0, 1, 1, 0),
                (1, 0, 0, 0, 1),
                (3, 0, 0, 2, 1),
                (2, 1, 1, 2, 1),
                (3, 1, 0, 1, 1),
            ),
            ("hall", "room"),
            ("a", "b"),
            (True, False),
        ),
        Disease(TWO_RATES, Days(3)),
        Introductions(Chance(0.4), Chance(0.1)),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_whole_histories_have_their_exact_probabilities(name):
    study = CASES[name]
    exact = enumerated(study)
    histories, days = Simulator(study).run(study.assumptions, np.random.default_rng(1), RUNS)
    seen = outcomes_of(histories, study.population, days)
    assert set(seen) <= set(exact)
    expected, counts = np.array([(RUNS * chance, seen[key]) for key, chance in exact.items()]).T
    cell = np.unique(np.where(expected < 10, -1, np.arange(len(exact))), return_inverse=True)[1]
    assert chisquare(np.bincount(cell, counts), np.bincount(cell, expected)).pvalue > 0.001


def test_a_closed_outbreak_runs_its_course():
    study = study_of(40, disease=Disease((Chance(1),), Days(1)), period=Period(0, 5, closed=True))
    histories, days = Simulator(study).run(study.assumptions, np.random.default_rng(0))
    assert histories.infections["infectious"].tolist() == list(range(40))
    assert days == 41
    assert set(histories.infections["susceptible"]) == {41}


def test_a_closed_outbreak_outlasts_the_first_guess_in_a_place():
    network = Network(chain(10).contacts, stays((9, 0, 0, 2, 0), (10, 0, 0, 2, 0)), places=("a",))
    study = study_of(11, 3, network, Disease((Chance(1),), Days(1)), period=Period(0, 3, closed=True))
    assert Simulator(study).run(study.assumptions, np.random.default_rng(0))[0].sizes.tolist() == [11]


def test_priors_are_drawn_from_and_stated_numbers_are_kept():
    disease = Disease((Chance(0.2, 0.5), Chance(0.3)), Days(6, 0.4), phases=2)
    given = study_of(disease=disease, reporting=Reporting(Chance(1), (0.25, 0, 0.75), 7)).assumptions
    rng = np.random.default_rng(0)
    drawn = [draw_assumptions(given, rng) for _ in range(3000)]
    odds = np.log([1 / (1 / one.disease.transmission[0].median - 1) for one in drawn])
    excess = np.log([one.disease.infectious_days.median - 2 for one in drawn])
    delay = np.array([one.reporting.onset_delay for one in drawn])
    assert (odds.mean(), odds.std()) == pytest.approx((np.log(0.25), 0.5), abs=0.04)
    assert (excess.mean(), excess.std()) == pytest.approx((np.log(4), 0.4), abs=0.03)
    assert delay.mean(0) == pytest.approx([0.25, 0, 0.75], abs=0.012)
    assert delay[:, 0].var() == pytest.approx(0.25 * 0.75 / 8, rel=0.12)
    assert {one.disease.transmission[1] for one in drawn} == {Chance(0.3)}
