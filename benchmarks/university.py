"""Writes a made-up university's records: `python -m benchmarks.university PEOPLE FOLDER`.

Students share flats of 5, meet 4 friends and sit in two weekly lectures of 50. Sewers are sampled twice a
week at each hall of 200 and each main of 10 halls. Those who report being ill keep to their rooms for 5 days.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import epihindcast
from epihindcast.io.write import StudyTables

DAYS = 56
TRUTH = {
    "transmission": {"flat": 0.035, "friends": 0.02, "lecture": 0.005},
    "latent_days": 2.5,
    "infectious_days": 4.5,
    "shedding_days": 7,
    "phases": 2,
    "initial": 0.005,
    "daily": 0.0002,
    "sensitivity": 0.75,
    "specificity": 0.97,
    "reported": 0.35,
}


def records(people, rng):
    student = np.arange(people)

    def place(kind, number):
        return f"{kind} " + pl.Series(number).cast(str)

    flats = pl.DataFrame({"person": student, "place": place("flat", student // 5), "setting": "flat"})
    lectures = [
        pl.DataFrame(
            {"person": student, "place": place(f"course {day}", rng.permutation(people) // 50)}
        ).join(pl.DataFrame({"date": range(day, DAYS, 7), "setting": "lecture"}), how="cross")
        for day in (1, 3)
    ]
    halls, mains = place("hall", student // 200), place("main", student // 2000)
    places = pl.DataFrame({"place": pl.concat([flats["place"], halls]), "parent": pl.concat([halls, mains])})
    sites = pl.DataFrame({"place": places["parent"].unique().sort(), "result": "negative"})
    friends = rng.integers(people, size=(2, 2 * people))
    return {
        "stays": pl.concat([flats, *lectures], how="diagonal"),
        "contacts": pl.DataFrame({"person_a": friends[0], "person_b": friends[1], "setting": "friends"}),
        "places": places.unique(),
        "tests": sites.join(pl.DataFrame({"date": [d for d in range(DAYS) if d % 7 in (2, 6)]}), how="cross"),
    }


def friends_alone(method, people):
    """A simpler study that suits one of the papers' methods, with an outbreak that took off."""
    student = np.arange(people)
    pools = {
        "pools": pl.DataFrame({"pool": student // 8, "person": student}),
        "tests": pl.DataFrame({"pool": np.unique(student // 8), "result": "negative"}),
        "sensitivity": 1,
        "specificity": 1,
        "infectious_days": 1,
    }
    if method in ("learned", "ddmix"):
        durations = pl.DataFrame({"person": student, "days_infectious": 0})
        stated = {
            "durations": durations,
            "infectious_days": 4,
            "initial": 0.01,
            "daily": 0,
            "start": 0,
            "end": 13,
        }
    elif method == "round-cascade":
        stated = pools | {"initial": 0.02, "daily": 0, "start": 0, "end": 1}
    else:
        stated = pools | {"source": 0}
    friends = records(people, np.random.default_rng(people))["contacts"]
    design = epihindcast.load(contacts=friends, transmission=0.26, **stated)
    outbreaks = (epihindcast.simulate(design, seed) for seed in range(1000))
    return next(outbreak.study for outbreak in outbreaks if outbreak.size >= people / 40)


def write(people, folder):
    tables = records(people, np.random.default_rng(people))
    design = epihindcast.load(**tables, cases=pl.DataFrame(schema=["person", "onset"]), start=0, **TRUTH)
    observed = StudyTables(epihindcast.simulate(design).study).frames()
    tables |= {"tests": observed["tests"], "cases": (cases := observed["cases"])}
    onset = pl.col("onset")
    tables["absences"] = cases.select("person", start=onset + 1, end=onset + 5, place=pl.lit("own room"))
    folder.mkdir(parents=True)
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv")
    (folder / "study.toml").write_text('[disease]\npreset = "covid-19"\n')


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]))
