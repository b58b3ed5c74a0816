"""From an estimate to tables and files, and back."""

import json
from dataclasses import replace
from datetime import date
from itertools import product

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epihindcast
from epihindcast import metrics
from epihindcast.io.results import archive, tables
from epihindcast.io.results.exports import TABLES
from epihindcast.model import evidence as seen
from epihindcast.model.assumptions import Chance, Days, Disease, Introductions
from epihindcast.model.estimate import Estimate
from epihindcast.model.histories import INFECTION, Histories
from epihindcast.model.period import Period
from front.studies import AWKWARD_IDS, columns, prior_result, study_of


def histories(count, *rows, days=6):
    """Rows of draw, person, infector, exposed, infectious, recovered."""
    return Histories(np.array([(*row, row[-1], days, False, False) for row in rows], INFECTION), count)


@pytest.fixture
def result():
    """Four equally likely histories, in which a is always the source and d is never infected."""
    draws = histories(
        4,
        *[(0, 0, -1, -1, 0, 2), (0, 1, 0, 1, 2, 6), (0, 2, 1, 3, 4, 5)],
        *[(1, 0, -1, -1, 0, 3), (1, 1, 0, 2, 3, 6)],
        *[(2, 0, -1, -1, 0, 1), (2, 1, -1, 2, 4, 5)],
        *[(3, 0, -1, -1, 0, 1)],
    )
    study = study_of(list("abcd"), period=Period(date(2026, 2, 27), 6))
    return epihindcast.Reconstruction(study, Estimate.of(draws, 4, 6), {"method": "by hand"})


def test_each_persons_row(result):
    assert result.infections.to_dict(as_series=False) == {
        "person": ["a", "b", "c", "d"],
        "p_infected": [1, 0.75, 0.25, 0],
        "named": [True, True, False, False],
        "known": [True, False, False, False],
        "p_infectious_now": [0, 0.5, 0, 0],
        "p_source": [1, 0.25, 0, 0],
        "p_before_start": [1, 0, 0, 0],
        "exposure_date": [None, date(2026, 3, 1), date(2026, 3, 2), None],
        "exposure_low": [None, date(2026, 2, 28), date(2026, 3, 2), None],
        "exposure_high": [None, date(2026, 3, 1), date(2026, 3, 2), None],
        "likeliest_infector": [None, "a", "b", None],
        "p_infector": [1, 0.5, 0.25, 0],
        "expected_offspring": [0.5, 0.25, 0, 0],
    }


def test_links_days_and_totals(result):
    assert result.transmissions.rows() == [
        (None, "a", 1),
        ("a", "b", 0.5),
        (None, "b", 0.25),
        ("b", "c", 0.25),
    ]
    assert result.timeline["p_infectious"].to_list() == [1, 0.5, 0.25, 0.25, 0.5, 0.75, 0.5, 0.25]
    assert result.timeline.row(-1) == ("c", date(2026, 3, 3), 0.25)
    curve = result.curve.to_dict(as_series=False)
    assert curve["new_infections"] == [0, 0.25, 0.5, 0.25, 0, None]
    assert curve["infected_so_far"] == [1, 1.25, 1.75, 2, 2, None]
    assert curve["infectious"] == [1, 0.5, 0.5, 0.5, 1, 0.5]
    assert curve["infectious_high"] == [1, 1, 1, 1, 2, 1]
    assert result.summary["infected"] == {"estimate": 2, "low": 1, "high": 3}
    assert result.summary["introductions"] == {"estimate": 1.25, "low": 1, "high": 2}
    assert result.summary["infectious_now"] == {"estimate": 0.5, "low": 0, "high": 1}


def test_day_numbers_come_back_as_they_went_in(result):
    result = replace(result, study=replace(result.study, period=Period(-3, 6)))
    assert result.curve["date"].to_list() == [-3, -2, -1, 0, 1, 2]
    assert result.infections["exposure_date"].to_list() == [None, -1, 0, None]


def test_a_summary_opens_with_the_doubts_and_gives_learned_numbers(result, tmp_path):
    learned = {"disease.transmission.all": np.linspace(0, 1, 101), "cases.onset_delay": np.full((9, 2), 0.5)}
    estimate = replace(
        result.estimate, doubts=("The size is unsure.",), learned=learned, figures={"cost": np.inf}
    )
    replace(result, estimate=estimate).write(tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text(), parse_constant=pytest.fail)
    assert list(summary.items())[:2] == [("doubts", ["The size is unsure."]), ("converged", False)]
    assert summary["learned"]["disease.transmission.all"] == {"estimate": 0.5, "low": 0.05, "high": 0.95}
    assert summary["learned"]["cases.onset_delay"]["low"] == [0.5, 0.5]
    assert summary["assumptions"]["introductions"] == {"source": "a", "daily": 0, "unlisted": 0}
    assert summary["assumptions"]["period"]["end"] == "2026-03-04"
    assert result.summary["converged"] is True


def test_tests_that_are_probably_wrong_are_listed(result):
    sites = seen.Sites(("b", "lab"), np.array([0, 1]), *columns([(0, 1, 0, 5), (1, 2, 0, 5)], *[int] * 4))
    rows = [(2, 0, 1, 1, False), (3, 0, 4, 4, True), (4, 1, 2, 2, True), (5, 1, 3, 3, False)]
    tests = seen.Tests("tests.csv", *columns(rows, int, int, int, int, bool))
    study = replace(result.study, evidence=seen.Evidence(sites, tests))
    result = replace(
        result, study=study, estimate=replace(result.estimate, test_truth=np.array([0.6, 0.9, 0.1, 0.2]))
    )
    assert result.doubted_tests.rows() == [
        ("pool", "lab", "positive", date(2026, 3, 1), 0.9, 4),
        ("person", "b", "negative", date(2026, 2, 28), 0.6, 2),
    ]
    assert result.infections["known"].to_list() == [True, True, False, False]


def test_an_outbreak_of_nobody(tmp_path):
    result = epihindcast.Reconstruction(study_of(start=Introductions()), Estimate.of(histories(3), 4, 6), {})
    result.write(tmp_path, ["excel", "parquet", "graphml", "microbetrace"])
    assert epihindcast.load_result(tmp_path).summary["infected"] == {"estimate": 0, "low": 0, "high": 0}
    assert not result.infections["named"].any()
    assert (tmp_path / "timeline.csv").read_text() == "person,date,p_infectious\n"


@pytest.mark.parametrize("seed", range(20))
def test_named_has_the_best_expected_f1_of_any_leading_set(seed, monkeypatch):
    monkeypatch.setattr(metrics, "CELLS_AT_ONCE", 50)
    rng = np.random.default_rng(seed)
    infected = rng.random((60, 7)) < rng.random((60, 1)) ** (seed % 4) * rng.random(7)
    draws = histories(60, *[(draw, person, -1, -1, 0, 1) for draw, person in np.argwhere(infected)])
    chance = infected.mean(0)

    def f1(named):
        total = named.sum() + infected.sum(1)
        return np.where(total, 2 * (infected & named).sum(1) / np.maximum(total, 1), 1).mean()

    sets = [np.array(named) for named in product((False, True), repeat=7)]
    leading = [named for named in sets if chance[named].min(initial=1) > chance[~named].max(initial=-1)]
    assert f1(metrics.best_f1_set(chance, draws)) >= max(map(f1, leading)) - 1e-12


def test_a_result_loads_back_whole(tmp_path):
    result = prior_result(AWKWARD_IDS)
    learned = {"cases.onset_delay": np.arange(6.0).reshape(3, 2)}
    result = replace(result, estimate=replace(result.estimate, learned=learned, doubts=("Unsure.",)))
    result.write(tmp_path)
    loaded = epihindcast.load_result(tmp_path)
    for name in TABLES:
        assert_frame_equal(getattr(loaded, name), getattr(result, name))
    assert loaded.infections["person"].to_list() == AWKWARD_IDS
    assert loaded.summary == result.summary
    assert loaded.estimate.draws.infections.tolist() == result.estimate.draws.infections.tolist()
    assert (loaded.study.assumptions, loaded.study.period) == (result.study.assumptions, result.study.period)
    again, first = (epihindcast.simulate(one.study).history.infections.tolist() for one in (loaded, result))
    assert again == first


def test_no_cell_is_a_formula(tmp_path):
    prior_result(AWKWARD_IDS).write(tmp_path, ["microbetrace", "epicontacts"])
    for file in tmp_path.rglob("*.csv"):
        cells = {cell for row in pl.read_csv(file, infer_schema=False).rows() for cell in row if cell}
        assert {cell for cell in cells if cell[0] in "=+-@"} <= {"-5"}
    assert "'=1+1" in pl.read_csv(tmp_path / "infections.csv")["person"]


def test_tables_do_not_depend_on_the_size_of_their_parts(tmp_path, monkeypatch):
    disease = Disease((Chance(0.6),), Days(2), immunity_days=Days(2))
    whole = prior_result(30, disease=disease)
    whole.write(tmp_path / "whole")
    monkeypatch.setattr(tables, "CELLS_AT_ONCE", 100)
    replace(whole).write(tmp_path / "parts")
    for name in TABLES:
        assert (tmp_path / f"whole/{name}.csv").read_text() == (tmp_path / f"parts/{name}.csv").read_text()
    repeats = whole.estimate.draws.infections["repeat"].sum() / whole.estimate.draws.count
    assert whole.curve["reinfections"].sum() == pytest.approx(repeats) != 0


def test_results_that_cannot_be_read_say_why(result, tmp_path, monkeypatch):
    with pytest.raises(epihindcast.InputError, match="no such file"):
        epihindcast.load_result(tmp_path)
    result.write(tmp_path)
    monkeypatch.setattr(archive, "FORMAT", 99)
    with pytest.raises(epihindcast.InputError, match="this version reads format 99"):
        epihindcast.load_result(tmp_path)
    file = tmp_path / archive.NAME
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(epihindcast.InputError, match="can't be read"):
        epihindcast.load_result(tmp_path)
