"""Gradient-boosted trees are evaluated with numpy, by the QuickScorer method of Lucchese and others (2015)."""

from typing import NamedTuple

import numpy as np

from scrapy_entityres.runtime.arrays import Array


class Trees(NamedTuple):
    """Each tree has up to 16 leaves. The last four fields have a row for each tree."""

    lows: Array
    steps: Array
    """These two turn each feature into a byte."""
    features: Array
    thresholds: Array
    left_leaves: Array
    """A bit for each leaf that is ruled out when a node's feature is above its threshold."""
    values: Array

    def in_bytes(self, inputs: Array) -> Array:
        """Turn a row for each example into a row of bytes for each feature."""
        scaled = (inputs - self.lows) / self.steps
        return np.ascontiguousarray(np.clip(scaled, 0, 255, out=scaled).T, np.uint8)

    def log_odds(self, inputs: Array) -> Array:
        columns, total = self.in_bytes(inputs), np.zeros(len(inputs), np.float32)
        for features, thresholds, left_leaves, values in zip(*self[2:], strict=True):
            ruled_out = np.bitwise_or.reduce((columns[features] > thresholds[:, None]) * left_leaves[:, None])
            # An example ends in the leftmost leaf that is not ruled out.
            total += values.take(np.bitwise_count(ruled_out & ~(ruled_out + np.uint16(1))))
        return total


TYPES = (np.float32, np.float32, np.intp, np.uint8, np.uint16, np.float32)
