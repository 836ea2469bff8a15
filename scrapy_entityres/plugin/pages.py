"""This module follows each page of a crawl from its request to its response, through redirects and retries."""

from collections import Counter
from urllib.parse import urlsplit

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.pipelines.media import MediaPipeline

from scrapy_entityres.records.names.urls import host

# A request has this key in its meta while its page is open. A redirect or a retry has a copy, and so has the
# process that takes the request from a shared queue, or from a JOBDIR after a pause.
_OPEN = "entityres_page"
_GONE = (404, 410)
_URLS_KEPT = 100


class Pages:
    """This counts the pages that are open: one more when a page is asked for, and one less when it comes.

    The counts of all the processes of a run add up to nothing if no page was lost.
    """

    def __init__(self, crawler: Crawler, run: int) -> None:
        self._plain = f"{run}"
        self._redirected = f"{run} redirected"
        self._has_media = crawler.get_item_pipeline(MediaPipeline) is not None  # type: ignore[type-abstract]
        self._counts = Counter[str]()
        self._waiting: dict[str, None] = {}
        self.statuses: dict[str, int] = {}
        """The status of each page that was neither served nor gone."""
        self._first_urls: list[str] = []
        crawler.signals.connect(self._scheduled, signals.request_scheduled)
        crawler.signals.connect(self._filtered, signals.request_dropped)
        crawler.signals.connect(self._sent, signals.request_reached_downloader)
        crawler.signals.connect(self._received, signals.response_received)

    @property
    def open_pages(self) -> int:
        return self._counts[self._plain]

    @property
    def open_redirects(self) -> int:
        return self._counts[self._redirected]

    @property
    def open_url(self) -> str:
        return next(reversed(self._waiting), "")

    @property
    def hosts(self) -> set[str]:
        """The hosts that the crawl began with."""
        return set(filter(None, map(host, self._first_urls)))

    def _scheduled(self, request: Request) -> None:
        if {"redirect_urls", "retry_times"} & request.meta.keys():
            self._close(request)
        self._open(request)

    def _sent(self, request: Request) -> None:
        """A callback may download a page itself, without the scheduler."""
        if not self._is_open(request) and self._is_page(request):
            self._open(request)

    def _filtered(self, request: Request) -> None:
        """A repeated request loses no page, unless its redirects have led back to one of their own."""
        if request.url not in request.meta.get("redirect_urls", ()):
            self._close(request)

    def _received(self, response: Response, request: Request) -> None:
        if not self._is_open(request) and not self._is_page(request):
            return
        self._close(request)
        if response.status < 300 or response.status in _GONE:
            self.statuses.pop(request.url, None)  # The spider may have asked again itself.
        else:
            self.statuses[request.url] = response.status

    def _open(self, request: Request) -> None:
        mark = request.meta[_OPEN] = self._redirected if "redirect_urls" in request.meta else self._plain
        self._counts[mark] += 1
        self._waiting[_first_url(request)] = None
        if len(self._first_urls) < _URLS_KEPT:
            self._first_urls.append(request.url)

    def _close(self, request: Request) -> None:
        if self._is_open(request):
            self._counts[request.meta.pop(_OPEN)] -= 1
            self._waiting.pop(_first_url(request), None)

    def _is_open(self, request: Request) -> bool:
        return request.meta.get(_OPEN) in (self._plain, self._redirected)

    def _is_page(self, request: Request) -> bool:
        """Scrapy itself downloads robots.txt and the files of a media pipeline, and those hold no offers."""
        if request.callback is not NO_CALLBACK:
            return True
        is_media = self._has_media and {"handle_httpstatus_all", "handle_httpstatus_list"} & request.meta.keys()
        return not is_media and urlsplit(_first_url(request)).path != "/robots.txt"


def _first_url(request: Request) -> str:
    return str(next(iter(request.meta.get("redirect_urls", ())), request.url))
