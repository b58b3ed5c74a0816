"""Write a chain's history down, with an infector for each infection."""

from math import inf

import numpy as np

from epihindcast.accelerate import inline, routine

from .layout import NONE, Chain, Problem, Work
from .pressure import choose_crowd, choose_link


@routine
def list_carriers(p: Problem, c: Chain, carrier_at: np.ndarray, carriers: np.ndarray) -> None:
    """List the infectious in each crowd on each day. `carrier_at` comes as the ends, and leaves as starts."""
    for person in range(len(c.count) if len(carriers) else 0):
        for k in range(c.count[person]):
            episode = c.episodes[k, person]
            for index in range(p.visit_at[person], p.visit_at[person + 1]):
                visit = p.visits[index]
                if visit.crowd == p.places:
                    continue
                for day in range(max(episode.infectious, visit.first), min(episode.shedding, visit.stop)):
                    carrier_at[visit.crowd, day] -= 1
                    carriers[carrier_at[visit.crowd, day]] = person


@routine
def write_draw(
    p: Problem,
    c: Chain,
    w: Work,
    draw: int,
    records: np.ndarray,
    carrier_at: np.ndarray,
    carriers: np.ndarray,
) -> None:
    written = 0
    for person in range(len(c.count)):
        for k in range(c.count[person]):
            episode, record = c.episodes[k, person], records[written]
            written += 1
            record.draw, record.person, record.repeat = draw, person, k > 0
            record.exposed, record.infectious = episode.exposed, episode.infectious
            record.shedding, record.recovered = episode.shedding, episode.recovered
            record.susceptible, record.died = episode.susceptible, episode.died
            record.infector = _infector(p, c, w, person, k, carrier_at, carriers)


@inline
def _infector(
    p: Problem, c: Chain, w: Work, person: int, k: int, carrier_at: np.ndarray, carriers: np.ndarray
) -> int:
    """Drawn in proportion to hazard. The episode's own `crowd` favours crowds, so it can't serve."""
    episode = c.episodes[k, person]
    day = episode.exposed
    if day < 0:
        return NONE
    force = episode.force if episode.crowd == NONE else choose_link(p, c, w, person, day, inf)[1]
    crowding = choose_crowd(p, c, w, person, day, inf)[1]
    target = c.rng.random() * (crowding + force + w.outside)
    if target < crowding:
        crowd = choose_crowd(p, c, w, person, day, target)[0]
        load = c.load[crowd, day] if crowd < p.places else 0
        return int(carriers[carrier_at[crowd, day] + int(c.rng.random() * load)]) if load else NONE
    link = choose_link(p, c, w, person, day, target - crowding)[0]
    return NONE if link == NONE else int(p.links[link].other)
