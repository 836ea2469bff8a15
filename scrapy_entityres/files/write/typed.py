"""This module gives each column of a report one type, for the formats that need it: Parquet and SQL."""

from decimal import Decimal
from typing import Any, NamedTuple

from scrapy_entityres.files.write.cells import bare
from scrapy_entityres.files.write.table import Table, cell_text

# These types hold on a night when a column is empty, so that tables of several nights fit together.
_NAMES = {
    Decimal: """price old_price new_price my_price compared_price regular_price member_price unit_price shipping percent
        cheapest median my_gap my_gap_percent cost margin margin_percent margin_at_cheapest margin_at_cheapest_percent
        map gap suggested_price their_price""",
    float: """confidence score price_index carried_share priced usual_priced matched new match_threshold
        review_threshold precision precision_low precision_high recall recall_low recall_high""",
    int: "my_rank run offers usual_offers products carried compared cheaper equal dearer sold_out labels old age_days "
    "cheapest_age_days",
    bool: "is_cheapest tax_included",
}
_USUAL = {name: kind for kind, names in _NAMES.items() for name in names.split()}


class Column(NamedTuple):
    """A column's values are None or of its type, which is bool, int, float, Decimal or str."""

    name: str
    kind: type
    values: list[Any]


def typed_columns(table: Table) -> list[Column]:
    columns = []
    for place, name in enumerate(table.columns):
        values = [bare(row[place]) for row in table.rows]
        kind = _common_type(values) or (Decimal if name in table.shops else _USUAL.get(name, str))
        convert = _storable if kind is str else kind
        columns.append(Column(_storable(name), kind, [None if each is None else convert(each) for each in values]))
    return columns


def _common_type(values: list[Any]) -> type | None:
    kinds = {type(each) if type(each) is not int or abs(each) < 2**53 else str for each in values if each is not None}
    wide = (kind for kind in (float, Decimal) if kinds <= {int, kind})
    return None if not kinds else kinds.pop() if kinds in ({bool}, {int}) else next(wide, str)


def _storable(value: Any) -> str:
    """Escape what UTF-8 or PostgreSQL can't hold."""
    return cell_text(value).encode("utf-8", "backslashreplace").decode().replace("\0", "\\x00")
