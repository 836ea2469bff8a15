"""If two listings of a cluster are different things, each other listing goes with the one that it resembles more."""

from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.scoring.odds import Scores
from scrapy_entityres.runtime.arrays import Array, max_by


class Cut(NamedTuple):
    """A cut parts a cluster in two."""

    rows: Array
    """These are the scored pairs that it parts."""
    side: Array
    """These are the listings on one side."""
    other_side: Array


class Cuts:
    """It cuts clusters between two of their listings. Those that `exact` gives one number are never parted."""

    def __init__(self, scores: Scores, clusters: Array, exact: Array) -> None:
        self._scores = scores
        self._clusters = clusters
        self._exact = exact
        inside = np.flatnonzero(clusters[scores.left] == clusters[scores.right])
        self._rows = inside[np.argsort(clusters[scores.left[inside]], kind="stable")]
        self._row_clusters = clusters[scores.left[self._rows]]
        self._listings = np.argsort(clusters, kind="stable")
        self._listing_clusters = clusters[self._listings]

    def between(self, one: int, other: int) -> Cut:
        cluster = self._clusters[one]
        rows = self._rows[_span(self._row_clusters, cluster)]
        listings = self._listings[_span(self._listing_clusters, cluster)]
        groups, group = np.unique(self._exact[listings], return_inverse=True)
        left, right = (np.searchsorted(groups, self._exact[side[rows]]) for side in self._scores[:2])
        ends, mates, values = np.append(left, right), np.append(right, left), np.tile(self._scores.values[rows], 2)

        def closeness(listing: int) -> Array:
            own = np.searchsorted(groups, self._exact[listing])
            found = max_by(ends, values * (mates == own), len(groups))
            found[own] = np.inf
            return found

        goes_with_one = closeness(min(one, other)) > closeness(max(one, other))
        is_parted = goes_with_one[left] != goes_with_one[right]
        return Cut(rows[is_parted], listings[goes_with_one[group]], listings[~goes_with_one[group]])


def _span(ordered: Array, value: int) -> slice:
    return slice(np.searchsorted(ordered, value, "left"), np.searchsorted(ordered, value, "right"))
