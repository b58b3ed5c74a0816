"""Priors for common diseases. docs/presets.md gives each number's source, or says that it is a judgement.

Someone exposed on day d is latent from day d + 1, so `latent_days` is one less than the published latent
period. No preset has waning or death: both are rare within one outbreak.
"""

from dataclasses import dataclass
from math import inf

from epihindcast.model.assumptions import Chance, Days


@dataclass(frozen=True)
class Preset:
    latent_days: Days
    infectious_days: Days
    shedding_days: Days
    phases: int
    onset_delay: tuple[float, ...]
    delay_strength: float
    immunity_days: Days = Days(inf)
    death: Chance = Chance(0)


PRESETS: dict[str, Preset] = {
    "covid-19": Preset(
        latent_days=Days(2.0, 0.6),
        infectious_days=Days(5.2, 0.4),
        shedding_days=Days(5.7, 0.5),
        phases=1,
        onset_delay=(0.38, 0.32, 0.17, 0.08, 0.03, 0.02),
        delay_strength=10,
    ),
    "influenza": Preset(
        latent_days=Days(0),
        infectious_days=Days(2.5, 0.5),
        shedding_days=Days(2.3, 0.6),
        phases=1,
        onset_delay=(0.55, 0.32, 0.1, 0.03),
        delay_strength=10,
    ),
    "norovirus": Preset(
        latent_days=Days(0),
        infectious_days=Days(3.0, 0.5),
        shedding_days=Days(24, 0.6),
        phases=1,
        onset_delay=(0.7, 0.25, 0.05),
        delay_strength=10,
    ),
    "measles": Preset(
        latent_days=Days(8.5, 0.5),
        infectious_days=Days(7.0, 0.7),
        shedding_days=Days(7.0, 1.0),
        phases=5,
        onset_delay=(0.2, 0.25, 0.2, 0.13, 0.1, 0.07, 0.05),
        delay_strength=7,
    ),
}
