"""Constraints beat every key and score. They name listings that must end in one cluster, or must not."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from scrapy_entityres.runtime.arrays import Array, components, root


class Constraints:
    """Bound listings are joined last, so that each keeps the matches that it has on its own.

    Until then their clusters count as one for every ban.
    """

    def __init__(
        self,
        must_link: Sequence[Sequence[int]] = (),
        cannot_link: Sequence[Sequence[int]] = (),
        pins: Sequence[Sequence[int]] = (),
    ) -> None:
        """No two listings of a group in `cannot_link` may share a cluster, unless `must_link` puts them there.

        `pins` bind as `must_link` does, but come from the reference and not from decisions.
        """
        self._given = must_link, cannot_link, pins
        self.pins = pins
        self.reasons = {n: why for why, each in (("pin", pins), ("decision", must_link)) for n in chain(*each)}
        """What binds each bound listing."""
        must_link = [*must_link, *pins]
        self._must_link = [listing for group in must_link for listing in group]
        self._heads = [group[0] for group in must_link for _ in group]
        self._parent = {listing: listing for group in (*must_link, *cannot_link) for listing in group}
        self._bans: dict[int, frozenset[int]] = {}
        for number, group in enumerate(cannot_link):
            ban = frozenset([number])
            for listing in group:
                self._bans[listing] = self._bans[listing] | ban if listing in self._bans else ban
        for head, listing in zip(self._heads, self._must_link, strict=True):
            self.join(head, listing)

    def unused(self) -> "Constraints":
        """Give the same constraints for another clustering, since these remember which clusters have joined."""
        return Constraints(*self._given)

    def allow(self, one: int, other: int) -> bool:
        if one not in self._parent or other not in self._parent:
            return True
        one, other = self._root(one), self._root(other)
        return one == other or self._bans.get(one, frozenset()).isdisjoint(self._bans.get(other, ()))

    def join(self, kept: int, absorbed: int) -> None:
        if absorbed not in self._parent:
            return
        other = self._root(absorbed)
        self._parent.setdefault(kept, other)
        if (one := self._root(kept)) != other:
            self._parent[other] = one
            self._bans[one] = self._bans.get(one, frozenset()) | self._bans.pop(other, frozenset())

    def contested(self, groups: Array) -> Array:
        """Given each listing's group, those that can't be joined whole without asking."""
        roots = {listing: self._root(listing) for listing in self._parent}
        pairs = np.array([(groups[listing], root) for listing, root in roots.items()], np.int64).reshape(-1, 2)
        found, counts = np.unique(np.unique(pairs, axis=0)[:, 0], return_counts=True)
        several: Array = found[counts > 1]
        return several

    def applied(self, labels: Array) -> Array:
        joined: Array = components(len(labels), labels[self._heads], labels[self._must_link])[labels]
        return joined

    def _root(self, listing: int) -> int:
        return root(self._parent, listing)
