"""Each listing gets a vector of its rare keys: words, neighbouring words run together, and 4-grams of codes.

The listings are worked on a part at a time, and what a part found waits on disk.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.matching.blocking.blocker import Texts
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged, distinct, locate, pack, sum_by, unpack
from scrapy_entityres.runtime.disk import ArrayWriter
from scrapy_entityres.runtime.lazy import sparse
from scrapy_entityres.runtime.memory import in_slices, in_turn, stage
from scrapy_entityres.text.fingerprints.vectors import idf
from scrapy_entityres.text.normalize import HAS_DIGIT, grams

MAX_FREQUENCY = 300
"""A key in more listings than this says little and costs the square of their number."""
_BASE = np.uint64(0x9E3779B97F4A7C15)


class KeyWeights(NamedTuple):
    """These are the listings' vectors."""

    matrix: Any
    """A row for each listing, and a column for each key that several listings have, but not too many."""
    crowded: Array
    """The listings that have a key that is too common, and whose other keys carry little of their weight."""


class _Part(NamedTuple):
    """These are the keys of some neighbouring listings."""

    hashes: Array
    """The distinct keys, in rising order."""
    counts: Array
    rows: Ragged
    """Each listing's keys, as places in `hashes`."""


@stage
def weigh_keys(texts: Texts) -> KeyWeights:
    parts, size = _parts(texts), len(texts.keys)
    shared, frequencies = _shared_keys(parts)
    columns = np.cumsum(frequencies <= MAX_FREQUENCY, dtype=np.int32) - 1
    data, indices, lengths, are_crowded = ArrayWriter(), ArrayWriter(), [], []
    for hashes, _, rows in in_turn(parts):
        place, is_shared = locate(shared, hashes)
        frequency = np.ones(len(hashes), np.int64)
        frequency[is_shared] = frequencies[place[is_shared]]
        listing, key, weight = rows.owners, rows.values, idf(frequency, size, background=100, smoothing=0)
        # A key that nobody shares counts for less: it is often a typing error or the shop's own number.
        length = np.sqrt(sum_by(listing, (weight**2 * np.where(is_shared, 1, 0.3))[key], len(rows)))
        has_common = np.bincount(listing[(frequency > MAX_FREQUENCY)[key]], minlength=len(rows)) > 0
        is_usable = (is_shared & (frequency <= MAX_FREQUENCY))[key]
        listing, key = listing[is_usable], key[is_usable]
        data.add(values := weight[key] / length[listing])
        indices.add(columns[place[key]])
        lengths.append(np.bincount(listing, minlength=len(rows)))
        are_crowded.append(has_common & (sum_by(listing, values**2, len(rows)) < 0.5))
    starts = np.append([0], np.cumsum(np.concatenate(lengths)))
    matrix = sparse.csr_matrix((data.finish(), indices.finish(), starts), (size, int(columns.max(initial=-1)) + 1))
    return KeyWeights(matrix, np.flatnonzero(np.concatenate(are_crowded)))


def _parts(texts: Texts) -> list[_Part]:
    hashes, powers = word_hashes(texts.vocabulary)
    word_grams, gram_texts = Ragged.of([_code_grams(word) for word in texts.vocabulary])
    gram_hashes = word_hashes(gram_texts)[0][word_grams.values]
    writers, starts = (ArrayWriter(), ArrayWriter(), ArrayWriter()), []
    for rows in map(texts.words.span, in_slices(len(texts.keys), batch_sizes.ROWS)):
        words, owners = rows.values, rows.owners
        follows = owners[1:] == owners[:-1]
        # The hash is a polynomial, so "e5" followed by "2609" gets the hash of "e52609".
        joined = (hashes[words[:-1]] * powers[words[1:]] + hashes[words[1:]])[follows]
        entry, place = word_grams.gather(words)
        own, key = np.unique(np.concatenate([hashes[words], joined, gram_hashes[place]]), return_inverse=True)
        listing, key = unpack(distinct(pack(np.concatenate([owners, owners[1:][follows], owners[entry]]), key)))
        starts.append(Ragged.sized(np.bincount(listing, minlength=len(rows)), key).starts)
        columns: list[Array] = [own, np.bincount(key).astype(np.int32), key]
        for writer, values in zip(writers, columns, strict=True):
            writer.add(values)
    distinct_keys, counts, keys = (writer.finish_apart() for writer in writers)
    return list(map(_Part, distinct_keys, counts, map(Ragged, starts, keys)))


def _shared_keys(parts: Sequence[_Part]) -> tuple[Array, Array]:
    """Give the keys that several listings have, in rising order, and how many have each."""
    # The hashes of short words are small, so the first part's own show where to cut them into even ranges.
    cuts = parts[0].hashes[:: len(parts[0].hashes) // len(parts) + 1][1:]
    ranges = (pairwise([0, *np.searchsorted(part.hashes, cuts), len(part.hashes)]) for part in parts)
    shared, frequencies = [], []
    for spans in in_turn(zip(*ranges, strict=True)):
        own = [(part.hashes[slice(*span)], part.counts[slice(*span)]) for part, span in zip(parts, spans, strict=True)]
        hashes, counts = map(np.concatenate, zip(*own, strict=True))
        if len(parts) > 1:
            hashes, key = np.unique(hashes, return_inverse=True)
            counts = np.bincount(key, counts)
        shared.append(hashes[counts > 1])
        frequencies.append(counts[counts > 1].astype(np.int32))
    return np.concatenate(shared), np.concatenate(frequencies)


def _code_grams(word: str) -> Sequence[str]:
    if len(word) < 5 or "~" in word or not HAS_DIGIT(word):
        return ()
    return grams(word[:23], 4)


def word_hashes(words: Sequence[str]) -> tuple[Array, Array]:
    """Give each word's hash, and the power of the base that shifts another hash past it."""
    parts = [_hashes(words[rows]) for rows in in_slices(len(words), batch_sizes.ROWS)]
    hashes, powers = map(np.concatenate, zip(*parts, strict=True))
    return hashes, powers


def _hashes(words: Sequence[str]) -> tuple[Array, Array]:
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    if not len(words):
        return np.zeros(0, np.uint64), np.zeros(0, np.uint64)
    letters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32).astype(np.uint64)
    powers = np.concatenate([np.ones(1, np.uint64), np.cumprod(np.full(lengths.max(), _BASE))])
    ends = np.cumsum(lengths)
    terms = letters * powers[np.repeat(ends, lengths) - 1 - np.arange(len(letters))]
    return np.add.reduceat(terms, ends - lengths), powers[lengths]
