"""Isolation, sick leave and death take people out of the network."""

import numpy as np
import polars as pl
import pytest
from study_contents import contacts, contents, covered, stays

from epihindcast import io

DAYS = "[period]\nstart = 0\nend = 9\n"
HALL = {"stays": "person,place\na,Hall\nb,Hall\n", "tests": "place,date,result\nHall,4,neg\n"}
AROUND = [("a", "Hall", 0, 2), ("a", "Hall", 6, 9), ("b", "Hall", 0, 9)]


def test_someone_moved_out_leaves_their_hall_and_its_sewer_and_meets_nobody(load):
    moved = "Student ID,Moved to,Isolation start,Isolation end\na,Annex,3,5\n"
    study = load(DAYS, {"isolation.csv": moved}, places="place,parent\nHall,Main\nAnnex,Main\n", **HALL)
    assert stays(study) == AROUND
    assert covered(study, "Hall") == [("a", 0, 2), ("a", 6, 9), ("b", 0, 9)]
    assert covered(study, "Annex") == [("a", 3, 5)]
    assert covered(study, "Main") == [("a", 0, 9), ("b", 0, 9)]


def test_someone_in_their_own_room_still_uses_the_drains(load, refusal):
    study = load(DAYS, absences="person,start,end,place\na,3,5,Own room\n", **HALL)
    assert (stays(study), covered(study, "Hall")) == (AROUND, [("a", 0, 9), ("b", 0, 9)])
    unsaid = "person,start,end\na,3,5\n"
    for table in (unsaid, "person,start,place\na,3,her room\n"):
        assert "row 2: It isn't clear where they were" in refusal(DAYS, absences=table, **HALL)
    assert stays(load(DAYS, absences=unsaid, stays=HALL["stays"])) == AROUND


@pytest.mark.parametrize(
    ("where", "kept"), [("", "H R"), ("own room", "H R"), ("home", "H"), ("hospital", "")]
)
def test_a_household_goes_on_unless_they_left_it(load, where, kept):
    table = "person,place,setting\na,H,Household\na,R,room\na,C,class\n"
    study = load(DAYS, stays=table, absences=f"person,start,place\na,5,{where}\n")
    assert [place for _, place, _, last in stays(study) if last == 9] == kept.split()


def test_a_household_is_known_by_its_heading(load):
    study = load(DAYS, stays="person,household\na,H\n", absences="person,start\na,5\n")
    assert stays(study) == [("a", "H", 0, 9)]


def test_lasting_contacts_stop_and_dated_ones_stand(load):
    table = "a,b,date,setting\np,q,,work\nq,r,,work\np,r,4,work\np,s,,household\n"
    study = load(DAYS, contacts=table, absences="person,start,end\np,1,8\n")
    expected = [
        ("p", "q", 0, 1),
        ("p", "q", 9, 1),
        ("p", "r", 4, 1),
        ("p", "s", None, 1),
        ("q", "r", None, 1),
    ]
    assert contacts(study) == expected


def test_sick_leave_overrides_the_rota_until_the_day_of_return(load):
    files = {"rota.csv": "staff,ward,2,3,4,5\ns,A,Y,Y,Y,Y\n"}
    files["staff sickness.csv"] = "Staff ID,Off sick from,Returned to work\ns,3,5\n"
    assert stays(load(DAYS, files)) == [("s", "A", 2, 2), ("s", "A", 5, 5)]


def test_a_line_list_gives_isolation_and_death(load):
    cases = "id,onset,Isolated from,Isolated until,Date of death\na,2,3,5,\nb,2,,,7\n"
    study = load(DAYS, stays=HALL["stays"], cases=cases)
    assert stays(study) == [*AROUND[:2], ("b", "Hall", 0, 6)]


def test_other_days_away_in_a_line_list_are_asked_about(load, refusal):
    files = {"line list.csv": "id,onset,Went off sick\na,2,3\nb,2,\n"}
    assert "'Went off sick' may say when someone was away" in refusal(DAYS, files, stays=HALL["stays"])
    layout = '[tables.absences]\nfile = "line list.csv"\ncolumns.start = "Went off sick"\nignore = "onset"'
    study = load(DAYS + layout, files, stays=HALL["stays"])
    assert (stays(study), len(study.evidence.cases)) == ([AROUND[0], AROUND[2]], 2)
    assert len(load(DAYS, files, contacts="a,b,date\na,b,1").evidence.cases) == 2


def test_isolation_as_a_second_stay_is_asked_about(load, refusal):
    table = "person,place,start,end,mixing\na,Hall,,{}\na,Isolation house,3,5,\n"
    assert "row 3: This stay in isolation leaves" in refusal(DAYS, stays=table.format(","), cases="id\na")
    assert "row 3: this doesn't interrupt" in load(DAYS, stays=table.format(",")).notes[0]
    for meant in ("3,", ",yes"):
        assert len(stays(load(DAYS, stays=table.format(meant), cases="id\na"))) == 2


def test_a_nurse_may_live_at_home_and_work_in_isolation(load):
    table = "person,place,start,end,setting\na,Flat,,,household\na,Isolation,3,5,ward\n"
    assert len(stays(load(DAYS, stays=table, cases="id\na"))) == 2


def test_an_absence_needs_its_start(refusal):
    assert "row 2: An absence has an end but no start" in refusal(DAYS, absences="person,start,end\na,,4")


def test_days_written_ahead_are_not_days_without_a_case(load):
    ahead = {"stays": "person,place,date\na,A,3\na,A,30\n", "absences": "person,start,end\na,6,12"}
    period = load(cases="person,onset\na,5", **ahead).period
    assert period.start + period.days - 1 == 5


@pytest.mark.parametrize("seed", range(10))
def test_exactly_the_days_away_are_removed(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def spells(count, **columns):
        start = rng.integers(-2, 10, count)
        people = rng.choice(list("abc"), count)
        return pl.DataFrame(
            {"person": people, "start": start, "end": start + rng.integers(6, size=count)} | columns
        )

    def days(rows):
        return {(who, day) for who, first, last, *_ in rows for day in range(max(first, 0), min(last, 9) + 1)}

    there, away = spells(8, place="A"), spells(4, place=rng.choice(["home", "own room", "B"], 4))
    met = pl.DataFrame({"from": ["a"], "to": ["b"]})
    study = io.load(stays=there, absences=away, contacts=met, start=0, end=9, infectious_days=3)
    assert days((p, a, z) for p, _, a, z in stays(study)) == days(there.rows()) - days(away.rows())
    apart = {day for who, day in days(away.rows()) if who != "c"}
    assert [row[2] for row in contacts(study)] == (sorted(set(range(10)) - apart) if apart else [None])
    io.write_study(study, tmp_path)
    assert contents(io.load(tmp_path)) == contents(study)
