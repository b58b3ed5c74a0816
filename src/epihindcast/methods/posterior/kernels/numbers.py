"""Draw the model's numbers given a history, and work out the tables that follow from them.

With a few more things drawn (who infected whom and at what moment, and the phase of anyone cut short),
each chance x has the likelihood `x ** hits * (1 - x) ** misses * hazard(x) ** events`.
"""

from math import exp, inf, isnan, log, log1p

from epihindcast.accelerate import inline, routine

from .faults import likelihood
from .gibbs import accepts
from .layout import (
    CERTAIN,
    DAILY,
    DEATH,
    FLOOR,
    INFECTIOUS,
    INITIAL,
    LATENT,
    LEAVE_INFECTIOUS,
    LEAVE_LATENT,
    LEAVE_SHEDDING,
    NONE,
    RECOVERED,
    REPORTED,
    SENSITIVITY,
    SPECIFICITY,
    STALE,
    TRANSMISSION,
    WANING,
    Chain,
    Problem,
    Record,
    Work,
)
from .pressure import chance_of, choose_link, fill, hazard_of, infectious_on, weight_on, weight_over
from .weights import floored

MOST_LOGIT = 35.0
"""Beyond this a chance would round to 1."""


@routine
def learn(p: Problem, c: Chain, w: Work, mirror: bool) -> None:
    for totals in (w.events, w.hits, w.misses, w.delays):
        fill(totals, 0.0)
    hazards = p.spread[DAILY] > 0 or _any_learned(p, TRANSMISSION, len(p.spread))
    w.hits[INITIAL], w.misses[INITIAL] = c.seeds[0], len(c.count) - c.seeds[0]
    w.misses[DAILY] = len(c.count) * (p.days - 1)
    for person in range(len(c.count)):
        for k in range(c.count[person]):
            episode = c.episodes[k, person]
            _count_course(p, c, w, episode)
            _count_report(p, c, w, person, episode)
            if hazards:
                _count_hazards(p, c, w, person, episode)
    _count_crowds(p, c, w)
    if _any_learned(p, SENSITIVITY, TRANSMISSION):
        _count_tests(p, c, w)
    for number in range(len(p.spread)):
        if p.spread[number]:
            now = log(c.chance[number]) - log1p(-c.chance[number])
            logit = _reflect(p, c, w, number, now) if mirror else _slice_sample(p, c, w, number, now)
            c.chance[number] = exp(logit - _softplus(logit))
    _draw_delay(p, c, w)
    derive(p, c, w)
    for person in range(len(c.count) if hazards else 0):
        for k in range(c.count[person]):
            episode = c.episodes[k, person]
            episode.force = choose_link(p, c, w, person, episode.exposed, inf)[1]


@inline
def _any_learned(p: Problem, first: int, stop: int) -> bool:
    learned = False
    for number in range(first, stop):
        learned |= p.spread[number] > 0
    return learned


@inline
def _count_course(p: Problem, c: Chain, w: Work, episode: Record) -> None:
    _count_stage(p, c, w, LEAVE_LATENT, episode.exposed + 1, episode.infectious, False)
    _count_stage(p, c, w, LEAVE_INFECTIOUS, episode.infectious, episode.shedding, episode.died)
    w.hits[DEATH] += episode.died
    w.misses[DEATH] += max(min(episode.shedding, p.days - 1) - episode.infectious, 0) - episode.died
    if not episode.died:
        _count_stage(p, c, w, LEAVE_SHEDDING, episode.shedding, episode.recovered, False)
        _count_stage(p, c, w, WANING, episode.recovered, episode.susceptible, False)


@routine
def _count_stage(p: Problem, c: Chain, w: Work, number: int, first: int, stop: int, died: bool) -> None:
    if first == stop or not p.spread[number]:
        return
    trials, phases = stop - first, 1 if number == WANING else p.phases
    left = phases
    if died or stop == p.days:  # it was cut short, in a phase that follows a truncated binomial
        trials, left = trials - 1, 0
        odds, weight, total = c.chance[number] / (1 - c.chance[number]), 1.0, 1.0
        for phase in range(1, min(phases, trials + 1)):
            weight *= odds * (trials - phase + 1) / phase
            total += weight
            left = phase if c.rng.random() * total < weight else left
    w.hits[number] += left
    w.misses[number] += trials - left


@inline
def _count_report(p: Problem, c: Chain, w: Work, person: int, episode: Record) -> None:
    """An unreported infection is one that was missed, or one whose onset is still to come."""
    if not (p.spread[REPORTED] or len(p.delay_prior)):
        return
    onset = NONE if episode.report == NONE else p.onsets[p.onset_at[person] + episode.report]
    first, stop = 0, min(len(c.delay), p.days - episode.infectious)
    mass = w.seen[episode.infectious]
    if episode.report == NONE:
        reported = c.chance[REPORTED]
        if c.rng.random() * (1 - reported * mass) <= 1 - reported:
            w.misses[REPORTED] += 1
            return
        first, stop, mass = stop, len(c.delay), 1 - mass
    w.hits[REPORTED] += 1
    delay, target = first, c.rng.random() * mass
    while onset == NONE and delay < stop - 1 and target > c.delay[delay]:
        target -= c.delay[delay]
        delay += 1
    w.delays[min(delay, len(c.delay) - 1) if onset == NONE else onset - episode.infectious] += 1


@inline
def _count_hazards(p: Problem, c: Chain, w: Work, person: int, episode: Record) -> None:
    """Count what infected someone, the exposure that they took that day, and the exposure that they gave."""
    day, moment = episode.exposed, 0.0
    if day >= 0 and episode.crowd == NONE:
        hazard = episode.force + w.outside
        moment = hazard_of(c.rng.random() * chance_of(hazard)) / hazard
        cause = choose_link(p, c, w, person, day, c.rng.random() * hazard)[0]
        w.events[DAILY if cause == NONE else TRANSMISSION + p.links[cause].setting] += 1
    w.misses[DAILY] += moment - (min(episode.susceptible, p.days - 1) - max(day, 0))
    for index in range(p.link_at[person], p.link_at[person + 1]):
        link = p.links[index]
        given, since = 0.0, episode.infectious
        for k in range(c.count[link.other]):
            theirs = c.episodes[k, link.other]
            given += weight_over(p, link, since, min(theirs.exposed, episode.shedding))
            since = max(since, theirs.susceptible)
        given += weight_over(p, link, since, episode.shedding)
        taken = moment * weight_on(p, link, day) if infectious_on(c, link.other, day) else 0.0
        w.misses[TRANSMISSION + link.setting] += given * link.outward + taken * link.inward


@inline
def _count_crowds(p: Problem, c: Chain, w: Work) -> None:
    for crowd in range(len(p.crowd_setting)):
        number = TRANSMISSION + p.crowd_setting[crowd]
        for day in range(p.days - 1):
            w.events[number] += c.caught[crowd, day]
            w.misses[number] += p.crowd_weight[crowd, day] * c.load[crowd, day] * c.escaping[crowd, day]


@inline
def _count_tests(p: Problem, c: Chain, w: Work) -> None:
    for index in range(len(p.tests)):
        assay, present = p.assays[p.tests[index].assay], c.found[index] > 0
        if isnan(assay.sensitivity if present else assay.specificity):
            number = (SENSITIVITY if present else SPECIFICITY) + assay.kind
            w.hits[number] += assay.positive == present
            w.misses[number] += assay.positive != present


@inline
def _softplus(x: float) -> float:
    return max(x, 0.0) + log1p(exp(-abs(x)))


@routine
def _density(p: Problem, w: Work, number: int, logit: float) -> float:
    if not p.lowest[number] < logit < MOST_LOGIT:
        return -inf
    hazard = _softplus(logit)
    prior = -0.5 * ((logit - p.centre[number]) / p.spread[number]) ** 2
    return (
        prior + w.hits[number] * (logit - hazard) - w.misses[number] * hazard + w.events[number] * log(hazard)
    )


@inline
def _reflect(p: Problem, c: Chain, w: Work, number: int, now: float) -> float:
    """To the far side of the mode. A number and the history that follows it then drift twice as fast."""
    won, lost, precision = w.hits[number] + w.events[number], w.misses[number], p.spread[number] ** -2
    mode = (log((won + 0.5) / (lost + 0.5)) * won + p.centre[number] * precision) / (won + precision)
    for _ in range(4):  # Newton's steps, with the curvature of a binomial
        hazard = _softplus(mode)
        chance = exp(mode - hazard)
        slope = w.hits[number] * (1 - chance) + (w.events[number] / hazard - lost) * chance
        curvature = (won + lost) * chance * (1 - chance) + precision
        mode += min(max((slope - (mode - p.centre[number]) * precision) / curvature, -1.0), 1.0)
    tried = 2 * mode - now
    return tried if accepts(c, _density(p, w, number, tried) - _density(p, w, number, now)) else now


@inline
def _slice_sample(p: Problem, c: Chain, w: Work, number: int, now: float) -> float:
    """Neal's (2003) slice sampler, shrinking from an interval as wide as the prior."""
    level = _density(p, w, number, now) + log(1 - c.rng.random())
    width = 4 * p.spread[number]
    low = now - c.rng.random() * width
    high = low + width
    while True:
        tried = low + c.rng.random() * (high - low)
        if _density(p, w, number, tried) >= level:
            return tried
        if high - low < 1e-12:
            return now
        low, high = (tried, high) if tried < now else (low, tried)


@inline
def _draw_delay(p: Problem, c: Chain, w: Work) -> None:
    total = 0.0
    for delay in range(len(p.delay_prior)):
        weight = p.delay_prior[delay] + w.delays[delay]
        c.delay[delay] = max(c.rng.standard_gamma(weight), 1e-12) if weight else 0.0
        total += c.delay[delay]
    for delay in range(len(p.delay_prior)):
        c.delay[delay] /= total


@inline
def _finite_hazard(chance: float) -> float:
    return min(hazard_of(chance), CERTAIN)


@routine
def derive(p: Problem, c: Chain, w: Work) -> None:
    """Bring the tables in `w` into line with the chain's numbers and the floor."""
    for setting in range(len(w.hazard) - 1):
        w.hazard[setting] = _finite_hazard(c.chance[TRANSMISSION + setting])
    fill(w.bounded, False)
    w.outside = max(_finite_hazard(c.chance[DAILY]), FLOOR)
    w.stray = 0.0 if c.chance[DAILY] else w.floor
    w.initial = 0.0 if p.single else _finite_hazard(c.chance[INITIAL])
    seen = 0.0
    for left in range(p.days):
        seen += c.delay[left] if left < len(c.delay) else 0.0
        w.seen[p.days - 1 - left] = 1.0 if left >= len(c.delay) - 1 else min(seen, 1.0)
    _derive_tests(p, c, w)
    bounds = (0, p.first_infectious, p.first_shedding, p.recovered, p.recovered + 1)
    for stage in range(LATENT, RECOVERED + 1):
        alive = 1 - c.chance[DEATH] if stage == INFECTIOUS else 1.0
        _derive_lasting(w, stage, bounds[stage] - bounds[stage - 1], c.chance[stage - LATENT], alive)


@inline
def _derive_tests(p: Problem, c: Chain, w: Work) -> None:
    for index in range(len(p.assays)):
        present, absent = likelihood(c, p.assays[index], True), likelihood(c, p.assays[index], False)
        w.ratio[index] = log(floored(w, present) / floored(w, absent))
    fill(w.unexplained, STALE)


@inline
def _derive_lasting(w: Work, stage: int, phases: int, leave: float, alive: float) -> None:
    """Follow a cohort through the phases of one stage."""
    lasting, cohort = w.lasting[stage], w.cohort
    for phase in range(phases):
        cohort[phase] = phase == 0
    lasting[0] = 1.0
    for length in range(1, len(lasting)):
        lasting[length], arriving = 0.0, 0.0
        for phase in range(phases):
            here = cohort[phase]
            lasting[length] += here
            cohort[phase], arriving = alive * ((1 - leave) * here + arriving), leave * here
