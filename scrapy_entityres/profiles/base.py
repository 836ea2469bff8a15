"""What the resolver asks of a profile."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from scrapy_entityres.arrays import Array, Ragged
from scrapy_entityres.blocking import Blocker, Texts
from scrapy_entityres.clustering.bonds import Bonds
from scrapy_entityres.clustering.linkage import Clusters
from scrapy_entityres.model import Lessons, Observation, Progress, Record, quiet
from scrapy_entityres.normalize.roles import Mapped
from scrapy_entityres.scoring.tuning import Revise


class Scores(NamedTuple):
    """The probability that each pair of listings is one thing."""

    left: Array
    right: Array
    values: Array
    held: Array
    """True for a pair that is left for review whatever its score."""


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

    def listing_of(self, name: str) -> int | None:
        place = bisect_left(self.names, name)
        return int(self.listings[place]) if place < len(self.names) and self.names[place] == name else None

    def listings_of_source(self, source: str) -> list[int]:
        own = self.source_numbers == (self.sources.index(source) if source in self.sources else -1)
        return sorted(set(self.listings[own].tolist()))

    def listing_by_number(self) -> dict[int, int]:
        return dict(zip(self.numbers.tolist(), self.listings.tolist(), strict=True))


def stand_alone(
    names: Sequence[str], sources: Sequence[str], apart: Collection[str], unique: Collection[str | None]
) -> Array:
    """The records that must be listings of their own, however like others they are."""
    if not apart and not any(unique):
        return np.zeros(len(names), bool)
    return np.array([source in unique or name in apart for name, source in zip(names, sources, strict=True)], bool)


class Matching(Protocol):
    """One set of records on its way through the stages. Records alike in every matched field are one listing."""

    members: Members
    texts: Texts
    raw_keys: int
    normalized_keys: int

    def alike_by(self, listing: int) -> str:
        """The strongest key that the records of one listing share."""

    def new_clusters(self, bonds: Bonds) -> Clusters: ...

    def link_exact(self, clusters: Clusters) -> None: ...

    def score(self, pairs: Array, revise: Revise | None, progress: Progress) -> Scores: ...

    def exact_keys(self) -> Iterable[tuple[int, str]]:
        """Each exact key, after the listing that has it."""

    def lessons(self) -> Lessons:
        """What scoring learned from these records."""

    def recall(self, lessons: Lessons) -> None:
        """Score by what a full resolve learned, in place of what these records show."""

    def explain(self, left: int, right: int) -> list[str]:
        """The evidence on a pair of listings, in sentences."""

    def conflict(self, left: int, right: int) -> str | None:
        """What keeps two listings apart whatever their score, as a clause."""


class Profile(Protocol):
    """A recipe for one kind of data."""

    blockers: Sequence[Blocker]
    match_threshold: float
    review_threshold: float
    matched_roles: tuple[str, ...]
    """The roles that describe a record. A change in any other, such as the price, calls for no matching."""
    added_fields: tuple[str, ...]
    """The fields that `summarize` gives."""
    unique_sources: Sequence[str]
    """Those whose records never merge with each other, whatever they share."""

    def is_header(self, names: Sequence[str], mapped: Mapped) -> bool:
        """Whether a row with these fields could be a record."""

    def is_record(self, observation: Observation) -> bool: ...

    def read(
        self,
        records: Iterable[Record],
        sources: Mapping[str, Any] | None = None,
        progress: Progress = quiet,
        apart: Collection[str] = (),
    ) -> Matching:
        """`sources` is what a full resolve learned about the sources, if these records are a part of a store.

        The records named in `apart`, and those of the reference, are each a listing of their own.
        """

    def summarize(self, members: Sequence[Record]) -> dict[str, Any]: ...
