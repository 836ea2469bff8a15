"""The keys under which a store files its records, and the search for a new record's neighbours among them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest

from scrapy_entityres.fingerprints.digests import key_number
from scrapy_entityres.normalize.text import Memo
from scrapy_entityres.profiles.base import Matching, Profile
from scrapy_entityres.stores.base import MOST_HOLDERS, Store

KEY_SCHEME = 1
"""Raise this when normalising or the keys change. A store with another scheme is resolved afresh."""

_NEIGHBOURS = 8
_SHARE_OF_BEST = 0.6
_LEAST_SHARE = 0.2


class Keys:
    """The keys of some listings: exact ones, and the blockers'."""

    def __init__(self, matching: Matching, profile: Profile, listings: Sequence[int]) -> None:
        numbers = Memo(key_number, 5_000_000)
        by_blocker = [blocker.store_keys(matching.texts) for blocker in profile.blockers]
        self._matching = matching
        self._listings = listings
        self._exact = [[key_number(key) for key in matching.exact_keys(listing)] for listing in listings]
        self._loose = [{numbers[key] for keys in by_blocker for key in keys[listing]} for listing in listings]

    def postings(self) -> dict[int, list[int]]:
        """The records to file under each key."""
        postings: dict[int, list[int]] = defaultdict(list)
        for listing, exact, loose in zip(self._listings, self._exact, self._loose, strict=True):
            records = [each.number for each in self._matching.members(listing)]
            for key in loose.union(exact):
                postings[key] += records
        return postings

    def neighbours(self, store: Store) -> set[int]:
        """The stored records that share an exact key with a listing, or most of its rare keys."""
        holders = store.holders({key for keys in (*self._exact, *self._loose) for key in keys})
        size = store.size()
        found: set[int] = set()
        for exact, loose in zip(self._exact, self._loose, strict=True):
            found.update(record for key in exact if key in holders for record in holders[key].records[:_NEIGHBOURS])
            known = sorted(holders[key] for key in loose if key in holders)
            rare = [each for each in known if each.total <= MOST_HOLDERS] or known[:2]
            found.update(_nearest((math.log1p(size / each.total), each.records) for each in rare))
        return found


def _nearest(keys: Iterable[tuple[float, Sequence[int]]]) -> list[int]:
    shared: dict[int, float] = defaultdict(float)
    whole = 0.0
    for weight, records in keys:
        whole += weight
        for record in records:
            shared[record] += weight
    best = nlargest(_NEIGHBOURS, shared, key=shared.__getitem__)
    return [record for record in best if shared[record] >= max(_SHARE_OF_BEST * shared[best[0]], _LEAST_SHARE * whole)]
