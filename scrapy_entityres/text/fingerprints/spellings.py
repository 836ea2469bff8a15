"""Listings are compared by the runs of three characters in their words, which survive cuts, joins and misspellings."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged
from scrapy_entityres.runtime.lazy import sparse
from scrapy_entityres.runtime.memory import in_slices
from scrapy_entityres.text.fingerprints.shingles import characters, shingles
from scrapy_entityres.text.normalize import IS_UNSPACED

# The runs are hashed to this many columns, so that a store can keep their frequencies in one table.
COLUMNS = 2**18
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
    return (_flags(words.span(rows), len(vocabulary)) @ by_word for rows in in_slices(len(words), batch_sizes.ROWS))


def gram_frequencies(matrix: Any) -> Array:
    """Count the listings that have each 3-gram."""
    return np.bincount(matrix.indices, minlength=COLUMNS)


def _flags(rows: Ragged, columns: int) -> Any:
    """This is only fit to be a factor of a product, since its entries are in no order and may repeat."""
    return sparse.csr_matrix((np.ones(len(rows.values), bool), rows.values, rows.starts), (len(rows), columns))


def _grams_by_word(vocabulary: Sequence[str]) -> Any:
    parts = []
    for words in in_slices(len(vocabulary), batch_sizes.ROWS):
        grams = shingles(characters([f" {_spelling(word)} " for word in vocabulary[words]]), 3)
        parts.append(Ragged(grams.starts, (grams.values % COLUMNS).astype(np.int32)))
    return _flags(Ragged.joined(parts), COLUMNS)


def _spelling(word: str) -> str:
    """A quantity counts as its amount, and a code as its runs of letters and of digits."""
    if IS_UNSPACED(word):  # A pair of characters gives each character, and the two together.
        return " ".join(word)
    return word if word.isalpha() else _BETWEEN_LETTER_AND_DIGIT.sub(" ", word.partition("~")[0])
