"""This module defines the SQL schema, as the steps that lead from an empty database to the current version."""

from scrapy_entityres.errors import StoreError

APPLICATION_ID = 0x456E5265

# Step `n` leads to version `n + 1`. A released step never changes: a later one mends it.
# The words in braces are each database's own. Some stored names differ from the code's: writers are write sessions,
# arrivals are staged items, a handle is a base id, turns are revisions, doubts are review pairs, and lessons are corpus
# statistics.
MIGRATIONS: list[str] = [
    """
    -- The truth. Rows are added, and at most extended by a later sighting or an ending.
    CREATE TABLE texts (number {serial}, digest BIGINT NOT NULL UNIQUE, text TEXT NOT NULL);
    CREATE TABLE runs (number {serial}, name TEXT UNIQUE);
    CREATE TABLE writers (
        number {serial}, run BIGINT NOT NULL, settings BIGINT NOT NULL, started_at TEXT NOT NULL,
        complete INTEGER NOT NULL, judged INTEGER NOT NULL DEFAULT 0, outcome TEXT, ended_at TEXT
    );
    CREATE TABLE arrivals (
        number {unique_serial}, source TEXT NOT NULL, handle TEXT NOT NULL, handle_kind TEXT NOT NULL,
        writer BIGINT NOT NULL, run BIGINT NOT NULL, layout BIGINT NOT NULL, seen_at TEXT NOT NULL, fields TEXT NOT NULL
    );
    CREATE TABLE observations (
        number {serial}, record BIGINT NOT NULL, layout BIGINT NOT NULL,
        first_run BIGINT NOT NULL, first_seen TEXT NOT NULL, last_run BIGINT NOT NULL, last_seen TEXT NOT NULL,
        place INTEGER,  -- among the observations of the record's latest crawl, and null for history
        fields TEXT NOT NULL
    );
    CREATE INDEX observations_by_record ON observations (record);
    CREATE TABLE coverage (
        writer BIGINT, source TEXT, oldest TEXT NOT NULL, newest TEXT NOT NULL, PRIMARY KEY (writer, source)
    ) {by_key};
    CREATE TABLE verdicts (
        run BIGINT, source TEXT, oldest TEXT NOT NULL, newest TEXT NOT NULL,
        refusal TEXT,  -- why a run that was said to be complete delisted nothing
        PRIMARY KEY (run, source)
    ) {by_key};
    CREATE TABLE decisions (
        number {serial}, writer BIGINT NOT NULL, made_at TEXT NOT NULL, verdict TEXT NOT NULL,
        left_name TEXT NOT NULL, right_name TEXT NOT NULL, takes_back BIGINT
    );
    CREATE TABLE turns (
        number {serial}, writer BIGINT NOT NULL, cause TEXT NOT NULL, made_at TEXT NOT NULL,
        match_threshold DOUBLE PRECISION NOT NULL, review_threshold DOUBLE PRECISION NOT NULL, decision BIGINT,
        tuning BIGINT NOT NULL
    );
    CREATE TABLE ledger (
        turn BIGINT, record BIGINT, entity TEXT NOT NULL, matched_by TEXT, confidence DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (turn, record)
    ) {by_key};

    -- Names, and the present state of the ledger.
    CREATE TABLE records (
        number {key}, name TEXT NOT NULL, source TEXT NOT NULL, first_run BIGINT NOT NULL, pending INTEGER NOT NULL,
        entity TEXT, matched_by TEXT, confidence DOUBLE PRECISION
    );
    CREATE INDEX records_by_name ON records {hashed} (name);
    CREATE INDEX records_by_entity ON records (entity) WHERE entity IS NOT NULL;
    CREATE INDEX pending_records ON records (number) WHERE pending = 1;
    CREATE TABLE aliases (alias TEXT PRIMARY KEY, entity TEXT NOT NULL) {by_key};
    CREATE INDEX aliases_by_entity ON aliases (entity);
    CREATE TABLE touched (writer BIGINT, record BIGINT, PRIMARY KEY (writer, record)) {by_key};

    -- Derived.
    CREATE TABLE field_names (number {serial}, name TEXT NOT NULL UNIQUE);
    CREATE TABLE keys (key {key}, total BIGINT NOT NULL, records TEXT NOT NULL);
    CREATE TABLE words (key {key}, lessons TEXT NOT NULL);
    CREATE TABLE doubts (pair {key}, score DOUBLE PRECISION NOT NULL);
    CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL) {by_key};
    """,
    # From this format on, `observations.fields` may hold only the differences from an earlier observation's.
    """
    CREATE TABLE former_names (
        number {serial}, name TEXT NOT NULL, record BIGINT NOT NULL, run BIGINT NOT NULL,
        replaced_at TEXT  -- when another product took the name, and null if the record itself moved on
    );
    CREATE INDEX former_names_by_name ON former_names {hashed} (name);
    CREATE INDEX replaced_records ON former_names (record) WHERE replaced_at IS NOT NULL;
    {allow_long_field_names};
    """,
    """
    CREATE TABLE judgements (
        number {unique_serial}, writer BIGINT NOT NULL, left_record BIGINT NOT NULL, right_record BIGINT NOT NULL,
        digests TEXT NOT NULL, model TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT NOT NULL, made_at TEXT NOT NULL,
        truth TEXT, own_score DOUBLE PRECISION,
        withdrawn_by BIGINT  -- the writer whose rollback took it back
    );
    CREATE INDEX judgements_by_record ON judgements (left_record);
    CREATE INDEX trial_judgements ON judgements (number) WHERE truth IS NOT NULL;
    -- The large values of an item that its variants' fields refer to.
    CREATE TABLE shared_values (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
    -- How each spider or file of a write session fared, even if it brought nothing.
    CREATE TABLE inputs (writer BIGINT, name TEXT, report TEXT NOT NULL, PRIMARY KEY (writer, name));
    -- Derived. A later crawl extends the observations of unchanged offers, and so hides what an earlier one missed.
    CREATE TABLE crawl_sizes (
        run BIGINT, source TEXT, offers BIGINT NOT NULL, new BIGINT NOT NULL, changed BIGINT NOT NULL,
        PRIMARY KEY (run, source)
    ) {by_key};
    -- With these, a question about today or about recent nights reads no older history.
    CREATE INDEX latest_observations ON observations (record, place) WHERE place IS NOT NULL;
    CREATE INDEX past_observations ON observations (record, last_run) WHERE place IS NULL;
    -- Derived. An item is unchanged if it has its record's digest, which is that of the only latest observation.
    ALTER TABLE arrivals ADD COLUMN digest BIGINT;
    ALTER TABLE records ADD COLUMN digest BIGINT;
    """,
]

# The current tables. Each starts with the column that is its key, or with the two.
TABLES = {
    "texts": "number, digest, text",
    "runs": "number, name",
    "writers": "number, run, settings, started_at, complete, judged, outcome, ended_at",
    "arrivals": "number, source, handle, handle_kind, writer, run, layout, seen_at, fields, digest",
    "observations": "number, record, layout, first_run, first_seen, last_run, last_seen, place, fields",
    "coverage": "writer, source, oldest, newest",
    "verdicts": "run, source, oldest, newest, refusal",
    "decisions": "number, writer, made_at, verdict, left_name, right_name, takes_back",
    "turns": "number, writer, cause, made_at, match_threshold, review_threshold, decision, tuning",
    "ledger": "turn, record, entity, matched_by, confidence",
    "records": "number, name, source, first_run, pending, entity, matched_by, confidence, digest",
    "aliases": "alias, entity",
    "touched": "writer, record",
    "field_names": "number, name",
    "keys": "key, total, records",
    "words": "key, lessons",
    "doubts": "pair, score",
    "state": "name, value",
    "former_names": "number, name, record, run, replaced_at",
    "judgements": "number, writer, left_record, right_record, digests, model, verdict, reason, made_at, truth, "
    "own_score, withdrawn_by",
    "shared_values": "digest, text",
    "inputs": "writer, name, report",
    "crawl_sizes": "run, source, offers, new, changed",
}
# The first format that has each table, if that is not the first of all.
_SINCE = {"former_names": 2, "judgements": 3, "shared_values": 3, "inputs": 3, "crawl_sizes": 3}
# The first format in which each of these tables has its last column.
_LAST_COLUMN_SINCE = {"arrivals": 3, "records": 3}
KEYED_BY_TWO = ("coverage", "verdicts", "ledger", "touched", "inputs", "crawl_sizes")


def tables(version: int) -> dict[str, str]:
    """Give the tables of a store of that format, with their columns."""
    return {
        name: columns if version >= _LAST_COLUMN_SINCE.get(name, 1) else columns.rpartition(", ")[0]
        for name, columns in TABLES.items()
        if version >= _SINCE.get(name, 1)
    }


def check_version(name: str, version: int) -> None:
    if version > len(MIGRATIONS):
        raise StoreError(f"{name}: a newer release wrote this store (format {version}). Upgrade scrapy-entityres.")


def statements(version: int, dialect: dict[str, str]) -> list[str]:
    """What brings a database of that version up to date."""
    return [each for step in MIGRATIONS[version:] for each in step.format_map(dialect).split(";\n") if each.strip()]
