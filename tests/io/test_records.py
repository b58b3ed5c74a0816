"""Lists of residents, rotas and pooled results, as homes and labs keep them."""

import pytest
from study_contents import covered, results, stays

from epihindcast import io

DAYS = "[period]\nstart = 0\nend = 9\n"
WINGS = f'{DAYS}[tables.people]\nplaces = ["Wing"]\n'


def test_where_people_live_is_never_passed_over(load, refusal):
    people = "Resident ID,Wing,Age\na,East,80\nb,East,91\nc,,77\n"
    assert 'set places = ["Wing"] under [tables.people]' in refusal(DAYS, people=people)
    assert stays(load(WINGS, people=people)) == [("a", "East", 0, 9), ("b", "East", 0, 9)]
    assert stays(load(f'{DAYS}[tables.people]\nignore = "Wing"', people=people)) == []


def test_cases_with_no_contact_are_asked_about_where_something_was_not_read(load, refusal):
    cases = "person\na\nb\nc\nd\ne\n"
    assert "may be in 'export.csv'" in refusal(files={"export.csv": "x,y\na,b\n"}, cases=cases)
    assert "5 of the 5 cases have no contact" in " ".join(load(people="id,Age\na,1", cases=cases).notes)


def test_where_people_live_is_only_noted_if_their_contacts_are_listed(load):
    study = load(DAYS, people="person,Room\na,1\nb,1\nc,2\n", contacts="from,to\na,b\n")
    assert stays(study) == [] and 'set places = ["Room"]' in " ".join(study.notes)


def test_staff_meet_residents_but_only_on_their_shifts(load):
    files = {"residents.csv": "id,Wing\nr,East\n", "staff.csv": "id,Wing\ns,East\nt,East\n"}
    study = load(WINGS, files | {"rota.csv": "staff,wing,1,2\ns,East,Y,N\nt,East,off,off\n"})
    assert stays(study) == [("r", "East", 0, 9), ("s", "East", 1, 1)]
    assert study.network.settings == ("wing",)


def test_floors_of_two_halls_are_two_places(load):
    table = "person,Hall,Floor\na,Ash,1\nb,Elm,1\n"
    expected = [("a", "Ash floor 1", 0, 9), ("b", "Elm floor 1", 0, 9)]
    study = load(f'{DAYS}[tables.people]\nplaces = "floor"', people=table)
    assert (stays(study), covered(study, "Elm")) == (expected, [("b", 0, 9)])
    assert stays(load(f'{DAYS}[tables.stays]\ncolumns.place = "Floor"', stays=table)) == expected


@pytest.mark.parametrize(("codes", "unclear"), [("N,OFF,N", "'N'"), ("✓,x,✓", "'x'"), ("Y,N,L", "'L'")])
def test_a_code_that_could_be_on_or_off_is_asked_about(refusal, codes, unclear):
    assert f"has {unclear}, which may or may not" in refusal(DAYS, stays=f"staff,ward,1,2,3\ns,A,{codes}\n")


@pytest.mark.parametrize("codes", ["x,,x", "Early,AL,Night", "07:00-19:00,-,7pm to 7am", "1,0,1"])
def test_codes_that_need_no_asking(load, codes):
    assert stays(load(DAYS, stays=f"staff,ward,1,2,3\ns,A,{codes}\n")) == [("s", "A", 1, 1), ("s", "A", 3, 3)]


def test_a_rota_with_a_row_a_shift_has_its_days_off_too(load):
    table = "staff,ward,date,shift\ns,A,1,Early\ns,A,2,Sick\ns,,3,Off\nr,A,,\n"
    study = load(DAYS, stays=table)
    assert stays(study) == [("r", "A", 0, 9), ("s", "A", 1, 1)]
    assert "stays.csv: 2 rows left out: a day off ('Off', 'Sick')." in study.notes


def test_a_rotas_cells_may_name_places(load, refusal):
    files = {"admissions.csv": "patient,ward\np,East\nq,West\n", "rota.csv": "staff,1,2,3\ns,East,off,West\n"}
    assert stays(load(DAYS, files))[2:] == [("s", "East", 1, 1), ("s", "West", 3, 3)]
    assert "row 2: A shift has no place" in refusal(DAYS, stays="staff,1,2\ns,Y,N\n")
    assert "could be the table stays" in refusal(DAYS, files | {"rota (2).csv": files["rota.csv"]})


def test_a_rota_of_weekdays_is_not_every_day(refusal):
    assert "'Mon', which isn't a date" in refusal(DAYS, stays="staff,ward,Mon,Tue\ns,A,Y,\n")


@pytest.mark.parametrize(
    "table",
    [
        'pool,date,Swabs in pool,result\nP,1,"a, b",pos\nP,8,"b,c,",neg\n',
        "pool,date,members,result\nP,1,a; b,pos\nP,8,b;c,neg\n",
        "pool,date,members,sample,result\nP,1,a,1,pos\nP,1,b,2,pos\nP,8,b,3,neg\nP,8,c,4,neg\n",
    ],
)
def test_a_labs_sheet_may_list_each_pools_members(load, table):
    study = load(DAYS, tests=table)
    assert covered(study, "P") == [("a", 1, 1), ("b", 1, 1), ("b", 8, 8), ("c", 8, 8)]
    assert results(study) == [("P", 1, True), ("P", 8, False)]


def test_members_need_no_label_and_may_be_in_the_table_of_pools(load):
    assert results(load(tests="members,result\na;b,pos\nc,neg\n")) == [("c", -1, False), ("a;b", -1, True)]
    study = load(DAYS, pools='pool,members\nP,"x, 1; y, 2"\n')
    assert covered(study, "P") == [("x, 1", 0, 9), ("y, 2", 0, 9)]


def test_a_count_of_swabs_is_not_a_person(load):
    study = load(tests="pool,Swabs in pool,result\nP,2,pos\n", pools="pool,person\nP,a\nP,b\n")
    assert study.people["person"].to_list() == ["a", "b"]


def test_pools_that_cannot_be_right(refusal):
    assert "two lists of members" in refusal(DAYS, tests="pool,date,members,result\nP,1,a;b,+\nP,1,c;d,+\n")
    late = {"pools": "pool,person,date\nP,a,1\nQ,a,2\n", "tests": "pool,date,result\nQ,2,pos\nP,2,pos\n"}
    assert "row 3: This pool has no member on the day" in refusal(DAYS, **late)
    assert "looks like several people" in refusal(people="id\na\nb", pools='pool,person\nP,"a, b"\n')


def test_a_sewer_that_serves_nobody(load, refusal):
    site = {"stays": "person,place\na,Hall", "places": "place\nMain"}
    assert "nobody there on any day" in refusal(DAYS, tests="place,date,result\nMain,2,pos", **site)
    assert results(load(DAYS, tests="place,date,result\nMain,2,neg", **site)) == []


def test_a_file_that_is_named_is_not_called_unread(folder):
    path = folder(stays="person,place\na,A")
    assert io.load(path, stays=path / "stays.csv").notes == ()


def test_those_in_a_line_list_who_tested_negative_are_not_counted_unasked(load, refusal):
    cases = "id,onset,PCR result\na,2,Positive\nb,3,Negative\n"
    assert "'PCR result' might be ill" in refusal(DAYS, cases=cases)
    assert len(load(f'{DAYS}[tables.cases]\ncolumns.ill = "PCR result"', cases=cases).evidence.cases) == 1
