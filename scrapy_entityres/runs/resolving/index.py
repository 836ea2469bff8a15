"""This module makes the keys that a store indexes records by, and finds a new record's neighbours through them."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import chain, pairwise

import numpy as np

from scrapy_entityres.matching.listings import Listings
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import (
    Array,
    Ragged,
    batched,
    distinct,
    grouped,
    pack,
    rank_in_group,
    run_starts,
    unpack,
)
from scrapy_entityres.runtime.disk import joined_on_disk
from scrapy_entityres.runtime.memory import in_slices, in_turn
from scrapy_entityres.stores.base import MAX_POSTINGS, Postings, Store
from scrapy_entityres.text.fingerprints.digests import key_number
from scrapy_entityres.text.fingerprints.vectors import idf

KEY_SCHEME = 2
"""Raise this when normalising or the keys change. A store with another scheme is resolved afresh."""

_NEIGHBOURS = 8
_SHARE_OF_BEST = 0.6
_LEAST_SHARE = 0.2


class Keys:
    """This holds the exact keys and the blocking keys of some listings."""

    def __init__(self, listings: Listings, profile: Profile) -> None:
        self._members = listings.members
        exact = ((listing, key_number(key)) for listing, key in profile.exact_keys(listings))
        owners, keys = np.fromiter(exact, np.dtype((np.int64, 2))).T
        order = np.argsort(owners, kind="stable")
        self._exact = Ragged.sized(np.bincount(owners, minlength=len(listings)), keys[order])
        self._loose = [
            Ragged(rows.starts, _numbered(rows, np.fromiter(map(key_number, names), np.int64, len(names))))
            for rows, names in (blocker.store_keys(listings.texts) for blocker in profile.blockers)
        ]

    def postings(self) -> Iterator[tuple[int, list[int]]]:
        """Each key in rising order, and the records to index under it. Keys are hashes, and so spread evenly."""
        kinds, members = (self._exact, *self._loose), self._members
        count = sum(len(rows.values) for rows in kinds) // batch_sizes.VALUES + 1
        for low, end in in_turn(pairwise(2**64 * number // count - 2**63 for number in range(count + 1))):
            places = [np.flatnonzero((rows.values >= low) & (rows.values <= end - 1)) for rows in kinds]
            keys = np.concatenate([rows.values[own] for rows, own in zip(kinds, places, strict=True)])
            listings = [np.searchsorted(rows.starts, own, "right") - 1 for rows, own in zip(kinds, places, strict=True)]
            entry, place = members.rows.gather(np.concatenate(listings))
            keys, key = np.unique(keys, return_inverse=True)
            key, records = unpack(distinct(pack(key[entry], members.numbers[members.rows.values[place]])))
            starts = np.flatnonzero(run_starts(key))
            for own, (start, stop) in zip(keys.tolist(), pairwise([*starts.tolist(), len(key)]), strict=True):
                yield own, records[start:stop].tolist()

    def neighbours(self, store: Store, among: Container[int] | None = None) -> set[int]:
        """The stored records that share an exact key with a listing, or most of its rare keys."""
        postings = store.postings({key for rows in (self._exact, *self._loose) for key in rows.values.tolist()})
        size = store.size()
        if among is not None:
            postings = {
                key: Postings(total, [n for n in some if n in among]) for key, (total, some) in postings.items()
            }
        found = {
            record
            for key in self._exact.values.tolist()
            if key in postings
            for record in postings[key].records[:_NEIGHBOURS]
        }
        for listings in batched(range(len(self._exact)), batch_sizes.LOOKED_UP_LISTINGS):
            found.update(_nearest([self._rare_keys(listing, postings) for listing in listings], size))
        return found

    def _rare_keys(self, listing: int, postings: Mapping[int, Postings]) -> list[Postings]:
        loose = {key for rows in self._loose for key in rows.row(listing).tolist()}
        known = sorted(postings[key] for key in loose if key in postings)
        return [each for each in known if each.total <= MAX_POSTINGS] or known[:2]


def _numbered(rows: Ragged, keys: Array) -> Array:
    return joined_on_disk(keys[rows.values[part]] for part in in_slices(len(rows.values), batch_sizes.VALUES))


def _nearest(keys_by_listing: list[list[Postings]], size: int) -> list[int]:
    """Give the records that share most of the weight of each listing's keys. A tie goes to the one met first."""
    keys, count = list(chain.from_iterable(keys_by_listing)), len(keys_by_listing)
    owners = np.repeat(np.arange(count), list(map(len, keys_by_listing)))
    weights = idf(np.array([each.total for each in keys]), size, background=100)
    key = np.repeat(np.arange(len(keys)), np.array([len(each.records) for each in keys], np.intp))
    records = np.fromiter(chain.from_iterable(each.records for each in keys), np.int64, len(key))
    listing, record, pair = grouped(owners[key], records)
    shared = np.bincount(pair, weights[key], len(listing))
    best, met = np.zeros(count), np.full(len(listing), len(key))
    np.maximum.at(best, listing, shared)
    np.minimum.at(met, pair, np.arange(len(key)))
    least = np.maximum(_SHARE_OF_BEST * best, _LEAST_SHARE * np.bincount(owners, weights, count))
    near = np.flatnonzero(shared >= least[listing])
    near = near[np.lexsort((met[near], -shared[near], listing[near]))]
    nearest: list[int] = record[near[rank_in_group(listing[near]) < _NEIGHBOURS]].tolist()
    return nearest


def keyed_words(vocabulary: Sequence[str], by_word: Array) -> Iterator[tuple[int, list[float]]]:
    """Give each word's key and its row, in the order of the keys. The vocabulary is not kept meanwhile."""
    keys, words = np.unique(np.fromiter(map(key_number, vocabulary), np.int64, len(vocabulary)), return_index=True)
    parts = ((keys[rows].tolist(), by_word[words[rows]].tolist()) for rows in in_slices(len(keys), batch_sizes.TEXTS))
    return chain.from_iterable(zip(*part, strict=True) for part in parts)
