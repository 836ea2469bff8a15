"""This module finds the records that a reviewer types a name, a URL or some words for."""

from scrapy_entityres.config import Config
from scrapy_entityres.records.pages import is_url
from scrapy_entityres.runs.resolving.pins import records_at
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.normalize import normalize


class Search:
    """This keeps the titles of a store in memory, and reads again those that a later run has seen."""

    def __init__(self, store: SqlStore, config: Config) -> None:
        self._store, self._config = store, config
        self._texts: dict[int, str] = {}
        self._sightings: dict[int, tuple[str, int]] = {}

    def records(self, query: str) -> list[int]:
        store, query = self._store, query.strip()
        found = [number for number, _ in store.entities_of([query]).values()]
        found += store.members([store.ledger.current_id(query)], 1)
        if not found and is_url(query):
            found = [record.number for record in records_at(store, self._config, query)]
        if found or not (words := normalize(query).split()):
            return found
        self._refresh()
        return [number for number, text in self._texts.items() if all(word in text for word in words)]

    def _refresh(self) -> None:
        store = self._store
        lives = store.observations.lifetimes({each.source for each in store.journal.coverage()})
        now = {each.record: (each.seen_at, each.run) for each in lives}
        for batch in batched(sorted(n for n in now if now[n] != self._sightings.get(n)), BATCH):
            self._texts |= {each.number: normalize(f"{each.label} {each.name}") for each in store.records(batch)}
        self._sightings = now
