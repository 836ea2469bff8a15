"""This module estimates Fellegi-Sunter weights without labels.

For each field and level of agreement, `u` is its share among pairs drawn at random, and `m` its share among matches,
by expectation maximisation over the candidates. Both start from priors, which are all that a few records leave.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from scrapy_entityres.matching.scoring.odds import probability
from scrapy_entityres.runtime.arrays import Array

_CUTS = (0.5, 0.65, 0.8, 0.92, 0.999)
_MISSING = len(_CUTS) + 1
_PRIOR_M = np.array([0.03, 0.03, 0.07, 0.12, 0.15, 0.6])
_PRIOR_U = np.array([0.85, 0.1, 0.03, 0.008, 0.002, 0.01])
_PRIOR_PAIRS = 50
_ROUNDS = 12


def levels(similarities: Array) -> Array:
    return np.where(np.isnan(similarities), _MISSING, np.digitize(similarities, _CUTS)).astype(np.int8)


def estimate(
    fields: Sequence[str],
    seen: Array,
    is_inside: Array,
    by_chance: Array,
    size: int,
    first_guess: Array,
    weigh: Callable[[Array], Array],
) -> dict[str, Any]:
    """`seen` and `by_chance` have a row of levels for each field. `is_inside` marks the pairs from one source.

    `first_guess` holds log odds. `weigh` lowers those of the pairs that would otherwise pass for matches.
    """
    u = np.array([_shares(row, None, _PRIOR_U, 10 * _PRIOR_PAIRS) for row in by_chance]).reshape(-1, _MISSING)
    odds, learned = first_guess, dict[str, Any]()
    for _ in range(_ROUNDS):
        chance = probability(weigh(odds))
        m = np.array([_shares(row, chance, _PRIOR_M, _PRIOR_PAIRS) for row in seen]).reshape(-1, _MISSING)
        learned["weights"] = {name: [*_weights(*each), 0.0] for name, *each in zip(fields, m, u, strict=True)}
        found = np.array([chance[~is_inside].sum(), chance[is_inside].sum()])
        # At most about one match for each record, or a crowd of look-alikes would vouch for itself.
        learned["prior"] = np.log(np.minimum((found + 5) / (size / 2 + 5), 1) / (size + 10)).round(3).tolist()
        odds = log_odds(learned, fields, seen, is_inside)
    return learned


def log_odds(learned: dict[str, Any], fields: Sequence[str], seen: Array, is_inside: Array) -> Array:
    odds: Array = np.array(learned["prior"])[is_inside.astype(int)]
    for name, row in zip(fields, seen, strict=True):
        if name in learned["weights"]:
            odds = odds + np.array(learned["weights"][name])[row]
    return odds


def _weights(m: Array, u: Array) -> list[float]:
    """Less agreement is never better evidence, so levels that would make it so are pooled."""
    ratios = isotonic_regression(m / u, weights=u).x
    return list(np.log(ratios).round(3).tolist())


def _shares(row: Array, weights: Array | None, prior: Array, strength: float) -> Array:
    counts = np.bincount(row, weights, _MISSING + 1)[:_MISSING] + prior * strength
    shares: Array = counts / counts.sum()
    return shares
