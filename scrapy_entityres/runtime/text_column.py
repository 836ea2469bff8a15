"""This module holds a column of texts in one block of bytes, which waits on disk if it is large."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise, repeat
from mmap import mmap
from typing import Any, overload

import numpy as np

from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, batched, compacted, objects, ranks, run_starts
from scrapy_entityres.runtime.disk import ArrayWriter, BytesWriter
from scrapy_entityres.runtime.memory import in_slices, release_pages

# With this after the last text, eight bytes can be read from anywhere in any text.
_PADDING = bytes(8)
_FIRST_BYTES = np.array([2**64 - 2 ** (64 - 8 * min(count, 7)) for count in range(9)], np.uint64)
_CODEC = ("utf-8", "surrogatepass")

_Part = tuple[bytes, Array]
"""The bytes of some texts, and the size of each with its zero."""


class TextColumn(Sequence[str]):
    """A number gives one text, and an array of numbers gives an array of texts.

    A zero byte follows each text, so that many can be decoded at once and split. That is several times as quick as
    decoding each, which is needed only where a text holds a zero itself.
    """

    def __init__(self, data: bytes | mmap, starts: Array) -> None:
        """`starts` also holds where the last text ends."""
        self._data, self._starts = data, starts

    def __reduce__(self) -> tuple[Any, ...]:
        return TextColumn, (self._data[:], self._starts)

    @staticmethod
    def of(texts: Iterable[str]) -> "TextColumn":
        return _written(map(_encoded, batched(texts, batch_sizes.TEXTS)))

    @staticmethod
    def joined(columns: Iterable["TextColumn"]) -> "TextColumn":
        return _written(part for each in columns for part in each.parts())

    def parts(self) -> Iterator[_Part]:
        for rows in in_slices(len(self), 10 * batch_sizes.TEXTS):
            starts = self._starts[rows.start : rows.stop + 1]
            yield self._data[starts[0] : starts[-1]], np.diff(starts)

    def __len__(self) -> int:
        return len(self._starts) - 1

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[str]: ...
    @overload
    def __getitem__(self, place: Array) -> Array: ...
    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, np.ndarray):
            if self.is_blank:
                return np.full(len(place), "", object)
            wanted, back = compacted(place)
            return objects(self.select(wanted)[:])[back]
        if isinstance(place, slice):
            first, end, _ = place.indices(len(self))
            starts = self._starts[first : max(first, end) + 1]
            texts = self._data[starts[0] : starts[-1]].decode(*_CODEC).split("\0")[:-1]
            if len(texts) == len(starts) - 1:
                return texts
            return [self._data[start : following - 1].decode(*_CODEC) for start, following in pairwise(starts)]
        return self._data[self._starts.item(place) : self._starts.item(place + 1) - 1].decode(*_CODEC)

    def __iter__(self) -> Iterator[str]:
        if self.is_blank:
            return repeat("", len(self))
        return chain.from_iterable(map(self.__getitem__, in_slices(len(self), batch_sizes.TEXTS)))

    def select(self, places: Array) -> "TextColumn":
        """Give a column of the texts at these places, without decoding them."""
        if self.is_blank:
            return _written([(bytes(len(places)), np.ones(len(places), np.int64))])
        chosen = _written(
            self._gathered(places[n : n + batch_sizes.TEXTS]) for n in range(0, len(places), batch_sizes.TEXTS)
        )
        if len(places) > 10 * batch_sizes.TEXTS:
            release_pages()
        return chosen

    def replaced(self, texts: Mapping[int, str]) -> "TextColumn":
        """Give a column that has other texts at some places."""
        if not texts:
            return self
        places = np.arange(len(self))
        places[list(texts)] = len(self) + np.arange(len(texts))
        return self.joined([self, self.of(list(texts.values()))]).select(places)

    def ranks(self) -> Array:
        """Give each text's place among the sorted distinct texts."""
        return ranks(self[:]) if len(self) <= batch_sizes.TEXTS else self._ranks_by_bytes()

    def _ranks_by_bytes(self) -> Array:
        """UTF-8 sorts as its characters do. Each round sorts the texts that are tied by their next seven bytes."""
        eights = np.ndarray(len(self._data) - 7, ">u8", self._data, strides=(1,))
        order, is_first = np.arange(len(self), dtype=np.int32), np.arange(len(self)) == 0
        tied, depth = order.copy(), 0
        while len(tied):
            texts = order[tied]
            starts = self._starts[texts] + depth
            left = np.minimum(self._starts[texts + 1] - 1 - starts, 8).astype(np.uint8)
            # The last byte tells how many are left, which puts a text before a longer one that starts with it.
            keys = eights[starts] & _FIRST_BYTES[left] | left
            del starts
            if ((keys[1:] < keys[:-1]) & ~is_first[tied[1:]]).any():
                by_key = np.lexsort((keys, np.cumsum(is_first[tied], dtype=np.int32)))
                order[tied], keys, left = texts[by_key], keys[by_key], left[by_key]
            is_first[tied] = firsts = is_first[tied] | run_starts(keys)
            tied, depth = tied[(left == 8) & ~(firsts & np.append(firsts[1:], True))], depth + 7
        release_pages()
        places = np.empty(len(self), np.int32)
        places[order] = np.cumsum(is_first, dtype=np.int32) - 1
        return places

    @property
    def are_filled(self) -> Array:
        return np.diff(self._starts) > 1

    @property
    def is_blank(self) -> bool:
        return bool(self._starts[-1] == len(self))

    def _gathered(self, places: Array) -> _Part:
        starts, ends, data = self._starts[places], self._starts[places + 1], self._data
        is_first = run_starts(places - np.arange(len(places)))  # Neighbours are copied together.
        runs = zip(starts[is_first].tolist(), ends[np.roll(is_first, -1)].tolist(), strict=True)
        return b"".join([data[start:end] for start, end in runs]), ends - starts


class TextWriter:
    """This joins columns as they come."""

    def __init__(self) -> None:
        self._data, self._starts, self._end = BytesWriter(), ArrayWriter(), 0
        self._starts.add(np.zeros(1, np.int64))

    def add(self, column: TextColumn) -> None:
        self.add_parts(column.parts())

    def add_parts(self, parts: Iterable[_Part]) -> None:
        for data, sizes in parts:
            self._data.add(data)
            self._starts.add(self._end + np.cumsum(sizes))
            self._end += len(data)

    def finish(self) -> TextColumn:
        self._data.add(_PADDING)
        return TextColumn(self._data.finish(), self._starts.finish())


def _written(parts: Iterable[_Part]) -> TextColumn:
    writer = TextWriter()
    writer.add_parts(parts)
    return writer.finish()


def _encoded(texts: Sequence[str]) -> _Part:
    data = "\0".join(texts).encode(*_CODEC) + b"\0"
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
    if len(ends) == len(texts):
        return data, np.diff(ends, prepend=-1)
    return data, np.array([len(text.encode(*_CODEC)) + 1 for text in texts], np.int64)
