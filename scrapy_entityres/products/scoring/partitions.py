"""The listings are split into parts that no strong pair crosses, so that each part can be worked on alone."""

from typing import NamedTuple

import numpy as np

from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged, compacted, components
from scrapy_entityres.runtime.disk import on_disk


class Partition(NamedTuple):
    """This is one part, with every listing that its pairs reach."""

    listings: Array
    is_own: Array
    """False for a listing of another part, which a weak pair reaches."""
    pairs: Array
    """Every pair of the part's own listings."""
    left: Array
    right: Array
    """The pairs' sides, as positions in `listings`."""


class Partitions:
    """There is always at least one."""

    def __init__(self, size: int, left: Array, right: Array, is_strong: Array) -> None:
        self._left, self._right = left, right
        component = components(size, left, right)
        is_huge = np.bincount(component[left], minlength=size) > batch_sizes.PAIRS_A_PARTITION
        if is_huge.any():
            binds = is_strong | ~is_huge[component[left]]
            component = components(size, left[binds], right[binds])
        counts = np.bincount(component[left], minlength=size)
        part = np.unique(
            ((np.cumsum(counts) - counts) // batch_sizes.PAIRS_A_PARTITION)[component], return_inverse=True
        )[1]
        self._part = part = part.astype(np.int32)
        count = int(part.max(initial=0)) + 1
        del component, counts
        self._listings = _grouped(part, np.arange(size, dtype=np.int32), count)
        pairs = np.arange(len(left), dtype=np.int32)
        crosses = part[left] != part[right]
        self._pairs = _grouped(np.append(part[left], part[right[crosses]]), np.append(pairs, pairs[crosses]), count)

    def __len__(self) -> int:
        return len(self._listings)

    def __getitem__(self, number: int) -> Partition:
        pairs, own = self._pairs.row(number), self._listings.row(number)
        listings, places = compacted(np.concatenate([self._left[pairs], self._right[pairs], own]))
        left, right, _ = np.split(places.astype(np.int32), [len(pairs), 2 * len(pairs)])
        return Partition(listings, self._part[listings] == number, pairs, left, right)


def _grouped(groups: Array, values: Array, count: int) -> Ragged:
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")  # Short numbers get a radix sort.
    return Ragged.sized(np.bincount(groups, minlength=count), on_disk(values[order]))
