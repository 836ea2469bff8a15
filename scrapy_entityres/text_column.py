"""This module holds a column of texts in one block of bytes, in a third of the memory that a list of them takes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, Self, overload

import numpy as np

from scrapy_entityres.arrays import Array, compacted, objects, run_starts

_AT_ONCE = 10_000
# With this after the last text, eight bytes can be read from anywhere in any text.
_PADDING = bytes(8)
_FIRST_BYTES = np.array([2**64 - 2 ** (64 - 8 * min(count, 7)) for count in range(9)], np.uint64)
_CODEC = ("utf-8", "surrogatepass")


class TextColumn(Sequence[str]):
    """A number gives one text, and an array of numbers gives an array of texts.

    A zero byte follows each text, so that many can be decoded at once and split. That is several times as quick as
    decoding each, which is needed only where a text holds a zero itself.
    """

    def __init__(self, parts: Iterable[tuple[bytes | memoryview, Array]]) -> None:
        """Each part holds the bytes of some texts, and the size of each with its zero."""
        blocks, sizes = zip((b"", np.zeros(1, np.int64)), *parts, strict=True)
        self._data, self._starts = b"".join([*blocks, _PADDING]), np.cumsum(np.concatenate(sizes))

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls(_encoded(texts[start : start + _AT_ONCE]) for start in range(0, len(texts), _AT_ONCE))

    @classmethod
    def joined(cls, columns: Iterable["TextColumn"]) -> Self:
        return cls((memoryview(each._data)[: -len(_PADDING)], np.diff(each._starts)) for each in columns)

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
            if self._is_blank:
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
        return chain.from_iterable(self[start : start + _AT_ONCE] for start in range(0, len(self), _AT_ONCE))

    def select(self, places: Array) -> Self:
        """Give a column of the texts at these places, without decoding them."""
        if self._is_blank:
            return type(self)([(bytes(len(places)), np.ones(len(places), np.int64))])
        return type(self)(self._gathered(places[start : start + _AT_ONCE]) for start in range(0, len(places), _AT_ONCE))

    def replaced(self, texts: Mapping[int, str]) -> Self:
        """Give a column that has other texts at some places."""
        if not texts:
            return self
        places = np.arange(len(self))
        places[list(texts)] = len(self) + np.arange(len(texts))
        return self.joined([self, self.of(list(texts.values()))]).select(places)

    def ranks(self) -> Array:
        """Give each text's place among the sorted distinct texts, without decoding any.

        UTF-8 sorts as its characters do. Each round sorts the texts that are still tied by their next seven bytes.
        """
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
        ranks = np.empty(len(self), np.int32)
        ranks[order] = np.cumsum(is_first, dtype=np.int32) - 1
        return ranks

    @property
    def are_filled(self) -> Array:
        return np.diff(self._starts) > 1

    @property
    def _is_blank(self) -> bool:
        return bool(self._starts[-1] == len(self))

    def _gathered(self, places: Array) -> tuple[bytes, Array]:
        starts, ends, data = self._starts[places], self._starts[places + 1], self._data
        is_first = run_starts(places - np.arange(len(places)))  # Neighbours are copied together.
        runs = zip(starts[is_first].tolist(), ends[np.roll(is_first, -1)].tolist(), strict=True)
        return b"".join([data[start:end] for start, end in runs]), ends - starts


def _encoded(texts: Sequence[str]) -> tuple[bytes, Array]:
    data = "\0".join(texts).encode(*_CODEC) + b"\0"
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
    if len(ends) == len(texts):
        return data, np.diff(ends, prepend=-1)
    return data, np.array([len(text.encode(*_CODEC)) + 1 for text in texts], np.int64)
