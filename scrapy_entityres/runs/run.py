"""One process's run against a store, from the first item to the last survivor."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from types import TracebackType
from typing import Any, Self

from scrapy_entityres.arrays import batched
from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError
from scrapy_entityres.model import Arrival, Counts, Progress, Record, Survivor, quiet
from scrapy_entityres.normalize.times import now
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.runs.filing import Filer
from scrapy_entityres.runs.intake import Intake, describe
from scrapy_entityres.runs.settling import Settler
from scrapy_entityres.runs.survivors import SurvivorMaker, entities
from scrapy_entityres.stores import open_store
from scrapy_entityres.stores.base import BATCH, Store, shapes_of
from scrapy_entityres.workers import collector_paused


def with_known_sources(config: Config, store: Store) -> Config:
    """Each spider may describe only its own source, yet it emits the offers of all."""
    known = {name: source for saved in store.settings() for name, source in saved.get("sources", {}).items()}
    return replace(config, sources={**Config.parse({"sources": known}).sources, **config.sources})


class Run:
    def __init__(self, config: Config, resume: int | None = None) -> None:
        """`resume` is the number of a paused writer to carry on."""
        make_profile(config)  # A bad vocabulary is refused before a store is made.
        self.store = store = open_store(config.store)
        self.config = with_known_sources(config, store)
        self.profile = make_profile(self.config)
        resumed = store.writer(resume) if resume else None
        self.writer = resumed or store.open_writer(config.run, config.saved(), now())
        self.intake = Intake(config, self.profile.matched_roles, self.writer)
        self.counts = Counts()
        self._filer = Filer(store, self.profile.matched_roles)
        self._settler = Settler(store, self.writer, self.profile, self.config)
        self._sources: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.end("failed" if error else "finished")

    def end(self, outcome: str) -> None:
        try:
            self.store.close_writer(self.writer, outcome, self._sources, now())
        finally:
            self.store.close()

    def add(self, arrivals: Sequence[Arrival]) -> None:
        self.store.add(arrivals)
        self._sources.update(arrival.observation.source for arrival in arrivals)

    def load(self, items: Iterable[Any], default_source: str) -> None:
        """Add every item. One that says too little to be matched still becomes a record, so it isn't lost."""
        for batch in batched(self._admit_all(items, default_source), BATCH):
            self.add(batch)

    def _admit_all(self, items: Iterable[Any], default_source: str) -> Iterator[Arrival]:
        for place, item in enumerate(items, 1):
            arrival = self.intake.admit(item, default_source)
            if arrival is None:
                raise InputError(f"record {place} is a {type(item).__name__}, not a mapping or an item.")
            yield arrival

    def settle(self, full: bool = False, adopt: bool = False, progress: Progress = quiet) -> list[str]:
        """File and match all that waits in the store, and return the entities that this run touched.

        With `adopt`, what other writers left waiting counts as touched, and so does every entity that changed.
        """
        start = time.perf_counter()
        store = self.store
        with store.exclusive(), collector_paused():
            progress("filing", 0)
            filed = self._filer.file_all()
            settled = self._settler.settle(full, progress)
            own = store.touched(self.writer)
            is_all = full or len(own) == store.size()
            touched = set(store.entity_ids(None if is_all else chain(own, filed) if adopt else own))
        self.counts = replace(settled.counts, seconds=round(time.perf_counter() - start, 3))
        return sorted(touched | settled.changed if adopt else touched)

    def tag(self, arrivals: Sequence[Arrival]) -> list[str]:
        """Add arrivals and match them at once. Returns their entities."""
        with self.store.exclusive():
            self.add(arrivals)
            own = {}
            for batch in self.store.arrivals():
                for arrival, record in zip(batch, self._filer.file(batch), strict=True):
                    own[self._identity(arrival)] = record.number
            self._settler.settle_for_now()
            numbers = [own[self._identity(arrival)] for arrival in arrivals]
            ids = {record.number: record.membership for record in self.store.records(set(numbers))}
        return [membership.entity_id for number in numbers if (membership := ids[number])]

    def _identity(self, arrival: Arrival) -> tuple[str, str, str]:
        described = describe(arrival.observation.roles, (*self.profile.matched_roles, "sku", "url"))
        return arrival.observation.source, arrival.handle, described

    def maker(self, unfiled: Iterable[Arrival] = ()) -> SurvivorMaker:
        return SurvivorMaker(self.config, self.profile, dict.fromkeys(self.store.field_names()) | shapes_of(unfiled))

    def survivors(self, entity_ids: Iterable[str]) -> Iterator[Survivor]:
        return map(self.maker().make, entities(self.store, entity_ids))

    def unresolved(self) -> Iterator[Survivor]:
        """Everything that this run added, each record alone, for when resolving has failed."""
        waiting = [each for batch in self.store.arrivals() for each in batch if each.writer == self.writer.number]
        maker = self.maker(waiting)
        for numbers in batched(self.store.touched(self.writer), BATCH):
            yield from map(maker.alone, self.store.records(numbers))
        yield from map(maker.alone, self.loose_records(waiting))

    def loose_records(self, arrivals: Iterable[Arrival]) -> list[Record]:
        """Arrivals as records that no store knows."""
        records: dict[tuple[str, str, str], Record] = {}
        names: set[tuple[str, str]] = set()
        for arrival in arrivals:
            source, handle, described = identity = self._identity(arrival)
            if identity not in records:
                records[identity] = Record(source, f"{handle}#{described}" if (source, handle) in names else handle, [])
                names.add((source, handle))
            records[identity].observations.append(arrival.observation)
        return list(records.values())
