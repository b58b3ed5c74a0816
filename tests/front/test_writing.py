"""Writing is all or none, and loses nothing of the user's."""

import errno
import json
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import fastexcel
import networkx as nx
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epihindcast
from epihindcast import InputError
from epihindcast.io import write_template
from epihindcast.io.results import archive, exports
from epihindcast.io.results.text import write_csv
from epihindcast.model.period import Period
from front.studies import AWKWARD_IDS, contents, prior_result


@pytest.fixture
def out(tmp_path):
    """Earlier results, and the user's own files among them."""
    prior_result(5).write(tmp_path, "graphml")
    (tmp_path / "notes.txt").write_text("mine")
    return tmp_path


def test_a_new_run_removes_the_last_runs_files_and_no_others(out, tmp_path_factory):
    clean = tmp_path_factory.mktemp("clean")
    prior_result(7).write(clean)
    prior_result(7).write(out)
    assert contents(out) == contents(clean) | {"notes.txt": b"mine"}


def test_an_interruption_while_writing_leaves_the_earlier_results(out, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = contents(out)
    monkeypatch.setattr(archive, "write_archive", interrupt)
    with pytest.raises(KeyboardInterrupt):
        prior_result(7).write(out)
    assert contents(out) == before


@pytest.mark.parametrize("step", range(18))
@pytest.mark.parametrize("moved", [False, True])
def test_an_interruption_at_any_move_leaves_the_earlier_results(out, monkeypatch, step, moved):
    before, rename, steps = contents(out), Path.rename, iter(range(99))

    def interrupted(source, target):
        now = next(steps) == step
        if moved or not now:
            rename(source, target)
        if now:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        prior_result(7).write(out, "graphml")
    assert contents(out) == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [("infections.csv", "has changed"), ("exports/results.xlsx", "isn't from an earlier run")],
)
def test_a_file_of_the_users_is_never_replaced(out, name, cause):
    (out / name).write_text("an afternoon's work")
    before = contents(out)
    with pytest.raises(InputError, match=cause):
        prior_result(7).write(out, "excel")
    assert contents(out) == before


def test_the_list_of_files_cannot_reach_outside_its_folder(out):
    prior_result(5).write(out / "inner")
    sums = json.loads((out / ".epihindcast-results").read_text())
    stray = {"../curve.csv": sums["curve.csv"], str(out / "timeline.csv"): sums["timeline.csv"]}
    listing = out / "inner/.epihindcast-results"
    listing.write_text(json.dumps(json.loads(listing.read_text()) | stray))
    prior_result(7).write(out / "inner")
    assert (out / "curve.csv").exists() and (out / "timeline.csv").exists()


def test_a_file_in_the_folders_place_is_explained(out):
    with pytest.raises(InputError, match="can't be written"):
        prior_result(5).write(out / "notes.txt")


def test_exports_keep_every_id_as_text(tmp_path):
    result = prior_result(AWKWARD_IDS)
    result.write(tmp_path, exports.EXPORTS)
    home = tmp_path / "exports"
    book = fastexcel.read_excel(home / "results.xlsx")
    assert book.sheet_names == ["summary", *exports.TABLES]
    sheet = book.load_sheet("infections").to_polars()
    assert sheet["person"].to_list() == AWKWARD_IDS
    assert sheet["p_infected"].to_list() == result.infections["p_infected"].to_list()
    for name in exports.TABLES:
        assert_frame_equal(pl.read_parquet(home / f"{name}.parquet"), getattr(result, name))
    links = [link for link in result.transmissions.drop_nulls().rows() if link[2] >= exports.SHOWN]
    graph = nx.read_graphml(home / "transmissions.graphml")
    assert list(graph) == AWKWARD_IDS
    assert sorted(graph.edges(data="probability")) == sorted(links) != []
    for nodes, edges, ends in [
        ("microbetrace_nodes", "microbetrace_links", ["source", "target"]),
        ("epicontacts_linelist", "epicontacts_contacts", ["from", "to"]),
    ]:
        ids, table = pl.read_csv(home / f"{nodes}.csv")["id"], pl.read_csv(home / f"{edges}.csv")
        assert (table.columns[:2], table.height) == (ends, len(links))
        assert {*table[ends[0]], *table[ends[1]]} <= set(ids)


@pytest.mark.parametrize(("start", "shown"), [(date(2026, 3, 2),) * 2, (date(1861, 10, 30), "1861-10-30")])
def test_a_workbook_shows_its_dates(tmp_path, start, shown):
    prior_result(5, period=Period(start, 8)).write(tmp_path, "excel")
    assert pl.read_excel(tmp_path / "exports/results.xlsx", sheet_name="curve")["date"][0] == shown


def test_a_control_code_in_an_id_does_not_break_graphml(tmp_path):
    prior_result(["a\x1bb", "c"]).write(tmp_path, "graphml")
    assert list(nx.read_graphml(tmp_path / "exports/transmissions.graphml")) == ["a␛b", "c"]


def test_a_table_too_long_for_a_sheet_is_not_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "SHEET_ROWS", 20)
    prior_result(10).write(tmp_path, "excel")
    sheet = fastexcel.read_excel(tmp_path / "exports/results.xlsx").load_sheet("timeline").to_polars()
    assert sheet.is_empty() and "See timeline.csv" in sheet.columns[0]


def test_a_full_disk_is_explained_and_leaves_no_broken_workbook(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(ZipFile, "write", full)
    with pytest.raises(InputError, match="No space left"):
        epihindcast.suggest(prior_result(5)).write(tmp_path / "lab.xlsx")
    assert contents(tmp_path) == {}


def test_a_simulation_loads_back_as_a_study_and_a_truth(tmp_path):
    write_template(tmp_path / "study")
    simulation = epihindcast.simulate(epihindcast.load(tmp_path / "study"), seed=2)
    for _ in range(2):
        simulation.write(tmp_path / "simulated")
    study, truth = (
        epihindcast.load(tmp_path / "simulated"),
        epihindcast.load_result(tmp_path / "simulated/truth"),
    )
    assert (
        study.assumptions == simulation.study.assumptions != simulation.assumptions == truth.study.assumptions
    )
    assert study.evidence.tests.positive.tolist() == simulation.study.evidence.tests.positive.tolist()
    assert truth.infections["p_infected"].sum() == simulation.size > 0
    before = contents(tmp_path / "study")
    with pytest.raises(InputError, match="study here already"):
        simulation.write(tmp_path / "study")
    assert contents(tmp_path / "study") == before


def test_a_column_of_probabilities_that_starts_with_zeros_reads_back_plainly(tmp_path):
    frame = pl.DataFrame({"p": [0.0] * 200 + [0.0001, 1.0]})
    write_csv(tmp_path / "p.csv", [frame])
    assert_frame_equal(pl.read_csv(tmp_path / "p.csv"), frame)
    assert "e" not in (tmp_path / "p.csv").read_text()
