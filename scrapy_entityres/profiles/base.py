"""What the resolver asks of a profile."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from scrapy_entityres.arrays import Array, Ragged
from scrapy_entityres.blocking import Blocker, Texts
from scrapy_entityres.clustering.linkage import Clusters
from scrapy_entityres.model import Lessons, Observation, Progress, Record, quiet


class Scores(NamedTuple):
    """The probability that each pair of listings is one thing. It is 0 for a pair with a conflict."""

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

    @cached_property
    def listings(self) -> Array:
        """Each record's listing."""
        listings = np.empty(len(self.numbers), np.int32)
        listings[self.rows.values] = self.rows.owners
        return listings

    def listing_by_number(self) -> dict[int, int]:
        return dict(zip(self.numbers.tolist(), self.listings.tolist(), strict=True))


class Matching(Protocol):
    """One set of records on its way through the stages. Records alike in every matched field are one listing."""

    members: Members
    texts: Texts
    raw_keys: int
    normalized_keys: int

    def alike_by(self, listing: int) -> str:
        """The strongest key that the records of one listing share."""

    def new_clusters(self) -> Clusters: ...

    def link_exact(self, clusters: Clusters) -> None: ...

    def score(self, pairs: Array, progress: Progress) -> Scores: ...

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

    def is_record(self, observation: Observation) -> bool: ...

    def read(
        self, records: Iterable[Record], sources: Mapping[str, Any] | None = None, progress: Progress = quiet
    ) -> Matching:
        """`sources` is what a full resolve learned about the sources, if these records are a part of a store."""

    def summarize(self, members: Sequence[Record]) -> dict[str, Any]: ...
