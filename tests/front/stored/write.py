"""Writes the small results that test_stored.py opens: `python tests/front/stored/write.py`.

Run it at each release that changes the format. It never replaces what an earlier one wrote.
"""

import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import epihindcast
from epihindcast.io.results.archive import FORMAT

KEPT = 40


def march(*days):
    return [day and date(2026, 3, day) for day in days]


def posterior():
    """Every table has a row. The samples are thinned, to keep the file small."""
    tables = {
        "people": {"person": list("abcde"), "group": ["staff"] * 2 + ["patient"] * 3},
        "contacts": {
            "person_a": list("aab"),
            "person_b": list("bce"),
            "date": march(3, 4, 7),
            "setting": "care",
        },
        "stays": {"person": list("cde"), "place": "bay", "start": march(2, 4, 6), "setting": "bay"},
        "pools": {"pool": "staff", "person": list("ab")},
        "tests": {
            "person": ["d", None, None],
            "pool": [None, "staff", None],
            "place": [None, None, "bay"],
            "date": march(6, 5, 10),
            "result": ["negative", "positive", "positive"],
        },
        "cases": {"person": ["a"], "onset": march(4)},
        "durations": {"person": ["a"], "days_infectious": [4]},
        "states": {"person": ["e"], "date": march(5), "state": ["susceptible"]},
    }
    frames = {name: pl.DataFrame(columns) for name, columns in tables.items()}
    start, end = march(2, 11)
    result = epihindcast.reconstruct(epihindcast.load(**frames, start=start, end=end, preset="covid-19"))
    whole = result.estimate
    draws = whole.draws.select(np.arange(KEPT) * whole.draws.count // KEPT)
    learned = {key: sample[:: len(sample) // 5] for key, sample in whole.learned.items()}
    return replace(result, estimate=replace(whole, draws=draws, sizes=draws.sizes, learned=learned))


def cascade():
    study = epihindcast.load(
        contacts=pl.DataFrame({"person_a": list("abac"), "person_b": list("bcde"), "probability": 0.3}),
        pools=pl.DataFrame({"pool": "p", "person": list("ce")}),
        tests=pl.DataFrame({"pool": ["p", None], "person": [None, "d"], "result": ["positive", "negative"]}),
        infectious_days=1,
        source="a",
    )
    return epihindcast.reconstruct(study, "mle")


if __name__ == "__main__":
    for make in (posterior, cascade):
        (home := Path(__file__).with_name(f"{make.__name__}-{FORMAT}")).mkdir()
        with TemporaryDirectory() as scratch:
            make().write(scratch)
            for file in Path(scratch).glob("[!.]*"):
                shutil.copy(file, home)
