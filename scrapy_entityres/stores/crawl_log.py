"""This module keeps how each spider or file fared, and how many offers each crawl brought."""

from collections.abc import Collection

from scrapy_entityres.records.journal import CrawlSize, InputReport
from scrapy_entityres.stores.codec import decode, encode
from scrapy_entityres.stores.database import Database

_LOST = InputReport("", faults=["`entityres forget` removed some of its items"], has_ended=True)


class CrawlLog:
    """A crawl log reads and writes these facts. A store of an earlier format has none of them."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._has_tables = db.version > 2

    def note(self, session: int, report: InputReport) -> None:
        """Save a report, in place of the session's earlier one for the same input."""
        sql = "INSERT INTO inputs VALUES (?, ?, ?) ON CONFLICT (writer, name) DO UPDATE SET report = excluded.report"
        self._db.atomically(lambda: self._db.rows(sql, session, report.name, encode(list(report[1:]))))

    def reports(self, run: int | None = None) -> list[tuple[int, InputReport]]:
        """Give the reports of one run or of all, each after the number of its session."""
        sql = """SELECT writer, name, report FROM inputs JOIN writers ON number = writer
                 WHERE run = coalesce(?, run) ORDER BY writer, name"""
        rows = self._db.rows(sql, run) if self._has_tables else []
        return [(session, InputReport(name, *decode(text))) for session, name, text in rows]

    def note_loss(self, session: int) -> None:
        """Note that items of a session were removed while it was under way. The report has no name."""
        self.note(session, _LOST)

    def has_loss(self, session: int) -> bool:
        return bool(self._db.rows("SELECT 1 FROM inputs WHERE writer = ? AND name = ''", session))

    def clear_loss(self, session: int) -> None:
        self._db.rows("DELETE FROM inputs WHERE writer = ? AND name = ''", session)

    def count(self, run: int) -> None:
        """Count and save what a run has brought, by source. Of an old feed, only what is still the latest counts."""
        sql = """SELECT source, count(*), sum(is_new), sum(is_changed) - sum(is_new) FROM (
                     SELECT source, CASE WHEN r.first_run = last_run THEN 1 ELSE 0 END AS is_new,
                            CASE WHEN max(o.first_run) = last_run THEN 1 ELSE 0 END AS is_changed
                     FROM observations o JOIN records r ON r.number = o.record
                     WHERE place IS NOT NULL AND last_run = ? GROUP BY r.number, last_run
                 ) seen GROUP BY source"""
        save = """INSERT INTO crawl_sizes VALUES (?, ?, ?, ?, ?) ON CONFLICT (run, source) DO UPDATE
                  SET offers = excluded.offers, new = excluded.new, changed = excluded.changed"""
        rows = [(run, source, *map(int, counts)) for source, *counts in self._db.rows(sql, run)]
        with self._db.transaction():
            self._db.each(save, rows)

    def sizes(self, runs: Collection[int]) -> dict[tuple[int, str], CrawlSize]:
        """Give the sizes of these runs' crawls, by run and source."""
        sql = "SELECT run, source, offers, new, changed FROM crawl_sizes WHERE run IN ?"
        rows = self._db.rows(sql, list(runs)) if self._has_tables else []
        return {(run, source): CrawlSize(*counts) for run, source, *counts in rows}
