"""This module keeps the ledger: each record's entity after each revision, and the aliases of retired IDs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.records.journal import WriteSession
from scrapy_entityres.records.observations import Membership
from scrapy_entityres.stores.base import BATCH, EntityUpdate, Revision
from scrapy_entityres.stores.codec import decode
from scrapy_entityres.stores.database import Database

_MEMBERSHIP = "entity, matched_by, confidence"


class Member(NamedTuple):
    """This holds the few facts of a record that the review queue is ordered by."""

    entity_id: str
    source: str
    confidence: float


class Ledger:
    """This writes revisions, and reads the memberships as they are or as they were."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def write(self, session: WriteSession, change: EntityUpdate) -> None:
        db, memberships, aliases = self._db, change.memberships, change.aliases
        sql = """INSERT INTO turns (writer, cause, made_at, match_threshold, review_threshold, decision, tuning)
                 VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING number"""
        saved = decode(db.value("SELECT value FROM state WHERE name = 'tuning'") or "null")
        revision = db.value(sql, session.number, *change.revision, db.intern(change.state.get("tuning", saved)))
        # A full resolve shifts most confidences a little, which would double the ledger each time.
        logged = 2 if change.is_full else 3
        ordered = np.sort(np.fromiter(memberships, np.int64))
        for start in range(0, len(ordered), 2 * BATCH):
            now = {number: memberships[number] for number in ordered[start : start + 2 * BATCH].tolist()}
            before = self.now(now)
            moved = [n for n in now if n not in before or before[n][:logged] != now[n][:logged]]
            if change.revision.cause in ("decision", "undo"):
                self._log_as_resolved({n: before[n] for n in moved if n in before})
            db.insert("ledger", f"turn, record, {_MEMBERSHIP}", [(revision, n, *now[n]) for n in moved])
            db.update("records", f"number, {_MEMBERSHIP}, pending", [(n, *each, 0) for n, each in now.items()])
        db.rows("DELETE FROM aliases WHERE alias IN ?", list(change.revived))
        chained = db.rows("SELECT alias, entity FROM aliases WHERE entity IN ?", list(aliases))
        db.replace("aliases", "alias, entity", [*((alias, aliases[old]) for alias, old in chained), *aliases.items()])

    def _log_as_resolved(self, memberships: dict[int, Membership]) -> None:
        """Add the confidences that the last resolve left out, so that undoing a decision can restore them."""
        db = self._db
        last = db.value("SELECT coalesce(max(number), 0) FROM turns WHERE cause NOT IN ('decision', 'undo')")
        later = set(db.column("SELECT record FROM ledger WHERE turn > ? AND record IN ?", last, list(memberships)))
        sql = f"INSERT INTO ledger (turn, record, {_MEMBERSHIP}) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        db.each(sql, [(last, number, *each) for number, each in memberships.items() if number not in later])

    def now(self, records: Iterable[int]) -> dict[int, Membership]:
        # With "entity IS NOT NULL", PostgreSQL reads the whole index of entities while its statistics call that empty.
        rows = self._db.rows(f"SELECT number, {_MEMBERSHIP} FROM records WHERE number IN ?", list(records))
        return {row[0]: Membership(*row[1:]) for row in rows if row[1] is not None}

    def revisions(self) -> list[tuple[int, int, Revision]]:
        """Give each revision after its own number and that of its write session, in order."""
        sql = "SELECT number, writer, cause, made_at, match_threshold, review_threshold, decision FROM turns"
        return [(row[0], row[1], Revision(*row[2:])) for row in sorted(self._db.rows(sql))]

    def tuning(self, revision: int) -> Any:
        """Give the refit that was in use at that revision."""
        return self._db.interned(self._db.value("SELECT tuning FROM turns WHERE number = ?", revision))

    def less_sure_than(self, confidence: float) -> list[int]:
        return self._db.column("SELECT number FROM records WHERE confidence < ?", confidence)

    def members(self, entity_ids: Iterable[str]) -> dict[int, Member]:
        rows = self._db.rows("SELECT number, entity, source, confidence FROM records WHERE entity IN ?", [*entity_ids])
        return {row[0]: Member(*row[1:]) for row in rows}

    def moves(self, revision: int) -> dict[int, Membership]:
        rows = self._db.rows(f"SELECT record, {_MEMBERSHIP} FROM ledger WHERE turn = ?", revision)
        return {row[0]: Membership(*row[1:]) for row in rows}

    def after(self, revision: int, records: Iterable[int] | None = None) -> dict[int, Membership]:
        """The memberships as they stood after a revision."""
        sql = f"SELECT record, {_MEMBERSHIP} FROM ledger WHERE turn <= ? {{}} ORDER BY turn"
        some = [] if records is None else [list(records)]
        rows = self._db.rows(sql.format("AND record IN ?" * len(some)), revision, *some)
        return {row[0]: Membership(*row[1:]) for row in rows}

    def names(self, records: Iterable[int]) -> dict[int, str]:
        return dict(self._db.rows("SELECT number, name FROM records WHERE number IN ?", list(records)))

    def current_id(self, entity_id: str) -> str:
        return str(self._db.value("SELECT entity FROM aliases WHERE alias = ?", entity_id) or entity_id)
