"""The commands, as a user runs them."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import epihindcast
from epihindcast import methods
from epihindcast.cli import options, run, screen
from epihindcast.io.results.exports import EXPORTS
from epihindcast.io.settings import SECTION_OF
from epihindcast.io.sources.schema import SCHEMAS
from epihindcast.model.estimate import Estimate
from epihindcast.presets import PRESETS
from epihindcast.simulation import Simulator, simulate_study
from front.studies import contents


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command beside the template study, and gives its status, output and errors."""

    def command(*arguments):
        return run(arguments), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setitem(methods.METHODS, "prior", f"{__name__}:prior")
    assert command("init", "study")[0] == 0
    return command


def prior(study, run):
    """A quick method that ignores the evidence, and says so."""
    exact = simulate_study(study, run.random("numbers")).assumptions
    draws, days = Simulator(study).run(exact, run.random("draws"), 20)
    estimate = Estimate.of(draws, study.population, days)
    return replace(estimate, doubts=("Nothing was read.",), learned={"introductions.daily": np.zeros(3)})


def summary(folder="results"):
    return json.loads(Path(folder, "summary.json").read_text())


def test_reconstruct_writes_what_the_library_writes_and_leaves_its_input(cli):
    before = contents(Path("study"))
    status, out, _ = cli("reconstruct", "study", "--seed", "3", "--threads", "1")
    epihindcast.reconstruct(epihindcast.load("study"), seed=3).write("library", report=True)
    assert status == 0 and "90% interval" in out
    assert contents(Path("results")) == contents(Path("library"))
    assert contents(Path("study")) == before


def test_the_screen_opens_with_the_doubts(cli):
    status, out, _ = cli("reconstruct", "study", "--method", "prior")
    assert status == 0
    assert out.splitlines()[:2] == ["Not converged. Don't rely on these figures:", "  Nothing was read."]


def test_results_can_lie_in_the_studys_folder(cli):
    arguments = ("reconstruct", "study", "--method", "prior", "--out", "study", "--export", "microbetrace")
    assert cli(*arguments)[0] == 0
    first = contents(Path("study"))
    assert cli(*arguments)[0] == 0
    assert contents(Path("study")) == first


def test_every_table_and_setting_has_a_flag():
    assert set(options.TABLES) == set(SCHEMAS)
    assert set(options.SETTINGS) == set(SECTION_OF)


def test_flags_name_tables_and_override_assumptions(cli):
    Path("met.csv").write_text("person_a,person_b,setting\n1,2,home\n2,3,work\n")
    Path("ill.csv").write_text("person,onset\n2,3\n")
    flags = "--contacts met.csv --cases ill.csv --infectious-days 4 --start -2 --end 9 --source 1 --phases 2"
    rates = "--transmission home=0.3 --transmission work=learn --onset-delay 0.5,0.5"
    assert cli("reconstruct", "--method", "prior", *flags.split(), *rates.split())[0] == 0
    assumed = summary()["assumptions"]
    assert assumed["period"] == {"start": -2, "end": 9, "closed": False}
    assert (assumed["disease"]["infectious_days"], assumed["disease"]["phases"]) == (4, 2)
    assert assumed["disease"]["transmission"]["home"] == 0.3
    assert set(assumed["disease"]["transmission"]["work"]) == {"median", "low", "high"}
    assert (assumed["introductions"]["source"], assumed["cases"]["onset_delay"]) == ("1", [0.5, 0.5])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("reconstruct", "No study is named"),
        ("reconstruct nowhere", "nowhere"),
        ("reconstruct study --method guess", "no method 'guess'"),
        ("reconstruct study --time-limit 5", "no option 'time_limit'"),
        ("reconstruct study --export pdf", "no export 'pdf'"),
        ("reconstruct study --threads 0", "0 threads"),
        ("reconstruct study --sensitivity 85", "sensitivity"),
        ("reconstruct study --transmission 0.1 --transmission 0.2", "given twice"),
        ("reconstruct study --out study/tests.csv", "can't be written"),
        ("simulate study --out study", "being read"),
        ("simulate study --replicates 0", "0 replicates"),
        ("init study", "already"),
        ("init study/tests.csv/inner", "can't be written"),
    ],
)
def test_a_mistake_gets_status_2_and_one_message_and_changes_nothing(cli, arguments, cause):
    before = contents(Path())
    status, out, err = cli(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert contents(Path()) == before


def test_an_input_is_not_replaced_by_a_result(cli):
    assert cli("reconstruct", "study", "--method", "prior")[0] == 0
    status, _, err = cli("reconstruct", "study", "--people", "results/infections.csv")
    assert status == 2 and "It is an input" in err


def test_a_bug_is_told_apart(cli, monkeypatch):
    monkeypatch.setattr(f"{__name__}.prior", lambda study, run: 1 / 0)
    status, _, err = cli("reconstruct", "study", "--method", "prior")
    assert status == 1 and "ZeroDivisionError" in err and "fault in epihindcast" in err


def test_check_accounts_for_rows_and_lists_every_problem(cli):
    with Path("study/contacts.csv").open("a") as file:
        file.write(Path("study/contacts.csv").read_text().splitlines()[1] + "\n")
    status, out, _ = cli("check", "study")
    assert status == 0 and "1 row merged" in out and "disease.latent_days" in out
    status, out, _ = cli("check", "study", "--death", "2", "--daily", "often")
    assert status == 2 and "2 problems" in out


def test_users_text_is_neither_markup_nor_control_codes(cli):
    Path("met.csv").write_text("person_a,person_b,[/b]\x1b[2J\n[/red]:smile:,b,1\n")
    study = ("--contacts", "met.csv", "--infectious-days", "2", "--source", "[/red]:smile:")
    shown = cli("check", *study)[1] + cli("reconstruct", "--method", "prior", *study, "--out", "\x1b[1m")[1]
    shown += cli("check", "\x1b[2J")[1] + cli("reconstruct", "\x1b[2J")[2]
    assert shown.count("[/red]:smile:") == 2 and "[/b]" in shown and "\x1b" not in shown


def test_fewer_replicates_replace_more(cli):
    assert cli("simulate", "study", "--replicates", "3")[0] == 0
    assert cli("simulate", "study", "--replicates", "2")[0] == 0
    assert sorted(path.name for path in Path("simulated").glob("[!.]*")) == ["1", "2"]
    assert cli("check", "simulated/2")[0] == 0
    assert summary("simulated/2/truth")["replicate"] == 2


def test_the_demo_beats_its_reported_cases(cli):
    status, out, _ = cli("demo")
    assert status == 0 and "truth" in out
    found = epihindcast.load_result("epihindcast-demo/results").infections
    real = epihindcast.load_result("epihindcast-demo/study/truth").infections["p_infected"]
    assert ((found["p_infected"] - real) ** 2).sum() < (found["known"] != (real == 1)).sum()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "epihindcast", "reconstruct", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "--contacts" in done.stdout and "typer" in imported
    assert imported.isdisjoint({"numpy", "polars", "numba"})


def test_a_read_only_install_runs_with_no_cache(cli, tmp_path):
    # Files stand where the cache folders would go, which stops even a superuser from making them.
    package = tmp_path / "site/epihindcast"
    shutil.copytree(Path(epihindcast.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path.parent for path in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    environment = os.environ | homes | {"PYTHONPATH": str(package.parent)}
    before = contents(package)
    command = [sys.executable, "-m", "epihindcast", "simulate", "study"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr.strip()) == (0, screen.COMPILING)
    assert contents(package) == before and Path("simulated/study.toml").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_does_not_wait_for_the_compiler(cli, tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on ignoring it
    process = subprocess.Popen(
        [sys.executable, "-m", "epihindcast", "reconstruct", "study"],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
    )
    assert process.stderr.readline().strip() == screen.COMPILING
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == ("Interrupted.\n", 130)
    assert not Path("results").exists()


def test_the_manuals_python_runs(cli):
    assert cli("init", "ward")[0] == 0
    manual = Path(__file__).parents[2] / "docs/usage.md"
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
    assert names["same"].summary == summary() and names["outbreak"].size > 0


def test_help_names_every_choice_and_the_version_is_the_packages(cli):
    shown = re.findall(r"[\w-]+", cli("reconstruct", "--help")[1])
    assert {*methods.METHODS, *PRESETS, *EXPORTS} - {"prior"} <= set(shown)
    assert cli("--version")[1] == f"epihindcast {version('epihindcast')}\n"


def test_validate_gives_a_method_its_options(cli):
    Path("met.csv").write_text("person_a,person_b\n1,2\n2,3\n")
    Path("lab.csv").write_text("person,result\n3,pos\n")
    study = "--contacts met.csv --tests lab.csv --infectious-days 1 --transmission 0.3 --source 1"
    command = ("validate", *study.split(), "--replicates", "2", "--method")
    assert cli(*command, "mle", "--time-limit", "5")[0] == 0
    assert json.loads(Path("validation/validation.json").read_text())["options"] == {"time_limit": 5}
    status, _, err = cli(*command, "posterior", "--model", "met.csv")
    assert status == 2 and "no option 'model'" in err


def test_a_simulation_scores_a_result_and_all_show_themselves_briefly():
    chain = pl.DataFrame({"person_a": ["a", "b"], "person_b": ["b", "c"]})
    certain, barren = (
        epihindcast.load(contacts=chain, infectious_days=1, transmission=rate, source="a") for rate in (1, 0)
    )
    whole, none = epihindcast.simulate(certain), epihindcast.simulate(barren)
    figures = {"infected": 3, "estimate": 1, "error": 2, "error_claimed": 0, "f1": 0.5, "timeline_error": 2}
    assert whole.score(none.truth) == figures
    assert none.score(whole.truth) == figures | {"infected": 1, "estimate": 3}
    with pytest.raises(epihindcast.InputError, match="these people"):
        whole.score(epihindcast.simulate(epihindcast.load(contacts=chain[:1], infectious_days=1)).truth)
    assert repr(certain) == "<Study: 3 people, 2 contacts; no dates>"
    assert (repr(whole), repr(none.truth)) == (
        "<Simulation: 3 of 3 people infected>",
        "<simulation: 1 of 3 people infected>",
    )
