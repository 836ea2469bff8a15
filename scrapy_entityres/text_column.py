"""This module holds a column of texts in one block of bytes, in a third of the memory that a list of them takes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, overload

import numpy as np

from scrapy_entityres.arrays import Array, objects

_AT_ONCE = 10_000


class TextColumn(Sequence[str]):
    """A number gives one text, and an array of numbers gives an array of texts."""

    def __init__(self, data: bytes, starts: Array) -> None:
        self._data, self._starts = data, starts

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        parts = (texts[start : start + _AT_ONCE] for start in range(0, len(texts), _AT_ONCE))
        encoded = ([text.encode("utf-8", "surrogatepass") for text in part] for part in parts)
        return cls._sized([(b"".join(each), np.fromiter(map(len, each), np.int64, len(each))) for each in encoded])

    @classmethod
    def joined(cls, columns: Iterable["TextColumn"]) -> Self:
        return cls._sized([(each._data, np.diff(each._starts)) for each in columns])

    @classmethod
    def _sized(cls, parts: Sequence[tuple[bytes, Array]]) -> Self:
        sizes = np.concatenate([np.zeros(1, np.int64), *(sizes for _, sizes in parts)])
        return cls(b"".join(data for data, _ in parts), np.cumsum(sizes))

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
            if not self._data:
                return np.full(len(place), "", object)
            wanted, back = np.unique(place, return_inverse=True)
            return objects(self._read(wanted))[back]
        if isinstance(place, slice):
            return self._read(np.arange(*place.indices(len(self))))
        return self._data[self._starts.item(place) : self._starts.item(place + 1)].decode("utf-8", "surrogatepass")

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _AT_ONCE):
            yield from self[start : start + _AT_ONCE]

    def select(self, places: Array) -> Self:
        """Give a column of the texts at these places, without decoding them."""
        starts, ends, data = self._starts[places], self._starts[places + 1], self._data
        parts = [slice(first, first + _AT_ONCE) for first in range(0, len(places) if data else 0, _AT_ONCE)]
        chosen = (
            b"".join([data[a:b] for a, b in zip(starts[p].tolist(), ends[p].tolist(), strict=True)]) for p in parts
        )
        return self._sized([(b"".join(chosen), ends - starts)])

    @property
    def are_filled(self) -> Array:
        return np.diff(self._starts) > 0

    def _read(self, places: Array) -> list[str]:
        data, spans = self._data, zip(self._starts[places].tolist(), self._starts[places + 1].tolist(), strict=True)
        return [data[start:end].decode("utf-8", "surrogatepass") for start, end in spans]
