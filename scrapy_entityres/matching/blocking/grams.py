"""Listings that words leave without a sure match get candidates by character 3-grams."""

import numpy as np

from scrapy_entityres.arrays import Array, distinct, max_by, pair_codes
from scrapy_entityres.matching.blocking.blocker import Texts
from scrapy_entityres.text.fingerprints.spellings import gram_frequencies, gram_matrix, weighted_sums
from scrapy_entityres.text.fingerprints.vectors import idf, nearest

_NEIGHBOURS = 15
_LEAST_SIMILARITY = 0.15
_SHARE_OF_BEST = 0.5
_SURE = 0.95
_MAX_FREQUENCY = 1500
# The search may read this many postings. That covers a run of some 20,000 listings, and the least sure of a larger one.
_BUDGET = 200_000_000
# In a run of more listings than this, only those with a poor nearest neighbour are worth the time.
_LARGE, _SURE_IN_LARGE = 30_000, 0.4


def gram_candidates(texts: Texts, best: Array) -> Array:
    """`best` is each listing's similarity to its nearest neighbour by words."""
    sure = _SURE if len(best) <= _LARGE else _SURE_IN_LARGE
    matrix = gram_matrix(texts.words, texts.vocabulary)
    size, frequency = matrix.shape[0], gram_frequencies(matrix)
    weights = idf(frequency, size, background=100)
    is_usable = (frequency > 1) & (frequency <= _MAX_FREQUENCY)
    lengths = np.sqrt(weighted_sums(matrix, weights**2)) + np.float32(1e-6)
    order = np.argsort(best.round(4), kind="stable")
    is_affordable = np.cumsum(weighted_sums(matrix, frequency * is_usable)[order]) <= _BUDGET
    unsure = order[is_affordable & (best[order] < sure)]
    # Only the 3-grams of the listings that search are of any use.
    is_usable &= gram_frequencies(matrix[unsure]) > 0
    matrix.data = is_usable[matrix.indices]
    matrix.eliminate_zeros()
    if not matrix.nnz:
        return np.zeros(0, np.int64)
    matrix.data = weights[matrix.indices] / np.repeat(lengths, np.diff(matrix.indptr))
    near = nearest(matrix[unsure], matrix.T.tocsr(), _NEIGHBOURS + 1, _LEAST_SIMILARITY)
    row, similarity = unsure[near.row], near.data * (unsure[near.row] != near.col)
    top = max_by(row, similarity, size)
    return distinct(pair_codes(row, near.col)[similarity > _SHARE_OF_BEST * top[row]])
