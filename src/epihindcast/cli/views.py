"""What each command prints."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from rich.console import RenderableType

from epihindcast.api.reconstruction import Reconstruction
from epihindcast.cli.screen import line, table
from epihindcast.io import Check
from epihindcast.io.ledger import counted
from epihindcast.io.results.summary import assumptions, plain
from epihindcast.metrics import interval
from epihindcast.report.words import number, percent

if TYPE_CHECKING:
    from epihindcast.api.simulation import Simulation
    from epihindcast.api.suggestion import Suggestion
    from epihindcast.api.validation import Validation

Lines = Iterator[RenderableType]
BOUNDS = ("cost", "lower_bound")
LISTED = 8
WORTH_LISTING = 0.2
VERDICTS = {
    "calibrated": "Calibrated: the answers were wrong about as often as they said they would be.",
    "miscalibrated": "Miscalibrated: don't take its probabilities and intervals at face value here.",
    "unclear": "Unclear: these outbreaks can't show whether it is calibrated. Use more --replicates.",
}
SHARES = {
    "coverage": "90% interval held the number infected",
    "source_found": "likeliest introduction was one",
    "undetected_found": "undetected cases that were named",
    "named_rightly": "such names that were right",
    "converged": "runs that converged",
}


def summary(result: Reconstruction) -> Lines:
    facts, people = result.summary, result.infections
    yield from _opening(result)
    one_answer = result.estimate.draws.count == 1
    rows = [(label, *_estimate(figure)) for label, figure in _figures(facts).items()]
    yield table(["", "estimate", "90% interval"][: 3 - one_answer], [row[: 3 - one_answer] for row in rows])
    yield ""
    if one_answer:
        yield "This method gives one answer, and can't say how sure it is. The method posterior can."
        yield from (f"{key}: {float(facts[key]):.6g}" for key in BOUNDS if facts.get(key) is not None)
        return
    yield f"{facts['known']:,} known from their own evidence; {facts['named']:,} named in infections.csv."
    yield ""
    unknown = people.filter(~pl.col("known"))
    now = [] if result.study.period.closed else ["p_infectious_now"]
    yield from _likeliest("May be infected, but not known", unknown, "p_infected", *now)
    yield from _likeliest("May be introductions", people, "p_source")
    if doubted := facts["doubted_tests"]:
        yield f"doubted_tests.csv lists {counted(doubted, 'test result')} more likely wrong than right."


def beside_truth(result: Reconstruction, truth: Reconstruction) -> Lines:
    facts, tests = result.summary, result.study.evidence.tests
    yield from _opening(result)
    yield f"The evidence: {len(tests)} samples of the halls' wastewater, and {facts['known']} reported cases."
    yield ""
    real = [figure["estimate"] for figure in _figures(truth.summary).values()]
    rates = truth.summary["assumptions"]["disease"]["transmission"]
    real += [rates[key.rpartition(".")[2]] for key in facts["learned"]]
    figures = zip(_figures(facts).items(), real, strict=True)
    rows = [(label, *_estimate(figure), number(value)) for (label, figure), value in figures]
    yield table(["", "estimate", "90% interval", "truth"], rows)
    yield ""
    people = result.infections.with_columns(real=truth.infections["p_infected"] > 0)
    halls = people.group_by("group").agg(pl.col("known", "p_infected", "real").sum()).sort("group")
    yield table(["hall", "reported", "estimate", "truth"], [(h, *map(number, n)) for h, *n in halls.rows()])
    yield ""
    suspects = people.filter(~pl.col("known")).sort("p_infected", descending=True, maintain_order=True)
    verdicts = [
        (person, percent(chance), "infected" if infected else "not infected")
        for person, chance, infected in suspects.select("person", "p_infected", "real").head(LISTED).rows()
    ]
    yield table(["likeliest unreported", "p_infected", "truth"], verdicts)
    yield ""


def accounting(found: Check) -> Lines:
    if found.accounts:
        rows = [
            (
                a.table,
                a.file,
                *map(number, (a.rows, a.used, a.merged.total(), a.left_out.total(), a.refused)),
            )
            for a in found.accounts
        ]
        yield table(["table", "file", "rows", "used", "merged", "left out", "refused"], rows, left=2)
    for account in found.accounts:
        layout = [f"read as {account.layout}"] if account.layout else []
        renamed = [
            f"{theirs!r} is read as {ours}" for ours, theirs in account.columns.items() if theirs != ours
        ]
        unread = [f"not read: {', '.join(map(repr, account.unread))}"] if account.unread else []
        yield from (f"{account.file}: {remark}." for remark in layout + renamed + unread + account.reasons())
    yield from found.notes
    if found.study is None:
        yield line(f"{counted(len(found.problems), 'problem')} to mend:", "bold red")
        yield from (f"  {index}. {problem}" for index, problem in enumerate(found.problems, 1))
        return
    study = found.study
    stated = plain(assumptions(study, study.period.days))
    yield ""
    yield table(["assumption", "value", "90% of its prior"], _stated(stated), left=3)
    yield ""
    yield line(f"No problems. {_scope(study.population, stated['period'])}.", "bold")
    gigabytes = (found.memory or 0) / 1e9
    yield f"The posterior may take about {_duration(found.seconds or 0)} on 2 cores, and {gigabytes:.1f} GB."


def sizes(simulations: list["Simulation"]) -> Lines:
    sample, people = np.array([one.size for one in simulations]), simulations[0].study.population
    low, high = interval(sample)
    spread = f" on average, and {low:,} to {high:,} in 90% of {len(sample):,} outbreaks" * (len(sample) > 1)
    yield f"{number(sample.mean())} of {people:,} people were infected{spread}."


def next_tests(result: Reconstruction, chosen: "Suggestion", budget: int) -> Lines:
    yield from _doubts(result)
    if rows := [(label, kind, ", ".join(names), percent(p)) for label, kind, names, p in chosen.listing]:
        day = chosen.tests["date"][0]
        yield "Tests of whether anyone was ever infected:" if day is None else f"Samples to take on {day}:"
        yield table(["sample", "kind", "of", "chance of a positive"], rows, left=3)
    if len(rows) < budget:
        yield f"No {'further ' * bool(rows)}test would tell much that isn't known."


def verdicts(found: "Validation") -> Lines:
    schedules = found.schedules.to_dicts()
    own, count = schedules[0], found.run["replicates"]
    yield line(VERDICTS[own["verdict"]], "bold")
    if own["refused"]:
        yield f"In {own['refused']} of {count} outbreaks the method refused the evidence."
    yield f"That is over {counted(count, 'outbreak')} simulated from the study's assumptions, right or wrong."
    yield ""
    ratio = "{error_ratio:.2f} ({error_ratio_low:.2f} to {error_ratio_high:.2f})"
    rows = [
        ["tests", *(number(one["tests"]) for one in schedules)],
        ["verdict", *(one["verdict"] for one in schedules)],
        ["squared error, in people", *(number(one["error"]) for one in schedules)],
        ["real over claimed error", *(ratio.format(**one) for one in schedules)],
    ]
    for key, label in SHARES.items():
        rows.append([label, *("" if one[key] is None else percent(one[key]) for one in schedules)])
    yield table(["schedule", *(one["schedule"] for one in schedules)], rows)
    yield ""
    bands = found.calibration.filter(schedule=own["schedule"]).drop("schedule").rows()
    rows = [[f"{a:.0%} to {b:.0%}", number(people), *map(percent, shares)] for a, b, people, *shares in bands]
    yield table(["p_infected", "people", "mean", "really infected"], rows)
    yield ""


def _doubts(result: Reconstruction) -> Lines:
    if not result.converged:
        yield line("Not converged. Don't rely on these figures:", "bold red")
        yield from (line(f"  {doubt}", "red") for doubt in result.estimate.doubts)
        if sweeps := result.estimate.figures.get("sweeps"):
            yield f"To settle the chains, state any number that you know, or set --max-sweeps above {sweeps}."
        yield ""


def _opening(result: Reconstruction) -> Lines:
    facts = result.summary
    yield from _doubts(result)
    scope = _scope(facts["people"], facts["assumptions"]["period"])
    yield line(f"{scope} ({facts['method']}, seed {facts['seed']})", "bold")
    yield from facts["notes"][:LISTED]
    if facts["notes"][LISTED:]:
        yield f"summary.json has {counted(len(facts['notes']) - LISTED, 'more note')} on the input."
    yield ""


def _scope(people: int, period: dict[str, Any]) -> str:
    days = "days " * isinstance(period["start"], int) + f"{period['start']} to {period['end']}"
    return f"{people:,} {'person' if people == 1 else 'people'}, {'no dates' if period['closed'] else days}"


def _figures(facts: dict[str, Any]) -> dict[str, dict[str, Any]]:
    figures = {"infected": facts["infected"], "introductions": facts["introductions"]}
    if not facts["assumptions"]["period"]["closed"]:
        figures["infectious on the last day"] = facts["infectious_now"]
    learned = {key: figure for key, figure in facts["learned"].items() if not isinstance(figure["low"], list)}
    return figures | {key.partition(".")[2] or key: figure for key, figure in learned.items()}


def _likeliest(title: str, people: pl.DataFrame, *chances: str) -> Lines:
    likely = people.filter(pl.col(chances[0]) >= WORTH_LISTING)
    if likely.height:
        rows = (
            likely.sort(chances[0], descending=True, maintain_order=True)
            .select("person", *chances)
            .head(LISTED)
        )
        yield table([title, *chances], [(person, *map(percent, values)) for person, *values in rows.rows()])
        if likely.height > LISTED:
            yield f"and {likely.height - LISTED:,} more at {WORTH_LISTING:.0%} or above"
        yield ""


def _stated(section: dict[str, Any], above: str = "") -> Iterator[tuple[str, str, str]]:
    for key, value in section.items():
        if isinstance(value, dict) and isinstance(value.get("median"), float) and "high" in value:
            yield above + key, *_estimate(value | {"estimate": value["median"]})
        elif isinstance(value, dict):
            yield from _stated(value, f"{above}{key}.")
        elif isinstance(value, list):
            yield from ((above + key if not index else "", str(item), "") for index, item in enumerate(value))
        elif value is not None and value is not False:
            yield above + key, f"{value:g}" if isinstance(value, float) else str(value), ""


def _estimate(figure: dict[str, Any]) -> tuple[str, str]:
    return number(figure["estimate"]), f"{number(figure['low'])} to {number(figure['high'])}"


def _duration(seconds: float) -> str:
    return (
        counted(max(1, round(seconds)), "second") if seconds < 120 else counted(round(seconds / 60), "minute")
    )
