"""A plan says how to read the offers that have one set of field names."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from scrapy_entityres.config.roles import HIDDEN, ROLES
from scrapy_entityres.records.items import SCALARS
from scrapy_entityres.records.lookups import Lookup, Mapped, mapped_lookups, usual_lookups
from scrapy_entityres.records.shop_items import table
from scrapy_entityres.records.shop_items.amounts import by_key, listed, read_charges, read_money, read_unit_price
from scrapy_entityres.records.shop_items.table import (
    MONEY_ROLES,
    PRICE_ROLES,
    PROMOTION_ROLES,
    UNIT_PRICE_ROLES,
    Format,
    name_key,
    without_currency,
)
from scrapy_entityres.records.values import READERS, first_text, joined_text
from scrapy_entityres.text.placeholders import is_placeholder

# The general names of these roles are all in the table, in their own order.
_FROM_TABLE = ("price", "currency", "availability")
_NAMING = ("id", "sku", "url", "title", "brand", "gtin", "mpn", "size", "colour", "condition", "description")

_DEAL_TEXTS = ("offertext", "text", "description", "title", "label", "name", "message", "code")

_Entry = tuple[str, int, tuple[str, ...]]
"""A role, the rank of one of its names, and the keys of that name's fields."""


@dataclass(frozen=True)
class Plan:
    """This holds the lookups for one set of field names, and the fields that need a closer look."""

    lookups: list[Lookup]
    styles: list[Lookup]
    """The lookups of what sets a nested variant apart, besides its name, size and colour."""
    always: dict[str, str]
    """The values that a format or a column's name gives to roles that no field states."""
    formats: list[Format]
    nested: list[str]
    """The fields whose own fields may hold a price or stock."""
    lists: list[tuple[str, bool]]
    """The fields that may hold variants or offers, and whether those are variants."""
    properties: list[str]
    specifications: str | None
    is_priced: bool
    """Whether any field could hold a price, or the variants or offers that have one."""
    has_pack_price: bool
    """The same, leaving out the fields that hold a price for a kilo or another measure."""
    is_flat: bool
    """Whether the lookups alone give all the roles."""
    is_extended: bool
    """Whether a role that names a record may come from anything but its usual names."""


def _entries(names: table.Names) -> list[_Entry]:
    return [(role, rank, name) for role, each in names.items() for rank, name in enumerate(each)]


def _index() -> dict[str, list[_Entry]]:
    index: dict[str, list[_Entry]] = {}
    for entry in _entries(table.NAMES):
        for key in entry[2]:
            index.setdefault(key, []).append(entry)
    return index


_BY_KEY = _index()


@lru_cache(maxsize=4096)
def plan_for(names: tuple[str, ...], mapped: Mapped) -> Plan:
    fields = {name_key(str(name)): name for name in reversed(names) if name not in HIDDEN}
    formats = [each for each in table.FORMATS if each.spelt in names or any(fields.keys() >= has for has in each.has)]
    always = {role: value for each in formats for role, value in each.always.items()}
    if not any(role in PRICE_ROLES for key in fields for role, _, _ in _BY_KEY.get(key, ())):
        always |= _take_priced_columns(names, fields)

    chosen = mapped_lookups(names, mapped)
    usual = [each for each in usual_lookups(names, mapped)[len(chosen) :] if each.role not in _FROM_TABLE]
    usual = [each for each in usual if name_key(each.path[0]) not in table.OFFERS]
    first = _left_open(chosen, _by_names(fields, [entry for each in formats for entry in _entries(each.first)]))
    further = _left_open(chosen, _with_only_price(_further_lookups(fields, formats)))
    chosen, further = _with_units(chosen, further)
    always |= _unit_by_name(chosen)
    holders = (*table.VARIANTS, *table.POSSIBLE_VARIANTS, *table.OFFERS)
    lists = [(fields[key], key not in table.OFFERS) for key in holders if key in fields]
    # A mapping such as "offers.1.price" picks one entry itself.
    indexed = {each.path[0] for each in chosen if "".join(each.path[1:2]).isdecimal()}
    lists = [each for each in lists if each[0] not in indexed]
    stated = {each.role for each in (*chosen, *usual)}
    has_offers = not fields.keys().isdisjoint((*table.VARIANTS, *table.OFFERS))
    has_pack_price = has_offers or any(each.role in PRICE_ROLES for each in (*chosen, *further))
    is_priced = has_pack_price or any(each.role in UNIT_PRICE_ROLES for each in (*chosen, *further))
    if "title" in stated:
        further = [each for each in further if each.role != "title" or each.more]
    elif not is_priced:  # A review or a category may have a "product" too, and must not pass for an offer.
        further = [each for each in further if each.role not in ("title", "gtin", "mpn")]

    styles = [each for each in further if each.role == "style"]
    further = [each for each in further if each.role != "style"]
    own = [each._replace(read=_reader(each.role)) for each in (*chosen, *first, *usual)]
    properties = [fields[key] for key in table.PROPERTIES if key in fields]
    specifications = fields.get("pricespecification")
    is_scaled = any(each.role in ("minor_places", "divisor") for each in further)
    return Plan(
        lookups=own + further,
        styles=styles,
        always=always,
        formats=formats,
        nested=[name for key, name in fields.items() if key in table.NESTED],
        lists=lists,
        properties=properties,
        specifications=specifications,
        is_priced=is_priced,
        has_pack_price=has_pack_price,
        is_flat=not (lists or properties or specifications or formats or always or is_scaled),
        is_extended=bool(lists or properties or first) or any(each.role in _NAMING for each in further),
    )


def _with_only_price(lookups: list[Lookup]) -> list[Lookup]:
    """Take a field such as "list_price" for the price if the item has no field for any other."""
    others = [each for each in lookups if each.role != "only_price"]
    if any(each.role in PRICE_ROLES for each in others):
        return others
    prices = [each._replace(role="last_price", read=read_money) for each in lookups if each.role == "only_price"]
    taken = {each.path for each in prices}
    return prices + [each for each in others if each.path not in taken]


def _with_units(chosen: list[Lookup], further: list[Lookup]) -> tuple[list[Lookup], list[Lookup]]:
    """Say what a field such as "unit" belongs to: any unit price, the pack's size, or else the price."""
    roles = {each.role for each in (*chosen, *further)}
    further = [each for each in further if each.role != "pack_size"]
    if "unit_price" in roles:
        return _renamed(chosen, "unit", "unit_of_unit_price"), _renamed(further, "unit", "unit_of_unit_price")
    if "pack_size" in roles or not roles.isdisjoint(UNIT_PRICE_ROLES):
        return chosen, _renamed(further, "unit", "unit_of_size")
    return chosen, further


def _unit_by_name(chosen: list[Lookup]) -> dict[str, str]:
    """A field that the user maps to `unit_price` may have the unit in its name, as "shelf price per kg" does."""
    unit = next((table.unit_in_name(each.field) for each in chosen if each.role == "unit_price"), None)
    return {"unit_of_unit_price": unit} if unit else {}


def _renamed(lookups: list[Lookup], old: str, new: str) -> list[Lookup]:
    return [each._replace(role=new) if each.role == old else each for each in lookups]


def _left_open(chosen: list[Lookup], lookups: list[Lookup]) -> list[Lookup]:
    """Leave out the roles and the fields that the user has mapped. A mapped price is the only price."""
    roles, paths = {each.role for each in chosen}, {path for each in chosen for path in (each.path, *each.more)}
    roles.update(PRICE_ROLES if "price" in roles else ())
    return [each for each in lookups if each.role not in roles and each.path not in paths]


def _take_priced_columns(names: tuple[str, ...], fields: dict[str, str]) -> dict[str, str]:
    """Add to `fields` the columns such as "Price (EUR)" that have the first such currency, and give that currency."""
    currency = None
    for name in names:
        key, sign = without_currency(str(name)) or ("", "")
        is_money = any(role in (*MONEY_ROLES, "shipping") for role, _, _ in _BY_KEY.get(key, ()))
        if is_money and (currency := currency or sign) == sign:
            fields.setdefault(key, name)
    return {"currency": currency} if currency else {}


def _further_lookups(fields: dict[str, str], formats: list[Format]) -> list[Lookup]:
    """Give the lookups by the table: each format's own names, the general ones, and then each format's codes."""
    ignored = {key for each in formats for key in each.ignores}
    general = sorted({entry for key in fields.keys() - ignored for entry in _BY_KEY.get(key, ())})
    lookups = _by_names(fields, [*(entry for each in formats for entry in _entries(each.names)), *general])
    for role, keys, values in (coded for each in formats for coded in each.coded):
        # Joining a field to itself has it read even when it is empty, which may be a code too.
        paths = [(fields[key],) for key in keys if key in fields]
        lookups += [Lookup(role, path, partial(_decoded, values), (path,)) for path in paths]
    return lookups


def _by_names(fields: dict[str, str], entries: list[_Entry]) -> list[Lookup]:
    lookups = []
    for role, _, name in entries:
        if paths := [(fields[key],) for key in name if key in fields]:
            lookups.append(Lookup(role, paths[0], joined_text if paths[1:] else _reader(role), tuple(paths[1:])))
    return lookups


def _decoded(values: dict[str, str], code: Any) -> str | None:
    return values.get((first_text(code) or "").lower())


def _one_option(value: Any) -> str | None:
    """A list of several options is all that a parent offers, and names no variant."""
    if isinstance(value, list | tuple):
        value = value[0] if len(value) == 1 and type(value[0]) in SCALARS else None
    text = first_text(value)
    return None if text and text.lower() == "default title" else text


def _stated_text(value: Any) -> str | None:
    """Give the name or number in a field, unless it is a placeholder or a list of several."""
    inner = by_key(value) or {}
    text = _one_option(next((inner[name] for name in ("id", "branchcode") if name in inner), value))
    return None if text is None or is_placeholder(text[:100]) else text


def _deal_texts(value: Any) -> tuple[str, ...] | None:
    """Give the words of each deal in a field. A flag or a number has none."""
    found = []
    for deal in listed(value):
        inner = by_key(deal)
        words = deal if inner is None else next(filter(None, map(inner.get, _DEAL_TEXTS)), None)
        if isinstance(words, str) and words.strip():
            found.append(words.strip())
    return tuple(found) or None


_READERS: dict[str, Callable[[Any], Any]] = (
    dict.fromkeys(MONEY_ROLES, read_money)
    | dict.fromkeys(UNIT_PRICE_ROLES, read_unit_price)
    | dict.fromkeys(PROMOTION_ROLES, _deal_texts)
    | dict.fromkeys(("shipping", "delivery"), read_charges)
    | dict.fromkeys(("sale_start", "sale_end"), READERS["time"])
    | {"branch": _stated_text, "variant": _one_option, "highest_price": lambda value: value or None}
)


def _reader(role: str) -> Callable[[Any], Any]:
    return _READERS.get(role) or READERS[ROLES[role].read_as if role in ROLES else "first"]
