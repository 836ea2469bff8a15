"""This module serves the review page on loopback. No other site in the browser may read or change anything."""

import json
import threading
from collections.abc import Callable
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from scrapy_entityres.errors import EntityResError, InputError
from scrapy_entityres.reports.pages.document import data_element, whole_page
from scrapy_entityres.review.actions import ACTIONS
from scrapy_entityres.review.session import ReviewSession
from scrapy_entityres.review.shown import Json

_PAGE = Path(__file__).with_name("static") / "review"
_SCRIPTS = ("texts.js", "records.js", "steps.js", "results.js", "keys.js", "review.js")
_LONGEST_BODY = 1_000_000
# The page asks a shop for a picture only once the reviewer has turned pictures on.
_ALLOWED = "connect-src 'self'; img-src http: https:"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}


class ReviewServer(ThreadingHTTPServer):
    """This server gives one review session to the browser, one request at a time."""

    def __init__(self, review: ReviewSession, port: int, command: str) -> None:
        """`command` is what starts this server again, for the page to show once it has stopped."""
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"can't listen on port {port}: {error}. Choose another with --port.") from None
        self.review = review
        self.command = f"{command} --port {self.server_port}"
        self.lock = threading.Lock()
        self.hosts = {f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")}
        self.url = f"http://127.0.0.1:{self.server_port}/"


class _Handler(BaseHTTPRequestHandler):
    """This checks a request's host and origin, and routes it to the review session."""

    server: ReviewServer
    timeout = 30

    def do_GET(self) -> None:
        address, review = urlsplit(self.path), self.server.review
        if not self._is_own(needs_origin=False):
            return
        if address.path == "/":
            body = _PAGE.with_suffix(".html").read_text("utf-8") + data_element("command", self.server.command)
            scripts = [_PAGE.with_name(name) for name in _SCRIPTS]
            page = "".join(whole_page("Review", [body], _PAGE.with_suffix(".css"), scripts, _ALLOWED))
            self._send(200, "text/html; charset=utf-8", page)
        else:
            query = parse_qs(address.query).get("q", [""])[0].replace("\0", "")
            readers: dict[str, Callable[[str], Json]] = {
                "/question": review.question,
                "/search": review.search,
                "/members": review.members,
            }
            self._answer(partial(readers[address.path], query) if address.path in readers else None)

    def do_POST(self) -> None:
        if self._is_own(needs_origin=True):
            action = ACTIONS.get(self.path)
            self._answer(partial(action, self.server.review, self._body()) if action else None)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _is_own(self, needs_origin: bool) -> bool:
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        if host in self.server.hosts and (origin == f"http://{host}" or not (origin or needs_origin)):
            return True
        self._send(403, "application/json", json.dumps({"error": f"Open this page as {self.server.url}"}))
        return False

    def _body(self) -> Json:
        """Give the request's JSON object. Anything else counts as an empty one, which lacks what an action needs."""
        try:
            body = json.loads(self.rfile.read(min(abs(int(self.headers.get("Content-Length", 0))), _LONGEST_BODY)))
        except (ValueError, RecursionError):
            return {}
        return body if isinstance(body, dict) else {}

    def _answer(self, action: Callable[[], Json] | None) -> None:
        try:
            with self.server.lock:
                status, body = (200, action()) if action else (404, {"error": "There is no such page."})
        except EntityResError as error:
            status, body = 400, {"error": str(error)}
        except Exception as error:
            status, body = 500, {"error": f"Failed with {type(error).__name__}: {error}"}
        self._send(status, "application/json", json.dumps(body))

    def _send(self, status: int, kind: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
