"""Who could infect whom, and when. People, places and settings are indices."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

EVERY_DAY = -1
OWN_RATE = -1
CERTAIN = 40.0
"""The hazard that stands for a chance of 1: exp(-40) is below what a float can add to 1."""


def hazard_of(chance: np.ndarray | float) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.minimum(-np.log1p(-np.asarray(chance, float)), CERTAIN)


def no_rows(dtype: type = np.int32) -> np.ndarray:
    """The default of a column."""
    return field(default_factory=lambda: np.empty(0, dtype))


@dataclass(frozen=True)
class Contacts:
    """One row a contact. Rows for the same pair and day add their hazards."""

    a: np.ndarray = no_rows()
    b: np.ndarray = no_rows()
    day: np.ndarray = no_rows()
    """Within the period, or `EVERY_DAY`."""
    weight: np.ndarray = no_rows(float)
    """Multiplies the hazard of the setting."""
    setting: np.ndarray = no_rows()
    """`OWN_RATE` where the contact has its own probability: `weight` is then its hazard."""
    directed: np.ndarray = no_rows(bool)
    """Only a can infect b."""

    def __len__(self) -> int:
        return len(self.a)


@dataclass(frozen=True)
class Stays:
    """People who share a place and setting on a day are all in contact.

    One person's stays in one place and setting never overlap.
    """

    person: np.ndarray = no_rows()
    place: np.ndarray = no_rows()
    first: np.ndarray = no_rows()
    last: np.ndarray = no_rows()
    """Included, and within the period."""
    setting: np.ndarray = no_rows()

    def __len__(self) -> int:
        return len(self.person)


@dataclass(frozen=True)
class Network:
    contacts: Contacts = field(default_factory=Contacts)
    stays: Stays = field(default_factory=Stays)
    settings: tuple[str, ...] = ("all",)
    """The name of each setting."""
    places: tuple[str, ...] = ()
    diluted: tuple[bool, ...] = (False,)
    """For each setting, whether a shared place's weight of 1 is divided by the number present."""

    @cached_property
    def company(self) -> np.ndarray:
        """In each setting, how many others share a place with someone, on their average day there."""
        stays, settings = self.stays, len(self.settings)
        room = (stays.place.astype(np.int64) * settings + stays.setting) << 16
        moments, index = np.unique(np.r_[room + stays.first, room + stays.last + 1], return_inverse=True)
        present = np.bincount(index, np.repeat([1, -1], len(stays))).cumsum()[:-1]
        setting, spent = (moments[:-1] >> 16) % settings, present * np.diff(moments)
        met = np.bincount(setting, spent * (present - 1), settings)
        return met / np.bincount(setting, spent, settings).clip(1)

    @property
    def company_weight(self) -> np.ndarray:
        return self.company / np.where(self.diluted, self.company + 1, 1)
