"""A crawl's titles are normalised and parsed as their items arrive, so that less is left to do at its close."""

import threading
from collections.abc import Iterable, Sequence
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from scrapy_entityres.products.listings.columns import LONGEST_TITLE, details_of, normalized_detail
from scrapy_entityres.products.titles.batches import Read, read_listings, title_key
from scrapy_entityres.products.titles.boilerplate import strip_boilerplate
from scrapy_entityres.products.titles.details import Details
from scrapy_entityres.products.titles.parser import TitleParser
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.runtime.text_column import TextColumn

# Each title takes some 400 bytes until it is used.
_MOST_TITLES = 400_000
# A crawl stands still while a batch is read.


class KnownTitles(NamedTuple):
    """These titles have been read already. Each has a row in the columns, and in the batches taken together."""

    rows: dict[str, int]
    details: list[Details]
    """These are the fields that each title was parsed with, apart from any barcodes."""
    keys: TextColumn
    batches: list[Read]

    def rows_of(self, titles: Sequence[str]) -> Array:
        """Give each title's row, or -1."""
        return np.fromiter(map(self.rows.get, titles, repeat(-1)), np.int32, len(titles))


class TitlesAhead:
    """This is only a cache. A title that it lacks is read when it is needed, with the same result."""

    def __init__(self, parser: TitleParser) -> None:
        self._parser = parser
        self._normalized = Memo(normalized_detail, 50_000)
        self._rows: dict[str, int] = {}
        self._details: list[Details] = []
        self._keys: list[TextColumn] = []
        self._batches: list[Read] = []
        self._unread: dict[str, Details] = {}
        # A crawl may resolve in a thread while more items arrive.
        self._lock = threading.Lock()

    def add(self, observations: Iterable[Observation]) -> None:
        for seen in observations if len(self._rows) < _MOST_TITLES else ():
            title = strip_boilerplate(seen.roles.get("title", "")[:LONGEST_TITLE], seen.source, ())
            if title not in self._rows:
                self._unread[title] = details_of(seen.roles, self._normalized)
        if len(self._unread) >= batch_sizes.TITLES_AHEAD:
            self._read_unread()

    def take(self) -> KnownTitles:
        """Give all that has been read, and forget it."""
        with self._lock:
            known = KnownTitles(self._rows, self._details, TextColumn.joined(self._keys), self._batches)
            self._rows, self._details, self._keys, self._batches = {}, [], [], []
        return known

    def _read_unread(self) -> None:
        titles, details, self._unread = list(self._unread), list(self._unread.values()), {}
        keys = TextColumn.of([title_key(self._parser, title) for title in titles])
        batch = read_listings(self._parser, titles, details)
        with self._lock:
            self._rows.update(zip(titles, count(len(self._rows))))
            self._details += details
            self._keys.append(keys)
            self._batches.append(batch)
