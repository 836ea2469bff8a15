"""A run shows which words its shops drop or swap freely, and which ones tell products apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.pairs import Pairs
from scrapy_entityres.products.scoring.words import Words
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import (
    Array,
    Ragged,
    compacted,
    distinct,
    look_up,
    max_by,
    numbered,
    pack,
    pair_codes,
    spans,
    sum_by,
    unpack,
)
from scrapy_entityres.runtime.memory import in_slices, stage

_PRIOR_WEIGHT = 2.0
_PRIOR_DROPPED = 0.35
# Only a pair with at most this many unshared words on each side shows which word stands for which.
_MOST_SWAPPED = 3
_MOST_SWAPS = 5000
_COLUMNS = 5
# A word starts from this many imagined listings in which it is no brand.
_BRAND_PRIOR = 2


@dataclass(frozen=True)
class WordStatistics:
    """The first five fields have a number for each word."""

    seen: Array
    """How often a listing with the word had a match."""
    dropped: Array
    """How often that match lacked the word."""
    contrasted: Array
    """The share of its listings that have a sibling: one of the same shop, with little but this word changed."""
    brand_share: Array
    """The share of its listings that start with it, or that have it as their brand."""
    used_by: Array
    """The bits of the sources that use it."""
    swaps: Array
    """The sorted codes of the pairs of words that stand for each other in several matches."""
    swap_counts: Array

    def by_word(self) -> Array:
        estimates = np.column_stack([self.seen, self.dropped, self.contrasted, self.brand_share]).astype(np.float64)
        return np.column_stack([estimates.round(3), self.used_by.astype(np.float64)])

    def swaps_to_json(self, spellings: Array) -> list[list[Any]]:
        one, other = (spellings[side].tolist() for side in unpack(self.swaps))
        return [list(row) for row in zip(one, other, self.swap_counts.astype(float).round(2).tolist(), strict=True)]

    def drops(self, words: Array, own_votes: Array) -> tuple[Array, Array]:
        """Give how many matches lack each word on one side, and what share of its matches, less a pair's own vote."""
        seen = np.maximum(self.seen[words] - own_votes, 0)
        dropped = np.maximum(self.dropped[words] - own_votes, 0)
        return dropped, np.minimum((dropped + _PRIOR_DROPPED * _PRIOR_WEIGHT) / (seen + _PRIOR_WEIGHT), 1)

    def times_swapped(self, unshared: Ragged, votes: Array) -> Array:
        """Give how many other matches swap each unshared word for one of the other side's."""
        words = unshared.values
        ours, theirs, share = possible_swaps(unshared)
        counts = look_up(self.swaps, self.swap_counts, pair_codes(words[ours], words[theirs]))
        own_votes = np.minimum(*votes.T)[unshared.owners[ours] // 2] * share
        return max_by(np.append(ours, theirs), np.tile(np.maximum(counts - own_votes, 0), 2), len(words))


def known_words(by_word: Array, swaps: Sequence[Sequence[Any]], words: Words, used_by: Array) -> WordStatistics:
    """Read what a full resolve stored. `used_by` is what these listings themselves show."""
    number = {word: place for place, word in enumerate(words.spellings.tolist())}
    rows = [(number[a], number[b], count) for a, b, count in swaps if a in number and b in number]
    one, other, counts = np.array(rows).reshape(-1, 3).T
    codes = pair_codes(one.astype(np.int32), other.astype(np.int32))
    order = np.argsort(codes)
    # Where every word is newer than the last full resolve, the store gives no columns.
    *estimates, users = np.pad(by_word, ((0, 0), (0, _COLUMNS - by_word.shape[1]))).T
    seen, dropped, contrasted, brand_share = np.array(estimates, np.float32)
    return WordStatistics(
        seen, dropped, contrasted, brand_share, users.astype(np.int64) | used_by, codes[order], counts[order]
    )


@stage
def learn_words(
    catalogue: Catalogue, words: Words, pairs: Pairs, votes: Array, same_source: Array, used_by: Array
) -> WordStatistics:
    by_listing = sum_by(pairs.left, votes[:, 0], len(words.rows)) + sum_by(pairs.right, votes[:, 1], len(words.rows))
    dropped = np.zeros(len(words.weights))
    fewest, most = np.empty((2, len(pairs)), np.int16)
    for rows in in_slices(len(pairs), batch_sizes.VALUES):
        unshared = pairs.unshared.span(slice(2 * rows.start, 2 * rows.stop))
        counts = unshared.lengths
        dropped += np.bincount(unshared.values, np.repeat(votes[rows].ravel(), counts), len(dropped))
        fewest[rows] = np.minimum(counts[::2], counts[1::2])
        most[rows] = np.maximum(counts[::2], counts[1::2])
    contrasted = _contrasts(words, pairs, np.flatnonzero(same_source & (fewest >= 1) & (most <= 2)))
    swaps = _swaps(pairs, votes, (fewest >= 1) & (most <= _MOST_SWAPPED))
    brand_share = _brand_shares(catalogue, words)
    return WordStatistics(words.sums(by_listing), dropped.astype(np.float32), contrasted, brand_share, used_by, *swaps)


def _brand_shares(catalogue: Catalogue, words: Words) -> Array:
    """A listing's brand is the first word of its brand field or, where it has none, of its title."""
    rows = words.rows
    brands = np.where(rows.lengths > 0, np.append(rows.values, [-1])[rows.starts[:-1]], -1)
    fields, names = numbered([each.brand for each in catalogue.details])
    first_words = [next(iter(catalogue.details_parser.field[name].words), "") for name in names]
    if wanted := set(first_words) - {""}:
        number = {word: place for place, word in enumerate(words.spellings.tolist()) if word in wanted}
        stated = np.array([number.get(word, -1) for word in first_words])[fields]
        brands = np.where(stated < 0, brands, stated)
    counts = np.minimum(sum_by(brands[brands >= 0], None, len(words.weights)), words.document_frequency)
    return (counts / (words.document_frequency + _BRAND_PRIOR)).astype(np.float32)


def _contrasts(words: Words, pairs: Pairs, siblings: Array) -> Array:
    """Give the share of each word's listings that it tells apart from the other side of one of these pairs."""
    side, place = pairs.word_places(siblings)
    listings = np.column_stack([pairs.left[siblings], pairs.right[siblings]]).ravel()[side]
    contrasts = unpack(distinct(pack(listings, pairs.unshared.values[place])))[1]
    return sum_by(contrasts, None, len(words.weights)) / (words.document_frequency + 1)


def _swaps(pairs: Pairs, votes: Array, may_swap: Array) -> tuple[Array, Array]:
    """Give the codes of the pairs of words that several matches swap, and how many do."""
    least_vote = np.minimum(*votes.T)
    voting = np.flatnonzero((least_vote > 0.02) & may_swap)
    unshared = pairs.unshared.select(np.column_stack([2 * voting, 2 * voting + 1]).ravel())
    ours, theirs, share = possible_swaps(unshared)
    swaps, swap = compacted(pair_codes(unshared.values[ours], unshared.values[theirs]))
    totals = sum_by(swap, least_vote[voting][unshared.owners[ours] // 2] * share, len(swaps)).round(2)
    count = min(_MOST_SWAPS, int((totals > 1).sum()))
    kept = np.sort(np.argsort(-totals, kind="stable")[:count])
    return swaps[kept], totals[kept]


def word_votes(pairs: Pairs, chance: Array, listings: int, least: float) -> Array:
    """Give how much each pair counts for each of its sides. A listing has one vote, however many matches it has.

    It casts the whole vote once the squares of its pairs' chances add up to `least`.
    """
    sure = chance**2
    total = np.maximum(sum_by(pairs.left, sure, listings) + sum_by(pairs.right, sure, listings), least)
    return np.column_stack([sure / total[pairs.left], sure / total[pairs.right]])


def possible_swaps(unshared: Ragged) -> tuple[Array, Array, Array]:
    """Pair each word that only the left side has with each that only the right has, and give each a share of a vote."""
    counts = unshared.lengths.reshape(-1, 2)
    fewest = np.minimum(*counts.T)
    chosen = np.flatnonzero((np.maximum(*counts.T) <= _MOST_SWAPPED) & (fewest > 0))
    pair, ours = unshared.gather(2 * chosen)
    pair = chosen[pair]
    entry, theirs = spans(unshared.starts[2 * pair + 1], counts[pair, 1])
    return ours[entry], theirs, 1 / fewest[pair[entry]]
