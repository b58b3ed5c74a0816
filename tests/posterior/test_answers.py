"""What users get from the posterior on studies whose answer is plain."""

from dataclasses import replace

import networkx as nx
import numpy as np
import polars as pl
import pytest

from epihindcast import load, reconstruct
from epihindcast.errors import InputError
from epihindcast.methods import posterior
from epihindcast.methods.posterior import ensemble
from epihindcast.methods.posterior.diagnostics import Check
from epihindcast.model.assumptions import Chance, Days
from epihindcast.model.evidence import Kind, Stage
from epihindcast.simulation import simulate_study

from .exact import enumerate_posterior
from .studies import UNDATED, contact, sampled, study
from .test_exact import PATH, PERFECT, STUDIES

LEARNED = {
    "transmission": (Chance(0.05, 1.5),) * 2,
    "initial": Chance(0.02, 1.5),
    "daily": Chance(0.001, 1.5),
}


def linked(graph):
    return [contact(a, b) for a, b in graph.edges()]


def column(result, name):
    return result.infections[name].to_numpy()


@pytest.mark.parametrize(
    "name", ["cascade, a cleared person", "durations, waning and death", "places", "one hop"]
)
def test_default_run_is_close_to_exact(name):
    result, exact = reconstruct(STUDIES[name]), enumerate_posterior(STUDIES[name])
    assert result.converged
    assert column(result, "p_infected") == pytest.approx(exact.exposure.sum(axis=1), abs=0.06)
    assert column(result, "p_source") == pytest.approx(exact.infector[:, 0], abs=0.1)


def test_two_unconnected_introductions():
    wards = [(person, person // 6, 0, 39, 0) for person in range(12)]
    cases = [(0, 5), (1, 9), (2, 11), (8, 27)]
    result = reconstruct(
        study(12, 40, stays=wards, cases=cases, latent=3, infectious=4, reported=0.9, **LEARNED)
    )
    source = column(result, "p_source")
    assert source[0] > 0.6 and source[8] > 0.8
    assert source[:6].sum() >= 0.99 and source[6:].sum() >= 0.99


def test_a_case_without_contacts_is_an_introduction():
    result = reconstruct(study(4, 10, PATH, cases=[(3, 6)], **LEARNED))
    assert column(result, "p_source")[3] == 1


def test_negative_tests_alone_find_little():
    tests = [sampled(range(20), False, day) for day in range(30)]
    result = reconstruct(study(20, 30, linked(nx.cycle_graph(20)), tests=tests, infectious=5, **LEARNED))
    assert result.converged and result.summary["infected"]["estimate"] < 0.2
    assert column(result, "p_infected").max() < 0.05


def test_shedding_explains_a_sewer_that_turns_positive_on_a_return():
    def others_infected(shedding):
        residents = [(0, 12, 19), *range(1, 8)]
        tests = [sampled(residents, day >= 12, day, kind=Kind.PLACE) for day in range(6, 18)]
        tiny = study(
            8, 20, tests=tests, cases=[(0, 3)], infectious=5, phases=2, shedding=shedding, daily=0.003
        )
        return column(reconstruct(tiny), "p_infected")[1:].sum()

    assert others_infected(14) < 0.5 * others_infected(0)


def test_no_transmission_on_a_day_off():
    stays = [(0, 0, 0, 9, 0), (1, 0, 0, 1, 0), (1, 0, 5, 5, 0)]
    result = reconstruct(study(2, 10, stays=stays, source=0, infectious=20, tests=[sampled([1], True, 9)]))
    days = np.flatnonzero(result.estimate.marginals.exposure.toarray()[1]) - 1
    assert days.tolist() == [0, 1, 5]


@pytest.mark.parametrize(
    ("evidence", "named"),
    [
        (
            {"tests": [sampled([0], False, 0), sampled([1], True, 3), sampled([1, 2], False, 3)]},
            "tests.csv, rows 3, 4",
        ),
        ({"tests": [sampled([0, 1], False), sampled([1], True)]}, "tests.csv, rows 2, 3"),
        ({"states": [(1, 2, int(Stage.RECOVERED)), (1, 4, int(Stage.INFECTIOUS))]}, "states.csv, rows 2, 3"),
        ({"cases": [(0, 1), (3, 2)], "source": 0, "daily": 0}, "cases.csv, row 3"),
        ({"cases": [(2, 2)], "durations": [(2, 0, UNDATED)]}, "cases.csv, row 2.*durations.csv, row 2"),
    ],
)
def test_contradictions_name_their_rows(evidence, named):
    with pytest.raises(InputError, match=named):
        reconstruct(study(4, 6, PATH, accuracy=PERFECT, **({"daily": 0.05} | evidence)))


def test_imperfect_tests_that_disagree_are_doubted():
    tests = [sampled([1], True, 3)] + [sampled([1, n], False, 3) for n in (0, 2)]
    result = reconstruct(study(3, 6, PATH, tests=tests, daily=0.02))
    assert result.doubted_tests["row"].to_list() == [2]


def test_evidence_many_unseen_infections_away():
    far = study(
        25, 4, linked(nx.path_graph(25)), infectious=1, source=0, closed=True, accuracy=PERFECT,
        tests=[sampled([23], True)],
    )  # fmt: skip
    assert column(reconstruct(far), "p_infected") == pytest.approx([1] * 24 + [0.4], abs=0.06)


def test_a_closed_outbreak_is_given_time_to_end():
    result = reconstruct(
        study(2, 3, [contact(0, 1)], transmission=(0.05, 0.1), infectious=10, source=0, closed=True)
    )
    assert column(result, "p_infected")[1] == pytest.approx(0.05 / (1 - 0.95 * 0.9), abs=0.04)


def test_a_hub_is_not_mistaken_for_a_certain_source():
    """Everyone round a hub is infected. Any of them could have begun it, through the hub."""
    states = [(person, 11, int(Stage.INFECTIOUS)) for person in range(0, 41, 2)]
    star = study(41, 12, linked(nx.star_graph(40)), infectious=np.inf, single=True, states=states)
    reached = 1 - 0.6 ** np.arange(11, 0, -1)  # a leaf, by the day on which the hub became infectious
    by_leaf = 0.4 * 0.6 ** np.arange(10)
    weights = reached[0] ** 20, 20 * by_leaf @ reached[1:] ** 19 + 20 * by_leaf @ reached[1:] ** 20
    result = reconstruct(star)
    assert result.converged
    assert column(result, "p_source")[0] == pytest.approx(weights[0] / sum(weights), abs=0.03)


def test_a_large_place_is_not_flooded_by_the_prior():
    """At the prior's median, each case would infect hundreds."""
    hall = {"stays": [(person, 0, 0, 39, 0) for person in range(1500)], "cases": [], "initial": 0.004}
    course = {"phases": 5, "latent": 8, "infectious": 7}
    _, truth, observed = simulate_study(
        study(1500, 40, **hall, **course, transmission=(2e-4, 0.1)), np.random.default_rng(0)
    )
    assumed = study(1500, 40, **hall, **course, transmission=LEARNED["transmission"]).assumptions
    infected = reconstruct(replace(observed, assumptions=assumed)).summary["infected"]
    assert truth.sizes[0] / 2 < infected["estimate"] < 2 * truth.sizes[0] < 500


def test_a_run_cut_short_says_what_cannot_be_trusted():
    unobserved = study(
        600, 40, linked(nx.random_regular_graph(4, 600, seed=1)), transmission=(Chance(0.2, 1.0), 0.1),
        infectious=Days(4, 1.0), initial=0.05, tests=[sampled([0], True, 20)],
    )  # fmt: skip
    summary = reconstruct(unobserved, max_sweeps=128).summary
    assert next(iter(summary)) == "doubts" and not summary["converged"]
    assert any("disease.infectious_days can't be trusted" in doubt for doubt in summary["doubts"])


def test_tests_that_the_model_cannot_fit_raise_a_doubt():
    tests = [sampled([person], day % 2 == 0, day) for person in range(30) for day in range(8)]
    result = reconstruct(study(30, 8, tests=tests, accuracy=(0.9, Chance(0.99, 0.8)), daily=0.001))
    assert any("tests.specificity is about 0.93" in doubt for doubt in result.summary["doubts"])


@pytest.mark.parametrize(("people", "days"), [(1, 1), (1, 5), (3, 1)])
def test_the_smallest_studies(people, days):
    result = reconstruct(study(people, days, PATH if people > 1 else (), initial=0.3))
    assert column(result, "p_infected") == pytest.approx([0.3] * people, abs=0.03)


def test_short_legs_give_a_whole_answer(monkeypatch):
    """As in a city, where a chain reports back between two draws."""
    monkeypatch.setattr(ensemble, "LEG_EFFORT", 1)
    monkeypatch.setattr(ensemble, "SHORTEST_LEG", 3)
    base = study(60, 15, linked(nx.cycle_graph(60)), initial=0.4, cases=[])
    observed = simulate_study(base, np.random.default_rng(0)).study
    estimate = reconstruct(observed, min_sweeps=520, max_sweeps=520).estimate
    assert estimate.marginals.infected.sum() == pytest.approx(estimate.sizes.mean(), rel=0.01)
    assert estimate.draws.sizes.mean() == pytest.approx(estimate.sizes.mean(), rel=0.05)


def test_a_line_list_alone_shows_that_an_outbreak_is_over():
    """A steady chance of infection from outside would go on infecting people to the end."""
    onsets = np.random.default_rng(0).normal(15, 4, 40).round().clip(0).astype(int)
    cases = pl.DataFrame({"person": range(40), "onset": onsets})

    def infectious_now(**stated):
        people = pl.DataFrame({"person": range(200)})
        result = reconstruct(load(people=people, cases=cases, preset="influenza", end=49, **stated))
        return result.summary["infectious_now"]["estimate"]

    assert infectious_now() < infectious_now(unlisted=0) / 3


@pytest.mark.parametrize(("needed", "stop"), [(600, 600), (5000, 256)])
def test_a_run_passes_its_limit_only_where_that_would_settle_it(needed, stop, monkeypatch):
    for name, value in {"MOST_SWEEPS": 256, "MOST_EFFORT": 0, "LEAST_EFFORT": 0, "TINY": 0}.items():
        monkeypatch.setattr(posterior, name, value)
    monkeypatch.setattr(
        posterior, "examine", lambda _, samples: [Check("it", "draws", 0, 0, needed / samples[0].at[-1])]
    )
    summary = reconstruct(STUDIES["no evidence"]).summary
    assert stop <= summary["sweeps"] < 1.5 * stop and summary["converged"] == (needed == stop)


def test_a_tiny_study_does_not_name_someone_with_no_contact_and_no_evidence():
    tests = pl.DataFrame({"person": ["a"], "date": [10], "result": ["positive"]})
    alone = load(people=pl.DataFrame({"person": list("abc")}), tests=tests, preset="covid-19")
    assert reconstruct(alone).infections["named"].to_list() == [True, False, False]
