"""Fellegi-Sunter weights, estimated without labels.

For each field and level of agreement, `u` is its share among pairs drawn at random, and `m` its share among matches,
by expectation maximisation over the candidates. Both start from priors, which are all that a few records leave.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scrapy_entityres.arrays import Array
from scrapy_entityres.scoring.network import probability

_CUTS = (0.5, 0.65, 0.8, 0.92, 0.999)
_MISSING = len(_CUTS) + 1
_PRIOR_M = np.array([0.03, 0.03, 0.07, 0.12, 0.15, 0.6])
_PRIOR_U = np.array([0.85, 0.1, 0.03, 0.008, 0.002, 0.01])
_PRIOR_PAIRS = 50
_ROUNDS = 12


def levels(similarities: Array) -> Array:
    return np.where(np.isnan(similarities), _MISSING, np.digitize(similarities, _CUTS)).astype(np.int8)


def estimate(
    fields: Sequence[str], seen: Array, is_inside: Array, by_chance: Array, size: int, weigh: Callable[[Array], Array]
) -> dict[str, Any]:
    """`seen` and `by_chance` have a row of levels for each field. `is_inside` marks the pairs from one source.

    `weigh` lowers the log odds of the pairs that have better rivals, which would otherwise pass for matches.
    """
    u = np.array([_shares(row, None, _PRIOR_U, 10 * _PRIOR_PAIRS) for row in by_chance]).reshape(-1, _MISSING)
    m, start = np.tile(_PRIOR_M, (len(fields), 1)), -np.log(size + 10.0)
    learned: dict[str, Any] = {"prior": [start, start]}
    for _ in range(_ROUNDS):
        # More agreement is never worse evidence.
        weights = np.column_stack([np.maximum.accumulate(np.log(m / u), axis=1), np.zeros(len(fields))])
        learned["weights"] = dict(zip(fields, weights.round(3).tolist(), strict=True))
        chance = probability(weigh(log_odds(learned, fields, seen, is_inside)))
        m = np.array([_shares(row, chance, _PRIOR_M, _PRIOR_PAIRS) for row in seen]).reshape(-1, _MISSING)
        found = np.array([chance[~is_inside].sum(), chance[is_inside].sum()])
        # At most about one match for each record, or a crowd of look-alikes would vouch for itself.
        learned["prior"] = (start + np.log(np.minimum((found + 5) / (size / 2 + 5), 1))).round(3).tolist()
    return learned


def log_odds(learned: dict[str, Any], fields: Sequence[str], seen: Array, is_inside: Array) -> Array:
    odds: Array = np.array(learned["prior"])[is_inside.astype(int)]
    for name, row in zip(fields, seen, strict=True):
        if name in learned["weights"]:
            odds = odds + np.array(learned["weights"][name])[row]
    return odds


def _shares(row: Array, weights: Array | None, prior: Array, strength: float) -> Array:
    counts = np.bincount(row, weights, _MISSING + 1)[:_MISSING] + prior * strength
    shares: Array = counts / counts.sum()
    return shares
