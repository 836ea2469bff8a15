"""A run shows what its matches are like: how near their prices and their titles are, and what they may differ in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.products.conflicts import DIFFERENCES, differs_in
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.pairs import Pairs
from scrapy_entityres.products.scoring.price_levels import PairPrices, PriceLevels, known_levels, learn_levels
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.memory import stage

# Each estimate starts from a usual value, which weighs as much as this many matches.
_PRIOR_WEIGHT = 10
_USUAL_COSINE = 0.7
_USUAL_DIFFERENCE = 0.01


@dataclass(frozen=True)
class MatchStatistics:
    """These are means over the pairs that a run is sure of."""

    prices: PriceLevels
    cosine: float
    differences: Mapping[str, float]
    """The share that has each kind of difference."""

    def to_json(self, sources: Sequence[str]) -> dict[str, Any]:
        return vars(self) | {"prices": self.prices.to_json(sources)}


def known_matches(saved: Mapping[str, Any], sources: Sequence[str]) -> MatchStatistics:
    return MatchStatistics(known_levels(saved["prices"], sources), saved["cosine"], saved["differences"])


@stage
def learn_matches(catalogue: Catalogue, pairs: Pairs, votes: Array) -> MatchStatistics:
    weights = np.add(*votes.T) / 2
    voting = np.flatnonzero(weights > 0.02)
    weights = weights[voting]

    def mean(values: Array, usual: float) -> float:
        total = (values * weights).sum(dtype=float) + usual * _PRIOR_WEIGHT
        return round(float(total / (weights.sum(dtype=float) + _PRIOR_WEIGHT)), 5) or 1e-5

    prices = PairPrices(catalogue, pairs.left[voting], pairs.right[voting])
    differences = pairs.differences[voting]
    return MatchStatistics(
        learn_levels(prices, weights, len(catalogue.members.sources)),
        mean(pairs.column("gram_cosine", voting), _USUAL_COSINE),
        {kind: mean(differs_in(differences, kind), _USUAL_DIFFERENCE) for kind in DIFFERENCES},
    )
