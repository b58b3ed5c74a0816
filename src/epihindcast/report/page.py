"""Fills in the template. Everything but the charts and the table of people reads without a script."""

import json
import zlib
from base64 import b64encode
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from epihindcast.io.results import Result
from epihindcast.io.results.tables import dates
from epihindcast.model.evidence import UNKNOWN, Kind
from epihindcast.report import charts, findings, people, words
from epihindcast.report.settings import by_setting

ASSETS = Path(__file__).with_name("assets")
PLOTLY = "plotly/package_data/plotly.min.js"
LISTED = 8
"""Rows in each list of the summary, which has to fit on two sides."""


def render(result: Result, next_tests: list[tuple[str, str, list[str], float]] | None) -> str:
    """`next_tests` is a suggestion's listing, or None where the method can't give one."""
    study, table, tests = result.study, result.infections.with_row_index(), result.study.evidence.tests
    figures = {name: chart(result) for name, chart in charts.CHARTS.items()}
    # Compressed, the data are a fifth of the size, and no id in them can be taken for markup.
    data = json.dumps(people.pack(result) | {"charts": figures}, separators=(",", ":"), allow_nan=False)
    plotly = Path(str(distribution("plotly").locate_file(PLOTLY)))
    scripts = [path.read_text(encoding="utf-8") for path in (plotly, ASSETS / "page.js")]
    trend = findings.trend(result)
    over = study.period.closed or bool(trend and trend.over)
    environment = Environment(
        loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        f.__name__: f for f in (words.headcount, words.percent, words.likelihood, words.day, words.course)
    }
    return environment.get_template("page.html").render(
        summary=result.summary,
        closed=study.period.closed,
        span=dates(study, np.array([0, result.estimate.marginals.days - 1])).to_list(),
        one_answer=result.estimate.draws.count == 1,
        traced=result.estimate.traced,
        nothing_found=findings.nothing_found(study),
        trend=trend,
        over=over,
        groups=findings.by_group(result),
        sources=findings.leading(table, "p_source", 0.1),
        undetected=findings.leading(
            table.filter(~pl.col("known")), "p_infected" if over else "p_infectious_now", 0.1
        ),
        spreaders=findings.leading(table, "expected_offspring", 1),
        next_tests=next_tests,
        settings=by_setting(result),
        doubted=result.doubted_tests,
        assumed=words.assumed(result.summary, _unused(result)),
        inputs=_inputs(result),
        drawn={
            "likely": int((table["p_infected"] >= charts.FAINT).sum()),
            "sites": len(np.unique(tests.site)),
            "undated": int((tests.last == UNKNOWN).sum()),
            "dated": int((tests.last != UNKNOWN).sum()),
        },
        charts=charts,
        listed=LISTED,
        most_people=people.MOST_PEOPLE,
        style=(ASSETS / "page.css").read_text(encoding="utf-8"),
        scripts=scripts,
        allowed=" ".join(
            f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'" for text in scripts
        ),
        data=b64encode(zlib.compress(data.encode())).decode(),
    )


def _unused(result: Result) -> set[str]:
    """The accuracy of tests that the study doesn't have."""
    evidence = result.study.evidence
    of_place = evidence.sites.kind[evidence.tests.site] == Kind.PLACE
    absent = [prefix for prefix, used in (("", ~of_place), ("place_", of_place)) if not used.any()]
    return {f"tests.{prefix}{name}" for prefix in absent for name in ("sensitivity", "specificity")}


def _inputs(result: Result) -> dict[str, Any]:
    network, evidence = result.study.network, result.study.evidence
    counts = {
        "People": result.study.population,
        "Contacts": len(network.contacts),
        "Stays in places": len(network.stays),
        "Positive tests": int(evidence.tests.positive.sum()),
        "Negative tests": int((~evidence.tests.positive).sum()),
        "Reported cases": len(evidence.cases or ()),
        "Counts of infectious days": len(evidence.durations),
        "Known states": len(evidence.states),
    }
    return {name: count for name, count in counts.items() if count}
