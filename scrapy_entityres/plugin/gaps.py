"""A crawl that missed pages or items must delist nothing. This module follows what became of each."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from uuid import uuid4

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapy_entityres.errors import EntityResError
from scrapy_entityres.records.items import fields_of, snapshot
from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.records.roles import read_roles
from scrapy_entityres.records.shop_items.nesting import split_offers
from scrapy_entityres.runs.intake.mappings import name_of
from scrapy_entityres.runs.run import Run
from scrapy_entityres.text.times import shifted

# A redirect or a retry is a new request with a copy of the old one's meta, so this key follows a page through both.
_PAGE = "entityres_page"
_GONE = (404, 410)
_FAULTY_STATS = ("spider_exceptions/", "retry/max_reached", "robotstxt/forbidden", "urllength/", "deltafetch/skipped",
                 "entityres/not_stored", "entityres/rejected", "entityres/late")  # fmt: skip


def is_trial(spider: Spider | None) -> bool:
    """Tell whether `scrapy parse` or `scrapy check` has replaced the spider's own start requests."""
    return getattr(getattr(spider, "start", None), "__module__", "").startswith("scrapy.commands.")


class Gaps(logging.Handler):
    """This listens to a crawl, and says why it may lack offers that its shop still has."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(logging.ERROR)
        self._crawler = crawler
        self._unanswered: dict[str, Request] = {}
        self._refused: dict[str, int] = {}
        self._faults: dict[str, None] = {}
        self._taken: set[str] = set()
        self._dropped: list[Any] = []
        for receiver, signal in (
            (self._scheduled, signals.request_scheduled),
            (self._filtered, signals.request_dropped),
            (self._received, signals.response_received),
            (self._item_failed, signals.item_error),
            (self._item_dropped, signals.item_dropped),
            (self._stop, signals.engine_stopped),
        ):
            crawler.signals.connect(receiver, signal)
        # Scrapy 2.13 only logs an error in `start()`, and every release does so for a request that its engine loses.
        logging.getLogger("scrapy.core.engine").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._faults["Scrapy's engine logged an error"] = None

    def take(self, staged_items: list[StagedItem]) -> None:
        """Note the records that the crawl has brought."""
        self._taken.update(f"{each.observation.source}:{each.base_id}" for each in staged_items)

    def reasons(self, run: Run) -> Iterator[str]:
        stats = self._crawler.stats.get_stats() if self._crawler.stats else {}
        if is_trial(self._crawler.spider):
            yield "a command tried the spider on single pages"
        yield from self._faults
        yield from (f"{url} gave status {status}" for url, status in self._refused.items())
        lost = list(self._unanswered.values())
        # A link to another site is scheduled and then ignored, which is no gap. A redirect to another site is one.
        if len(lost) > stats.get("offsite/filtered", 0) or any("redirect_urls" in each.meta for each in lost):
            yield f"{lost[-1].url} gave no response"
        yield from _faulty_stats(stats)
        yield from (f"a pipeline dropped the item of {name}" for name in self._dropped_records(run))

    def _scheduled(self, request: Request) -> None:
        if (
            request.meta.get(_PAGE) not in self._unanswered
            or not {"redirect_urls", "retry_times"} & request.meta.keys()
        ):
            request.meta[_PAGE] = uuid4().hex
        self._unanswered[request.meta[_PAGE]] = request

    def _filtered(self, request: Request) -> None:
        """A repeated request is no gap, unless its redirects have led back to one of their own."""
        if request.url not in request.meta.get("redirect_urls", ()):
            self._unanswered.pop(request.meta.get(_PAGE, ""), None)

    def _received(self, response: Response, request: Request) -> None:
        if _PAGE not in request.meta:  # It is robots.txt or a picture.
            return
        self._unanswered.pop(request.meta[_PAGE], None)
        if response.status < 300 or response.status in _GONE:
            self._refused.pop(request.url, None)  # The spider may have asked again itself.
        else:
            self._refused[request.url] = response.status

    def _item_failed(self) -> None:
        self._faults["a pipeline raised an error"] = None

    def _item_dropped(self, item: Any, exception: BaseException) -> None:
        if not type(exception).__module__.startswith(__package__):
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


def _faulty_stats(stats: Mapping[str, Any]) -> Iterator[str]:
    """The stats also cover the requests that a resumed job scheduled before its pause."""
    ignored = stats.get("downloader/exception_type_count/scrapy.exceptions.IgnoreRequest", 0)
    retried = sum(n for name, n in stats.items() if name.startswith("retry/reason_count/") and "." in name)
    if stats.get("downloader/exception_count", 0) > ignored + retried:
        yield "a download failed"
    yield from (f"the stat {name} is {stats[name]}" for name in stats if name.startswith(_FAULTY_STATS))
