"""This module loads names.toml, which says what shops and feeds call the fields of an offer."""

import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from scrapy_entityres.text.currencies import is_sign
from scrapy_entityres.text.normalize import clean, fold

_TABLE = tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))
_SEPARATORS = re.compile(r"(?!^@)[\W_]")
# Google Merchant's tables list the parts of a value after its name, as in "shipping(country:price)".
_PARTS = re.compile(r"\(\w+(?::\w+)+\)$")
_LAST_WORD = re.compile(r"(.+?)(?:[\W_]+(?:in|en|em|w|v|в)\b)?[\s_,(\[/-]+([^\s_,()\[\]/-]+)[\s)\]*]*")
_MEASURES = {word: unit for unit, words in _TABLE["measures"].items() for word in words.split()}
_MEASURE = re.compile(rf"(?<![\w.,])(?:(\d{{1,4}}) ?)?({'|'.join(_MEASURES)})\b")

PRICE_ROLES = ("sale_price", "gross_price", "price", "net_price", "last_price", "lowest_price", "cents")
"""An offer with any of these has a price."""
MONEY_ROLES = (*PRICE_ROLES, "regular_price", "member_price", "highest_price")
UNIT_PRICE_ROLES = ("unit_price", "price_per_kg", "price_per_l", "price_per_lb", "price_per_m")
"""The name of each but the first ends in its unit. Goods that are sold by measure may have no other price."""
PROMOTION_ROLES = ("promotion", "possible_promotion")
STOCK_ROLES = ("availability", "sold_out", "stock_count", "made_to_order")
SHIPPING_ROLES = ("shipping", "delivery", "free_shipping")
SALE_ROLES = ("sale_dates", "sale_start", "sale_end", "is_on_sale")

Names = dict[str, list[tuple[str, ...]]]
"""For each role, its names. Each is the keys of the fields that are joined."""


@lru_cache(maxsize=8192)
def name_key(name: str) -> str:
    """Give a field's name without case, accents or separators. A nested one starts with the usual name of its kind."""
    head, dot, rest = name[:200].partition(".")
    if dot and (kind := NESTED.get(name_key(head))):
        return kind + name_key(rest)
    return _SEPARATORS.sub("", _PARTS.sub("", fold(clean(name[:200])).strip().removeprefix("g:")))


def without_currency(name: str) -> tuple[str, str] | None:
    """Split a name such as "Price (EUR)" into the key of the rest and the currency."""
    match = _LAST_WORD.fullmatch(name[:200].strip())
    return (name_key(match[1]), match[2]) if match and is_sign(match[2]) else None


def unit_in_name(name: str) -> str | None:
    """Give the measure in a name such as "price_per_kg" or "Preis/100g"."""
    found = _MEASURE.search(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name[:200]).lower())
    return f"per {found[1] or 1} {_MEASURES[found[2]]}" if found else None


def keys(names: str) -> list[str]:
    return [_SEPARATORS.sub("", fold(clean(name))) for name in names.split()]


def _names(listed: dict[str, str]) -> Names:
    return {role: [tuple(keys(name.replace("+", " "))) for name in names.split()] for role, names in listed.items()}


class Coded(NamedTuple):
    """This says which values of a role the codes in a field stand for."""

    role: str
    fields: list[str]
    values: dict[str, str]


@dataclass(frozen=True)
class Format:
    """This holds what is particular to one platform or feed. names.toml describes the fields."""

    name: str
    has: list[frozenset[str]]
    spelt: str | None
    first: Names
    names: Names
    ignores: list[str]
    always: dict[str, str]
    coded: list[Coded]
    rows: dict[str, list[str]]
    """How the rows of a table inherit from each other."""


def _format(entry: dict[str, Any]) -> Format:
    return Format(
        entry["name"],
        [frozenset(keys(each)) for each in entry["has"]],
        entry.get("spelt"),
        _names(entry.get("first", {})),
        _names(entry.get("names", {})),
        keys(entry.get("ignores", "")),
        entry.get("always", {}),
        [Coded(each["role"], keys(each["field"]), each["values"]) for each in entry.get("coded", ())],
        {kind: keys(names) for kind, names in entry.get("rows", {}).items()},
    )


def _general_names() -> Names:
    names, words = _names(_TABLE["names"]), keys(_TABLE["price_words"])
    names["price"][:0] = [(word,) for word in words]
    for role, marks in (("gross_price", keys(_TABLE["with_tax"])), ("net_price", keys(_TABLE["without_tax"]))):
        names[role] = [(name,) for word in words for mark in marks for name in (word + mark, mark + word)]
    in_prices = (*MONEY_ROLES, *UNIT_PRICE_ROLES, "promotion", "currency", "minor_places", "tax_included")
    for head, roles in (("price", in_prices), ("stock", STOCK_ROLES)):
        for role in set(roles) & names.keys():
            names[role] += [(head + name,) for name, *_ in names[role]]
    return names


NESTED: dict[str, str] = {name: kind for kind, names in _TABLE["nested"].items() for name in keys(names)}
VARIANTS, OFFERS, PROPERTIES = (keys(_TABLE[kind]) for kind in ("variants", "offers", "properties"))
POSSIBLE_VARIANTS = keys(_TABLE["possible_variants"])
NAMES = _general_names()
REFERENCE_NAMES = {role: keys(names) for role, names in _TABLE["reference"].items()}
FORMATS = list(map(_format, _TABLE["formats"]))
