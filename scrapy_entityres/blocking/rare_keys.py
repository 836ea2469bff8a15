"""Each listing's nearest neighbours by the rare keys that they share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from scrapy_entityres.arrays import Array, Ragged, distinct, max_by, pack, pair_codes, sum_by, unpack
from scrapy_entityres.blocking.blocker import Candidates, Texts
from scrapy_entityres.normalize.pieces import HAS_DIGIT

# A key with more holders says little and costs the square of their number.
_MOST_HOLDERS = 300
_LEAST_SIMILARITY = 0.06
_SHARE_OF_BEST = 0.3
_ROWS_AT_ONCE = 100_000
_BASE = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class RareKeys:
    """The keys are words, neighbouring words run together, and the 4-grams of words that hold a digit."""

    neighbours: int

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        return texts.words, texts.vocabulary

    def candidates(self, texts: Texts) -> Candidates:
        size = len(texts.keys)
        listing, key = _keys(texts)
        holders = np.bincount(key)
        weight = np.log1p((size + 100) / holders[key]).astype(np.float32)
        # A key that nobody shares counts for less: it is often a typing error or the shop's own number.
        length = np.sqrt(sum_by(listing, weight**2 * np.where(holders[key] > 1, 1, 0.3), size))
        usable = (holders[key] > 1) & (holders[key] <= _MOST_HOLDERS)
        entries = (weight / length[listing])[usable], (listing[usable], key[usable])
        matrix = sparse.csr_matrix(entries, (size, len(holders)), np.float32)
        pairs = [*self._nearest(matrix), *_crowd_neighbours(texts, listing[holders[key] > _MOST_HOLDERS], matrix)]
        return Candidates(distinct(np.concatenate(pairs)), int(((holders > 1) & (holders <= _MOST_HOLDERS)).sum()))

    def _nearest(self, matrix: Any) -> list[Array]:
        found = [np.zeros(0, np.int64)]
        transposed = matrix.T.tocsr()
        for start in range(0, matrix.shape[0] if matrix.nnz else 0, _ROWS_AT_ONCE):
            rows = matrix[start : start + _ROWS_AT_ONCE]
            near = sp_matmul_topn(rows, transposed, self.neighbours + 1, _LEAST_SIMILARITY, n_threads=-1).tocoo()
            other = near.row + start != near.col
            row, column, similarity = near.row[other], near.col[other], near.data[other]
            close = similarity >= _SHARE_OF_BEST * max_by(row, similarity, rows.shape[0])[row]
            found.append(distinct(pair_codes(row[close] + start, column[close])))
        return found


def _keys(texts: Texts) -> tuple[Array, Array]:
    """Each listing's distinct keys, numbered."""
    words, owners = texts.words.values, texts.words.owners
    hashes, powers = _hashes(texts.vocabulary)
    follows = owners[1:] == owners[:-1]
    # The hash is a polynomial, so "e5" followed by "2609" gets the hash of "e52609".
    joined = (hashes[words[:-1]] * powers[words[1:]] + hashes[words[1:]])[follows]
    grams, gram_texts = Ragged.of([_grams(word) for word in texts.vocabulary])
    entry, place = grams.gather(words)
    gram_hashes = _hashes(gram_texts)[0][grams.values[place]]
    key = np.unique(np.concatenate([hashes[words], joined, gram_hashes]), return_inverse=True)[1]
    listing, key = unpack(distinct(pack(np.concatenate([owners, owners[1:][follows], owners[entry]]), key)))
    return listing, key


def _grams(word: str) -> Sequence[str]:
    if len(word) < 5 or "~" in word or not HAS_DIGIT(word):
        return ()
    return [word[start : start + 4] for start in range(min(len(word) - 3, 20))]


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
    crowded = distinct(crowded)
    crowded = crowded[carried[crowded] < 0.5]
    if len(crowded) < 2:
        return []
    holders = np.bincount(texts.words.values)
    entry, place = texts.words.gather(crowded)
    words = texts.words.values[place]
    common = np.where(holders[words] > _MOST_HOLDERS, _hashes(texts.vocabulary)[0][words] >> np.uint64(24), 0)
    signature = np.bincount(entry, common, len(crowded))
    order = np.argsort(signature, kind="stable")
    crowded, signature = crowded[order], signature[order]
    steps = [step for step in (1, 2, 5) if step < len(crowded)]
    return [pair_codes(crowded[step:], crowded[:-step])[signature[step:] == signature[:-step]] for step in steps]
