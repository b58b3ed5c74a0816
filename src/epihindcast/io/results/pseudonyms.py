"""A result with random names for its people, pools and places, and the key that leads back."""

import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from epihindcast.errors import InputError
from epihindcast.io.ledger import counted
from epihindcast.io.results.folder import refusals_explained, staged
from epihindcast.io.results.text import FORMULA, write_csv
from epihindcast.model.estimate import Estimate, Marginals
from epihindcast.model.evidence import UNKNOWN, Kind
from epihindcast.model.histories import OUTSIDE, UNTRACED, Histories
from epihindcast.model.study import Study

COLUMNS = ["kind", "original", "pseudonym"]
PREFIXES = {"person": "P", "pool": "POOL", "place": "PLACE"}
LETTERS, LENGTH = "23456789ABCDEFGHJKMNPQRSTUVWXYZ", 6

Key = dict[tuple[str, str], str]


def read_key(path: Path, results: Path) -> Key:
    """Empty where there is no file yet."""
    if path.resolve().is_relative_to(results.resolve()):
        raise InputError("The key would be shared with the results.", "Keep it in another folder.", str(path))
    if not path.exists():
        return {}
    try:
        table = pl.read_csv(path.read_bytes(), infer_schema=False)
    except (OSError, pl.exceptions.PolarsError):
        table = pl.DataFrame()
    if table.columns != COLUMNS or table.drop_nulls()["pseudonym"].n_unique() < table.height:
        cause = f"It isn't a key: a CSV file of {', '.join(COLUMNS)}, with a different pseudonym in each row."
        raise InputError(cause, "Name another file.", str(path))
    ids = pl.col("original")
    table = table.with_columns(
        pl.when(ids.str.contains(FORMULA)).then(ids.str.strip_prefix("'")).otherwise(ids)
    )
    return {(kind, name): pseudonym for kind, name, pseudonym in table.rows()}


def extend_key(path: Path, results: Path, study: Study) -> Key:
    """Whoever is in the key keeps their pseudonym, so that one day's results match the next's."""
    key = read_key(path, results)
    wanted = dict.fromkeys([*(("person", name) for name in study.people["person"]), *_sites(study)])
    missing, taken = [each for each in wanted if each not in key], set(key.values())
    rng, spare = np.random.default_rng(secrets.randbits(128)), list[str]()
    for kind, name in missing:
        while (kind, name) not in key:
            spare = spare or rng.choice(list(LETTERS), (4096, LENGTH)).view(f"U{LENGTH}").ravel().tolist()
            if (pseudonym := f"{PREFIXES[kind]}-{spare.pop()}") not in taken:
                key[kind, name] = pseudonym
                taken.add(pseudonym)
    if missing:
        table = pl.DataFrame([(*each, pseudonym) for each, pseudonym in key.items()], COLUMNS, orient="row")
        path = path.resolve()  # a link to the key stays a link
        with refusals_explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with staged(path) as new:
                new.touch(0o600)
                write_csv(new, [table])
    return key


def disguise(study: Study, estimate: Estimate, key: Key) -> tuple[Study, Estimate]:
    """People and sites are also put in order of pseudonym, as the order of ids would give them away."""
    names = np.array([key["person", name] for name in study.people["person"]])
    site_names = np.array([key[site] for site in _sites(study)], str)
    order, site_order = np.argsort(names), np.argsort(site_names)
    # The two extra entries take the negative codes for an infector to themselves.
    person = np.r_[np.argsort(order), UNTRACED, OUTSIDE].astype(np.int32)
    site = np.argsort(site_order).astype(np.int32)

    def renumbered(table: Any, *columns: str) -> Any:
        """In order of the new numbers."""
        changed = {name: (site if name == "site" else person)[getattr(table, name)] for name in columns}
        rows = np.lexsort(list(changed.values())[::-1])
        arrays = {name: each for name, each in vars(table).items() if isinstance(each, np.ndarray)} | changed
        if "row" in arrays:  # users' tables are often in order of name
            arrays["row"] = np.full(len(rows), UNKNOWN)
        return replace(table, **{name: each[rows] for name, each in arrays.items() if name != "kind"})

    network, evidence, start = study.network, study.evidence, study.assumptions.introductions
    sites = renumbered(evidence.sites, "site", "person")
    hidden = replace(
        study,
        people=study.people.with_columns(person=pl.Series(names))[order],
        network=replace(
            network,
            contacts=renumbered(network.contacts, "a", "b"),
            stays=renumbered(network.stays, "person"),
            places=tuple(key.get(("place", name), "") for name in network.places),
        ),
        evidence=replace(
            evidence,
            sites=replace(sites, names=tuple(site_names[site_order].tolist()), kind=sites.kind[site_order]),
            tests=renumbered(evidence.tests, "site"),
            cases=None if evidence.cases is None else renumbered(evidence.cases, "person"),
            durations=renumbered(evidence.durations, "person"),
            states=renumbered(evidence.states, "person"),
        ),
        assumptions=replace(
            study.assumptions,
            introductions=start if start.source is None else replace(start, source=int(person[start.source])),
        ),
        notes=_withheld(study.notes, "note", "on the input"),
    )
    records, marginals = estimate.draws.infections.copy(), estimate.marginals
    records["person"], records["infector"] = person[records["person"]], person[records["infector"]]
    infector = marginals.infector[order][:, np.r_[0, order + 1]].sorted_indices()
    truth, error = estimate.test_truth, estimate.infected_error
    return hidden, Estimate(
        Marginals(marginals.exposure[order], infector, marginals.steps[order]),
        Histories(records, estimate.draws.count),
        estimate.sizes,
        estimate.learned,
        test_truth=None if truth is None else truth[np.argsort(site[evidence.tests.site], kind="stable")],
        infected_error=None if error is None else error[order],
        doubts=_withheld(estimate.doubts, "warning", "on figures that can't be trusted"),
        figures={name: value for name, value in estimate.figures.items() if isinstance(value, int | float)},
    )


def _sites(study: Study) -> list[tuple[str, str]]:
    sites = study.evidence.sites
    return [(Kind(kind).name.lower(), name) for kind, name in zip(sites.kind, sites.names, strict=True)]


def _withheld(sentences: tuple[str, ...], noun: str, topic: str) -> tuple[str, ...]:
    """Free text can quote ids and the names of files."""
    notice = f"Withheld, as it may quote ids: {counted(len(sentences), noun)} {topic}."
    return (notice,) if sentences else ()
