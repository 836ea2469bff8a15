"""This module holds the rule for an unchanged item: an observation repeats another if their `content` is equal.

The content is every field but those that give the time, the mapping that they were read by, and whether a sale is
running. A repeat only extends the earlier observation. `stores/repeats.py` has quicker ways to tell most repeats.
"""

from typing import NamedTuple

from scrapy_entityres.config.roles import SHARED
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.roles import OFFERS, Mapped, role_fields
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.records.shop_items.sales import is_sale_running

SALE_DATES = ("sale_dates", "sale_start", "sale_end")
"""These roles make an item's content depend on when it was seen."""


class TimeDependence(NamedTuple):
    """This says how time enters the content of the items that have certain fields."""

    time_fields: set[str]
    """The fields that give `seen_at`, which are no part of the content."""
    may_have_sale_dates: bool
    nested_fields: list[str]
    """The fields that may also hold a sale's dates, if their values are nested."""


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


def time_fields(observation: Observation) -> set[str]:
    """Give the fields that hold an observation's own time."""
    if not observation.is_dated:
        return set()
    return role_fields(observation.fields, observation.layout.fields, ["seen_at"])


def is_on_sale(observation: Observation) -> bool | None:
    """Tell whether the sale price holds. The same fields show another price once their sale has started or ended."""
    return "sale_price" in observation.roles and is_sale_running(observation.roles, observation.seen_at)


def time_dependence(mapped: Mapped, names: tuple[str, ...]) -> TimeDependence:
    """Work out from an item's field names alone how time enters its content."""
    times = role_fields(names, mapped, ["seen_at"])
    if OFFERS not in mapped:
        return TimeDependence(times, False, [])
    plan = plan_for(names, mapped)
    may_have_sale_dates = bool(role_fields(names, mapped, SALE_DATES) or plan.lists or plan.specifications)
    return TimeDependence(times, may_have_sale_dates, plan.nested)
