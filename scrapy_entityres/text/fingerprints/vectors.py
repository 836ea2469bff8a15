"""Rows of words become TF-IDF vectors, which are compared by their cosines."""

from itertools import pairwise
from typing import Any

import numpy as np

from scrapy_entityres.runtime.arrays import Array, Ragged, distinct, pack, pair_codes, rank_in_group, sum_by
from scrapy_entityres.runtime.executors import in_threads
from scrapy_entityres.runtime.lazy import sparse
from scrapy_entityres.text.fingerprints.shingles import shingles

_ENTRIES_AT_ONCE = 4_000_000
_PRODUCTS_AT_ONCE = 1_000_000


def idf(frequency: Array, size: int, background: int, smoothing: float = 1.0) -> Array:
    """Weigh words by their inverse document frequency among `size` documents.

    `background` is a number of imagined further documents that hold none of the words. It keeps a small collection
    from making every shared word look common. `smoothing` is added to each frequency.
    """
    weights: Array = np.log((size + background) / (frequency + smoothing)).astype(np.float32)
    return weights


def tfidf(rows: Ragged, columns: int, weights: Array | None = None) -> Any:
    """Unit vectors. The words of a row must be distinct. `weights` takes the place of the rarity in these rows."""
    if weights is None:
        weights = idf(np.bincount(rows.values, minlength=columns), len(rows), background=len(rows) + 2)
    values = weights.astype(np.float32)[rows.values]
    owners = rows.owners
    values /= np.sqrt(sum_by(owners, values**2, len(rows)))[owners] + np.float32(1e-9)
    matrix = sparse.csr_matrix((values, rows.values.copy(), rows.starts), (len(rows), columns))
    matrix.sort_indices()
    return matrix


def gram_vectors(characters: Ragged, salts: Array | None = None) -> Any:
    """Of runs of three characters. Two rows with different salts share none."""
    grams = shingles(characters, 3)
    names, numbers = np.unique(
        grams.values if salts is None else grams.values ^ salts[grams.owners], return_inverse=True
    )
    return tfidf(Ragged(grams.starts, numbers).without_repeats(), len(names))


def nearest(rows: Any, postings: Any, count: int, least: float, share: float = 0) -> Any:
    """Find each row's `count` most similar documents, of those at least `least` alike, as a COO matrix.

    `postings` is the transposed matrix of the documents. Of equally similar documents, the first ones are taken.
    With `share`, a document may be left out if it is less similar than that share of the row's second nearest.
    """
    work = np.append(0, np.cumsum(np.diff(postings.indptr)[rows.indices], dtype=np.int64))[rows.indptr]
    cuts = distinct(np.r_[0, np.searchsorted(work, np.arange(0, work[-1], _PRODUCTS_AT_ONCE)), rows.shape[0]]).tolist()
    jobs = [(rows, start, end, postings, count, least, share) for start, end in pairwise(cuts)]
    if not jobs:
        return sparse.coo_matrix((0, postings.shape[1]), dtype=np.float32)
    row, column, similarity = map(np.concatenate, zip(*in_threads(_nearest_of_some, jobs), strict=True))
    return sparse.coo_matrix((similarity, (row, column)), (rows.shape[0], postings.shape[1]))


def _nearest_of_some(
    rows: Any, start: int, end: int, postings: Any, count: int, least: float, share: float
) -> tuple[Array, Array, Array]:
    product = rows[start:end] @ postings
    is_near, sizes = product.data > least, np.diff(product.indptr)
    if share and product.nnz:
        firsts, filled = product.indptr[:-1][sizes > 0], sizes[sizes > 0]
        lesser = product.data * (product.data < np.repeat(np.maximum.reduceat(product.data, firsts), filled))
        is_near &= product.data >= np.repeat(share * np.maximum.reduceat(lesser, firsts), filled)
    places = np.flatnonzero(is_near)
    counts = np.diff(np.searchsorted(places, product.indptr))
    row, values = np.repeat(np.arange(end - start, dtype=np.int32), counts), product.data[places].astype(np.float32)
    if counts.max(initial=0) > count:
        # The bits of a positive float sort as the float does, so one sort finds the lowest value that each row keeps.
        keys = pack(row, ~values.view(np.uint32))
        last = np.cumsum(counts) - counts + np.minimum(counts, count) - 1
        lowest = np.repeat(np.sort(keys)[last], counts)
        kept, tied = keys < lowest, np.flatnonzero(keys == lowest)
        tied = tied[np.argsort(pack(row[tied], product.indices[places[tied]]))]
        room = count - np.bincount(row[kept], minlength=len(counts))
        kept[tied[rank_in_group(row[tied]) < room[row[tied]]]] = True
        row, values, places = row[kept], values[kept], places[kept]
    return row + np.int32(start), product.indices[places], values


def nearest_pairs(matrix: Any, count: int, least: float) -> Array:
    """Pair each row with its `count` nearest other rows, and return the pairs' codes."""
    near = nearest(matrix, matrix.T.tocsr(), count + 1, least)
    return distinct(pair_codes(near.row, near.col)[near.row != near.col])


def cosines(matrix: Any, left: Array, right: Array) -> Array:
    step = max(_ENTRIES_AT_ONCE * matrix.shape[0] // (matrix.nnz + 1), 1)
    sums = [
        matrix[left[start : start + step]].multiply(matrix[right[start : start + step]]).sum(axis=1).A1
        for start in range(0, len(left), step)
    ]
    values: Array = np.concatenate([np.zeros(0, np.float32), *sums]).round(5).clip(0, 1)
    return values
