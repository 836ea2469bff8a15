"""The first release stored any `seen_at`. This module replaces those that lie in the future, which spoil all others."""

from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.repeats import clear_digests


def has_impossible_times(db: Database, latest: str) -> bool:
    return bool(db.rows("SELECT 1 FROM coverage WHERE newest > ? LIMIT 1", latest))


def mend_impossible_times(db: Database, latest: str) -> int:
    """Give each time after `latest` the newest possible one of its run, or else the run's own. Count the records."""
    with db.transaction():
        records = db.column("SELECT DISTINCT record FROM observations WHERE last_seen > ?", latest)
        runs = db.column("SELECT DISTINCT run FROM coverage JOIN writers ON number = writer WHERE newest > ?", latest)
        for run in sorted(runs):
            time = _newest_possible(db, run, latest)
            for table, column, run_column in (
                ("observations", "first_seen", "first_run"),
                ("observations", "last_seen", "last_run"),
                ("verdicts", "oldest", "run"),
                ("verdicts", "newest", "run"),
            ):
                db.rows(f"UPDATE {table} SET {column} = ? WHERE {column} > ? AND {run_column} = ?", time, latest, run)
            for column in ("oldest", "newest"):
                of_run = "writer IN (SELECT number FROM writers WHERE run = ?)"
                db.rows(f"UPDATE coverage SET {column} = ? WHERE {column} > ? AND {of_run}", time, latest, run)
        # A later run may have extended an observation without moving its time.
        db.rows("UPDATE observations SET last_seen = first_seen WHERE last_seen > ?", latest)
        for record in records:
            _find_latest_crawl(db, record)
        clear_digests(db, records)
    return len(records)


def _newest_possible(db: Database, run: int, latest: str) -> str:
    times = [
        db.value(f"SELECT max({column}) FROM {table} WHERE {run_column} = ? AND {column} <= ?", run, latest)
        for table, column, run_column in (
            ("observations", "first_seen", "first_run"),
            ("observations", "last_seen", "last_run"),
        )
    ]
    started = db.value("SELECT min(started_at) FROM writers WHERE run = ?", run)
    return str(max(filter(None, times), default=started))


def _find_latest_crawl(db: Database, record: int) -> None:
    """What came after the impossible time was kept as history, and may be the record's latest crawl after all."""
    sql = "SELECT number FROM observations WHERE record = ? ORDER BY last_seen DESC, last_run DESC, number DESC LIMIT 1"
    db.rows("UPDATE observations SET place = NULL WHERE record = ?", record)
    db.rows("UPDATE observations SET place = 0 WHERE number = ?", db.value(sql, record))
    db.rows("UPDATE records SET pending = 1 WHERE number = ?", record)
