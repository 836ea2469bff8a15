"""A profile is the recipe for one kind of data. This module says what the resolver asks of one."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Protocol

from scrapy_entityres.matching.blocking import Blocker
from scrapy_entityres.matching.clustering.linkage import Rules
from scrapy_entityres.matching.learning.labels import Barcodes
from scrapy_entityres.matching.listings import Listings
from scrapy_entityres.matching.scoring.assessment import Assessment
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.records.names import Naming
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.roles import Mapped
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.progress import Progress, quiet


class Scorer(Protocol):
    """A scorer judges pairs of the listings that it was made for. No call changes what a later one gives."""

    def assess(self, pairs: Array, progress: Progress = quiet, executor: Executor | None = None) -> Assessment:
        """Compare the pairs with these codes. Hopeless ones may be left out."""

    def rules(self, sees_labels: bool = True) -> Rules:
        """Give the rules for one clustering. One that barcodes and pins are to measure must not see those."""

    def explain(self, left: int, right: int) -> list[str]:
        """Give the evidence on a pair of listings, in sentences."""

    def conflict(self, left: int, right: int) -> str | None:
        """Say in a clause what keeps two listings apart whatever their score."""


class Profile(Protocol):
    """A profile reads one kind of records into listings, and gives their exact keys, blockers and scorer.

    It keeps no records. Where a method takes `listings`, those are what its own `read` gave.
    """

    blockers: Sequence[Blocker]
    match_threshold: float
    review_threshold: float
    naming: Naming
    model: str
    """It changes whenever a release would match the same records differently."""
    matched_roles: tuple[str, ...]
    """The roles that describe a record. A change in any other, such as the price, calls for no matching."""
    added_fields: tuple[str, ...]
    """The fields that `summarize` gives."""
    implied_roles: Mapped
    """The role mappings that hold without being asked for."""
    bare_role: str | None
    """The role that an input takes if it is a bare value, such as a line of text, and not an item with fields."""
    most_change: tuple[float, float]
    """The share of a small store's records, and of a large one's, that may change before a full resolve is due."""
    has_prices: bool
    needs_pictures: bool
    unique_sources: Sequence[str]
    """Those whose records never merge with each other, whatever they share."""

    def is_header(self, names: Sequence[str], mapped: Mapped) -> bool:
        """Tell whether a row with these fields could be a record."""

    def is_record(self, observation: Observation) -> bool: ...

    def read_ahead(self, observations: Iterable[Observation]) -> None:
        """Do some of the work of `read` now, for items that a full resolve is going to read. It changes no result."""

    def read(
        self,
        records: Iterable[Record],
        learned: Mapping[str, Any] | None = None,
        progress: Progress = quiet,
        apart: Collection[str] = (),
        executor: Executor | None = None,
    ) -> Listings:
        """Normalise records and group them into listings. If they are a part of a store, `learned` is the whole's.

        The records named in `apart`, and those of the reference, are each a listing of their own.
        """

    def exact_keys(self, listings: Any) -> Iterable[tuple[int, str]]:
        """Give each key that a store indexes a listing by, after that listing."""

    def barcodes(self, listings: Any) -> Barcodes: ...

    def exact_links(self, listings: Any, sees_labels: bool = True) -> Iterable[tuple[str, Sequence[int]]]:
        """Give each group of listings that an exact key joins, after the kind of key. The strongest come first."""

    def alike_by(self, listings: Any, listing: int) -> str:
        """Name the strongest key that the records of one listing share."""

    def scorer(self, listings: Any, known: CorpusStatistics | None) -> Scorer:
        """Give a scorer that goes by the statistics of a full resolve, or else by what these listings show."""

    def summarize(self, members: Sequence[Record]) -> dict[str, Any]: ...
