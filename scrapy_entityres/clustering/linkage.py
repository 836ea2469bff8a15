"""Average linkage, strongest first, under rules that hold through any third listing."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from scrapy_entityres.arrays import Array, pair_codes, unpack

# What an unscored pair counts for, as a share of a scored one, at a score of 0. Blocking skips most pairs of a
# large entity, so they can't count in full; but counting nothing would let one link chain two entities.
_UNSCORED_WEIGHT = 0.3
_MOST_UNSCORED_A_LINK = 4


class Rules(Protocol):
    """What keeps clusters apart. A cluster is named by one of its listings."""

    def allow(self, one: int, other: int) -> bool: ...

    def join(self, kept: int, absorbed: int) -> None: ...


class Clusters:
    """A partition of listings that only grows coarser, and remembers why each listing joined."""

    def __init__(self, size: int, rules: Rules) -> None:
        self._rules = rules
        self._parent = list(range(size))
        self._size = [1] * size
        self.reasons: list[tuple[str, float] | None] = [None] * size

    def root(self, listing: int) -> int:
        parent = self._parent
        while parent[listing] != listing:
            parent[listing] = parent[parent[listing]]
            listing = parent[listing]
        return listing

    def labels(self) -> Array:
        labels = np.array(self._parent, np.int32)
        while not np.array_equal(above := labels[labels], labels):
            labels = above
        return labels

    def force(self, listings: Sequence[int], reason: str | None) -> None:
        """Join listings whatever the rules say."""
        for listing in listings[1:]:
            one, other = self.root(listings[0]), self.root(listing)
            if one != other:
                self._join(one, other)
                if reason:
                    self._note((listings[0], listing), reason, 1.0)

    def link(self, listings: Sequence[int], reason: str) -> None:
        """Join the listings of an exact key, as far as the rules allow and the choice is clear."""
        heads: list[int] = []
        for listing in listings:
            own = self.root(listing)
            if any(self.root(head) == own for head in heads):
                continue
            head = next((head for head in heads if self._rules.allow(self.root(head), own)), None)
            if head is not None:
                self._join(self.root(head), own)
                self._note((head, listing), reason, 1.0)
            elif len(heads) < 20:
                heads.append(listing)

    def agglomerate(self, left: Array, right: Array, scores: Array, threshold: float) -> None:
        """Join the two clusters with the highest mean score between them, until none reaches the threshold."""
        labels = self.labels()
        apart = labels[left] != labels[right]
        codes, edge = np.unique(pair_codes(labels[left[apart]], labels[right[apart]]), return_inverse=True)
        totals, counts = np.bincount(edge, scores[apart], len(codes)), np.bincount(edge, minlength=len(codes))
        first, second = unpack(codes)
        # Only a cluster with a link above the threshold can ever join another.
        live = np.zeros(len(labels), bool)
        strong = apart & (scores >= threshold)
        live[labels[left[strong]]] = live[labels[right[strong]]] = True
        kept = live[first] & live[second]
        self._merge(zip(*(each[kept].tolist() for each in (first, second, totals, counts)), strict=True), threshold)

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
            if not self._rules.allow(one, other):
                continue
            self._note((one, other), "fuzzy", mean)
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

    def _mean(self, one: int, other: int, total: float, count: int) -> float:
        unscored = min(self._size[one] * self._size[other] - count, _MOST_UNSCORED_A_LINK * count)
        return total / (count + _UNSCORED_WEIGHT * unscored)

    def _join(self, one: int, other: int) -> tuple[int, int]:
        kept, absorbed = (one, other) if self._size[one] >= self._size[other] else (other, one)
        self._parent[absorbed] = kept
        self._size[kept] += self._size[absorbed]
        self._rules.join(kept, absorbed)
        return kept, absorbed

    def _note(self, listings: Iterable[int], reason: str, confidence: float) -> None:
        for listing in listings:
            if self.reasons[listing] is None:
                self.reasons[listing] = (reason, confidence)
