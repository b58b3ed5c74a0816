import json
import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from epihindcast import InputError, reconstruct, train
from epihindcast.cli import run
from epihindcast.io import write_study
from epihindcast.io.models import read_model, write_model
from epihindcast.methods.neural import lessons
from epihindcast.methods.neural.autoencoder import DDmix
from epihindcast.methods.run import Run
from neural.studies import DAYS, PEOPLE, WAVE, study_of

FIRST_DAYS = [0, 1, 2, 3, 4, 5] + [None] * 6


def test_a_stopped_training_resumes_to_the_same_model(ddmix, tmp_path):
    def stop_in_the_second_epoch(doing, done):
        if done and done > 0.5:
            raise KeyboardInterrupt

    path = tmp_path / "model"
    with pytest.raises(KeyboardInterrupt):
        train(study_of(), path, "ddmix", progress=stop_in_the_second_epoch)
    assert "cut short" in reconstruct(study_of(), "ddmix", model=path).summary["doubts"][0]
    with pytest.raises(InputError, match="began on something else"):
        train(study_of(transmission=0.1), path, "ddmix", resume=True)
    with pytest.raises(InputError, match="planned for 3 epochs"):
        train(study_of(), path, "ddmix", epochs=9, resume=True)
    assert train(study_of(), path, "ddmix", resume=True).errors == ddmix.errors
    assert path.read_bytes() == ddmix.path.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_training_stops_early_and_keeps_its_best_epoch(monkeypatch, tmp_path):
    errors, seen = iter([0.2, 0.3, 0.1]), []

    def held_out_error(network, *_):
        seen.append(network)
        return next(errors), 0.0

    monkeypatch.setattr(DDmix, "recipe", replace(DDmix.recipe, patience=1))
    monkeypatch.setattr("epihindcast.methods.neural.training.held_out_error", held_out_error)
    assert train(study_of(), tmp_path / "model", "ddmix").errors == (0.2, 0.3)
    saved = read_model(tmp_path / "model").best.expand.up.weight
    assert np.array_equal(saved, seen[0].expand.up.weight) and not np.array_equal(
        saved, seen[1].expand.up.weight
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "posterior"}, "can't be trained"),
        ({"epochs": 0}, "can't be 0 epochs"),
        ({"resume": True}, "no such file"),
        ({"past": "folder"}, "isn't a list"),
        ({"past": []}, "at least 5"),
    ],
)
def test_bad_requests_write_nothing(options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(study_of(), tmp_path / "model", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("resume", [False, True])
def test_a_users_file_is_never_replaced(resume, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match=r"would be lost|isn't a model"):
        train(study_of(), tmp_path / "notes", resume=resume)
    assert (tmp_path / "notes").read_text() == "mine"


def test_other_files_are_refused_as_models(ddmix, tmp_path):
    arrays = load_file(ddmix.path)
    with safe_open(ddmix.path, "numpy") as file:
        about = json.loads(file.metadata()["epihindcast"])
    (tmp_path / "pickle").write_bytes(pickle.dumps(arrays))
    (tmp_path / "cut").write_bytes(ddmix.path.read_bytes()[:-50])
    save_file(arrays, tmp_path / "foreign")
    save_file(
        arrays | {"best.prior.scale": np.zeros(3, np.float32)},
        tmp_path / "shape",
        {"epihindcast": json.dumps(about)},
    )
    for name in ("pickle", "cut", "foreign", "shape", ""):
        with pytest.raises(InputError, match="isn't a model"):
            reconstruct(study_of(), "ddmix", model=tmp_path / name)
    save_file(arrays, tmp_path / "later", {"epihindcast": json.dumps(about | {"format": 99})})
    with pytest.raises(InputError, match="format 99"):
        reconstruct(study_of(), "ddmix", model=tmp_path / "later")


def test_a_model_that_was_too_sure_says_so(learned, tmp_path):
    model = read_model(learned)
    write_model(replace(model, claimed=model.error / 2), tmp_path / "model")
    for path, sure in ((learned, False), (tmp_path / "model", True)):
        assert ("too sure" in reconstruct(study_of(), "learned", model=path).summary["doubts"][0]) == sure


def test_a_past_outbreak_is_read_from_first_days_or_from_states():
    states = pl.DataFrame({"person": "p003", "date": [1, 2, 5], "state": "infectious"})
    past = study_of(first_day=[0, 1, 2, None, 4, 5] + [None] * 6, states=states)
    taught = lessons.remembered([study_of()], [past] * 5, "learned", Run(0, None))
    expected = np.arange(DAYS) >= DAYS - np.array(WAVE)[:, None]
    expected[3] = [0, 1, 1, 0, 0, 1]
    (puzzle,) = taught.held_out
    assert np.array_equal(puzzle.truth, expected) and (puzzle.first_day == -1).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"first_day": [0, None, *FIRST_DAYS[2:]]}, "doesn't say on which days"),
        ({"durations": [*WAVE[:-1], None]}, "lacks some people's durations"),
        ({"end": 9}, "lasts 10 days"),
    ],
)
def test_an_incomplete_past_outbreak_is_named(change, cause, tmp_path):
    past = [study_of(first_day=FIRST_DAYS)] * 4 + [study_of(**{"first_day": FIRST_DAYS} | change)]
    with pytest.raises(InputError, match=f"Past outbreak 5 {cause}"):
        train(study_of(), tmp_path / "model", past=past)


def test_the_commands_learn_from_past_outbreaks_and_not_the_stated_disease(tmp_path, monkeypatch, capsys):
    """In these, everyone but the source falls ill on day 3, which the stated disease would never do."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for number in range(10):
        people = PEOPLE - number % 2
        past = study_of([6, *rng.integers(1, 4, people - 1).tolist()], [0] + [3] * (people - 1))
        write_study(past, tmp_path / "past" / str(number))
    write_study(study_of([6] + [1, 2] * 5 + [0]), tmp_path / "now")
    assert run(["train", "now", "--past", "past"]) == 0
    assert "held-out" in capsys.readouterr().out
    command = [
        "reconstruct",
        "now",
        "--method",
        "learned",
        "--model",
        "model.safetensors",
        "--export",
        "rankings",
    ]
    assert run([*command, "--transmission", "learn"]) == 0
    assert pl.read_csv("results/infections.csv")["exposure_date"].to_list() == [None] + [2] * 10 + [None]
    assert pl.read_csv("results/exports/source_groups.csv").rows() == [("east", 1, 1), ("west", 0, 2)]
    assert pl.read_csv("results/exports/spreaders.csv")["person"][0] == "p000"
    assert (tmp_path / "results/report.html").exists()
    assert run(["train", "now"]) == 2
    assert "would be lost" in capsys.readouterr().err
