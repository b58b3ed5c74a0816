"""The priors that stand for values that are omitted or marked "learn"."""

from epihindcast.model.assumptions import Accuracy, Chance, Days, Reporting

TRANSMISSION = Chance(0.05, 1.5)
UNLISTED = Chance(0.01, 1.5)
DEATH = Chance(0.005, 1.5)
SWABS = Accuracy(sensitivity=Chance(0.9, 0.8), specificity=Chance(0.99, 1.0))
ENVIRONMENT = Accuracy(sensitivity=Chance(0.7, 1.0), specificity=Chance(0.95, 1.0))
REPORTING = Reporting(reported=Chance(0.5, 1.5), onset_delay=(1 / 3, 1 / 3, 1 / 3), delay_strength=6.0)
LEARNED_SPREAD = 1.0
"""The least spread of a stage mean marked "learn"."""
IMMUNITY = Days(200, LEARNED_SPREAD)

SMALLEST_GROUP = 40
"""People are no likelier to be infected outside because a study of them is smaller than this."""
GENERATIONS_BEFORE = 3
"""How long before the first positive evidence a period starts."""
GENERATIONS_CLOSED = 15
"""A first guess at the length of a closed outbreak."""


def transmission_in_places(company: float, infectious_days: float, diluted: bool) -> Chance:
    """Centred on one further infection from each. A small place has the rate of any contact."""
    median = 1 / max(company * infectious_days, 2)
    return Chance(median if diluted else min(median, TRANSMISSION.median), TRANSMISSION.spread)


def stage(phases: int) -> Days:
    return Days(phases + 5, LEARNED_SPREAD)


def initial(population: int) -> Chance:
    return Chance(1 / max(population, SMALLEST_GROUP), 1.5)


def daily(population: int, days: int) -> Chance:
    return Chance(1 / (max(population, SMALLEST_GROUP) * days), 1.5)
