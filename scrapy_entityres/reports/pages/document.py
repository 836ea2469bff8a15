"""This module wraps styles, scripts and data into one HTML file, in which scraped text is never markup."""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from html import escape
from pathlib import Path
from typing import Any

from scrapy_entityres.files.write import dumps

STATIC = Path(__file__).with_name("static")
# A small report stays plain, so that it can be searched as a text file.
_LARGEST_PLAIN = 50_000


def data_element(name: str, data: Any) -> str:
    return _element(name, json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))


class PackedElements:
    """This gathers data elements. Large data is compressed into one JSON string, by a thread while the caller goes on.

    The page's `readData` takes either form.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._elements: list[str | Future[str]] = []

    def add(self, name: str, data: Any) -> None:
        text = dumps(data)
        is_small = len(text) <= _LARGEST_PLAIN
        self._elements.append(data_element(name, data) if is_small else self._thread.submit(_compressed, name, text))

    def __iter__(self) -> Iterator[str]:
        return (each if isinstance(each, str) else each.result() for each in self._elements)


def _compressed(name: str, text: bytes) -> str:
    return _element(name, f'"{base64.b64encode(gzip.compress(text, 3, mtime=0)).decode()}"')


def _element(name: str, text: str) -> str:
    return f'<script id="{name}" type="application/json">{text}</script>'


def whole_page(
    title: str, body: Iterable[str], styles: Path, scripts: Sequence[Path], allowed: str = ""
) -> Iterator[str]:
    """Give in parts a page that has these styles and scripts after the shared ones, and allows no others."""
    style = "".join(path.read_text("utf-8") for path in (STATIC / "base.css", styles))
    script = "".join(path.read_text("utf-8") for path in (STATIC / "base.js", *scripts))
    policy = f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; base-uri 'none'; {allowed}"
    yield (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><meta name="referrer" content="same-origin">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{escape(title)}</title>'
        f"<style>{style}</style></head><body>"
    )
    yield from body
    yield f"<script>{script}</script></body></html>"


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
