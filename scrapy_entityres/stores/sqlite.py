"""This module runs a store on a SQLite file that several processes share."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scrapy_entityres.errors import StoreError
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores import schema, sqlite_files
from scrapy_entityres.stores.codec import encode
from scrapy_entityres.stores.database import Access, Database, Rows

_WAIT_SECONDS = 30
_ROWS_A_STATEMENT = 100
# This is the first release with RETURNING.
_OLDEST_SQLITE = (3, 35)
_DIALECT = {"serial": "INTEGER PRIMARY KEY", "unique_serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
            "key": "INTEGER PRIMARY KEY", "by_key": "WITHOUT ROWID", "hashed": "",
            "allow_long_field_names": ""}  # fmt: skip
_NO_STORE = "{}: no such store. A crawl with ENTITYRES_STORE or `entityres resolve` makes one."
_ADVICE = {
    "SQLITE_BUSY": "another process has kept it locked for too long",
    "SQLITE_NOTADB": "it is not a SQLite database",
    "SQLITE_CORRUPT": "it is damaged; restore it from a backup",
    "SQLITE_FULL": "the disk is full",
    "SQLITE_IOERR": "it can't be read or written; the disk may be full or failing",
    "SQLITE_READONLY": "it is read-only, or its folder is",
    "SQLITE_CANTOPEN": "it can't be opened; check the path, and that neither the file nor its folder is read-only",
}


class SqliteDatabase(Database):
    """This connection migrates the file, waits for other processes, and takes the resolver's lock."""

    def __init__(self, path: Path, access: Access) -> None:
        self.path, self.name = path, str(path)
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(
                f"{path}: a store needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}. "
                "Use a newer Python, such as uv's or conda-forge's, or a PostgreSQL store."
            )
        self._is_resolving = False
        with self._errors(), ExitStack() as opened:
            exists = path.exists()
            if access != "create" and not exists:
                raise StoreError(_NO_STORE.format(path))
            if path.is_dir():
                raise StoreError(f"{path}: can't use the store: this is a folder. Name a file.")
            self.is_writable = not exists or sqlite_files.can_write(path)
            if access != "read" and not self.is_writable:
                raise StoreError(f"{path}: can't use the store: {_ADVICE['SQLITE_READONLY']}.")
            self.is_copy = access == "read" and not (self.is_writable and sqlite_files.is_own(path))
            if self.is_copy:
                path = Path(opened.enter_context(TemporaryDirectory(prefix="entityres-"))) / "store.db"
                sqlite_files.copy_for_reading(self.path, path)
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = opened.enter_context(closing(_connect(path, _WAIT_SECONDS)))
            self.rows("PRAGMA cache_size = -65536")
            self.version = self._version() if access == "read" else self._prepare()
            if not self.version:
                raise StoreError(_NO_STORE.format(self.path))
            self._opened = opened.pop_all()

    def close(self) -> None:
        with suppress(sqlite3.Error):
            if self._connection.total_changes:
                # Give back the room that the staged items took. If another process is writing, it will do that.
                self._connection.executescript("PRAGMA busy_timeout = 0; PRAGMA incremental_vacuum")
        self._opened.close()

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        if "IN ?" in sql:
            sql = sql.replace("IN ?", "IN (SELECT value FROM json_each(?))")
            parameters = tuple(encode(each) if isinstance(each, list) else each for each in parameters)
        with self._errors():
            while True:
                try:
                    return self._connection.execute(sql, parameters).fetchall()
                except sqlite3.OperationalError as error:
                    if not _is_busy(error):
                        raise
                    # Writing the entities of millions of records takes longer than the usual wait.
                    if self._is_resolving or self._connection.in_transaction or not self._another_is_resolving():
                        # A crawl must not wait that long again for each batch of items.
                        self._connection.execute("PRAGMA busy_timeout = 100")
                        raise

    def each(self, sql: str, rows: Rows) -> None:
        with self._errors():
            self._connection.executemany(sql, rows)

    def insert(self, table: str, columns: str, rows: Rows) -> None:
        self._add_rows(f"INSERT INTO {table}", columns, rows)

    def replace(self, table: str, columns: str, rows: Rows) -> None:
        self._add_rows(f"REPLACE INTO {table}", columns, rows)

    def update(self, table: str, columns: str, rows: Rows) -> None:
        key, *others = columns.split(", ")
        assignments = ", ".join(f"{name} = ?" for name in others)
        self.each(f"UPDATE {table} SET {assignments} WHERE {key} = ?", ((*row[1:], row[0]) for row in rows))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        # A plain BEGIN fails without waiting when it has to become a writer later.
        self.rows("BEGIN IMMEDIATE")
        try:
            yield
            self.rows("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._connection.rollback()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        self.rows("BEGIN")
        try:
            self.rows("SELECT 1 FROM state LIMIT 1")  # The first read fixes the moment.
            yield
        finally:
            self._connection.rollback()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Lock a second, empty database. SQLite's file locks are portable and die with their process."""
        with ExitStack() as held:
            with self._errors():
                lock = held.enter_context(closing(self._lock(1)))
                while not _attempt(lock, "BEGIN EXCLUSIVE"):
                    pass
            self._is_resolving = True
            try:
                yield
            finally:
                self._is_resolving = False

    def compact(self) -> None:
        self.rows("VACUUM")
        # The file shrinks at the next checkpoint, which must not wait for a reader.
        self.rows("PRAGMA busy_timeout = 0")
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        self.rows(f"PRAGMA busy_timeout = {int(_WAIT_SECONDS * 1000)}")

    def _add_rows(self, command: str, columns: str, rows: Rows) -> None:
        """One statement with many rows takes half the time of one statement for each."""
        marks = f"(?{', ?' * columns.count(',')})"
        with self._errors():
            for batch in batched(rows, _ROWS_A_STATEMENT):
                sql = f"{command} ({columns}) VALUES {', '.join([marks] * len(batch))}"
                self._connection.execute(sql, list(chain.from_iterable(batch)))

    def _lock(self, timeout: float) -> sqlite3.Connection:
        return _connect(sqlite_files.lock_file(self.path), timeout)

    def _another_is_resolving(self) -> bool:
        with closing(self._lock(0)) as lock:
            return not _attempt(lock, "BEGIN EXCLUSIVE")

    def _prepare(self) -> int:
        """Make the database ready for writing, and give its format."""
        current = self._version() == len(schema.MIGRATIONS)
        if not current:
            self.rows("PRAGMA auto_vacuum = INCREMENTAL")
        # The switch to WAL doesn't wait for a busy database by itself.
        deadline = time.monotonic() + _WAIT_SECONDS
        while not _attempt(self._connection, "PRAGMA journal_mode = WAL") and time.monotonic() < deadline:
            time.sleep(0.02)
        self.rows("PRAGMA synchronous = NORMAL")
        # A night changes most pages several times. With a longer log, each is copied to the file only once.
        self.rows("PRAGMA wal_autocheckpoint = 16384")
        if not current:
            with self.transaction():
                for statement in schema.statements(self._version(), _DIALECT):
                    self.rows(statement)
                self.rows(f"PRAGMA application_id = {schema.APPLICATION_ID}")
                self.rows(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")
        return len(schema.MIGRATIONS)

    def _version(self) -> int:
        [(owner, version, tables)] = self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if owner != schema.APPLICATION_ID and (owner or version or tables):
            raise StoreError(f"{self.path}: this database is not an entityres store. Name another file.")
        schema.check_version(self.name, version)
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
    return sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)


def _is_busy(error: sqlite3.Error) -> bool:
    return error.sqlite_errorname.startswith("SQLITE_BUSY")


def _attempt(connection: sqlite3.Connection, sql: str) -> bool:
    try:
        connection.execute(sql)
    except sqlite3.OperationalError as error:
        if not _is_busy(error):
            raise
        return False
    return True
