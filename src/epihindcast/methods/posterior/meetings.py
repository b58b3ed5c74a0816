"""A network as the sampler reads it: links between pairs, and crowds. Nothing is copied for each day."""

from typing import Any, NamedTuple

import numpy as np

from epihindcast.model.network import EVERY_DAY, OWN_RATE, Contacts
from epihindcast.model.study import Study

from .kernels.layout import LINK, VISIT, Problem
from .tables import by_owner, offsets

SMALL_PLACE = 12
"""A place with no more stays than this is spelt out as links, along which more moves can work."""
LONGEST_GAP = 8
"""A pair's dated contacts share a schedule until this many days pass without one."""


class _Pairs(NamedTuple):
    a: np.ndarray
    b: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    weight: np.ndarray
    setting: np.ndarray
    directed: np.ndarray
    schedule: np.ndarray
    steady: np.ndarray


def _steady(*columns: Any) -> _Pairs:
    return _Pairs(*np.broadcast_arrays(*columns, np.int32(0), True))


def meetings(study: Study) -> dict[str, Any]:
    """The network's fields of a `Problem`."""
    contacts, exposures = study.network.contacts, study.period.days - 1
    always = contacts.day == EVERY_DAY
    a, b, weight, setting, directed = (
        column[always]
        for column in (contacts.a, contacts.b, contacts.weight, contacts.setting, contacts.directed)
    )
    dated, schedules = _schedule(contacts, np.flatnonzero(~always & (contacts.day < exposures)))
    shared, crowds = _places(study)
    parts = _steady(a, b, np.int16(0), np.int16(exposures), weight, setting, directed), dated, shared
    pairs = _Pairs(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))
    return _links(study, pairs) | {"schedules": schedules} | crowds


def daily_weights(problem: Problem) -> np.ndarray:
    """Each link's outward weight on an average day of the period."""
    links, summed = problem.links, np.r_[0, np.cumsum(problem.schedules, dtype=float)]
    weight, varying = (links["stop"] - links["first"]).astype(np.float32), links[~links["steady"]]
    first, stop = (varying["schedule"] + varying[end] for end in ("first", "stop"))
    weight[~links["steady"]] = summed[stop] - summed[first]
    return weight * links["outward"] / max(problem.days - 1, 1)


def _schedule(contacts: Contacts, rows: np.ndarray) -> tuple[_Pairs, np.ndarray]:
    """Join each pair's dated contacts into runs, with a weight for every day of the run."""
    pair = contacts.a[rows].astype(np.int64) << 32 | contacts.b[rows]
    kind = (contacts.setting[rows].astype(np.int64) * 2 + contacts.directed[rows]) << 16
    order = _order(pair, kind | contacts.day[rows])
    rows, pair, kind = rows[order], pair[order], kind[order]
    day = contacts.day[rows]
    begins = np.ones(len(rows), bool)
    begins[1:] = (pair[1:] != pair[:-1]) | (kind[1:] != kind[:-1]) | (np.diff(day) > LONGEST_GAP)
    heads, first, stop = rows[begins], day[begins], day[np.roll(begins, -1)] + 1
    schedule = np.cumsum(stop - first) - stop
    schedules = np.bincount(schedule[np.cumsum(begins) - 1] + day, contacts.weight[rows])
    a, b, setting, directed = (
        x[heads] for x in (contacts.a, contacts.b, contacts.setting, contacts.directed)
    )
    ones = np.ones(len(heads))
    return _Pairs(a, b, first, stop, ones, setting, directed, schedule, ones == 0), schedules.astype(
        np.float32
    )


def _order(major: np.ndarray, minor: np.ndarray) -> np.ndarray:
    """As `lexsort`, but quick where the rows are nearly in order, as a study's are."""
    order = np.argsort(major, kind="stable")
    rank = np.cumsum(np.diff(major[order], prepend=0) != 0)
    return order[np.argsort((rank << 33) + minor[order], kind="stable")]


def _places(study: Study) -> tuple[_Pairs, dict[str, Any]]:
    """Small places as pairs, and the rest as crowds."""
    network, days = study.network, study.period.days
    stays, settings = network.stays, len(network.settings)
    first = stays.first
    stop = np.full(len(stays), days - 1) if study.period.closed else np.minimum(stays.last + 1, days - 1)
    key, head, place, size = np.unique(
        stays.place.astype(np.int64) * settings + stays.setting,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    setting = (key % settings).astype(np.int32)
    diluted = np.array(network.diluted, bool)[setting]
    changing = np.bincount(place, (first != first[head][place]) | (stop != stop[head][place]), len(key)) > 0
    crowded = (size > SMALL_PLACE) | (diluted & changing)

    order = np.argsort(place, kind="stable")
    order = order[~crowded[place[order]]]
    together = [
        np.flatnonzero(place[order[gap:]] == place[order[:-gap]]) for gap in range(1, SMALL_PLACE + 1)
    ]
    one = order[np.concatenate(together)]
    other = order[np.concatenate([rows + gap for gap, rows in enumerate(together, 1)])]
    meet = np.maximum(first[one], first[other]), np.minimum(stop[one], stop[other])
    weight = np.where(diluted, 1 / size, 1.0)[place[one]]
    pairs = _steady(stays.person[one], stays.person[other], *meet, weight, stays.setting[one], False)
    pairs = _Pairs(*(column[meet[0] < meet[1]] for column in pairs))

    visiting = crowded[place] & (first < stop)
    visits = (
        stays.person[visiting],
        (np.cumsum(crowded) - 1)[place[visiting]],
        first[visiting],
        stop[visiting],
    )
    return pairs, _crowds(study, *visits, setting[crowded], diluted[crowded])


def _crowds(
    study: Study,
    person: np.ndarray,
    crowd: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    setting: np.ndarray,
    diluted: np.ndarray,
) -> dict[str, Any]:
    """From visits, and each place's setting. Unlisted contacts are one more crowd, which holds everyone."""
    people, days, places = study.population, study.period.days, len(setting)
    if study.assumptions.introductions.unlisted.median:
        person, crowd = np.r_[person, np.arange(people)], np.r_[crowd, np.full(people, places)]
        first, stop = np.r_[first, np.zeros(people, int)], np.r_[stop, np.full(people, days - 1)]
        setting, diluted = np.r_[setting, len(study.network.settings)], np.r_[diluted, True]
    arrivals = np.zeros((len(setting), days))
    np.add.at(arrivals, (crowd, first), 1)
    np.add.at(arrivals, (crowd, stop), -1)
    present = arrivals.cumsum(axis=1)
    visit_at, visits = by_owner(person, people, VISIT, crowd=crowd, first=first, stop=stop)
    return {
        "visit_at": visit_at,
        "visits": visits,
        "places": places,
        "crowd_setting": setting.astype(np.int32),
        "crowd_size": present,
        "crowd_weight": np.where(diluted[:, None], 1 / np.maximum(present, 1), 1.0),
    }


def _links(study: Study, pairs: _Pairs) -> dict[str, np.ndarray]:
    """Both sides of each pair, in order of owner and then of the other person."""
    owner, other = np.r_[pairs.a, pairs.b], np.r_[pairs.b, pairs.a]
    order = np.argsort(owner.astype(np.int64) << 32 | other, kind="stable")
    backward, pair = np.divmod(order, max(len(pairs.a), 1))
    links, own_rate = np.zeros(len(order), LINK), len(study.network.settings) + 1
    links["other"] = other[order]
    for name in ("first", "stop", "schedule", "steady"):
        links[name] = getattr(pairs, name)[pair]
    links["setting"] = np.where(pairs.setting == OWN_RATE, own_rate, pairs.setting)[pair]
    weight, directed = pairs.weight[pair], pairs.directed[pair]
    links["outward"] = np.where(directed & (backward == 1), 0, weight)
    links["inward"] = np.where(directed & (backward == 0), 0, weight)
    return {"link_at": offsets(owner, study.population), "links": links}
