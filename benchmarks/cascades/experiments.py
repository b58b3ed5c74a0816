"""The paper's experiments, with `mle` and the posterior beside its methods and their baselines."""

import zlib

import numpy as np
import polars as pl

from benchmarks import driver
from benchmarks.cascades import common
from benchmarks.cascades.baselines import unpooled
from benchmarks.cascades.common import gather, scores, show, solve, tested
from benchmarks.cascades.networks import HOSPITAL, RATES, bare_study

REPLICATES, WITH_SLOW_METHODS = 50, 4
TIME_LIMIT, SWEEPS = 0.5, 256
SIZES, SHARES = (3, 5, 10), (0.5, 0.7, 0.9)
USUAL_SIZE, USUAL_SHARE = 5, 0.9
METHODS = ("All", "Random", "paper", "mle", "posterior")
LABELS = {"paper": "ApproxCascade or RoundCascade", "All": "-All", "Random": "-Random"}


def settings(network):
    """One factor varies at a time."""
    rates = RATES[network]
    varied = [(rate, USUAL_SIZE, USUAL_SHARE) for rate in rates]
    varied += [(rates[1], size, USUAL_SHARE) for size in SIZES]
    return dict.fromkeys(varied + [(rates[1], USUAL_SIZE, share) for share in SHARES])


def measure(network, rate, size, share):
    rng, rows = np.random.default_rng(zlib.crc32(repr((network, rate, size, share)).encode())), []
    paper = "round-cascade" if network == "one hop" else "approx-cascade"
    outbreaks = common.outbreaks(bare_study(network, rate), rng)
    for replicate in range(REPLICATES):
        bare, truth, pools, positive = common.noticed(outbreaks, share, size, rng)
        study = tested(bare, pools, positive)
        estimates = {
            "paper": solve(study, paper),
            "Random": solve(unpooled(bare, pools, positive, rng), paper),
        }
        if network != "one hop":
            estimates["All"] = solve(unpooled(bare, pools, positive), paper)
        if replicate < WITH_SLOW_METHODS:
            estimates |= {
                "mle": solve(study, "mle", time_limit=TIME_LIMIT),
                "posterior": solve(study, "posterior", max_sweeps=SWEEPS),
            }
        setting = {"network": network, "rate": rate, "size": size, "share": share, "replicate": replicate}
        rows += [setting | {"method": name} | scores(found, truth) for name, found in estimates.items()]
    return rows


def margins(runs, score):
    """The paper's method less each baseline on the same outbreaks, by setting, with its standard error."""
    setting = ["network", "rate", "size", "share"]
    paper = runs.filter(method="paper").select(*setting, "replicate", paper=score)
    paired = runs.filter(pl.col("method").is_in(["All", "Random"])).join(paper, [*setting, "replicate"])
    margin = pl.col("paper") - pl.col(score)
    table = paired.group_by(*setting, "method").agg(
        margin=margin.mean(), error=margin.std() / pl.len().sqrt()
    )
    return table.sort(*setting, "method")


def plot(runs, score, label):
    """Means and standard errors, with a column for each network and a row for each factor."""
    from matplotlib.figure import Figure

    networks = runs["network"].unique(maintain_order=True)
    figure = Figure(figsize=(2.3 * len(networks), 6.5), layout="constrained")
    grid = figure.subplots(3, len(networks), sharey=True, squeeze=False)
    factors = {"rate": "transmission", "size": "pool size", "share": "share pooled"}
    for column, network in enumerate(networks):
        usual = {"rate": RATES[network][1], "size": USUAL_SIZE, "share": USUAL_SHARE}
        for axes, (factor, title) in zip(grid[:, column], factors.items(), strict=True):
            held = runs.filter(network=network, **{key: usual[key] for key in usual if key != factor})
            for colour, method in enumerate(METHODS):
                value = pl.col(score)
                line = held.filter(method=method).group_by(factor)
                line = line.agg(value.mean(), error=value.std() / pl.len().sqrt()).sort(factor)
                style = {"color": f"C{colour}", "marker": "vsoD*"[colour], "markersize": 4, "capsize": 2}
                axes.errorbar(*line.to_numpy().T, label=LABELS.get(method, method), **style)
            axes.set(xlabel=title, xticks=held[factor].unique(), ylabel=label if column == 0 else "")
            if score == "size_error":
                axes.set_yscale("symlog", linthresh=0.1)
        grid[0, column].set_title(network)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS))
    figure.savefig(driver.PROJECT / "docs" / f"cascades-{score.replace('_', '-')}.png", dpi=90)


def run():
    networks = list(RATES)
    try:
        driver.shared(HOSPITAL)
    except driver.Absent as absent:
        print(f"Skipped the hospital: {absent} is absent.")
        networks.remove("hospital")
    runs = gather(measure, [(network, *setting) for network in networks for setting in settings(network)])

    complete = runs.filter(pl.col("replicate") < WITH_SLOW_METHODS)
    means = complete.group_by("network", "method", maintain_order=True).mean()
    for score in ("f1", "size_error", "people_error", "size_bias", "converged"):
        print(f"{score}, over all settings, on the outbreaks that every method ran")
        show(means.pivot("method", index="network", values=score).select("network", *METHODS))
    plot(complete, "f1", "F1")
    plot(complete, "size_error", "prevalence error")

    for score, sign in (("f1", 1), ("size_error", -1)):
        table = margins(runs, score).with_columns(better=sign * pl.col("margin") / pl.col("error"))
        print(f"{score}: settings where the paper's method leads or trails a baseline by 2 standard errors")
        leads, trails = (pl.col("better") > 2).sum(), (pl.col("better") < -2).sum()
        counts = table.group_by("network", "method", maintain_order=True)
        show(counts.agg(settings=pl.len(), leads=leads, trails=trails, margin=pl.col("margin").mean()))
        show(table.filter(pl.col("better") < -2))
    return {}
