"""Contacts, stays, rotas, pools and places."""

import numpy as np
import pytest
from study_contents import contacts, covered, stays

from epihindcast import io
from epihindcast.io.build.spells import unite
from epihindcast.model.network import OWN_RATE

DAYS = "[period]\nstart = 0\nend = 19\n"
MARCH = "[period]\nstart = 2026-03-01\nend = 2026-03-20\n"


def test_repeats_add_up_and_a_mirrored_row_counts_once(folder):
    found = io.check(folder(contacts="from,to\na,b\na,b\nb,a\nc,b\nb,c\nd,d\ne,\n"))
    assert contacts(found.study) == [("a", "b", None, 2), ("b", "c", None, 1)]
    assert found.study.people["person"].to_list() == list("abcde")
    (account,) = found.accounts
    assert (account.rows, account.used, list(account.merged.values())) == (7, 2, [2, 1])
    assert account.left_out == {"pairs a person with themselves": 1, "names only one person": 1}


def test_meetings_at_different_times_are_not_mirrors(load):
    table = "a,b,date,minutes\nx,y,2026-03-02 09:00,15\ny,x,2026-03-02 14:00,15\n"
    assert contacts(load(MARCH, contacts=table)) == [("x", "y", 1, 2)]


def test_each_measure_of_contact(load, refusal):
    table = "a,b,minutes,hours,probability\np,q,30,,\np,r,,1,\np,s,,,50%\np,t,0,,\n"
    study = load(contacts=table)
    assert [row[3] for row in contacts(study)] == [2, 4, round(np.log(2), 6)]
    assert study.network.contacts.setting.tolist() == [0, 0, OWN_RATE]
    assert "more than one of weight, minutes" in refusal(contacts="a,b,weight,minutes\np,q,1,30\n")
    assert "'-1', which is negative" in refusal(contacts="a,b,weight\np,q,-1\n")
    assert "'30 min', which isn't a number" in refusal(contacts="a,b,weight\np,q,30 min\n")
    assert "'inf', which isn't a number" in refusal(contacts="a,b,weight\np,q,inf\n")


def test_a_contact_may_last_for_a_range_of_days(load):
    study = load(DAYS, contacts="a,b,start,end\np,q,18,\np,r,,\np,s,-3,0\np,q,19,19\n")
    assert contacts(study) == [("p", "q", 18, 1), ("p", "q", 19, 2), ("p", "r", None, 1), ("p", "s", 0, 1)]


def test_animal_movements_are_directed_and_dated(load):
    study = load(DAYS, files={"movements.csv": "source,destination,t\nF2,F1,3\nF1,F2,3\n"})
    assert contacts(study) == [("F1", "F2", 3, 1), ("F2", "F1", 3, 1)]
    assert study.network.contacts.directed.all()


@pytest.mark.parametrize(
    ("table", "text", "expected"),
    [
        ("contacts", "a,b,duration\np,q,5", "'duration' might be minutes or hours"),
        ("contacts", "a,b,weigth\np,q,5", "'weigth' might be weight"),
        ("contacts", "a,b,dtae\np,q,5", "'dtae' might be date"),
        ("contacts", "time,a,b\n5,p,q", "'time' might be date"),
        ("contacts", "a,b,when\np,q,2026-03-04", "'when' might be date"),
        ("contacts", "a,b,date,Date\np,q,1,2", "Two columns are headed"),
        ("contacts", "p,q\nr,s", "If the file has no header"),
        ("stays", "patient,ward,admitted,left\np,A,2026-03-01,2026-03-04", "'left' might be end"),
        ("stays", "patient,ward,room\np,A,4", "Any of 'ward', 'room' could be the place"),
        ("stays", "staff,ward,2 Mar,3 Mar\np,A,Y,N", "Write a date with its year"),
        ("tests", "id,location,result\np,A,pos", "could be the person or place"),
        ("cases", "person,report date\np,4", "'report date' might be onset"),
    ],
)
def test_a_column_that_seems_meant_for_us_is_asked_about(refusal, table, text, expected):
    assert expected in refusal(**{table: text})


def test_study_toml_maps_any_layout(load):
    toml = """
        [tables.contacts]
        file = "log.txt"
        header = ["who", "whom", "length", "kind", "seen"]
        columns = { person_a = "who", person_b = "whom", minutes = "length" }
        ignore = "seen"
        skip = { kind = "phone" }
        blank = "999"
        fill = { setting = "work" }
    """
    study = load(toml, files={"log.txt": "p q 45 desk 2026-01-01\np r 5 Phone -\nq s 999 desk -\n"})
    assert contacts(study) == [("p", "q", None, 3), ("q", "s", None, 1)]
    assert study.network.settings == ("work",)


def test_hospital_stays_give_contacts_and_coverage(load):
    study = load(
        MARCH,
        stays="""\
            Patient,Ward,Admitted,Discharged
            a,East,2019-06-01,2026-03-05
            a,East,2026-03-04,2026-03-08
            a,West,2026-03-08,
            b,West,2026-03-10,9999-12-31
            c,West,2026-01-10,2026-01-12
            """,
        places="place,parent\nEast,Block\nWest,Block\nBlock,Manhole\n",
    )
    assert stays(study) == [("a", "East", 0, 7), ("a", "West", 7, 19), ("b", "West", 9, 19)]
    assert covered(study, "East") == [("a", 0, 7)]
    assert covered(study, "Manhole") == [("a", 0, 19), ("b", 9, 19)]


def test_a_rota_has_nobody_present_on_a_day_off(load, refusal):
    rota = "Staff,Ward,13/03/2026,14/03/2026,15/03/2026,16/03/2026\nAnn,A,Y,y,N,Y\nBo,A,,off,yes,n\n"
    expected = [("Ann", "A", 12, 13), ("Ann", "A", 15, 15), ("Bo", "A", 14, 14)]
    assert stays(load(MARCH, files={"rota.csv": rota})) == expected
    shifts = "Name,0,1,2\nAnn,E,N,DO\n"
    layout = f'{DAYS}[tables.stays]\nfill = {{ place = "A" }}\n'
    assert "'E', 'N', 'DO', which may or may not" in refusal(layout, stays=shifts)
    assert stays(load(layout + 'present = ["E", "N"]', stays=shifts)) == [("Ann", "A", 0, 1)]


def test_a_closed_ward_ends_its_stays(load):
    study = load(
        DAYS, stays="person,place\na,Bay\nb,Hall\n", places="place,parent,closed\nBay,Ward,\nWard,,10\n"
    )
    assert stays(study) == [("a", "Bay", 0, 10), ("b", "Hall", 0, 19)]


def test_a_list_of_residents_may_give_coverage_alone(load):
    study = load(DAYS, stays="person,place,mixing\na,Hall,no\n", pools="pool,person,date\nP,a,3\nP,b,\n")
    assert stays(study) == []
    assert covered(study, "Hall") == [("a", 0, 19)]
    assert covered(study, "P") == [("a", 3, 3), ("b", 0, 19)]


def test_one_file_may_give_several_settings(load):
    layout = '[[tables.stays]]\nfile = "people.csv"\ncolumns.place = "{0}"\nfill.setting = "{0}"\n'
    toml = layout.format("home") + layout.format("team")
    study = load(toml + '[stays]\ndiluted = ["team"]', people="person,home,team\na,H1,T1\nb,H1,T2\n")
    assert (study.network.settings, study.network.diluted) == (("home", "team"), (False, True))
    assert study.network.stays.setting.tolist() == [0, 0, 1, 1]
    assert study.people["group"].to_list() == ["T1", "T2"]


def test_impossible_stays_and_places(refusal):
    assert "row 2: This ends before it starts" in refusal(stays="person,place,start,end\na,A,5,3\n")
    assert "row 3: The place is blank" in refusal(stays="person,place\na,A\nb,\n")
    assert "rows 2, 3: These places lie within" in refusal(people="id\na", places="place,parent\nA,B\nB,A\n")


def test_united_spells_cover_the_same_days_and_never_touch():
    rng = np.random.default_rng(0)
    for _ in range(50):
        key, first = rng.integers(3, size=12), rng.integers(20, size=12)
        last = first + rng.integers(4, size=12)
        begins, ends = unite([key], first, last)
        days = [
            (key[i], day) for i, end in zip(begins, ends, strict=True) for day in range(first[i], end + 1)
        ]
        assert days == sorted(
            {(k, day) for k, a, z in zip(key, first, last, strict=True) for day in range(a, z + 1)}
        )
        assert not {(key[i], first[i] - 1) for i in begins} & set(days)


def test_an_unknown_contact_is_not_a_person(load, refusal):
    table = "from,to\nUnknown,a\nUnknown,b\n"
    assert "rows 2, 3: The column 'from' has 'Unknown'" in refusal(contacts=table)
    assert contacts(load('[tables.contacts]\nblank = "Unknown"', contacts=table)) == []
    assert len(contacts(load(contacts=table, people="person\nUnknown"))) == 2


def test_shifts_with_their_hours(load, refusal):
    shifts = "staff,ward,date,start,end\nAnn,A,3,07:00,19:00\nAnn,A,5,19:00,07:00\n"
    assert stays(load(DAYS, stays=shifts)) == [("Ann", "A", 3, 3), ("Ann", "A", 5, 5)]
    assert "a date and another end" in refusal(DAYS, contacts="a,b,date,end date\np,q,3,17\n")
