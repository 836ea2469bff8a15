"""This module keeps runs, what each one covered, and people's decisions in SQL tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from scrapy_entityres.records.journal import Coverage, Decision, WriteSession
from scrapy_entityres.stores.database import Database

_COVERAGE = """
    SELECT run, source, min(oldest), max(newest) FROM coverage JOIN writers ON number = writer
    {} ORDER BY run, source
"""


class SessionRow(NamedTuple):
    """This is a write session with its run's name, its outcome and the number of its settings."""

    session: int
    run: int
    name: str | None
    started_at: str
    outcome: str | None
    settings: int


class SqlJournal:
    """This is the journal of a SQL store. It also records which runs were complete, and undone decisions."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def open_session(
        self, run_name: str | None, settings: Mapping[str, Any], started_at: str, complete: bool
    ) -> WriteSession:
        db = self._db

        def add() -> WriteSession:
            find = "SELECT number FROM runs WHERE name = ?"
            create = "INSERT INTO runs (name) VALUES (?) ON CONFLICT DO NOTHING RETURNING number"
            run = db.value(find, run_name) or db.value(create, run_name) or db.value(find, run_name)
            sql = "INSERT INTO writers (run, settings, started_at, complete) VALUES (?, ?, ?, ?) RETURNING number"
            return WriteSession(db.value(sql, run, db.intern(settings), started_at, int(complete)), run, started_at)

        return db.atomically(add)

    def session(self, number: int) -> WriteSession | None:
        rows = self._db.rows("SELECT number, run, started_at FROM writers WHERE number = ?", number)
        return WriteSession(*rows[0]) if rows else None

    def set_outcome(self, session: WriteSession, outcome: str | None) -> None:
        self._db.rows("UPDATE writers SET outcome = ? WHERE number = ?", outcome, session.number)

    def close_session(self, session: WriteSession, ended_at: str) -> None:
        self._db.rows("UPDATE writers SET ended_at = ? WHERE number = ?", ended_at, session.number)
        self._db.rows("DELETE FROM touched WHERE writer IN (SELECT number FROM writers WHERE ended_at IS NOT NULL)")

    def sessions(self, run: int | None = None) -> list[SessionRow]:
        sql = """SELECT w.number, run, name, started_at, outcome, settings
                 FROM writers w JOIN runs r ON r.number = run WHERE run = coalesce(?, run) ORDER BY w.number"""
        return list(map(SessionRow._make, self._db.rows(sql, run)))

    def are_finished(self, runs: Iterable[int]) -> bool:
        return all(session.outcome == "finished" for run in runs for session in self.sessions(run))

    def settings(self) -> list[dict[str, Any]]:
        numbers = self._db.column("SELECT settings FROM writers GROUP BY settings ORDER BY max(number)")
        return list(map(self._db.interned, numbers))

    def cover(self, sightings: Iterable[tuple[int, str, str]]) -> None:
        """Note what was seen. Each sighting is a session's number, a source and a time."""
        times: dict[tuple[int, str], list[str]] = {}
        for session, source, time in sightings:
            times.setdefault((session, source), []).append(time)
        self.extend_coverage([(*key, min(each), max(each)) for key, each in times.items()])

    def extend_coverage(self, spans: Sequence[Sequence[Any]]) -> None:
        """Each span is a session's number, a source, and the oldest and the newest time of some of its items."""
        self._db.each(
            """INSERT INTO coverage VALUES (?, ?, ?, ?) ON CONFLICT (writer, source) DO UPDATE SET
               oldest = CASE WHEN excluded.oldest < coverage.oldest THEN excluded.oldest ELSE coverage.oldest END,
               newest = CASE WHEN excluded.newest > coverage.newest THEN excluded.newest ELSE coverage.newest END""",
            spans,
        )

    def coverage(self) -> list[Coverage]:
        return list(map(Coverage._make, self._db.rows(_COVERAGE.format("GROUP BY run, source"))))

    def has_covered(self, run: int) -> bool:
        return bool(self._db.rows("SELECT 1 FROM coverage JOIN writers ON number = writer WHERE run = ? LIMIT 1", run))

    def sources_by_session(self) -> list[tuple[int, str]]:
        return self._db.rows("SELECT writer, source FROM coverage")

    def unjudged_runs(self, unfinished: Sequence[int] = ()) -> list[int]:
        """The runs said to be complete in which a session has ended since they were last judged, or that are given."""
        sql = """SELECT DISTINCT run FROM writers WHERE judged = 0 AND (outcome != 'paused' OR run IN ?)
                 AND run IN (SELECT run FROM writers WHERE complete = 1) ORDER BY run"""
        return self._db.column(sql, list(unfinished))

    def claims(self, run: int) -> list[Coverage]:
        """The sources that a run is said to have listed whole."""
        sql = _COVERAGE.format("WHERE run = ? GROUP BY run, source HAVING max(complete) = 1")
        return list(map(Coverage._make, self._db.rows(sql, run)))

    def judge(self, run: int, sessions: Sequence[SessionRow], refusals: Mapping[Coverage, str | None]) -> None:
        db = self._db
        with db.transaction():
            db.rows("DELETE FROM verdicts WHERE run = ?", run)
            db.insert("verdicts", "run, source, oldest, newest, refusal", [(*c, why) for c, why in refusals.items()])
            ended = [session.session for session in sessions if session.outcome not in (None, "paused")]
            db.rows("UPDATE writers SET judged = 1 WHERE number IN ?", ended)

    def complete_crawls(self) -> list[Coverage]:
        rows = self._db.rows("SELECT run, source, oldest, newest FROM verdicts WHERE refusal IS NULL")
        return list(map(Coverage._make, rows))

    def refusals(self) -> dict[tuple[int, str], str]:
        rows = self._db.rows("SELECT run, source, refusal FROM verdicts WHERE refusal IS NOT NULL")
        return {(run, source): refusal for run, source, refusal in rows}

    def decisions(self) -> list[Decision]:
        sql = """SELECT verdict, left_name, right_name, made_at, number FROM decisions WHERE takes_back IS NULL
                 AND number NOT IN (SELECT takes_back FROM decisions WHERE takes_back IS NOT NULL) ORDER BY number"""
        return list(map(Decision._make, self._db.rows(sql)))

    def decide(self, session: WriteSession, decisions: Sequence[Decision]) -> None:
        with self._db.transaction():
            rows = [(session.number, *decision[:4]) for decision in decisions]
            self._db.insert("decisions", "writer, verdict, left_name, right_name, made_at", rows)

    def take_back(self, session: WriteSession, decision: Decision, made_at: str) -> None:
        row = (session.number, *decision[:3], made_at, decision.number)
        self._db.insert("decisions", "writer, verdict, left_name, right_name, made_at, takes_back", [row])

    def decision_log(self) -> list[tuple[int, Decision, bool]]:
        """Every decision after the number of its session, and whether it takes an earlier one back."""
        sql = (
            "SELECT writer, verdict, left_name, right_name, made_at, number, takes_back FROM decisions ORDER BY number"
        )
        return [(row[0], Decision(*row[1:6]), row[6] is not None) for row in self._db.rows(sql)]
