"""These functions convert between probabilities and log odds."""

from typing import NamedTuple

import numpy as np

from scrapy_entityres.runtime.arrays import Array

Features = dict[str, Array]


def probability(log_odds: Array) -> Array:
    chance: Array = 1 / (1 + np.exp(-np.clip(log_odds, -20, 20)))
    return chance


def log_odds(chance: Array) -> Array:
    chance = np.clip(chance, 1e-6, 1 - 1e-6)
    odds: Array = np.log(chance / (1 - chance))
    return odds


class Scores(NamedTuple):
    """The probability that each pair of listings is one thing."""

    left: Array
    right: Array
    values: Array
    held: Array
    """True for a pair that is left for review whatever its score."""
