"""Tests, cases, durations and states; and the period that they imply."""

from datetime import date

import pytest
from study_contents import names, results

from epihindcast import io
from epihindcast.model.evidence import UNKNOWN
from epihindcast.model.period import Period

DAYS = "[period]\nstart = 0\nend = 19\n"


def swabs(values, column="result"):
    return f"person,{column}\n" + "".join(f'{index},"{value}"\n' for index, value in enumerate(values))


@pytest.mark.parametrize(
    ("column", "stated", "positive", "negative"),
    [
        ("result", "", ["POS", "Detected", "+", "+ve", "DNQ"], ["Not detected", "<LOD", "-", "-ve", "N/D"]),
        ("result", "", ["1"], ["0"]),
        ("Ct", "", ["22.5", "39,9", "<35"], ["0", "40", "45", "Undetermined", ">38", "Negative"]),
        ("result", "ct_cutoff = 35", ["34.9", "Ct 20", "positive"], ["35", "38", ">=35"]),
        ("Concentration (copies/L)", "", ["38", "1.2E+04", ">1e6"], ["0", "<500", "ND"]),
        ("result", "detection_limit = 100", ["100", "12,500.5", "300 gc/L"], ["38", "0", "< LOD"]),
        ("result", 'positive = [1, "R"]\nnegative = [2, "P"]', ["1", "r"], ["2", "P"]),
    ],
)
def test_results_are_read_as_the_lab_meant(load, column, stated, positive, negative):
    study = load(f"[tests]\n{stated}", tests=swabs(positive + negative, column))
    assert study.evidence.tests.positive.tolist() == [True] * len(positive) + [False] * len(negative)


@pytest.mark.parametrize("value", ["38", "2", "<LOQ", "-", "Undetermined", "pos?", "maybe", "<100"])
def test_a_result_that_could_mean_two_things_is_asked_about(refusal, value):
    assert f"row 3: The column 'result' has {value!r}" in refusal(tests=swabs(["negative", value]))


def test_a_missing_result_is_not_a_negative(folder):
    found = io.check(folder(tests=swabs(["", "Pending", "inconclusive", "N/A", "neg"])))
    assert results(found.study) == [("4", UNKNOWN, False)]
    assert found.accounts[0].left_out == {"no result": 2, "pending or inconclusive": 2}
    assert found.study.population == 5


def test_the_labs_word_stands_unless_a_cutoff_is_stated(load):
    table = "person,result,ct\na,detected,37\nb,,20\nc,invalid,20\n"
    assert [row[2] for row in results(load(tests=table))] == [True, True]
    assert [row[2] for row in results(load("[tests]\nct_cutoff = 35", tests=table))] == [False, True]


def test_only_an_exact_duplicate_is_one_test(load):
    table = "person,date,result,sample id\na,3,pos,\na,3,neg,\na,3,POS,\nb,3,neg,s1\nb,3,neg,s2\n"
    expected = [("a", 3, False), ("a", 3, True), ("b", 3, False), ("b", 3, False)]
    assert results(load(DAYS, tests=table)) == expected


def test_several_targets_make_one_sample(load, refusal):
    table = """\
        site,date,target,concentration,lod
        M,1,N1,40,50
        M,1,N2,900,50
        M,1,PMMoV,1e8,50
        M,2,N1,<LOD,50
        M,2,N2,10,50
        M,2,PMMoV,1e8,50
    """
    assert results(load(DAYS, tests=table, stays="person,place\na,M")) == [("M", 1, True), ("M", 2, False)]
    panel = "person,target,result\na,Flu A,pos\na,RSV,neg\n"
    assert "may not all be one pathogen" in refusal(tests=panel)
    assert "the lab's are 'Flu A', 'RSV'" in refusal('[tests]\ntargets = "RVS"', tests=panel)
    assert results(load('[tests]\ntargets = "rsv"', tests=panel)) == [("a", UNKNOWN, False)]


def test_a_composite_sample_spans_its_days(load, refusal):
    tests = load(DAYS, tests="place,start,end,result\nM,3,5,pos\nM,-1,1,neg\n", stays="person,place\na,M")
    assert (tests.evidence.tests.first.tolist(), tests.evidence.tests.last.tolist()) == ([0, 3], [1, 5])
    assert "on or after its start" in refusal(DAYS, tests="person,start,date,result\na,5,3,pos\n")


def test_a_test_names_one_thing_that_exists(load, refusal):
    pools = "pool,person\nNorth 1,a\nSouth,b\n"
    message = refusal(pools=pools, tests="pool,result\nSouth,neg\nNorht 1,pos\n")
    assert "tests.csv, row 3: No table defines the pool 'Norht 1'. Did you mean 'North 1'?" in message
    assert "No table defines the place 'M'" in refusal(people="id\na", tests="place,result\nM,neg\n")
    assert "exactly one person, pool or place" in refusal(
        pools=pools, tests="person,pool,result\na,South,neg\n"
    )
    from_r = load(pools=pools, tests="person,pool,date,result\nNA,South,NA,neg\na,NA,NA,pos\n")
    assert [row[0] for row in results(from_r)] == ["a", "South"]
    assert from_r.population == 2


def test_a_line_list(load):
    table = "Case ID,Date of onset,Classification\na,4,confirmed\nb,,probable\nc,5,Not a case\na,4,\na,,\n"
    study = load(DAYS, cases=table, contacts="from,to\nb,d\n")
    cases = study.evidence.cases
    assert (names(study, cases.person), cases.onset.tolist()) == (["a", "b"], [4, UNKNOWN])
    assert study.people["person"].to_list() == list("abcd")


def test_no_table_of_cases_differs_from_an_empty_one(load):
    assert load(people="person\na\n").evidence.cases is None
    assert len(load(people="person\na\n", cases="person,onset\n").evidence.cases) == 0


def test_two_onsets_are_a_reinfection_only_where_one_is_possible(load, refusal):
    waning = '[disease]\ninfectious_days = 5\nimmunity_days = "learn"'
    assert "rows 2, 3: One person has two onsets" in refusal(cases="person,onset\na,3\na,90\n")
    assert "rows 2, 3: One person has two onsets" in refusal(waning, cases="person,onset\na,3\na,5\n")
    assert len(load(waning, cases="person,onset\na,3\na,90\n").evidence.cases) == 2
    assert "more than 4 cases" in refusal(
        waning, cases="id,onset\n" + "".join(f"a,{30 * i}\n" for i in range(5))
    )


@pytest.mark.parametrize(
    ("table", "text", "expected"),
    [
        ("durations", "person,days_infectious\na,21", "from 0 to the period's 20 days"),
        ("durations", "person,days_infectious\na,2.5", "isn't a whole number"),
        ("durations", "person,days_infectious\na,2\na,3", "rows 2, 3: One person has two durations"),
        ("durations", "person,days_infectious,first_day\na,5,17", "don't fit in the period"),
        ("states", "person,date,state\na,1,poorly", "'poorly', which isn't understood"),
        ("states", "person,date,state\na,1,S\na,1,R", "two states on one day"),
        ("states", "person,date,state\na,,S", "needs its date"),
        ("tests", "person,result,sensitivity\na,pos,85", "'85', which isn't from 0 to 1"),
        ("people", "person,group\na,x\na,y", "in two groups"),
        ("people", "person\n1.23457E+11", "a spreadsheet has rounded"),
        ("cases", "person,onset\na,-2", "before the period starts, yet shows an infection"),
        ("cases", "person,onset\na,2026-03-04", "isn't a day of this study"),
    ],
)
def test_rows_that_cannot_be_right(refusal, table, text, expected):
    assert expected in refusal(DAYS, **{table: text})


def test_ids_of_two_kinds_are_noticed(refusal):
    assert "None of its 12 people" in refusal(contacts="a,b\nAnn,Bo\n", tests=swabs(["neg"] * 12))


def test_the_period_runs_from_before_the_first_positive_to_the_last_date(load):
    study = load(tests="person,date,result\na,2026-01-05,neg\na,2026-03-20,pos\nb,2026-03-25,neg\n")
    assert study.period == Period(date(2026, 3, 11), 15)  # three generations of three days
    assert "tests.csv: 1 row left out: dated before the period." in study.notes
    assert load(tests="person,date,result\na,3,neg\na,9,neg\n").period == Period(3, 7)
    assert load(tests="person,date,result\na,3,neg\n").period == Period(-6, 10)


def test_one_source_is_not_put_three_generations_before_its_own_onset(load, refusal):
    cases, delay = "person,onset\na,20\nb,26\n", "\n[cases]\nonset_delay = [0.2, 0.3, 0.5]"
    assert load('[introductions]\nsource = "a"' + delay, cases=cases).period == Period(18, 9)
    assert "that day must be stated" in refusal("[introductions]\nsingle = true", cases=cases)


def test_with_no_date_the_outbreak_is_closed(load, refusal):
    study = load('[disease]\npreset = "norovirus"', cases="person\na\n")
    assert study.period.closed
    assert study.assumptions.introductions.daily.median == 0
    assert study.assumptions.disease.immunity_days.median == float("inf")
    for endless in ("[disease]\ninfectious_days = inf", "[introductions]\ndaily = 0.1"):
        assert "can never end" in refusal(endless, cases="person\na\n")
    assert "must be stated" in refusal(durations="person,days_infectious\na,3\n")


@pytest.mark.parametrize("period", ["", "start = 2026-03-01", "start = 2026-03-01\nend = 2026-03-30"])
@pytest.mark.parametrize("year", [2062, 2025, 1926])
def test_a_wrong_year_names_its_row(load, refusal, period, year):
    table = f"person,onset\na,2026-03-04\nb,{year}-03-06\nc,2026-03-09\n"
    assert f"cases.csv, row 3: The column 'onset' has '{year}-03-06', far" in refusal(
        f"[period]\n{period}", cases=table
    )
    assert len(load(f"[period]\n{period}\ndrop_outside = true", cases=table).evidence.cases) == 2


def test_a_wrong_year_in_a_discharge_names_its_row(refusal):
    stays = "person,place,start,end\na,W,2026-03-01,2062-03-09\n"
    assert "stays.csv, row 2" in refusal(stays=stays, cases="person,onset\na,2026-03-04\n")


def test_the_order_of_day_and_month_is_one_for_the_study(load, refusal):
    cases, tests = "person,onset\na,03/05/2026\n", "person,date,result\na,{},neg\n"
    study = load(cases=cases, tests=tests.format("17/05/2026"))
    assert study.period == Period(date(2026, 4, 24), 24)
    assert load("[period]\nday_first = false", cases=cases).period.start == date(2026, 2, 24)
    assert "day or the month could come first" in refusal(cases=cases)
    clash = refusal(cases="person,onset\na,17/04/2026\n", tests=tests.format("04/18/2026"))
    assert "tests.csv, row 2" in clash and "put the day first" in clash
    assert "'46146', a day number" in refusal(cases="person,onset\na,2026-05-03\nb,46146\n")


def test_dates_that_a_spreadsheet_half_converted(load, refusal):
    table = "person,onset\na,2026-{} 00:00:00\nb,17/04/2026\n"
    assert "row 2: The column 'onset' has '2026-10-04" in refusal(cases=table.format("10-04"))
    assert load(cases=table.format("04-10")).evidence.cases.onset.tolist() == [9, 16]


def test_a_threshold_is_not_applied_to_numbers_of_another_kind(refusal):
    assert "'12000', which isn't a result" in refusal("[tests]\nct_cutoff = 38", tests=swabs(["12000"]))
    tables = {"tests": "person,place,result\na,,22\n,M,900\n", "stays": "person,place\na,M\n"}
    assert "Ct or a concentration" in refusal("[tests]\ndetection_limit = 100", **tables)


def test_an_admission_is_not_the_start_of_a_sample(load):
    tests = load(DAYS, tests="patient,admitted,swab date,result\na,2,9,pos\n").evidence.tests
    assert (tests.first[0], tests.last[0]) == (9, 9)


def test_a_line_list_of_the_well_and_the_ill_is_asked_about(refusal):
    assert "'case' might be ill" in refusal(cases="id,case,onset\na,1,4\nb,0,\n")
