"""A run shows which words its shops drop or swap freely, and which ones tell products apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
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
    pack,
    pair_codes,
    spans,
    sum_by,
    unpack,
)
from scrapy_entityres.runtime.memory import in_slices

_PRIOR_WEIGHT = 2.0
_PRIOR_DROPPED = 0.35
# Only a pair with at most this many unshared words on each side shows which word stands for which.
_MOST_SWAPPED = 3
_MOST_SWAPS = 5000


@dataclass(frozen=True)
class WordStatistics:
    """The first four fields have a number for each word."""

    seen: Array
    """How often a listing with the word had a match."""
    dropped: Array
    """How often that match lacked the word."""
    contrasted: Array
    """The share of its listings that have a sibling: one of the same shop, with little but this word changed."""
    used_by: Array
    """The bits of the sources that use it."""
    swaps: Array
    """The sorted codes of the pairs of words that stand for each other in several matches."""
    swap_counts: Array

    def by_word(self) -> Array:
        return np.column_stack([self.seen, self.dropped, self.contrasted, self.used_by.astype(np.float64)])

    def swaps_to_json(self, spellings: Array) -> list[list[Any]]:
        one, other = (spellings[side].tolist() for side in unpack(self.swaps))
        return [list(row) for row in zip(one, other, self.swap_counts.astype(float).round(2).tolist(), strict=True)]

    def features(self, pairs: Pairs, votes: Array) -> Features:
        """Describe each unshared word of the pairs. A pair's own `votes` don't count for it."""
        word, side = pairs.unshared.values, pairs.unshared.owners
        own = votes.ravel()[side]
        seen, dropped = np.maximum(self.seen[word] - own, 0), np.maximum(self.dropped[word] - own, 0)
        drop_rate = np.minimum((dropped + _PRIOR_DROPPED * _PRIOR_WEIGHT) / (seen + _PRIOR_WEIGHT), 1)
        ours, theirs, share = _swapped(pairs.unshared)
        counts = look_up(self.swaps, self.swap_counts, pair_codes(word[ours], word[theirs]))
        counts = np.maximum(counts - np.minimum(*votes.T)[side[ours] // 2] * share, 0)
        swapped = max_by(np.append(ours, theirs), np.tile(counts, 2), len(word))
        return {
            "seen": np.log1p(seen) / 3,
            "dropped": np.log1p(dropped) / 2,
            "drop_rate": drop_rate,
            "surprise": np.log(drop_rate) / -2,
            "contrast": self.contrasted[word],
            "swapped": np.log1p(swapped),
            "swap_rate": swapped / (dropped + 1),
        }


def known_words(by_word: Array, swaps: Sequence[Sequence[Any]], words: Words, used_by: Array) -> WordStatistics:
    """Read what a full resolve stored. `used_by` is what these listings themselves show."""
    number = dict(zip(words.spellings.tolist(), range(len(words.spellings)), strict=True))
    rows = np.array([(number[a], number[b], count) for a, b, count in swaps if a in number and b in number]).reshape(
        -1, 3
    )
    codes = pair_codes(rows[:, 0].astype(np.int32), rows[:, 1].astype(np.int32))
    order = np.argsort(codes)
    seen, dropped, contrasted = by_word[:, :3].T.astype(np.float32)
    return WordStatistics(
        seen, dropped, contrasted, by_word[:, 3].astype(np.int64) | used_by, codes[order], rows[order, 2]
    )


def learn_words(words: Words, pairs: Pairs, votes: Array, same_source: Array, used_by: Array) -> WordStatistics:
    size, word = len(words.weights), pairs.unshared.values
    listings = np.column_stack([pairs.left, pairs.right]).ravel()
    seen = words.sums(sum_by(listings, votes.ravel(), len(words.rows)))
    dropped, fewest, most = np.zeros(size), *np.empty((2, len(pairs)), np.int16)
    for rows in in_slices(len(pairs), batch_sizes.VALUES):
        unshared = pairs.unshared.span(slice(2 * rows.start, 2 * rows.stop))
        counts = unshared.lengths
        dropped += np.bincount(unshared.values, np.repeat(votes[rows].ravel(), counts), size)
        fewest[rows], most[rows] = np.minimum(counts[::2], counts[1::2]), np.maximum(counts[::2], counts[1::2])
    siblings = np.flatnonzero(same_source & (fewest >= 1) & (most <= 2))
    side, place = pairs.word_places(siblings)
    contrasts = unpack(distinct(pack(listings.reshape(-1, 2)[siblings].ravel()[side], word[place])))[1]
    contrasted = sum_by(contrasts, None, size) / (words.document_frequency + 1)
    del listings

    least_vote = np.minimum(*votes.T)
    voting = np.flatnonzero((least_vote > 0.02) & (most <= _MOST_SWAPPED) & (fewest > 0))
    unshared = pairs.unshared.select(np.column_stack([2 * voting, 2 * voting + 1]).ravel())
    ours, theirs, share = _swapped(unshared)
    swaps, swap = compacted(pair_codes(unshared.values[ours], unshared.values[theirs]))
    totals = sum_by(swap, least_vote[voting][unshared.owners[ours] // 2] * share, len(swaps)).round(2)
    kept = np.sort(np.argsort(-totals, kind="stable")[: min(_MOST_SWAPS, int((totals > 1).sum()))])
    return WordStatistics(seen, dropped.astype(np.float32), contrasted, used_by, swaps[kept], totals[kept])


def word_votes(pairs: Pairs, chance: Array, listings: int, least: float) -> Array:
    """Give how much each pair counts for each of its sides. A listing has one vote, however many matches it has.

    It casts the whole vote once the squares of its pairs' chances add up to `least`.
    """
    sure = chance**2
    total = np.maximum(sum_by(pairs.left, sure, listings) + sum_by(pairs.right, sure, listings), least)
    return np.column_stack([sure / total[pairs.left], sure / total[pairs.right]])


def _swapped(unshared: Ragged) -> tuple[Array, Array, Array]:
    """Pair each word that only the left side has with each that only the right has, and give each a share of a vote."""
    counts = unshared.lengths.reshape(-1, 2)
    fewest = np.minimum(*counts.T)
    chosen = np.flatnonzero((np.maximum(*counts.T) <= _MOST_SWAPPED) & (fewest > 0))
    pair, ours = unshared.gather(2 * chosen)
    pair = chosen[pair]
    entry, theirs = spans(unshared.starts[2 * pair + 1], counts[pair, 1])
    return ours[entry], theirs, 1 / fewest[pair[entry]]
