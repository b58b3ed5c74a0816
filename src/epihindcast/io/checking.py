"""What `check` says of a study before it is run."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from epihindcast.errors import InputError
from epihindcast.io.ledger import Account, Ledger
from epihindcast.io.read import read
from epihindcast.model.study import Study

# Fitted by eye to docs/benchmarks.md. The time can be out by a factor of five, as the sweeps vary.
FIXED_SECONDS, SECONDS_A_PERSON_DAY, SECONDS_A_ROW = 1, 2e-8, 1.5e-8
SWEEPS, SWEEPS_TO_LEARN_STAGES = 400, 4000
FIXED_BYTES, BYTES_A_PERSON_DAY, BYTES_A_ROW = 350e6, 25, 150


@dataclass(frozen=True)
class Check:
    study: Study | None
    """None where there are problems."""
    accounts: list[Account]
    problems: list[InputError]
    notes: list[str]

    @property
    def seconds(self) -> float | None:
        """Roughly how long the posterior takes on two cores."""
        if self.study is None:
            return None
        sweeps = SWEEPS if self.study.assumptions.disease.infectious_days.exact else SWEEPS_TO_LEARN_STAGES
        return FIXED_SECONDS + sweeps * _cost(self.study, SECONDS_A_PERSON_DAY, SECONDS_A_ROW)

    @property
    def memory(self) -> float | None:
        """Roughly how many bytes it needs."""
        return (
            None if self.study is None else FIXED_BYTES + _cost(self.study, BYTES_A_PERSON_DAY, BYTES_A_ROW)
        )


def _cost(study: Study, a_person_day: float, a_row: float) -> float:
    rows = len(study.network.contacts) + len(study.network.stays)
    return a_person_day * study.population * study.period.days + a_row * rows


def check(path: str | PathLike[str] | None = None, /, **overrides: Any) -> Check:
    """Read a study as `load` does; but account for every row, and list every problem instead of raising."""
    ledger = Ledger()
    return Check(read(path, overrides, ledger), ledger.accounts, ledger.problems, ledger.notes)
