"""Files that were written once, and must always load. Never rewrite them."""

from datetime import date
from pathlib import Path

import numpy as np
import pytest
from study_contents import contacts, covered, names, results, stays

from epihindcast import io
from epihindcast.model.assumptions import Accuracy, Chance, Days
from epihindcast.model.evidence import Stage
from epihindcast.model.period import Period

STORED = Path(__file__).with_name("stored")


def test_a_study_of_version_1_loads_whole():
    found = io.check(STORED / "version-1")
    study, evidence, assumed = found.study, found.study.evidence, found.study.assumptions
    assert all(account.used == account.rows and not account.unread for account in found.accounts)
    assert study.people.rows() == [("007", "patient"), ("=B", "patient"), ("A", "staff"), ("C", None)]
    assert study.period == Period(date(2026, 4, 1), 20)
    assert contacts(study) == [("007", "A", 2, 1.5), ("=B", "C", None, round(-np.log(0.75), 6))]
    assert study.network.contacts.directed.tolist() == [False, True]
    assert stays(study) == [("007", "Bay", 1, 12), ("=B", "Bay", 4, 19)]
    assert (study.network.settings, study.network.diluted) == (("care", "ward"), (False, True))
    assert covered(study, "Drain") == [("007", 1, 12), ("=B", 4, 19)]
    assert covered(study, "P") == [("A", 0, 19), ("C", 8, 9)]
    assert results(study) == [("007", 7, True), ("P", 8, False), ("Drain", 9, True)]
    assert (evidence.tests.first.tolist(), evidence.tests.sensitivity[0]) == ([7, 8, 7], 0.75)
    cases, durations, states = evidence.cases, evidence.durations, evidence.states
    assert (names(study, cases.person), cases.onset.tolist()) == (["007", "C"], [6, -1])
    assert (*names(study, durations.person), *durations.days, *durations.first_day) == ("007", 4, 5)
    assert (*names(study, states.person), *states.day, *states.stage) == ("A", 19, Stage.RECOVERED)

    disease, reporting = assumed.disease, assumed.reporting
    assert (assumed.preset, disease.transmission) == ("covid-19", (Chance(0.1), Chance(0.04, 1.2)))
    stages = (disease.latent_days, disease.infectious_days, disease.shedding_days, disease.immunity_days)
    assert stages == (Days(3), Days(5, 0.4), Days(6), Days(200))
    assert (disease.death, disease.phases) == (Chance(0.01), 2)
    assert (assumed.introductions.source, assumed.introductions.daily) == (2, Chance(0.001))
    assert assumed.swabs == Accuracy(Chance(0.85), Chance(0.97))
    assert assumed.environment == Accuracy(Chance(0.7), Chance(0.95))
    assert (reporting.reported, reporting.delay_strength) == (Chance(0.4), 10)
    assert reporting.onset_delay == (0.2, 0.5, 0.3)


@pytest.mark.parametrize("name", ["ward.xls", "ward.xlsm", "ward.ods"])
def test_other_workbooks(name):
    """Written by xlwt, SheetJS and odfpy, with dates and numbers as such, and a title above the header."""
    study = io.load(STORED / name)
    assert study.period == Period(date(2026, 4, 1), 20)
    assert contacts(study) == [("7", "Zoë", 2, 1.5), ("0042", "4857773456123", 16, 2)]


def test_a_table_in_a_format_that_is_not_read_is_not_passed_over(refusal):
    assert refusal(people="id\na", files={"line list.xlsb": b"PK"}).startswith("line list.xlsb: This format")
