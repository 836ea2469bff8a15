"""A crawl that missed pages or items must not look sound, nor delist anything. This module finds such gaps."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler

from scrapy_entityres.errors import EntityResError
from scrapy_entityres.plugin.pages import Pages
from scrapy_entityres.records.items import fields_of, snapshot
from scrapy_entityres.records.journal import InputReport
from scrapy_entityres.records.names import storable
from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.records.roles import read_roles
from scrapy_entityres.records.shop_items.nesting import split_offers
from scrapy_entityres.runs.intake.mappings import name_of
from scrapy_entityres.runs.run import Run
from scrapy_entityres.text.counting import counted
from scrapy_entityres.text.times import shifted

_FAILURES = ("entityres/not_stored", "entityres/rejected")
# These may be meant, and are faults only in a crawl that is said to be complete.
_OMISSIONS = ("robotstxt/forbidden", "urllength/request_ignored_count", "deltafetch/skipped", "entityres/late")
_IGNORED = "downloader/exception_type_count/scrapy.exceptions.IgnoreRequest"
_KILLED = "the job was killed before it was resumed"
_MOST_FAULTS = 3


def is_trial(spider: Spider | None) -> bool:
    """Tell whether `scrapy parse` or `scrapy check` has replaced the spider's own start requests."""
    return getattr(getattr(spider, "start", None), "__module__", "").startswith("scrapy.commands.")


class Gaps(logging.Handler):
    """This listens to a crawl, and reports why it may lack offers that its shop still has."""

    def __init__(self, crawler: Crawler, run: Run) -> None:
        super().__init__(logging.ERROR)
        self._crawler = crawler
        self._is_complete = run.config.complete
        self._pages = Pages(crawler, run.session.run)
        self._faults: dict[str, None] = {}
        self._taken: set[str] = set()
        self._dropped: list[Any] = []
        name = storable(crawler.spider.name if crawler.spider else "crawl")
        self._before_pause = run.history.earlier_report(name) or InputReport(name)
        if run.is_resumed and not self._before_pause.has_ended:
            self._faults[_KILLED] = None
        run.history.note_input(self._before_pause._replace(has_ended=False))
        crawler.signals.connect(self._item_failed, signals.item_error)
        crawler.signals.connect(self._item_dropped, signals.item_dropped)
        crawler.signals.connect(self._stop, signals.engine_stopped)
        # Scrapy 2.13 only logs an error in `start()`, and every release does so for a request that its engine loses.
        logging.getLogger("scrapy.core.engine").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "spider", self._crawler.spider) is self._crawler.spider:
            self._faults["Scrapy's engine logged an error"] = None

    def take(self, staged_items: list[StagedItem]) -> None:
        """Note the records that the crawl has brought."""
        if self._is_complete:
            self._taken.update(f"{each.observation.source}:{each.base_id}" for each in staged_items)

    def report(self, run: Run) -> InputReport:
        """Say how the crawl has fared, together with its part before any pause."""
        stats = self._crawler.stats.get_stats() if self._crawler.stats else {}
        before = self._before_pause
        # A link to another site is scheduled and then ignored, which is no gap. A redirect to another site is one.
        open_pages = self._pages.open_pages - stats.get("offsite/filtered", 0)
        open_redirects = self._pages.open_redirects
        if not self._is_complete:
            open_pages += open_redirects - stats.get(_IGNORED, 0)
            open_redirects = 0
        return InputReport(
            before.name,
            sources=sorted({*before.sources, *run.ingester.sources}),
            hosts=sorted({*before.hosts, *self._pages.hosts}),
            faults=list(dict.fromkeys([*before.faults, *islice(self._reasons(run, stats), _MOST_FAULTS)])),
            open_pages=before.open_pages + open_pages,
            open_redirects=before.open_redirects + open_redirects,
            open_url=self._pages.open_url,
            has_ended=True,
        )

    def _reasons(self, run: Run, stats: Mapping[str, Any]) -> Iterator[str]:
        if self._is_complete and is_trial(self._crawler.spider):
            yield "a command tried the spider on single pages"
        lowest = 300 if self._is_complete else 400
        refused = [(url, status) for url, status in self._pages.statuses.items() if status >= lowest]
        if refused:
            url, status = refused[0]
            others = f", and {counted(len(refused) - 1, 'other page')} failed" * (len(refused) > 1)
            yield f"{url} gave status {status}{others}"
        yield from self._faults
        errors = (name.partition("/")[2] for name in stats if name.startswith("spider_exceptions/"))
        yield from (f"the spider raised {name}" for name in errors if name != "count")
        names = (*_FAILURES, *_OMISSIONS) if self._is_complete else _FAILURES
        yield from (f"the stat {name} is {stats[name]}" for name in names if stats.get(name))
        yield from (f"a pipeline dropped the item of {name}" for name in self._dropped_records(run))

    def _item_failed(self) -> None:
        self._faults["a pipeline raised an error"] = None

    def _item_dropped(self, item: Any, exception: BaseException) -> None:
        if self._is_complete and not type(exception).__module__.startswith(__package__):
            self._dropped.append(item)

    def _stop(self) -> None:
        logging.getLogger("scrapy.core.engine").removeHandler(self)

    def _dropped_records(self, run: Run) -> list[str]:
        """Name the fresh records whose only item another pipeline dropped. A stale one is dropped on purpose."""
        names, spider = set[str](), self._crawler.spider.name if self._crawler.spider else "crawl"
        for item in self._dropped:
            with suppress(EntityResError):
                fields = snapshot(fields_of(item) or {})
                mapped = run.ingester.mappings.for_item(fields, spider)
                offers = split_offers(fields, mapped)
                found = (name_of(each, read_roles(each, mapped), mapped, spider, run.profile.naming) for each in offers)
                names.update(f"{each.source}:{each.base_id}" for each in found)
        records = run.store.named(names - self._taken) if names else {}
        fresh_since = shifted(run.session.started_at, -run.config.stale_days)
        return [name for name, record in records.items() if record.observations[-1].seen_at >= fresh_since]
