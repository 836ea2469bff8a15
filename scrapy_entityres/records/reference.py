"""This module reads the roles that only the user's own catalogue has: category, cost, MAP and competitors' URLs.

MAP is the minimum advertised price, below which a maker asks shops not to offer a product.
"""

import re
from functools import lru_cache, partial
from typing import Any

from scrapy_entityres.config.roles import ROLES
from scrapy_entityres.records.lookups import Lookup, Mapped, look_up
from scrapy_entityres.records.observations import Record
from scrapy_entityres.records.shop_items.table import REFERENCE_NAMES, name_key, without_currency
from scrapy_entityres.records.values import READERS, texts

# A comma or a semicolon may be a part of a URL, and so separates two only where another begins.
_BETWEEN_URLS = re.compile(r"""[,;'"\]]*[\s|]+['"\[]*|['"]?[,;]['"]?(?=https?://|www\.)|^\[['"]?|['"]\]$""")


def reference_roles(record: Record) -> dict[str, Any]:
    """Give those of the four roles that a record has. A field that the user has mapped to one comes first.

    A column such as "Cost (USD)" also gives `cost_currency`.
    """
    found: dict[str, Any] = {}
    for seen in record.observations:
        found |= look_up(seen.fields, reference_lookups(tuple(seen.fields), seen.layout.fields))
        found |= {role: seen.roles[role] for role in REFERENCE_NAMES if role in seen.roles}
    return found


def competitor_urls(record: Record) -> list[str]:
    """Give the addresses of the pages that a record says sell its product, as they were typed."""
    if not (stated := reference_roles(record).get("competitor_urls")):
        return []
    return list(dict.fromkeys(url for text in texts(stated) for url in _BETWEEN_URLS.split(text) if "." in url))


@lru_cache(maxsize=1024)
def reference_lookups(names: tuple[str, ...], mapped: Mapped) -> list[Lookup]:
    """Give the lookups of these roles under their usual names, apart from the roles and fields that are mapped."""
    roles, taken = {role for role, _ in mapped}, {name_key(field) for _, field in mapped}
    lookups = []
    for role, wanted in ((role, key) for role, usual in REFERENCE_NAMES.items() if role not in roles for key in usual):
        for name in (name for name in names if name_key(str(name)) not in taken):
            key, currency = without_currency(str(name)) or (name_key(str(name)), None)
            if role == "competitor_urls" and re.sub(r"\d", "", key) == wanted:
                lookups.append(Lookup(role, (name,), texts))
            elif key == wanted:
                lookups.append(Lookup(role, (name,), READERS[ROLES[role].read_as]))
                lookups += [Lookup(f"{role}_currency", (name,), partial(_constant, currency))] * bool(currency)
    return lookups


def _constant(result: Any, _value: Any) -> Any:
    return result
