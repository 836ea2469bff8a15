"""`Memo` caches the results of a function that is called millions of times."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

K = TypeVar("K")
V = TypeVar("V")

_LARGE = 20_000
_LARGE_MEMOS: WeakValueDictionary[int, dict[Any, Any]] = WeakValueDictionary()


class Memo(dict[K, V]):
    """This holds a function's results by argument. A hit costs one dictionary look-up, which beats `lru_cache`."""

    def __init__(self, compute: Callable[[K], V], limit: int = 400_000) -> None:
        self._compute = compute
        self._limit = limit

    def __missing__(self, key: K) -> V:
        if len(self) >= self._limit:
            self.clear()
        elif len(self) == _LARGE:
            _LARGE_MEMOS[id(self)] = self
        value = self[key] = self._compute(key)
        return value


def forget_all() -> None:
    """Empty every large memo, to free its memory."""
    for memo in list(_LARGE_MEMOS.values()):
        memo.clear()
