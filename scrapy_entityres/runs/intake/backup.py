"""This module keeps a copy of a crawl's items in memory, so that they can still come out if the store is lost."""

import zlib
from collections.abc import Iterator, Sequence

from scrapy_entityres.records.observations import Layout, Observation, StagedItem
from scrapy_entityres.records.roles import read_roles
from scrapy_entityres.stores.codec import decode, encode

_LINES_A_CHUNK = 1000


class ItemBackup:
    """This holds staged items in compressed chunks, and gives them back in order."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._lines: list[str] = []

    def add(self, staged_items: Sequence[StagedItem]) -> None:
        for base_id, kind, session, seen, _ in staged_items:
            self._lines.append(encode([base_id, kind, session, seen.source, seen.layout, seen.seen_at, seen.fields]))
        if len(self._lines) >= _LINES_A_CHUNK:
            self._chunks.append(zlib.compress("\n".join(self._lines).encode(), 1))
            self._lines = []

    def __iter__(self) -> Iterator[StagedItem]:
        packed = (line for chunk in self._chunks for line in zlib.decompress(chunk).decode().split("\n"))
        for lines in (packed, self._lines):
            for base_id, kind, session, source, (item_class, mapped), time, fields in map(decode, lines):
                layout = Layout(item_class, tuple(map(tuple, mapped)))
                seen = Observation(source, fields, read_roles(fields, layout.fields), layout, 0, time, time)
                yield StagedItem(base_id, kind, session, seen)
