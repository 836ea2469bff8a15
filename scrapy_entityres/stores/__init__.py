"""Where observations and entities are kept."""

from __future__ import annotations

import re
from pathlib import Path

from scrapy_entityres.errors import SettingError
from scrapy_entityres.stores.base import Store
from scrapy_entityres.stores.memory import MemoryStore
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.stores.sqlite import SqliteDatabase


def open_store(address: str | None) -> Store:
    return MemoryStore() if address is None else open_lasting(address)


def open_lasting(address: str, create: bool = True) -> SqlStore:
    path = address.removeprefix("sqlite:///")
    if scheme := re.match(r"([\w+]+)://", path):
        # Only the scheme is shown, since the rest may hold a password.
        raise SettingError(f'ENTITYRES_STORE: "{scheme[1]}://" is not supported. Give a path, or sqlite:///path.')
    return SqlStore(SqliteDatabase(Path(path).expanduser(), create))
