"""This module keeps in SQL the large values that the variants of an item share."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from scrapy_entityres.config.roles import SHARED
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH
from scrapy_entityres.stores.codec import encode
from scrapy_entityres.stores.database import Database

_DIGEST = re.compile(r'(?<=")[0-9a-f]{32}(?=")')


class SharedTable:
    """This holds each value's text under its digest."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, values: Mapping[str, Any]) -> None:
        """Add values, within the transaction that adds the items which refer to them."""
        if values:
            rows = [(key, encode(values[key])) for key in sorted(values)]
            self._db.each("INSERT INTO shared_values (digest, text) VALUES (?, ?) ON CONFLICT DO NOTHING", rows)

    def texts_for(self, encoded_fields: Iterable[str]) -> dict[str, str]:
        """Give the texts of the values that these stored fields refer to."""
        digests = digests_in(encoded_fields)
        if not digests or self._db.version < 3:
            return {}
        return dict(self._db.rows("SELECT digest, text FROM shared_values WHERE digest IN ?", list(digests)))

    def keep_only(self, encoded_fields: Iterable[str]) -> None:
        """Remove the values that none of these stored fields refer to, within the caller's transaction."""
        db = self._db
        db.lock_table("shared_values")  # A crawl may be adding an item that refers to one of them.
        if stored := set(db.column("SELECT digest FROM shared_values")):
            for unused in batched(stored - digests_in(encoded_fields), BATCH):
                db.rows("DELETE FROM shared_values WHERE digest IN ?", unused)


def digests_in(encoded_fields: Iterable[str]) -> set[str]:
    """Find the digests without decoding. Other values that look like one do no harm."""
    marked = (text[text.index(SHARED) :] for text in encoded_fields if SHARED in text)
    return {key for text in marked for key in _DIGEST.findall(text)}
