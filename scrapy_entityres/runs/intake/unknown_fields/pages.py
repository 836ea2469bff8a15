"""A scraper may put all the titles and prices of a page into one item. This module recognises such an item."""

import re
from typing import Any

from scrapy_entityres.products.pricing.prices import Notation, read_terms
from scrapy_entityres.records.lookups import Mapped
from scrapy_entityres.records.roles import role_fields
from scrapy_entityres.records.shop_items.table import PRICE_ROLES

WHOLE_PAGE = (
    "an item holds a list of titles and a list of prices, as of a whole page. Lists that were scraped apart may not "
    "line up, so have the scraper loop over the products and give an item or a row for each."
)

# Two amounts may be a former price and today's.
_FEWEST = 3
_LONGEST = 2000
# Python prints a list with quotes, and Scrapy's CSV joins one with bare commas.
_QUOTED_BREAK = re.compile(r"""['"], ['"]""")
_BARE_BREAK = re.compile(r",(?![ \d])|(?<=\.\d\d),")


def is_whole_page(fields: dict[str, Any], mapped: Mapped) -> bool:
    """Tell whether an item has several prices in one field, and several titles in another."""
    titles = (_parts(fields[name]) for name in role_fields(fields, mapped, ["title"]))
    if all(len(each) < _FEWEST for each in titles):
        return False
    prices = (_parts(fields[name]) for name in role_fields(fields, mapped, PRICE_ROLES))
    return any(sum(bool(read_terms(part, Notation()).asked.amount) for part in each) >= _FEWEST for each in prices)


def _parts(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value[:_LONGEST]) if isinstance(value, list | tuple) else []
    text = value[:_LONGEST]
    return (_QUOTED_BREAK if text.startswith("[") else _BARE_BREAK).split(text.strip("[]'\""))
