"""Some steps of a run compare its items with those of earlier runs. A store in memory has none, and so skips them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Protocol

from scrapy_entityres.config import Config
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import CrawlSize, InputReport, WriteSession
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.runs.delisting import Delistings, delisted_records, judge_run
from scrapy_entityres.runs.intake.ingest import Ingester
from scrapy_entityres.runs.intake.mappings import guessed_fields
from scrapy_entityres.runs.naming.following import follow_offers
from scrapy_entityres.runs.naming.reuse import free_reused_names
from scrapy_entityres.runs.naming.source_names import (
    join_aliases,
    look_alike_sources,
    look_alike_warnings,
    stored_aliases,
)
from scrapy_entityres.runs.remapping import fill_roles
from scrapy_entityres.runs.results import StepResult
from scrapy_entityres.stores.layouts import layouts_in_use
from scrapy_entityres.stores.sql import SqlStore


class History(Protocol):
    """A history does the steps that need earlier runs. The caller holds the store's lock."""

    def guesses(self, sources: Collection[str]) -> dict[str, str]:
        """Give the fields that were last guessed for these sources, by role. This needs no lock."""

    def store_held_items(self, may_wait: bool) -> None:
        """Store the unchanged items that this process has held back. With `may_wait`, this takes the lock itself."""

    def before_upserts(self, full: bool) -> Iterator[StepResult]:
        """Move what is stored under a source's alias to that source. With `full`, fill the roles that items lacked."""

    def reused_names(self, additions: Mapping[str, Sequence[Observation]], known: Mapping[str, Record]) -> list[str]:
        """Rename the known records whose names have come with other products, and give the names that are now free."""

    def after_upsert(self, run: int, is_unjudged: bool) -> Iterator[StepResult]:
        """Follow a run's renamed offers and check its sources' names. If it is unjudged, delist what it lacks."""

    def reopen_own_products(self) -> None:
        """Have the reference's records matched again that were delisted or have come back."""

    def note_input(self, report: InputReport) -> None:
        """Save how one of the session's spiders or files has fared so far."""

    def earlier_report(self, name: str) -> InputReport | None:
        """Give what was saved about an input before the session was paused."""

    def has_lost_items(self) -> bool:
        """Tell whether `entityres forget` has removed items that the session brought."""

    def arrived(self, runs: Collection[int]) -> CrawlSize | None:
        """Count what these runs brought, unless all of it was new."""


class NoHistory:
    """This stands in for the history of a store in memory, which knows only the items of its one run."""

    def __init__(self, ingester: Ingester) -> None:
        self._ingester = ingester

    def guesses(self, sources: Collection[str]) -> dict[str, str]:
        return {}

    def store_held_items(self, may_wait: bool) -> None:
        return

    def before_upserts(self, full: bool) -> Iterator[StepResult]:
        return iter(())

    def reused_names(self, additions: Mapping[str, Sequence[Observation]], known: Mapping[str, Record]) -> list[str]:
        return []

    def after_upsert(self, run: int, is_unjudged: bool) -> Iterator[StepResult]:
        sources = self._ingester.sources
        yield StepResult(warnings=look_alike_warnings(sources, new=sources))

    def reopen_own_products(self) -> None:
        return

    def note_input(self, report: InputReport) -> None:
        return

    def earlier_report(self, name: str) -> InputReport | None:
        return None

    def has_lost_items(self) -> bool:
        return False

    def arrived(self, runs: Collection[int]) -> CrawlSize | None:
        return None


class StoredHistory:
    """This is the history that a database keeps."""

    def __init__(self, store: SqlStore, session: WriteSession, profile: Profile, config: Config) -> None:
        self._store = store
        self._session = session
        self._profile = profile
        self._config = config

    def guesses(self, sources: Collection[str]) -> dict[str, str]:
        layouts = chain.from_iterable(layouts_in_use(self._store, sources).values())
        return {role: name for layout in layouts for role, name in guessed_fields(layout.fields).items()}

    def store_held_items(self, may_wait: bool) -> None:
        store = self._store
        run = self._session.run

        def upsert() -> None:
            with store.exclusive():
                # Earlier runs and new aliases have to go first, since they may change what the same offers last showed.
                is_next = min([run, *store.waiting_runs(), *store.journal.unjudged_runs()]) == run
                if is_next and not stored_aliases(store, self._config):
                    store.extend_held(self._session, Delistings.of(store).after)

        if may_wait and store.observations.staging.held:
            store.persist(upsert)
        store.observations.staging.release()

    def before_upserts(self, full: bool) -> Iterator[StepResult]:
        yield from join_aliases(self._store, self._session, self._config)
        if full:
            yield from fill_roles(self._store, self._config)

    def reused_names(self, additions: Mapping[str, Sequence[Observation]], known: Mapping[str, Record]) -> list[str]:
        if not self._profile.has_prices:
            return []
        return free_reused_names(self._store, self._config, additions, known)

    def after_upsert(self, run: int, is_unjudged: bool) -> Iterator[StepResult]:
        if followed := self._follow(run):
            note = f"{len(followed):,} offers go on under another URL or title, with their history."
            yield StepResult(followed, notes=[note])
        if self._store.journal.has_covered(run):
            self._store.crawl_log.count(run)
            yield StepResult(warnings=look_alike_sources(self._store, run))
        if is_unjudged:
            notes, warnings = judge_run(self._store, run, self._config.stale_days)
            yield StepResult(notes=notes, warnings=warnings)

    def reopen_own_products(self) -> None:
        store = self._store
        delisted = delisted_records(store, self._config.reference)
        if changed := delisted.symmetric_difference(store.state().get("delisted_own", ())):
            with store.db.transaction():
                store.db.rows("UPDATE records SET pending = 1 WHERE number IN ?", sorted(changed))
                store.remember(delisted_own=sorted(delisted))

    def note_input(self, report: InputReport) -> None:
        self._store.crawl_log.note(self._session.number, report)

    def earlier_report(self, name: str) -> InputReport | None:
        reports = self._store.crawl_log.reports(self._session.run)
        return next((each for session, each in reports if (session, each.name) == (self._session.number, name)), None)

    def has_lost_items(self) -> bool:
        return self._store.crawl_log.has_loss(self._session.number)

    def arrived(self, runs: Collection[int]) -> CrawlSize | None:
        sizes = self._store.crawl_log.sizes(runs).values()
        total = CrawlSize(*map(sum, zip(*sizes, strict=True)))
        return None if total.new == self._store.size() or not sizes else total

    def _follow(self, run: int) -> list[int]:
        """Follow the offers that have other names in a run, unless it may yet bring them under their old ones."""
        others = [each for each in self._store.journal.sessions(run) if each.session != self._session.number]
        is_under_way = any(each.outcome in (None, "paused") for each in others)
        if is_under_way or not self._profile.has_prices:
            return []
        return follow_offers(self._store, self._config, self._profile, run)
