"""This module makes records of the items of a store's first run in SQL, without reading their roles."""

from collections.abc import Iterator, Sequence

from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH
from scrapy_entityres.stores.codec import decode
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.journal import SqlJournal
from scrapy_entityres.stores.observations import Observations
from scrapy_entityres.stores.staging import NAME

_NEW_NUMBER = "? + row_number() OVER (ORDER BY number)"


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
                values = f"{_NEW_NUMBER}, {NAME}, source, run, 1, digest"
                db.rows(f"INSERT INTO records ({columns}) SELECT {values} {rest}", *given)
                columns = "record, layout, first_run, first_seen, last_run, last_seen, place, fields"
                values = f"{_NEW_NUMBER}, layout, run, seen_at, run, seen_at, 0, fields"
                db.rows(f"INSERT INTO observations ({columns}) SELECT {values} {rest}", *given)
                db.rows(f"INSERT INTO touched (writer, record) SELECT writer, {_NEW_NUMBER} {rest}", *given)
                self._observations.add_field_names(dict.fromkeys(name for shape in shapes for name in shape))
                self._unstage(numbers)
            last_record += len(numbers)
        return range(first, last_record + 1)

    def _lone_items(self, run: int) -> Iterator[list[int]]:
        sql = f"SELECT min(number) FROM arrivals a WHERE run = ? GROUP BY {NAME} HAVING count(*) = 1"
        return batched(sorted(self._db.column(sql, run)), 2 * BATCH)

    def _unstage(self, numbers: list[int]) -> None:
        sql = (
            "SELECT writer, source, min(seen_at), max(seen_at) FROM arrivals WHERE number IN ? GROUP BY writer, source"
        )
        self._journal.extend_coverage(self._db.rows(sql, numbers))
        self._db.rows("DELETE FROM arrivals WHERE number IN ?", numbers)
