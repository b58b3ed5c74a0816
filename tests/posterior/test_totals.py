"""After any moves on any study, the running totals equal a recount, and the history is a possible one."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from epihindcast.methods.posterior.chain import advance, new_chain, sweeps
from epihindcast.methods.posterior.factors import order_of_tests
from epihindcast.methods.posterior.problem import pose, priors
from epihindcast.methods.posterior.start import ATTEMPTS, cool, faults
from epihindcast.model.assumptions import Chance
from epihindcast.model.evidence import Stage
from epihindcast.simulation import simulate_study

from .exact import fits_certainties, hazards, likelihood_of_cases, likelihood_of_tests
from .studies import UNDATED, contact, sampled, study


def random_study(rng):
    people, days = int(rng.integers(14, 24)), int(rng.integers(2, 16))

    def either(*options):
        return options[rng.integers(len(options))]

    def pair():
        return (int(person) for person in rng.choice(people, 2, replace=False))

    contacts = [
        contact(
            *pair(),
            either(-1, int(rng.integers(days))),
            0.25 * rng.integers(1, 9),
            either(0, 1),
            either(True, False),
        )
        for _ in range(3 * people)
    ]
    stays = [
        (person, 0, *sorted(rng.integers(days, size=2).tolist()), 1) for person in range(either(3, people))
    ]
    tests = [
        sampled(list(pair()), False, *either((UNDATED,), (day,), (day // 2, day))) for day in range(days)
    ]
    base = study(
        people, days, contacts, stays=stays, tests=tests, cases=either(None, []), phases=either(1, 2, 3),
        durations=[(person, 0, UNDATED) for person in range(either(0, 5))],
        states=[(person, days // 2, 0) for person in range(3, either(3, 8))],
        transmission=(either(0.3, Chance(0.3, 1)), 0.1), infectious=3.5, latent=either(0, 3),
        shedding=either(0, 4), immunity=either(np.inf, 2), death=either(0, 0.1),
        accuracy=either((1, 1), (0.8, 0.9)), daily=either(0, 0.02), unlisted=either(0, Chance(0.1, 1)),
        **either({"single": True}, {"source": 0}, {"initial": 0.2}),
    )  # fmt: skip
    return simulate_study(base, rng).study


def stages_of(chain, days):
    stage = np.full((days, len(chain.count)), Stage.SUSCEPTIBLE)
    for person, count in enumerate(chain.count):
        for episode in chain.episodes[:count, person]:
            stage[episode["exposed"] + 1 :, person] = Stage.LATENT
            for name in ("infectious", "shedding", "recovered", "susceptible"):
                stage[episode[name] :, person] = Stage[name.upper()]
            if episode["died"]:
                stage[episode["shedding"] :, person] = Stage.DEAD
    return stage


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_totals_equal_a_recount(seed):
    rng = np.random.default_rng(seed)
    observed = random_study(rng)
    problem = pose(observed)
    chain = new_chain(problem, rng)
    assert any(not faults(problem, cool(problem, (chain, attempt))) for attempt in range(ATTEMPTS))
    moves = {"ripple": True, "grip": 0.3, "trades": 5, "successions": 3, "exchanges": 2, "detour": 0.03}
    plan = sweeps(12, mirror=True, reflect=True, learn=np.arange(12) < 11, **moves)
    advance(problem, chain, plan, np.arange(observed.population))

    stage = stages_of(chain, problem.days)
    assert not faults(problem, chain) and fits_certainties(observed, stage)
    assert likelihood_of_tests(observed, stage) * likelihood_of_cases(observed, stage) > 0
    assert chain.seeds[0] == (stage[0] == Stage.INFECTIOUS).sum()
    ever = np.r_[0, np.cumsum(chain.count[problem.links["other"]] > 0)]
    assert (chain.near == np.diff(ever[problem.link_at])).all()

    found = np.empty(len(chain.found), bool)
    found[order_of_tests(observed)] = chain.found > 0
    tests = replace(
        observed.evidence.tests, positive=found, sensitivity=found * 0 + 1.0, specificity=found * 0 + 1.0
    )
    assert (
        likelihood_of_tests(replace(observed, evidence=replace(observed.evidence, tests=tests)), stage) == 1
    )

    rates = dict(zip(priors(observed), map(Chance, chain.chance), strict=True))
    disease = replace(observed.assumptions.disease, transmission=tuple(rates.values())[-3:-1])
    now = replace(observed, assumptions=replace(observed.assumptions, disease=disease))
    for person, count in enumerate(chain.count):
        for episode in chain.episodes[:count, person]:
            day = episode["exposed"]
            if day >= 0 and episode["crowd"] < 0:
                visits = problem.visits[problem.visit_at[person] : problem.visit_at[person + 1]]
                visits = visits[visits["crowd"] < problem.places]
                load = sum(chain.load[v["crowd"], day] for v in visits if v["first"] <= day < v["stop"])
                expected = (stage[day] == Stage.INFECTIOUS) @ hazards(now, day)[:, person]
                assert np.isclose(episode["force"] - load * np.log(0.9), expected, rtol=1e-5)
