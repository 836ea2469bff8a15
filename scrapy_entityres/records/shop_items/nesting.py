"""An item may hold variants, and each of those several sellers' offers. This module finds each path to one offer."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapy_entityres.config.roles import PART
from scrapy_entityres.records.items import SCALARS, fields_of
from scrapy_entityres.records.lookups import Lookup, Mapped, look_up
from scrapy_entityres.records.shop_items.amounts import listed
from scrapy_entityres.records.shop_items.fields import has_price, own_roles
from scrapy_entityres.records.shop_items.inheritance import Kind, inherit
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.records.shop_items.table import PRICE_ROLES, STOCK_ROLES

_DEEPEST = 3
_SHOP = ("seller", "branch")
_TELLING = ("sku", "title", "variant", "size", "colour", "style", "gtin", "url")
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass
class Level:
    """This is an item, or a variant or an offer nested in one, with the roles that it states itself."""

    fields: dict[str, Any]
    roles: dict[str, Any]
    used: list[Lookup]
    original: Any = None
    """What stands in the parent's list, which may be an instance of the user's class."""
    holder: str = ""
    """The field that holds the children."""
    kind: Kind = "offer"
    children: list["Level"] = field(default_factory=list)
    rest: list[Any] = field(default_factory=list)
    """The entries of that field that are no offers."""
    is_offer_too: bool = False
    """Whether it has a price of its own that is none of its variants'."""


class Step(NamedTuple):
    """This leads from a level to one of its children."""

    parent: Level
    child: Level


def read_offer(fields: dict[str, Any], mapped: Mapped, as_variant: bool = False) -> dict[str, Any]:
    """Give the roles of an item's offer or, if it holds several, of the first.

    With `as_variant`, a nested offer is read as if it were one of several variants.
    """
    plan = plan_for(tuple(fields), mapped)
    if plan.is_flat and SCALARS.issuperset(map(type, map(fields.__getitem__, plan.nested))):
        return look_up(fields, plan.lookups)
    if not plan.lists:
        return own_roles(fields, mapped)
    top = read_levels(fields, mapped)
    return roles_along(top, paths_of(top)[0], as_variant)


def roles_along(top: Level, path: list[Step], as_variant: bool = False) -> dict[str, Any]:
    """Give the roles of the offer at the end of a path. The role `page` says which item's variants it is among."""
    roles = top.roles
    if not path and top.fields.get(PART) == []:
        return roles | {"page": _page(top), "is_page_price": "yes"}
    if path and top.kind in ("variant", "variants"):
        roles = roles | {"page": _page(top)}
    for parent, child in path:
        roles = inherit(roles, child.roles, "variants" if as_variant and parent.kind != "export" else parent.kind)
    return roles


def _page(top: Level) -> str:
    return next((top.roles[role] for role in ("id", "sku", "url", "title") if role in top.roles), "")[:300]


def split_offers(fields: dict[str, Any], mapped: Mapped) -> list[dict[str, Any]]:
    """Give a copy of an item for each of its offers, whose lists hold that offer alone. Any other item stays whole."""
    if not plan_for(tuple(fields), mapped).lists or PART in fields:
        return [fields]
    top = read_levels(fields, mapped)
    paths = paths_of(top)
    if len(paths) == 1 and top.kind != "export":
        return [fields]
    return [_narrowed(top, path, not place) | {PART: _marks(path)} for place, path in enumerate(paths)]


def read_levels(fields: dict[str, Any], mapped: Mapped) -> Level:
    marks = fields.get(PART)
    is_valid = isinstance(marks, list) and all(isinstance(each, list) and len(each) == 2 for each in marks)
    return _level(fields, mapped, None, marks if is_valid else None, 0)


def paths_of(level: Level) -> list[list[Step]]:
    """Give the way to each offer. The first is the one whose price the item itself shows, if it shows any."""
    nested = [[Step(level, child), *rest] for child in level.children for rest in paths_of(child)]
    return [[], *nested] if level.is_offer_too or not nested else nested


def _level(item: Any, mapped: Mapped, outer: dict[str, Any] | None, marks: list[Any] | None, depth: int) -> Level:
    """`marks` names the list and its kind at each depth, if the item is a copy that holds one offer."""
    fields = {str(name): value for name, value in (fields_of(item) or {}).items()}
    level = Level(fields, {}, [], item)
    level.roles = own_roles(fields, mapped, outer, level.used)
    lists = plan_for(tuple(fields), mapped).lists if depth < _DEEPEST else []
    if marks is not None:
        if marks and (entries := _entries(fields.get(str(marks[0][0])))):
            level.holder, level.kind = marks[0]
            level.children = [_level(entries[0], mapped, level.roles, marks[1:], depth + 1)]
        return level
    for name, holds_variants in sorted(lists, key=lambda each: "entity_id" in fields and each[0] != "offers"):
        entries = _entries(fields[name])
        children = [_level(each, mapped, level.roles, None, depth + 1) for each in entries if fields_of(each)]
        is_export = "entity_id" in fields and bool(children) and all("price_kind" in each.fields for each in children)
        if is_export or any(map(_is_priced, children)):
            _adopt(level, name, entries, children, "export" if is_export else "variants" if holds_variants else "offer")
            break
        if children and not holds_variants and not level.children:
            level.holder, level.children = name, children[:1]
    return level


def _adopt(level: Level, name: str, entries: list[Any], children: list[Level], kind: Kind) -> None:
    """Make a level's priced entries its children, and tell whether they are variants or sellers of one product."""
    children = [each for each in children if kind == "export" or _is_priced(each) or _has_stock(each)]
    adopted = {id(each.original) for each in children}
    level.holder, level.rest = name, [each for each in entries if id(each) not in adopted]
    if kind == "variants":
        own = _amounts(level)
        level.children = sorted(children, key=lambda each: own.isdisjoint(_amounts(each)))
        options = [role for role in ("size", "colour") if role in level.roles]
        is_listed = any(all(each.roles.get(r, level.roles[r]) == level.roles[r] for r in options) for each in children)
        level.is_offer_too = bool(own) and (own.isdisjoint(_amounts(level.children[0])) or not is_listed)
        level.kind = "variants" if len(children) > 1 or level.is_offer_too else "variant"
    elif kind == "export":
        shown = level.roles.get("source"), level.roles.get("id")
        level.children = sorted(children, key=lambda each: (each.roles.get("source"), each.roles.get("id")) != shown)
        level.kind = kind
    else:
        sellers = {tuple(map(each.roles.get, _SHOP)) for each in children}
        distinct = {tuple(map(each.roles.get, (*_SHOP, *_TELLING))) for each in children}
        level.children = children
        level.kind = "offer" if len(children) == 1 else "variants" if len(distinct) > len(sellers) else "sellers"


def _entries(value: Any) -> list[Any]:
    """Give the entries of a list, also through the wrappers of GraphQL and XML, and from the JSON in a CSV cell."""
    if isinstance(value, str) and value.startswith('[{"'):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return []
    if type(value) in SCALARS:
        return []
    inner = fields_of(value) or {}
    lone = next(iter(inner.values())) if len(inner) == 1 else inner.get("nodes") or inner.get("edges")
    if isinstance(lone, list | dict) and "price" not in inner:
        value = lone
    elif len(inner) > 1 and all(isinstance(each, dict) for each in inner.values()) and "price" not in inner:
        value = list(inner.values())
    return [each.get("node", each) if isinstance(each, dict) else each for each in listed(value)]


def _is_priced(level: Level) -> bool:
    return has_price(level.roles) or any(map(_is_priced, level.children))


def _has_stock(level: Level) -> bool:
    return not level.roles.keys().isdisjoint(STOCK_ROLES) or any(map(_has_stock, level.children))


def _amounts(level: Level) -> set[str]:
    """Give the digits of a level's prices, without marks and closing zeros, so that 19 is the same as "19,00 €"."""
    raw = [level.roles[role] for role in PRICE_ROLES if role in level.roles]
    found = {re.sub(r"\D", "", each).strip("0") for each in _DIGITS.findall(" ".join(map(str, raw)))} - {""}
    return found.union(*map(_amounts, level.children))


def _narrowed(level: Level, path: list[Step], keeps_rest: bool) -> dict[str, Any]:
    """The entries that are no offers stay with the first offer, so that none is lost."""
    rest = level.rest * keeps_rest
    if not path:
        return level.fields | ({level.holder: rest} if level.is_offer_too else {})
    child = path[0].child
    is_whole = len(paths_of(child)) == 1
    return level.fields | {
        level.holder: [child.original if is_whole else _narrowed(child, path[1:], keeps_rest), *rest]
    }


def _marks(path: list[Step]) -> list[list[str]]:
    return [[parent.holder, parent.kind] for parent, _ in path]
