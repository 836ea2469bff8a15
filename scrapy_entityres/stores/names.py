"""This module gives records other names, joins two records into one, and keeps the names that they had before."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from scrapy_entityres.records.journal import Coverage
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.removal import remove_records
from scrapy_entityres.stores.repeats import clear_digests


class Names:
    """This renames records together with their decisions. The caller holds the store's lock and a transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._has_table = db.version > 1

    def former(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Give for each of these names the present names of the records that once had it, the latest holder last."""
        sql = """SELECT f.name, r.name FROM former_names f JOIN records r ON r.number = f.record
                 WHERE f.name IN ? ORDER BY f.number"""
        holders = defaultdict(list)
        for former, name in self._db.rows(sql, list(names)) if self._has_table else ():
            holders[former].append(name)
        return dict(holders)

    def unused(self) -> Iterator[tuple[str, str]]:
        """Give each former name that no record has now, with the entity of its last holder."""
        sql = """SELECT f.name, entity FROM former_names f JOIN records r ON r.number = f.record
                 WHERE entity IS NOT NULL AND NOT EXISTS (SELECT 1 FROM records WHERE name = f.name)
                 ORDER BY f.number"""
        return iter(dict(self._db.rows(sql) if self._has_table else ()).items())

    def replacements(self) -> list[tuple[int, Coverage]]:
        """Give each record whose name another product has taken, with the crawl that showed that product."""
        sql = """SELECT record, run, source, replaced_at FROM former_names JOIN records r ON r.number = record
                 WHERE replaced_at IS NOT NULL"""
        rows = self._db.rows(sql) if self._has_table else ()
        return [(record, Coverage(run, source, time, time)) for record, run, source, time in rows]

    def rename(self, names: Mapping[int, str], run: int | None, replaced_at: Mapping[int, str] | None = None) -> None:
        """Give records new names. The old ones are kept as former names, unless no run is given."""
        db = self._db
        old = dict(db.rows("SELECT number, name FROM records WHERE number IN ?", list(names)))
        moved = {number: name for number, name in names.items() if name != old[number]}
        if run is not None:
            rows = [(old[number], number, run, (replaced_at or {}).get(number)) for number in moved]
            db.insert("former_names", "name, record, run, replaced_at", rows)
        db.update("records", "number, name, pending", [(number, name, 1) for number, name in moved.items()])
        clear_digests(db, moved)
        self._move_decisions({old[number]: name for number, name in moved.items()})

    def join(self, into: Mapping[int, int], run: int) -> None:
        """Move the observations and the decisions of each record to another one, and remove it.

        The record that stays keeps its entity, and takes the name of whichever of the two was seen last.
        """
        db, both = self._db, [*into, *into.values()]
        sql = """SELECT r.number, name, entity, max(last_seen), max(last_run)
                 FROM records r JOIN observations o ON o.record = r.number WHERE r.number IN ? GROUP BY r.number"""
        name, entity, seen = {}, {}, {}
        for number, *row in db.rows(sql, both):
            name[number], entity[number], seen[number] = row[0], row[1], (*row[2:], number)
        later = {kept: max(gone, kept, key=seen.__getitem__) for gone, kept in into.items()}
        earlier = [gone + kept - later[kept] for gone, kept in into.items()]
        db.rows("UPDATE observations SET place = NULL WHERE record IN ?", earlier)
        clear_digests(db, into.values())
        pairs = [(kept, gone) for gone, kept in into.items()]
        for table in ("observations", "former_names"):
            rows = db.rows(f"SELECT number, record FROM {table} WHERE record IN ?", list(into))
            db.update(table, "number, record", [(number, into[record]) for number, record in rows])
        touched = db.rows("SELECT writer, record FROM touched WHERE record IN ?", list(into))
        db.each("INSERT INTO touched VALUES (?, ?) ON CONFLICT DO NOTHING", [(w, into[n]) for w, n in touched])
        firsts = dict(db.rows("SELECT number, first_run FROM records WHERE number IN ?", both))
        db.update("records", "number, first_run", [(kept, min(firsts[kept], firsts[gone])) for kept, gone in pairs])
        heirs = {entity[gone]: entity[kept] for kept, gone in pairs if entity[gone] and entity[kept]}
        remove_records(db, list(into), heirs)
        self.rename({kept: name[number] for kept, number in later.items()}, run)
        unused = [(name[gone], kept, run) for kept, gone in pairs if name[later[kept]] != name[gone]]
        db.insert("former_names", "name, record, run", unused)
        self._move_decisions({name[gone]: name[later[kept]] for kept, gone in pairs})

    def move_source(self, alias: str, source: str) -> None:
        """Count the records and the crawls of one source as another's. The records' names are left to the caller."""
        db = self._db
        db.rows("UPDATE records SET source = ? WHERE source = ?", source, alias)
        db.rows("DELETE FROM crawl_sizes WHERE source IN ?", [alias, source])
        for table, key in (("coverage", "writer"), ("verdicts", "run")):
            for number, oldest, newest in db.rows(f"SELECT {key}, oldest, newest FROM {table} WHERE source = ?", alias):
                own = f"{key} = ? AND source = ?"
                if rows := db.rows(f"SELECT oldest, newest FROM {table} WHERE {own}", number, source):
                    span = min(oldest, rows[0][0]), max(newest, rows[0][1])
                    db.rows(f"UPDATE {table} SET oldest = ?, newest = ? WHERE {own}", *span, number, source)
                    db.rows(f"DELETE FROM {table} WHERE {own}", number, alias)
            db.rows(f"UPDATE {table} SET source = ? WHERE source = ?", source, alias)

    def readdress_staged(self, source_of: Callable[[str], str], id_of: Callable[[str, str, str], str]) -> None:
        """Give the staged items the sources that `source_of` names, and their ids there."""
        db = self._db
        for alias in db.column("SELECT DISTINCT source FROM arrivals"):
            if (source := source_of(alias)) != alias:
                rows = db.rows("SELECT number, handle FROM arrivals WHERE source = ?", alias)
                with db.transaction():
                    moved = [(number, source, id_of(base_id, alias, source)) for number, base_id in rows]
                    db.update("arrivals", "number, source, handle", moved)

    def _move_decisions(self, names: Mapping[str, str]) -> None:
        db = self._db
        for column in ("left_name", "right_name"):
            rows = db.rows(f"SELECT number, {column} FROM decisions WHERE {column} IN ?", list(names))
            db.update("decisions", f"number, {column}", [(number, names[name]) for number, name in rows])
        db.rows("DELETE FROM decisions WHERE left_name = right_name")
