"""Each word of the listings has a class and a rarity."""

from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from scrapy_entityres.products.listings.catalogue import PairColumns
from scrapy_entityres.products.titles.tokens import is_code
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged, objects, rank_in_group
from scrapy_entityres.runtime.lazy import sparse
from scrapy_entityres.runtime.memory import in_slices
from scrapy_entityres.text.fingerprints.vectors import idf

# Rarity is measured as if these many unrelated listings were present, so two records alone behave like two of many.
_BACKGROUND = 2000


class WordClass(IntEnum):
    """A word is of one of these classes."""

    WORD = 0
    LETTER = 1
    NUMBER = 2
    CODE = 3
    QUANTITY = 4
    COLOUR = 5
    ATTRIBUTE = 6


_CLASSES = dict.fromkeys(("tier", "edition", "platform", "audience"), WordClass.ATTRIBUTE) | {
    "colour": WordClass.COLOUR
}


@dataclass
class Words:
    """It holds the words of each listing. Its arrays have an entry for each distinct word."""

    rows: Ragged
    spellings: Array
    lengths: Array
    initials: Array
    endings: Array
    is_unspaced: Array
    classes: Array
    is_generic: Array
    document_frequency: Array
    weights: Array
    """Each word's rarity."""

    def excerpt(self, rows: Ragged, words: Array) -> "Words":
        """Give the words of some listings, whose `rows` hold places in `words`. Each word is as rare as it is here."""
        return Words(rows, *(getattr(self, each.name)[words] for each in fields(self)[1:]))

    @cached_property
    def matrix(self) -> Any:
        """It has a row for each listing, with a one for each of its words."""
        return self._by_listing(np.ones(len(self.rows.values), np.int8))

    @cached_property
    def _places(self) -> Any:
        return self._by_listing(np.minimum(rank_in_group(self.rows.owners), 100).astype(np.int8))

    def _by_listing(self, values: Array) -> Any:
        rows = self.rows
        matrix = sparse.csr_matrix((values, rows.values.copy(), rows.starts), (len(rows), len(self.spellings)))
        matrix.sort_indices()
        return matrix

    def weigh_among(self, document_frequency: Array, size: int) -> None:
        """Take rarity from a whole store, of which these listings are a part."""
        self.document_frequency = np.maximum(document_frequency, self.document_frequency)
        self.weights = rarity(self.document_frequency, max(size, len(self.rows)))

    def sums(self, by_listing: Array) -> Array:
        """Give for each word the sum of the values of the listings that have it."""
        sums = np.zeros(len(self.spellings), np.float32)
        for rows in in_slices(len(self.rows), batch_sizes.ROWS):
            part = self.rows.span(rows)
            np.add.at(sums, part.values, np.repeat(by_listing[rows], part.lengths))
        return sums

    def places(self, listings: Array, words: Array) -> Array:
        """Give how many words stand before each word in its listing's title."""
        return np.asarray(self._places[listings, words]).ravel() if len(words) else np.zeros(0, np.int8)

    def before(self, listings: Array, places: Array) -> Array:
        """Give the word before each place, or -1 at the start of a title."""
        return np.where(places > 0, self.rows.values[self.rows.starts[listings] + places - 1], -1)


def words_of_catalogue(catalogue: PairColumns) -> Words:
    parser = catalogue.details_parser.parser
    sections = parser.vocabulary.sections
    known = {value.replace(" ", ""): kind for name, kind in _CLASSES.items() for value in sections[name].values()}
    rows = catalogue.texts.words
    spellings = catalogue.texts.vocabulary
    initials = np.fromiter((ord(word[0]) for word in spellings), np.int32)
    document_frequency = np.bincount(rows.values, minlength=len(spellings))
    return Words(
        rows=rows,
        spellings=objects(spellings),
        lengths=np.fromiter(map(len, spellings), np.int16),
        initials=initials,
        endings=np.fromiter((ord(word[-1]) * 31 + ord(word[-2:][0]) for word in spellings), np.int32),
        is_unspaced=initials > 0xE00,
        classes=np.fromiter((known.get(word) or _classify(word) for word in spellings), np.int8),
        is_generic=np.fromiter((word in parser.generic for word in spellings), bool),
        document_frequency=document_frequency,
        weights=rarity(document_frequency, len(rows)),
    )


def rarity(document_frequency: Array, size: int) -> Array:
    """From 0 for a word that every listing has to nearly 1 for a word that only one has."""
    weights: Array = idf(document_frequency, size, _BACKGROUND) / np.float32(np.log(size + _BACKGROUND))
    return weights


def _classify(word: str) -> int:
    if word.isalpha():
        return WordClass.WORD if len(word) > 1 or word > "\u2e80" else WordClass.LETTER
    if "~" in word:
        return WordClass.QUANTITY
    if is_code(word):
        return WordClass.CODE
    if word[-1] in "+#":
        return WordClass.LETTER
    return WordClass.NUMBER if word[-1].isdigit() else WordClass.WORD
