"""This blocker finds each listing's nearest neighbours by the rare keys that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.arrays import Array, Ragged, distinct, pack, pair_codes, rank_in_group, spans, sum_by, unpack
from scrapy_entityres.executors import in_order
from scrapy_entityres.executors.dask import current as current_executor
from scrapy_entityres.lazy import sparse
from scrapy_entityres.matching.blocking.blocker import Candidates, Texts
from scrapy_entityres.matching.blocking.grams import gram_candidates
from scrapy_entityres.text.fingerprints.vectors import idf, nearest
from scrapy_entityres.text.normalize import HAS_DIGIT, grams

# A key in more listings than this says little and costs the square of their number.
_MAX_FREQUENCY = 300
_LEAST_SIMILARITY = 0.06
# A neighbour must have this share of the best one's similarity, by the log of the number of listings. Chance
# likenesses multiply with that number, and a fixed share would make the pairs grow faster than it.
_SHARE_OF_BEST = ((5.0, 5.8), (0.3, 0.5))
_MANY_WORDINGS = 30
_HUBS = 12
_LARGE = 100_000
_NEARLY_BEST = 0.9
_ROWS_AT_ONCE = 50_000
_BASE = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class RareKeys:
    """The keys are words, neighbouring words run together, and the 4-grams of words that hold a digit."""

    neighbours: int
    with_grams: bool = False
    """Whether listings without a sure neighbour also get candidates by character 3-grams."""

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        return texts.words, texts.vocabulary

    def candidates(self, texts: Texts) -> Candidates:
        matrix, crowded, blocks = _weigh(texts)
        pairs, best = self._nearest(matrix)
        pairs += [*_crowd_neighbours(texts, crowded, matrix), _rewordings(texts)]
        if self.with_grams:
            pairs.append(gram_candidates(texts, best))
        return Candidates(distinct(np.concatenate(pairs)), blocks)

    def _nearest(self, matrix: Any) -> tuple[list[Array], Array]:
        """Give the pairs, and each listing's similarity to its nearest neighbour."""
        size, transposed = matrix.shape[0], matrix.T.tocsr()
        share = float(np.interp(np.log10(size + 1), *_SHARE_OF_BEST))
        best, found = np.zeros(size, np.float32), []
        dask = current_executor()
        step = min(_ROWS_AT_ONCE, size // (4 * dask.width) + 1000) if dask else _ROWS_AT_ONCE
        starts = range(0, size if matrix.nnz else 0, step)
        factors = ((matrix[start : start + step], transposed) for start in starts)
        wanted = self.neighbours + 1, _LEAST_SIMILARITY, share
        jobs = ((*(_trimmed(*each) if dask else each), *wanted) for each in factors)
        for start, near in zip(starts, in_order(dask, nearest, jobs), strict=True):
            other = near.row + start != near.col
            row, column, similarity = near.row[other] + start, near.col[other], near.data[other]
            np.maximum.at(best, row, similarity)
            close = similarity >= share * best[row]
            found.append((row[close], column[close], similarity[close]))
        pairs = [np.zeros(0, np.int64)]
        for row, column, similarity in found:
            # In a large run, a lesser neighbour that has far better ones of its own is a chance likeness.
            kept = (similarity >= share * best[column]) | (similarity >= _NEARLY_BEST * best[row]) | (size < _LARGE)
            pairs.append(distinct(pair_codes(row[kept], column[kept])))
        return pairs, best


def _trimmed(rows: Any, postings: Any) -> tuple[Any, Any]:
    """A remote worker gets the postings of its own rows' keys, and no others."""
    keys, places = np.unique(rows.indices, return_inverse=True)
    return sparse.csr_matrix((rows.data, places, rows.indptr), (rows.shape[0], len(keys))), postings[keys]


def _weigh(texts: Texts) -> tuple[Any, Array, int]:
    """A row of weights for each listing, the listings that have a key that is too common, and the usable keys."""
    size = len(texts.keys)
    listing, key = _keys(texts)
    frequency = np.bincount(key)
    weight = idf(np.maximum(frequency, 1), size, background=100, smoothing=0)
    # A key that nobody shares counts for less: it is often a typing error or the shop's own number.
    length = np.sqrt(sum_by(listing, (weight**2 * np.where(frequency > 1, 1, 0.3))[key], size))
    crowded = distinct(listing[(frequency > _MAX_FREQUENCY)[key]])
    is_usable = (frequency > 1) & (frequency <= _MAX_FREQUENCY)
    listing, key = listing[is_usable[key]], key[is_usable[key]]
    starts = np.searchsorted(listing, np.arange(size + 1, dtype=np.int32))
    matrix = sparse.csr_matrix((weight[key] / length[listing], key, starts), (size, len(frequency)), np.float32)
    return matrix, crowded, int(is_usable.sum())


def _keys(texts: Texts) -> tuple[Array, Array]:
    """Each listing's distinct keys, numbered."""
    hashes, powers = _hashes(texts.vocabulary)
    word_grams, gram_texts = Ragged.of([_code_grams(word) for word in texts.vocabulary])
    gram_hashes = _hashes(gram_texts)[0][word_grams.values]
    batches = []
    for start in range(0, max(len(texts.keys), 1), _ROWS_AT_ONCE):
        rows = texts.words.select(np.arange(start, min(start + _ROWS_AT_ONCE, len(texts.keys))))
        words, owners = rows.values, rows.owners + np.int32(start)
        follows = owners[1:] == owners[:-1]
        # The hash is a polynomial, so "e5" followed by "2609" gets the hash of "e52609".
        joined = (hashes[words[:-1]] * powers[words[1:]] + hashes[words[1:]])[follows]
        entry, place = word_grams.gather(words)
        own, key = np.unique(np.concatenate([hashes[words], joined, gram_hashes[place]]), return_inverse=True)
        batches.append(
            (own, *unpack(distinct(pack(np.concatenate([owners, owners[1:][follows], owners[entry]]), key))))
        )
    every = distinct(np.concatenate([own for own, _, _ in batches]))
    keys = [np.searchsorted(every, own).astype(np.int32)[key] for own, _, key in batches]
    return np.concatenate([listing for _, listing, _ in batches]), np.concatenate(keys)


def _code_grams(word: str) -> Sequence[str]:
    if len(word) < 5 or "~" in word or not HAS_DIGIT(word):
        return ()
    return grams(word[:23], 4)


def _hashes(words: Sequence[str]) -> tuple[Array, Array]:
    """Each word's hash, and the power of the base that shifts another hash past it."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    if not len(words):
        return np.zeros(0, np.uint64), np.zeros(0, np.uint64)
    letters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32).astype(np.uint64)
    powers = np.concatenate([np.ones(1, np.uint64), np.cumprod(np.full(lengths.max(), _BASE))])
    ends = np.cumsum(lengths)
    terms = letters * powers[np.repeat(ends, lengths) - 1 - np.arange(len(letters))]
    return np.add.reduceat(terms, ends - lengths), powers[lengths]


def _crowd_neighbours(texts: Texts, crowded: Array, matrix: Any) -> list[Array]:
    """A way past the cap. Hundreds of shops may sell one product, and then none of its keys is rare.

    Listings whose usable keys carry little of their weight are sorted by their commonest words, which are the ones
    that such a crowd agrees on, and each meets a few of those before it.
    """
    carried = np.asarray(matrix.multiply(matrix).sum(axis=1)).ravel()
    crowded = crowded[carried[crowded] < 0.5]
    if len(crowded) < 2:
        return []
    frequency = np.bincount(texts.words.values)
    entry, place = texts.words.gather(crowded)
    words = texts.words.values[place]
    common = np.where(frequency[words] > _MAX_FREQUENCY, _hashes(texts.vocabulary)[0][words] >> np.uint64(24), 0)
    signature = np.bincount(entry, common, len(crowded))
    order = np.argsort(signature, kind="stable")
    crowded, signature = crowded[order], signature[order]
    steps = [step for step in (1, 2, 5) if step < len(crowded)]
    return [pair_codes(crowded[step:], crowded[:-step])[signature[step:] == signature[:-step]] for step in steps]


def _rewordings(texts: Texts) -> Array:
    """Many listings with the same words in other orders fill each other's lists. So each also meets the same few."""
    rows = texts.words
    signature = np.bincount(rows.owners, (_hashes(texts.vocabulary)[0] >> np.uint64(24))[rows.values], len(rows))
    _, group, sizes = np.unique(signature, return_inverse=True, return_counts=True)
    listings = np.flatnonzero((sizes[group] > _MANY_WORDINGS) & (rows.lengths > 0))
    is_worded_anew = [not n or texts.keys[n] != texts.keys[n - 1] for n in listings.tolist()]
    listings = listings[np.array(is_worded_anew, bool)]
    listings = listings[np.argsort(group[listings], kind="stable")]
    rank = rank_in_group(group[listings])
    one, hub = spans(np.arange(len(listings)) - rank, np.minimum(rank, _HUBS))
    return pair_codes(listings[one], listings[hub])
