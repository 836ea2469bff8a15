"""This module keeps staged items, records and their observations in SQL tables."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import count, groupby
from operator import itemgetter
from typing import Any, NamedTuple

from scrapy_entityres.config.roles import SHARED
from scrapy_entityres.records.batches import Batch
from scrapy_entityres.records.journal import CrawlSize
from scrapy_entityres.records.observations import CRAWL_HOURS, Layout, Membership, Observation, Record, StagedItem
from scrapy_entityres.records.roles import OFFERS, read_roles
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.stores import deltas
from scrapy_entityres.stores.base import BATCH, field_names_of
from scrapy_entityres.stores.codec import decode, encode
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.journal import SqlJournal
from scrapy_entityres.stores.repeats import clear_digests, digest_of
from scrapy_entityres.stores.shared_table import SharedTable
from scrapy_entityres.stores.shared_values import with_values, without_values
from scrapy_entityres.stores.staging import COLUMNS as _STAGED
from scrapy_entityres.stores.staging import Staging
from scrapy_entityres.text.times import hours_between

_OBSERVATION = "record, layout, first_run, first_seen, last_run, last_seen, place, fields"
_RECORDS = """
    SELECT r.number, name, source, pending, entity, matched_by, confidence, r.first_run,
           o.number, layout, o.first_run, last_run, first_seen, last_seen, fields
    FROM records r JOIN observations o ON o.record = r.number
    WHERE {} ORDER BY r.number, o.place NULLS FIRST, o.number
"""


class Lifetime(NamedTuple):
    """This says in which run a record was first stored, and when it was last seen."""

    record: int
    source: str
    first_run: int
    seen_at: str
    run: int


class Observations:
    """This writes staged items and records as rows, and reads them back with their roles."""

    def __init__(self, db: Database, journal: SqlJournal) -> None:
        self._db = db
        self._journal = journal
        self.shared = SharedTable(db)
        self.layouts = Memo(self._read_layout)
        self._layout_numbers = Memo[Layout, int](db.intern)
        self.staging = Staging(db, self.shared, self._layout_numbers)

    def staged_sources(self) -> set[str]:
        return set(self._db.column("SELECT DISTINCT source FROM arrivals"))

    def count_staged(self) -> int:
        return int(self._db.value("SELECT count(*) FROM arrivals"))

    def staged_items(self, run: int) -> Iterator[list[StagedItem]]:
        db, layouts = self._db, self.layouts
        numbers = db.column("SELECT number FROM arrivals WHERE run = ? ORDER BY number", run)
        sql = "SELECT group_concat(number) FROM arrivals WHERE run = ? GROUP BY source, handle HAVING count(*) > 1"
        groups = {min(group): group for group in (decode(f"[{text}]") for text in db.column(sql, run))}
        later = {number for first, group in groups.items() for number in group if number != first}
        for start in range(0, len(numbers), BATCH):
            firsts = (number for number in numbers[start : start + BATCH] if number not in later)
            if batch := [each for number in firsts for each in groups.get(number, [number])]:
                rows = db.rows(f"SELECT number, {_STAGED} FROM arrivals WHERE number IN ? ORDER BY number", batch)
                read = partial(_read, _values_of(self.shared.texts_for(row[-1] for row in rows)))
                yield [
                    StagedItem(base_id, kind, session, read(source, None, layouts[layout], run, run, at, at, text), n)
                    for n, source, base_id, kind, session, _, layout, at, text in rows
                ]

    def upsert(
        self, staged_items: Sequence[StagedItem], records_of: Sequence[Record], older: Iterable[Record], size: int
    ) -> None:
        db, run = self._db, staged_items[0].observation.run
        records = {record.name: record for record in records_of}
        known = [record for record in records.values() if record.number]
        new = [record for record in records.values() if not record.number]
        for number, record in zip(count(size + 1), new, strict=False):
            record.number = number
        rows = [(record.number, record.name, record.source, run, 1, _digest(record)) for record in new]
        db.insert("records", "number, name, source, first_run, pending, digest", rows)
        db.update("records", "number, digest", [(record.number, _digest(record)) for record in known])
        db.rows("UPDATE records SET pending = 1 WHERE number IN ?", [each.number for each in known if each.pending])
        placed: list[tuple[int, int | None, Observation]] = [
            (records[record.name].number, None, seen) for record in older for seen in record.observations
        ]
        placed += [(each.number, *pair) for each in records.values() for pair in enumerate(each.observations)]
        self._write(placed, {record.number for record in known})
        self.touch((staged.session, record.number) for staged, record in zip(staged_items, records_of, strict=True))
        self.add_field_names(field_names_of(staged_items))
        self.unstage(staged_items)

    def touch(self, touched: Iterable[tuple[int, int]]) -> None:
        """Note the records that items went to, each after the number of its item's session."""
        by_session = defaultdict(list)
        for session, record in touched:
            by_session[session].append(record)
        sql = "INSERT INTO touched SELECT ?, number FROM records WHERE number IN ? ON CONFLICT DO NOTHING"
        for session, records in by_session.items():
            self._db.rows(sql, session, records)

    def add_field_names(self, names: Iterable[str]) -> None:
        rows = [(encode(name),) for name in names]
        self._db.each("INSERT INTO field_names (name) VALUES (?) ON CONFLICT DO NOTHING", rows)

    def unstage(self, staged_items: Sequence[StagedItem]) -> None:
        self._db.rows("DELETE FROM arrivals WHERE number IN ?", [each.number for each in staged_items])

    def latest(self, condition: str, *parameters: Any) -> list[Record]:
        return list(self.latest_batch(condition, *parameters).decode())

    def latest_batch(self, condition: str, *parameters: Any) -> Batch:
        return self._batch(f"place IS NOT NULL AND {condition}", *parameters)

    def with_history(self, numbers: Iterable[int]) -> list[Record]:
        """Records with all their observations, and not only those of their latest crawl."""
        return list(self._batch("r.number IN ?", list(numbers)).decode())

    def with_history_since(self, numbers: Iterable[int], time: str) -> list[Record]:
        """Give records with their latest observations, and the earlier ones that were still seen at that time."""
        wanted = list(numbers)
        # The index has the run and not the time, which would take three times the space.
        first_run = "SELECT min(run) FROM writers WHERE number IN (SELECT writer FROM coverage WHERE newest >= ?)"
        run = self._db.value(first_run, time)
        recent = "place IS NULL AND r.number IN ? AND last_run >= ? AND last_seen >= ?"
        past = self._db.rows(_RECORDS.format(recent), wanted, run or 0, time)
        latest = self._db.rows(_RECORDS.format("place IS NOT NULL AND r.number IN ?"), wanted)
        return list(self._batch_of(sorted([*past, *latest], key=itemgetter(0))).decode())

    def changed_after(self, run: int, time: str) -> list[int]:
        """Give the records whose latest observations began after that run or that time."""
        sql = "SELECT DISTINCT record FROM observations WHERE place IS NOT NULL AND (first_run > ? OR first_seen > ?)"
        return self._db.column(sql, run, time)

    def restore_latest(self, records: Sequence[int]) -> None:
        """Make the newest crawl left of each record its latest one, if the observations of that have been removed."""
        sql = """SELECT record, last_seen, last_run, number FROM observations o WHERE record IN ? AND NOT EXISTS (
                     SELECT 1 FROM observations WHERE record = o.record AND place IS NOT NULL
                 ) ORDER BY record, last_seen, last_run, number"""
        places = []
        left = self._db.rows(sql, list(records))
        clear_digests(self._db, {row[0] for row in left})
        for _, own in groupby(left, key=lambda row: row[0]):
            *_, (_, time, run, _) = rows = list(own)
            crawl = (n for _, seen, its_run, n in rows if its_run == run and hours_between(seen, time) < CRAWL_HOURS)
            places += [(number, place) for place, number in enumerate(crawl)]
        self._db.update("observations", "number, place", places)

    def dates(self) -> list[str]:
        """Give the days on which any observation began or ended."""
        sql = (
            "SELECT substr(first_seen, 1, 10) FROM observations UNION SELECT substr(last_seen, 1, 10) FROM observations"
        )
        return self._db.column(sql)

    def made_in(self, run: int) -> dict[str, list[int]]:
        """Give by source the records that a run stored first."""
        made = defaultdict(list)
        for number, source in self._db.rows("SELECT number, source FROM records WHERE first_run = ?", run):
            made[source].append(number)
        return dict(made)

    def lifetimes(self, sources: Iterable[str]) -> list[Lifetime]:
        sql = """SELECT r.number, source, r.first_run, max(last_seen), max(last_run)
                 FROM records r JOIN observations o ON o.record = r.number AND place IS NOT NULL
                 WHERE source IN ? GROUP BY r.number"""
        return list(map(Lifetime._make, self._db.rows(sql, list(sources))))

    def size_in(self, run: int, source: str) -> CrawlSize:
        """Work out the size of a crawl whose own was not saved, from the observations that span its run."""
        sql = """SELECT count(*) FROM records r WHERE source = ? AND EXISTS (
                     SELECT 1 FROM observations o WHERE record = r.number AND last_run >= ? AND o.first_run <= ?)"""
        new = self._db.value("SELECT count(*) FROM records WHERE source = ? AND first_run = ?", source, run)
        return CrawlSize(self._db.value(sql, source, run, run), new)

    def matched_by_source(self) -> dict[str, tuple[int, int]]:
        """Give for each source how many of its records share an entity with another source's, and how many it has."""
        sql = """SELECT source, count(shared.entity), count(*) FROM records r LEFT JOIN (
                     SELECT entity FROM records GROUP BY entity HAVING min(source) != max(source)
                 ) shared ON shared.entity = r.entity GROUP BY source"""
        return {source: (matched, records) for source, matched, records in self._db.rows(sql)}

    def _write(self, placed: Sequence[tuple[int, int | None, Observation]], known: set[int]) -> None:
        db, layouts = self._db, self._layout_numbers
        extended = [(seen.number, seen.run, seen.seen_at, place) for _, place, seen in placed if seen.number]
        db.update("observations", "number, last_run, last_seen, place", extended)
        new = [
            (record, layouts[s.layout], s.run, s.first_seen, s.run, s.seen_at, place, encode(without_values(s.fields)))
            for record, place, s in placed
            if not s.number
        ]
        # An old feed that is loaded twice adds its history once.
        if history := list({row[0] for row in new if row[6] is None} & known):
            rows = db.rows("SELECT record, first_seen, fields FROM observations WHERE record IN ?", history)
            stored = set(map(tuple, self.whole(rows)))
            new = [row for row in new if row[6] is not None or (row[0], row[3], row[7]) not in stored]
        self.insert(new, known)

    def insert(self, rows: Sequence[tuple[Any, ...]], known: set[int]) -> None:
        """Add rows of `_OBSERVATION`. Those of the `known` records are kept as differences from an earlier one."""
        bases = self.bases(known.intersection(row[0] for row in rows))
        rows = [(*row[:7], deltas.shortened(row[7], *bases[row[0]])) if row[0] in bases else row for row in rows]
        self._db.insert("observations", _OBSERVATION, rows)

    def all_fields(self) -> Iterator[str]:
        """Give the stored text of the fields of every staged item and observation."""
        for table in ("arrivals", "observations"):
            sql = f"SELECT number, fields FROM {table} WHERE number > ? ORDER BY number LIMIT {BATCH}"
            last = 0
            while rows := self._db.rows(sql, last):
                last = rows[-1][0]
                yield from (text for _, text in self.whole(rows))

    def bases(self, records: Collection[int]) -> dict[int, tuple[int, str]]:
        """Give for each record the number and the fields of the observation that its next delta would refer to."""
        sql = """SELECT record, number, fields FROM observations
                 WHERE number IN (SELECT max(number) FROM observations WHERE record IN ? GROUP BY record)"""
        rows = self._db.rows(sql, list(records)) if records else []
        texts = self._base_texts(row[2] for row in rows)
        found = ((record, deltas.base_of(text) if deltas.is_delta(text) else own, text) for record, own, text in rows)
        return {record: (base, texts.get(base, text)) for record, base, text in found}

    def whole(self, rows: list[Any]) -> list[Any]:
        """Give rows whose last column is an observation's fields, with each delta replaced by the whole text."""
        texts = self._base_texts(row[-1] for row in rows)
        if not texts:
            return rows
        return [
            (*row[:-1], deltas.expanded(row[-1], texts[deltas.base_of(row[-1])])) if deltas.is_delta(row[-1]) else row
            for row in rows
        ]

    def _base_texts(self, texts: Iterable[str]) -> dict[int, str]:
        bases = list({deltas.base_of(text) for text in texts if deltas.is_delta(text)})
        return dict(self._db.rows("SELECT number, fields FROM observations WHERE number IN ?", bases)) if bases else {}

    def _batch(self, condition: str, *parameters: Any) -> Batch:
        return self._batch_of(self._db.rows(_RECORDS.format(condition), *parameters))

    def _batch_of(self, stored: list[Any]) -> Batch:
        rows = self.whole(stored)
        layouts = {number: self.layouts[number] for number in {row[9] for row in rows}}
        return Batch(partial(_decode, rows, layouts, self.shared.texts_for(row[-1] for row in rows)))

    def _read_layout(self, number: int) -> Layout:
        item_class, fields = self._db.interned(number)
        mapped = tuple((role, path) for role, path in fields)
        # The first release's layouts don't say that they hold offers, but the profile of their store does.
        if OFFERS not in mapped and self._journal.settings()[-1]["profile"] == "product":
            mapped += (OFFERS,)
        layout = Layout(item_class, mapped)
        self._layout_numbers[layout] = number
        return layout


def _digest(record: Record) -> int | None:
    seen, *others = record.observations
    return None if others else digest_of(seen, without_values(seen.fields))


def _decode(rows: list[Any], layouts: dict[int, Layout], shared: dict[str, str]) -> Iterator[Record]:
    value_of = _values_of(shared)
    record = None
    for row in rows:
        number, name, source, pending, entity, rule, confidence, born = row[:8]
        own, layout, first_run, run, first, last, text = row[8:]
        observation = _read(value_of, source, own, layouts[layout], first_run, run, first, last, text)
        if record and record.number == number:
            record.observations.append(observation)
            continue
        if record:
            yield record
        membership = Membership(entity, rule, confidence) if entity else None
        record = Record(source, name[len(source) + 1 :], [observation], membership, bool(pending), number, False, born)
    if record:
        yield record


def _values_of(texts: dict[str, str]) -> Callable[[str], Any]:
    """Give a function that decodes each shared value once."""
    return cache(lambda key: decode(texts[key]) if key in texts else None)


def _read(
    value_of: Callable[[str], Any],
    source: str,
    number: int | None,
    layout: Layout,
    first_run: int,
    run: int,
    first: str,
    last: str,
    text: str,
) -> Observation:
    fields = decode(text)
    if SHARED in fields:
        fields = with_values(fields, value_of)
    return Observation(source, fields, read_roles(fields, layout.fields), layout, run, first, last, number, first_run)
