"""Columns that aren't ours, or that only look it."""

import pytest

CONTACTS = "person_a,person_b\na,b\nb,c\n"
CASES = "person,onset\na,2026-03-03\nb,2026-03-07\n"


def people(study):
    return study.people["person"].to_list()


@pytest.mark.parametrize("table", ["people", "cases"])
@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("Status", "confirmed", "recovered"),
        ("Lab result", "Positive", ""),
        ("Case status", "Open", "Closed"),
        ("Classification", "community", "hospital-acquired"),
        ("Isolated", "Y", "N"),
        ("Returned", "Yes", "No"),
        ("Return date", "2026-02-20", ""),
        ("Died", "0", "1"),
        ("Days absent", "3", "12"),
        ("Hospital number", "12345", "67890"),
        ("Date of hospitalisation", "2026-03-05", ""),
        ("Resident", "yes", "no"),
    ],
)
def test_a_column_that_leaves_nobody_out_changes_nothing(load, table, heading, first, second):
    listed = f"id,onset,{heading}\na,2026-03-03,{first}\nb,2026-03-07,{second}\n"
    study = load(contacts=CONTACTS, **{table: listed})
    assert (people(study), len(study.evidence.cases), len(study.network.contacts)) == (["a", "b", "c"], 2, 2)


def test_a_status_is_asked_about_however_far_down_it_says_no(refusal):
    rows = "".join(f"p{number},3,confirmed\n" for number in range(80))
    assert "'status' might be ill" in refusal(cases=f"id,onset,status\n{rows}q,3,discarded\n")


def test_a_column_of_yes_and_no_is_not_the_person(load):
    assert people(load(people="id,staff\na,Y\nb,N\n", contacts=CONTACTS)) == ["a", "b", "c"]


def test_the_person_is_the_id_that_other_tables_use(load, refusal):
    cases = "id,mrn,onset\na,1234,3\nb,5678,4\n"
    assert 'person = "id"' in refusal(cases=cases, contacts=CONTACTS)
    assert people(load(cases=cases, contacts="a,b\n1234,5678")) == ["1234", "5678"]


def test_a_roster_with_households_loads_beside_traced_contacts(load):
    roster = "person,household\n" + "".join(
        f"{name},h{index // 2}\n" for index, name in enumerate("abcdefgh")
    )
    assert len(people(load(people=roster, contacts=CONTACTS, cases=CASES))) == 8


def test_someone_with_no_shift_is_still_in_the_population(load):
    study = load(stays="staff,ward,1,2\nNight team,,,\na,W,Y,Y\nz,W,N,N\n")
    assert (people(study), study.network.stays.person.tolist()) == (["a", "z"], [0])


def test_a_start_date_does_not_hide_a_rota(load, refusal):
    rota = "staff,ward,Start date,2026-03-02,2026-03-03\na,W,2020-01-01,Y,N\nb,W,2021-01-01,N,Y\n"
    assert 'ignore = ["Start date"]' in refusal(stays=rota)
    stays = load('[tables.stays]\nignore = ["Start date"]', stays=rota).network.stays
    assert (stays.first.tolist(), stays.last.tolist()) == ([0, 1], [0, 1])


@pytest.mark.parametrize(
    "rota",
    [
        "person,place,date,working\na,W,1,Y\na,W,2,N\nb,W,2,Y\n",
        "person,place,day_1,day_2\na,W,Yes,N\nb,W,,Yes\n",
    ],
)
def test_days_off_under_other_headings(load, rota):
    stays = load(stays=rota).network.stays
    assert (stays.first.tolist(), stays.last.tolist()) == ([0, 1], [0, 1])


def test_a_mark_for_absent_is_asked_about(load, refusal):
    register = "person,place,date,absent\na,W,1,N\na,W,2,Y\nb,W,2,N\n"
    assert 'skip = { "absent" = "Y" }' in refusal(stays=register)
    assert load('[tables.stays]\nskip.absent = "Y"', stays=register).network.stays.last.tolist() == [0, 1]


def test_a_count_of_members_is_nobody(load):
    assert people(load(pools="pool,person,members\nP,a,2\nP,b,2\n")) == ["a", "b"]


def test_a_range_of_members_is_not_one_person(load, refusal):
    tests = "pool,members,result\nP,1-3,positive\n"
    assert "'1-3', which may be a range" in refusal(tests=tests, contacts="a,b\n1,2\n2,3")
    assert people(load(tests=tests, contacts="a,b\n1,1-3")) == ["1", "1-3"]


def test_a_bad_day_away_is_named_by_its_own_heading(refusal):
    cases = "id,onset,Date of death\na,3,alive\n"
    assert "'Date of death' has 'alive'" in refusal(cases=cases, contacts=CONTACTS)


def test_room_1_is_not_ward_1(load):
    listed = "person,Room,Ward\na,2,1\nb,1,2\n"
    study = load(
        '[tables.people]\nplaces = ["Room", "Ward"]', people=listed, rota="staff,ward,date\ns,1,3\ns,1,4"
    )
    network, stays = study.network, study.network.stays
    there = [network.places[place] == "1" for place in stays.place]
    assert network.places == ("1", "2", "room 1", "room 2")
    assert [people(study)[person] for person in stays.person[there]] == ["a", "s"]
    assert {network.settings[setting] for setting in stays.setting[there]} == {"ward"}


def test_a_folder_with_no_table_names_its_files(refusal):
    assert "To read 'measles.csv', say which" in refusal(files={"measles.csv": "id,age\na,3\n"})
