"""This module turns a report into the data that the page's scripts lay out."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from scrapy_entityres.files.write.cells import StyledCell, printable
from scrapy_entityres.files.write.table import Table, cell_text
from scrapy_entityres.reports.pages.document import STATIC, PackedElements, whole_page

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


class Details:
    """This holds what a row opens, for each entity that the page shows."""

    def __init__(self, dates: Sequence[str] = (), reference: str | None = None, store: str = "") -> None:
        self.dates = dates
        """The dates that the charts' steps refer to."""
        self.reference = reference
        self.store = store
        """The store as a command on the page names it."""
        self.places: dict[str, int] = {}
        """Each entity's place among the details."""
        self._names: list[str] = []
        self._block: list[Any] = []
        self._elements = PackedElements()

    def add(self, entity_id: str, names: str, content: Any) -> None:
        """`names` has the barcodes and record names by which search finds the entity."""
        self.places[entity_id] = len(self._names)
        self._names.append(names)
        self._block.append(content)
        if len(self._block) == _DETAILS_A_BLOCK:
            self._pack_block()

    def elements(self) -> PackedElements:
        """Give the data elements, once all the details have been added."""
        if self._block:
            self._pack_block()
        self._elements.add("names", self._names)
        return self._elements

    def _pack_block(self) -> None:
        self._elements.add(f"details-{(len(self._names) - 1) // _DETAILS_A_BLOCK}", self._block)
        self._block = []


@dataclass
class Page:
    """A page shows a table, and what only HTML has room for."""

    table: Table
    problems: Sequence[str] = ()
    details: Details = field(default_factory=Details)
    other_tables: Mapping[str, Table] = field(default_factory=dict)
    morning: Mapping[str, Any] | None = None
    """What the morning report shows besides its tables."""


def render_page(page: Page, separator: str = ",", decimal_mark: str = ".") -> Iterator[str]:
    """Give the parts of the file. The separator and the decimal mark are those of the CSV files that the page saves."""
    details = page.details
    of_details = details.elements()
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
    elements = PackedElements()
    elements.add("data", data)
    body = chain(['<div id="page"><noscript>This report needs JavaScript.</noscript></div>'], of_details, elements)
    return whole_page(page.table.title, body, STATIC / "report.css", [STATIC / f"{name}.js" for name in _SCRIPTS])


def _table(table: Table, places: Mapping[str, int]) -> dict[str, Any]:
    names = list(table.columns)
    key = names.index("entity_id") if places and "entity_id" in names else None
    cells = list(zip(*table.rows, strict=True)) or [()] * len(names)
    return {
        "title": table.title,
        "columns": [_column(table, name, own) for name, own in zip(names, cells, strict=True)],
        "rows": list(zip(*(_cells(own, has_link=key is None) for own in cells), strict=True)),
        "details": None if key is None else list(map(places.get, cells[key])),
    }


def _column(table: Table, name: str, cells: Sequence[Any]) -> dict[str, Any]:
    types = set(map(type, cells))
    if StyledCell in types:
        types = {type(cell.value if isinstance(cell, StyledCell) else cell) for cell in cells}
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


def _cells(cells: Sequence[Any], has_link: bool) -> Sequence[Any]:
    """Give a column's cells. Most columns hold only short, plain texts, which need no closer look."""
    if {str, type(None)}.issuperset(map(type, cells)):
        texts = [cell or "" for cell in cells]
        if max(map(len, texts), default=0) <= _LONGEST_CELL and "".join(texts).isprintable():
            return texts
    return ["" if cell is None else _cell(cell, has_link) for cell in cells]


def _cell(cell: Any, has_link: bool) -> Any:
    """Give a cell as its text, or as its text, marks, link and age. Where a row has details, the links are there."""
    value = cell.value if isinstance(cell, StyledCell) else cell
    text = f"{value:f}" if isinstance(value, Decimal) else printable(cell_text(value)[:_LONGEST_CELL])
    if not isinstance(cell, StyledCell):
        return text
    marks = f"{cell.mark} doubtful" if cell.is_doubtful else cell.mark
    link = cell.link if has_link else None
    return [text, marks, link, cell.age_days] if marks or link or cell.age_days is not None else text
