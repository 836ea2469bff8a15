"""This module keeps a copy of a crawl's items in memory, so that they can still come out if the store is lost."""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache

from scrapy_entityres.records.observations import Layout, Observation, StagedItem
from scrapy_entityres.records.roles import read_roles
from scrapy_entityres.stores.codec import decode, encode
from scrapy_entityres.stores.shared_values import Sharing, with_values

_LINES_A_CHUNK = 1000


class ItemBackup:
    """This holds staged items in compressed chunks, and gives them back in order."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._lines: list[str] = []
        self._shared: dict[str, bytes] = {}

    def add(self, staged_items: Sequence[StagedItem]) -> None:
        sharing = Sharing()
        for base_id, kind, session, seen, _ in staged_items:
            fields = sharing.slimmed(seen)
            self._lines.append(encode([base_id, kind, session, seen.source, seen.layout, seen.seen_at, fields]))
        self._shared |= {key: zlib.compress(encode(value).encode(), 1) for key, value in sharing.values.items()}
        if len(self._lines) >= _LINES_A_CHUNK:
            self._chunks.append(zlib.compress("\n".join(self._lines).encode(), 1))
            self._lines = []

    def __iter__(self) -> Iterator[StagedItem]:
        packed = (line for chunk in self._chunks for line in zlib.decompress(chunk).decode().split("\n"))
        value_of = lru_cache(100)(lambda key: decode(zlib.decompress(self._shared[key]).decode()))
        for lines in (packed, self._lines):
            for base_id, kind, session, source, (item_class, mapped), time, slim in map(decode, lines):
                fields = with_values(slim, value_of)
                layout = Layout(item_class, tuple(map(tuple, mapped)))
                seen = Observation(source, fields, read_roles(fields, layout.fields), layout, 0, time, time)
                yield StagedItem(base_id, kind, session, seen)
