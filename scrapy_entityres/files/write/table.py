"""This module holds a report as a table, which can then be written in any format."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from scrapy_entityres.files.write.cells import bare


class Series(NamedTuple):
    """This holds one line of a chart."""

    name: str
    steps: list[tuple[str, str, float]]
    """From when and until when each value held."""


@dataclass
class Table:
    """This holds a report's title, columns and rows."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    """A cell is a plain value or a `StyledCell` one."""
    charts: Sequence[Sequence[Series]] | None = None
    """One for each row."""
    minor: Collection[str] = ()
    """The columns that a screen has no room for."""
    shops: Sequence[str] = ()
    """The columns that each hold one shop's prices, the user's own first. A terminal shows only the fullest."""

    def records(self) -> Iterator[dict[str, Any]]:
        """The rows in plain JSON types. Money is a decimal string."""
        for row in self.rows:
            values = (f"{value:f}" if isinstance(value, Decimal) else value for value in map(bare, row))
            yield dict(zip(self.columns, values, strict=True))


def cell_text(cell: Any) -> str:
    value = bare(cell)
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)
