"""This module turns staged items into rows of the table `arrivals`, and keeps those out of it that seem unchanged."""

import marshal
from array import array
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import compress
from operator import not_
from typing import Any

from scrapy_entityres.records.observations import Layout, StagedItem
from scrapy_entityres.stores.codec import encode
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.repeats import digest_of
from scrapy_entityres.stores.shared_table import SharedTable
from scrapy_entityres.stores.shared_values import Sharing
from scrapy_entityres.stores.spool import Spool

COLUMNS = "source, handle, handle_kind, writer, run, layout, seen_at, fields"

Row = tuple[str, str, str, int, int, int, str, str, int]
"""An item's values for `COLUMNS`, and its digest."""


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
        self._records: list[Sequence[int]] = []
        """The records of each batch in the spool."""
        self._held_records: set[int] = set()

    @property
    def is_holding(self) -> bool:
        return bool(self._records)

    def add(self, staged_items: Sequence[StagedItem], may_hold: bool = False) -> None:
        sharing = Sharing()
        rows = []
        for base_id, kind, session, seen, _ in staged_items:
            fields = sharing.slimmed(seen)
            text = encode(fields)
            digest = digest_of(seen, fields, text)
            layout = self._layout_numbers[seen.layout]
            rows.append((seen.source, base_id, kind, session, seen.run, layout, seen.seen_at, text, digest))
        # A shared value is kept only while a row in the database refers to it.
        if may_hold and not sharing.values:
            rows = self._without_held(rows)
        else:
            self.release()
        self._insert(rows, sharing.values)

    def held(self) -> Iterator[tuple[Sequence[int], list[Row]]]:
        """Give the held items in batches, each after the records that they seemed to repeat when they came."""
        for number, records in enumerate(self._records):
            yield records, marshal.loads(self._spool.read([number])[0])

    def release(self, upserted: Container[int] = ()) -> None:
        """Add the held items to the database after all, apart from those whose records have been `upserted`."""
        if not self._records:
            return
        for number, records in enumerate(self._records):
            if places := [place for place, record in enumerate(records) if record not in upserted]:
                rows = marshal.loads(self._spool.read([number])[0])
                self._insert([rows[place] for place in places], {})
        self._spool.close()
        self._spool = Spool()
        self._records = []
        self._held_records = set()

    def _without_held(self, rows: list[Row]) -> list[Row]:
        """Hold the rows that have their records' digests, and give the others.

        The items under one name must be staged in the order in which they came, so none passes one that is held.
        """
        names = [f"{row[0]}:{row[1]}" for row in rows]
        stored = self._db.rows("SELECT name, number, digest FROM records WHERE name IN ?", names)
        record_of = {name: number for name, number, _ in stored}
        digest_by_name = {name: digest for name, _, digest in stored}
        changed = {name for name, row in zip(names, rows, strict=True) if digest_by_name.get(name) != row[-1]}
        if not self._held_records.isdisjoint(map(record_of.get, changed)):
            self.release()
        are_held = [name not in changed for name in names]
        if records := array("q", map(record_of.__getitem__, compress(names, are_held))):
            self._spool.add([marshal.dumps(list(compress(rows, are_held)))])
            self._records.append(records)
            self._held_records.update(records)
        return list(compress(rows, map(not_, are_held)))

    def _insert(self, rows: list[Row], shared_values: dict[str, Any]) -> None:
        def insert() -> None:
            self._shared.add(shared_values)
            self._db.insert("arrivals", f"{COLUMNS}, digest", rows)

        # If a repeat adds them twice, the upsert makes one observation of both.
        self._db.atomically(insert)
