"""This module upserts the two commonest kinds of staged item in SQL, without reading their roles.

One kind is an item of a store's first run. The other is an item that has not changed since its record was last seen.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import itemgetter
from sys import intern
from typing import Any

from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH, IsDelisted
from scrapy_entityres.stores.codec import decode
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.journal import SqlJournal
from scrapy_entityres.stores.observations import Observations

_NAME = "a.source || ':' || a.handle"
_NEW_NUMBER = "? + row_number() OVER (ORDER BY number)"
# Each staged item, with its record and the observation that it repeats, if it has those.
# PostgreSQL has no statistics on items that were only just staged. Outer joins leave it no worse order to choose.
_WITH_REPEATED = f"""
    SELECT a.number, r.number, o.number, writer, a.source, seen_at, last_seen, last_run
    FROM arrivals a LEFT JOIN records r ON name = {_NAME}
    LEFT JOIN observations o ON o.record = r.number AND place IS NOT NULL
         AND r.digest = a.digest AND last_run < run AND last_seen <= seen_at
    WHERE a.number > ? AND run = ? ORDER BY a.number LIMIT {2 * BATCH}
"""
_LATEST = """
    SELECT r.number, digest, o.number, last_seen, last_run
    FROM records r JOIN observations o ON o.record = r.number AND place IS NOT NULL WHERE r.number IN ?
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
                columns = "number, name, source, first_run, pending, digest"
                values = f"{_NEW_NUMBER}, {_NAME}, source, run, 1, digest"
                db.rows(f"INSERT INTO records ({columns}) SELECT {values} {rest}", *given)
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
        return self._extend_lone(run, self._staged_with_repeated(run), is_delisted, Counter())

    def extend_held(self, run: int, is_delisted: IsDelisted) -> None:
        staged = Counter(row[1] for rows in self._staged_with_repeated(run) for row in rows)
        records = self._extend_lone(run, self._held_with_repeated(run), is_delisted, staged)
        self._observations.staging.release(set(records))

    def _extend_lone(
        self, run: int, batches: Iterator[list[Any]], is_delisted: IsDelisted, items_of: Counter[int]
    ) -> Sequence[int]:
        """The rows are those of `_WITH_REPEATED`. `items_of` counts by record the run's items that they leave out."""
        found = []
        for rows in batches:
            items_of.update(map(itemgetter(1), rows))
            found += [
                (item, record, observation, session, intern(source), intern(time))
                for item, record, observation, session, source, time, last_seen, last_run in rows
                if observation and not is_delisted(record, source, last_seen, last_run)
            ]
        records = array("q")
        for batch in batched((each for each in found if items_of[each[1]] == 1), 2 * BATCH):
            records.extend(self._extend(run, *zip(*batch, strict=True)))
        return records

    def _staged_with_repeated(self, run: int) -> Iterator[list[Any]]:
        last_item = 0
        while rows := self._db.rows(_WITH_REPEATED, last_item, run):
            last_item = rows[-1][0]
            yield rows

    def _held_with_repeated(self, run: int) -> Iterator[list[Any]]:
        """Give the same rows for the held items, which have no numbers. Their records may have changed meanwhile."""
        for records, items in self._observations.staging.held():
            latest = {row[0]: row for row in self._db.rows(_LATEST, list(records))}
            rows = []
            for record, (source, _, _, session, its_run, _, time, _, digest) in zip(records, items, strict=True):
                _, stored_digest, observation, last_seen, last_run = latest.get(record, (None,) * 5)
                is_repeat = digest == stored_digest and last_run < run == its_run and last_seen <= time
                rows.append((None, record, is_repeat and observation, session, source, time, last_seen, last_run))
            yield rows

    def _extend(self, run: int, *columns: Sequence[Any]) -> Sequence[int]:
        """Note that observations were seen again. The items of a file or a crawl mostly share one session and time."""
        db = self._db
        items, records, observations, sessions, sources, times = columns
        with db.transaction():
            if len(set(times)) == 1:
                sql = "UPDATE observations SET last_run = ?, last_seen = ? WHERE number IN ?"
                db.rows(sql, run, times[0], list(observations))
            else:
                db.update("observations", "number, last_run, last_seen", zip(observations, repeat(run), times))
            self._observations.touch(zip(sessions, records, strict=True))
            self._journal.cover(zip(sessions, sources, times, strict=True))
            db.rows("DELETE FROM arrivals WHERE number IN ?", list(filter(None, items)))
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
