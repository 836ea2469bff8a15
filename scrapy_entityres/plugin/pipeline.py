"""This module holds the base class of the three pipelines."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from scrapy_entityres.config import PREFIX, Config
from scrapy_entityres.config.roles import HIDDEN
from scrapy_entityres.errors import StoreError
from scrapy_entityres.plugin.commits import GroupCommit
from scrapy_entityres.plugin.gaps import Gaps
from scrapy_entityres.plugin.intervals import Intervals
from scrapy_entityres.plugin.item_classes import ItemClasses
from scrapy_entityres.plugin.loop import in_thread, send_signal
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.records.items import build
from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.reports.prices.changes import changes_of_run
from scrapy_entityres.reports.status import problems_of_run
from scrapy_entityres.runs.faults import input_faults
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.results import RunResult
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.summary import summarize
from scrapy_entityres.runtime.postgres import is_postgres
from scrapy_entityres.signals import offers_changed
from scrapy_entityres.stores.sql import SqlStore

logger = logging.getLogger("scrapy_entityres")
# These are the spiders that this process has opened without a store.
_WITHOUT_STORE: list[str] = []


class Pipeline:
    """A pipeline opens a run with the spider, stages and counts its items, and ends the run at close."""

    _run: Run

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._stats: Any = crawler.stats
        settings = crawler.settings
        self._config = Config.parse({name: settings[name] for name in settings if str(name).startswith(PREFIX)})
        if settings["IMAGES_STORE"] and not self._config.images and make_profile(self._config).needs_pictures:
            self._config = replace(self._config, images=str(settings["IMAGES_STORE"]).removeprefix("file://"))
        self._job = Path(settings["JOBDIR"]) if settings["JOBDIR"] else None
        if self._job and not self._config.store:
            self._config = replace(self._config, store=str(self._job / "entityres.db"))
        self._commits = GroupCommit(self._store)
        self._classes = ItemClasses(self._config, make_profile(self._config).has_prices)
        self._gaps: Gaps | None = None
        _warn_of_deltafetch(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open_spider(self, spider: Spider | None = None) -> None:
        file = self._session_file
        paused = file.read_text().strip() if file and file.exists() else ""
        self._begin(Run(self._config, int(paused) if paused.isdecimal() else None))
        if self._config.complete or (self._config.store and not self._config.settle_interval):
            self._gaps = Gaps(self._crawler, self._run)
        if not self._config.store:
            _warn_of_separate_spiders(self._crawler.spidercls.name)
        self._crawler.signals.connect(self._spider_closed, signals.spider_closed)
        self._intervals = Intervals(self._config.settle_interval, self._end_interval)

    def _begin(self, run: Run) -> None:
        self._run = run
        self._has_items = False
        if file := self._session_file:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(str(run.session.number))

    async def _end_interval(self) -> None:
        """Each interval is a run of its own, so a new price replaces the old one. The crawl goes on meanwhile."""
        if not self._has_items:
            return
        following = await in_thread(partial(Run, self._config, item_classes=self._run.ingester.classes))
        await self._commits.idle()
        ended = self._run
        self._begin(following)
        try:
            result = await self._resolve_interval(ended)
            warnings = [*result.warnings, *ended.ingester.price_check.warnings()]
            await self._report(ended, replace(result, warnings=warnings))
        finally:
            await in_thread(ended.end, "finished")

    async def _resolve_interval(self, run: Run) -> RunResult:
        await in_thread(self._withdraw_others, run)
        return await in_thread(resolve_pending, run)

    @property
    def _session_file(self) -> Path | None:
        """This file holds the session's number while a job is unfinished, so that a resumed crawl is the same run."""
        return self._job / "entityres.writer" if self._job else None

    def _is_pause(self, reason: str) -> bool:
        """Scrapy gives the reason "start_error" when a crawl has run to its end after `start()` failed."""
        return self._job is not None and reason not in ("finished", "start_error")

    def _admit(self, item: Any) -> list[StagedItem]:
        """Stage an item, or each of its offers. One that is no record of the profile is counted and left alone."""
        spider = self._crawler.spider
        ingester = self._run.ingester
        try:
            if not self._classes.takes(item, ingester.mappings):
                self._count("passed_through")
                return []
            staged, faults = ingester.admit(item, spider.name if spider else "crawl")
        except Exception as error:  # Whatever one item holds, the crawl goes on.
            self._warn_once("rejected", f"An item passes through unmatched, since {error}")
            return []
        while faults:
            stat, fault = faults.popitem()
            self._warn_once(stat, f"In an item, {fault}")
        if not any(self._run.profile.is_record(each.observation) for each in staged):
            if not self._stats.get_value("entityres/passed_through"):
                logger.info(
                    "An item with no %(role)s passes through untouched. If it should be matched, name that field: "
                    'ENTITYRES_FIELDS = {"%(role)s": "..."}.',
                    {"role": self._run.profile.matched_roles[0]},
                )
            self._count("passed_through")
            return []
        self._count("items")
        if self._gaps:
            self._gaps.take(staged)
        return staged

    def _withdraw_others(self, run: Run) -> list[Any]:
        """Take back from the store the items whose class has turned out not to be one of offers, and give them."""
        classes = self._classes.taken_too_soon()
        observations = [each.observation for each in run.store.withdraw(run.session, classes)] if classes else []
        for observation in observations:
            run.ingester.price_check.discard(observation)
            self._stats.inc_value("entityres/items", -1)
            self._count("passed_through")
        return [
            build(classes[each.layout.item_class], {k: v for k, v in each.fields.items() if k not in HIDDEN})
            for each in observations
        ]

    def _withdraw_at_close(self) -> None:
        self._withdraw_others(self._run)

    async def _store(self, staged_items: list[StagedItem]) -> Sequence[Any]:
        if is_postgres(self._config.store or ""):  # The crawl goes on while a dropped connection is retried.
            await in_thread(self._run.store.add, self._of_this_run(staged_items))
        else:
            self._run.store.add(self._of_this_run(staged_items))
        return [True] * len(staged_items)

    def _of_this_run(self, staged_items: list[StagedItem]) -> list[StagedItem]:
        """Move the items to the current run, since an interval may have ended while they waited."""
        self._has_items = True
        session = self._run.session
        return [
            each
            if each.session == session.number
            else each._replace(session=session.number, observation=replace(each.observation, run=session.run))
            for each in staged_items
        ]

    def _count(self, name: str) -> None:
        self._stats.inc_value(f"entityres/{name}")

    def _warn_once(self, stat: str, message: str) -> None:
        if not self._stats.get_value(f"entityres/{stat}"):
            logger.warning(f"{message}. The stat entityres/{stat} counts such items.")
        self._count(stat)

    def _end_input(self, reason: str) -> None:
        """Record how the crawl ended, and log what was wrong with its items. Only the first call counts."""
        run = self._run
        gaps = []
        if self._gaps and run.outcome is None:
            report = self._gaps.report(run)
            run.history.note_input(report)
            # The other processes of a named run may have received the pages that this one asked for.
            is_shared = run.config.run and run.store.is_persistent
            gaps = list(report.faults) if is_shared else input_faults([report])
        if gaps and reason == "finished":
            result = ", so it can't delist any" if run.config.complete else ""
            logger.warning("The crawl may lack offers%s: %s.", result, "; ".join(gaps))
        log_warnings(run.end_input("paused" if self._is_pause(reason) else reason, has_errors=bool(gaps)))

    async def _report(self, run: Run, result: RunResult) -> None:
        """Log a run's result and set its stats. Then compare the run with earlier ones, if the store keeps any."""
        for note in result.notes:
            logger.info(note)
        log_warnings(result.warnings)
        for name, value in result.counts.as_stats().items():
            self._stats.set_value(f"entityres/{name}", value)
        logger.info(summarize(result, run))
        if run.store.is_persistent:
            store = run.store.as_database()
            await self._check_sources(run, store)
            await self._announce_changes(run, store)

    async def _announce_changes(self, run: Run, store: SqlStore) -> None:
        """Send `offers_changed`. Finding the changes costs time, so it is done only if someone listens."""
        signals = self._crawler.signals
        is_heard = any(liveReceivers(getAllReceivers(signals.sender, offers_changed)))
        if is_heard and run.profile.has_prices:
            try:
                changes = await in_thread(changes_of_run, store, run.config, run.session.run)
            except Exception:
                logger.exception("The changes could not be found, so offers_changed is not sent.")
                return
            await send_signal(signals, offers_changed, changes=changes, spider=self._crawler.spider)

    async def _check_sources(self, run: Run, store: SqlStore) -> None:
        """Warn of a problem with this crawl's sources. An interval is too short a part of a crawl to show one."""
        if self._config.settle_interval:
            return
        try:
            found = await in_thread(problems_of_run, store, run.config, run.session.run)
        except StoreError as error:
            logger.error("The crawl could not be compared with earlier ones: %s", error)
            return
        for problem in found:
            logger.warning(problem)
            self._count("problems")

    async def _spider_closed(self, reason: str) -> None:
        await self._intervals.stop()
        try:
            await in_thread(self._withdraw_at_close)
            self._end_input(reason)
            self._run.end("paused" if self._is_pause(reason) else reason)
        except StoreError as error:
            logger.error("The end of the run could not be recorded: %s", error)
        if self._session_file and not self._is_pause(reason):
            self._session_file.unlink(missing_ok=True)


def log_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        logger.warning(warning)


def _warn_of_deltafetch(settings: BaseSettings) -> None:
    if settings.getbool("DELTAFETCH_ENABLED"):
        logger.warning(
            "DeltaFetch is enabled. It skips the pages that gave items before, so their offers are missing from "
            "seen_in and prices, or keep an old price. Set DELTAFETCH_ENABLED = False for price crawls."
        )


def _warn_of_separate_spiders(name: str) -> None:
    _WITHOUT_STORE.append(name)
    if len(_WITHOUT_STORE) == 2:
        logger.warning(
            "The spiders %s and %s run in one process, but each matches only its own items. To match them with each "
            'other, set ENTITYRES_STORE = "entities.db".',
            *_WITHOUT_STORE,
        )
