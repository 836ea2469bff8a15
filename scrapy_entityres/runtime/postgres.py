"""This module connects to PostgreSQL, and keeps passwords out of its error messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from scrapy_entityres.errors import MissingExtra, StoreError

_PASSWORD = re.compile(r"(://[^:/@\s]{0,200}:)(.{1,2000})(@)|(password=)([^&\s]+)", re.IGNORECASE)
_PATIENCE = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}


def is_postgres(address: str) -> bool:
    return address.startswith(("postgresql://", "postgres://"))


def redacted(text: str) -> str:
    return _PASSWORD.sub(lambda match: f"{match[1] or match[4]}***{match[3] or ''}", text)


def driver() -> Any:
    try:
        import psycopg
    except ImportError:
        raise MissingExtra("PostgreSQL", "postgres") from None
    return psycopg


def connect(address: str) -> Any:
    """Connect in autocommit mode. A failure raises the driver's own error, which may hold the password."""
    psycopg = driver()
    given = psycopg.conninfo.conninfo_to_dict(address)
    return psycopg.connect(autocommit=True, **_PATIENCE | given | {"client_encoding": "utf8"})


def explained(address: str, error: Exception) -> StoreError:
    message = " ".join(str(error).split())
    for match in _PASSWORD.finditer(address):
        secret = match[2] or match[5]
        # A password with an unescaped sign is cut there, and its pieces are quoted as a host or a port.
        pieces = {secret, unquote(secret), *(each for each in re.split(r"[@/:?#%&\s]", secret) if len(each) > 2)}
        for piece in sorted(pieces, key=len, reverse=True):
            message = message.replace(piece, "***")
    return StoreError(f"{redacted(address)}: {message}")


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        with connect(address) as connection:
            yield connection
    except driver().Error as error:
        raise explained(address, error) from None
