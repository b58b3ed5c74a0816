"""The main move: redraw one person's path while everyone else's stay put."""

from math import exp, inf, log

from epihindcast.accelerate import inline, routine

from .layout import FLOOR, NONE, STALE, WANING, Chain, Problem, Work
from .ledger import install, restore, save, tell_contacts, withdraw
from .paths import draw_path, look_ahead, mirrored
from .pressure import chance_from, crowd_gain, crowd_rate, feel_links, weight_on, weight_over
from .weights import misjudgement, seeding

UNBOUNDED = 1000.0
"""The gain from a composite test, which a proposal may count many times."""


@inline
def redraw(p: Problem, c: Chain, w: Work, person: int, mirror: bool) -> None:
    """Draw someone's path given everyone else's. Most of the uninfected are settled by a cheap bound."""
    if c.count[person] == 0 and p.people[person].barred:
        return
    luck = c.rng.random()
    odds = luck if mirror else luck / (1 - luck)
    if c.count[person] or p.people[person].needed or odds < _most_odds(p, c, w, person):
        _redraw(p, c, w, person, luck, mirror)


@routine
def _redraw(p: Problem, c: Chain, w: Work, person: int, luck: float, mirror: bool) -> None:
    w.effort += 1
    had = save(c, w, person)
    tested = withdraw(p, c, w, person)
    if look_ahead(p, c, w, person) == -inf:
        install(p, c, w, person, had)
        return
    before = misjudgement(p, c, w, person, had, tested)
    count = draw_path(p, c, w, person, mirrored(p, c, w, person, had, luck) if mirror else luck)
    after = misjudgement(p, c, w, person, count, install(p, c, w, person, count))
    if after < before and (had or not p.people[person].needed) and not accepts(c, after - before):
        put_back(p, c, w, person, had)
    tell_contacts(p, c, person, had)


@inline
def accepts(c: Chain, log_ratio: float) -> bool:
    return c.rng.random() < exp(log_ratio)


@routine
def put_back(p: Problem, c: Chain, w: Work, person: int, count: int) -> None:
    withdraw(p, c, w, person)
    restore(c, w, person, count)
    feel_links(p, c, w, person)
    install(p, c, w, person, count)


@inline
def _most_odds(p: Problem, c: Chain, w: Work, person: int) -> float:
    """At least the odds that someone now uninfected is drawn as infected.

    It is their prior odds times the most that an infection of theirs could explain.
    """
    hazard, gain = (w.outside + w.stray) * p.days, w.eagerness + w.stray * p.days
    for index in range(p.spell_at[person], p.spell_at[person + 1]):
        site = p.spells[index].site
        if w.unexplained[site] == STALE:
            _bound_site(p, c, w, site)
        gain += w.unexplained[site]
    if c.near[person]:
        more_hazard, more_gain = _nearby(p, c, w, person)
        hazard, gain = hazard + more_hazard, gain + more_gain
    for index in range(p.visit_at[person], p.visit_at[person + 1]):
        crowd, first, stop = p.visits[index].crowd, p.visits[index].first, p.visits[index].stop
        if not w.bounded[crowd]:
            _bound_crowd(p, c, w, crowd)
        hazard += w.crowd_bounds[crowd, stop, 0] - w.crowd_bounds[crowd, first, 0]
        gain += w.crowd_bounds[crowd, stop, 1] - w.crowd_bounds[crowd, first, 1]
    seeded, unseeded = seeding(p, c, w, person)
    growth = hazard * (1 + hazard) if hazard < 0.01 else exp(hazard) - 1
    odds = growth + (1 + growth) * seeded / unseeded
    return odds * exp(gain) if gain > 1e-9 else odds


@routine
def _nearby(p: Problem, c: Chain, w: Work, person: int) -> tuple[float, float]:
    """Along links: the whole hazard on someone, and the most log factor that they could give to others."""
    hazard, factor = 0.0, 1.0
    for index in range(p.link_at[person], p.link_at[person + 1]):
        link = p.links[index]
        for k in range(c.count[link.other]):
            episode, rate = c.episodes[k, link.other], w.hazard[link.setting]
            hazard += rate * link.inward * weight_over(p, link, episode.infectious, episode.shedding)
            if episode.crowd == NONE:
                factor *= 1 + rate * link.outward * weight_on(p, link, episode.exposed) / chance_from(
                    w, link.other, episode.force
                )
    return hazard, log(factor)


@routine
def _bound_site(p: Problem, c: Chain, w: Work, site: int) -> None:
    """The most that one more infection could gain from a site's tests: that of their best unbroken run."""
    unbroken = not (p.composite or c.chance[WANING])
    undated, run, best = 0.0, 0.0, 0.0
    for index in range(p.test_at[site], p.test_at[site + 1]):
        test = p.tests[index]
        ratio = 0.0 if c.found[index] else w.ratio[test.assay]
        if test.first == NONE:
            undated += max(ratio, 0.0)
        elif ratio > 0:
            run += ratio if test.stop - test.first == 1 else UNBOUNDED
        elif unbroken:
            run = max(run + ratio, 0.0)
        best = max(best, run)
    w.unexplained[site] = undated + best


@routine
def _bound_crowd(p: Problem, c: Chain, w: Work, crowd: int) -> None:
    """Sum the hazard on any uninfected member, and the most they could gain. They count as escaping."""
    hazard, gain = 0.0, 0.0
    for day in range(p.days - 1):
        rate = crowd_rate(p, w, crowd, day)
        hazard += rate * max(c.load[crowd, day], FLOOR)
        gain += max(crowd_gain(c, w, crowd, day) - rate * max(c.escaping[crowd, day] - 1, 0.0), 0.0)
        w.crowd_bounds[crowd, day + 1, 0], w.crowd_bounds[crowd, day + 1, 1] = hazard, gain
    w.bounded[crowd] = True
