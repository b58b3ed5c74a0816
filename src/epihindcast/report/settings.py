"""Where transmission happened. A link between two people is shared among the settings in which they met that
day, in proportion to hazard.
"""

import numpy as np
import polars as pl

from epihindcast.io.results import Result
from epihindcast.metrics import interval
from epihindcast.model.histories import OUTSIDE
from epihindcast.model.network import EVERY_DAY, OWN_RATE, hazard_of

MOST_LINKS = 100_000
PAIR = ["infector", "person"]


def by_setting(result: Result) -> pl.DataFrame | None:
    """The mean number infected in each setting, with its interval. None with one setting, or no links."""
    network, draws = result.study.network, result.estimate.draws
    if len(network.settings) < 2 or not result.estimate.traced:
        return None
    count = int(
        np.clip(MOST_LINKS * draws.count // max(len(draws.infections), 1), min(20, draws.count), draws.count)
    )
    records = draws.select(np.arange(count) * draws.count // count).infections
    records = records[records["infector"] != OUTSIDE]
    columns = {name: records[name].astype(np.int32) for name in ("draw", *PAIR, "exposed")}
    links = pl.DataFrame(columns).with_row_index("link")
    met = pl.concat([_contacts(result, links), _shared_places(result, links)], how="vertical_relaxed")
    link, draw, setting, weight = (column.to_numpy() for column in met.sort(pl.all()))

    priors = zip(network.settings, result.study.assumptions.disease.transmission, strict=True)
    learned = result.estimate.learned
    rates = [np.median(learned.get(f"disease.transmission.{name}", prior.median)) for name, prior in priors]
    names = [*network.settings, "contacts with their own probability"]
    setting = np.where(setting == OWN_RATE, len(rates), setting)
    hazard = weight * np.r_[hazard_of(np.array(rates)), 1][setting]
    sample = np.zeros((count, len(names)))
    np.add.at(sample, (draw, setting), hazard / np.maximum(np.bincount(link, hazard)[link], 1e-300))
    low, high = interval(sample).round()
    table = pl.DataFrame({"setting": names, "estimate": sample.mean(axis=0), "low": low, "high": high})
    listed = table.head(len(rates) + bool((network.contacts.setting == OWN_RATE).any()))
    return listed.sort("estimate", descending=True, maintain_order=True)


def _contacts(result: Result, links: pl.DataFrame) -> pl.DataFrame:
    contacts = pl.DataFrame(vars(result.study.network.contacts)).cast({"a": pl.Int32, "b": pl.Int32})
    onward = contacts.rename({"a": "infector", "b": "person"})
    back = contacts.filter(~pl.col("directed")).rename({"b": "infector", "a": "person"})
    rows = pl.concat([onward, back], how="diagonal")
    daily = links.join(rows.filter(day=EVERY_DAY), PAIR)
    dated = links.join(rows.cast({"day": pl.Int32}).rename({"day": "exposed"}), [*PAIR, "exposed"])
    return pl.concat([part.select("link", "draw", "setting", "weight") for part in (daily, dated)])


def _shared_places(result: Result, links: pl.DataFrame) -> pl.DataFrame:
    network, days = result.study.network, result.estimate.marginals.days
    stays, settings = network.stays, len(network.settings)
    room = stays.place.astype(np.int64) * settings + stays.setting
    last = days - 1 if result.study.period.closed else stays.last  # it may outlast the first guess

    def covering(owner: np.ndarray, owners: np.ndarray, on: np.ndarray) -> pl.DataFrame:
        """A row for each of these owners' days and each stay of theirs then. A join would pair every stay."""
        wanted, start = np.unique(owners.astype(np.int64) * days + on), owner.astype(np.int64) * days
        first, stop = np.searchsorted(wanted, [start + stays.first, start + last + 1])
        spans = pl.DataFrame({"room": room, "first": first, "stop": stop}).filter(first < stop)
        rows = spans.select("room", at=pl.int_ranges("first", "stop")).explode("at")
        found, day = np.divmod(wanted[rows["at"].to_numpy()], days)
        return pl.DataFrame({"room": rows["room"], "owner": found, "exposed": day})

    links = links.cast(pl.Int64)
    ends = np.concatenate([links[end].to_numpy() for end in PAIR])
    where = covering(stays.person, ends, np.tile(links["exposed"].to_numpy(), 2))
    theirs = links.join(where.rename({"owner": "person"}), ["person", "exposed"])
    both = theirs.join(where.rename({"owner": "infector"}), ["infector", "exposed", "room"])
    both = both.with_columns(setting=pl.col("room") % settings)
    diluted = both.filter(pl.col("setting").is_in(np.flatnonzero(network.diluted).tolist()))
    there = covering(room, diluted["room"].to_numpy(), diluted["exposed"].to_numpy())
    both = both.join(there.group_by("room", "exposed").len(), ["room", "exposed"], how="left")
    return both.select("link", "draw", "setting", weight=1 / pl.col("len").fill_null(1))
