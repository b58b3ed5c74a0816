"""Suggested tests, against exact scores on small samples, and their round trip through the lab."""

from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from front.studies import AWKWARD_IDS, study_of
from scipy.sparse import csr_array

import epihindcast
from epihindcast import InputError, Reconstruction, suggest
from epihindcast.advice.design import JOINERS, Assay, Sample, choose
from epihindcast.cli import run
from epihindcast.io import write_template
from epihindcast.io.results.workbook import write_sheets
from epihindcast.model.assumptions import Accuracy, Chance
from epihindcast.model.estimate import Estimate
from epihindcast.model.evidence import Evidence, Kind, Sites
from epihindcast.model.histories import INFECTION, Histories
from epihindcast.model.period import Period

DRAWS, DAYS = 400, 6


def result_of(infected, over=(), **study):
    """One history for each column. Everyone infected is infectious at the end, unless they are `over` it."""
    draw, person = np.nonzero(infected.T)
    records = np.zeros(len(draw), INFECTION)
    records["draw"], records["person"], records["infector"], records["exposed"] = draw, person, -1, -1
    records["shedding"] = records["recovered"] = np.where(np.isin(person, over), 2, DAYS)
    estimate = Estimate.of(Histories(records, infected.shape[1]), len(infected), DAYS)
    return Reconstruction(study_of(len(infected), DAYS, **study), estimate, {})


def coins(*chances, draws=DRAWS, seed=0):
    return np.random.default_rng(seed).random((len(chances), draws)) < np.array(chances)[:, None]


def sampled(suggestion):
    return [set(names) for _, _, names, _ in suggestion.listing]


def removed(infected, samples):
    """Exactly: the fall in squared error, over every outcome of the tests."""
    chances, total = np.array([sample.chance for sample in samples]), 0
    for outcome in product([False, True], repeat=len(samples)):
        weight = np.where(np.array(outcome)[:, None], chances, 1 - chances).prod(axis=0)
        total += weight.mean() * ((infected @ weight / weight.sum() - infected.mean(axis=1)) ** 2).sum()
    return total


@pytest.mark.parametrize("seed", range(4))
def test_the_choice_is_close_to_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    clusters = coins(*rng.uniform(0.1, 0.6, 3), draws=1000, seed=seed)
    infected = clusters[rng.integers(3, size=6)] & (rng.random((6, 1000)) < rng.uniform(0.3, 1, (6, 1)))
    assay = Assay(infected, 0.85, 0.97, 3)
    pools = [Sample(assay, members) for size in (1, 2, 3) for members in combinations(range(6), size)]
    best = max(removed(infected, pair) for pair in combinations(pools, 2))
    assert removed(infected, choose(csr_array(infected * 1.0), [assay], 2)) > 0.93 * best


def test_a_pool_finds_its_members_among_more_people_than_are_scored_exactly():
    cluster = coins(0.5)[0]
    witnesses = cluster & (np.random.default_rng(1).integers(3, size=DRAWS) == np.arange(3)[:, None])
    crowd = coins(*[0.3] * (3 * JOINERS), seed=2)
    target = csr_array(np.array([cluster] * 5, float))
    (chosen,) = choose(target, [Assay(np.r_[crowd, witnesses], 1, 1, 5)], 1)
    assert chosen.members == tuple(len(crowd) + np.arange(3))


def test_a_large_budget_goes_once_to_each_cluster():
    chosen = suggest(result_of(coins(*[0.5] * 70).repeat(3, axis=0)), 100, 1).tests["person"]
    assert sorted(int(person[1:]) // 3 for person in chosen) == list(range(70))


def test_tests_are_chosen_jointly():
    infected = coins(0.5, 0.3, 0.999)[[0, 0, 0, 1, 2]]
    chosen = sampled(suggest(result_of(infected), 2, 1))
    assert chosen[0] < {"p0", "p1", "p2"} and chosen[1] == {"p3"}


def test_a_poor_test_is_backed_up_by_another_where_a_perfect_one_is_not():
    infected = coins(0.5, 0.2)[[0, 0, 0, 0, 0, 1]]
    poor = Accuracy(Chance(0.6), Chance(0.9))
    assert {"p5"} in sampled(suggest(result_of(infected), 2, 1))
    assert {"p5"} not in sampled(suggest(result_of(infected, swabs=poor), 2, 1))


def test_no_sample_is_suggested_twice():
    poor = Accuracy(Chance(0.6), Chance(0.9))
    chosen = sampled(suggest(result_of(coins(0.5, 0.4, 0.02), swabs=poor), 20, 2))
    assert len(chosen) >= 2 and len(chosen) == len(set(map(frozenset, chosen)))


def test_people_who_each_might_show_a_hidden_cluster_are_pooled():
    cluster = coins(0.5)[0]
    witnesses = cluster & (np.random.default_rng(1).integers(3, size=DRAWS) == np.arange(3)[:, None])
    result = result_of(np.r_[witnesses, [cluster] * 3], over=(3, 4, 5))
    assert sampled(suggest(result, 1, 5)) == [{"p0", "p1", "p2"}]
    assert len(sampled(suggest(result, 1, 2))[0]) == 2


def test_the_target_and_the_kind_of_test_matter():
    result = result_of(coins(0.5, 0.5)[[0, 0, 0, 0, 1, 1]], over=(1, 2, 3))
    assert sampled(suggest(result, 1, 1)) == [{"p0"}]
    assert sampled(suggest(result, 1, 1, "infectious"))[0] < {"p4", "p5"}
    assert sampled(suggest(result, 1, 1, exclude=["p0"]))[0] < {"p4", "p5"}
    undated = suggest(result, 1, 1, exclude="p0", dated=False)
    assert sampled(undated)[0] < {"p1", "p2", "p3"} and undated.tests["date"].to_list() == [None]


def test_a_place_covers_only_those_who_are_there_on_the_last_day():
    spells = np.array([[0, 1], [0, 1], [0, 0], [2, DAYS - 1]])
    evidence = Evidence(Sites(("left", "stayed"), np.array([Kind.PLACE] * 2), *spells))
    result = result_of(coins(0.5, 0.3), evidence=evidence, swabs=Accuracy(Chance(0.5), Chance(0.6)))
    assert suggest(result, 1, places=True).tests["place"].to_list() == ["stayed"]
    assert suggest(result, 1).tests["place"].to_list() == [None]


@pytest.mark.parametrize("repeats", [1, 8])
def test_luck_in_a_small_or_sticky_sample_is_not_taken_for_information(repeats):
    # Among 3,000 unrelated people, only the cluster tells of anyone else.
    rows = coins(0.5, *[0.05] * 3000, draws=DRAWS // repeats).repeat(repeats, axis=1)
    (chosen,) = sampled(suggest(result_of(rows[[0] * 7 + list(range(3001))]), 1))
    assert len(chosen) == 1 and chosen < {f"p{person}" for person in range(8)}


def test_no_test_is_spent_on_what_is_known():
    assert suggest(result_of(coins(1, 0))).tests.is_empty()
    assert sampled(suggest(result_of(coins(1, 0, 0.5)))) == [{"p2"}]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"budget": 0}, "budget"),
        ({"budget": 2.5}, "budget"),
        ({"pool_size": 10**6}, "pool size"),
        ({"target": "ill"}, "no target"),
        ({"exclude": ["p9"]}, "no person 'p9'"),
    ],
)
def test_a_bad_request_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        suggest(result_of(coins(0.5, 0.5)), **options)


def test_what_a_result_cannot_say_is_refused():
    with pytest.raises(InputError, match="one answer"):
        suggest(result_of(coins(0.5, 0.5, draws=1)))
    with pytest.raises(InputError, match="no dates"):
        suggest(result_of(coins(0.5, 0.5), period=Period(0, DAYS, closed=True)), target="infectious")


def fill_in(path, results):
    sheets = pl.read_excel(path, sheet_id=0, raise_if_empty=False)
    sheets["suggested tests"] = sheets["suggested tests"].with_columns(result=pl.Series(results))
    Path(path).unlink()
    write_sheets(Path(path), sheets)


def last_days_tests(study):
    sites, tests = study.evidence.sites, study.evidence.tests
    return sorted(
        (sorted(study.people["person"].gather(sites.person[sites.site == site])), bool(positive))
        for site, positive, day in zip(tests.site, tests.positive, tests.last, strict=True)
        if day == study.period.days - 1
    )


def test_awkward_ids_and_pools_come_back_from_the_lab(tmp_path):
    cluster = coins(0.5)[0]
    witnesses = cluster & (np.random.default_rng(1).integers(12, size=DRAWS) == np.arange(12)[:, None])
    tables = {"people": pl.DataFrame({"person": AWKWARD_IDS}), "start": 0, "end": DAYS - 1}
    tables |= {"infectious_days": 3, "exact_ids": True}
    result = replace(result_of(witnesses), study=epihindcast.load(**tables))
    # Any pools will do here, so the histories are given hidden cases that make pools worth while.
    hidden = result_of(np.r_[witnesses[:9], [cluster] * 3], over=(9, 10, 11))
    chosen = suggest(replace(result, estimate=hidden.estimate), 4, 3)
    assert chosen.pools.height > 4
    chosen.write(tmp_path / "lab.xlsx")
    fill_in(tmp_path / "lab.xlsx", ["Detected", "neg", None, "neg"])
    expected = [(sorted(names), index == 0) for index, names in enumerate(sampled(chosen)) if index != 2]
    assert last_days_tests(epihindcast.load(add=tmp_path / "lab.xlsx", **tables)) == sorted(expected)


def test_the_commands_go_round_the_loop(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_template("study")
    before = epihindcast.load("study")
    assert run(["reconstruct", "study", "--no-report"]) == run(["suggest", "--budget", "2"]) == 0
    assert "chance of a positive" in capsys.readouterr().out
    fill_in("next-tests.xlsx", ["positive", "negative"])
    filled = Path("next-tests.xlsx").read_bytes()
    assert run(["suggest"]) == 2 and Path("next-tests.xlsx").read_bytes() == filled
    assert run(["reconstruct", "study", "--no-report", "--add", "next-tests.xlsx"]) == 0
    added = epihindcast.load_result("results").study
    assert len(added.evidence.tests) == len(before.evidence.tests) + 2

    moved = Path("next-tests.xlsx").rename("study/next-tests.xlsx")
    for study in (epihindcast.load("study"), epihindcast.load("study", add=moved.resolve())):
        assert last_days_tests(study) == last_days_tests(added) and study.notes == added.notes
    for wrong in ("study/tests.csv", "missing.xlsx"):
        assert run(["check", "study", "--add", wrong]) == 2
