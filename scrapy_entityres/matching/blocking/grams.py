"""Listings that words leave without a sure match get candidates by character 3-grams."""

from collections.abc import Sequence

import numpy as np

from scrapy_entityres.matching.blocking.blocker import Texts
from scrapy_entityres.runtime.arrays import Array, Ragged, distinct, max_by, pair_codes
from scrapy_entityres.runtime.disk import ArrayWriter
from scrapy_entityres.runtime.lazy import sparse
from scrapy_entityres.runtime.memory import in_turn, stage
from scrapy_entityres.text.fingerprints.nearest import nearest
from scrapy_entityres.text.fingerprints.spellings import COLUMNS, gram_frequencies, gram_rows
from scrapy_entityres.text.fingerprints.vectors import idf

_NEIGHBOURS = 15
_LEAST_SIMILARITY = 0.15
_SHARE_OF_BEST = 0.5
_SURE = 0.95
_MAX_FREQUENCY = 1500
# The search may read this many postings. That covers a run of some 20,000 listings, and the least sure of a larger one.
_BUDGET = 200_000_000
# In a run of more listings than this, only those with a poor nearest neighbour are worth the time.
_LARGE, _SURE_IN_LARGE = 30_000, 0.4


@stage
def gram_candidates(texts: Texts, best: Array) -> Array:
    """`best` is each listing's similarity to its nearest neighbour by words."""
    sure = _SURE if len(best) <= _LARGE else _SURE_IN_LARGE
    (parts, frequency), size = _grams(texts), len(best)
    weights = idf(frequency, size, background=100)
    is_usable = (frequency > 1) & (frequency <= _MAX_FREQUENCY)
    lengths = np.sqrt(_sums(parts, weights**2)) + np.float32(1e-6)
    order = np.argsort(best.round(4), kind="stable")
    is_affordable = np.cumsum(_sums(parts, frequency * is_usable)[order]) <= _BUDGET
    unsure = order[is_affordable & (best[order] < sure)]
    # Only the 3-grams of the listings that search are of any use.
    is_usable &= _held_by(parts, unsure)
    rows = Ragged.joined([_with_only(part, is_usable) for part in in_turn(parts)])
    if not len(rows.values):
        return np.zeros(0, np.int64)
    data = weights[rows.values]
    data /= np.repeat(lengths, rows.lengths)
    matrix = sparse.csr_matrix((data, rows.values, rows.starts), (size, COLUMNS))
    near = nearest(matrix[unsure], matrix.T.tocsr(), _NEIGHBOURS + 1, _LEAST_SIMILARITY)
    row, similarity = unsure[near.row], near.data * (unsure[near.row] != near.col)
    top = max_by(row, similarity, size)
    return distinct(pair_codes(row, near.col)[similarity > _SHARE_OF_BEST * top[row]])


def _grams(texts: Texts) -> tuple[list[Ragged], Array]:
    """Give the listings' 3-grams in several parts, and how many listings have each."""
    grams, starts, frequency = ArrayWriter(), [], np.zeros(COLUMNS, np.int64)
    for part in gram_rows(texts.words, texts.vocabulary):
        part.sort_indices()
        frequency += gram_frequencies(part)
        grams.add(part.indices)
        starts.append(part.indptr)
    return list(map(Ragged, starts, grams.finish_apart())), frequency


def _sums(parts: Sequence[Ragged], weights: Array) -> Array:
    """Give the sum of the weights of each listing's 3-grams."""
    sums = []
    for part in in_turn(parts):
        ones = np.ones(len(part.values), weights.dtype)
        sums.append(sparse.csr_matrix((ones, part.values, part.starts), (len(part), COLUMNS)) @ weights)
    return np.concatenate(sums)


def _held_by(parts: Sequence[Ragged], listings: Array) -> Array:
    """Mark the 3-grams that any of these listings has."""
    is_held = np.zeros(COLUMNS, bool)
    for part in in_turn(parts):
        is_held[part.select(listings[(listings >= 0) & (listings < len(part))]).values] = True
        listings = listings - len(part)
    return is_held


def _with_only(part: Ragged, is_wanted: Array) -> Ragged:
    places = np.flatnonzero(is_wanted[part.values])
    return Ragged(np.searchsorted(places, part.starts), part.values[places])
