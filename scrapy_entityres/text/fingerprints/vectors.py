"""Rows of words become TF-IDF vectors, which are compared by their cosines."""

from typing import Any

import numpy as np

from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged, sum_by
from scrapy_entityres.runtime.lazy import sparse
from scrapy_entityres.text.fingerprints.shingles import shingles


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


def cosines(matrix: Any, left: Array, right: Array) -> Array:
    step = max(4 * batch_sizes.PRODUCTS * matrix.shape[0] // (matrix.nnz + 1), 1)
    sums = [
        matrix[left[start : start + step]].multiply(matrix[right[start : start + step]]).sum(axis=1).A1
        for start in range(0, len(left), step)
    ]
    values: Array = np.concatenate([np.zeros(0, np.float32), *sums]).round(5).clip(0, 1)
    return values
