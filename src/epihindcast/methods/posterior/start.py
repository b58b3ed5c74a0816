"""Find each chain a first history that the evidence allows, or name the rows that no history explains."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from epihindcast.errors import InputError, locate
from epihindcast.methods.run import Run
from epihindcast.model.evidence import UNKNOWN, Cases
from epihindcast.model.study import Study

from .chain import advance, new_chain, opening, sweeps
from .factors import order_of_tests, perfection
from .kernels.faults import list_faults
from .kernels.layout import NONE, Chain, Problem

ATTEMPTS = 8
SHORTEST = 16
COLD = 1e-12


@dataclass(frozen=True)
class Faults:
    """Where a history does what the model rules out. The count includes the lack of a source."""

    count: int
    people: np.ndarray
    tests: np.ndarray

    def __len__(self) -> int:
        return self.count


def start(study: Study, problem: Problem, run: Run, count: int) -> tuple[list[Chain], int]:
    """Chains that each have a possible history, and how many found their own. The rest are copies."""
    centre = opening(study.network, problem)
    chains = [new_chain(problem, run.random(f"chain {number}"), centre) for number in range(count)]
    lost = list(range(count))
    for attempt in range(ATTEMPTS):
        for number, chain in zip(
            lost, run.executor.map(cool, problem, [(chains[n], attempt) for n in lost]), strict=True
        ):
            chains[number] = chain
        found = {number: faults(problem, chains[number]) for number in lost}
        lost = [number for number in lost if found[number]]
        # Someone who needs an infection always gets one, unless their own evidence is at odds with itself.
        if not lost or (problem.people["needed"] & (chains[lost[0]].count == 0)).any():
            break
    if len(lost) == count:
        raise contradiction(study, min(found.values(), key=len))
    model = next(chain for number, chain in enumerate(chains) if number not in lost)
    for number in lost:
        chains[number] = deepcopy(model)._replace(rng=chains[number].rng)
    if problem.single and problem.source == NONE:
        chains[1:] = run.executor.map(_scatter, problem, chains[1:])
    return chains, count - len(lost)


def cool(problem: Problem, job: tuple[Chain, int]) -> Chain:
    """Allow the impossible, then make it ever dearer. Each later attempt is longer, and tries more."""
    chain, attempt = job
    length, warm = SHORTEST << attempt, min(2e-2, 2 / len(problem.people))
    number = np.arange(length)
    plan = sweeps(
        length, floor=warm * np.geomspace(1, 1e-3, length), learn=(number > 3) * problem.spread.any()
    )
    if attempt == 0:
        plan["most_harm"][:4] = 4  # or, with everyone still susceptible, a needed infection could underflow
        plan["floor"][-4:] = np.geomspace(plan["floor"][-4], COLD, 4)
        if problem.single and problem.source == NONE:
            # Let the evidence ask for a source before the first person swept is made one.
            advance(problem._replace(single=False), chain, plan[:2])
    else:
        plan["floor"] = warm * np.geomspace(1e-1, 1e-4, length)
        plan["seek"], plan["ripple"], plan["exchanges"] = True, (attempt > 1) | (number % 8 == 7), 1
    if attempt % 3 == 2:
        # Spread the infection as far as it will go, to reach evidence many unobserved infections away.
        advance(problem, chain, sweeps(length // 2, floor=COLD, eagerness=12, seek=True))
    advance(problem, chain, plan)
    return chain


def _scatter(problem: Problem, chain: Chain) -> Chain:
    """Move the source to any of the infected, if that works out. Cooling alone keeps picking one hub."""
    source = int(chain.rng.choice(np.flatnonzero(chain.count)))
    moved = cool(problem._replace(source=source), (deepcopy(chain), 0))
    return chain._replace(rng=moved.rng) if faults(problem, moved) else moved


def faults(problem: Problem, chain: Chain) -> Faults:
    people, tests = np.empty(len(chain.count), bool), np.empty(len(chain.found), bool)
    count = list_faults(problem, chain, people, tests)
    return Faults(count, np.flatnonzero(people), np.flatnonzero(tests))


def contradiction(study: Study, found: Faults) -> InputError:
    """Names the rows at fault, and the certain evidence on the same people that they may clash with."""
    evidence = study.evidence
    sites, tests = evidence.sites, evidence.tests
    broken = order_of_tests(study)[found.tests]
    involved = np.union1d(found.people, sites.person[np.isin(sites.site, tests.site[broken])])
    if (
        found.count > len(found.people) + len(found.tests)
        and study.assumptions.introductions.source is not None
    ):
        involved = np.union1d(involved, [study.assumptions.introductions.source])
    certain = np.logical_or(*perfection(study)) & np.isin(
        tests.site, sites.site[np.isin(sites.person, involved)]
    )
    if len(broken) and not len(found.people):
        certain &= _near_in_time(study, broken)
    certain[broken] = True

    blamed = [(tests.file, tests.row[certain])] + [
        (table.file, table.row[np.isin(table.person, involved)])
        for table in (evidence.cases or Cases(), evidence.durations, evidence.states)
    ]
    blamed = [(file, np.unique(rows).tolist()) for file, rows in blamed if len(rows)]
    remedy = (
        "Check these rows, or relax what is taken as certain: let tests err (sensitivity and specificity "
        "below 1), or allow infection from outside (`daily` and `initial` under [introductions])."
    )
    if not blamed:
        return InputError(
            "No outbreak could be found that fits both the evidence and the assumptions.", remedy
        )
    others = "".join(f" and {locate(*where)}" for where in blamed[1:])
    cause = f"No outbreak could be found that explains this{others}, given the contacts and the assumptions."
    return InputError(cause, remedy, *blamed[0])


def _near_in_time(study: Study, broken: np.ndarray) -> np.ndarray:
    """The tests that are undated or overlap the broken ones; or all, if those are only the broken ones."""
    tests = study.evidence.tests
    if (tests.first[broken] == UNKNOWN).any():
        return np.ones(len(tests), bool)
    overlap = (tests.first <= tests.last[broken].max()) & (tests.last >= tests.first[broken].min())
    near = overlap | (tests.first == UNKNOWN)
    return near if near.sum() > len(broken) else np.ones(len(tests), bool)
