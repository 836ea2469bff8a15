import json
import subprocess
import sys
import threading
import time
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from offers import json_lines

SCRIPT = Path(__file__).with_name("crawler.py")


class Shop(ThreadingHTTPServer):
    """Serves rows as numbered HTML pages, each with links to the next few."""

    request_queue_size = 128

    def __init__(self, rows, per_page, delay):
        super().__init__(("127.0.0.1", 0), Page)
        self.pages = [rows[start : start + per_page] for start in range(0, len(rows), per_page)] or [[]]
        self.delay = delay
        self.url = f"http://127.0.0.1:{self.server_port}/0"


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path in ("/robots.txt", "/loop", "/moved"):
            body = b"User-agent: *\nDisallow: /private\n" * (self.path == "/robots.txt")
            self.send_response(200 if body else 302)
            self.send_header("Location", "/loop" if self.path == "/loop" else "/0")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
            return
        number, pages = int(self.path[1:]), self.server.pages
        if number >= max(len(pages), 400):
            self.send_error(number)
            return
        time.sleep(self.server.delay)
        rows = (
            "".join(f'<dd class="{name}">{escape(str(value))}</dd>' for name, value in row.items())
            for row in pages[number]
        )
        links = (f'<a href="/{each}">more</a>' for each in range(number + 1, min(number + 4, len(pages))))
        body = ("<body>" + "".join(f"<dl>{row}</dl>" for row in rows) + "".join(links)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Crawl:
    """One Scrapy process."""

    def __init__(self, folder, plan, python):
        self.folder = folder
        folder.mkdir()
        (folder / "plan.json").write_text(json.dumps(plan))
        (folder / "crawler.py").write_text(SCRIPT.read_text())
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen([python, "crawler.py"], cwd=folder, stderr=log)

    def wait_for(self, name, lines=1):
        deadline = time.monotonic() + 90
        while not (self.folder / name).exists() or (self.folder / name).read_text().count("\n") < lines:
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.02)
        return self

    def finish(self):
        assert self.process.wait(150) == 0, self.log
        return self

    def lines(self, name):
        return json_lines((self.folder / name).read_text()) if (self.folder / name).exists() else []

    log = property(lambda self: (self.folder / "log").read_text())
    items = property(lambda self: self.lines("feed.jsonl"))
    yielded = property(lambda self: self.lines("yielded.jsonl"))
    stats = property(lambda self: self.lines("stats.jsonl")[0])


@pytest.fixture
def serve():
    shops = []

    def start(rows, per_page=10, delay=0.0):
        shops.append(Shop(rows, per_page, delay))
        threading.Thread(target=shops[-1].serve_forever, args=(0.05,), daemon=True).start()
        return shops[-1].url

    yield start
    for shop in shops:
        shop.shutdown()
        shop.server_close()


@pytest.fixture
def start_crawl(tmp_path):
    """Upper-case arguments are Scrapy settings. The others tell `crawler.py` how to behave."""
    crawls = []

    def start(url, python=sys.executable, **plan):
        crawls.append(Crawl(tmp_path / f"crawl{len(crawls)}", plan | {"url": url}, python))
        return crawls[-1]

    yield start
    for each in crawls:
        each.process.kill()
        each.process.wait()


@pytest.fixture
def crawl(start_crawl):
    return lambda url, **plan: start_crawl(url, **plan).finish()
