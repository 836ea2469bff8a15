"""These functions work on flat numpy arrays that stand for ragged rows, pairs of rows and graphs."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, MutableSequence, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from scrapy_entityres.runtime import batch_sizes

Array = NDArray[Any]
T = TypeVar("T")
H = TypeVar("H", bound=Hashable)


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch


def numbered(values: Sequence[H]) -> tuple[Array, list[H]]:
    """Each value's number, and the distinct values in the order of their numbers."""
    firsts: dict[H, int] = {}
    first = np.fromiter(map(firsts.setdefault, values, count()), np.int32, len(values))
    return (np.cumsum(first == np.arange(len(first)), dtype=np.int32) - 1)[first], list(firsts)


def ranks(values: Sequence[Any]) -> Array:
    """Give each value's place among the sorted distinct values."""
    numbers, different = numbered(values)
    places = np.empty(len(different), np.int32)
    places[sorted(range(len(different)), key=different.__getitem__)] = np.arange(len(different))
    ranked: Array = places[numbers]
    return ranked


def objects(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def spans(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Every position in the given spans, with the number of the span that it came from."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(lengths) - lengths))[owner]


def sum_by(group: Array, values: Array | None, size: int) -> Array:
    """`np.bincount` copies its arguments at eight bytes a value, so a long column is summed a part at a time."""
    step = batch_sizes.SUMMANDS
    sums = np.bincount(group[:step], None if values is None else values[:step], size)
    for start in range(step, len(group), step):
        part = slice(start, start + step)
        sums += np.bincount(group[part], None if values is None else values[part], size)
    return sums.astype(np.float32)


def max_by(group: Array, values: Array, size: int, least: float = 0.0) -> Array:
    found = np.full(size, least, np.float32)
    np.maximum.at(found, group, values.astype(np.float32, copy=False))
    return found


def distinct(values: Array) -> Array:
    """The sorted distinct values. For integers, sorting is several times faster than `np.unique`'s hashing."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def compacted(numbers: Array) -> tuple[Array, Array]:
    """Give the sorted distinct numbers, and each number's place among those, as `np.unique` does.

    The numbers are whole and not negative. Sorting them with their positions in the low bits is faster than `argsort`.
    """
    bits, size = len(numbers).bit_length(), len(numbers)
    most = int(numbers.max(initial=0))
    if most < 8 * size:
        is_there = np.zeros(most + 1, bool)
        is_there[numbers] = True
        return np.flatnonzero(is_there).astype(numbers.dtype), (np.cumsum(is_there, dtype=np.int32) - 1)[numbers]
    if most.bit_length() + bits > 63:
        return np.unique(numbers, return_inverse=True)
    ordered = np.sort(numbers.astype(np.int64) << bits | np.arange(size))
    is_first, places = run_starts(ordered >> bits), np.empty(size, np.int32)
    places[ordered & (1 << bits) - 1] = np.cumsum(is_first, dtype=np.int32) - 1
    return (ordered[is_first] >> bits).astype(numbers.dtype), places


def grouped(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Give the two columns of the sorted distinct pairs of numbers, and each pair's place among those."""
    width = int(second.max(initial=0)) + 1
    pairs, places = compacted(first.astype(np.int64) * width + second)
    return *np.divmod(pairs, width), places


def run_starts(ordered: Array) -> Array:
    """True where a sorted array takes a new value."""
    starts = np.ones(len(ordered), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def rank_in_group(ordered: Array) -> Array:
    """0, 1, 2... along each run of equal values in a sorted array."""
    positions = np.arange(len(ordered))
    ranks: Array = positions - np.maximum.accumulate(positions * run_starts(ordered))
    return ranks


def pack(high: Array, low: Array) -> Array:
    packed: Array = high.astype(np.int64) << 32 | low
    return packed


def unpack(packed: Array) -> tuple[Array, Array]:
    return (packed >> 32).astype(np.int32), (packed & 0xFFFFFFFF).astype(np.int32)


def pair_codes(left: Array, right: Array) -> Array:
    """One number for each unordered pair."""
    return pack(np.minimum(left, right), np.maximum(left, right))


def scattered(numbers: Array) -> Array:
    """Give for each number a fraction that looks random, and is always the same."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    fractions: Array = (mixed >> np.uint64(11)) / 2.0**53
    return fractions


def locate(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted value stands in a sorted array, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return places, ordered[places] == wanted


def look_up(ordered: Array, values: Array, wanted: Array, default: float = 0.0) -> Array:
    """The value that goes with each wanted key of a sorted array."""
    places, found = locate(ordered, wanted)
    result = np.full(len(wanted), default, np.float32)
    result[found] = values[places[found]]
    return result


def root(parents: MutableSequence[int] | dict[int, int], node: int) -> int:
    """The end of one chain of parents, which is halved on the way."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


def roots(parents: Array) -> Array:
    """The end of each chain of parents."""
    while not np.array_equal(above := parents[parents], parents):
        parents = above
    return parents


def components(size: int, left: Array, right: Array) -> Array:
    """For each node of a graph, the lowest node that it is connected to."""
    labels = np.arange(size, dtype=np.int32)
    while len(left):
        np.minimum.at(labels, np.maximum(left, right), np.minimum(left, right).astype(np.int32))
        labels = roots(labels)
        left, right = labels[left], labels[right]
        left, right = left[apart := left != right], right[apart]
    return labels


@dataclass(frozen=True)
class Ragged:
    """This holds rows of different lengths: row `n` is `values[starts[n]:starts[n + 1]]`."""

    starts: Array
    values: Array

    @classmethod
    def of(cls, rows: Sequence[Sequence[H]]) -> tuple[Ragged, list[H]]:
        """The rows with their values numbered, and the distinct values."""
        values, names = numbered(list(chain.from_iterable(rows)))
        return cls.sized(np.fromiter(map(len, rows), np.int64, len(rows)), values), names

    @classmethod
    def sized(cls, lengths: Array, values: Array) -> Ragged:
        return cls(np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64), values)

    @classmethod
    def joined(cls, parts: Sequence[Ragged]) -> Ragged:
        return cls.sized(np.concatenate([each.lengths for each in parts]), np.concatenate([p.values for p in parts]))

    def without_repeats(self) -> Ragged:
        owners, values = unpack(distinct(pack(self.owners, self.values)))
        return Ragged.sized(np.bincount(owners, minlength=len(self)), values)

    def renumbered(self) -> tuple[Ragged, Array]:
        """Give the rows with their values numbered in the order of their first places, and those values."""
        size = len(self.values)
        firsts = np.full(int(self.values.max(initial=-1)) + 1, size, np.int32)
        np.minimum.at(firsts, self.values, np.arange(size, dtype=np.int32))
        old = self.values[np.sort(firsts[firsts < size])]
        firsts[old] = np.arange(len(old))
        return Ragged(self.starts, firsts[self.values]), old

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    @property
    def owners(self) -> Array:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @property
    def firsts(self) -> Array:
        """The first value of each row. No row may be empty."""
        firsts: Array = self.values[self.starts[:-1]]
        return firsts

    def row(self, number: int) -> Array:
        return self.values[self.starts[number] : self.starts[number + 1]]

    def span(self, rows: slice) -> Ragged:
        """Give neighbouring rows, without copying their values."""
        starts = self.starts[rows.start : rows.stop + 1]
        return Ragged(starts - starts[0], self.values[starts[0] : starts[-1]])

    def select(self, rows: Array) -> Ragged:
        return Ragged.sized(self.starts[rows + 1] - self.starts[rows], self.values[self.gather(rows)[1]])

    def gather(self, rows: Array) -> tuple[Array, Array]:
        """For every value of the given rows: the index into `rows`, and the index into `values`."""
        starts = self.starts[rows]
        return spans(starts, self.starts[rows + 1] - starts)
