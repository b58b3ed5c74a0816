"""Make a chain, and advance it through a list of sweeps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from epihindcast.model.histories import INFECTION, Histories
from epihindcast.model.network import Network

from .kernels.layout import (
    DEAD,
    EPISODE,
    FLOOR,
    LEAVE_INFECTIOUS,
    NODE,
    REACH,
    RECOVERED,
    TRANSMISSION,
    WANING,
    Chain,
    Problem,
    Work,
)
from .kernels.paths import ENTERING
from .kernels.sweep import SWEEP, Log, run_sweeps
from .meetings import daily_weights
from .tables import records

BRISK = 2.0
"""Infections from each, in one setting."""
NOBODY = np.empty(0, np.int64)


@dataclass(frozen=True)
class Leg:
    """What a chain did over some sweeps."""

    histories: Histories
    numbers: np.ndarray
    found: np.ndarray
    effort: int
    """The moves of one person that it took."""
    detoured: int
    """The extra sweeps that its detours took."""


def opening(network: Network, problem: Problem) -> np.ndarray:
    """The logits round which chains begin: the priors' centres, but with no more than a brisk outbreak.

    A dense network would otherwise be infected in a day, and a chain may never recover from that.
    """
    centre, rates = problem.centre.copy(), slice(TRANSMISSION, None)
    leave = max(expit(centre[LEAVE_INFECTIOUS]) / problem.phases, 1 / problem.days)
    settings = len(centre[rates])
    linked = np.bincount(problem.links["setting"], daily_weights(problem), settings + 1) / len(problem.people)
    with np.errstate(divide="ignore"):
        brisk = np.log(BRISK * leave / np.maximum(linked[:settings], np.r_[network.company_weight, 1]))
    centre[rates] = np.where(problem.spread[rates] > 0, np.minimum(centre[rates], brisk), centre[rates])
    return centre


def new_chain(problem: Problem, rng: np.random.Generator, centre: np.ndarray | None = None) -> Chain:
    """Nobody is infected, and each uncertain number is within a spread of `centre`, or its prior's."""
    centre = problem.centre if centre is None else centre
    people = len(problem.people)
    shortest_cycle = problem.recovered + 2  # a day in each phase, one recovered and one susceptible
    episodes = 1 if problem.centre[WANING] == -np.inf else problem.days // shortest_cycle + 2
    return Chain(
        rng=rng,
        chance=expit(centre + problem.spread * rng.uniform(-1, 1, len(problem.spread))),
        delay=problem.delay.copy(),
        count=np.zeros(people, np.int16),
        episodes=np.zeros((episodes, people), EPISODE),
        near=np.zeros(people, np.int32),
        seeds=np.zeros(1, np.int64),
        found=np.zeros(len(problem.tests), np.int32),
        load=np.zeros(problem.crowd_size.shape, np.int32),
        caught=np.zeros(problem.crowd_size.shape, np.int32),
        escaping=problem.crowd_size.copy(),
    )


def sweeps(count: int, **columns: np.ndarray | float) -> np.ndarray:
    return records(SWEEP, count, **({"floor": FLOOR, "most_harm": np.inf, "redraw": True} | columns))


def advance(problem: Problem, chain: Chain, plan: np.ndarray, shoved: np.ndarray = NOBODY) -> Leg:
    """Changes `chain`. Each sweep with a grip shoves the people in `shoved`."""
    draws, effort, detoured = int(plan["record"].sum()), 0, 0
    log = Log(
        infections=np.empty(draws * (2 * int(chain.count.sum()) + 8), INFECTION),
        numbers=np.empty((draws, len(chain.chance))),
        found=np.zeros(len(chain.found), np.int64),
        carrier_at=np.empty((problem.places, problem.days), np.int64),
        carriers=np.empty(int(problem.crowd_size[: problem.places].sum()), np.int32),
    )
    while True:
        done, spent, astray, drawn, written = run_sweeps(
            problem, chain, _new_work(problem, chain), log, plan, shoved
        )
        plan, effort, detoured = plan[done:], effort + spent, detoured + astray
        if not len(plan):
            return Leg(Histories(log.infections[:written], draws), log.numbers, log.found, effort, detoured)
        roomier = np.resize(log.infections, 2 * len(log.infections))
        log = log._replace(infections=roomier, draws=drawn, written=written)


def _new_work(problem: Problem, chain: Chain) -> Work:
    people, days, numbers = len(problem.people), problem.days, len(chain.chance) + 1
    layers = (np.clip(problem.people["days"], 0, days).astype(int) + 1) << np.diff(problem.onset_at)
    padded = (days + 8) // 8 * 8  # so that loops over days end on a whole vector
    daily = ("seen", "pressure", "crowding", "harm", "gain", "steps", "detection", "catch", "escape", "naive")
    zeros: dict[str, Any] = {name: np.zeros(padded) for name in daily}
    zeros |= {name: np.zeros(numbers) for name in ("events", "hits", "misses")}
    return Work(
        **zeros,
        hazard=np.ones(numbers - TRANSMISSION),
        ratio=np.zeros(len(problem.assays)),
        unexplained=np.zeros(len(problem.test_at) - 1),
        lasting=np.zeros((RECOVERED + 1, days + 2)),
        cohort=np.zeros(problem.phases),
        one_more=np.log1p(1 / np.arange(problem.crowd_size.max(initial=0) + 1).clip(FLOOR)),
        crowd_bounds=np.zeros((*chain.load.shape, 2)),
        bounded=np.zeros(len(chain.load), bool),
        entry=np.ones(days + 1),
        weight=np.zeros((DEAD + 1, padded)),
        future=np.zeros((days + 1, layers.max(), problem.recovered + ENTERING + 1)),
        reach=np.zeros(np.diff(problem.link_at).max() * len(chain.episodes), REACH),
        saved=np.zeros(chain.episodes.shape, EPISODE),
        departed=np.zeros(chain.episodes.shape, EPISODE),
        departed_count=np.zeros_like(chain.count),
        tolerance=np.ones(people),
        nodes=np.zeros(people, NODE),
        touched=np.empty(people, np.int32),
        pending=np.empty(people, np.int32),
        roots=np.empty(people, np.int32),
        delays=np.zeros(len(chain.delay)),
    )
