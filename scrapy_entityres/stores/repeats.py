"""These shortcuts tell whether an item has changed, without building the content that `records/repeats.py` compares.

Each answers only for the common cases. False, or two different digests, mean "not sure", and the caller then goes by
the rule itself.
"""

from collections.abc import Iterable
from functools import lru_cache

from scrapy_entityres.config.roles import HIDDEN
from scrapy_entityres.records.items import SCALARS
from scrapy_entityres.records.observations import Layout, Observation
from scrapy_entityres.records.repeats import is_on_sale, time_fields
from scrapy_entityres.records.roles import OFFERS, Mapped, role_fields
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.records.shop_items.table import (
    MONEY_ROLES,
    PROMOTION_ROLES,
    SHIPPING_ROLES,
    STOCK_ROLES,
    UNIT_PRICE_ROLES,
)
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.stores.codec import encode
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.shared_values import Fields
from scrapy_entityres.text.fingerprints.digests import digest, key_number

_TERMS = {*MONEY_ROLES, *UNIT_PRICE_ROLES, *PROMOTION_ROLES, *STOCK_ROLES, *SHIPPING_ROLES}
_LAYOUT_DIGESTS = Memo[Layout, str](lambda layout: digest(repr(tuple(layout))), 1000)


def is_plain_repeat(last: Observation, seen: Observation) -> bool:
    """Tell whether a later item with no nested values repeats the last observation.

    The values are compared as Python does, so here 5 repeats 5.0, though their content is written differently.
    """
    if last.run > seen.run or last.seen_at > seen.seen_at or last.layout != seen.layout:
        return False
    if "sale_price" in seen.roles and is_on_sale(last) != is_on_sale(seen):
        return False
    without_times = dict.fromkeys(time_fields(seen))
    is_flat = SCALARS.issuperset(map(type, seen.fields.values()))
    return is_flat and last.fields | without_times == seen.fields | without_times


def is_repriced(last: Observation, seen: Observation) -> bool:
    """Tell whether an item is a later crawl's and has another price text, so that it is surely no repeat."""
    old_price = last.roles.get("price")
    new_price = seen.roles.get("price")
    has_other_price = type(old_price) is type(new_price) is str and old_price != new_price
    return has_other_price and last.layout == seen.layout and last.run < seen.run and last.seen_at <= seen.seen_at


def has_only_other_terms(last: Fields, fields: Fields, mapped: Mapped) -> bool:
    """Tell whether an offer has another price, stock or the like, and is named and matched as before."""
    names = tuple(fields)
    if names != tuple(last):
        return False
    terms, times = _term_fields(names, mapped)
    differing = {name for name in names if fields[name] != last[name]}
    are_flat = all(type(fields[name]) in SCALARS and type(last[name]) in SCALARS for name in differing)
    return are_flat and not terms.isdisjoint(differing) and terms.issuperset(differing - times)


@lru_cache(maxsize=1024)
def _term_fields(names: tuple[str, ...], mapped: Mapped) -> tuple[set[str], set[str]]:
    """Give the fields that hold only an offer's terms, and those that hold only its time.

    There are none if more than a plain look at its fields is needed to read or to name the offer.
    """
    if OFFERS not in mapped or not HIDDEN.isdisjoint(names):
        return set(), set()
    plan = plan_for(names, mapped)
    roles = {each.role for each in plan.lookups}
    if not plan.is_flat or not roles.isdisjoint(("seller", "branch", "variant")):
        return set(), set()
    terms = role_fields(names, mapped, _TERMS) - role_fields(names, mapped, roles - _TERMS)
    times = role_fields(names, mapped, ["seen_at"]) - role_fields(names, mapped, roles - {"seen_at"})
    return terms, times


def digest_of(seen: Observation, stored: Fields, text: str | None = None) -> int:
    """Give a number that two observations share only if they have the same content.

    `stored` has its fields as a database keeps them, and `text` has those encoded, if the caller has done that.
    """
    if seen.is_dated:
        times = {name for name in time_fields(seen) if type(stored[name]) in SCALARS}
        text = encode({name: value for name, value in stored.items() if name not in times})
    return key_number(f"{_LAYOUT_DIGESTS[seen.layout]} {is_on_sale(seen)} {text or encode(stored)}")


def clear_digests(db: Database, records: Iterable[int]) -> None:
    """Note that records have another name or latest observation than their last upsert left, or another layout."""
    if db.version > 2:
        db.rows("UPDATE records SET digest = NULL WHERE number IN ?", list(records))
