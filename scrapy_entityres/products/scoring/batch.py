"""A batch is some pairs, with all that the run shows about them. The features and the sibling rules read it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.match_statistics import MatchStatistics
from scrapy_entityres.products.scoring.pairs import Pairs
from scrapy_entityres.products.scoring.price_levels import PairPrices
from scrapy_entityres.products.scoring.source_statistics import ListingShops, SourceStatistics
from scrapy_entityres.products.scoring.word_statistics import WordStatistics
from scrapy_entityres.products.scoring.words import Words
from scrapy_entityres.runtime.arrays import Array


class RunStatistics(NamedTuple):
    """This is all that a run shows beyond the rarity of its words."""

    sources: SourceStatistics
    words: WordStatistics
    matches: MatchStatistics


@dataclass(frozen=True)
class Batch:
    """The first four fields are the whole run's, and the others are of these pairs alone."""

    catalogue: Catalogue
    vocabulary: Words
    statistics: RunStatistics
    shops: ListingShops
    pairs: Pairs
    earlier_odds: Array
    same_source: Array
    votes: Array
    """How much each pair counted in the statistics, for each of its sides."""

    @cached_property
    def larger_shop(self) -> Array:
        """This is the number of listings in the larger of each pair's two shops."""
        return np.maximum(self.shops.size[self.pairs.left], self.shops.size[self.pairs.right])

    @cached_property
    def prices(self) -> PairPrices:
        return PairPrices(self.catalogue, self.pairs.left, self.pairs.right)

    @cached_property
    def level_gap(self) -> Array:
        """This is the size of the gap between the log prices, once the shops' levels are allowed for."""
        return np.abs(self.statistics.matches.prices.gaps(self.prices))

    @cached_property
    def unshared(self) -> "UnsharedWords":
        return UnsharedWords(self)


class UnsharedWords:
    """It has an entry for each word that only one side of a pair has. A pair's own votes don't count for it."""

    def __init__(self, batch: Batch) -> None:
        pairs, statistics = batch.pairs, batch.statistics.words
        self.vocabulary = vocabulary = batch.vocabulary
        self.word = word = pairs.unshared.values
        self.side = pairs.unshared.owners
        """Twice the pair's number, plus one for its right side."""
        self.traits = pairs.word_traits()
        self.classes = vocabulary.classes[word]
        self.lengths = vocabulary.lengths[word]
        self.is_generic = vocabulary.is_generic[word]
        self.is_unspaced = vocabulary.is_unspaced[word]

        other_listing = np.column_stack([pairs.right, pairs.left]).ravel()[self.side]
        self.is_foreign = statistics.used_by[word] & batch.shops.bits[other_listing] == 0
        self.other_shop_share = batch.shops.share[other_listing]

        self.times_dropped, self.drop_rate = statistics.drops(word, batch.votes.ravel()[self.side])
        self.times_swapped = statistics.times_swapped(pairs.unshared, batch.votes)
        self.contrast = statistics.contrasted[word]
        self.brand_share = statistics.brand_share[word]
