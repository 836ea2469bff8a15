"""This module upserts the two commonest kinds of staged item in SQL, without reading their roles.

One kind is an item of a store's first run. The other is an item that has not changed since its record was last seen.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import itemgetter
from typing import Any

from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH, IsDelisted
from scrapy_entityres.stores.codec import decode
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.journal import SqlJournal
from scrapy_entityres.stores.observations import Observations
from scrapy_entityres.stores.repeats import EncodedRepeats

_NAME = "a.source || ':' || a.handle"
_NEW_NUMBER = "? + row_number() OVER (ORDER BY number)"
_SAME = "="
# PostgreSQL has no statistics on items that were only just staged. Outer joins leave it no worse order to choose.
_WITH_LATEST = f"""
    SELECT a.number, writer, record, o.number, a.layout = o.layout AND last_run < run AND last_seen <= seen_at,
           a.layout, a.source, seen_at, last_seen, last_run, a.fields,
           CASE WHEN o.fields = a.fields THEN '{_SAME}' ELSE o.fields END
    FROM arrivals a LEFT JOIN records r ON name = {_NAME}
    LEFT JOIN observations o ON o.record = r.number AND place IS NOT NULL
    WHERE a.number IN ?
"""


class BulkUpserter:
    """This takes only items that are alone under their names in their run. The caller holds the store's lock."""

    def __init__(self, db: Database, journal: SqlJournal, observations: Observations) -> None:
        self._db = db
        self._journal = journal
        self._observations = observations

    def adopt(self, run: int, last_record: int) -> Sequence[int]:
        """Make a record of each item, numbered from after `last_record`, and give the new records."""
        db = self._db
        first = last_record + 1
        for numbers in self._lone_items(run):
            rest = "FROM arrivals a WHERE number IN ?"
            given = (last_record, numbers)
            shapes = dict.fromkeys(
                tuple(decode(text)) for text in db.column(f"SELECT fields {rest} ORDER BY number", numbers)
            )
            with db.transaction():
                columns = "number, name, source, first_run, pending"
                db.rows(f"INSERT INTO records ({columns}) SELECT {_NEW_NUMBER}, {_NAME}, source, run, 1 {rest}", *given)
                columns = "record, layout, first_run, first_seen, last_run, last_seen, place, fields"
                values = f"{_NEW_NUMBER}, layout, run, seen_at, run, seen_at, 0, fields"
                db.rows(f"INSERT INTO observations ({columns}) SELECT {values} {rest}", *given)
                db.rows(f"INSERT INTO touched (writer, record) SELECT writer, {_NEW_NUMBER} {rest}", *given)
                self._observations.add_field_names(dict.fromkeys(name for shape in shapes for name in shape))
                self._unstage(numbers)
            last_record += len(numbers)
        return range(first, last_record + 1)

    def extend(self, run: int, is_delisted: IsDelisted) -> Sequence[int]:
        """Extend the observations that the items repeat, and give their records.

        An offer that was delisted meanwhile starts a new observation, and so is left for the usual upsert.
        """
        db = self._db
        records = array("q")
        names = tuple(map(decode, db.column("SELECT name FROM field_names ORDER BY number")))
        repeats = EncodedRepeats(lambda layout: self._observations.layouts[layout].fields, names)
        for numbers in self._lone_items(run):
            rows = self._observations.whole([row for row in db.rows(_WITH_LATEST, numbers) if row[3]])
            sightings_of = Counter(map(itemgetter(0), rows))
            found = []
            for item, session, record, own, is_next, layout, source, time, last_seen, last_run, text, stored in rows:
                if not is_next or sightings_of[item] != 1:
                    continue
                is_repeat = repeats.is_repeat(layout, text, text if stored == _SAME else stored)
                if is_repeat and not is_delisted(record, source, last_seen, last_run):
                    found.append((item, session, record, own, time))
            if found:
                records.extend(self._extend(run, *zip(*found, strict=True)))
        return records

    def _extend(self, run: int, *columns: Sequence[Any]) -> Sequence[int]:
        """Note that observations were seen again. The items of a file or a crawl mostly share one session and time."""
        db = self._db
        items, sessions, records, observations, times = columns
        with db.transaction():
            if len(set(times)) == 1:
                sql = "UPDATE observations SET last_run = ?, last_seen = ? WHERE number IN ?"
                db.rows(sql, run, times[0], list(observations))
            else:
                db.update("observations", "number, last_run, last_seen", zip(observations, repeat(run), times))
            self._observations.touch(zip(sessions, records, strict=True))
            self._unstage(list(items))
        return records

    def _lone_items(self, run: int) -> Iterator[list[int]]:
        sql = f"SELECT min(number) FROM arrivals a WHERE run = ? GROUP BY {_NAME} HAVING count(*) = 1"
        return batched(sorted(self._db.column(sql, run)), 2 * BATCH)

    def _unstage(self, numbers: list[int]) -> None:
        sql = (
            "SELECT writer, source, min(seen_at), max(seen_at) FROM arrivals WHERE number IN ? GROUP BY writer, source"
        )
        self._journal.extend_coverage(self._db.rows(sql, numbers))
        self._db.rows("DELETE FROM arrivals WHERE number IN ?", numbers)
