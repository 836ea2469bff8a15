"""Listings are compared by the runs of three characters in their words, which survive cuts, joins and misspellings."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scrapy_entityres.arrays import Array, Ragged
from scrapy_entityres.lazy import sparse
from scrapy_entityres.text.fingerprints.shingles import characters, shingles
from scrapy_entityres.text.normalize import IS_UNSPACED

# The runs are hashed to this many columns, so that a store can keep their frequencies in one table.
COLUMNS = 2**18
_ROWS_AT_ONCE, _ENTRIES_AT_ONCE = 100_000, 4_000_000
_BETWEEN_LETTER_AND_DIGIT = re.compile(r"(?<=\d)(?=[^\d.])|(?<=[^\d.])(?=\d)")


def incidence(rows: Ragged, columns: int) -> Any:
    """Give a sparse matrix with a one for each value of each row."""
    matrix = sparse.csr_matrix(
        (np.ones(len(rows.values), np.float32), rows.values.copy(), rows.starts), (len(rows), columns)
    )
    matrix.sum_duplicates()
    return matrix


def gram_matrix(words: Ragged, vocabulary: Sequence[str]) -> Any:
    """Give a row for each listing, with True for each character 3-gram that any of its words has."""
    matrix = _flags(words, len(vocabulary)) @ _grams_by_word(vocabulary)
    matrix.sort_indices()
    return matrix


def gram_rows(words: Ragged, vocabulary: Sequence[str]) -> Iterator[Any]:
    """Give the rows of `gram_matrix` a part at a time, with their entries in no order."""
    by_word = _grams_by_word(vocabulary)
    for start in range(0, max(len(words), 1), _ROWS_AT_ONCE):
        rows = words.select(np.arange(start, min(start + _ROWS_AT_ONCE, len(words))))
        yield _flags(rows, len(vocabulary)) @ by_word


def gram_frequencies(matrix: Any) -> Array:
    """Count the listings that have each 3-gram. `np.bincount` would copy the whole matrix at twice its size."""
    counts = np.zeros(COLUMNS, np.int64)
    for start in range(0, matrix.nnz, _ENTRIES_AT_ONCE):
        counts += np.bincount(matrix.indices[start : start + _ENTRIES_AT_ONCE], minlength=COLUMNS)
    return counts


def weighted_sums(matrix: Any, weights: Array) -> Array:
    """Give `matrix @ weights` a part at a time, since SciPy first copies the matrix in the weights' type."""
    starts = range(0, max(matrix.shape[0], 1), _ROWS_AT_ONCE)
    return np.concatenate([matrix[start : start + _ROWS_AT_ONCE] @ weights for start in starts])


def _flags(rows: Ragged, columns: int) -> Any:
    """This is only fit to be a factor of a product, since its entries are in no order and may repeat."""
    return sparse.csr_matrix((np.ones(len(rows.values), bool), rows.values, rows.starts), (len(rows), columns))


def _grams_by_word(vocabulary: Sequence[str]) -> Any:
    grams = shingles(characters([f" {_spelling(word)} " for word in vocabulary]), 3)
    return _flags(Ragged(grams.starts, (grams.values % COLUMNS).astype(np.int32)), COLUMNS)


def _spelling(word: str) -> str:
    """A quantity counts as its amount, and a code as its runs of letters and of digits."""
    if IS_UNSPACED(word):  # A pair of characters gives each character, and the two together.
        return " ".join(word)
    return word if word.isalpha() else _BETWEEN_LETTER_AND_DIGIT.sub(" ", word.partition("~")[0])
