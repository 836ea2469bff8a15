"""A run is one process's work on a store. This module opens and ends it."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from functools import partial
from types import TracebackType
from typing import Self

from scrapy_entityres.config import Config
from scrapy_entityres.errors import StoreError
from scrapy_entityres.files.read.decisions import read_decisions
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.resolver import Counts
from scrapy_entityres.runs.intake.ingest import Ingester
from scrapy_entityres.runs.intake.upsert import Upserter
from scrapy_entityres.runs.naming.reuse import free_reused_names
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
    """A run holds the open store, the settings and the profile, and collects what there is to tell the user.

    Items enter through `runs.intake.loading`, get their entities in `runs.pending`, and leave through `runs.survivors`.
    """

    def __init__(self, config: Config, resume: int | None = None) -> None:
        """`resume` is the number of a paused write session to carry on."""
        # A bad setting is refused before a store is made.
        if make_profile(config).needs_pictures or config.images:
            check_installed()
        if config.executor:
            DaskExecutor(config.executor).shutdown()
        given = read_decisions(config.decisions) if config.decisions else []
        known = Decisions()
        for decision in given:
            known.add(decision)
        self.database = open_store(config.store) if config.store is not None else None
        """The store, if it is a database. Only such a one keeps history, delists offers and can undo."""
        self.store: Store = self.database or MemoryStore()
        store = self.store
        try:
            self.config = with_remembered(config, store)
            self._reads_ahead = not (config.executor or store.size())
            self.new_decisions = new_decisions(store, given)
            resumed = store.journal.session(resume) if resume else None
            self.session = resumed or store.journal.open_session(config.run, config.saved(), now(), config.complete)
        except BaseException:
            store.close()
            raise
        self.is_resumed = resumed is not None
        if resumed:
            store.journal.set_outcome(resumed, None)
        self.profile = make_profile(self.config)
        self.ingester = Ingester(self.config, self.profile, self.session)
        self.counts = Counts()
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.has_errors = False
        """Whether some input is known to be missing."""
        has_offers = self.profile.has_prices
        free_names = partial(free_reused_names, self.database, self.config) if has_offers and self.database else None
        self.upserter = Upserter(store, self.profile, free_names)
        self.resolver = StoreResolver(store, self.session, self.profile, self.config)
        self.decider = Decider(store, self.session, self.resolver, self.config.reference)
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

    def end_input(self, outcome: str) -> None:
        """Say how the input ended. What goes wrong after that doesn't make it less complete."""
        if self.outcome is None:
            self.outcome = "errors" if self.has_errors and outcome == "finished" else outcome
            self.warnings += self.ingester.price_check.warnings()
            self.store.journal.set_outcome(self.session, self.outcome)

    def end(self, outcome: str) -> None:
        try:
            self.end_input(outcome)
            if outcome != "paused":
                self.store.journal.close_session(self.session, now())
        finally:
            self.store.close()
