"""study.toml, its overrides, and `check`."""

from math import inf

import pytest

from epihindcast import io
from epihindcast.errors import InputError
from epihindcast.io import priors
from epihindcast.model.assumptions import Accuracy, Chance, Days
from epihindcast.presets import PRESETS

TABLES = {"contacts": "a,b,setting,date\n17,18,home,0\n18,19,class,9\n"}


def test_a_stated_number_is_exact_and_the_rest_are_priors(load):
    toml = """
        [disease]
        preset = "Measles"
        transmission = { home = 0.1 }
        latent_days = 2
        infectious_days = "learn"
        [tests]
        sensitivity = 0.8
        place_specificity = 0.9
    """
    assumed, preset = load(toml, **TABLES).assumptions, PRESETS["measles"]
    assert assumed.disease.transmission == (priors.TRANSMISSION, Chance(0.1))
    assert (assumed.disease.latent_days, assumed.disease.phases) == (Days(2), min(2, preset.phases))
    assert assumed.disease.infectious_days.median == preset.infectious_days.median
    assert assumed.disease.infectious_days.spread > preset.infectious_days.spread
    assert assumed.swabs == Accuracy(Chance(0.8), priors.SWABS.specificity)
    assert assumed.environment == Accuracy(Chance(0.8), Chance(0.9))
    assert assumed.reporting.onset_delay == preset.onset_delay
    assert not (assumed.introductions.initial.exact or assumed.introductions.daily.exact)


def test_without_a_preset_there_is_one_stage(load):
    disease = load(**TABLES).assumptions.disease
    assert (disease.latent_days, disease.shedding_days, disease.immunity_days) == (
        Days(0),
        Days(0),
        Days(inf),
    )
    assert (disease.death, disease.phases) == (Chance(0), 1)


def test_keywords_override_the_file(folder):
    path = folder("[introductions]\ninitial = 0.1", **TABLES)
    study = io.load(path, source=18, infectious_days="3", transmission=0.2, end=30, preset=None)
    start = study.assumptions.introductions
    assert (start.source, start.initial, start.daily) == (1, Chance(0), Chance(0))
    assert (study.assumptions.disease.infectious_days, study.period.days) == (Days(3), 31)
    with pytest.raises(InputError, match=r"no option 'transmision'\. Did you mean 'transmission'"):
        io.load(path, transmision=0.2)


@pytest.mark.parametrize(
    ("toml", "expected"),
    [
        (
            "[disease]\ninfectous_days = 5",
            "no key 'infectous_days' under [disease]. Did you mean 'infectious_days'",
        ),
        ("[test]\nsensitivity = 1", "Did you mean 'tests'"),
        ('preset = "measles"', "Move it under [disease]"),
        ("[tables.cases]\ncolums = {}", "Did you mean 'columns'"),
        ("[tables.contact]", "Did you mean 'contacts'"),
        ('[tables.contacts]\ncolumns = { date = "When" }', "no column 'When'"),
        ('[tables.tests]\nfile = "gone.csv"', "gone.csv: This can't be read"),
        ("[disease]", "The presets are covid-19"),
        ('[disease]\npreset = "covid"', "Did you mean 'covid-19'"),
        ("[disease]\npreset = measles", "isn't valid TOML"),
        ("[disease]\ninfectious_days = 2\nphases = 3", "each of its 3 phases"),
        ("[disease]\ninfectious_days = 0.5", "each of its 1 phases"),
        ("[disease]\ninfectious_days = nan", "should be a number of days"),
        ("[disease]\ninfectious_days = 2\ntransmission = { hom = 0.1 }", "Did you mean 'home'"),
        ("[tests]\nsensitivity = 85", "should be a chance from 0 to 1"),
        ("[cases]\nonset_delay = [1, 2]", "adds up to 3"),
        ('[introductions]\nsource = "171"', "Did you mean '17'"),
        ("[introductions]\nsingle = true\ninitial = 0.1", "Only one of"),
        ("[period]\nstart = 9\nend = 2", "must end after it starts"),
        ("version = 2", "Upgrade"),
        ("period = 3", "should be a [section]"),
    ],
)
def test_mistakes_are_refused_by_name(refusal, toml, expected):
    assert expected in refusal(toml, **TABLES)


def test_check_lists_every_problem_at_once(folder):
    path = folder(
        "[tests]\nsensitivty = 1",
        contacts="a,b,weight\nB8,x,1\nb8,y,lots\n",
        tests="person,date,result\nx,3,pos\ny,4,perhaps\nz,soon,neg\n",
        stays="patient\nx\n",
    )
    found = io.check(path)
    assert found.study is found.seconds is None
    words = ["sensitivty", "no column place", "'b8'", "'lots'", "'perhaps'", "'soon'"]
    assert all(word in str(problem) for word, problem in zip(words, found.problems, strict=True))
    assert [(a.rows, a.used, a.refused) for a in found.accounts] == [(2, 1, 1), (3, 1, 2)]
    with pytest.raises(InputError, match="lists this and 5 more"):
        io.load(path)


def test_a_table_that_cannot_be_read_is_one_problem(folder):
    toml = '[disease]\ninfectious_days = 2\ntransmission = { home = 0.1 }\n[introductions]\nsource = "a"'
    path = folder(
        toml, pools="x,y\nP,a\n", contacts="x,y\nm,n\n", tests="pool,result\nP,pos\n", people="id\nc"
    )
    assert [problem.file for problem in io.check(path).problems] == ["contacts.csv", "pools.csv"]


def test_a_longer_study_is_expected_to_cost_more(folder):
    short, long = (io.check(folder(**TABLES), end=end) for end in (10, 1000))
    assert 0 < short.seconds < long.seconds
    assert 0 < short.memory < long.memory


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("", priors.UNLISTED),
        ('daily = "learn"', priors.UNLISTED),
        ("daily = 0.01", Chance(0)),
        ('source = "17"', Chance(0)),
        ('daily = 0\nunlisted = "learn"', priors.UNLISTED),
        ("unlisted = 0", Chance(0)),
    ],
)
def test_unlisted_contacts_are_learned_where_the_outside_is(load, stated, expected):
    assert load(f"[introductions]\n{stated}", **TABLES).assumptions.introductions.unlisted == expected


def test_the_prior_on_a_place_allows_for_those_who_are_there_together(load):
    sizes = {"hall": 41, "house": 3, "canteen": 50}
    rows = [f"{n},{kind},{kind},0,9" for kind, size in sizes.items() for n in range(size)]
    rows += [f"{n},ward,ward,{n // 21 * 5},{n // 21 * 5 + 4}" for n in range(42)]
    study = load('[stays]\ndiluted = ["canteen"]', stays="\n".join(["person,place,setting,start,end", *rows]))
    medians = [prior.median for prior in study.assumptions.disease.transmission]
    assert dict(zip(study.network.settings, medians, strict=True)) == pytest.approx(
        {"hall": 1 / (40 * 5), "ward": 1 / (20 * 5), "house": 0.05, "canteen": 50 / (49 * 5)}
    )


@pytest.mark.parametrize(
    ("places", "day", "expected"), [(1, "", Chance(0)), (2, "", priors.UNLISTED), (1, 3, priors.UNLISTED)]
)
def test_one_lasting_place_for_everyone_stands_for_unlisted_contacts(load, places, day, expected):
    stays = "person,place,date\n" + "\n".join(f"{n},hall {n % places},{day}" for n in range(20))
    assert load(stays=stays, **TABLES).assumptions.introductions.unlisted == expected


def test_an_early_start_that_rules_out_the_first_case_is_noted(load):
    closed, cases = "[introductions]\ndaily = 0\n", "person,onset\na,20\n"
    assert "with daily = 0, the outbreak must begin on" in load(closed, cases=cases).notes[0]
    assert not load(f"[period]\nstart = 18\n{closed}", cases=cases).notes
