"""This module turns a report into the data that the page's scripts lay out."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from scrapy_entityres.files.write.cells import StyledCell, bare, printable
from scrapy_entityres.files.write.table import Table, cell_text
from scrapy_entityres.reports.pages.document import STATIC, packed_element, whole_page
from scrapy_entityres.runtime.arrays import batched

_SCRIPTS = (
    "data",
    "address",
    "columns",
    "saving",
    "table",
    "filters",
    "chart",
    "details",
    "products",
    "positions",
    "rivals",
    "prices",
    "morning",
    "report",
)
# Details are most of a large report. A browser unpacks a block of them only when one of its rows is opened.
_DETAILS_A_BLOCK = 200
_LONGEST_CELL = 1000


@dataclass
class Details:
    """This holds what a row opens, for each entity that the page shows."""

    places: dict[str, int] = field(default_factory=dict)
    """Each entity's place in the two lists."""
    contents: list[Any] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """The barcodes and record names by which search finds each entity."""
    dates: Sequence[str] = ()
    """The dates that the charts' steps refer to."""
    reference: str | None = None
    store: str = ""
    """The store as a command on the page names it."""


@dataclass
class Page:
    """A page shows a table, and what only HTML has room for."""

    table: Table
    problems: Sequence[str] = ()
    details: Details = field(default_factory=Details)
    other_tables: Mapping[str, Table] = field(default_factory=dict)
    morning: Mapping[str, Any] | None = None
    """What the morning report shows besides its tables."""


def render_page(page: Page, separator: str = ",", decimal_mark: str = ".") -> str:
    """The separator and the decimal mark are those of the CSV files that the page saves."""
    details = page.details
    tables = {"main": page.table, **page.other_tables}
    data = {
        "tables": {name: _table(table, details.places) for name, table in tables.items()},
        "problems": list(map(printable, page.problems)),
        "morning": page.morning,
        "reference": details.reference,
        "store": details.store,
        "dates": details.dates,
        "block": _DETAILS_A_BLOCK,
        "csv": {"separator": separator, "decimalMark": decimal_mark},
    }
    blocks = enumerate(batched(details.contents, _DETAILS_A_BLOCK))
    elements = [packed_element("data", data), packed_element("names", details.names)]
    elements += (packed_element(f"details-{number}", block) for number, block in blocks)
    body = '<div id="page"><noscript>This report needs JavaScript.</noscript></div>' + "".join(elements)
    return whole_page(page.table.title, body, STATIC / "report.css", [STATIC / f"{name}.js" for name in _SCRIPTS])


def _table(table: Table, places: Mapping[str, int]) -> dict[str, Any]:
    names = list(table.columns)
    key = names.index("entity_id") if places and "entity_id" in names else None
    return {
        "title": table.title,
        "columns": [_column(table, place) for place in range(len(names))],
        "rows": [[_cell(cell, has_link=key is None) for cell in row] for row in table.rows],
        "details": None if key is None else [places.get(row[key]) for row in table.rows],
    }


def _column(table: Table, place: int) -> dict[str, Any]:
    name = table.columns[place]
    types = {type(bare(row[place])) for row in table.rows}
    is_known = name not in table.shops and name not in table.own_fields
    heading = _headings().get(name) if is_known else None
    label, explanation, *style = heading or (_in_words(name), "")
    return {
        "name": printable(name),
        "label": printable(table.shops.get(name, label)),
        "help": explanation,
        "style": next(iter(style), None),
        "numeric": types <= {Decimal, int, float, type(None)},
        "shown": name not in table.minor and (name in table.shops or types != {type(None)}),
        "shop": table.shops.get(name),
        "own": name in table.own_fields,
        "frozen": name in table.frozen,
        "filter": name in table.filters,
    }


@cache
def _headings() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("headings.toml").read_text("utf-8"))


def _in_words(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def _cell(cell: Any, has_link: bool) -> Any:
    """Give a cell as its text, or as its text, marks, link and age. Where a row has details, the links are there."""
    if cell is None:
        return ""
    text = printable(cell_text(cell)[:_LONGEST_CELL])
    if not isinstance(cell, StyledCell):
        return text
    marks = f"{cell.mark} doubtful" if cell.is_doubtful else cell.mark
    link = cell.link if has_link else None
    return [text, marks, link, cell.age_days] if marks or link or cell.age_days is not None else text
