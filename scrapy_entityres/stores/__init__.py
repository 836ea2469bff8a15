"""This package keeps observations and entities: in memory, in SQLite or in PostgreSQL."""

import re
from pathlib import Path

from scrapy_entityres.errors import SettingError
from scrapy_entityres.runtime.postgres import is_postgres, redacted
from scrapy_entityres.stores.database import Access
from scrapy_entityres.stores.postgresql import PostgresDatabase
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.stores.sqlite import SqliteDatabase


def open_store(address: str, create: bool = True) -> SqlStore:
    """Open a store for writing, and bring it to the current format."""
    return _open(address, "create" if create else "write")


def read_store(address: str) -> SqlStore:
    """Open a store for reading, in whichever format it has. This needs no right to write, and changes nothing."""
    return _open(address, "read")


def _open(address: str, access: Access) -> SqlStore:
    if is_postgres(address):
        return SqlStore(PostgresDatabase(address, access))
    path = address.removeprefix("sqlite:///")
    if scheme := re.match(r"([\w+]+)://", path):
        # Only the scheme is shown, since the rest may hold a password.
        raise SettingError(
            f'ENTITYRES_STORE: "{scheme[1]}://" is not supported. Give a path, or postgresql://host/database.'
        )
    if "password=" in path or "dbname=" in path:
        raise SettingError("ENTITYRES_STORE: write a PostgreSQL address as postgresql://host/database.")
    return SqlStore(SqliteDatabase(Path(path).expanduser(), access))


def absolute_address(address: str) -> str:
    """Give a store's address as a command in any folder would name it, without a password."""
    return redacted(address) if is_postgres(address) else str(Path(address.removeprefix("sqlite:///")).absolute())
