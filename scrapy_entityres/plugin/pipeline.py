"""What the three pipelines share."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from scrapy_entityres.config import PREFIX, Config
from scrapy_entityres.model import Arrival
from scrapy_entityres.plugin.commits import GroupCommit
from scrapy_entityres.runs import Run
from scrapy_entityres.runs.summary import summarize

logger = logging.getLogger("scrapy_entityres")


class Pipeline:
    _run: Run

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._stats: Any = crawler.stats
        settings = crawler.settings
        self._config = Config.parse({name: settings[name] for name in settings if str(name).startswith(PREFIX)})
        self._job = Path(settings["JOBDIR"]) if settings["JOBDIR"] else None
        if self._job and not self._config.store:
            self._config = replace(self._config, store=str(self._job / "entityres.db"))
        self._commits = GroupCommit(self._store)
        _warn_of_deltafetch(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open_spider(self, spider: Spider | None = None) -> None:
        mark = self._job_mark
        paused = mark.read_text().strip() if mark and mark.exists() else ""
        self._run = Run(self._config, int(paused) if paused.isdecimal() else None)
        if mark:
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.write_text(str(self._run.writer.number))
        self._crawler.signals.connect(self._spider_closed, signals.spider_closed)

    @property
    def _job_mark(self) -> Path | None:
        """Holds the writer's number while a job is unfinished, so that a resumed crawl is the same run."""
        return self._job / "entityres.writer" if self._job else None

    def _is_pause(self, reason: str) -> bool:
        return self._job is not None and reason != "finished"

    def _admit(self, item: Any) -> Arrival | None:
        """None for an item that is not a record of the profile, which is counted and left alone."""
        spider = self._crawler.spider
        arrival = self._run.intake.admit(item, spider.name if spider else "crawl")
        if arrival is None or not self._run.profile.is_record(arrival.observation):
            if not self._stats.get_value("entityres/passed_through"):
                logger.info(
                    "An item with no title or identifier passes through untouched. If it is a product, name its "
                    'title field: ENTITYRES_FIELDS = {"title": "..."}.'
                )
            self._count("passed_through")
            return None
        self._count("items")
        return arrival

    async def _store(self, arrivals: list[Arrival]) -> Sequence[bool]:
        self._run.add(arrivals)
        return [True] * len(arrivals)

    def _count(self, name: str) -> None:
        self._stats.inc_value(f"entityres/{name}")

    def _report(self) -> None:
        for name, value in asdict(self._run.counts).items():
            self._stats.set_value(f"entityres/{name}", value)
        logger.info(summarize(self._run.counts, self._run.store.is_lasting))

    async def _spider_closed(self, reason: str) -> None:
        self._run.end("paused" if self._is_pause(reason) else reason)
        if self._job_mark and not self._is_pause(reason):
            self._job_mark.unlink(missing_ok=True)


def _warn_of_deltafetch(settings: BaseSettings) -> None:

    if settings.getbool("DELTAFETCH_ENABLED"):
        logger.warning(
            "DeltaFetch is enabled. It skips the pages that gave items before, so their offers are missing from "
            "seen_in and prices, or keep an old price. Set DELTAFETCH_ENABLED = False for price crawls."
        )
