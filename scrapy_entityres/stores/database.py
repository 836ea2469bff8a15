"""A SQLite file that several processes share: opening, migrating, transactions and the resolver's lock."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from scrapy_entityres.errors import StoreError
from scrapy_entityres.stores import schema

# Long enough for another process to write the entities of a few million records.
_WAIT_SECONDS = 120
_ADVICE = {
    "SQLITE_BUSY": "another process has kept it locked for too long",
    "SQLITE_NOTADB": "it is not a SQLite database",
    "SQLITE_CORRUPT": "it is damaged; restore it from a backup",
    "SQLITE_FULL": "the disk is full",
    "SQLITE_READONLY": "it is read-only",
    "SQLITE_CANTOPEN": "it can't be opened; check the path and its permissions",
}


class Database:
    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        if not create and not path.exists():
            raise StoreError(f"{path}: no such store. A crawl with ENTITYRES_STORE or `entityres resolve` makes one.")
        with self._errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = _connect(path, _WAIT_SECONDS)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        self._connection.close()

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._errors():
            return self._connection.execute(sql, parameters).fetchall()

    def each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._errors():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        # A plain BEGIN fails without waiting when it has to become a writer later.
        self.rows("BEGIN IMMEDIATE")
        try:
            yield
            self.rows("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._connection.rollback()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Lock a second, empty database. SQLite's file locks are portable and die with their process."""
        real = self.path.resolve()
        with self._errors(), closing(_connect(real.with_name(real.name + "-lock"), 1)) as lock:
            while not _attempt(lock, "BEGIN EXCLUSIVE"):
                pass
            yield

    def _prepare(self) -> None:
        current = self._version() == len(schema.MIGRATIONS)
        # The switch to WAL doesn't wait for a busy database by itself.
        deadline = time.monotonic() + _WAIT_SECONDS
        while not _attempt(self._connection, "PRAGMA journal_mode = WAL") and time.monotonic() < deadline:
            time.sleep(0.02)
        self.rows("PRAGMA synchronous = NORMAL")
        self.rows("PRAGMA cache_size = -65536")
        if current:
            return
        with self.transaction():
            for step in schema.MIGRATIONS[self._version() :]:
                for statement in _statements(step):
                    self.rows(statement)
            self.rows(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            self.rows(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")

    def _version(self) -> int:
        [(owner, version, tables)] = self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if owner != schema.APPLICATION_ID and (owner or version or tables):
            raise StoreError(f"{self.path}: this database is not an entityres store. Name another file.")
        if version > len(schema.MIGRATIONS):
            raise StoreError(
                f"{self.path}: a newer release wrote this store (format {version}). Upgrade scrapy-entityres."
            )
        return int(version)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            raise StoreError(f"{self.path}: can't use the store: {_ADVICE.get(name, error)}.") from error
        except OSError as error:
            raise StoreError(f"{self.path}: can't use the store: {error.strerror}.") from error


def _connect(path: Path, timeout: float) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout, isolation_level=None, check_same_thread=False)


def _attempt(connection: sqlite3.Connection, sql: str) -> bool:
    try:
        connection.execute(sql)
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise
        return False
    return True


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first, and a migration must be whole or absent."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
