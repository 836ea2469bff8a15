"""This module holds a column of texts in one block of bytes, in a third of the memory that a list of them takes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, Self, overload

import numpy as np

from scrapy_entityres.arrays import Array, objects

_AT_ONCE = 10_000
_CODEC = ("utf-8", "surrogatepass")


class TextColumn(Sequence[str]):
    """A number gives one text, and an array of numbers gives an array of texts.

    A zero byte follows each text, so that many can be decoded at once and split. That is several times as quick as
    decoding each, which is needed only where a text holds a zero itself.
    """

    def __init__(self, parts: Iterable[tuple[bytes, Array]]) -> None:
        """Each part holds the bytes of some texts, and the size of each with its zero."""
        blocks, sizes = zip((b"", np.zeros(1, np.int64)), *parts, strict=True)
        self._data, self._starts = b"".join(blocks), np.cumsum(np.concatenate(sizes))

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls(_encoded(texts[start : start + _AT_ONCE]) for start in range(0, len(texts), _AT_ONCE))

    @classmethod
    def joined(cls, columns: Iterable["TextColumn"]) -> Self:
        return cls((each._data, np.diff(each._starts)) for each in columns)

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
            if len(self._data) == len(self):
                return np.full(len(place), "", object)
            wanted, back = np.unique(place, return_inverse=True)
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
        return type(self)(self._gathered(places[start : start + _AT_ONCE]) for start in range(0, len(places), _AT_ONCE))

    @property
    def are_filled(self) -> Array:
        return np.diff(self._starts) > 1

    def _gathered(self, places: Array) -> tuple[bytes, Array]:
        starts = self._starts[places]
        sizes = self._starts[places + 1] - starts
        positions = np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
        positions += np.arange(len(positions))
        return np.frombuffer(self._data, np.uint8).take(positions).tobytes(), sizes


def _encoded(texts: Sequence[str]) -> tuple[bytes, Array]:
    data = "\0".join(texts).encode(*_CODEC) + b"\0"
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
    if len(ends) == len(texts):
        return data, np.diff(ends, prepend=-1)
    return data, np.array([len(text.encode(*_CODEC)) + 1 for text in texts], np.int64)
