"""Runs what the tutorials show, and holds their answers to the made-up truth."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import epihindcast
from epihindcast import methods
from epihindcast.cli import run

HOME = Path(__file__).parents[2] / "docs/tutorials"


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Runs a page's blocks in order, beside a copy of its data, and returns the names that they define."""
    monkeypatch.chdir(shutil.copytree(HOME, tmp_path / "tutorials"))

    def page(name):
        names = {}
        for language, block in re.findall(r"```(\w+)\n(.*?)```", Path(f"{name}.md").read_text("utf-8"), re.S):
            if language == "toml":
                assert block == Path(name, "study.toml").read_text("utf-8")
            elif language == "python":
                exec(block, names)
            else:
                for program, *arguments in map(shlex.split, block.splitlines()):
                    assert (program, run(arguments)) == ("epihindcast", 0)
        return names

    return page


def beside_truth(name):
    result, truth = epihindcast.load_result("results"), pl.read_csv(f"{name}/truth/infected.csv")
    size = result.summary["infected"]
    assert size["low"] <= truth.height <= size["high"]
    return result.infections.with_columns(real=pl.col("person").is_in(truth["person"].implode()))


def test_the_care_home(follow):
    follow("care-home")
    people = beside_truth("care-home")
    assert (people["known"].sum(), people["real"].sum()) == (11, 16)
    assert ((people["p_infected"] - people["real"]) ** 2).sum() < (people["known"] != people["real"]).sum()
    assert people["person"][people["p_source"].arg_max()] == "S03" and people["p_source"].sum() < 4
    east = {*(f"R{number:02}" for number in range(1, 13)), *(f"S{number:02}" for number in range(1, 7))}
    assert set(people.filter(pl.col("p_infected") > 0.3)["person"]) <= east
    assert Path("results/exports/results.xlsx").exists()


def test_the_campus(follow):
    names = follow("campus")
    people = beside_truth("campus")
    assert (people["known"].sum(), people["real"].sum()) == (10, 30)
    real = (
        people.join(names["housing"], "person").group_by("Hall").agg(pl.col("real").sum()).top_k(2, by="real")
    )
    assert set(names["halls"]["Hall"][:2]) == set(real["Hall"]) == {"Ash", "Birch"}
    assert people["p_infected"].sum() > 20
    hidden = people.filter(~pl.col("known"))
    assert hidden.filter("real")["p_infected"].mean() > 2 * hidden.filter(real=False)["p_infected"].mean()


def test_comparing_methods(follow):
    pytest.importorskip("jax", reason="the neural extra isn't installed")
    names = follow("comparing-methods")
    cascade, hop, survey = (names[f"{name}_scores"] for name in ("cascade", "hop", "survey"))
    assert {*cascade["method"], *hop["method"], *survey["method"]} == set(methods.METHODS)
    for scores in (cascade, hop):
        error, claimed = scores["error"], scores["error_claimed"]
        assert error[0] < error[1:].min()
        assert 0.5 < error[0] / claimed[0] < 2 and claimed[1:].max() == 0
    assert survey["error"].max() == 0 and survey["timeline_error"][0] < survey["timeline_error"][2]
    assert names["graph"].nodes[0]["p_infected"] == 1
