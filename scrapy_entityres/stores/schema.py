"""The SQLite schema, as the steps that lead from an empty file to the current version."""

from __future__ import annotations

APPLICATION_ID = 0x456E5265

# Step `n` leads to version `n + 1`. A released step never changes: a later one mends it.
MIGRATIONS: list[str] = [
    """
    -- The truth. Rows are added, and at most extended by a later sighting or an ending.
    CREATE TABLE runs (number INTEGER PRIMARY KEY, name TEXT UNIQUE);
    CREATE TABLE writers (
        number INTEGER PRIMARY KEY, run INTEGER NOT NULL, settings TEXT NOT NULL, started_at TEXT NOT NULL,
        ended_at TEXT, outcome TEXT, sources TEXT
    );
    CREATE TABLE layouts (number INTEGER PRIMARY KEY, layout TEXT NOT NULL UNIQUE);
    CREATE TABLE arrivals (
        number INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, handle TEXT NOT NULL,
        handle_kind TEXT NOT NULL, writer INTEGER NOT NULL, run INTEGER NOT NULL, layout INTEGER NOT NULL,
        seen_at TEXT NOT NULL, fields TEXT NOT NULL
    );
    CREATE TABLE observations (
        number INTEGER PRIMARY KEY, record INTEGER NOT NULL, layout INTEGER NOT NULL,
        first_run INTEGER NOT NULL, first_seen TEXT NOT NULL, last_run INTEGER NOT NULL, last_seen TEXT NOT NULL,
        place INTEGER,  -- among the observations of the record's latest crawl; null for history
        fields TEXT NOT NULL
    );
    CREATE INDEX observations_by_record ON observations (record);
    CREATE TABLE decisions (
        number INTEGER PRIMARY KEY, made_at TEXT NOT NULL, verdict TEXT NOT NULL,
        left_name TEXT NOT NULL, right_name TEXT NOT NULL, takes_back INTEGER
    );
    CREATE TABLE ledger (
        number INTEGER PRIMARY KEY, writer INTEGER NOT NULL, record INTEGER NOT NULL, entity TEXT NOT NULL,
        matched_by TEXT, confidence REAL NOT NULL
    );

    -- Names, and the present state of the ledger.
    CREATE TABLE records (
        number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, source TEXT NOT NULL, pending INTEGER NOT NULL,
        entity TEXT, matched_by TEXT, confidence REAL
    );
    CREATE INDEX records_by_entity ON records (entity) WHERE entity IS NOT NULL;
    CREATE INDEX pending_records ON records (number) WHERE pending;
    CREATE TABLE aliases (alias TEXT PRIMARY KEY, entity TEXT NOT NULL) WITHOUT ROWID;
    CREATE INDEX aliases_by_entity ON aliases (entity);
    CREATE TABLE touched (writer INTEGER, record INTEGER, PRIMARY KEY (writer, record)) WITHOUT ROWID;

    -- Derived.
    CREATE TABLE field_names (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE keys (key INTEGER PRIMARY KEY, total INTEGER NOT NULL, records TEXT NOT NULL);
    CREATE TABLE words (word TEXT PRIMARY KEY, lessons TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE doubts (
        left_record INTEGER, right_record INTEGER, score REAL NOT NULL, PRIMARY KEY (left_record, right_record)
    ) WITHOUT ROWID;
    CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    """,
]
