"""This module turns staged items into rows of the table `arrivals`, and keeps those out of it that seem unchanged."""

import marshal
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from operator import itemgetter, not_
from typing import Any, NamedTuple

from scrapy_entityres.records.observations import Layout, StagedItem
from scrapy_entityres.stores.codec import encode
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.repeats import digest_of
from scrapy_entityres.stores.shared_table import SharedTable
from scrapy_entityres.stores.shared_values import Sharing
from scrapy_entityres.stores.spool import Spool

COLUMNS = "source, handle, handle_kind, writer, run, layout, seen_at, fields"
NAME = "a.source || ':' || a.handle"
"""This is the name that an item in `arrivals a` asks for."""

Row = tuple[str, str, str, int, int, int, str, str, int]
"""An item's values for `COLUMNS`, and its digest."""
Sighting = tuple[int, str, str]
"""The number of an item's session, its source and its time."""

_NO_RECORD = (None, 0, None)


class Held(NamedTuple):
    """These columns describe a batch of held items."""

    records: Sequence[int]
    digests: Sequence[int]
    sightings: Sequence[Sighting]


class Staging:
    """This adds items to a database. It can also hold back those that have their record's digest.

    Most items of a nightly file are like that, and would be written only to be deleted again. Held items are known to
    this process alone, so it must upsert or release them before their input counts as ended.
    """

    def __init__(self, db: Database, shared: SharedTable, layout_numbers: Mapping[Layout, int]) -> None:
        self._db = db
        self._shared = shared
        self._layout_numbers = layout_numbers
        self._spool = Spool()
        self._items_of = Counter[int]()
        """How many items are held for each record."""
        self.held: list[Held] = []
        """The spool has the rows of each of these batches."""

    def add(self, staged_items: Sequence[StagedItem], may_hold: bool = False) -> None:
        sharing = Sharing()
        rows = []
        for base_id, kind, session, seen, _ in staged_items:
            fields = sharing.slimmed(seen)
            text = encode(fields)
            digest = digest_of(seen, fields, text)
            layout = self._layout_numbers[seen.layout]
            rows.append((seen.source, base_id, kind, session, seen.run, layout, seen.seen_at, text, digest))
        # An item with shared values is never held, since they are kept only while a stored row refers to them.
        if may_hold and not sharing.values:
            rows = self._without_held(rows)
        else:
            self.release()
        self._insert(rows, sharing.values)

    def held_twice(self) -> set[int]:
        """Give the records that have several held items."""
        return {record for record, items in self._items_of.items() if items > 1}

    def release(self, upserted: set[int] | frozenset[int] = frozenset()) -> None:
        """Add the held items to the database after all, apart from those whose records have been `upserted`."""
        if not self.held:
            return
        for number, held in enumerate(self.held):
            if not upserted.issuperset(held.records):
                rows = zip(marshal.loads(self._spool.read([number])[0]), held.records, strict=True)
                self._insert([row for row, record in rows if record not in upserted], {})
        self._spool.close()
        self._spool = Spool()
        self.held = []
        self._items_of.clear()

    def _without_held(self, rows: list[Row]) -> list[Row]:
        """Hold the rows that have their records' digests, and give the others.

        The items under one name must be staged in the order in which they came, so none passes one that is held.
        """
        names = [f"{row[0]}:{row[1]}" for row in rows]
        sql = "SELECT name, number, digest FROM records WHERE name IN ?"
        found = {record[0]: record for record in self._db.rows(sql, names)}
        stored = [found.get(name, _NO_RECORD) for name in names]
        changed = {number for (_, number, digest), row in zip(stored, rows, strict=True) if digest != row[-1]}
        if not self.held:  # One staged item shows other processes that the run is under way, or was killed.
            changed.add(stored[0][1])
        if not self._items_of.keys().isdisjoint(changed):
            self.release()
        are_held = [number not in changed for _, number, _ in stored]
        if any(are_held):
            self._hold(list(compress(rows, are_held)), array("q", map(itemgetter(1), compress(stored, are_held))))
        return list(compress(rows, map(not_, are_held)))

    def _hold(self, rows: list[Row], records: Sequence[int]) -> None:
        sightings = list(map(itemgetter(3, 0, 6), rows))
        shared: dict[Sighting, Sighting] = {}
        digests = array("q", map(itemgetter(-1), rows))
        self.held.append(Held(records, digests, list(map(shared.setdefault, sightings, sightings))))
        self._spool.add([marshal.dumps(rows)])
        self._items_of.update(records)

    def _insert(self, rows: list[Row], shared_values: dict[str, Any]) -> None:
        def insert() -> None:
            self._shared.add(shared_values)
            self._db.insert("arrivals", f"{COLUMNS}, digest", rows)

        # If a repeat adds them twice, the upsert makes one observation of both.
        self._db.atomically(insert)
