"""This module renders a table as one self-contained HTML file, in which scraped text is never markup."""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from html import escape
from pathlib import Path
from typing import Any

from scrapy_entityres.files.write.cells import StyledCell, bare, printable
from scrapy_entityres.files.write.table import Table, cell_text
from scrapy_entityres.runtime.arrays import batched

STATIC = Path(__file__).with_name("static")
_REPORT_SCRIPTS = ("chart.js", "details.js", "table.js", "report.js")
# Details are nine tenths of a large report. A browser unpacks a block of them only when one of its rows is opened.
_DETAILS_A_BLOCK = 100


@dataclass
class Page:
    """A page shows a table, and what only HTML has room for."""

    table: Table
    above: Sequence[Table] = ()
    problems: Sequence[str] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    """What a row opens, by the value in its `entity_id` column."""
    reference: str | None = None
    store: str = ""
    """The store as a command on the page names it."""


def render_page(page: Page) -> str:
    places = {key: place for place, key in enumerate(page.details)}
    data = {
        "tables": [_table(each, places) for each in (*page.above, page.table)],
        "problems": list(map(printable, page.problems)),
        "reference": page.reference,
        "store": page.store,
        "block": _DETAILS_A_BLOCK,
    }
    body = (STATIC / "report.html").read_text("utf-8").replace("{title}", escape(page.table.title))
    body += "".join([data_element("data", data), *_detail_blocks(page.details)])
    return whole_page(page.table.title, body, STATIC / "report.css", [STATIC / name for name in _REPORT_SCRIPTS])


def data_element(name: str, data: Any) -> str:
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script id="{name}" type="application/json">{text}</script>'


def _detail_blocks(details: Mapping[str, Any]) -> Iterator[str]:
    """The first block stays plain, so that a small report can be searched as a text file."""
    for number, block in enumerate(batched(details.values(), _DETAILS_A_BLOCK)):
        packed = gzip.compress(json.dumps(block, separators=(",", ":")).encode(), 6, mtime=0)
        yield data_element(f"details-{number}", base64.b64encode(packed).decode() if number else block)


def _table(table: Table, places: Mapping[str, int]) -> dict[str, Any]:
    """A column that a screen has no room for is left out, so that search doesn't find what nobody can see."""
    names, rows = list(table.columns), table.rows
    shown = [n for n, name in enumerate(names) if name not in table.minor]
    shown = [n for n in shown if names[n] in table.shops or not rows or any(bare(row[n]) is not None for row in rows)]
    key = names.index("entity_id") if places and "entity_id" in names else None
    columns = [
        {
            "name": printable(names[n]),
            "numeric": {type(bare(row[n])) for row in rows} <= {Decimal, int, float, type(None)},
            "shop": table.shops.get(names[n]),
            "frozen": names[n] in table.frozen,
            "filter": names[n] in table.filters,
        }
        for n in shown
    ]
    return {
        "title": table.title,
        "columns": columns,
        "rows": [[_cell(row[n], has_link=key is None) for n in shown] for row in rows],
        "details": None if key is None else [places.get(row[key]) for row in rows],
    }


def whole_page(title: str, body: str, styles: Path, scripts: Sequence[Path], allowed: str = "") -> str:
    """Give a page that applies these styles and runs these scripts after the shared ones, and no others."""
    style = "".join(path.read_text("utf-8") for path in (STATIC / "base.css", styles))
    script = "".join(path.read_text("utf-8") for path in (STATIC / "base.js", *scripts))
    policy = f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; base-uri 'none'; {allowed}"
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><meta name="referrer" content="same-origin">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{escape(title)}</title>'
        f"<style>{style}</style></head><body>{body}<script>{script}</script></body></html>"
    )


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _cell(cell: Any, has_link: bool) -> Any:
    """Give a cell as its text, or as its text, its marks and its link. Where a row has details, the links are there."""
    text = printable(cell_text(cell)[:1000])
    if not isinstance(cell, StyledCell):
        return text
    marks, link = f"{cell.mark} {'doubtful' * cell.is_doubtful}".strip(), cell.link if has_link else None
    return [text, marks, link] if marks or link else text
