"""This module reads an offer's unit price from its fields, and tells whether its goods are sold only by measure."""

import re
from typing import Any

from scrapy_entityres.products.pricing.measures import Quantity, quantity_at_start, read_unit_field
from scrapy_entityres.products.pricing.prices import Notation, Terms, UnitPrice, is_foreign, read_terms
from scrapy_entityres.records.shop_items.table import UNIT_PRICE_ROLES
from scrapy_entityres.text.normalize import clean, fold

Roles = dict[str, Any]


def with_unit_price(terms: Terms, roles: Roles, notation: Notation) -> Terms:
    """Add the unit price that a field states. If a `unit` field says that the price is one, move it there."""
    terms = terms._replace(unit_price=terms.unit_price or _stated(terms, roles, notation))
    # A survivor's offer has the unit price of such goods as its raw price too.
    if terms.unit_price and roles.get("price_kind") == "none":
        return _without_price(terms)
    if not terms.unit_price and terms.price.amount and (measure := _sold_by(roles)):
        return _without_price(terms._replace(unit_price=UnitPrice.of(terms.price, measure)))
    return terms


def unit_of(roles: Roles) -> str | None:
    """Give the kind of unit that an offer's `unit` field names, whatever that field belongs to."""
    value = roles.get("unit") or roles.get("unit_of_size")
    return stated.quantity.unit if value and (stated := read_unit_field(value)) else None


def _without_price(terms: Terms) -> Terms:
    return terms._replace(price=Terms().price, regular=None, member=None)


def _stated(terms: Terms, roles: Roles, notation: Notation) -> UnitPrice | None:
    for role in (each for each in UNIT_PRICE_ROLES if each in roles):
        own = read_terms(roles[role], notation)
        unit = roles.get("unit_of_unit_price", "") if role == "unit_price" else role.rpartition("_")[2]
        field = read_unit_field(unit) or (read_unit_field("each") if _is_for_each(roles[role]) else None)
        found = own.unit_price or (field and UnitPrice.of(own.price, field.quantity))
        if found and not is_foreign(found.price, terms.price):
            return found if found.price.unit else found._replace(price=found.price._replace(sign=terms.price.sign))
    return None


def _is_for_each(value: Any) -> bool:
    """Tell whether a text such as "£0.25/each" ends in a word for a piece."""
    last_word = re.search(r"[^\W\d]+(?=\W*$)", fold(clean(str(value)[:100])))
    quantity = last_word and quantity_at_start(last_word[0])
    return bool(quantity and quantity.unit == "piece")


def _sold_by(roles: Roles) -> Quantity | None:
    """Give the measure that the `unit` field says the price is for. Beside "Rice 5 kg", a bare "kg" says nothing."""
    field = read_unit_field(roles["unit"]) if "unit" in roles else None
    if not field or not field.is_rate or field.quantity.unit == "piece":
        return None
    title = fold(clean(roles.get("title", "")[:1000]))
    sizes = (quantity_at_start(title[number.start() :]) for number in re.finditer(r"(?<![\d.,])\d", title))
    is_bare = roles["unit"].strip(" .").isalpha()
    is_packed = is_bare and any(size and size.unit == field.quantity.unit for size in sizes)
    return None if is_packed else field.quantity
