"""This module says what every store does, and defines the values that go in and out of one."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from scrapy_entityres.errors import InputError
from scrapy_entityres.records.batches import Batch, Batches
from scrapy_entityres.records.journal import Coverage, Decision, Judgement, ReviewPair, WriteSession
from scrapy_entityres.records.observations import Membership, Record, StagedItem
from scrapy_entityres.stores.state import StoreState

if TYPE_CHECKING:
    from scrapy_entityres.stores.sql import SqlStore

T = TypeVar("T")

IsDelisted = Callable[[int, str, str, int], object]
"""Given a record's number and source, and the time and run of its last sighting, this tells whether it is delisted."""

BATCH = 5000
MAX_POSTINGS = 300
"""A key's postings list at most this many records."""


class Postings(NamedTuple):
    """This holds the first records that have a key, and the count of all that do."""

    total: int
    records: Sequence[int]


class Revision(NamedTuple):
    """A revision says why and under which thresholds the entities changed at one time, for the audit log."""

    cause: str
    """"resolve", "decision", "undo" or "rollback"."""
    made_at: str
    match_threshold: float
    review_threshold: float
    decision: int | None = None


@dataclass
class EntityUpdate:
    """This is the outcome of one resolve, which a store writes whole or not at all."""

    revision: Revision
    memberships: Mapping[int, Membership]
    """By record number: those that changed, and every pending record's."""
    aliases: Mapping[str, str]
    review_pairs: Sequence[ReviewPair] = ()
    keys: Iterable[tuple[int, Sequence[int]]] = ()
    """The records to index under each key."""
    words: Iterable[tuple[int, Sequence[float]]] = ()
    """The statistics of each word, after its `key_number`."""
    state: StoreState = field(default_factory=StoreState)
    """The keys of the store's state that change."""
    is_full: bool = False
    """A full resolve replaces all keys, words and review pairs."""
    revived: Collection[str] = ()
    """Retired IDs that are in use again."""


class Journal(Protocol):
    """A journal records the runs of a store, and people's decisions."""

    def open_session(
        self, run_name: str | None, settings: Mapping[str, Any], started_at: str, complete: bool
    ) -> WriteSession:
        """Write sessions that give the same name share one run."""

    def session(self, number: int) -> WriteSession | None: ...

    def set_outcome(self, session: WriteSession, outcome: str | None) -> None:
        """Record how a session's input ended, or with None that it goes on."""

    def close_session(self, session: WriteSession, ended_at: str) -> None:
        """Forget which records the session touched."""

    def settings(self) -> list[dict[str, Any]]:
        """The distinct settings that sessions used, the most recent last."""

    def are_finished(self, runs: Iterable[int]) -> bool:
        """Tell whether the input of every session that is kept of these runs ended normally."""

    def unjudged_runs(self, unfinished: Sequence[int] = ()) -> list[int]:
        """Give the runs that were said to be complete, and have not been checked for that since a session ended."""

    def complete_crawls(self) -> list[Coverage]:
        """Give the crawls that were accepted as listing all that their source sells."""

    def decisions(self) -> list[Decision]:
        """Give the decisions that were not taken back, oldest first."""

    def decide(self, session: WriteSession, decisions: Sequence[Decision]) -> None: ...


class Judgements(Protocol):
    """These are a language model's verdicts. A store in memory has none."""

    def standing(self, records: Iterable[int] | None = None) -> list[Judgement]:
        """Give those that were not rolled back, oldest first: all of them, or those between these records."""
        return []

    def of_trials(self) -> list[Judgement]:
        """Give the standing ones that were asked to try a model."""
        return []

    def summary(self) -> list[int]:
        """Give the count of the standing ones and the number of the last, which change whenever they do."""
        return [0, 0]


class Store(Protocol):
    """A store keeps staged items, records and entities. It is asked in batches, never for everything at once."""

    is_persistent: bool
    """Whether the store outlasts the run."""
    items_a_batch: int = BATCH
    """How many staged items it is best to add at once."""
    journal: Journal
    judgements: Judgements

    def close(self) -> None: ...

    def as_database(self) -> "SqlStore":
        """Give this store with its history, for work that means nothing without one, such as undoing a decision."""
        raise InputError("A run in memory keeps no history. Name a store.")

    def exclusive(self) -> AbstractContextManager[object]:
        """Wait for the lock on upserting and resolving. Others may still add. The lock dies with its process."""

    def persist(self, work: Callable[[], T]) -> T:
        """Do work that is safe to repeat, again if the connection to the store drops meanwhile."""
        return work()

    # Observations

    def add(self, staged_items: Sequence[StagedItem]) -> None:
        """Keep staged items until they are upserted. When this returns, they survive the death of the process."""

    def add_or_hold(self, staged_items: Sequence[StagedItem]) -> None:
        """Add items that could be loaded again. Unchanged ones may stay in this process until the input ends."""
        self.add(staged_items)

    def withdraw(self, session: WriteSession, item_classes: Collection[str]) -> list[StagedItem]:
        """Remove a session's staged items of these classes, and give them back."""

    def waiting_runs(self) -> list[int]:
        """The runs that have staged items, in order."""

    def staged_items(self, run: int) -> Iterator[list[StagedItem]]:
        """Give a run's staged items in batches. Those with one source and base id are in one batch."""

    def upsert(self, staged_items: Sequence[StagedItem], records_of: Sequence[Record], older: Iterable[Record]) -> None:
        """Replace staged items by their records, one for each, and number the new records.

        `older` holds observations that are history already, under their records' names.
        """

    def adopt_staged(self, run: int) -> Sequence[int]:
        """Make a record of each staged item that is alone under its name, in a store without records.

        This is a quick way to do the most of a first upsert. It gives the new records.
        """

    def upsert_known(self, run: int, is_delisted: IsDelisted) -> Sequence[int]:
        """Upsert the staged items that are plainly unchanged or only repriced, and give their records."""
        return ()

    def named(self, names: Iterable[str]) -> dict[str, Record]: ...

    def former_names(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Give for each of these names the present names of the records that once had it, the latest holder last."""
        return {}

    def replacements(self) -> list[tuple[int, Coverage]]:
        """Give each record whose name another product has taken, with the crawl that showed that product."""
        return []

    def records(self, numbers: Iterable[int]) -> list[Record]: ...

    def batch(self, numbers: Sequence[int]) -> Batch:
        """Give the same records as `records`, but leave decoding them to whoever uses them."""

    def scan(self) -> Batches: ...

    def size(self) -> int:
        """The number of records."""

    def last_number(self) -> int:
        """Give the highest number of a record. It is above the size once records have been removed."""
        return self.size()

    def pending(self) -> list[int]: ...

    def touched(self, session: WriteSession) -> Sequence[int]:
        """The records that a session's items went to, whoever upserted them."""

    def leave_for_next_run(self, records: Iterable[int]) -> None:
        """Note records whose survivors have not been written yet."""
        return

    def take_what_was_left(self) -> list[int]:
        """Give the records that were left for the next run, and forget them."""
        return []

    def has_impossible_times(self, latest: str) -> bool:
        """Tell whether a stored time is after `latest`. Only the first release stored such times."""
        return False

    def mend_impossible_times(self, latest: str) -> int:
        """Give each time after `latest` that of its run, and count the records that had one."""
        return 0

    # Entities

    def update_entities(self, session: WriteSession, change: EntityUpdate) -> None: ...

    def entity_ids(self, records: Iterable[int] | None = None) -> list[str]:
        """The sorted, distinct entities of these records, or of all."""

    def members(self, entity_ids: Iterable[str], limit: int | None = None, source: str | None = None) -> list[int]:
        """The records of these entities: up to `limit` of each, or those of one source."""

    def entities_of(self, names: Iterable[str]) -> dict[str, tuple[int, str]]:
        """The number and the entity of each named record that has one."""

    def memberships(self, records: Iterable[int]) -> dict[int, Membership]: ...

    def retired(self, entity_ids: Iterable[str]) -> set[str]:
        """Those of the IDs that are aliases."""

    def in_use(self, entity_ids: Iterable[str]) -> set[str]:
        """Give those of the IDs that an entity has."""

    # What is derived, and can be rebuilt

    def state(self) -> StoreState:
        """Give what earlier resolves have left for the next one."""

    def field_names(self) -> list[str]:
        """Every field that an upserted observation has."""

    def postings(self, keys: Iterable[int]) -> dict[int, Postings]: ...

    def words(self, words: Iterable[str]) -> dict[str, Sequence[float]]: ...


def add_postings(known: Postings | None, records: Sequence[int]) -> Postings:
    if known is None:
        return Postings(len(records), records[:MAX_POSTINGS])
    present = set(known.records)
    added = [record for record in records if record not in present]
    return Postings(known.total + len(added), [*known.records, *added][:MAX_POSTINGS])


def field_names_of(staged_items: Iterable[StagedItem]) -> dict[str, None]:
    """The items' field names, in the order in which items have them."""
    shapes = dict.fromkeys(tuple(staged.observation.fields) for staged in staged_items)
    return dict.fromkeys(name for shape in shapes for name in shape)
