"""This module holds a report as a table, which can then be written in any format."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from scrapy_entityres.files.write.cells import bare


@dataclass
class Table:
    """This holds a report's title, columns and rows."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    """A cell is a plain value or a `StyledCell` one."""
    minor: Collection[str] = ()
    """The columns that a screen has no room for."""
    shops: Mapping[str, str] = field(default_factory=dict)
    """The columns that each hold one shop's prices, with their sources. The user's own is first."""
    frozen: Sequence[str] = ()
    """The first columns, which stay in view while a page scrolls sideways."""
    spare: Collection[str] = ()
    """The columns that a page has room for, but a terminal doesn't."""
    filters: Sequence[str] = ()
    """The columns whose values a page offers as filters."""
    own_fields: Collection[str] = ()
    """The columns that hold fields of the user's catalogue."""

    def records(self) -> Iterator[dict[str, Any]]:
        """The rows in plain JSON types. Money is a decimal string."""
        for row in self.rows:
            values = (f"{value:f}" if isinstance(value, Decimal) else value for value in map(bare, row))
            yield dict(zip(self.columns, values, strict=True))


def cell_text(cell: Any) -> str:
    value = bare(cell)
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)
