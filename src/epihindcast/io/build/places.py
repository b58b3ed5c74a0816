"""Stays, and whom a sample of each person, pool or place covers."""

import numpy as np
import polars as pl

from epihindcast.io import limits
from epihindcast.io.build.absences import interrupt_stays, reach
from epihindcast.io.build.spells import bound_spells, spread, unite, unite_rows
from epihindcast.io.table import BLANK, Table
from epihindcast.model.evidence import Kind, Sites
from epihindcast.model.network import Stays

DEEPEST = 20


def nesting(places: Table, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a place and one that holds it, itself included, in order."""
    pairs = pl.DataFrame({"place": np.arange(count, dtype=np.int32)}).with_columns(holder="place")
    if "parent" in places:
        places.sort("place", "parent", "closed")
        places.merge(places.repeats("place", "parent", "closed"), "a duplicate")
        links = pl.DataFrame({"holder": places["place"], "parent": places["parent"]})
        links = links.filter(pl.col("parent") != BLANK, pl.col("parent") != pl.col("holder"))
        found = [pairs]
        while found[-1].height and len(found) <= DEEPEST:
            found.append(found[-1].join(links, "holder").select("place", holder="parent").unique())
            limits.enforce(
                found[-1].height, limits.ROWS // DEEPEST, "nested places", "Flatten them.", places.file
            )
        cause = f"These places lie within themselves, or more than {DEEPEST} deep."
        places.refuse(np.isin(places["place"], found[-1]["holder"]), cause, "Correct their parents.")
        pairs = pl.concat(found).unique().sort("place", "holder")
    return pairs["place"].to_numpy(), pairs["holder"].to_numpy()


def share_settings(stays: Table) -> None:
    """A stay with no setting takes its place's, or staff on a rota would never meet the residents."""
    if "setting" in stays and (stays["setting"] == BLANK).any():
        setting = pl.when(pl.col("setting") != BLANK).then("setting")
        only = pl.when(setting.min() == setting.max()).then(setting.min()).over("place")
        frame = pl.DataFrame({name: stays[name] for name in ("place", "setting")})
        stays["setting"] = frame.select(pl.coalesce(setting, only, BLANK)).to_series().to_numpy()


def build_stays(
    tables: dict[str, Table], settings: tuple[str, ...], within: tuple[np.ndarray, np.ndarray], days: int
) -> Stays:
    """The stays that give contacts. The table keeps those that only give coverage too."""
    stays, places, absences = tables["stays"], tables["places"], tables["absences"]
    place, holder = within
    if not len(stays):
        stays.values = {name: np.empty(0, np.int32) for name in ("row", "file", "person", "place", "setting")}
        stays.text = {}
    bound_spells(stays, days)
    stays["mixing"] = stays.get("mixing", 1) != 0
    if len(absences):
        stays["reach"] = reach(stays, settings)
        sampled = np.bincount(place, np.isin(holder, tables["tests"].get("place", BLANK))) > 0
        interrupt_stays(tables, sampled, days)
    if "closed" in places and len(stays):
        own, closed = np.full((2, place.max() + 1), days - 1.0)
        np.fmin.at(own, places["place"], places["closed"])
        np.fmin.at(closed, place, own[holder])
        stays["last"] = np.minimum(stays["last"], closed[stays["place"]]).astype(np.int32)
        stays.leave_out(stays["last"] < stays["first"], "after its place closed")
    unite_rows(stays, "mixing", "place", "setting", "person")
    return Stays(*(stays[name][stays["mixing"]] for name in ("person", "place", "first", "last", "setting")))


def build_sites(
    tables: dict[str, Table], ids: dict[str, pl.Series], within: tuple[np.ndarray, np.ndarray], days: int
) -> Sites:
    """The sites. Each test is given its `site`."""
    tests, pools, stays = tables["tests"], tables["pools"], tables["stays"]
    person, pool, place = (tests.get(name, BLANK) for name in ("person", "pool", "place"))
    tested = np.unique(person[person != BLANK])
    first_pool, first_place = len(tested), len(tested) + len(ids["pool"])
    tests["site"] = np.select(
        [person != BLANK, pool != BLANK],
        [np.searchsorted(tested, person), first_pool + pool],
        first_place + place,
    )
    spells = [
        np.array([np.arange(len(tested)), tested, np.zeros(len(tested)), np.full(len(tested), days - 1)])
    ]
    if len(pools):
        bound_spells(pools, days)
        unite_rows(pools, "pool", "person")
        spells.append(np.array([first_pool + pools["pool"], pools["person"], pools["first"], pools["last"]]))
    if len(stays):
        inner, holder = within
        counts = np.bincount(inner)[stays["place"]]
        limits.enforce(counts.sum(), limits.ROWS, "stays in nested places", "Nest fewer.", stays.file)
        stay, step = spread(counts)
        site = first_place + holder[np.searchsorted(inner, stays["place"])[stay] + step]
        person, first, last = (stays[name][stay] for name in ("person", "first", "last"))
        begins, last = unite([site, person], first, last)
        spells.append(np.array([site[begins], person[begins], first[begins], last]))
    names = (*ids["person"].gather(tested).to_list(), *ids["pool"].to_list(), *ids["place"].to_list())
    kind = np.repeat(np.array(list(Kind), np.int32), [len(tested), len(ids["pool"]), len(ids["place"])])
    return Sites(names, kind, *np.concatenate(spells, axis=1).astype(np.int32))
