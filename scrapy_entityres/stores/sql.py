"""This module holds the store that SQLite and PostgreSQL share."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Self, TypeVar, Unpack, cast

from scrapy_entityres.records.batches import RECORDS_A_BATCH, Batch, Batches
from scrapy_entityres.records.journal import Coverage, ReviewPair, WriteSession
from scrapy_entityres.records.observations import Membership, Record, StagedItem
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH, EntityUpdate, IsDelisted, Postings, Store, add_postings
from scrapy_entityres.stores.bulk import BulkUpserter
from scrapy_entityres.stores.codec import decode, encode
from scrapy_entityres.stores.crawl_log import CrawlLog
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.journal import SqlJournal
from scrapy_entityres.stores.judgements import SqlJudgements
from scrapy_entityres.stores.known_items import KnownItems
from scrapy_entityres.stores.ledger import Ledger
from scrapy_entityres.stores.names import Names
from scrapy_entityres.stores.observations import Observations
from scrapy_entityres.stores.state import StoreState
from scrapy_entityres.stores.times import has_impossible_times, mend_impossible_times
from scrapy_entityres.text.fingerprints.digests import key_number

T = TypeVar("T")

_NO_SESSION = 0


class SqlStore(Store):
    """This store lasts from run to run. Its `journal`, `ledger` and `observations` also give the history."""

    is_persistent = True
    journal: SqlJournal

    def __init__(self, db: Database) -> None:
        self.db = db
        self.journal = SqlJournal(db)
        self.judgements: SqlJudgements = SqlJudgements(db)
        self.crawl_log = CrawlLog(db)
        self.ledger = Ledger(db)
        self.observations = Observations(db, self.journal)
        self.names = Names(db)
        self._bulk = BulkUpserter(db, self.journal, self.observations)
        self._known_items = KnownItems(db, self.journal, self.observations)
        self._touched_here: dict[int, set[int]] = defaultdict(set)
        """By session, the records of the items that never left this process."""

    def close(self) -> None:
        self.db.close()

    def as_database(self) -> Self:
        return self

    def exclusive(self) -> AbstractContextManager[object]:
        return self.db.exclusive()

    def persist(self, work: Callable[[], T]) -> T:
        return self.db.persist(work)

    def add(self, staged_items: Sequence[StagedItem]) -> None:
        self.observations.staging.add(staged_items)

    def add_or_hold(self, staged_items: Sequence[StagedItem]) -> None:
        self.observations.staging.add(staged_items, may_hold=self.size() > 0)

    def withdraw(self, session: WriteSession, item_classes: Collection[str]) -> list[StagedItem]:
        with self.exclusive():
            staged_items = (each for batch in self.staged_items(session.run) for each in batch)
            own = (each for each in staged_items if each.session == session.number)
            taken = [each for each in own if each.observation.layout.item_class in item_classes]
            with self.db.transaction():
                for batch in batched(taken, BATCH):
                    self.observations.unstage(batch)
        return taken

    def waiting_runs(self) -> list[int]:
        return sorted(self.db.column("SELECT DISTINCT run FROM arrivals"))

    def staged_items(self, run: int) -> Iterator[list[StagedItem]]:
        return self.observations.staged_items(run)

    def upsert(self, staged_items: Sequence[StagedItem], records_of: Sequence[Record], older: Iterable[Record]) -> None:
        sightings = [(each.session, each.observation.source, each.observation.seen_at) for each in staged_items]
        with self.db.transaction():
            self.observations.upsert(staged_items, records_of, older, self.last_number())
            self.journal.cover(sightings)

    def adopt_staged(self, run: int) -> Sequence[int]:
        return self._bulk.adopt(run, self.last_number())

    def upsert_known(self, run: int, is_delisted: IsDelisted) -> Sequence[int]:
        return self._known_items.upsert_staged(run, is_delisted)

    def extend_held(self, session: WriteSession, is_delisted: IsDelisted) -> None:
        """Upsert the items that this process holds, and stage those that turn out to be no repeats."""
        records = self._known_items.extend_held(session.run, is_delisted)
        self._touched_here[session.number] |= records
        self.observations.staging.release(records)

    def named(self, names: Iterable[str]) -> dict[str, Record]:
        return {record.name: record for record in self.observations.latest("name IN ?", list(names))}

    def former_names(self, names: Iterable[str]) -> dict[str, list[str]]:
        return self.names.former(names)

    def replacements(self) -> list[tuple[int, Coverage]]:
        return self.names.replacements()

    def records(self, numbers: Iterable[int]) -> list[Record]:
        return self.observations.latest("r.number IN ?", list(numbers))

    def batch(self, numbers: Sequence[int]) -> Batch:
        return self.observations.latest_batch("r.number IN ?", list(numbers))

    def scan(self) -> Batches:
        within = "r.number > ? AND r.number <= ? AND record > ? AND record <= ?"
        spans = ((start, start + RECORDS_A_BATCH) for start in range(0, self.last_number(), RECORDS_A_BATCH))
        return Batches((self.observations.latest_batch(within, *span, *span) for span in spans), self.size())

    def size(self) -> int:
        # Counting the rows would take longer as the store grows.
        return self.last_number() - int(self.db.value("SELECT value FROM state WHERE name = 'unused_numbers'") or 0)

    def last_number(self) -> int:
        return int(self.db.value("SELECT coalesce(max(number), 0) FROM records"))

    def pending(self) -> list[int]:
        return self.db.column("SELECT number FROM records WHERE pending = 1 ORDER BY number")

    def touched(self, session: WriteSession) -> Sequence[int]:
        sql, found = "SELECT record FROM touched WHERE writer = ? AND record > ? ORDER BY record LIMIT ?", array("q")
        while some := self.db.column(sql, session.number, found[-1] if found else 0, 10 * BATCH):
            found.extend(some)
        held = self._touched_here.get(session.number)
        return sorted(held.union(found)) if held else found

    def leave_for_next_run(self, records: Iterable[int]) -> None:
        with self.db.transaction():
            rows = [(_NO_SESSION, record) for record in sorted({*records, *self.take_what_was_left()})]
            self.db.insert("touched", "writer, record", rows)

    def take_what_was_left(self) -> list[int]:
        return self.db.column("DELETE FROM touched WHERE writer = ? RETURNING record", _NO_SESSION)

    def has_impossible_times(self, latest: str) -> bool:
        return has_impossible_times(self.db, latest)

    def mend_impossible_times(self, latest: str) -> int:
        return mend_impossible_times(self.db, latest)

    def update_entities(self, session: WriteSession, change: EntityUpdate) -> None:
        db = self.db
        keys = change.keys if change.is_full else list(change.keys)
        known = {} if change.is_full else self.postings(key for key, _ in keys)
        postings = ((key, add_postings(known.get(key), records)) for key, records in keys)
        review_pairs = {left << 32 | right: score for left, right, score in change.review_pairs}
        with db.transaction():
            self.ledger.write(session, change)
            for table in ("keys", "words", "doubts") if change.is_full else ():
                db.rows(f"DELETE FROM {table}")
            write = db.insert if change.is_full else db.replace
            write("keys", "key, total, records", ((key, each.total, encode(each.records)) for key, each in postings))
            write("words", "key, lessons", ((key, encode(statistics)) for key, statistics in change.words))
            write("doubts", "pair, score", review_pairs.items())
            self.remember(**change.state)

    def remember(self, **state: Unpack[StoreState]) -> None:
        """Set some keys of the state, and leave the others as they are."""
        self.db.replace("state", "name, value", [(name, encode(value)) for name, value in state.items()])

    def entity_ids(self, records: Iterable[int] | None = None) -> list[str]:
        if records is None:
            return sorted(self.db.column("SELECT DISTINCT entity FROM records WHERE entity IS NOT NULL"))
        sql = "SELECT entity FROM records WHERE number IN ?"
        found = {entity for batch in batched(records, 10 * BATCH) for entity in self.db.column(sql, batch)}
        return sorted(found - {None})

    def members(self, entity_ids: Iterable[str], limit: int | None = None, source: str | None = None) -> list[int]:
        if source is not None:
            return self.db.column("SELECT number FROM records WHERE entity IN ? AND source = ?", [*entity_ids], source)
        if limit is None:
            return self.db.column("SELECT number FROM records WHERE entity IN ?", list(entity_ids))
        sql = "SELECT number FROM records WHERE entity = ? ORDER BY number LIMIT ?"
        counts = self.db.rows("SELECT entity, count(*) FROM records WHERE entity IN ? GROUP BY entity", [*entity_ids])
        large = [number for entity, size in counts if size > limit for number in self.db.column(sql, entity, limit)]
        return self.members(entity for entity, size in counts if size <= limit) + large

    def entities_of(self, names: Iterable[str]) -> dict[str, tuple[int, str]]:
        rows = self.db.rows("SELECT name, number, entity FROM records WHERE name IN ?", list(names))
        return {name: (number, entity) for name, number, entity in rows if entity}

    def memberships(self, records: Iterable[int]) -> dict[int, Membership]:
        return self.ledger.now(records)

    def retired(self, entity_ids: Iterable[str]) -> set[str]:
        if not self.db.rows("SELECT 1 FROM aliases LIMIT 1"):
            return set()
        return set(self.db.column("SELECT alias FROM aliases WHERE alias IN ?", list(entity_ids)))

    def in_use(self, entity_ids: Iterable[str]) -> set[str]:
        return set(self.db.column("SELECT DISTINCT entity FROM records WHERE entity IN ?", list(entity_ids)))

    def aliases(self) -> dict[str, str]:
        """Give each retired entity ID, and the current one that it stands for."""
        return dict(self.db.rows("SELECT alias, entity FROM aliases"))

    def review_pairs(self) -> list[ReviewPair]:
        rows = self.db.rows("SELECT pair, score FROM doubts ORDER BY pair")
        return [ReviewPair(pair >> 32, pair & 0xFFFFFFFF, score) for pair, score in rows]

    def state(self) -> StoreState:
        rows = self.db.rows("SELECT name, value FROM state")
        return cast(StoreState, {name: decode(value) for name, value in rows})

    def field_names(self) -> list[str]:
        return [decode(name) for name in self.db.column("SELECT name FROM field_names ORDER BY number")]

    def postings(self, keys: Iterable[int]) -> dict[int, Postings]:
        rows = self.db.rows("SELECT key, total, records FROM keys WHERE key IN ?", list(keys))
        return {key: Postings(total, decode(records)) for key, total, records in rows}

    def words(self, words: Iterable[str]) -> dict[str, Sequence[float]]:
        spelt = {key_number(word): word for word in words}
        rows = self.db.rows("SELECT key, lessons FROM words WHERE key IN ?", list(spelt))
        return {spelt[key]: decode(statistics) for key, statistics in rows}
