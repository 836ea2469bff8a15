"""A run shows what its matches are like: how near their prices and their titles are, and what they may differ in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.products.conflicts import DIFFERENCES, differs_in
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.pairs import Pairs
from scrapy_entityres.runtime.arrays import Array, sum_by
from scrapy_entityres.runtime.memory import stage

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


def known_matches(saved: Mapping[str, Any], sources: Sequence[str]) -> MatchStatistics:
    levels = np.array([saved["price_levels"].get(name, 0) for name in sources], np.float32)
    return MatchStatistics(levels, saved["log_gap"], saved["cosine"], saved["differences"])


@stage
def learn_matches(catalogue: Catalogue, pairs: Pairs, votes: Array) -> MatchStatistics:
    weights = np.add(*votes.T) / 2
    voting = np.flatnonzero(weights > 0.02)
    weights = weights[voting]

    def mean(values: Array, usual: float, counted: Array | bool = True) -> float:
        total = (values * weights * counted).sum(dtype=float) + usual * _PRIOR_WEIGHT
        return round(float(total / ((weights * counted).sum(dtype=float) + _PRIOR_WEIGHT)), 5) or 1e-5

    prices = _Prices(catalogue, pairs, voting)
    levels = _price_levels(prices, weights, len(catalogue.members.sources))
    differences = pairs.differences[voting]
    return MatchStatistics(
        levels.round(4),
        mean(log_gaps(prices.gaps(levels)), _USUAL_LOG_GAP, prices.is_priced),
        mean(pairs.column("gram_cosine", voting), _USUAL_COSINE),
        {kind: mean(differs_in(differences, kind), _USUAL_DIFFERENCE) for kind in DIFFERENCES},
    )


def level_gaps(catalogue: Catalogue, pairs: Pairs, levels: Array) -> Array:
    """Give the logarithm of the ratio of each pair's prices once the shops' levels are allowed for, or else 0."""
    return _Prices(catalogue, pairs).gaps(levels)


def log_gaps(gaps: Array) -> Array:
    """A gap of 10% is as far from one of 1% as from one of 100%."""
    return np.log(np.abs(gaps) + _LEAST_GAP)


class _Prices:
    """These are the log prices and the sources of some pairs' left listings, and then of their right ones."""

    def __init__(self, catalogue: Catalogue, pairs: Pairs, rows: Array | slice = slice(None)) -> None:
        listings = np.append(pairs.left[rows], pairs.right[rows])
        self._log_prices = catalogue.log_prices[listings]
        self.sources = catalogue.sources.values[catalogue.sources.starts[listings]]
        self.is_priced = pairs.column("priced", rows) > 0

    def gaps(self, levels: Array) -> Array:
        ours, theirs = np.split(self._log_prices - levels[self.sources], 2)
        return np.where(self.is_priced, ours - theirs, 0)


def _price_levels(prices: _Prices, weights: Array, count: int) -> Array:
    """Move each source's level towards its matches' prices, in steps. Clipping the gaps makes it like a median."""
    levels = np.zeros(count, np.float32)
    totals = sum_by(prices.sources, np.tile(weights * prices.is_priced, 2), count) + _PRIOR_WEIGHT
    for limit in (1, 0.5, 0.3, 0.1, 0.1, 0.05):
        pull = np.clip(prices.gaps(levels), -limit, limit) * weights
        levels += 0.6 * sum_by(prices.sources, np.append(pull, -pull), count) / totals
    return levels
