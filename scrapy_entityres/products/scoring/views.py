"""A pair has two views: how it stands among the pairs of its left listing, and among those of its right one.

Each view comes from the partition that holds its listing. Views are kept at half precision, on disk if they are many.
"""

from collections.abc import Sequence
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


class ViewsWriter:
    """It joins the views of the partitions as they come."""

    def __init__(self, size: int) -> None:
        self._rows, self._word_rows = np.empty((2, 2, size), np.int32)
        self._writers = ArrayWriter(), ArrayWriter(), ArrayWriter()
        self._names: list[list[str]] = []

    def add(self, part: PartViews) -> None:
        by_pair, by_word, _ = self._writers
        word_rows = by_word.size + np.cumsum(part.word_counts) - part.word_counts
        for side, own in enumerate(map(np.flatnonzero, part.is_own)):
            self._rows[side, part.pairs[own]] = by_pair.size + side * len(part.pairs) + own
            self._word_rows[side, part.pairs[own]] = word_rows[own]
        for writer, table in zip(self._writers, part.tables, strict=True):
            writer.add(table.rows)
        self._names = [table.names for table in part.tables]

    def finish(self) -> "Views":
        tables = [Table(names, writer.finish()) for names, writer in zip(self._names, self._writers, strict=True)]
        return Views(tables, self._rows, self._word_rows)


class Views(NamedTuple):
    """These are the views of all pairs."""

    tables: Sequence[Table]
    rows: Array
    """For each side of each pair, the row of its view in the first table."""
    word_rows: Array
    """For each side of each pair, the row of its view of the pair's first word in the other tables."""

    def of_pairs(self, pairs: Array) -> Features:
        """Give the lower and the higher of the two views of each feature."""
        ours, theirs = (self.tables[0].read(rows[pairs]) for rows in self.rows)
        low = {f"{name}_low": np.minimum(ours[name], theirs[name]) for name in ours}
        return low | {f"{name}_high": np.maximum(ours[name], theirs[name]) for name in ours}

    def of_words(self, pairs: Array, unshared: Ragged) -> Features:
        """`unshared` holds the words of these pairs alone."""
        first = self.word_rows[:, pairs] - unshared.starts[:-1:2]
        places = np.arange(len(unshared.values))
        own, other = (places + np.repeat(each.T.ravel(), unshared.lengths) for each in (first, first[::-1]))
        return self.tables[1].read(own) | self.tables[2].read(other)
