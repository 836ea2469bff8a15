"""`Pairs` holds compared pairs of listings: their features, their unshared words and their differences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.products.scoring.network import Inputs, Network
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged
from scrapy_entityres.runtime.disk import ArrayWriter
from scrapy_entityres.runtime.memory import in_slices, stage

HOPELESS = -5.5
"""A pair with lower log odds is dropped, whatever else the run shows."""
TRAITS = ("near", "inside", "described", "likeness", "position", "in_place")
"""This is what is kept about each word that only one side of a pair has."""
# Features are kept in steps of this size, one byte each, which keeps millions of pairs small.
_STEP = np.float32(1 / 50)
_BY_PAIR = ("left", "right", "table", "log_odds", "differences")


@dataclass(frozen=True)
class Pairs:
    """These are compared pairs of listings. The one that says less is on the left."""

    left: Array
    right: Array
    names: tuple[str, ...]
    table: Array
    """A row of features for each pair."""
    unshared: Ragged
    """Two rows for each pair, which hold the words that only the left side has, and only the right side."""
    traits: Array
    """A row of `TRAITS` for each unshared word."""
    log_odds: Array
    """These are the pair model's."""
    differences: Array
    """A bit for each kind of attribute in which the two differ."""
    _columns: dict[str, Array] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.left)

    def column(self, name: str, rows: Array | slice = slice(None)) -> Array:
        if name not in self._columns:  # One column would otherwise keep every page of the table in memory.
            place = self.names.index(name)
            parts = [self.table[each, place].copy() for each in in_slices(len(self), batch_sizes.VALUES)]
            self._columns[name] = np.concatenate(parts)
        values: Array = self._columns[name][rows] * _STEP
        return values

    def features(self) -> Features:
        return dict(zip(self.names, np.ascontiguousarray(self.table.T) * _STEP, strict=True))

    def word_traits(self) -> Features:
        return dict(zip(TRAITS, np.ascontiguousarray(self.traits.T) * _STEP, strict=True))

    def have_same_words(self) -> Array:
        """Tell which pairs have no unshared word and no difference."""
        starts = self.unshared.starts
        same: Array = (starts[2::2] == starts[:-1:2]) & (self.differences == 0)
        return same & (self.column("shared_count") > 0)

    def word_places(self, rows: Array) -> tuple[Array, Array]:
        """For each unshared word of some pairs, give its side's number among theirs, and its place in `unshared`."""
        return self.unshared.gather(np.column_stack([2 * rows, 2 * rows + 1]).ravel())

    def select(self, rows: Array) -> "Pairs":
        side, place = self.word_places(rows)
        unshared = Ragged.sized(np.bincount(side, minlength=2 * len(rows)), self.unshared.values[place])
        by_pair = {name: getattr(self, name)[rows] for name in _BY_PAIR}
        return Pairs(names=self.names, unshared=unshared, traits=self.traits[place], **by_pair)

    @stage
    def kept(self, is_kept: Array) -> "Pairs":
        """Give the same as `select`, for a mask. It builds no index, and so suits most of the pairs of a large run."""
        return joined(self._kept(rows, is_kept[rows]) for rows in in_slices(len(self), batch_sizes.VALUES))

    def scored_by(self, network: Network) -> "Pairs":
        """Give the pairs that are not hopeless, with their odds."""
        odds = network.log_odds(Inputs(self.features()))
        return replace(self, log_odds=odds)._kept(slice(0, len(self)), odds > HOPELESS)

    def _kept(self, rows: slice, is_kept: Array) -> "Pairs":
        starts = self.unshared.starts[2 * rows.start : 2 * rows.stop + 1]
        lengths = np.diff(starts).reshape(-1, 2)
        words = slice(starts[0], starts[-1])
        has_word = np.repeat(is_kept, np.add(*lengths.T))
        unshared = Ragged.sized(lengths[is_kept].ravel(), self.unshared.values[words][has_word])
        by_pair = {name: getattr(self, name)[rows][is_kept] for name in _BY_PAIR}
        return Pairs(names=self.names, unshared=unshared, traits=self.traits[words][has_word], **by_pair)


def joined(batches: Iterable[Pairs]) -> Pairs:
    """Join one or more batches as they come. A large result is on disk."""
    columns = {name: ArrayWriter() for name in (*_BY_PAIR, "traits")}
    starts = ArrayWriter()
    words = ArrayWriter()
    starts.add(np.zeros(1, np.int64))
    for batch in batches:
        for name, writer in columns.items():
            writer.add(getattr(batch, name))
        starts.add(words.size + batch.unshared.starts[1:])
        words.add(batch.unshared.values)
    unshared = Ragged(starts.finish(), words.finish())
    return Pairs(names=batch.names, unshared=unshared, **{name: each.finish() for name, each in columns.items()})


def in_batches(size: int) -> Iterator[tuple[Array]]:
    """Give the rows of each batch of pairs, as the one argument of a job."""
    return ((np.arange(rows.start, rows.stop),) for rows in in_slices(size, batch_sizes.PAIRS))


def as_table(columns: list[Array]) -> Array:
    """Give a row of bytes for each entry of the columns. One column at a time stays in the processor's cache."""
    table = np.empty((len(columns), len(columns[0])), np.uint8)
    for row, values in zip(table, columns, strict=True):
        steps = np.divide(values, _STEP, dtype=np.float32)
        steps += 0.5
        row[:] = steps.clip(0, 255, out=steps)
    return table.T
