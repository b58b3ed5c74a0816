"""Lays a study out for the compiled simulator."""

import numpy as np

from epihindcast.model.assumptions import Assumptions, Days
from epihindcast.model.histories import INFECTION, Histories
from epihindcast.model.network import Contacts, Network, hazard_of
from epihindcast.model.study import Study
from epihindcast.simulation.spread import ANYONE, BY_CHANCE, Links, Rates, Rooms, spread

LONGEST_CLOSED_OUTBREAK = 3650
"""Days. Only people who never recover keep one going so long."""


class Simulator:
    """Indexes a study's network once. After that, the work of a run follows its outbreak."""

    def __init__(self, study: Study) -> None:
        self._period = study.period
        self._horizon = LONGEST_CLOSED_OUTBREAK if study.period.closed else study.period.days
        self._links = _links(study.network.contacts, study.population, study.period.days)
        self._rooms = _rooms(study.network, study.population, self._horizon if study.period.closed else None)

    def run(self, exact: Assumptions, rng: np.random.Generator, count: int = 1) -> tuple[Histories, int]:
        """Outbreaks under these numbers, and the days they cover: more than a closed period's, if need be."""
        infections = spread(self._links, self._rooms, _rates(exact), self._horizon, count, rng)
        infections, days = infections.view(INFECTION), self._period.days
        if self._period.closed:
            days = min(max(days, int(infections["recovered"].max(initial=0)) + 1), self._horizon)
            infections["susceptible"] = np.minimum(infections["susceptible"], days)
        return Histories(infections, count), days


def _links(contacts: Contacts, people: int, days: int) -> Links:
    mutual = np.flatnonzero(~contacts.directed)
    row = np.r_[np.arange(len(contacts)), mutual]
    giver, taker = np.r_[contacts.a, contacts.b[mutual]], np.r_[contacts.b, contacts.a[mutual]]
    order = np.argsort(giver.astype(np.int64) * (days + 1) + contacts.day[row], kind="stable")
    row = row[order]
    start = _starts(giver, people)
    return Links(
        start,
        start[:-1] + np.bincount(giver[order][contacts.day[row] < 0], minlength=people),
        _whole(taker[order]),
        _whole(contacts.day[row]),
        contacts.weight[row].astype(float),
        _whole(contacts.setting[row]),
    )


def _rooms(network: Network, people: int, until: int | None) -> Rooms:
    """`until` extends every stay, for a period with no set end."""
    stays, settings = network.stays, len(network.settings)
    keys, room = np.unique(stays.place.astype(np.int64) * settings + stays.setting, return_inverse=True)
    by_room = np.argsort(room, kind="stable")
    person = stays.person[by_room]
    return Rooms(
        _starts(room, len(keys)),
        _whole(keys % settings),
        np.array(network.diluted)[keys % settings],
        _whole(room[by_room]),
        _whole(person),
        _whole(stays.first[by_room]),
        _whole(stays.last[by_room] if until is None else np.full(len(stays), until)),
        _starts(person, people),
        _whole(np.argsort(person, kind="stable")),
    )


def _rates(exact: Assumptions) -> Rates:
    disease, start = exact.disease, exact.introductions

    def stage(days: Days, phases: int = disease.phases) -> tuple[int, float]:
        return (phases if days.median else 0), float(hazard_of(days.leaving(phases).median))

    return Rates(
        np.append(hazard_of(np.array([chance.median for chance in disease.transmission])), 1.0),
        stage(disease.latent_days),
        stage(disease.infectious_days),
        stage(disease.shedding_days),
        stage(disease.immunity_days, 1),
        float(hazard_of(disease.death.median)),
        int(start.source) if start.source is not None else ANYONE if start.single else BY_CHANCE,
        float(hazard_of(start.initial.median)),
        float(hazard_of(start.daily.median)),
        float(hazard_of(start.unlisted.median)),
    )


def _starts(owner: np.ndarray, owners: int) -> np.ndarray:
    """Where each owner's rows begin, once they are sorted by owner."""
    return np.r_[0, np.bincount(owner, minlength=owners).cumsum()]


def _whole(values: np.ndarray) -> np.ndarray:
    """One integer type, so that the kernel is compiled once."""
    return np.ascontiguousarray(values, np.int32)
