"""A spool keeps the items of a run without a store encoded, and on disk once they are many."""

import tempfile
import threading
from array import array
from collections.abc import Iterable
from typing import IO, Any

from scrapy_entityres.records.items import SCALARS

_MOST_IN_MEMORY = 1 << 25
_PLAIN = SCALARS | {bytes}


def is_plain(value: Any) -> bool:
    """Tell whether a value is built of Python's basic types alone, and so comes back from `marshal` as it went in."""
    if type(value) is dict:
        return _PLAIN.issuperset(map(type, value)) and are_plain(value.values())
    return are_plain(value) if type(value) in (list, tuple) else type(value) in _PLAIN


def are_plain(values: Iterable[Any]) -> bool:
    return _PLAIN.issuperset(map(type, values)) or all(map(is_plain, values))


class Spool:
    """A spool numbers the values that it is given from 0. Its file has no name, and goes with its process."""

    def __init__(self) -> None:
        self._starts = array("q", [0])
        self._file: IO[bytes] | None = None
        self._written = 0
        self._rest = bytearray()
        self._can_write = True
        self._lock = threading.Lock()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def add(self, values: Iterable[bytes]) -> None:
        with self._lock:
            for value in values:
                self._rest += value
                self._starts.append(self._written + len(self._rest))
            if len(self._rest) > _MOST_IN_MEMORY and self._can_write:
                self._write()

    def read(self, numbers: Iterable[int]) -> list[bytes]:
        found, starts = [], self._starts
        with self._lock, memoryview(self._rest) as rest:
            if not self._written:
                return [rest[starts[number] : starts[number + 1]].tobytes() for number in numbers]
            for number in numbers:
                start, end = starts[number] - self._written, starts[number + 1] - self._written
                if start < 0 and self._file:
                    self._file.seek(starts[number])
                    found.append(self._file.read(end - start))
                else:
                    found.append(bytes(rest[start:end]))
        return found

    def _write(self) -> None:
        """Without room on a disk, the rest stays in memory."""
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._file.seek(self._written)
            self._can_write = self._file.write(self._rest) == len(self._rest)
        except OSError:
            self._can_write = False
        if self._can_write:
            self._written, self._rest = self._written + len(self._rest), bytearray()
