"""Listings and their pairs in parts that no pair crosses, so that each part can be worked on alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from scrapy_entityres.arrays import Array, components, rank_in_group

_PAIRS_A_PART = 40_000


class Part(NamedTuple):
    listings: Array
    pairs: Array
    left: Array
    right: Array
    """The pairs' sides, as positions in `listings`."""


def split_into_parts(size: int, left: Array, right: Array) -> list[Part]:
    """There is always at least one part."""
    component = components(size, left, right)
    counts = np.bincount(component[left], minlength=size)
    part = np.unique(((np.cumsum(counts) - counts) // _PAIRS_A_PART)[component], return_inverse=True)[1]
    listings, pairs = np.argsort(part, kind="stable"), np.argsort(part[left], kind="stable").astype(np.int32)
    position = np.empty(size, np.int32)
    position[listings] = rank_in_group(part[listings])
    cuts = [np.cumsum(np.bincount(each, minlength=part.max(initial=0) + 1))[:-1] for each in (part, part[left])]
    return [
        Part(own, its_pairs, position[left[its_pairs]], position[right[its_pairs]])
        for own, its_pairs in zip(np.split(listings, cuts[0]), np.split(pairs, cuts[1]), strict=True)
    ]
