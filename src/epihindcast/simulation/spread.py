"""The compiled simulator.

Every exposure is an exponential clock that runs for a day at its hazard. The first to ring infects, which
picks the infector in proportion to hazard. Clocks have no memory, so one draw, `wait`, is spent across
exposures until it runs out: random numbers are needed only for those that ring.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from epihindcast.accelerate import inline, kernel, routine
from epihindcast.model.histories import BEFORE, INFECTION, OUTSIDE

ANYONE, BY_CHANCE = -1, -2
NOBODY = -1


class Links(NamedTuple):
    """Contacts in one direction, by giver and then day. A giver's undated ones come before `dated`."""

    start: np.ndarray
    dated: np.ndarray
    taker: np.ndarray
    day: np.ndarray
    weight: np.ndarray
    setting: np.ndarray


class Rooms(NamedTuple):
    """A room is a place in one setting. Stays are in order of room; `by_person` lists them by person."""

    start: np.ndarray
    setting: np.ndarray
    diluted: np.ndarray
    room: np.ndarray
    person: np.ndarray
    first: np.ndarray
    last: np.ndarray
    person_start: np.ndarray
    by_person: np.ndarray


class Rates(NamedTuple):
    """Daily hazards. A stage is its number of phases, and the hazard of leaving each."""

    transmission: np.ndarray
    """By setting. The last is 1, for contacts whose weight is their own hazard."""
    latent: tuple[int, float]
    infectious: tuple[int, float]
    shedding: tuple[int, float]
    immune: tuple[int, float]
    death: float
    source: int
    """A person, `ANYONE`, or `BY_CHANCE` with the hazard `initial`."""
    initial: float
    daily: float
    unlisted: float


class Outbreak(NamedTuple):
    draw: int
    days: int
    infections: np.ndarray
    size: np.ndarray
    """The number of infections recorded, in its one cell."""
    latest: np.ndarray
    """Each person's latest infection, or `NOBODY`."""
    rang: np.ndarray
    """When, within its day, that infection happened."""


@kernel
def spread(links: Links, rooms: Rooms, rates: Rates, days: int, count: int, rng: Generator) -> np.ndarray:
    """The infections of `count` outbreaks."""
    people = len(links.dated)
    infections, size = np.empty(2 * people, INFECTION), np.zeros(1, np.int64)
    latest, rang = np.full(people, NOBODY, np.int32), np.empty(people)
    active, givers = np.empty(people, np.int32), np.empty(people, np.int32)
    aired = np.full(len(rooms.setting), -1, np.int64)
    for draw in range(count):
        first = listed = size[0]
        ongoing = 0
        for day in range(BEFORE, days - 1):
            if len(infections) < size[0] + people:
                infections = _copy(infections, size[0], 2 * len(infections))
            outbreak = Outbreak(draw, days, infections, size, latest, rang)
            _introduce(outbreak, rates, active[:ongoing], day, rng)
            _transmit(outbreak, links, rates, active[:ongoing], day, rng)
            _share_rooms(outbreak, rooms, rates, active[:ongoing], givers, aired, day, rng)
            ongoing, listed = _still_active(outbreak, active, ongoing, listed, day + 1), size[0]
            if ongoing == 0 and rates.daily == 0:
                break
        for index in range(first, size[0]):
            latest[infections[index].person] = NOBODY
    return _copy(infections, size[0], size[0])


@kernel
def _copy(infections: np.ndarray, used: int, capacity: int) -> np.ndarray:
    copy = np.empty(capacity, INFECTION)
    for index in range(used):
        copy[index] = infections[index]
    return copy


@routine
def _still_active(outbreak: Outbreak, active: np.ndarray, ongoing: int, listed: int, day: int) -> int:
    """Keep those who are latent or infectious on `day`, and add the infections not yet listed."""
    kept = 0
    for index in active[:ongoing]:
        active[kept] = index
        kept += outbreak.infections[index].shedding > day
    for index in range(listed, outbreak.size[0]):
        active[kept] = index
        kept += 1
    return kept


@routine
def _introduce(outbreak: Outbreak, rates: Rates, active: np.ndarray, day: int, rng: Generator) -> None:
    people = len(outbreak.latest)
    if day == BEFORE and rates.source != BY_CHANCE:
        source = int(rng.random() * people) if rates.source == ANYONE else rates.source
        _expose(outbreak, rates, source, OUTSIDE, day, 0.0, rng)
        return
    hazard = rates.initial if day == BEFORE else rates.daily
    for index in active if rates.unlisted else active[:0]:
        hazard += rates.unlisted / people * (outbreak.infections[index].infectious <= day)
    # People's days lie end to end, so the whole part of a ring's time is who, and the rest is when.
    time = rng.standard_exponential() / hazard
    while time < people:
        _expose(outbreak, rates, int(time), OUTSIDE, day, time - int(time), rng)
        time = int(time) + 1 + rng.standard_exponential() / hazard


@routine
def _transmit(
    outbreak: Outbreak, links: Links, rates: Rates, active: np.ndarray, day: int, rng: Generator
) -> None:
    wait = rng.standard_exponential()
    for index in active:
        if outbreak.infections[index].infectious > day:
            continue
        giver = outbreak.infections[index].person
        dated, stop = links.dated[giver], links.start[giver + 1]
        today = _first_from(links.day, dated, stop, day)
        tomorrow = _first_from(links.day, today, stop, day + 1)
        for begin, end in ((links.start[giver], dated), (today, tomorrow)):
            for link in range(begin, end):
                hazard = links.weight[link] * rates.transmission[links.setting[link]]
                if wait < hazard:
                    _expose(outbreak, rates, links.taker[link], giver, day, wait / hazard, rng)
                    wait = rng.standard_exponential()
                else:
                    wait -= hazard


@routine
def _share_rooms(
    outbreak: Outbreak,
    rooms: Rooms,
    rates: Rates,
    active: np.ndarray,
    givers: np.ndarray,
    aired: np.ndarray,
    day: int,
    rng: Generator,
) -> None:
    """Each room that holds an infectious person is visited once, which `aired` records."""
    if len(aired) == 0:
        return
    today = outbreak.draw * outbreak.days + day
    for index in active:
        person = outbreak.infections[index].person
        if outbreak.infections[index].infectious <= day:
            for stay in rooms.by_person[rooms.person_start[person] : rooms.person_start[person + 1]]:
                room = rooms.room[stay]
                if rooms.first[stay] <= day <= rooms.last[stay] and aired[room] != today:
                    aired[room] = today
                    _share_room(outbreak, rooms, rates, room, givers, day, rng)


@routine
def _share_room(
    outbreak: Outbreak, rooms: Rooms, rates: Rates, room: int, givers: np.ndarray, day: int, rng: Generator
) -> None:
    present = infectious = 0
    for stay in range(rooms.start[room], rooms.start[room + 1]):
        if rooms.first[stay] <= day <= rooms.last[stay]:
            present += 1
            index = outbreak.latest[rooms.person[stay]]
            if (
                index != NOBODY
                and outbreak.infections[index].infectious <= day < outbreak.infections[index].shedding
            ):
                givers[infectious] = rooms.person[stay]
                infectious += 1
    hazard = rates.transmission[rooms.setting[room]] * infectious / (present if rooms.diluted[room] else 1)
    wait = rng.standard_exponential()
    for stay in range(rooms.start[room], rooms.start[room + 1]):
        if rooms.first[stay] <= day <= rooms.last[stay]:
            if wait < hazard:
                giver = givers[int(rng.random() * infectious)]
                _expose(outbreak, rates, rooms.person[stay], giver, day, wait / hazard, rng)
                wait = rng.standard_exponential()
            else:
                wait -= hazard


@inline
def _expose(
    outbreak: Outbreak, rates: Rates, person: int, giver: int, day: int, time: float, rng: Generator
) -> None:
    """A clock rang on `person`, at this share of the day."""
    index = outbreak.latest[person]
    if index == NOBODY or outbreak.infections[index].susceptible <= day:
        _infect(outbreak, rates, person, day, rng)
    elif outbreak.infections[index].exposed != day or outbreak.rang[person] < time:
        return
    outbreak.infections[outbreak.latest[person]].infector = giver
    outbreak.rang[person] = time


@routine
def _infect(outbreak: Outbreak, rates: Rates, person: int, day: int, rng: Generator) -> None:
    """Record a new infection, and draw its whole course."""
    days, new = outbreak.days, outbreak.infections[outbreak.size[0]]
    new.draw, new.person, new.exposed = outbreak.draw, person, day
    new.repeat = outbreak.latest[person] != NOBODY
    outbreak.latest[person] = outbreak.size[0]
    outbreak.size[0] += 1

    infectious = 0 if day == BEFORE else _after(day + 1, rates.latent, days, rng)
    shedding = _after(infectious, rates.infectious, days, rng)
    dead = _after(infectious, (1, rates.death), days, rng)
    new.infectious, new.died = infectious, dead <= shedding and dead < days
    if new.died:
        new.shedding, new.recovered, new.susceptible = dead, dead, days
    else:
        recovered = _after(shedding, rates.shedding, days, rng)
        new.shedding, new.recovered = shedding, recovered
        new.susceptible = _after(recovered, rates.immune, days, rng)


@inline
def _after(day: int, stage: tuple[int, float], days: int, rng: Generator) -> int:
    """The first day after a stage that begins on `day`, or `days` if that is later."""
    phases, hazard = stage
    if phases > 0 and hazard == 0:
        return days
    for _ in range(phases):
        day += 1 + int(min(rng.standard_exponential() / hazard, days))
    return min(day, days)


@inline
def _first_from(days: np.ndarray, begin: int, end: int, day: int) -> int:
    """Binary search for the first row on or after `day`."""
    while begin < end:
        middle = (begin + end) >> 1
        if days[middle] < day:
            begin = middle + 1
        else:
            end = middle
    return begin
