"""A shop may give one title to several products, such as the sizes of a pack. Such a title is no exact key."""

from collections.abc import Collection, Sequence

import numpy as np

from scrapy_entityres.products.listings.columns import RecordColumns
from scrapy_entityres.runtime.arrays import Array, compacted, numbered, pack, unpack

_LEAST_RECORDS = 100
_MOST_REPEATED = 0.3


def sources_listing_once(sources: Array, source_names: Sequence[str], titles: Array) -> list[str]:
    """Give the sources that seldom repeat a title, and are large enough for that to be a habit.

    `sources` and `titles` hold a number for each record. The only source of a run is not given, since it may be a pile
    of offers from many shops.
    """
    listed, counts = np.unique(pack(sources, titles), return_counts=True)
    sizes, repeated = np.bincount(sources), np.bincount(unpack(listed)[0], counts * (counts > 1))
    chosen = (sizes >= _LEAST_RECORDS) & (sizes < len(sources)) & (repeated <= _MOST_REPEATED * sizes)
    return sorted(source_names[number] for number in np.flatnonzero(chosen).tolist())


def titles_by_branch(records: RecordColumns, titles: Array) -> Array:
    """Number the titles so that two branches' offers of one product are no repeat of a title."""
    if records.branches.is_blank:
        return titles
    return compacted(pack(records.branches.ranks(), titles))[1]


def has_shared_title(records: RecordColumns, sources: Array, titles: Array, listing_once: Collection[int]) -> Array:
    """Mark the records with a title that one of those sources has several times. Those are mostly siblings."""
    is_one_shop = records.sellers.is_blank and records.branches.is_blank
    shops = zip(records.sources, records.sellers, records.branches, strict=True)
    sellers = sources if is_one_shop else numbered(list(shops))[0]
    counted = np.isin(sources, list(listing_once)) & ~np.array(records.delisted, bool)
    listed, counts = np.unique(pack(sellers, titles)[counted], return_counts=True)
    return np.isin(titles, unpack(listed[counts > 1])[1])
