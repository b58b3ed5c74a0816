import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import polars as pl
import pytest

import epihindcast
from epihindcast import InputError, reconstruct
from epihindcast.methods import neural
from epihindcast.methods.neural.puzzle import outline
from neural.studies import DAYS, PEOPLE, WAVE, study_of, timeline


def test_learned_follows_a_wave_through_someone_unobserved(learned, gappy):
    result = reconstruct(gappy, "learned", model=learned)
    chance, seen = timeline(result), gappy.evidence.durations
    np.testing.assert_allclose(chance.sum(axis=1)[seen.person], seen.days, atol=1e-3)
    assert result.infections["p_source"].to_list() == [1] + [0] * (PEOPLE - 1)
    assert result.infections["exposure_date"].to_list()[:6] == [None, 0, 1, 2, 3, 4]
    assert result.infections["p_infected"][3] > 0.7 and result.infections["p_infected"][10] < 0.1


def test_learned_is_calibrated_and_beats_a_lookup_table(learned, gappy):
    outbreaks = epihindcast.simulate(study_of(), 1, replicates=1060)
    truths = np.array([one.history.infectious(PEOPLE, DAYS) for one in outbreaks])
    known, truth = truths[60:].reshape(-1, DAYS), truths[:60]
    table = np.array([known[known.sum(axis=1) == days].mean(axis=0) for days in range(DAYS + 1)])
    chance = np.array([timeline(reconstruct(one.study, "learned", model=learned)) for one in outbreaks[:60]])
    errors, claims = ((chance - truth) ** 2).mean(axis=(1, 2)), (chance * (1 - chance)).mean(axis=(1, 2))
    assert errors.mean() < 0.7 * np.mean((table[truth.sum(axis=2)] - truth) ** 2)
    assert abs(errors.mean() - claims.mean()) < 3.5 * np.std(errors - claims) / np.sqrt(len(errors))


@pytest.mark.parametrize("method", neural.NEURAL)
def test_histories_keep_to_the_evidence_and_claim_no_link(method, request, tmp_path):
    durations = [0, 2, 3, 1, 4, 2, 1, 0, 0, 0, 0, 0]
    result = reconstruct(study_of(durations), method, model=request.getfixturevalue(method))
    draws = result.estimate.draws
    each = np.array([draws.select([n]).infectious(PEOPLE, DAYS) for n in range(draws.count)])
    assert (each.sum(axis=2) == durations).all() and (each[..., 0].sum(axis=1) == 1).all()
    assert len(np.unique(each, axis=0)) > 5
    firsts = (each & (each.cumsum(axis=2) == 1)).mean(axis=0)
    np.testing.assert_allclose(
        firsts, result.estimate.marginals.exposure.toarray(), atol=2.25 / draws.count**0.5
    )
    assert result.infections["p_infected"].to_list() == [days > 0 for days in durations]
    assert result.infections["p_source"].sum() == pytest.approx(1, abs=1e-3)

    assert result.transmissions["infector"].is_null().all()
    for column in ("likeliest_infector", "p_infector", "expected_offspring"):
        assert result.infections[column].is_null().all()
    result.write(tmp_path)
    assert epihindcast.load_result(tmp_path).infections.equals(result.infections)


def test_with_no_model_one_is_trained_on_the_study(ddmix):
    alone, given = reconstruct(study_of(), "ddmix"), reconstruct(study_of(), "ddmix", model=ddmix)
    assert alone.timeline.equals(given.timeline) and alone.summary["held_out_error"] == min(ddmix.errors)


def test_a_model_applies_to_another_size_and_doubts_a_distant_one(learned):
    result = reconstruct(study_of(WAVE + [0] * 300), "learned", model=learned)
    assert result.infections["exposure_date"].to_list()[:7] == [None, 0, 1, 2, 3, 4, None]
    assert "12 to 12 people and this study has 312" in result.summary["doubts"][0]


def test_an_outbreak_of_nobody(tmp_path):
    study = study_of([0] * PEOPLE, single=False, initial=0.1, daily=0.01)
    result = reconstruct(study, "ddmix")
    assert result.summary["infected"] == {"estimate": 0, "low": 0, "high": 0}
    assert any("after the first day" in doubt for doubt in result.summary["doubts"])


def test_a_known_source_is_the_source():
    study = study_of([0, 2, 3, 1, 4, 2, 1, 0, 0, 0, 0, 0], single=None, source="p002")
    assert reconstruct(study, "learned").sources.row(0) == ("p002", "east", 1, 1)


def test_weights_and_settings_reach_the_network():
    contacts = {"person_a": ["p000"] * 3, "person_b": ["p001", "p002", "p002"], "weight": [2, 1, 3]}
    contacts = pl.DataFrame(contacts | {"setting": ["home", "home", "work"]})
    study = study_of(contacts=contacts, transmission={"home": 0.75, "work": 0.5})
    np.testing.assert_allclose(outline(study, "learned").contacts.toarray()[:3, 0], [0, 2, 2.5])


ONE = {"person": ["p000"]}
PAIR = {"person_a": ["p000"], "person_b": ["p001"]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tests": pl.DataFrame(ONE | {"result": ["positive"]})}, "can't use tests"),
        ({"cases": pl.DataFrame(ONE)}, "can't use reported cases"),
        ({"states": pl.DataFrame(ONE | {"date": [0], "state": ["infectious"]})}, "can't use known states"),
        ({"stays": pl.DataFrame(ONE | {"place": ["ward"]})}, "can't use stays"),
        ({"contacts": pl.DataFrame(PAIR | {"date": [1]})}, "undated contacts"),
        ({"contacts": pl.DataFrame(PAIR | {"directed": [True]})}, "undirected contacts"),
        ({"latent_days": 2}, "latent_days = 0"),
        ({"end": 200}, "2 to 120 days"),
        ({"durations": [None, *WAVE[1:]]}, "1 of 12 people have none"),
    ],
)
def test_evidence_is_never_dropped(change, cause):
    with pytest.raises(InputError, match=f"{cause}.*posterior"):
        reconstruct(study_of(**change), "ddmix")


def test_durations_are_needed():
    with pytest.raises(InputError, match="needs a table of durations"):
        reconstruct(epihindcast.load(contacts=nx.path_graph(3), infectious_days=2), "learned")


@pytest.mark.parametrize("durations", [[6, 6] + [0] * 10, [0] * 12])
def test_durations_that_rule_out_a_single_source(durations):
    several = study_of(durations, single=False)
    with pytest.raises(InputError, match="exactly one person"):
        reconstruct(replace(several, assumptions=study_of().assumptions), "learned")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"end": 6}, "a period of 6 days, not 7"),
        ({"transmission": 0.3}, "transmission = 0.6, not 0.3"),
        ({"infectious_days": "learn"}, "infectious_days = 4, not .*prior"),
        ({"single": False}, "initial = one person"),
        ({"single": None, "source": "p000"}, "an unknown source"),
        ({"durations": WAVE[:3] + [None] * 9}, "at most 50% of people unobserved, not 75%"),
        ({"first_day": [0, 1, 2, 3, 4, 5] + [None] * 6}, "at most 40% of the infectious, not 100%"),
    ],
)
def test_a_model_refuses_what_it_wasnt_made_for(learned, change, cause):
    with pytest.raises(InputError, match=cause):
        reconstruct(study_of(**change), "learned", model=learned)


def test_a_model_is_for_one_method(ddmix):
    with pytest.raises(InputError, match="the method ddmix, not learned") as refusal:
        reconstruct(study_of(), "learned", model=ddmix)
    assert str(ddmix.path) in str(refusal.value)


def test_a_model_can_be_validated(learned):
    validation = epihindcast.validate(study_of(), "learned", replicates=3, model=learned)
    assert validation.replicates.height == 3 and validation.run["options"] == {"model": str(learned.path)}


def test_without_the_extra_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "equinox", None)
    for call in (
        lambda: reconstruct(study_of(), "ddmix"),
        lambda: reconstruct(study_of(), "learned", model=tmp_path / "m"),
        lambda: epihindcast.train(study_of(), tmp_path / "m"),
    ):
        with pytest.raises(InputError, match=r'equinox.*clone.*pip install "\.\[neural\]"'):
            call()


def test_the_core_imports_no_neural_library():
    code = "import sys, epihindcast.cli; from epihindcast import *; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "epihindcast.methods.neural" in loaded and not set(neural.LIBRARIES) & set(loaded)
