"""This module removes sources, records, runs and old history from a store. Nothing else removes what was observed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from scrapy_entityres.records.names import is_alike
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores import deltas
from scrapy_entityres.stores.base import BATCH
from scrapy_entityres.stores.codec import decode, encode
from scrapy_entityres.stores.removal import remove_records
from scrapy_entityres.stores.sql import SqlStore

_OBSERVED = "observations o JOIN records r ON r.number = o.record"


class Selection(NamedTuple):
    """This says what to forget. Of the named sources and records, or of all, it is one run, old history or all."""

    sources: Sequence[str] = ()
    records: Sequence[str] = ()
    run: int | None = None
    before: str | None = None

    @property
    def is_whole(self) -> bool:
        return self.run is None and self.before is None

    def scope(self, name: str = "name") -> tuple[str, list[Any]]:
        """Give the SQL condition for the sources and records, with its parameters. `name` gives a record's name."""
        if not self.sources and not self.records:
            return "1 = 1", []
        return f"(source IN ? OR {name} IN ?)", [list(self.sources), list(self.records)]


@dataclass
class Loss:
    """This holds what one source loses."""

    observations: list[int] = field(default_factory=list)
    records: dict[int, str] = field(default_factory=dict)
    """The records that have no observation left, with their names."""
    staged_items: list[int] = field(default_factory=list)
    decisions: int = 0


def losses(store: SqlStore, selection: Selection) -> dict[str, Loss]:
    """Give by source what forgetting would remove. Nothing is written."""
    db, found = store.db, defaultdict[str, Loss](Loss)
    (scope, named), (part, values) = selection.scope(), _part(selection)
    for number, source in db.rows(
        f"SELECT o.number, source FROM {_OBSERVED} WHERE {scope} AND {part}", *named, *values
    ):
        found[source].observations.append(number)
    kept = f"SELECT 1 FROM observations o WHERE o.record = r.number AND NOT ({part})"
    sql = f"SELECT number, name, source FROM records r WHERE {scope} AND NOT EXISTS ({kept})"
    for number, name, source in db.rows(sql, *named, *values):
        found[source].records[number] = name
    if selection.before is None:
        scope, named = selection.scope("source || ':' || handle")
        sql = f"SELECT number, source FROM arrivals WHERE {scope} AND run = coalesce(?, run)"
        for number, source in db.rows(sql, *named, selection.run):
            found[source].staged_items.append(number)
    source_of = {name: source for source, loss in found.items() for name in loss.records.values()}
    for decision in store.journal.decisions():
        if source := source_of.get(decision.left) or source_of.get(decision.right):
            found[source].decisions += 1
    for crawl in store.journal.coverage() if selection.before is None and not selection.records else ():
        if selection.run in (None, crawl.run) and (not selection.sources or crawl.source in selection.sources):
            found.setdefault(crawl.source, Loss())  # A crawl that only saw known offers again loses no row.
    return dict(sorted(found.items()))


def forget(store: SqlStore, selection: Selection, matched_roles: Sequence[str]) -> dict[str, Loss]:
    """Remove all that is selected in one transaction, and give what went. The caller holds the store's lock."""
    db = store.db
    with db.transaction():
        found = losses(store, selection)
        gone = {number: name for loss in found.values() for number, name in loss.records.items()}
        staged = [number for loss in found.values() for number in loss.staged_items]
        numbers = [number for loss in found.values() for number in loss.observations]
        for session in _sessions_under_way(store, staged, numbers if selection.before is None else []):
            store.crawl_log.note_loss(session)
        db.rows("DELETE FROM arrivals WHERE number IN ?", staged)
        if not selection.is_whole:
            _remove_observations(store, numbers, gone, matched_roles)
        if gone:
            db.rows("DELETE FROM decisions WHERE left_name IN ? OR right_name IN ?", *[list(gone.values())] * 2)
            remove_records(db, gone, {})
            _remove_derived(store, gone)
        if selection.before is None:
            _remove_crawls(store, selection)
        if selection.run is not None:
            _shorten_spans(store, selection, selection.run)
            _take_back_names(store, selection, selection.run)
        if selection.before is None and any(loss.observations for loss in found.values()):
            _remove_unused_fields(store)
        store.observations.shared.keep_only(store.observations.all_fields())
    return found


def _sessions_under_way(store: SqlStore, staged: list[int], observations: list[int]) -> list[int]:
    """Give the sessions that have not ended, and that brought one of these staged items or observations."""
    sql = """SELECT number FROM writers w WHERE ended_at IS NULL AND (
                 number IN (SELECT writer FROM arrivals WHERE number IN ?)
                 OR run IN (SELECT last_run FROM observations WHERE number IN ?))"""
    return store.db.column(sql, staged, observations)


def _part(selection: Selection) -> tuple[str, list[Any]]:
    """Give the SQL condition for the observations that go. One that another run saw too stays, as does the latest."""
    if selection.run is not None:
        return "o.first_run = ? AND o.last_run = ?", [selection.run, selection.run]
    if selection.before is not None:
        return "o.last_seen < ? AND o.place IS NULL", [selection.before]
    return "1 = 1", []


def _remove_observations(store: SqlStore, numbers: list[int], gone: dict[int, str], matched: Sequence[str]) -> None:
    """Remove observations. The others of their records get new bases, and the latest left stand for the records."""
    db, removed = store.db, set(numbers)
    records = set(db.column("SELECT DISTINCT record FROM observations WHERE number IN ?", numbers)) - gone.keys()
    for batch in batched(sorted(records), BATCH // 10):
        before = {record.number: record.roles for record in store.records(batch)}
        sql = "SELECT record, number, fields FROM observations WHERE record IN ? ORDER BY record, number"
        rows = store.observations.whole(db.rows(sql, batch))
        db.update("observations", "number, fields", _rebased(row for row in rows if row[1] not in removed))
        db.rows("DELETE FROM observations WHERE number IN ?", [row[1] for row in rows if row[1] in removed])
        store.observations.restore_latest(batch)
        edited = [
            each.number for each in store.records(batch) if not is_alike(each.roles, before[each.number], matched)
        ]
        db.rows("UPDATE records SET pending = 1 WHERE number IN ?", edited)


def _rebased(rows: Iterable[Sequence[Any]]) -> Iterator[tuple[int, str]]:
    for _, own in groupby(rows, key=lambda row: row[0]):
        base = None
        for _, number, text in own:
            stored = deltas.shortened(text, *base) if base else text
            base = base if deltas.is_delta(stored) else (number, text)
            yield number, stored


def _remove_derived(store: SqlStore, gone: dict[int, str]) -> None:
    db, after = store.db, -(2**63)
    sql = f"SELECT key, total, records FROM keys WHERE key > ? ORDER BY key LIMIT {batch_sizes.SQL_ROWS}"
    while rows := db.rows(sql, after):
        after, changed, emptied = rows[-1][0], [], []
        for key, total, text in rows:
            records = decode(text)
            kept = [number for number in records if number not in gone]
            if not kept:
                emptied.append(key)
            elif len(kept) < len(records):
                changed.append((key, total - len(records) + len(kept), encode(kept)))
        db.update("keys", "key, total, records", changed)
        for table in ("keys", "words"):
            db.rows(f"DELETE FROM {table} WHERE key IN ?", emptied)
    if "records" in (state := store.state()):
        left = set(db.column("SELECT DISTINCT source FROM records"))
        sources = [name for name in state["source_names"] if name in left]
        store.remember(records=min(state["records"], store.size()), source_names=sources)


def _remove_crawls(store: SqlStore, selection: Selection) -> None:
    """Remove what says that sources were crawled, and with it the delistings of those crawls."""
    db, run = store.db, selection.run
    if selection.sources or not selection.records:
        scope, named = ("source IN ?", [list(selection.sources)]) if selection.sources else ("1 = 1", [])
        sessions = "SELECT number FROM writers WHERE run = coalesce(?, run)"
        db.rows(f"DELETE FROM coverage WHERE {scope} AND writer IN ({sessions})", *named, run)
        for table in ("verdicts", "crawl_sizes"):
            db.rows(f"DELETE FROM {table} WHERE {scope} AND run = coalesce(?, run)", *named, run)
    if not selection.sources and not selection.records:
        db.rows("UPDATE writers SET outcome = 'forgotten', judged = 1 WHERE run = ?", run)
        db.rows("UPDATE runs SET name = NULL WHERE number = ?", run)
    for table in ("coverage", "verdicts", "crawl_sizes"):
        db.rows(f"DELETE FROM {table} WHERE source NOT IN (SELECT DISTINCT source FROM records)")


def _shorten_spans(store: SqlStore, selection: Selection, run: int) -> None:
    """An observation that the run began or last saw now begins or ends with the nearest other crawl within it."""
    db, (scope, named), crawls = store.db, selection.scope(), defaultdict(list)
    for crawl in store.journal.coverage():
        crawls[crawl.source].append(crawl)
    sql = f"""SELECT o.number, source, o.first_run, first_seen, last_run, last_seen FROM {_OBSERVED}
              WHERE {scope} AND (o.first_run = ? OR last_run = ?)"""
    spans = []
    for number, source, first_run, first_seen, last_run, last_seen in db.rows(sql, *named, run, run):
        within = [each for each in crawls[source] if first_run <= each.run <= last_run and each.run != run]
        if within and first_run == run:
            first_run, first_seen = within[0].run, min(max(within[0].oldest, first_seen), last_seen)
        elif within:
            last_run, last_seen = within[-1].run, max(min(within[-1].newest, last_seen), first_seen)
        spans.append((number, first_run, first_seen, last_run, last_seen))
    db.update("observations", "number, first_run, first_seen, last_run, last_seen", spans)
    first = "SELECT min(first_run) FROM observations WHERE record = records.number"
    db.rows(f"UPDATE records SET first_run = ({first}) WHERE {scope} AND first_run = ?", *named, run)


def _take_back_names(store: SqlStore, selection: Selection, run: int) -> None:
    """Give records the names that the run took from them, unless a later run has confirmed the change."""
    db, (scope, named) = store.db, selection.scope("r.name")
    sql = f"""SELECT record, f.name FROM former_names f JOIN records r ON r.number = record
              WHERE {scope} AND run = ? AND substr(f.name, 1, length(source) + 1) = source || ':'
              AND NOT EXISTS (SELECT 1 FROM observations WHERE record = r.number AND last_run > run)
              ORDER BY f.number DESC"""
    # A run may rename a record twice, as when two pages swap their contents. Its first name is the one to give back.
    names: dict[int, str] = dict(db.rows(sql, *named, run))
    holders = db.rows("SELECT number, name FROM records WHERE name IN ?", list(names.values()))
    while taken := {name for number, name in holders if number not in names}.intersection(names.values()):
        names = {record: name for record, name in names.items() if name not in taken}
    db.rows("DELETE FROM former_names WHERE run = ? AND record IN ?", run, list(names))
    store.names.rename(names, None)


def _remove_unused_fields(store: SqlStore) -> None:
    """Every survivor has every stored field, so one that only the removed items had would stay as an empty column."""
    shapes = {tuple(seen.fields) for record in store.scan() for seen in record.observations}
    used = {encode(name) for shape in shapes for name in shape}
    unused = [number for number, name in store.db.rows("SELECT number, name FROM field_names") if name not in used]
    store.db.rows("DELETE FROM field_names WHERE number IN ?", unused)
