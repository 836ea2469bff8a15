"""Large columns wait in temporary files, and are mapped into memory to be read.

The system then holds only the pages in use. The files have no names, and go with their columns or their process.
"""

import mmap
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

import numpy as np

from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.memory import mapped_file

_MOST_IN_MEMORY = 1 << 22


class BytesWriter:
    """This joins bytes. Without room on a disk, they stay in memory."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._file: IO[bytes] | None = None
        self._size = self._written = 0
        self._can_write = True

    def add(self, data: bytes) -> None:
        self._parts.append(data)
        self._size += len(data)
        if self._size > _MOST_IN_MEMORY and self._can_write:
            self._write()

    def finish(self) -> bytes | mmap.mmap:
        parts, self._parts = self._parts, []
        if not self._file:
            return b"".join(parts)
        with self._file as file:
            with suppress(OSError):  # Some file systems can't map a file.
                if self._can_write:
                    return mapped_file(file.fileno())
            file.seek(0)
            return b"".join([file.read()[: self._written] if self._written else b"", *parts])

    def _write(self) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._can_write = all(self._file.write(part) == len(part) for part in self._parts)
        except OSError:
            self._can_write = False
        if self._can_write:
            self._parts, self._written = [], self._size


class ArrayWriter:
    """This joins one or more arrays along their first axis. The result is read-only, and has the first one's type."""

    def __init__(self) -> None:
        self.size = 0
        self._bytes = BytesWriter()
        self._empty: Array | None = None
        self._ends: list[int] = []

    def add(self, rows: Array) -> None:
        if self._empty is None:
            self._empty = np.zeros((0, *rows.shape[1:]), rows.dtype)
        self._bytes.add(rows.astype(self._empty.dtype, copy=False).tobytes())
        self.size += len(rows)
        self._ends.append(self.size)

    def finish(self) -> Array:
        assert self._empty is not None
        return np.frombuffer(self._bytes.finish(), self._empty.dtype).reshape(self.size, *self._empty.shape[1:])

    def finish_apart(self) -> list[Array]:
        """Give the arrays as they were added. They share one file, since a process may have only so many open."""
        return np.split(self.finish(), self._ends[:-1])


def joined_on_disk(parts: Iterable[Array]) -> Array:
    writer = ArrayWriter()
    for part in parts:
        writer.add(part)
    return writer.finish()


def on_disk(values: Array) -> Array:
    """Give the same values. If they are many, they are read-only and in a file."""
    return joined_on_disk([values]) if values.nbytes > _MOST_IN_MEMORY else values
