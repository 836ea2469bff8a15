"""A pair has two views: how it stands among the pairs of its left listing, and among those of its right one.

Each view comes from the partition that holds its listing. Views are kept at half precision, on disk if they are many.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.runtime.arrays import Array, Ragged
from scrapy_entityres.runtime.disk import ArrayWriter

_FLOAT_OF_HALF = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


class Table(NamedTuple):
    """This holds features as the bits of half-precision numbers, with those of one row side by side."""

    names: list[str]
    rows: Array

    @classmethod
    def of(cls, features: Features) -> "Table":
        columns = np.array([values.ravel() for values in features.values()], np.float16)
        return cls(list(features), np.ascontiguousarray(columns.view(np.uint16).T))

    def read(self, rows: Array) -> Features:
        # A look-up is several times faster than numpy's own conversion.
        return dict(zip(self.names, _FLOAT_OF_HALF.take(self.rows.take(rows, axis=0).T), strict=True))


class PartViews(NamedTuple):
    """These are the views of one partition's pairs."""

    pairs: Array
    is_own: Array
    """Whether each pair's left listing is the partition's, and in a second row its right one."""
    word_counts: Array
    tables: Sequence[Table]
    """The first has all left views and then all right ones. The other two have a row for each unshared word, as its
    own listing sees it and as the other listing does."""


class Views:
    """These are the views of all pairs."""

    def __init__(self, size: int, parts: Iterable[PartViews]) -> None:
        self._rows, self._word_rows = np.empty((2, 2, size), np.int32)
        by_pair, by_word, _ = writers = ArrayWriter(), ArrayWriter(), ArrayWriter()
        for pairs, is_own, word_counts, tables in parts:
            word_rows = by_word.size + np.cumsum(word_counts) - word_counts
            for end, own in enumerate(map(np.flatnonzero, is_own)):
                self._rows[end, pairs[own]] = by_pair.size + end * len(pairs) + own
                self._word_rows[end, pairs[own]] = word_rows[own]
            for writer, table in zip(writers, tables, strict=True):
                writer.add(table.rows)
        self._tables = [Table(table.names, writer.finish()) for writer, table in zip(writers, tables, strict=True)]

    def of_pairs(self, pairs: Array) -> Features:
        """Give the lower and the higher of the two views of each feature."""
        ours, theirs = (self._tables[0].read(rows[pairs]) for rows in self._rows)
        low = {f"{name}_low": np.minimum(ours[name], theirs[name]) for name in ours}
        return low | {f"{name}_high": np.maximum(ours[name], theirs[name]) for name in ours}

    def of_words(self, pairs: Array, unshared: Ragged) -> Features:
        """`unshared` holds the words of these pairs alone."""
        first = self._word_rows[:, pairs] - unshared.starts[:-1:2]
        places, lengths = np.arange(len(unshared.values)), unshared.lengths
        own, other = (places + np.repeat(each.T.ravel(), lengths) for each in (first, first[::-1]))
        return self._tables[1].read(own) | self._tables[2].read(other)
