"""This module keeps a language model's verdicts in a SQL table."""

from collections.abc import Collection, Iterable
from typing import Any

from scrapy_entityres.records.journal import Judgement, WriteSession
from scrapy_entityres.stores import schema
from scrapy_entityres.stores.database import Database

_COLUMNS = "left_record, right_record, digests, model, verdict, reason, made_at, truth, own_score"


class SqlJudgements:
    """It adds judgements and reads them. A rollback withdraws some, and only forgetting a record deletes any."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._has_table = "judgements" in schema.tables(db.version)

    def add(self, session: WriteSession, judgement: Judgement) -> None:
        """When this returns, the judgement survives the death of the process."""
        db = self._db
        db.atomically(lambda: db.insert("judgements", f"writer, {_COLUMNS}", [(session.number, *judgement)]))

    def standing(self, records: Iterable[int] | None = None) -> list[Judgement]:
        if records is None:
            return self._standing("1 = 1")
        numbers = set(records)
        return [each for each in self._standing("left_record IN ?", list(numbers)) if each.right in numbers]

    def of_trials(self) -> list[Judgement]:
        return self._standing("truth IS NOT NULL")

    def summary(self) -> list[int]:
        sql = "SELECT count(*), coalesce(max(number), 0) FROM judgements WHERE withdrawn_by IS NULL"
        return list(map(int, *self._rows(sql))) if self._has_table else [0, 0]

    def log(self) -> list[tuple[int, Judgement, int | None]]:
        """Give every judgement between the numbers of the sessions that made it and that withdrew it."""
        rows = self._rows(f"SELECT writer, {_COLUMNS}, withdrawn_by FROM judgements ORDER BY number")
        return [(row[0], Judgement(*row[1:-1]), row[-1]) for row in rows]

    def roll_back(self, session: WriteSession, sessions: Collection[int]) -> None:
        """Let the judgements stand that stood after these sessions, and no others."""
        changes: list[tuple[int, int | None]] = []
        for number, made_by, withdrawn_by in self._rows("SELECT number, writer, withdrawn_by FROM judgements"):
            stood = made_by in sessions and withdrawn_by not in sessions
            if stood != (withdrawn_by is None):
                changes.append((number, None if stood else session.number))
        with self._db.transaction():
            self._db.update("judgements", "number, withdrawn_by", changes)

    def _standing(self, condition: str, *parameters: Any) -> list[Judgement]:
        sql = f"SELECT {_COLUMNS} FROM judgements WHERE withdrawn_by IS NULL AND {condition} ORDER BY number"
        return list(map(Judgement._make, self._rows(sql, *parameters)))

    def _rows(self, sql: str, *parameters: Any) -> list[Any]:
        return self._db.rows(sql, *parameters) if self._has_table else []
