"""A shingle is a hash of a run of words or characters. This module makes the shingles and SimHashes of many texts."""

from collections.abc import Iterator, Sequence

import numpy as np

from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged, spans
from scrapy_entityres.text.fingerprints.digests import key_number

_BASE = np.uint64(0x9E3779B97F4A7C15)


def mix(values: Array) -> Array:
    """Apply the SplitMix64 finaliser: every bit of the result depends on every bit of the value."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed: Array = values ^ (values >> np.uint64(31))
    return mixed


def hashes_of(texts: Sequence[str]) -> Array:
    return np.fromiter(map(key_number, texts), np.int64, len(texts)).view(np.uint64)


def characters(texts: Sequence[str]) -> Ragged:
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return Ragged.sized(np.fromiter(map(len, texts), np.int64, len(texts)), codes)


def shingles(rows: Ragged, size: int) -> Ragged:
    """Give a hash of each run of that many values. A shorter row, even an empty one, has one."""
    counts = np.maximum(rows.lengths - size + 1, 1)
    owner, place = spans(rows.starts[:-1], counts)
    values, ends = np.append(rows.values, rows.values.dtype.type(0)), rows.starts[1:][owner]
    hashes = np.zeros(len(place), np.uint64)
    for step in range(size):
        hashes = hashes * _BASE + values[np.where(place + step < ends, place + step, -1)]
    return Ragged.sized(counts, mix(hashes))


def in_batches(rows: Ragged) -> Iterator[Ragged]:
    cuts = np.unique(np.searchsorted(rows.starts[:-1], np.arange(0, rows.starts[-1] + 1, batch_sizes.VALUES)))
    return (rows.select(each) for each in np.split(np.arange(len(rows)), cuts[1:]) if len(each))


def simhash(rows: Ragged) -> Array:
    bits = np.unpackbits(rows.values.view(np.uint8).reshape(-1, 8), axis=1)
    ones = np.add.reduceat(bits, rows.starts[:-1], axis=0, dtype=np.int32)
    hashes: Array = np.packbits(2 * ones > rows.lengths[:, None], axis=1).view(np.uint64).ravel()
    return hashes


def hamming(one: Array, other: Array) -> Array:
    distances: Array = np.bitwise_count(one ^ other).astype(np.int32)
    return distances


def blocks(hashes: Array, count: int) -> Array:
    """Cut each hash into columns. Two hashes that differ in fewer bits than that have one column in common."""
    cuts = np.linspace(0, 64, count + 1).astype(np.uint64)
    columns: Array = (hashes[:, None] >> cuts[:-1]) & ((np.uint64(1) << np.diff(cuts)) - np.uint64(1))
    return columns
