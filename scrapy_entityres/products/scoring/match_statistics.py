"""A run shows what its matches are like: how near their prices and their titles are, and what they may differ in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.products.conflicts import bit_features
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.pairs import Pairs
from scrapy_entityres.runtime.arrays import Array, sum_by

# Each estimate starts from a usual value, which weighs as much as this many matches.
_PRIOR_WEIGHT = 10
_USUAL_LOG_GAP = -2.3
_USUAL_COSINE = 0.7
_USUAL_DIFFERENCE = 0.01
_LEAST_GAP = 0.01


@dataclass(frozen=True)
class MatchStatistics:
    """These are means over the pairs that a run is sure of."""

    price_levels: Array
    """For each source, how much dearer it is than the others, as a logarithm."""
    log_gap: float
    """The logarithm of the gap between two prices, once the levels are allowed for."""
    cosine: float
    differences: Mapping[str, float]
    """The share that has each kind of difference."""

    def to_json(self, sources: Sequence[str]) -> dict[str, Any]:
        return vars(self) | {"price_levels": dict(zip(sources, self.price_levels.tolist(), strict=True))}

    def features(self, catalogue: Catalogue, pairs: Pairs) -> Features:
        prices, sources, is_priced = _prices(catalogue, pairs)
        gap = _gaps(prices, is_priced, self.price_levels[sources])
        differences = bit_features(pairs.differences)
        # The rarer a kind of difference is among matches, the more it says.
        surprises = [has * np.float32(-np.log(self.differences[name]) / 4) for name, has in differences.items()]
        return differences | {
            "difference_surprise": np.max(surprises, axis=0),
            "price_surprise": is_priced * (np.log(np.abs(gap) + _LEAST_GAP) - self.log_gap) / 2,
            "level_gap": is_priced * np.log(np.abs(gap) + _LEAST_GAP) / -3,
            "cosine_above_usual": 2 * (pairs.column("gram_cosine") - self.cosine),
        }


def known_matches(saved: Mapping[str, Any], sources: Sequence[str]) -> MatchStatistics:
    levels = np.array([saved["price_levels"].get(name, 0) for name in sources], np.float32)
    return MatchStatistics(levels, saved["log_gap"], saved["cosine"], saved["differences"])


def learn_matches(catalogue: Catalogue, pairs: Pairs, votes: Array) -> MatchStatistics:
    weights = np.add(*votes.T) / 2
    voting = np.flatnonzero(weights > 0.02)
    weights, cosines = weights[voting], pairs.column("gram_cosine", voting)

    def mean(values: Array, usual: float, counted: Array | bool = True) -> float:
        total = (values * weights * counted).sum(dtype=float) + usual * _PRIOR_WEIGHT
        return round(float(total / ((weights * counted).sum(dtype=float) + _PRIOR_WEIGHT)), 5) or 1e-5

    levels = np.zeros(len(catalogue.members.sources), np.float32)
    prices, sources, is_priced = _prices(catalogue, pairs, voting)
    counts = sum_by(sources, np.tile(weights * is_priced, 2), len(levels)) + _PRIOR_WEIGHT
    for limit in (1, 0.5, 0.3, 0.1, 0.1, 0.05):  # Clipping the gaps makes the result like a median.
        pull = np.clip(_gaps(prices, is_priced, levels[sources]), -limit, limit) * weights
        levels += 0.6 * sum_by(sources, np.append(pull, -pull), len(levels)) / counts
    gap = _gaps(prices, is_priced, levels[sources])
    return MatchStatistics(
        levels.round(4),
        mean(np.log(np.abs(gap) + _LEAST_GAP), _USUAL_LOG_GAP, is_priced),
        mean(cosines, _USUAL_COSINE),
        {name: mean(has, _USUAL_DIFFERENCE) for name, has in bit_features(pairs.differences[voting]).items()},
    )


def _prices(catalogue: Catalogue, pairs: Pairs, rows: Array | slice = slice(None)) -> tuple[Array, Array, Array]:
    """Give the log prices and the sources of the left listings and then the right ones, and which pairs have prices."""
    listings, sources = np.append(pairs.left[rows], pairs.right[rows]), catalogue.sources
    return catalogue.log_prices[listings], sources.values[sources.starts[listings]], pairs.column("priced", rows) > 0


def _gaps(prices: Array, is_priced: Array, levels: Array) -> Array:
    ours, theirs = np.split(prices - levels, 2)
    return np.where(is_priced, ours - theirs, 0)
