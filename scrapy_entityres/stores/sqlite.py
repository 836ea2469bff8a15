"""The store in one SQLite file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import Any

from scrapy_entityres.model import Arrival, Doubt, Layout, Membership, Observation, Record, Writer
from scrapy_entityres.normalize.roles import read_roles
from scrapy_entityres.normalize.text import Memo
from scrapy_entityres.stores.base import BATCH, Holders, Settlement, Store, add_holders, shapes_of
from scrapy_entityres.stores.codec import decode, encode
from scrapy_entityres.stores.database import Database

_GIVEN = "(SELECT value FROM json_each(?))"
_RECORDS = """
    SELECT r.number, name, source, pending, entity, matched_by, confidence,
           o.number, layout, last_run, first_seen, last_seen, fields
    FROM records r JOIN observations o ON o.record = r.number AND o.place IS NOT NULL
    WHERE {} ORDER BY r.number, o.place
"""


class SqliteStore(Store):
    is_lasting = True

    def __init__(self, path: Path, create: bool = True) -> None:
        self._db = Database(path, create)
        self._layouts = Memo(self._read_layout)
        self._layout_numbers = Memo(self._write_layout)

    def close(self) -> None:
        self._db.close()

    def exclusive(self) -> AbstractContextManager[object]:
        return self._db.exclusive()

    def open_writer(self, run_name: str | None, settings: Mapping[str, Any], started_at: str) -> Writer:
        db = self._db
        with db.transaction():
            [(run,)] = db.rows("SELECT number FROM runs WHERE name = ?", run_name) or db.rows(
                "INSERT INTO runs (name) VALUES (?) RETURNING number", run_name
            )
            sql = "INSERT INTO writers (run, settings, started_at) VALUES (?, ?, ?) RETURNING number"
            [(number,)] = db.rows(sql, run, encode(settings), started_at)
        return Writer(number, run, started_at)

    def writer(self, number: int) -> Writer | None:
        rows = self._db.rows("SELECT number, run, started_at FROM writers WHERE number = ?", number)
        return Writer(*rows[0]) if rows else None

    def close_writer(self, writer: Writer, outcome: str, sources: Collection[str], ended_at: str) -> None:
        db = self._db
        with db.transaction():
            [(before,)] = db.rows("SELECT coalesce(sources, '[]') FROM writers WHERE number = ?", writer.number)
            sql = "UPDATE writers SET ended_at = ?, outcome = ?, sources = ? WHERE number = ?"
            db.rows(sql, ended_at, outcome, encode(sorted({*decode(before), *sources})), writer.number)
            db.rows("DELETE FROM touched WHERE writer IN (SELECT number FROM writers WHERE outcome != 'paused')")

    def settings(self) -> list[dict[str, Any]]:
        rows = self._db.rows("SELECT settings FROM writers GROUP BY settings ORDER BY max(number)")
        return [decode(settings) for (settings,) in rows]

    def add(self, arrivals: Sequence[Arrival]) -> None:
        layouts = self._layout_numbers
        rows = [
            (seen.source, handle, kind, writer, seen.run, layouts[seen.layout], seen.seen_at, encode(seen.fields))
            for handle, kind, writer, seen, _ in arrivals
        ]
        with self._db.transaction():
            self._db.each("INSERT INTO arrivals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def arrivals(self) -> Iterator[list[Arrival]]:
        done, [last] = 0, self._column("SELECT coalesce(max(number), 0) FROM arrivals")
        sql = "SELECT group_concat(number) FROM arrivals WHERE number <= ? GROUP BY source, handle HAVING count(*) > 1"
        shared = self._column(sql, last)
        groups = {min(group): group for group in (decode(f"[{text}]") for text in shared)}
        later = {number for first, group in groups.items() for number in group if number != first}
        sql = "SELECT number FROM arrivals WHERE number > ? AND number <= ? ORDER BY number LIMIT ?"
        while numbers := self._column(sql, done, last, BATCH):
            done = numbers[-1]
            batch = [each for number in numbers if number not in later for each in groups.get(number, [number])]
            if not batch:
                continue
            rows = self._db.rows(f"SELECT * FROM arrivals WHERE number IN {_GIVEN}", encode(batch))
            yield [
                Arrival(handle, kind, writer, self._observation(source, None, layout, run, seen, seen, fields), number)
                for number, source, handle, kind, writer, run, layout, seen, fields in rows
            ]

    def file(self, arrivals: Sequence[Arrival], filed: Sequence[Record], older: Iterable[Record]) -> None:
        db = self._db
        records = {record.name: record for record in filed}
        with db.transaction():
            known = [record for record in records.values() if record.number]
            new = [record for record in records.values() if not record.number]
            for number, record in zip(count(self.size() + 1), new, strict=False):
                record.number = number
            sql = "INSERT INTO records (number, name, source, pending) VALUES (?, ?, ?, 1)"
            db.each(sql, [(record.number, record.name, record.source) for record in new])
            db.each(
                "UPDATE records SET pending = 1 WHERE number = ?", [(each.number,) for each in known if each.pending]
            )
            sql = f"UPDATE observations SET place = NULL WHERE record IN {_GIVEN} AND place IS NOT NULL"
            db.rows(sql, encode([record.number for record in known]))
            placed: list[tuple[int, int | None, Observation]] = [
                (records[record.name].number, None, seen) for record in older for seen in record.observations
            ]
            placed += [(each.number, *pair) for each in records.values() for pair in enumerate(each.observations)]
            self._write_observations(placed)
            touched = {(arrival.writer, record.number) for arrival, record in zip(arrivals, filed, strict=True)}
            db.each("INSERT OR IGNORE INTO touched VALUES (?, ?)", sorted(touched))
            db.each("INSERT OR IGNORE INTO field_names (name) VALUES (?)", [(encode(n),) for n in shapes_of(arrivals)])
            db.rows(f"DELETE FROM arrivals WHERE number IN {_GIVEN}", encode([each.number for each in arrivals]))

    def _write_observations(self, placed: Sequence[tuple[int, int | None, Observation]]) -> None:
        layouts = self._layout_numbers
        self._db.each(
            "UPDATE observations SET last_run = ?, first_seen = ?, last_seen = ?, place = ? WHERE number = ?",
            [(seen.run, seen.first_seen, seen.seen_at, place, seen.number) for _, place, seen in placed if seen.number],
        )
        new = [
            (record, layouts[seen.layout], seen.run, seen.first_seen, seen.seen_at, place, encode(seen.fields))
            for record, place, seen in placed
            if not seen.number
        ]
        self._db.each(
            "INSERT INTO observations VALUES (NULL, ?1, ?2, ?3, ?4, ?3, ?5, ?6, ?7)",
            [r for r in new if r[5] is not None],
        )
        # An old feed that is loaded twice adds its history once.
        self._db.each(
            """INSERT INTO observations SELECT NULL, ?1, ?2, ?3, ?4, ?3, ?5, ?6, ?7 WHERE NOT EXISTS
               (SELECT 1 FROM observations WHERE record = ?1 AND first_seen = ?4 AND fields = ?7)""",
            [row for row in new if row[5] is None],
        )

    def named(self, names: Iterable[str]) -> dict[str, Record]:
        return {record.name: record for record in self._records(f"name IN {_GIVEN}", encode(list(names)))}

    def records(self, numbers: Iterable[int]) -> list[Record]:
        return self._records(f"r.number IN {_GIVEN}", encode(list(numbers)))

    def scan(self) -> Iterator[Record]:
        for start in range(0, self.size(), BATCH):
            yield from self._records("r.number > ? AND r.number <= ?", start, start + BATCH)

    def size(self) -> int:
        return int(self._db.rows("SELECT coalesce(max(number), 0) FROM records")[0][0])

    def pending(self) -> list[int]:
        return self._column("SELECT number FROM records WHERE pending ORDER BY number")

    def touched(self, writer: Writer) -> list[int]:
        return self._column("SELECT record FROM touched WHERE writer = ? ORDER BY record", writer.number)

    def settle(self, writer: Writer, settlement: Settlement) -> None:
        db = self._db
        memberships = settlement.memberships
        numbers = sorted(memberships)
        postings = settlement.keys if settlement.is_full else list(settlement.keys)
        known = {} if settlement.is_full else self.holders(key for key, _ in postings)
        holders = ((key, add_holders(known.get(key), records)) for key, records in postings)
        keys = ((key, each.total, encode(each.records)) for key, each in holders)
        words = ((word, encode(settlement.words[word])) for word in sorted(settlement.words))
        with db.transaction():
            db.each(
                f"""INSERT INTO ledger SELECT NULL, {writer.number:d}, ?4, ?1, ?2, ?3
                    FROM records WHERE number = ?4 AND entity IS NOT ?1""",
                ((*memberships[number], number) for number in numbers),
            )
            sql = "UPDATE records SET entity = ?, matched_by = ?, confidence = ?, pending = 0 WHERE number = ?"
            db.each(sql, ((*memberships[number], number) for number in numbers))
            db.each("UPDATE aliases SET entity = ?2 WHERE entity = ?1", settlement.aliases.items())
            db.each("INSERT OR REPLACE INTO aliases VALUES (?, ?)", settlement.aliases.items())
            if settlement.is_full:
                for sql in ("DELETE FROM keys", "DELETE FROM words", "DELETE FROM doubts"):
                    db.rows(sql)
            db.each("INSERT OR REPLACE INTO keys VALUES (?, ?, ?)", keys)
            db.each("INSERT OR REPLACE INTO words VALUES (?, ?)", words)
            db.each("INSERT OR REPLACE INTO doubts VALUES (?, ?, ?)", settlement.doubts)
            db.each("INSERT OR REPLACE INTO state VALUES (?, ?)", [(k, encode(v)) for k, v in settlement.state.items()])

    def entity_ids(self, records: Iterable[int] | None = None) -> list[str]:
        if records is None:
            return self._column("SELECT DISTINCT entity FROM records WHERE entity IS NOT NULL ORDER BY entity")
        found = self._column(f"SELECT entity FROM records WHERE number IN {_GIVEN}", encode(list(records)))
        return sorted(set(filter(None, found)))

    def members(self, entity_ids: Iterable[str], limit: int | None = None) -> list[int]:
        if limit is None:
            return self._column(f"SELECT number FROM records WHERE entity IN {_GIVEN}", encode(list(entity_ids)))
        sql = """SELECT r.number FROM json_each(?) given JOIN records r
                 ON r.number IN (SELECT number FROM records WHERE entity = given.value LIMIT ?)"""
        return self._column(sql, encode(list(entity_ids)), limit)

    def aliases(self) -> dict[str, str]:
        return dict(self._db.rows("SELECT alias, entity FROM aliases"))

    def doubts(self) -> list[Doubt]:
        return [Doubt(*row) for row in self._db.rows("SELECT * FROM doubts")]

    def state(self) -> dict[str, Any]:
        return {name: decode(value) for name, value in self._db.rows("SELECT name, value FROM state")}

    def field_names(self) -> list[str]:
        return [decode(name) for name in self._column("SELECT name FROM field_names ORDER BY number")]

    def holders(self, keys: Iterable[int]) -> dict[int, Holders]:
        rows = self._db.rows(f"SELECT * FROM keys WHERE key IN {_GIVEN}", encode(list(keys)))
        return {key: Holders(total, decode(records)) for key, total, records in rows}

    def words(self, words: Iterable[str]) -> dict[str, Sequence[float]]:
        rows = self._db.rows(f"SELECT * FROM words WHERE word IN {_GIVEN}", encode(list(words)))
        return {word: decode(lessons) for word, lessons in rows}

    def _column(self, sql: str, *parameters: Any) -> list[Any]:
        return [value for (value,) in self._db.rows(sql, *parameters)]

    def _records(self, condition: str, *parameters: Any) -> list[Record]:
        records: list[Record] = []
        for row in self._db.rows(_RECORDS.format(condition), *parameters):
            number, name, source, pending, entity = row[:5]
            observation = self._observation(source, *row[7:])
            if records and records[-1].number == number:
                records[-1].observations.append(observation)
            else:
                membership = Membership(*row[4:7]) if entity else None
                records.append(
                    Record(source, name[len(source) + 1 :], [observation], membership, bool(pending), number)
                )
        return records

    def _observation(
        self, source: str, number: int | None, layout: int, run: int, first_seen: str, seen_at: str, text: str
    ) -> Observation:
        fields, shape = decode(text), self._layouts[layout]
        return Observation(source, fields, read_roles(fields, shape.fields), shape, run, first_seen, seen_at, number)

    def _read_layout(self, number: int) -> Layout:
        item_class, fields = decode(self._column("SELECT layout FROM layouts WHERE number = ?", number)[0])
        layout = Layout(item_class, tuple((role, path) for role, path in fields))
        self._layout_numbers[layout] = number
        return layout

    def _write_layout(self, layout: Layout) -> int:
        self._db.rows("INSERT OR IGNORE INTO layouts (layout) VALUES (?)", encode(layout))
        return int(self._column("SELECT number FROM layouts WHERE layout = ?", encode(layout))[0])
