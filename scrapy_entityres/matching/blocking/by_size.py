"""Short texts are blocked by their number: as all pairs, then by an index of n-grams, then by MinHash LSH."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from scrapy_entityres.matching.blocking.blocker import Candidates, Texts
from scrapy_entityres.matching.blocking.hashed import Buckets
from scrapy_entityres.runtime.arrays import Array, Ragged, pack
from scrapy_entityres.text.fingerprints.minhash import minhash_bands
from scrapy_entityres.text.fingerprints.nearest import nearest_pairs
from scrapy_entityres.text.fingerprints.shingles import characters, in_batches, shingles
from scrapy_entityres.text.fingerprints.vectors import gram_vectors

_ALL_PAIRS = 400
_INDEXED = 10_000
_NEIGHBOURS = 20
_LEAST_COSINE = 0.3
_LONGEST = 1000


class WhenFew:
    """All pairs of a few listings, and none of many."""

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        return Ragged.of([[] for _ in texts.keys])

    def candidates(self, texts: Texts, executor: Executor | None = None) -> Candidates:
        size = len(texts.keys) if len(texts.keys) <= _ALL_PAIRS else 0
        return Candidates(pack(*np.triu_indices(size, 1)), min(size, 1))


class BySize:
    """Only texts with the same first fingerprint are paired past the smallest size."""

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        return _LSH.store_keys(texts)

    def candidates(self, texts: Texts, executor: Executor | None = None) -> Candidates:
        size = len(texts.keys)
        if size <= _ALL_PAIRS:
            return WhenFew().candidates(texts)
        if size > _INDEXED:
            return _LSH.candidates(texts)
        matrix = gram_vectors(_characters(texts), texts.prints[:, 0])
        return Candidates(nearest_pairs(matrix, _NEIGHBOURS, _LEAST_COSINE), matrix.shape[1])


def _characters(texts: Texts) -> Ragged:
    # Doubling the characters of a script without spaces makes a run of three span two of them.
    keys = (key[:_LONGEST] for key in texts.keys)
    return characters([f" {key} " if key[:1] < "\u2e80" else "".join(c + c for c in f" {key} ") for key in keys])


def _bands(texts: Texts) -> Array:
    batches = [minhash_bands(shingles(batch, 3), 24, 4) for batch in in_batches(_characters(texts))]
    keys: Array = np.concatenate([np.zeros((0, 24), np.uint64), *batches]) ^ texts.prints[:, :1]
    return keys


_LSH = Buckets("grams", _bands, window=3)
