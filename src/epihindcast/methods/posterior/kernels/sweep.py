"""The sampler's one entry point: sweeps of every move over everyone."""

from typing import NamedTuple

import numpy as np

from epihindcast.accelerate import inline, kernel, routine

from .detour import detour
from .draws import list_carriers, write_draw
from .faults import count_faults, lose_patience
from .gibbs import redraw
from .layout import FLOOR, NONE, Chain, Problem, Record, Work
from .numbers import derive, learn
from .prefetch import look_out
from .reference import refer
from .ripple import ripple_threshold, shove
from .roots import pass_roots, pass_seeds, seek_source

SWEEP = np.dtype(
    [
        ("floor", np.float64),
        ("eagerness", np.float64),
        ("most_harm", np.float64),
        ("seek", np.bool_),  # press on faults, and skip the remaining sweeps once there are none
        ("record", np.bool_),  # the history, before the sweep changes it
        ("redraw", np.bool_),
        ("mirror", np.bool_),
        ("ripple", np.bool_),
        ("grip", np.float64),  # of shoves and trades; there are none where it is 0
        ("trades", np.int32),  # successions with a grip
        ("successions", np.int32),
        ("exchanges", np.float64),  # for each root
        ("detour", np.float64),  # its floor; there is none where it is 0
        ("learn", np.bool_),
        ("reflect", np.bool_),  # as `mirror`, for the numbers
    ],
    align=True,
)
"""What to do in one sweep."""


class Log(NamedTuple):
    """Where sweeps leave their results."""

    infections: np.ndarray
    numbers: np.ndarray  # by draw
    found: np.ndarray  # for each test, the draws in which it had something to find
    carrier_at: np.ndarray
    carriers: np.ndarray
    draws: int = 0
    written: int = 0


@kernel
def run_sweeps(
    problem: Problem, chain: Chain, work: Work, log: Log, sweeps: np.ndarray, shoved: np.ndarray
) -> tuple[int, int, int, int, int]:
    """Stops if the log fills up. Returns the sweeps done, their effort and detours, and the log's counts."""
    return _run_sweeps(refer(problem), refer(chain), refer(work), refer(log), sweeps, shoved)


@routine
def _run_sweeps(
    p: Problem, c: Chain, w: Work, log: Log, sweeps: np.ndarray, shoved: np.ndarray
) -> tuple[int, int, int, int, int]:
    done = 0
    while done < len(sweeps):
        sweep = sweeps[done]
        if done == 0 or sweep.floor != w.floor:
            w.floor = sweep.floor
            derive(p, c, w)
        w.eagerness, w.most_harm = sweep.eagerness, sweep.most_harm
        if sweep.record and not _record(p, c, w, log):
            break
        _sweep(p, c, w, sweep, shoved)
        done += 1
        if sweep.seek:
            lose_patience(p, c, w)
            done = done if count_faults(p, c) else len(sweeps)
    return done, w.effort, w.detoured, log.draws, log.written


@inline
def _sweep(p: Problem, c: Chain, w: Work, sweep: Record, shoved: np.ndarray) -> None:
    for person in range(len(c.count) if sweep.redraw else 0):
        look_out(p, c, person)
        redraw(p, c, w, person, sweep.mirror)
    for person in range(len(c.count) if sweep.ripple else 0):
        ripple_threshold(p, c, w, person)
    for index in range(len(shoved) if sweep.grip else 0):
        if c.count[shoved[index]]:
            shove(p, c, w, shoved[index], sweep.grip)
    if p.source == NONE:
        if p.single and sweep.floor > FLOOR:
            seek_source(p, c, w)
        if sweep.trades and sweep.grip:
            pass_seeds(p, c, w, sweep.trades, sweep.grip)
        if sweep.successions:
            pass_seeds(p, c, w, sweep.successions, 0.0)
    if sweep.exchanges:
        pass_roots(p, c, w, sweep.exchanges)
    if sweep.detour:
        w.detoured += detour(p, c, w, sweep.detour)
    if sweep.learn:
        learn(p, c, w, sweep.reflect)


@routine
def _record(p: Problem, c: Chain, w: Work, log: Log) -> bool:
    """Log the present history, if there is room."""
    size, carried = 0, 0
    for person in range(len(c.count)):
        size += c.count[person]
    if log.written + size > len(log.infections):
        return False
    for crowd in range(p.places):
        for day in range(p.days):
            carried += c.load[crowd, day]
            log.carrier_at[crowd, day] = carried
    list_carriers(p, c, log.carrier_at, log.carriers)
    write_draw(p, c, w, log.draws, log.infections[log.written :], log.carrier_at, log.carriers)
    for number in range(len(c.chance)):
        log.numbers[log.draws, number] = c.chance[number]
    for test in range(len(c.found)):
        log.found[test] += c.found[test] > 0
    log.draws, log.written = log.draws + 1, log.written + size
    return True
