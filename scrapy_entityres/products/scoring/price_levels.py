"""A run shows how each shop's prices stand to the others', so that a gap is judged against what is usual there.

A wholesaler's prices may be a quarter of a marketplace's, and the gap may be wider on cheap goods than on dear ones.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.runtime.arrays import Array, sum_by

# Each estimate starts from a usual value, which weighs as much as this many matches.
_PRIOR_WEIGHT = 10
_TILT_PRIOR_WEIGHT = 60
_USUAL_LOG_GAP = -2.3
_LEAST_GAP = 0.01
# Each step moves the levels by gaps that are cut off at the next of these, which makes the result like a median.
_STEPS = (1.5, 1, 0.5, 0.3, 0.1, 0.1, 0.05)
_STEP_SIZE = 0.6
_MOST_FROM_CENTRE = 2.5


class PairPrices:
    """These are the prices of some pairs, as logarithms, and the first source of each side."""

    def __init__(self, catalogue: Catalogue, left: Array, right: Array) -> None:
        ours, theirs = catalogue.log_prices[left], catalogue.log_prices[right]
        our_money, their_money = catalogue.currencies[left], catalogue.currencies[right]
        is_comparable = (our_money == their_money) | (our_money == 0) | (their_money == 0)
        self.is_priced = ~np.isnan(ours + theirs) & is_comparable
        self.gap = np.where(self.is_priced, ours - theirs, 0)
        self.mean = np.where(self.is_priced, (ours + theirs) / 2, 0)
        sources = catalogue.sources
        self.sources = sources.values[sources.starts[left]], sources.values[sources.starts[right]]


@dataclass(frozen=True)
class PriceLevels:
    """The arrays have a number for each source."""

    levels: Array
    """How much dearer it is than the others at the `centre`, as a logarithm."""
    tilts: Array
    """How much that grows with the logarithm of the price."""
    log_gaps: Array
    """The usual `log_gaps` of its matches, once the levels are allowed for."""
    centre: float
    """The mean log price of the matches."""

    def gaps(self, prices: PairPrices) -> Array:
        """Give the logarithm of the ratio of each pair's prices once the levels are allowed for, or else 0."""
        ours, theirs = prices.sources
        tilt = (self.tilts[ours] - self.tilts[theirs]) * _from_centre(prices, self.centre)
        return prices.is_priced * (prices.gap - (self.levels[ours] - self.levels[theirs]) - tilt)

    def usual_log_gaps(self, prices: PairPrices) -> Array:
        return np.maximum(*(self.log_gaps[side] for side in prices.sources))

    def to_json(self, names: Sequence[str]) -> dict[str, Any]:
        rows = np.column_stack([self.levels, self.tilts, self.log_gaps]).tolist()
        return {"centre": self.centre, "sources": dict(zip(names, rows, strict=True))}


def known_levels(saved: Mapping[str, Any], names: Sequence[str]) -> PriceLevels:
    rows = [saved["sources"].get(name, (0, 0, _USUAL_LOG_GAP)) for name in names]
    levels, tilts, usual = np.array(rows, np.float32).reshape(-1, 3).T
    return PriceLevels(levels, tilts, usual, saved["centre"])


def learn_levels(prices: PairPrices, weights: Array, count: int) -> PriceLevels:
    """`weights` say how surely each pair is a match, and `count` is the number of sources."""
    weights = weights * prices.is_priced
    ours, theirs = prices.sources

    def total(values: Array, sign: int = 1) -> Array:
        return sum_by(ours, values * weights, count) + sign * sum_by(theirs, values * weights, count)

    centre = round(float((prices.mean * weights).sum(dtype=float) / max(weights.sum(dtype=float), 1e-6)), 3)
    distance = _from_centre(prices, centre)
    matches = total(np.ones_like(weights))
    spread = total(distance**2)
    levels, tilts = np.zeros((2, count), np.float32)
    for limit in _STEPS:
        pull = np.clip(PriceLevels(levels, tilts, levels, centre).gaps(prices), -limit, limit)
        towards_others = _PRIOR_WEIGHT / 2 * np.clip(levels, -limit, limit)
        levels += _STEP_SIZE * (total(pull, -1) - towards_others) / (matches + _PRIOR_WEIGHT)
        tilts += _STEP_SIZE * total(pull * distance, -1) / (spread + _TILT_PRIOR_WEIGHT)

    found = log_gaps(PriceLevels(levels, tilts, levels, centre).gaps(prices))
    overall = ((found * weights).sum(dtype=float) + _USUAL_LOG_GAP * _PRIOR_WEIGHT) / (
        weights.sum(dtype=float) + _PRIOR_WEIGHT
    )
    usual = (total(found) + np.float32(overall * _PRIOR_WEIGHT)) / (matches + _PRIOR_WEIGHT)
    return PriceLevels(levels.round(4), tilts.round(4), usual.round(4), centre)


def log_gaps(gaps: Array) -> Array:
    """A gap of 10% is as far from one of 1% as from one of 100%."""
    return np.log(np.abs(gaps) + _LEAST_GAP)


def _from_centre(prices: PairPrices, centre: float) -> Array:
    return np.clip(prices.mean - np.float32(centre), -_MOST_FROM_CENTRE, _MOST_FROM_CENTRE)
