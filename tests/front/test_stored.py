"""Results written by earlier versions. Never rewrite them: for a new format, run stored/write.py."""

import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

import epihindcast
from epihindcast.io.results import archive
from epihindcast.io.results.exports import EXPORTS, TABLES
from epihindcast.io.results.summary import flattened
from epihindcast.model.period import Period

STORED = Path(__file__).with_name("stored")
FOLDERS = sorted(path.parent.name for path in STORED.glob(f"*/{archive.NAME}"))


def figures(folder):
    return set(flattened(json.loads((folder / "summary.json").read_text(encoding="utf-8"))))


@pytest.mark.parametrize("name", FOLDERS)
def test_a_stored_result_says_what_it_did(name, tmp_path):
    """A later version may add columns and keys."""
    result, out = epihindcast.load_result(STORED / name), tmp_path / "results"
    result.write(out, EXPORTS, report=True)
    for table in TABLES:
        then, now = (pl.read_csv(home / f"{table}.csv", infer_schema=False) for home in (STORED / name, out))
        assert now.select(then.columns).equals(then)
    assert figures(STORED / name) <= figures(out)
    assert "Outbreak report" in (out / "report.html").read_text(encoding="utf-8")
    result.write(out, report=True, pseudonymise=tmp_path / "key.csv")


def test_suggest_runs_on_stored_results():
    assert epihindcast.suggest(epihindcast.load_result(STORED / "posterior-1"), 3).tests.height == 3
    with pytest.raises(epihindcast.InputError, match="one answer"):
        epihindcast.suggest(epihindcast.load_result(STORED / "cascade-1"))


def test_a_stored_study_is_whole_enough_to_reconstruct_again():
    stored = epihindcast.load_result(STORED / "cascade-1")
    assert epihindcast.reconstruct(stored.study, "mle").transmissions.equals(stored.transmissions)


def test_a_field_added_later_takes_its_default(monkeypatch):
    @dataclass(frozen=True)
    class Later(Period):
        added: int = 7

    monkeypatch.setitem(archive._CLASSES, "Period", Later)
    period = epihindcast.load_result(STORED / "posterior-1").study.period
    assert (period.days, period.added) == (10, 7)
