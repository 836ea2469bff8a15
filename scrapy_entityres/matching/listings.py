"""A listing is a group of records that are alike in every matched field, and so are scored once."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scrapy_entityres.matching.blocking import Texts
from scrapy_entityres.runtime.arrays import Array, Ragged, run_starts


@dataclass
class Members:
    """The records behind the listings. `numbers` and `names` are in the order of the names."""

    rows: Ragged
    """Each listing's records, as positions in that order."""
    numbers: Array
    names: Sequence[str]
    sources: Sequence[str]
    """The distinct sources."""
    source_numbers: Array
    """Each record's."""

    @cached_property
    def listings(self) -> Array:
        """Each record's listing."""
        listings = np.empty(len(self.numbers), np.int32)
        listings[self.rows.values] = self.rows.owners
        return listings

    @cached_property
    def first_sources(self) -> Array:
        """The source of each listing's first record."""
        sources: Array = self.source_numbers[self.rows.firsts]
        return sources

    def listing_of(self, name: str) -> int | None:
        place = bisect_left(self.names, name)
        return int(self.listings[place]) if place < len(self.names) and self.names[place] == name else None

    def are_of_source(self, source: str | None) -> Array:
        own: Array = self.source_numbers == (self.sources.index(source) if source in self.sources else -1)
        return own

    def listings_of_source(self, source: str) -> list[int]:
        return sorted(set(self.listings[self.are_of_source(source)].tolist()))

    def listing_by_number(self) -> dict[int, int]:
        return dict(zip(self.numbers.tolist(), self.listings.tolist(), strict=True))


@dataclass(frozen=True)
class Listings:
    """The listings of one resolve. Each profile adds the columns that its scorer needs."""

    members: Members
    texts: Texts
    raw_keys: int
    normalized_keys: int
    """These two count the distinct keys before and after normalising, for the crawl's stats."""
    pins: Sequence[tuple[str, str]] = field(default=(), kw_only=True)
    """The name of a reference record with that of each record that it says is the same. Both are listings alone."""

    def __len__(self) -> int:
        return len(self.members.rows)


def group_records(alike: Array, apart: Array) -> Ragged:
    """Give each listing's records. Records share a listing if they have the same number in both columns."""
    order = np.lexsort((apart, alike))
    starts = np.flatnonzero(run_starts(alike[order]) | run_starts(apart[order]))
    return Ragged(np.append(starts, len(order)), order.astype(np.int32))


def stand_alone(
    names: Sequence[str], sources: Sequence[str], apart: Collection[str], unique: Collection[str | None]
) -> Array:
    """The records that must be listings of their own, however like others they are."""
    if not apart and not any(unique):
        return np.zeros(len(names), bool)
    return np.array([source in unique or name in apart for name, source in zip(names, sources, strict=True)], bool)
