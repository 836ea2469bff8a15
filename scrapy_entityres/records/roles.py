"""This module finds which field of an item is its title, its price, its barcode, and so on."""

from collections.abc import Iterable, Sequence
from typing import Any

from scrapy_entityres.config.roles import PICTURE
from scrapy_entityres.records.lookups import Mapped as Mapped
from scrapy_entityres.records.lookups import look_up, usual_lookups
from scrapy_entityres.records.shop_items.nesting import read_offer
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.records.values import all_text, field_key, follow

WHOLE_RECORD = ("record", "*")
"""In a mapping, this gives the role `record` the text of all fields."""
OFFERS = ("offer", "*")
"""In a mapping, this has items read as shops' offers, with their variants, sellers and further field names."""


def read_roles(fields: dict[str, Any], mapped: Mapped = ()) -> dict[str, Any]:
    """Give the roles that have a value, as text. Money and times stay raw, and `gtin` is a tuple of texts."""
    roles = read_offer(fields, mapped) if OFFERS in mapped else look_up(fields, usual_lookups(tuple(fields), mapped))
    if fields.get(PICTURE):
        roles["picture"] = fields[PICTURE]
    if WHOLE_RECORD in mapped and (every := field_texts(fields, mapped)):
        roles["record"] = " | ".join(text for _, text in sorted(every.items()))
    return roles


def field_texts(fields: dict[str, Any], mapped: Mapped, chosen: Sequence[str] = ()) -> dict[str, str]:
    """Give the text of the chosen fields, or else of all but those that name the record, under lower-case names."""
    if chosen:
        values = {name: fields.get(name) or follow(fields, tuple(map(field_key, name.split(".")))) for name in chosen}
    else:
        naming = role_fields(fields, mapped, ("id", "source", "seen_at", "url", "sku"))
        values = {str(name).strip().lower(): value for name, value in fields.items() if name not in naming}
    return {name: text for name, value in values.items() if (text := all_text(value))}


def role_fields(names: Iterable[str], mapped: Mapped, roles: Iterable[str]) -> set[str]:
    """Give those of an item's fields that could hold one of the roles."""
    wanted, shape = set(roles), tuple(names)
    lookups = plan_for(shape, mapped).lookups if OFFERS in mapped else usual_lookups(shape, mapped)
    return {path[0] for each in lookups if each.role in wanted for path in (each.path, *each.more)}
