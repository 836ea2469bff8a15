"""A run is one process's work on a store. This module opens and ends it."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from types import TracebackType
from typing import Self

from scrapy_entityres.config import Config
from scrapy_entityres.errors import StoreError
from scrapy_entityres.files.read.decisions import read_decisions
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.runs.history import History, NoHistory, StoredHistory
from scrapy_entityres.runs.intake.ingest import Ingester
from scrapy_entityres.runs.intake.upsert import Upserter
from scrapy_entityres.runs.resolving.decisions import Decider, new_decisions
from scrapy_entityres.runs.resolving.store_resolver import StoreResolver
from scrapy_entityres.runs.saved_settings import with_remembered
from scrapy_entityres.runtime.executors.dask import DaskExecutor
from scrapy_entityres.stores import open_store
from scrapy_entityres.stores.base import Store
from scrapy_entityres.stores.memory import MemoryStore
from scrapy_entityres.text.fingerprints.pictures import check_installed
from scrapy_entityres.text.times import now


class Run:
    """A run holds the open store, the settings, the profile, and the parts that work on the store.

    Items enter through `runs.intake.loading`, get their entities in `runs.pending`, and leave through
    `runs.survivors`. Each of those returns what it found, and leaves nothing on the run.
    """

    def __init__(self, config: Config, resume: int | None = None, item_classes: dict[str, type] | None = None) -> None:
        """Open the store and a write session.

        `resume` is the number of a paused write session to carry on. `item_classes` is where the classes of the items
        are noted, if several runs of one crawl share them.
        """
        # A bad setting is refused before a store is made.
        if make_profile(config).needs_pictures or config.images:
            check_installed()
        if config.executor:
            DaskExecutor(config.executor).shutdown()
        given = read_decisions(config.decisions) if config.decisions else []
        known = Decisions()
        for decision in given:
            known.add(decision)
        database = None if config.store is None else open_store(config.store)
        self.store: Store = database or MemoryStore()
        store = self.store
        try:
            self.config = with_remembered(config, store)
            self._reads_ahead = not (config.executor or store.size())
            self._new_decisions = new_decisions(store, given)
            resumed = store.journal.session(resume) if resume else None
            self.session = resumed or store.journal.open_session(config.run, config.saved(), now(), config.complete)
        except BaseException:
            store.close()
            raise
        self.is_resumed = resumed is not None
        if resumed:
            store.journal.set_outcome(resumed, None)
        self.profile = make_profile(self.config)
        self.ingester = Ingester(self.config, self.profile, self.session, item_classes)
        self.history: History = (
            StoredHistory(database, self.session, self.profile, self.config) if database else NoHistory(self.ingester)
        )
        self.upserter = Upserter(store, self.profile, self.history.reused_names, self.config.reference)
        self.resolver = StoreResolver(store, self.session, self.profile, self.config)
        self.decider = Decider(store, self.session, self.resolver, self.profile, self.config)
        self.outcome: str | None = None
        """How the input ended, once it has."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        with suppress(StoreError) if error else nullcontext():  # The first error is the one to tell.
            self.end("failed" if error else "finished")

    def read_ahead(self, staged_items: Iterable[StagedItem]) -> None:
        """Normalise items as they arrive, if a full resolve on this machine is sure to follow."""
        if self._reads_ahead:
            self.profile.read_ahead(each.observation for each in staged_items)

    def record_given_decisions(self) -> None:
        """Record the new decisions of the settings' file, once. The caller holds the store's lock."""
        if self._new_decisions:
            self.decider.record(self._new_decisions)
            self._new_decisions = []

    def end_input(self, outcome: str, has_errors: bool = False) -> list[str]:
        """Record how the input ended, and return the warnings about it. Only the first call counts.

        `has_errors` says that some input is known to be missing. What goes wrong later doesn't make it less complete.
        """
        if self.outcome is not None:
            return []
        # Once it has ended, any process may take the input as whole, and delist what the store doesn't show of it.
        self.history.store_held_items(may_wait=outcome == "finished")
        self.outcome = "errors" if has_errors and outcome == "finished" else outcome
        self.store.journal.set_outcome(self.session, self.outcome)
        return self.ingester.price_check.warnings()

    def check_nothing_was_lost(self) -> None:
        if self.history.has_lost_items():
            raise StoreError("`entityres forget` removed some of this run's items meanwhile. Load them again.")

    def end(self, outcome: str) -> None:
        try:
            self.end_input(outcome)
            if outcome != "paused":
                self.store.journal.close_session(self.session, now())
        finally:
            self.store.close()
