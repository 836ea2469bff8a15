"""This module holds the rule for an unchanged item: an observation repeats another if their `content` is equal.

The content is every field but those that give the time, the mapping that they were read by, and whether a sale is
running. A repeat only extends the earlier observation. `stores/repeats.py` has quicker ways to tell most repeats.
"""

from functools import lru_cache

from scrapy_entityres.config.roles import SHARED
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.roles import Mapped, role_fields
from scrapy_entityres.records.shop_items.sales import is_sale_running


def content(observation: Observation) -> str:
    """Give what an observation says, apart from when it said so."""
    times = time_fields(observation)
    # A large value that a store keeps once for an item's variants is stood for by its digest.
    shared = digests if isinstance(digests := observation.fields.get(SHARED), dict) else {}
    stated = sorted(
        (str(name), repr(sorted(value, key=repr) if isinstance(value, set) else value))
        for name, value in observation.fields.items()
        if name not in times and name not in shared
    )
    return f"{stated!r}{observation.layout.fields!r}{is_on_sale(observation)}"


def time_fields(observation: Observation) -> frozenset[str]:
    """Give the fields that hold an observation's own time."""
    if not observation.is_dated:
        return frozenset()
    return _time_fields(tuple(observation.fields), observation.layout.fields)


def is_on_sale(observation: Observation) -> bool | None:
    """Tell whether the sale price holds. The same fields show another price once their sale has started or ended."""
    return "sale_price" in observation.roles and is_sale_running(observation.roles, observation.seen_at)


@lru_cache(maxsize=1024)
def _time_fields(names: tuple[str, ...], mapped: Mapped) -> frozenset[str]:
    return frozenset(role_fields(names, mapped, ["seen_at"]))
