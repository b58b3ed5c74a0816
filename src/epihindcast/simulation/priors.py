"""One draw from every prior."""

from dataclasses import replace
from math import inf

import numpy as np

from epihindcast.model.assumptions import WORST_ACCURACY, Accuracy, Assumptions, Reporting


def draw_assumptions(given: Assumptions, rng: np.random.Generator) -> Assumptions:
    disease, start = given.disease, given.introductions
    return replace(
        given,
        disease=replace(
            disease,
            transmission=tuple(chance.draw(rng) for chance in disease.transmission),
            latent_days=disease.latent_days.draw(rng, disease.phases),
            infectious_days=disease.infectious_days.draw(rng, disease.phases),
            shedding_days=disease.shedding_days.draw(rng, disease.phases),
            immunity_days=disease.immunity_days.draw(rng, 1),
            death=disease.death.draw(rng),
        ),
        introductions=replace(
            start,
            initial=start.initial.draw(rng),
            daily=start.daily.draw(rng),
            unlisted=start.unlisted.draw(rng),
        ),
        swabs=_accuracy(given.swabs, rng),
        environment=_accuracy(given.environment, rng),
        reporting=_reporting(given.reporting, rng),
    )


def _accuracy(given: Accuracy, rng: np.random.Generator) -> Accuracy:
    return Accuracy(given.sensitivity.draw(rng, WORST_ACCURACY), given.specificity.draw(rng, WORST_ACCURACY))


def _reporting(given: Reporting, rng: np.random.Generator) -> Reporting:
    delay = given.onset_delay
    if given.delay_strength < inf:
        delay = tuple(rng.dirichlet(given.delay_strength * np.array(delay)).tolist())
    return Reporting(given.reported.draw(rng), delay)
