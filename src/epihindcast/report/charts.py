"""The charts, as Plotly figures in plain dictionaries, which spares a run the import of Plotly.

The colours are Okabe and Ito's, and no two things differ by colour alone. A point's `customdata` is a person.
"""

from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import numpy as np
import polars as pl

from epihindcast.io.results import Result
from epihindcast.io.results.tables import DOUBTED, dates, p_wrong
from epihindcast.metrics import likeliest_infector
from epihindcast.model.evidence import UNKNOWN, Kind
from epihindcast.report import words
from epihindcast.report.findings import CLEAR, exposure_days

Figure = dict[str, Any]
BLUE, RED, INK, GREY = "#0072b2", "#d55e00", "#1c2733", "#8794a1"
HEAT = [[0, "#ffffff"], [0.5, "#f0a35e"], [1, "#8c2d04"]]
MOST_NODES, MOST_LABELLED, MOST_SITES, MOST_STEPS = 250, 55, 40, 366
FAINT = 0.2
"""Less likely people and links aren't drawn."""
QUIET = 0.02
"""A day on which fewer people are expected to be infectious or newly infected is empty."""
LABEL, FEW_DAYS = 22, 7


def curve(result: Result) -> Figure:
    table, cases = result.curve, result.study.evidence.cases
    if result.study.period.closed:
        table = table.head(_eventful_days(result))
    x, traces = _days(result, np.arange(table.height)), []
    for name, label, axis, colour, tint in (
        ("new_infections", "New infections", "y", BLUE, "rgba(0,114,178,.2)"),
        ("infectious", "People infectious", "y2", RED, "rgba(213,94,0,.2)"),
    ):
        line = {"type": "scatter", "mode": "lines", "x": x, "yaxis": axis}
        edge = line | {"line": {"width": 0}, "showlegend": False, "hoverinfo": "skip"}
        low, high, mean = (table[name + end].drop_nulls().to_list() for end in ("_low", "_high", ""))
        traces += [edge | {"y": low}, edge | {"y": high, "fill": "tonexty", "fillcolor": tint}]
        line["mode"] = "lines" if len(mean) > 1 else "markers"
        traces.append(line | {"y": mean, "name": label, "line": {"color": colour, "width": 2.5}})
    if cases is not None and (dated := cases.onset != UNKNOWN).any():
        onsets = np.bincount(cases.onset[dated], minlength=table.height).tolist()
        bars = {"type": "bar", "x": x, "y": onsets, "name": "Reported cases, by onset"}
        traces.append(bars | {"marker": {"color": GREY}, "opacity": 0.6})
    count = {"rangemode": "tozero", "hoverformat": ",.1f", "gridcolor": "#e8ecf0"}
    upper = count | {"domain": [0.46, 1], "title": {"text": "New a day"}}
    lower = count | {"domain": [0, 0.38], "title": {"text": "Infectious"}}
    figure = _figure(result, traces, 340, yaxis=upper, yaxis2=lower, hovermode="x unified")
    figure["layout"]["xaxis"]["anchor"] = "y2"
    return figure


def network(result: Result) -> Figure:
    """Each person stands at their median day of exposure, below their likeliest infector."""
    table, when, link = result.infections, exposure_days(result), likeliest_infector(result.estimate)[1]
    (people, parent), days = _forest(result), _eventful_days(result)
    row = {person: index for index, person in enumerate(people)}
    x, traces = _days(result, when[people]), []
    for name, clear, style in (
        (f"Link at least {CLEAR:.0%} likely", True, {"color": INK, "width": 1.5}),
        ("Likeliest of several; may be wrong", False, {"color": GREY, "width": 1, "dash": "dot"}),
    ):
        ends = [(row[parent[p]], row[p]) for p in people if p in parent and (link[p] >= CLEAR) == clear]
        xs = [value for a, b in ends for value in (x[a], x[a], x[b], None)]
        ys = [value for a, b in ends for value in (a, b, b, None)]
        name = "Link in this one answer" if result.estimate.draws.count == 1 else name
        lines = {"type": "scatter", "mode": "lines", "x": xs, "y": ys, "hoverinfo": "skip"}
        traces.append(lines | {"name": name, "line": style})
    shown, infectious = table[people], result.estimate.marginals.infectious(np.array(people, int)).round(2)
    labelled = len(people) <= MOST_LABELLED
    marker = {
        "symbol": ["square" if known else "circle" for known in shown["known"]],
        "size": (shown["p_infected"] * (8 if labelled else 5) + 5).round(1).to_list(),
        "color": infectious[:, days - 1].tolist(),
        "coloraxis": "coloraxis",
        "opacity": 1,
        "line": {"color": INK, "width": 1},
    }
    rows = shown.select("person", "p_infected").rows()
    nodes = {
        "type": "scatter",
        "mode": "markers+text" if labelled else "markers",
        "x": x,
        "y": list(range(len(people))),
        "marker": marker,
        "text": _labels(shown["person"]),
        "textposition": "middle right",
        "cliponaxis": False,
        "hovertext": [_inert(f"{name}: {words.percent(chance)} infected") for name, chance in rows],
        "hoverinfo": "text",
        "customdata": people,
        "showlegend": False,
    }
    steps, labels, edges = [], dates(result.study, np.arange(days)), _days(result, np.arange(days + 2))
    for day in np.unique(np.linspace(0, days - 1, MOST_STEPS).round().astype(int)).tolist():
        veil = {"type": "rect", "yref": "paper", "x0": edges[day], "x1": edges[-1], "y0": 0, "y1": 1}
        veil |= {"fillcolor": "rgba(244,246,248,.75)", "line": {"width": 0}, "visible": day < days - 1}
        change = [{"marker.color": [infectious[:, day].tolist()]}, {"shapes": [veil]}, [len(traces)]]
        steps.append({"label": words.day(labels[day]), "method": "update", "args": change})
    figure = _figure(
        result,
        [*traces, nodes],
        min(200 + 15 * len(people), 900),
        yaxis={"visible": False, "range": [1.01 * len(people), -1 - 0.01 * len(people)]},
        coloraxis=_heat(),
        sliders=[{"steps": steps, "active": len(steps) - 1, "pad": {"t": 40}}],
    )
    figure["layout"]["xaxis"]["range"] = _days(result, np.array([-2, days + 1]))
    return figure


def heatmap(result: Result) -> Figure:
    """The people of the network, in order of exposure."""
    people, days = np.array(_forest(result)[0], int), _eventful_days(result)
    people = people[np.argsort(exposure_days(result)[people], kind="stable")]
    names = result.study.people["person"].gather(people)
    cells = {
        "type": "heatmap",
        "x": _days(result, np.arange(days)),
        "z": result.estimate.marginals.infectious(people)[:, :days].round(2).tolist(),
        "coloraxis": "coloraxis",
        "hovertemplate": "%{y}, %{x}: %{z:.0%} infectious<extra></extra>",
        "meta": {"people": people.tolist()},
    }
    rows = _rows(names) | {"visible": len(people) <= MOST_LABELLED}
    return _figure(result, [cells], 130 + 13 * min(len(people), MOST_LABELLED), yaxis=rows, coloraxis=_heat())


def tests(result: Result) -> Figure:
    """The sites with the most positive results. A composite sample stands on its last day."""
    taken, sites = result.study.evidence.tests, result.study.evidence.sites
    positives = np.bincount(taken.site, taken.positive, len(sites.kind))
    tested = np.unique(taken.site)
    shown = tested[np.argsort(-positives[tested], kind="stable")[:MOST_SITES]]
    row = np.full(len(sites.kind), -1)
    row[shown] = np.arange(len(shown))
    undated = taken.last == UNKNOWN
    day = np.where(undated, result.estimate.marginals.days - 1, taken.last)
    doubted = p_wrong(result.study, result.estimate) >= DOUBTED
    traces = []
    for name, chosen, marker in (
        ("Negative", ~taken.positive, {"symbol": "circle-open", "size": 6, "color": BLUE}),
        ("Positive", taken.positive, {"symbol": "diamond", "size": 9, "color": RED}),
        ("Probably wrong", doubted, {"symbol": "square-open", "size": 14, "color": INK}),
    ):
        kept = chosen & (row[taken.site] >= 0)
        points = {"x": _days(result, day[kept]), "y": row[taken.site[kept]].tolist(), "hoverinfo": "x+name"}
        traces.append({"type": "scatter", "mode": "markers", "name": name, "marker": marker} | points)
    names = [
        sites.names[site] if sites.kind[site] != Kind.PERSON else f"person {sites.names[site]}"
        for site in shown
    ]
    figure = _figure(result, traces, 130 + 17 * len(shown), yaxis=_rows(names) | {"gridcolor": "#e8ecf0"})
    figure["layout"]["xaxis"]["visible"] = not undated.all()
    return figure


CHARTS: dict[str, Callable[[Result], Figure]] = {
    chart.__name__: chart for chart in (curve, network, heatmap, tests)
}


def _forest(result: Result) -> tuple[list[int], dict[int, int]]:
    """The people to draw, depth first and the largest trees first; and each one's parent."""
    chance, when = result.infections["p_infected"].to_numpy(), exposure_days(result)
    infector, link = likeliest_infector(result.estimate)
    likely = np.flatnonzero(chance >= FAINT)
    likely = likely[np.argsort(when[likely], kind="stable")].tolist()
    # A parent comes earlier, which rules out the circles that likeliest infectors can form.
    children: dict[int, list[int]] = {}
    parent: dict[int, int] = {}
    for person in likely:
        if (giver := int(infector[person])) in children and link[person] >= FAINT:
            parent[person] = giver
            children[giver].append(person)
        children[person] = []
    size = {person: chance[person] for person in likely}
    for person in reversed(parent):
        size[parent[person]] += size[person]
    waiting, people = sorted((p for p in likely if p not in parent), key=size.__getitem__), list[int]()
    while waiting and len(people) < MOST_NODES:
        people.append(waiting.pop())
        waiting += children[people[-1]]
    return people, parent


def _eventful_days(result: Result) -> int:
    """The period, without the empty days after an outbreak has ended."""
    curve = result.curve
    active = (curve["infectious"] + curve["new_infections"].fill_null(0) >= QUIET).arg_true()
    return min(active[-1] + 2, curve.height) if len(active) else curve.height


def _figure(result: Result, traces: list[Figure], height: int, **layout: Any) -> Figure:
    calendar = not isinstance(result.study.period.start, int)
    axis: Figure = {"type": "date", "hoverformat": "%-d %b %Y"} if calendar else {"title": {"text": "Day"}}
    if result.curve.height <= FEW_DAYS:
        axis["dtick"] = 86_400_000 if calendar else 1  # or Plotly marks parts of days
    usual = {
        "height": height,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "margin": {"l": 48, "r": 16, "t": 30, "b": 44},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "xaxis": axis | {"showgrid": False, "zeroline": False, "ticks": "outside", "linecolor": GREY},
    }
    return {"data": traces, "layout": usual | layout}


def _heat() -> Figure:
    bar = {"title": {"text": "Infectious", "side": "right"}, "tickformat": ".0%", "thickness": 10}
    bar |= {"lenmode": "pixels", "len": 130, "y": 1, "yanchor": "top"}
    return {"colorscale": HEAT, "cmin": 0, "cmax": 1, "colorbar": bar}


def _rows(names: Iterable[str]) -> Figure:
    labels = _labels(names)
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels, "tickfont": {"size": 10}}
    return ticks | {"range": [len(labels) - 0.4, -0.6], "automargin": True, "zeroline": False}


def _days(result: Result, days: np.ndarray) -> list[Any]:
    start = result.study.period.start
    values = start + days if isinstance(start, int) else (np.datetime64(start) + days).astype(str)
    return list(values.tolist())


def _labels(names: Iterable[str] | pl.Series) -> list[str]:
    return [
        _inert(name if len(name) <= LABEL else f"{name[: LABEL // 2]}…{name[-LABEL // 2 :]}")
        for name in names
    ]


def _inert(text: str) -> str:
    """Plotly reads tags in its text, and in a notebook, mathematics between dollar signs."""
    return escape(text, quote=False).replace("$", "&#36;")
