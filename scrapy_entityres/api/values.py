"""This module turns a report's cells into Python's own types, and Python's values into the texts of flags."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from scrapy_entityres.files.write.cells import bare
from scrapy_entityres.files.write.table import Table

_TIMES = {"seen_at", "since", "until", "below_map_since"}
_MONEY = ("price", "regular_price", "member_price", "shipping", "unit_price")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def typed_rows(table: Table) -> list[dict[str, Any]]:
    rows = [dict(zip(table.columns, map(bare, row), strict=True)) for row in table.rows]
    for row in rows:
        row.update({name: _time(row[name]) for name in _TIMES.intersection(row)})
        if table.columns[0] == "date":
            row["date"] = date.fromisoformat(row["date"])
    return rows


def typed_survivor(fields: dict[str, Any]) -> dict[str, Any]:
    """Give the money and the times of a survivor's offers their types. The user's own fields stay as they came."""
    for offer in fields["offers"]:
        offer.update({name: Decimal(offer[name]) for name in _MONEY if offer[name] is not None})
        offer["seen_at"] = _time(offer["seen_at"])
    return fields


def as_text(value: Any) -> str | None:
    return None if value is None else value.isoformat() if isinstance(value, date) else str(value)


def _time(value: Any) -> Any:
    return datetime.fromisoformat(value) if isinstance(value, str) and _TIME.fullmatch(value) else value
