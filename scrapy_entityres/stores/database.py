"""This module says what the SQL store asks of a database."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol, TypeVar

from scrapy_entityres.stores.codec import decode, encode
from scrapy_entityres.text.fingerprints.digests import key_number

T = TypeVar("T")
Rows = Iterable[Sequence[Any]]
Access = Literal["create", "write", "read"]


class Database(Protocol):
    """A database runs statements in which `?` stands for a parameter, and `IN ?` takes a list."""

    name: str
    """The address, without any password."""
    version: int
    """The store's format. It is an earlier one only if the store was opened for reading."""
    is_writable: bool
    """Whether this user could open the store for writing."""
    is_copy: bool = False
    """Whether the connection is to a private copy, whose changes reach nobody else."""

    def close(self) -> None: ...

    def rows(self, sql: str, *parameters: Any) -> list[Any]: ...

    def each(self, sql: str, rows: Rows) -> None: ...

    def insert(self, table: str, columns: str, rows: Rows) -> None: ...

    def replace(self, table: str, columns: str, rows: Rows) -> None:
        """Insert rows, or overwrite those with the same first column."""

    def update(self, table: str, columns: str, rows: Rows) -> None:
        """Set the other columns of the rows that have this first column."""

    def transaction(self) -> AbstractContextManager[object]:
        """An inner transaction is a part of the outer one."""

    def exclusive(self) -> AbstractContextManager[object]: ...

    def snapshot(self) -> AbstractContextManager[object]:
        """Read as of one moment, without keeping writers out."""

    def compact(self) -> None:
        """Give the space of deleted rows back to the file system."""

    def lock_table(self, table: str) -> None:
        """Keep other writers out of a table until the transaction ends, if a transaction doesn't do that by itself."""
        return

    def renumber(self, table: str) -> None:
        """Make the table's next number follow those of rows that were inserted with theirs."""
        return

    def persist(self, work: Callable[[], T]) -> T:
        return work()

    def atomically(self, work: Callable[[], T]) -> T:
        """One transaction of work that is safe to repeat."""

        def attempt() -> T:
            with self.transaction():
                return work()

        return self.persist(attempt)

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [value for (value,) in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def intern(self, value: Any) -> int:
        """The number of a value that many rows share, such as a run's settings."""
        text = encode(value)
        self.rows("INSERT INTO texts (digest, text) VALUES (?, ?) ON CONFLICT DO NOTHING", key_number(text), text)
        return int(self.value("SELECT number FROM texts WHERE digest = ?", key_number(text)))

    def interned(self, number: int) -> Any:
        return decode(self.value("SELECT text FROM texts WHERE number = ?", number))
