"""Records that are alike in every matched field become one listing, and are scored once."""

from collections.abc import Sequence

import numpy as np

from scrapy_entityres.matching.listings import group_records
from scrapy_entityres.products.titles.details import Details
from scrapy_entityres.runtime.arrays import Array, Ragged, compacted, locate, numbered, pack, ranks, run_starts
from scrapy_entityres.runtime.text_column import TextColumn


class SourceKeys:
    """The records that have a place in their source. Two SKUs or pages of one source are two products."""

    def __init__(self, places: TextColumn, sources: Array) -> None:
        self.names = places
        self._entries = np.flatnonzero(places.are_filled)
        self._numbers = places.select(self._entries).ranks()
        self.sources = sources

    def clashing(self, groups: Array) -> Array:
        """Given each record's group, the records whose source has another place in that group."""
        slots = pack(groups[self._entries], self.sources[self._entries])
        order = np.lexsort((self._numbers, slots))
        differs = ~run_starts(slots[order]) & run_starts(self._numbers[order])
        entries: Array = self._entries[locate(slots[order][differs], slots)[1]]
        return entries


def collapse(titles: Array, details: Sequence[Details], places: SourceKeys, alone: Array) -> Ragged:
    """Each listing's records. `titles` holds the keys' ranks, and the listings are in that order."""
    alike = pack(titles, ranks(details))
    own = np.where(alone, np.arange(len(titles)) + 1, 0)
    clashing = places.clashing(compacted(alike)[1])
    clashing = clashing[own[clashing] == 0]
    sources = places.sources[clashing].tolist()
    own[clashing] = (
        len(titles) + 1 + numbered([(s, places.names[n]) for s, n in zip(sources, clashing.tolist(), strict=True)])[0]
    )
    return group_records(alike, own)


def median_prices(members: Ragged, log_prices: Array, currencies: Sequence[str]) -> tuple[Array, Array]:
    """Each listing's median log price in one of its currencies, and that currency's number, or 0 for none."""
    currency = ranks(["", *currencies])[1:][members.values]
    chosen = np.maximum.reduceat(currency, members.starts[:-1]) if len(members) else currency
    owners, prices = members.owners, log_prices[members.values]
    usable = (currency == chosen[owners]) & ~np.isnan(prices)
    owners, prices = owners[usable], prices[usable]
    prices = np.append(prices[np.lexsort((prices, owners))], np.float32(np.nan))
    counts = np.bincount(owners, minlength=len(members))
    starts = np.cumsum(counts) - counts
    middle = (prices[starts + (counts - 1) // 2] + prices[starts + counts // 2]) / 2
    return np.where(counts > 0, middle, np.float32(np.nan)), chosen
