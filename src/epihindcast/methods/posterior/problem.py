"""Turn a study into the sampler's arrays, and its numbers back into the user's."""

import numpy as np
from scipy.special import logit

from epihindcast.model.assumptions import WORST_ACCURACY, Chance
from epihindcast.model.evidence import UNKNOWN, Kind
from epihindcast.model.study import Study

from .factors import factors
from .kernels.layout import LEAVE_SHEDDING, NONE, WANING, Problem
from .meetings import meetings


def priors(study: Study) -> dict[str, Chance]:
    """Every number of the model as a chance, in the sampler's order, under its key in study.toml."""
    assumed = study.assumptions
    disease, introductions = assumed.disease, assumed.introductions
    rooted = introductions.single or introductions.source is not None
    rates = zip(study.network.settings, disease.transmission, strict=True)
    return {
        "disease.latent_days": disease.latent_days.leaving(disease.phases),
        "disease.infectious_days": disease.infectious_days.leaving(disease.phases),
        "disease.shedding_days": disease.shedding_days.leaving(disease.phases),
        "disease.immunity_days": disease.immunity_days.leaving(1),
        "disease.death": disease.death,
        "introductions.initial": Chance(0) if rooted else introductions.initial,
        "introductions.daily": introductions.daily,
        "cases.reported": Chance(0) if study.evidence.cases is None else assumed.reporting.reported,
        "tests.sensitivity": assumed.swabs.sensitivity,
        "tests.specificity": assumed.swabs.specificity,
        "tests.place_sensitivity": assumed.environment.sensitivity,
        "tests.place_specificity": assumed.environment.specificity,
        **{f"disease.transmission.{setting}": chance for setting, chance in rates},
        "introductions.unlisted": introductions.unlisted,
    }


def in_users_units(study: Study, numbers: np.ndarray) -> dict[str, np.ndarray]:
    """A sample of each learned number, from a sample of the sampler's chances."""
    phases, learned = study.assumptions.disease.phases, {}
    for number, (key, prior) in enumerate(priors(study).items()):
        if not prior.exact and _bears_on(study, key):
            chance = numbers[:, number]
            learned[key] = chance if number > WANING else (phases if number <= LEAVE_SHEDDING else 1) / chance
    return learned


def _bears_on(study: Study, key: str) -> bool:
    """Whether any row depends on this number."""
    tests, waning = study.evidence.tests, study.assumptions.disease.immunity_days.median < np.inf
    if key == "disease.shedding_days":
        return bool(waning or (tests.first != UNKNOWN).any() or len(study.evidence.states))
    if not key.startswith("tests."):
        return True
    of_place = study.evidence.sites.kind[tests.site] == Kind.PLACE
    unstated = np.isnan(getattr(tests, key.removeprefix("tests.").removeprefix("place_")))
    return bool((unstated & (of_place == key.startswith("tests.place_"))).any())


def pose(study: Study) -> Problem:
    assumed = study.assumptions
    disease, introductions, reporting = assumed.disease, assumed.introductions, assumed.reporting
    latent, shedding = (
        disease.phases * (days.median > 0) for days in (disease.latent_days, disease.shedding_days)
    )
    chances = priors(study)
    centre = logit([float(chance.median) for chance in chances.values()])
    spread = np.array([chance.spread * _bears_on(study, key) for key, chance in chances.items()], float)
    delay = np.array(reporting.onset_delay, float)
    uncertain_delay = study.evidence.cases is not None and reporting.delay_strength < np.inf
    return Problem(
        days=int(study.period.days),
        **meetings(study),
        **factors(study),
        phases=int(disease.phases),
        first_infectious=int(latent),
        first_shedding=int(latent + disease.phases),
        recovered=int(latent + disease.phases + shedding),
        single=bool(introductions.single or introductions.source is not None),
        source=NONE if introductions.source is None else int(introductions.source),
        centre=centre,
        spread=spread,
        lowest=np.where(
            [key.startswith("tests.") for key in chances], centre + WORST_ACCURACY * spread, -np.inf
        ),
        delay=delay,
        delay_prior=delay * reporting.delay_strength if uncertain_delay else delay[:0],
    )
