"""Validation passes an exact method, and catches one that is wrong."""

from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl
import pytest

import epihindcast
from epihindcast import InputError, methods, validate
from epihindcast.advice.schedules import Schedule, rescheduled
from epihindcast.cli import run
from epihindcast.io import write_study
from epihindcast.model.estimate import Estimate
from epihindcast.simulation import Simulator

DISEASE = {"transmission": 0.15, "infectious_days": 4, "initial": 0.1, "daily": 0}
ACCURATE = {"sensitivity": 0.95, "specificity": 0.99}


def prior(study, run, shrink=1):
    """Ignores the evidence, which is calibrated though useless. `shrink` makes it believe in less spread."""
    start = study.assumptions.introductions
    believed = replace(start, initial=replace(start.initial, median=start.initial.median / shrink))
    exact = replace(study.assumptions, introductions=believed)
    draws, days = Simulator(study).run(exact, run.random("draws"), 200)
    return Estimate.of(draws, study.population, days)


@pytest.fixture
def study(monkeypatch):
    monkeypatch.setitem(methods.METHODS, "prior", f"{__name__}:prior")
    tests = pl.DataFrame({"person": range(20)}).join(pl.DataFrame({"date": [3, 8]}), how="cross")
    tables = {"contacts": nx.cycle_graph(20), "tests": tests.with_columns(result=pl.lit("negative"))}
    return epihindcast.load(start=0, end=9, **tables, **DISEASE, **ACCURATE)


def test_the_posterior_is_calibrated_unless_the_tests_are_worse_than_assumed(study):
    good = validate(study, replicates=60, max_sweeps=128)
    poor = validate(study, replicates=25, true_sensitivity=0.4, true_specificity=0.8, max_sweeps=128)
    assert good.calibrated and good.schedules["source_found"][0] > 2 * DISEASE["initial"]
    assert poor.schedules["verdict"][0] == "miscalibrated" and poor.schedules["error_ratio"][0] > 2
    bands = good.calibration
    assert bands["people"].sum() == 60 * 20
    assert ((bands["p_infected"] - bands["share_infected"]).abs() < 2 / bands["people"].sqrt()).all()


def test_a_method_with_the_wrong_beliefs_is_caught_and_few_trials_prove_nothing(study):
    assert validate(study, "prior", replicates=200).calibrated
    assert validate(study, "prior", replicates=200, shrink=3).schedules["verdict"][0] == "miscalibrated"
    assert validate(study, "prior", replicates=5).schedules["verdict"][0] == "unclear"


def test_schedules_meet_the_same_outbreaks_and_more_tests_help(study):
    found = validate(study, replicates=12, per_week=3, pool_size=[1, 20], max_sweeps=128)
    own, alone, pooled = found.schedules.to_dicts()
    assert (own["tests"], alone["tests"], pooled["tests"]) == (40, 20 * 5, 5)
    assert pooled["schedule"] == "pools of 20, 3 times a week" and alone["error"] < pooled["error"] / 2
    assert found.replicates.group_by("replicate").agg(pl.col("infected").n_unique())["infected"].max() == 1


def test_a_schedule_changes_only_what_it_names(study):
    weekly = rescheduled(study, Schedule(per_week=1)).evidence
    assert weekly.sites is study.evidence.sites and set(weekly.tests.last) == {2, 9}
    pooled = rescheduled(study, Schedule(pool_size=8)).evidence
    assert set(pooled.tests.last) == {3, 8} and np.bincount(pooled.sites.site).tolist() == [8, 8, 4]
    assert study.people["person"].gather(pooled.sites.person).to_list() == [str(n) for n in range(20)]


def test_a_closed_outbreak_and_a_method_with_one_answer():
    tests = pl.DataFrame({"person": range(1, 12, 2), "result": "negative"})
    cascade = {"transmission": 0.4, "infectious_days": 1, "source": "0", "sensitivity": 1, "specificity": 1}
    closed = epihindcast.load(contacts=nx.complete_bipartite_graph(3, 9), tests=tests, **cascade)
    assert validate(closed, "approx-cascade", replicates=40).schedules["verdict"][0] == "miscalibrated"
    assert validate(closed, replicates=4, pool_size=4).schedules["tests"].to_list() == [6, 3]
    with pytest.raises(InputError, match="no weeks"):
        validate(closed, per_week=1)


def test_a_cluster_gives_the_numbers_that_threads_do(study):
    distributed = pytest.importorskip("distributed")
    local = validate(study, replicates=6, seed=3, threads=1, max_sweeps=128)
    with distributed.Client(processes=False, dashboard_address=None, set_as_default=False) as client:
        spread = validate(study, replicates=6, seed=3, cluster=client, max_sweeps=128)
    assert spread.replicates.equals(local.replicates) and spread.schedules.equals(local.schedules)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"replicates": 0}, "replicates"),
        ({"per_week": [8]}, "tests a week"),
        ({"pool_size": 21}, "pool size"),
        ({"true_sensitivity": 85}, "true sensitivity"),
        ({"method": "guess"}, "no method"),
        ({"method": "approx-cascade"}, "approx-cascade"),
    ],
)
def test_a_bad_request_is_refused(study, options, cause):
    with pytest.raises(InputError, match=cause):
        validate(study, **options)


def test_the_command_writes_its_tables(study, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_study(study, "study")
    arguments = "validate study --method prior --replicates 4 --per-week 1 --per-week 2 --pool-size 5"
    assert run(arguments.split()) == 0 and capsys.readouterr().out.startswith("Unclear")
    assert pl.read_csv("validation/schedules.csv")["tests"].to_list() == [40, 8, 12]
    assert (
        pl.read_csv("validation/replicates.csv").height == 12 and Path("validation/validation.json").exists()
    )
