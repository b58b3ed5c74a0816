"""The hazards between one person and everyone else."""

from math import exp, log

import numpy as np

from epihindcast.accelerate import inline, routine

from .layout import FLOOR, NEGLIGIBLE, NONE, Chain, Problem, Record, Work


@inline
def chance_of(hazard: float) -> float:
    return hazard * (1 - hazard / 2) if hazard < 1e-5 else 1 - exp(-hazard)


@inline
def hazard_of(chance: float) -> float:
    return chance * (1 + chance / 2) if chance < 1e-5 else -log(1 - chance)


@inline
def straying(w: Work, person: int) -> float:
    """The weight of their being infected with no cause."""
    return w.stray * w.tolerance[person] if w.stray else 0.0


@inline
def chance_from(w: Work, person: int, force: float) -> float:
    """Of infection on one day, by links with this hazard or from outside."""
    return chance_of(force + w.outside) + (0.0 if force else straying(w, person))


@inline
def cleaned(hazard: float) -> float:
    return hazard if hazard > NEGLIGIBLE else 0.0


@inline
def weight_on(p: Problem, link: Record, day: int) -> float:
    if not link.first <= day < link.stop:
        return 0.0
    return 1.0 if link.steady else float(p.schedules[link.schedule + day])


@inline
def weight_over(p: Problem, link: Record, first: int, stop: int) -> float:
    first, stop = max(first, link.first), min(stop, link.stop)
    if link.steady:
        return float(max(stop - first, 0))
    total = 0.0
    for day in range(first, stop):
        total += p.schedules[link.schedule + day]
    return total


@inline
def infectious_on(c: Chain, person: int, day: int) -> bool:
    infectious = False
    for k in range(c.count[person]):
        episode = c.episodes[k, person]
        infectious |= (episode.infectious <= day) & (day < episode.shedding)
    return infectious


@inline
def _add(p: Problem, w: Work, daily: np.ndarray, link: Record, hazard: float, first: int, stop: int) -> None:
    """Add a link's hazard over some days. A steady one costs two steps, which `_settle` sums."""
    first, stop = max(first, link.first), min(stop, link.stop)
    if link.steady:
        hazard = hazard if first < stop else 0.0
        w.steps[np.uint64(first)] += hazard
        w.steps[np.uint64(max(stop, 0))] -= hazard
    elif first < stop:
        schedules, offset = p.schedules, link.schedule
        for day in range(first, stop):  # unsigned indices let the loop use vector instructions
            daily[np.uint64(day)] += hazard * schedules[np.uint64(offset + day)]


@inline
def _settle(w: Work, daily: np.ndarray) -> None:
    steps, level = w.steps, 0.0
    for day in range(len(daily)):
        level += steps[day]
        steps[day] = 0.0
        daily[day] += cleaned(level)


@inline
def fill(values: np.ndarray, value: float) -> None:
    for index in range(len(values)):
        values[index] = value


@routine
def feel_links(p: Problem, c: Chain, w: Work, person: int) -> None:
    """Set `w.pressure`."""
    links, counts, episodes, pressure = p.links, c.count, c.episodes, w.pressure
    fill(pressure, 0.0)
    for index in range(p.link_at[person], p.link_at[person + 1]):
        link = links[index]
        for k in range(counts[link.other]):
            episode = episodes[k, link.other]
            hazard = w.hazard[link.setting] * link.inward
            _add(p, w, pressure, link, hazard, episode.infectious, episode.shedding)
    _settle(w, pressure)


@routine
def threaten_links(p: Problem, c: Chain, w: Work, person: int) -> None:
    """Set `w.harm` from the contacts who escaped infection, and `w.reach` from those who didn't."""
    links, counts, episodes, harm = p.links, c.count, c.episodes, w.harm
    fill(harm, 0.0)
    w.reached = 0
    for index in range(p.link_at[person], p.link_at[person + 1]):
        link = links[index]
        if counts[link.other] < 0 or link.outward == 0:
            continue
        hazard, since = w.hazard[link.setting] * link.outward, 0
        for k in range(counts[link.other]):
            episode = episodes[k, link.other]
            _add(p, w, harm, link, hazard, since, episode.exposed)
            weight = weight_on(p, link, episode.exposed)
            if weight > 0 and episode.crowd == NONE:
                _reach(w, link.other, k, episode.exposed, hazard * weight)
            since = episode.susceptible
        if since < link.stop:
            _add(p, w, harm, link, hazard, since, p.days)
    _settle(w, harm)


@inline
def _reach(w: Work, person: int, episode: int, day: int, hazard: float) -> None:
    """Links to one person are adjacent, so their hazards meet in one entry an episode."""
    index = w.reached - 1
    while index >= 0 and w.reach[index].person == person:
        if w.reach[index].episode == episode:
            w.reach[index].hazard += hazard
            return
        index -= 1
    entry = w.reach[w.reached]
    entry.person, entry.episode, entry.day, entry.hazard = person, episode, day, hazard
    w.reached += 1


@inline
def crowd_rate(p: Problem, w: Work, crowd: int, day: int) -> float:
    """The hazard between two people in a crowd."""
    return w.hazard[p.crowd_setting[crowd]] * p.crowd_weight[crowd, day]


@inline
def crowd_gain(c: Chain, w: Work, crowd: int, day: int) -> float:
    """The log factor for a crowd's infections on a day of one more infectious person there."""
    return c.caught[crowd, day] * w.one_more[c.load[crowd, day]]


@routine
def feel_crowds(p: Problem, c: Chain, w: Work, person: int) -> None:
    """Set `w.crowding`, and add crowds to `w.harm`, for someone who is withdrawn."""
    fill(w.crowding, 0.0)
    for index in range(p.visit_at[person], p.visit_at[person + 1]):
        crowd = p.visits[index].crowd
        for day in range(p.visits[index].first, p.visits[index].stop):
            rate = crowd_rate(p, w, crowd, day)
            w.crowding[day] += rate * max(c.load[crowd, day], FLOOR)
            w.harm[day] += rate * c.escaping[crowd, day] - crowd_gain(c, w, crowd, day)


@routine
def choose_link(p: Problem, c: Chain, w: Work, person: int, day: int, target: float) -> tuple[int, float]:
    """The link at which the hazard on someone adds up to `target`, or `NONE`; and the sum so far."""
    total = 0.0
    for index in range(p.link_at[person], p.link_at[person + 1]):
        link = p.links[index]
        if infectious_on(c, link.other, day):
            total += w.hazard[link.setting] * link.inward * weight_on(p, link, day)
            if total > target:
                return index, total
    return NONE, total


@routine
def choose_crowd(p: Problem, c: Chain, w: Work, person: int, day: int, target: float) -> tuple[int, float]:
    """The crowd at which the hazard on someone adds up to `target`, or `NONE`; and the sum so far."""
    total = 0.0
    for index in range(p.visit_at[person], p.visit_at[person + 1]):
        visit = p.visits[index]
        if visit.first <= day < visit.stop:
            total += crowd_rate(p, w, visit.crowd, day) * max(c.load[visit.crowd, day], FLOOR)
            if total > target:
                return visit.crowd, total
    return NONE, total
