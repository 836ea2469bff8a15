"""Listings are clustered by average linkage, strongest first, under rules that hold through any third listing."""

import heapq
from array import array
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from scrapy_entityres.matching.clustering.constraints import Constraints
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, components, distinct, pack, pair_codes, root, roots, unpack

# What an unscored pair counts for, as a share of a scored one, at a score of 0. Blocking skips most pairs of a
# large entity, so they can't count in full; but counting nothing would let one link chain two entities.
_UNSCORED_WEIGHT = 0.3
_MOST_UNSCORED_A_LINK = 4
_CROWD = 40
_CROWD_MEAN = 0.7
_LEAST_SPREAD = 3


class Rules(Protocol):
    """What keeps clusters apart. A cluster is named by one of its listings."""

    def allow(self, one: int, other: int, key: str | None = None) -> bool:
        """Tell whether two clusters may join, by an exact key of this kind or else by their score."""

    def join(self, kept: int, absorbed: int) -> None: ...

    def contested(self, groups: Array) -> Array:
        """Given each listing's group, the groups in which something other than a pair's score may keep two apart."""


class Clusters:
    """A partition of listings that only grows coarser, and remembers why each listing joined."""

    def __init__(self, size: int, rules: Rules, constraints: Constraints | None = None) -> None:
        self._rules = rules
        self._constraints = constraints or Constraints()
        self._parent = array("i", range(size))
        self._size = array("i", [1]) * size
        self._unscored_weight = _UNSCORED_WEIGHT
        self.reasons: list[str | None] = [None] * size
        """The exact key by which each listing first joined another."""

    def root(self, listing: int) -> int:
        return root(self._parent, listing)

    def labels(self) -> Array:
        return roots(np.array(self._parent, np.int32))

    def force(self, listings: Sequence[int]) -> None:
        """Join listings whatever the rules and the constraints say."""
        for listing in listings[1:]:
            one, other = self.root(listings[0]), self.root(listing)
            if one != other:
                self._join(one, other)

    def link(self, listings: Sequence[int], reason: str) -> None:
        """Join the listings of an exact key, as far as the constraints and the rules allow."""
        heads: list[int] = []
        for listing in listings:
            own = self.root(listing)
            if any(self.root(head) == own for head in heads):
                continue
            head = next((head for head in heads if self._allow(self.root(head), own, reason)), None)
            if head is not None:
                self._join(self.root(head), own)
                self._note((head, listing), reason)
            elif len(heads) < 20:
                heads.append(listing)

    def agglomerate(self, left: Array, right: Array, scores: Array, threshold: float) -> Array:
        """Join the two clusters with the highest mean score between them, until none reaches the threshold.

        This is the last step, and gives the final labels.
        """
        labels = self.labels()
        left, right = labels[left], labels[right]
        # Two clusters can only ever join along links above the threshold.
        strong = scores >= threshold
        group = components(len(labels), left[strong], right[strong])
        inside = (group[left] == group[right]) & (left != right)
        left, right, scores = left[inside], right[inside], scores[inside]

        # Most groups have every pair scored and none weak, and would join whole in any order.
        sizes = np.bincount(labels, minlength=len(labels))
        pairs = (np.bincount(group, sizes, len(labels)) ** 2 - np.bincount(group, sizes**2, len(labels))) / 2
        is_whole = np.bincount(group[left[scores >= threshold]], minlength=len(labels)) == pairs
        is_whole[self._rules.contested(group[labels])] = is_whole[self._constraints.contested(group[labels])] = False
        rest = ~is_whole[group[left]]

        left, right, scores = left[rest], right[rest], scores[rest]
        codes, edge = np.unique(pair_codes(left, right), return_inverse=True)
        edges = (*unpack(codes), np.bincount(edge, scores, len(codes)), np.bincount(edge, minlength=len(codes)))
        order = np.argsort(group[edges[0]], kind="stable")
        ordered = group[edges[0][order]]
        for batch in np.split(order, distinct(np.searchsorted(ordered, ordered[:: batch_sizes.PAIRS_A_PARTITION]))):
            self._merge(zip(*(column[batch].tolist() for column in edges), strict=True), threshold)
        self._join_crowds(left, right, scores, threshold)
        for listing, reason in self._constraints.reasons.items():
            self.reasons[listing] = reason
        return self._constraints.applied(np.where(is_whole[group[labels]], group[labels], self.labels()))

    def _join_crowds(self, left: Array, right: Array, scores: Array, threshold: float) -> None:
        """Join the parts of an entity so large that blocking had no room for most pairs between them.

        There an unscored pair says nothing. The links must touch several listings of each part, so none is a bridge.
        """
        labels, sizes = self.labels(), np.array(self._size)
        ours, theirs = labels[left], labels[right]
        large = (ours != theirs) & (sizes[ours] + sizes[theirs] > _CROWD)
        left, right, scores, swap = left[large], right[large], scores[large], (ours > theirs)[large]
        codes, edge = np.unique(pair_codes(ours[large], theirs[large]), return_inverse=True)
        is_spread = np.ones(len(codes), bool)
        for part, ends in zip(unpack(codes), (np.where(swap, right, left), np.where(swap, left, right)), strict=True):
            touched = np.bincount(unpack(distinct(pack(edge, ends)[scores >= threshold]))[0], minlength=len(codes))
            is_spread &= touched >= np.minimum(sizes[part], _LEAST_SPREAD)
        edges = (*unpack(codes), np.bincount(edge, scores, len(codes)), np.bincount(edge, minlength=len(codes)))
        self._unscored_weight = 0.0
        self._merge(zip(*(column[is_spread].tolist() for column in edges), strict=True), max(threshold, _CROWD_MEAN))

    def _merge(self, edges: Iterable[tuple[int, int, float, int]], threshold: float) -> None:
        between: dict[int, dict[int, tuple[float, int]]] = {}
        queue = []
        for one, other, total, count in edges:
            between.setdefault(one, {})[other] = between.setdefault(other, {})[one] = (total, count)
            if (mean := self._mean(one, other, total, count)) >= threshold:
                queue.append((-mean, one, other))
        heapq.heapify(queue)
        while queue:
            promised, one, other = heapq.heappop(queue)
            if other not in between.get(one, ()):
                continue
            mean = self._mean(one, other, *between[one][other])
            if mean < -promised:
                if mean >= threshold:
                    heapq.heappush(queue, (-mean, one, other))
                continue
            if not self._allow(one, other):
                continue
            kept, absorbed = self._join(one, other)
            ours = between[kept]
            del ours[absorbed]
            for third, (total, count) in between.pop(absorbed).items():
                if third != kept:
                    del between[third][absorbed]
                    before = ours.get(third, (0.0, 0))
                    ours[third] = between[third][kept] = link = (total + before[0], count + before[1])
                    if (mean := self._mean(kept, third, *link)) >= threshold:
                        heapq.heappush(queue, (-mean, min(kept, third), max(kept, third)))

    def _allow(self, one: int, other: int, key: str | None = None) -> bool:
        return self._constraints.allow(one, other) and self._rules.allow(one, other, key)

    def _mean(self, one: int, other: int, total: float, count: int) -> float:
        unscored = min(self._size[one] * self._size[other] - count, _MOST_UNSCORED_A_LINK * count)
        return total / (count + self._unscored_weight * unscored)

    def _join(self, one: int, other: int) -> tuple[int, int]:
        kept, absorbed = (one, other) if self._size[one] >= self._size[other] else (other, one)
        self._parent[absorbed] = kept
        self._size[kept] += self._size[absorbed]
        self._rules.join(kept, absorbed)
        self._constraints.join(kept, absorbed)
        return kept, absorbed

    def _note(self, listings: Iterable[int], reason: str) -> None:
        for listing in listings:
            self.reasons[listing] = self.reasons[listing] or reason
