"""One question for every method: the people, their contacts, the evidence and the assumptions."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epihindcast.model.assumptions import Assumptions
from epihindcast.model.evidence import Evidence, Kind, Stage
from epihindcast.model.network import Network
from epihindcast.model.period import Period


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Every array is in an order that doesn't depend on the order of the user's rows."""

    people: pl.DataFrame
    """`person`, and `group` where there is one, both text. A person's index is their row."""
    period: Period
    network: Network
    evidence: Evidence
    assumptions: Assumptions
    notes: tuple[str, ...] = ()
    """Sentences for the user: rows that were merged or left out, and readings they may not expect."""

    def __repr__(self) -> str:
        evidence = self.evidence
        counts = {
            "contacts": len(self.network.contacts),
            "stays": len(self.network.stays),
            **{
                name: len(getattr(evidence, name) or ()) for name in ("tests", "cases", "durations", "states")
            },
        }
        parts = [f"{self.population:,} people", *(f"{n:,} {name}" for name, n in counts.items() if n)]
        days = "no dates" if self.period.closed else f"{self.period.days:,} days from {self.period.start}"
        return "\n".join([f"<Study: {', '.join(parts)}; {days}>", *self.notes])

    @property
    def population(self) -> int:
        return self.people.height

    @property
    def known(self) -> np.ndarray:
        """Who has positive evidence under their own name, as opposed to a pool's or a place's."""
        evidence, found = self.evidence, np.zeros(self.population, bool)
        sites, tests = evidence.sites, evidence.tests
        positive = np.zeros(len(sites.kind), bool)
        positive[tests.site[tests.positive]] = True
        found[sites.person[(positive & (sites.kind == Kind.PERSON))[sites.site]]] = True
        found[evidence.durations.person[evidence.durations.days > 0]] = True
        found[evidence.states.person[evidence.states.stage != Stage.SUSCEPTIBLE]] = True
        if evidence.cases is not None:
            found[evidence.cases.person] = True
        if self.assumptions.introductions.source is not None:
            found[self.assumptions.introductions.source] = True
        return found
