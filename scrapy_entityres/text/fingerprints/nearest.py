"""This module finds the nearest neighbours of sparse vectors, a part at a time and in parallel."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, compacted, distinct, pack, pair_codes, rank_in_group
from scrapy_entityres.runtime.executors import ThreadedJob, in_order, in_threads
from scrapy_entityres.runtime.lazy import sparse
from scrapy_entityres.runtime.memory import in_turn, stage


def nearest(rows: Any, postings: Any, count: int, least: float, share: float = 0) -> Any:
    """Find each row's `count` most similar documents, of those at least `least` alike, as a COO matrix.

    `postings` is the transposed matrix of the documents. Of equally similar documents, the first ones are taken.
    With `share`, a document may be left out if it is less similar than that share of the row's second nearest.
    """
    work = np.append(0, np.cumsum(np.diff(postings.indptr)[rows.indices], dtype=np.int64))[rows.indptr]
    cuts = distinct(
        np.r_[0, np.searchsorted(work, np.arange(0, work[-1], batch_sizes.PRODUCTS)), rows.shape[0]]
    ).tolist()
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


def nearest_others(
    matrix: Any, count: int, least: float, share: float, executor: Executor | None
) -> Iterator[tuple[Array, Array, Array]]:
    """Give rows, their nearest other rows and the similarities, for some rows at a time. See `nearest`."""
    postings = _transposed(matrix)
    step = batch_sizes.SEARCHED_LISTINGS
    starts = range(0, matrix.shape[0] if matrix.nnz else 0, step)
    jobs = (ThreadedJob((_Search(matrix[start : start + step], postings), count + 1, least, share)) for start in starts)
    for start, near in zip(starts, in_turn(in_order(executor, _search, jobs)), strict=True):
        is_other = near.row + start != near.col
        yield near.row[is_other] + start, near.col[is_other], near.data[is_other]


@dataclass(frozen=True)
class _Search:
    """These are some rows, and the postings in which their neighbours are searched."""

    rows: Any
    postings: Any

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the postings of these rows' keys, and no others."""
        keys, places = compacted(self.rows.indices)
        rows = sparse.csr_matrix((self.rows.data, places, self.rows.indptr), (self.rows.shape[0], len(keys)))
        return _Search, (rows, self.postings[keys])


def _search(search: _Search, count: int, least: float, share: float) -> Any:
    return nearest(search.rows, search.postings, count, least, share)


@stage
def _transposed(matrix: Any) -> Any:
    return matrix.T.tocsr()
