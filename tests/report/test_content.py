"""The report's figures, the notebook's charts, and pseudonyms."""

import json
import re
import zlib
from base64 import b64decode
from dataclasses import replace
from html import unescape
from pathlib import Path
from zipfile import ZipFile

import networkx as nx
import numpy as np
import polars as pl
import pytest
from front.studies import contacts, contents, stays, study_of

from epihindcast import InputError, Reconstruction, load, load_result, reconstruct
from epihindcast.cli import run
from epihindcast.io import write_template
from epihindcast.io.results.exports import EXPORTS
from epihindcast.io.results.pseudonyms import read_key
from epihindcast.model.assumptions import Chance, Days, Disease
from epihindcast.model.estimate import Estimate
from epihindcast.model.histories import INFECTION, Histories
from epihindcast.model.network import Network
from epihindcast.model.period import Period
from epihindcast.report import charts, findings, words
from epihindcast.report.settings import by_setting
from report.names import GROUP, POOL


def told(links, study):
    """A result with one history, from rows of person, infector and day of exposure."""
    days = study.period.days
    rows = [
        (0, person, infector, day, day + 1, days, days, days, False, False) for person, infector, day in links
    ]
    estimate = Estimate.of(Histories(np.array(rows, INFECTION), 1), study.population, days)
    return Reconstruction(study, estimate, {})


def page_data(folder):
    packed = re.search(r'id="data"[^>]*>([^<]+)', (folder / "report.html").read_text(encoding="utf-8"))
    return json.loads(zlib.decompress(b64decode(packed[1])))


def all_text(folder):
    texts = [str(page_data(folder))]
    for path in filter(Path.is_file, folder.rglob("*")):
        if path.suffix == ".xlsx":
            with ZipFile(path) as book:
                texts += [book.read(name).decode() for name in book.namelist()]
        else:
            texts.append(
                str(pl.read_parquet(path).rows()) if path.suffix == ".parquet" else path.read_text("utf-8")
            )
    return unescape("".join(texts))


def test_a_link_is_shared_among_the_settings_where_the_pair_met_that_day():
    network = Network(
        # The last two are on the wrong day, and in the wrong direction.
        contacts(
            (1, 0, -1, 1, 0, False), (0, 1, 2, 2, 1, False), (0, 1, 3, 9, 1, False), (1, 0, 2, 9, 1, True)
        ),
        stays((0, 0, 0, 5, 2), (1, 0, 2, 2, 2), (2, 0, 1, 4, 2), (3, 0, 4, 5, 2)),
        ("home", "work", "hall"),
        ("the hall",),
        (False, False, True),
    )
    study = study_of(network=network, disease=Disease((Chance(0.1),) * 3, Days(9)))
    shares = by_setting(told([(0, -1, -1), (1, 0, 2), (3, 0, 4)], study))
    assert dict(shares.select("setting", "estimate").rows()) == pytest.approx(
        {"home": 0.3, "work": 0.6, "hall": 1.1}
    )


def test_stays_last_as_long_as_an_undated_outbreak_does():
    network = Network(
        stays=stays((0, 0, 0, 2, 1), (1, 0, 0, 2, 1)), settings=("a", "b"), diluted=(False, False)
    )
    study = study_of(network=network, disease=Disease((Chance(0.1),) * 2, Days(9)))
    result = told([(0, -1, -1), (1, 0, 4)], study)
    result = replace(result, study=replace(study, period=Period(0, 3, closed=True)))
    assert dict(by_setting(result).select("setting", "estimate").rows()) == {"b": 1, "a": 0}


def test_the_wording_suits_the_evidence_and_the_method(tmp_path):
    def page(result, method, **stated):
        tests = pl.DataFrame({"person": ["b", "c"], "result": result})
        tables = {"contacts": nx.path_graph("abc"), "tests": tests}
        study = load(**tables, transmission=0.3, infectious_days=1, sensitivity=1, specificity=1, **stated)
        reconstruct(study, method).write(tmp_path, report=True)
        text = (tmp_path / "report.html").read_text(encoding="utf-8")
        return " ".join(unescape(text[text.index("<main>") : text.index("</main>")]).split())

    clear = page("negative", "posterior", initial=0.1)
    assert "Nothing shows any infection" in clear and "can't tell who" not in clear
    assert "must find past infection" in clear
    one = page("positive", "mle", source="a")
    assert "as stated" in one and "No other single answer is likelier" in one
    assert not re.search("median|likelier infected|more likely wrong|Learned", one)
    assert "Some of these figures can't be trusted" in page("positive", "mle", single=True)


def test_a_doubted_tests_row_does_not_give_a_pseudonym_away(result, tmp_path):
    result = replace(result, estimate=replace(result.estimate, test_truth=np.zeros(2)))
    assert result.doubted_tests["row"].null_count() == 0
    result.write(tmp_path / "out", report=True, pseudonymise=tmp_path / "key.csv")
    assert pl.read_csv(tmp_path / "out/doubted_tests.csv")["row"].to_list() == [None, None]
    with pytest.raises(InputError, match="Pseudonymised"):
        load_result(tmp_path / "out")


@pytest.mark.parametrize(
    ("days", "verdict"),
    [((12, 13, 19), "Probably growing"), ((6, 12, 13), "Probably slowing"), ((12, 13), "Probably not")],
)
def test_the_trend_compares_the_last_two_weeks(days, verdict):
    links = [(0, -1, -1), (1, 0, 5), *((person, 0, day) for person, day in enumerate(days, 2))]
    assert words.course(findings.trend(told(links, study_of(6, 21)))) == verdict


def test_groups_add_up(result):
    groups = findings.by_group(result)
    assert groups.filter(group=GROUP).select("people", "known", "low", "high").row(0) == (2, 2, 2, 2)
    assert groups["p_infected"].sum() == pytest.approx(result.summary["infected"]["estimate"], abs=0.01)


def test_a_notebook_gets_the_pages_charts(result, tmp_path):
    result.write(tmp_path, report=True)
    on_page = page_data(tmp_path)["charts"]
    for name in charts.CHARTS:
        assert result.chart(name) == type(result.chart(name))(on_page[name])
    new = next(trace for trace in result.chart().data if trace.name == "New infections")
    assert list(new.y) == result.curve["new_infections"].drop_nulls().to_list()
    with pytest.raises(InputError, match="no chart"):
        result.chart("pie")


def test_the_report_is_written_on_request_and_holds_no_other_column(result, tmp_path):
    result.write(tmp_path, report=True)
    (tmp_path / "draws.arrow").unlink()
    assert "Secret Agent" in all_text(tmp_path) and "salary-123" not in all_text(tmp_path)
    result.write(tmp_path)
    assert not (tmp_path / "report.html").exists()


def test_pseudonyms_hide_every_id_and_the_key_leads_back(result, tmp_path):
    out, key = tmp_path / "results", tmp_path / "key.csv"
    study = replace(result.study, notes=("Secret Agent is listed twice.",))
    result = replace(result, study=study, estimate=replace(result.estimate, doubts=("Secret Agent is odd.",)))
    result.write(out)
    result.write(out, EXPORTS, report=True, pseudonymise=key)
    text, pseudonyms = all_text(out), read_key(key, out)
    assert [name for name in (*study.people["person"], POOL) if name in text] == []
    assert json.loads((out / "summary.json").read_text())["converged"] is False

    real = {pseudonym: name for (_, name), pseudonym in pseudonyms.items()}
    for name in ("infections", "timeline", "transmissions", "doubted_tests"):
        original = getattr(result, name).drop("row", strict=False)
        hidden = pl.read_parquet(out / f"exports/{name}.parquet").drop("row", strict=False)
        assert (
            hidden.with_columns(pl.col(pl.String).replace(real))
            .sort(pl.all())
            .equals(original.sort(pl.all()))
        )
    ids = page_data(out)["people"]["id"]
    assert ids == sorted(ids) == pl.read_csv(out / "infections.csv")["person"].to_list()

    before = contents(tmp_path)
    result.write(out, pseudonymise=key)
    assert key.read_bytes() == before["key.csv"]
    assert (out / "infections.csv").read_bytes() == before["results/infections.csv"]
    result.write(out, pseudonymise=tmp_path / "other.csv")
    assert set(pl.read_csv(out / "infections.csv")["person"]).isdisjoint(ids)


def test_the_key_stays_apart_and_replaces_no_other_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_template("study")
    before, people = contents(tmp_path), load("study").people
    for key, cause in (("results/key.csv", "shared with the results"), ("study/people.csv", "isn't a key")):
        assert run(["reconstruct", "study", "--key", key]) == 2
        assert cause in capsys.readouterr().err and contents(tmp_path) == before
    assert run(["reconstruct", "study", "--pseudonymise"]) == 0
    assert set(page_data(Path("results"))["people"]["id"]) <= set(pl.read_csv("results-key.csv")["pseudonym"])
    # A key that lands in the study's folder isn't taken for one of its tables.
    assert run(["reconstruct", "study", "--pseudonymise", "--out", "study/out"]) == 0
    assert load("study").people.equals(people)
