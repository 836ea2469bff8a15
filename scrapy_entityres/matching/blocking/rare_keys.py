"""This blocker finds each listing's nearest neighbours by the rare keys that they share."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.matching.blocking.blocker import Candidates, Texts
from scrapy_entityres.matching.blocking.grams import gram_candidates
from scrapy_entityres.matching.blocking.key_weights import MAX_FREQUENCY, weigh_keys, word_hashes
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import (
    Array,
    Ragged,
    distinct,
    pair_codes,
    rank_in_group,
    spans,
    sum_by,
)
from scrapy_entityres.runtime.disk import on_disk
from scrapy_entityres.runtime.memory import in_slices
from scrapy_entityres.text.fingerprints.nearest import nearest_others

_LEAST_SIMILARITY = 0.06
# A neighbour must have this share of the best one's similarity, by the log of the number of listings. Chance
# likenesses multiply with that number, and a fixed share would make the pairs grow faster than it.
_SHARE_OF_BEST = ((5.0, 5.8), (0.3, 0.5))
_MANY_WORDINGS = 30
_HUBS = 12
_LARGE = 100_000
_NEARLY_BEST = 0.9


@dataclass(frozen=True)
class RareKeys:
    """The keys are words, neighbouring words run together, and the 4-grams of words that hold a digit."""

    neighbours: int
    with_grams: bool = False
    """Whether listings without a sure neighbour also get candidates by character 3-grams."""

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        return texts.words, texts.vocabulary

    def candidates(self, texts: Texts, executor: Executor | None = None) -> Candidates:
        matrix, crowded = weigh_keys(texts)
        blocks = matrix.shape[1]
        pairs, best = self._nearest(matrix, executor)
        del matrix
        hashes = word_hashes(texts.vocabulary)[0] >> np.uint64(24)
        pairs += [*_crowd_neighbours(texts, crowded, hashes), _rewordings(texts, hashes)]
        if self.with_grams:
            pairs.append(gram_candidates(texts, best))
        return Candidates(on_disk(distinct(np.concatenate(pairs))), blocks)

    def _nearest(self, matrix: Any, executor: Executor | None) -> tuple[list[Array], Array]:
        """Give the pairs, and each listing's similarity to its nearest neighbour."""
        size = matrix.shape[0]
        share = float(np.interp(np.log10(size + 1), *_SHARE_OF_BEST))
        best = np.zeros(size, np.float32)
        found = []
        for row, column, similarity in nearest_others(matrix, self.neighbours, _LEAST_SIMILARITY, share, executor):
            np.maximum.at(best, row, similarity)
            close = similarity >= share * best[row]
            found.append((row[close], column[close], similarity[close]))
        pairs = [np.zeros(0, np.int64)]
        for row, column, similarity in found:
            # In a large run, a lesser neighbour that has far better ones of its own is a chance likeness.
            kept = (similarity >= share * best[column]) | (similarity >= _NEARLY_BEST * best[row]) | (size < _LARGE)
            pairs.append(distinct(pair_codes(row[kept], column[kept])))
        return pairs, best


def _crowd_neighbours(texts: Texts, crowded: Array, hashes: Array) -> list[Array]:
    """A way past the cap. Hundreds of shops may sell one product, and then none of its keys is rare.

    Listings whose usable keys carry little of their weight are sorted by their commonest words, which are the ones
    that such a crowd agrees on, and each meets a few of those before it.
    """
    if len(crowded) < 2:
        return []
    is_common = sum_by(texts.words.values, None, len(hashes)) > MAX_FREQUENCY
    signature = _signatures(texts.words, np.where(is_common, hashes, 0))[crowded]
    order = np.argsort(signature, kind="stable")
    crowded, signature = crowded[order], signature[order]
    steps = [step for step in (1, 2, 5) if step < len(crowded)]
    return [pair_codes(crowded[step:], crowded[:-step])[signature[step:] == signature[:-step]] for step in steps]


def _rewordings(texts: Texts, hashes: Array) -> Array:
    """Many listings with the same words in other orders fill each other's lists. So each also meets the same few."""
    rows = texts.words
    signature = _signatures(rows, hashes)
    _, group, sizes = np.unique(signature, return_inverse=True, return_counts=True)
    listings = np.flatnonzero((sizes[group] > _MANY_WORDINGS) & (rows.lengths > 0))
    is_worded_anew = [not n or texts.keys[n] != texts.keys[n - 1] for n in listings.tolist()]
    listings = listings[np.array(is_worded_anew, bool)]
    listings = listings[np.argsort(group[listings], kind="stable")]
    rank = rank_in_group(group[listings])
    one, hub = spans(np.arange(len(listings)) - rank, np.minimum(rank, _HUBS))
    return pair_codes(listings[one], listings[hub])


def _signatures(rows: Ragged, hashes: Array) -> Array:
    """Give the sum of the hashes of each row's words."""
    parts = map(rows.span, in_slices(len(rows), batch_sizes.ROWS))
    return np.concatenate([np.bincount(part.owners, hashes[part.values], len(part)) for part in parts])
