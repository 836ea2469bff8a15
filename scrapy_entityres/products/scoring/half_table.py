"""Features of millions of pairs are kept at half precision, with all those of one row side by side."""

import threading

import numpy as np

from scrapy_entityres.arrays import Array
from scrapy_entityres.matching.scoring.odds import Features

_FLOAT_OF_HALF = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


class HalfTable:
    """Several threads may write different rows at once. The first write sets the names of the columns."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._names: list[str] = []
        self._rows: Array = np.zeros((0, 0), np.uint16)
        self._lock = threading.Lock()

    def write(self, rows: Array, is_wanted: Array, features: Features) -> None:
        with self._lock:
            if not self._names:
                self._names, self._rows = list(features), np.empty((self._size, len(features)), np.uint16)
        table = np.array([values.ravel() for values in features.values()], np.float16).view(np.uint16).T
        whole_row = f"V{2 * len(features)}"
        self._rows.view(whole_row)[rows[is_wanted], 0] = np.ascontiguousarray(table).view(whole_row)[is_wanted, 0]

    def read(self, rows: Array) -> Features:
        # A look-up is several times faster than numpy's own conversion.
        return dict(zip(self._names, _FLOAT_OF_HALF.take(self._rows.take(rows, axis=0).T), strict=True))

    def column(self, name: str) -> Array:
        return self._rows[:, self._names.index(name)].view(np.float16)
