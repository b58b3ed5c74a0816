"""What `check` says of a study before it is run."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from epihindcast.errors import InputError
from epihindcast.io.ledger import Account, Ledger
from epihindcast.io.read import read
from epihindcast.model.network import EVERY_DAY
from epihindcast.model.study import Study

FIXED_SECONDS, SECONDS_A_PERSON_DAY, SECONDS_A_CONTACT_DAY = 0.5, 2e-5, 3e-6
FIXED_BYTES, BYTES_A_PERSON_DAY, BYTES_A_CONTACT = 300e6, 120, 250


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
        days, network = self.study.period.days, self.study.network
        lasting = int((network.contacts.day == EVERY_DAY).sum())
        meetings = (
            len(network.contacts)
            + lasting * (days - 1)
            + int((network.stays.last - network.stays.first).sum())
        )
        return (
            FIXED_SECONDS
            + SECONDS_A_PERSON_DAY * self.study.population * days
            + SECONDS_A_CONTACT_DAY * meetings
        )

    @property
    def memory(self) -> float | None:
        """Roughly how many bytes it needs."""
        if self.study is None:
            return None
        person_days, network = self.study.population * self.study.period.days, self.study.network
        rows = len(network.contacts) + len(network.stays)
        return FIXED_BYTES + BYTES_A_PERSON_DAY * person_days + BYTES_A_CONTACT * rows


def check(path: str | PathLike[str] | None = None, /, **overrides: Any) -> Check:
    """Read a study as `load` does; but account for every row, and list every problem instead of raising."""
    ledger = Ledger()
    return Check(read(path, overrides, ledger), ledger.accounts, ledger.problems, ledger.notes)
