"""Crawl a file of offers, served as listing pages on loopback, and print the items per second.

Usage: python benchmarks/crawl.py RECORDS COUNT [PIPELINE STORE]
"""

from __future__ import annotations

import json
import sys
import threading
import time
from collections.abc import Iterator
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import CrawlerProcess
from scrapy.http import Response

PER_PAGE = 50
FIELDS = ("id", "source", "title", "price")


def serve(rows: list[dict[str, str]]) -> list[str]:
    cards = ["<dl>" + "".join(f'<dd class="{n}">{escape(row[n])}</dd>' for n in FIELDS) + "</dl>" for row in rows]
    pages = ["".join(cards[start : start + PER_PAGE]).encode() for start in range(0, len(cards), PER_PAGE)]

    class Page(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body := pages[int(self.path[1:])])))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), Page)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return [f"http://127.0.0.1:{server.server_port}/{number}" for number in range(len(pages))]


class Shop(Spider):
    name = "shop"

    def parse(self, response: Response) -> Iterator[dict[str, str | None]]:
        for card in response.css("dl"):
            yield {name: card.css(f".{name}::text").get() for name in FIELDS}


def main(records: str, count: str, pipeline: str = "", store: str = "") -> None:
    with Path(records).open() as file:
        urls = serve([json.loads(line) for line in islice(file, int(count))])
    settings: dict[str, Any] = dict.fromkeys(("COOKIES_ENABLED", "TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED"), 0)
    if pipeline:
        settings |= {"ITEM_PIPELINES": {f"scrapy_entityres.{pipeline}": 500}, "ENTITYRES_STORE": store}
    process = CrawlerProcess(settings | {"LOG_LEVEL": "ERROR"})
    crawler, times = process.create_crawler(Shop), []

    def note() -> None:
        times.append(time.perf_counter())

    for signal in (signals.spider_opened, signals.item_scraped):
        crawler.signals.connect(note, signal)
    process.crawl(crawler, start_urls=urls)
    process.start()
    is_merged = pipeline == "EntityResolutionPipeline"
    assert len(times) > 1 if is_merged else len(times) == int(count) + 1, f"only {len(times) - 1} items came out"
    print(int(count) / (times[-1] - times[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
