"""A large run gives memory back to the system between its stages, and between the parts of a stage.

Other modules say where those borders are, with `stage` and `in_slices`, and free nothing themselves.
"""

import ctypes
import gc
import mmap
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar
from weakref import WeakSet

from scrapy_entityres.runtime.memo import forget_all

P = ParamSpec("P")
T = TypeVar("T")

# Below this many bytes on disk, giving memory back takes more time than it is worth.
_WORTH_RELEASING = 1 << 27
_MAPPED: WeakSet[mmap.mmap] = WeakSet()


def mapped_file(descriptor: int) -> mmap.mmap:
    """Map a file for reading. The pages that were read from it leave memory at the next border."""
    mapped = mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)
    _MAPPED.add(mapped)
    return mapped


def stage(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a function that needs much memory. What is no longer in use is given back before it runs, and after."""

    @wraps(function)
    def with_release(*arguments: P.args, **keywords: P.kwargs) -> T:
        _release_memory()
        result = function(*arguments, **keywords)
        _release_memory()
        return result

    return with_release


def in_turn(parts: Iterable[T]) -> Iterator[T]:
    """Give each part. After each, the pages that were read from files leave this process's memory."""
    for part in parts:
        yield part
        release_pages()


def in_slices(size: int, step: int) -> Iterator[slice]:
    """Give at least one slice of `range(size)`, in turn."""
    return in_turn(slice(start, min(start + step, size)) for start in range(0, max(size, 1), step))


def release_pages() -> bool:
    """Let the pages that were read leave this process's memory, and tell whether the run is large enough for that."""
    with suppress(RuntimeError):  # Another thread may add a file meanwhile.
        files = list(_MAPPED)
        if sum(map(len, files)) > _WORTH_RELEASING and sys.platform != "win32":
            for each in files:
                each.madvise(mmap.MADV_DONTNEED)
            return True
    return False


def _release_memory() -> None:
    """Also empty the large caches, and give freed memory back. glibc keeps it for the thread that freed it."""
    if not release_pages():
        return
    forget_all()
    if not gc.isenabled():
        gc.collect(0)  # A Dask client leaves its messages in cycles.
    if trim := sys.platform == "linux" and getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
