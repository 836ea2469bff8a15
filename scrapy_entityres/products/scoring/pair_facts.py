"""The rules around the model read these facts about pairs, which are in characters, counts and ratios."""

from typing import NamedTuple

import numpy as np

from scrapy_entityres.products.conflicts import differs_in
from scrapy_entityres.products.scoring.batch import Batch, UnsharedWords
from scrapy_entityres.products.scoring.features.title_words import LONGEST_CODE
from scrapy_entityres.products.scoring.words import WordClass
from scrapy_entityres.runtime.arrays import Array, sum_by

# Between shops of this many listings or fewer, rivals and word statistics say too little to overrule a word.
_SMALL_SHOP = 150
# A source that surely repeats this share of its listings is a pile of offers from many sellers.
_PILE = 0.15
# A shared model code of this many characters names the product.
_TELLING_CODE = 5
# A word is dispensable once this many matches have lacked it, and they are this share of its matches.
_DROPS = 2.5
_DROP_SHARE = 0.25
# So is one that this many matches swap for the other side's word.
_SWAPS = 1.5
# A word is a brand if this share of its listings start with it, or have it as their brand. That takes five or more.
_BRAND_SHARE = 0.7
# Neither counts if this share of the word's listings have a sibling in their own shop that lacks it.
_CONTRAST = 0.4


class Counts(NamedTuple):
    """These count some words of each pair's two titles."""

    by_side: Array

    @property
    def in_both(self) -> Array:
        return np.all(self.by_side > 0, axis=0)

    @property
    def in_either(self) -> Array:
        return np.any(self.by_side > 0, axis=0)

    @property
    def total(self) -> Array:
        return np.add(*self.by_side)


class PairFacts:
    """These are the facts about a batch of pairs.

    A word is telling if the other title lacks it, and the run gives no reason to think that it doesn't matter.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        column = batch.pairs.column
        self.has_small_shops = batch.larger_shop <= _SMALL_SHOP
        repeats = np.maximum(batch.shops.repeats[batch.pairs.left], batch.shops.repeats[batch.pairs.right]) ** 2
        self.is_in_a_pile = batch.same_source & (repeats >= _PILE) & ~self.has_small_shops
        """Both offers are of one source, which lists many products several times and in many wordings."""
        self.price_ratio = np.where(batch.prices.is_priced, np.exp(batch.level_gap), np.nan)
        """The dearer price by the cheaper, at equal price levels. Without two it is NaN, and compares as false."""
        self.plain_price_gap = np.abs(batch.prices.gap) * batch.prices.is_priced
        """The log of the dearer price by the cheaper as they are written, or 0 without two."""
        self.same_ends = column("same_ends")
        """The share of the shorter title that is the start or the end of both."""

        self.shared_code_length = _characters(column("shared_code_length"))
        self.shares_code = self.shared_code_length >= _TELLING_CODE
        self.same_scheme_length = _characters(
            np.minimum(column("short_code_same_scheme"), column("long_code_same_scheme"))
        )
        """The length of two codes of the same shape, of which each title has one."""
        self.codes_share_start = column("short_code_same_start") + column("long_code_same_start") > 0
        self.swaps_one_long_number = (column("swapped_digits") >= 1) & (column("swapped_numbers") < 1)
        """Each title has one number of its own, of four digits or more."""

        words = batch.unshared
        in_small_shops = self.has_small_shops[words.side // 2]
        is_missing = words.traits["near"] == 0
        is_mark = _is_mark(words, in_small_shops)
        is_telling = is_missing & ~words.is_generic & ~_is_dispensable(words, in_small_shops, is_mark)
        is_code = words.classes == WordClass.CODE
        # In a script without spaces, a word is compared as several pairs of characters.
        weight = np.where(words.is_unspaced & in_small_shops, 0.25, 1)

        def count(chosen: Array) -> Counts:
            return Counts(sum_by(words.side, weight * chosen, 2 * len(batch.pairs)).reshape(-1, 2).T)

        self.missing = count(is_missing)
        self.most_missing = np.maximum(*self.missing.by_side)
        self.marks = count(is_telling & is_mark)
        """The telling words that are a letter or two, a number, or a tier or an edition."""
        self.codes = count(is_telling & is_code)
        self.like_codes = count(is_telling & is_code & (words.traits["likeness"] >= 0.5))
        """The telling codes that have half of their characters in common with a word of the other title."""
        self.names = count(is_telling & ~is_code & (words.classes != WordClass.QUANTITY))
        """The telling words that are neither codes nor quantities."""
        is_word = words.classes == WordClass.WORD
        self.names_in_place = count(
            is_telling & is_word & (words.traits["in_place"] > 0) & (words.traits["position"] > 0)
        )
        """The telling plain words that stand where the other title has a word of its own."""
        self.house_brands = count(is_missing & is_word & words.is_foreign & (words.brand_share >= _BRAND_SHARE))
        """The missing words that are brands, and that the other shop never writes."""

    def differs_in(self, kind: str) -> Array:
        return differs_in(self._batch.pairs.differences, kind)

    def share_of_matches_with(self, kind: str) -> float:
        """Give the share of the run's matches that have a kind of difference."""
        return self._batch.statistics.matches.differences[kind]


def _characters(feature: Array) -> Array:
    return np.round(feature * LONGEST_CODE)


def _is_mark(words: UnsharedWords, in_small_shops: Array) -> Array:
    is_short_word = (words.classes == WordClass.WORD) & ~words.is_unspaced & (words.lengths <= 2)
    is_attribute = (words.classes == WordClass.ATTRIBUTE) & in_small_shops
    return (words.classes == WordClass.LETTER) | (words.classes == WordClass.NUMBER) | is_short_word | is_attribute


def _is_dispensable(words: UnsharedWords, in_small_shops: Array, is_mark: Array) -> Array:
    is_dropped = (words.times_dropped >= _DROPS) & (words.drop_rate >= _DROP_SHARE)
    is_swapped = words.times_swapped >= _SWAPS
    is_plain = (words.classes == WordClass.WORD) & ~is_mark
    return (is_dropped | is_swapped) & (words.contrast < _CONTRAST) & (is_plain | ~in_small_shops)
