"""This module upserts the two commonest kinds of staged item in SQL, without reading their roles.

One kind is an item of a store's first run. The other is an item that has not changed since its record was last seen.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence

from scrapy_entityres.arrays import batched
from scrapy_entityres.memo import Memo
from scrapy_entityres.records.items import SCALARS
from scrapy_entityres.records.offers.plans import plan_for
from scrapy_entityres.records.roles import OFFERS, Mapped, read_roles, role_fields
from scrapy_entityres.stores.base import BATCH, IsDelisted
from scrapy_entityres.stores.codec import decode, encode
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.journal import SqlJournal
from scrapy_entityres.stores.observations import Observations

_NAME = "a.source || ':' || a.handle"
_NEW_NUMBER = "? + row_number() OVER (ORDER BY number)"
_STAGED = f"SELECT {_NAME}, number, writer, source, layout, seen_at, fields FROM arrivals a WHERE number IN ?"
_LATEST = """
    SELECT name, record, o.number, layout, last_seen, last_run, fields
    FROM records r JOIN observations o ON o.record = r.number WHERE place IS NOT NULL AND name IN ?
"""
_SALE_DATES = ("sale_dates", "sale_start", "sale_end")


class BulkUpserter:
    """This takes only items that are alone under their names in their run. The caller holds the store's lock."""

    def __init__(self, db: Database, journal: SqlJournal, observations: Observations) -> None:
        self._db, self._journal, self._observations = db, journal, observations
        self._shapes = Memo(_study, 1000)

    def adopt(self, run: int, last_record: int) -> Sequence[int]:
        db, first = self._db, last_record + 1
        for numbers in self._lone_items(run):
            rest, given = "FROM arrivals a WHERE number IN ?", (last_record, numbers)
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
        """An offer that was delisted meanwhile starts a new observation, and so is left for the usual upsert."""
        db, records = self._db, array("q")
        names = tuple(map(decode, db.column("SELECT name FROM field_names ORDER BY number")))
        has_no_sales = Memo[int, bool](lambda layout: not _study((self._observations.layouts[layout].fields, names))[1])

        def repeats(layout: int, text: str, stored: str) -> bool:
            """The commonest case is told without decoding: the same text, with nothing nested in it."""
            is_flat = text == stored and text.count("{") == 1 and "[" not in text
            return (is_flat and has_no_sales[layout]) or self._repeats(layout, text, stored)

        for numbers in self._lone_items(run):
            # PostgreSQL has no statistics on items that were only just staged, and would plan one joined query badly.
            staged = {row[0]: row[1:] for row in db.rows(_STAGED, numbers)}
            latest = self._observations.whole(db.rows(_LATEST, list(staged)))
            sightings_of, found = Counter(row[0] for row in latest), []
            for name, record, observation, its_layout, last_seen, last_run, stored in latest:
                item, session, source, layout, time, text = staged[name]
                is_next = sightings_of[name] == 1 and layout == its_layout and last_run < run and last_seen <= time
                if is_next and repeats(layout, text, stored) and not is_delisted(record, source, last_seen, last_run):
                    found.append((item, session, record, (observation, run, time)))
            if found:
                items, sessions, extended, sightings = zip(*found, strict=True)
                with db.transaction():
                    db.update("observations", "number, last_run, last_seen", sightings)
                    self._observations.touch(set(zip(sessions, extended, strict=True)), list(extended))
                    self._unstage(list(items))
                records.extend(extended)
        return records

    def _repeats(self, layout: int, text: str, stored: str) -> bool:
        """An item whose sale has dates may show another price tonight, though its fields are the same."""
        fields, mapped = decode(text), self._observations.layouts[layout].fields
        times, may_have_dates, nested = self._shapes[mapped, tuple(fields)]
        if text != stored and (not times or encode(decode(stored) | {name: fields[name] for name in times}) != text):
            return False
        if text != stored and any(type(fields[name]) not in SCALARS for name in times):  # It holds more than the time.
            return False
        may_have_dates = may_have_dates or any(type(fields[name]) not in SCALARS for name in nested)
        return not may_have_dates or read_roles(fields, mapped).keys().isdisjoint(_SALE_DATES)

    def _lone_items(self, run: int) -> Iterator[list[int]]:
        sql = f"SELECT min(number) FROM arrivals a WHERE run = ? GROUP BY {_NAME} HAVING count(*) = 1"
        return batched(sorted(self._db.column(sql, run)), 2 * BATCH)

    def _unstage(self, numbers: list[int]) -> None:
        sql = (
            "SELECT writer, source, min(seen_at), max(seen_at) FROM arrivals WHERE number IN ? GROUP BY writer, source"
        )
        self._journal.extend_coverage(self._db.rows(sql, numbers))
        self._db.rows("DELETE FROM arrivals WHERE number IN ?", numbers)


def _study(shape: tuple[Mapped, tuple[str, ...]]) -> tuple[set[str], bool, list[str]]:
    """Give the fields for `seen_at`, whether any may hold a sale's dates, and those that may if they are nested."""
    mapped, names = shape
    times = role_fields(names, mapped, ["seen_at"])
    if OFFERS not in mapped:
        return times, False, []
    plan = plan_for(names, mapped)
    return times, bool(role_fields(names, mapped, _SALE_DATES) or plan.lists or plan.specifications), plan.nested
