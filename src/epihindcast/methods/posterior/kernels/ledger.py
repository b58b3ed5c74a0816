"""Take one person out of a history and put them back, keeping the chain's running totals right."""

from epihindcast.accelerate import inline, routine

from .layout import ABSENT, NONE, STALE, Chain, Problem, Record, Work
from .pressure import cleaned, infectious_on, threaten_links


@routine
def withdraw(p: Problem, c: Chain, w: Work, person: int) -> float:
    """Take someone in hand and make them absent; return the log factor that they gave the tests."""
    threaten_links(p, c, w, person)
    if c.count[person] == ABSENT:
        return 0.0
    _push(c, w, person, -1)
    score = -tally(p, c, w, person, -1)
    c.count[person] = ABSENT
    return score


@routine
def install(p: Problem, c: Chain, w: Work, person: int, count: int) -> float:
    """Bring back the person in hand with the episodes in their column; return the tests' log factor."""
    c.count[person] = count
    for k in range(count):
        episode = c.episodes[k, person]
        episode.force = w.pressure[episode.exposed] if episode.exposed >= 0 else 0.0
    _push(c, w, person, 1)
    return tally(p, c, w, person, 1)


@inline
def _push(c: Chain, w: Work, person: int, sign: int) -> None:
    """Add or remove their share of the force on the infections within their reach."""
    for index in range(w.reached if c.count[person] > 0 else 0):
        entry = w.reach[index]
        episode = c.episodes[entry.episode, entry.person]
        episode.force = cleaned(episode.force + sign * entry.hazard * infectious_on(c, person, entry.day))


@routine
def tally(p: Problem, c: Chain, w: Work, person: int, sign: int) -> float:
    """Count someone in or out of seeds, crowds and tests; return the change in the tests' log likelihood."""
    for index in range(p.visit_at[person], p.visit_at[person + 1]):
        _tally_visit(c, person, p.visits[index], sign)
        w.bounded[p.visits[index].crowd] &= c.count[person] == 0  # the uninfected leave and return alike
    change = 0.0
    for k in range(c.count[person]):
        episode = c.episodes[k, person]
        if episode.exposed < 0:
            c.seeds[0] += sign
        for index in range(p.spell_at[person], p.spell_at[person + 1]):
            change += _tally_spell(p, c, w, p.spells[index], episode, sign)
    return sign * change


@inline
def _tally_spell(p: Problem, c: Chain, w: Work, spell: Record, episode: Record, sign: int) -> float:
    first, stop = max(spell.first, episode.infectious), min(spell.stop, episode.recovered)
    tests, found, change = p.tests, c.found, 0.0
    for index in range(spell.first_test, spell.stop_test):
        test = tests[index]
        if test.first >= stop:
            break
        if test.first == NONE or max(first, test.first) < min(stop, test.stop):
            found[index] += sign
            if found[index] == (sign > 0):
                change += w.ratio[test.assay]
                w.unexplained[spell.site] = STALE
    return change


@inline
def _tally_visit(c: Chain, person: int, visit: Record, sign: int) -> None:
    load, escaping, since = c.load[visit.crowd], c.escaping[visit.crowd], 0
    for k in range(c.count[person]):
        episode = c.episodes[k, person]
        for day in range(max(since, visit.first), min(episode.exposed, visit.stop)):
            escaping[day] += sign
        if visit.first <= episode.exposed < visit.stop:
            escaping[episode.exposed] += sign * (1.0 if episode.crowd == NONE else episode.moment)
            if episode.crowd == visit.crowd:
                c.caught[visit.crowd, episode.exposed] += sign
        for day in range(max(episode.infectious, visit.first), min(episode.shedding, visit.stop)):
            load[day] += sign
        since = episode.susceptible
    for day in range(max(since, visit.first), visit.stop):
        escaping[day] += sign


@routine
def tell_contacts(p: Problem, c: Chain, person: int, had: int) -> None:
    """Update `near` once a move is settled, for someone who `had` so many episodes before it."""
    change = int(c.count[person] > 0) - int(had > 0)
    if change:
        for index in range(p.link_at[person], p.link_at[person + 1]):
            c.near[p.links[index].other] += change


@inline
def save(c: Chain, w: Work, person: int) -> int:
    for k in range(c.count[person]):
        w.saved[k, person] = c.episodes[k, person]
    return int(c.count[person])


@inline
def restore(c: Chain, w: Work, person: int, count: int) -> None:
    for k in range(count):
        c.episodes[k, person] = w.saved[k, person]
