"""This module reads the roles that an item states itself, apart from any variants or offers nested in it."""

from collections.abc import Iterator
from typing import Any

from scrapy_entityres.records.items import SCALARS, fields_of
from scrapy_entityres.records.lookups import Lookup, Mapped, look_up
from scrapy_entityres.records.shop_items.amounts import by_key, in_major_units, listed
from scrapy_entityres.records.shop_items.plans import Plan, plan_for
from scrapy_entityres.records.shop_items.specifications import specified_prices
from scrapy_entityres.records.shop_items.table import MONEY_ROLES, PRICE_ROLES, UNIT_PRICE_ROLES
from scrapy_entityres.records.values import first_text, joined_text

_PROPERTY_NAMES = ("name", "@name", "paramname", "key")
_PROPERTY_VALUES = ("value", "val", "option")
# Among a product's properties these say which it is. Its size and colour do so only if it is one of a group.
_IDENTIFYING = ("brand", "gtin", "mpn")


def own_roles(
    fields: dict[str, Any], mapped: Mapped, outer: dict[str, Any] | None = None, used: list[Lookup] | None = None
) -> dict[str, Any]:
    """Give an item's own roles, and add the lookups that found them to `used`.

    If the item is nested in another, `outer` holds that one's roles.
    """
    plan = plan_for(tuple(fields), mapped)
    if inner := _inner_fields(fields, plan.nested):
        fields = fields | inner
        plan = plan_for(tuple(fields), mapped)
    if plan.is_flat and outer is None:
        return look_up(fields, plan.lookups, used)
    found: list[Lookup] = []
    roles = look_up(fields, plan.lookups if outer is None else [*plan.lookups, *plan.styles], found)
    if plan.specifications:
        specified = specified_prices(fields[plan.specifications])
        if "lowest_price" in roles:  # The specified prices are those of one variant in the range.
            specified = {role: value for role, value in specified.items() if role not in MONEY_ROLES}
        elif "price" in roles:
            specified.pop("price_kind", None)
        found += [Lookup(role, (plan.specifications,), str) for role in specified if role not in roles]
        roles = specified | roles
    always = {role: outer[role] for role in ("decimal_mark", "minor_places") if outer and role in outer} | plan.always
    _scale(roles, found, always.get("minor_places"))
    roles = {role: value for role, value in roles.items() if role != "minor_places"}
    if roles.pop("is_variation", None) and "options" in roles:
        roles.setdefault("variant", roles["options"])
    _add_properties(fields, plan, roles, found, is_nested=outer is not None)
    if used is not None:
        used += found
    return always | roles


def has_price(roles: dict[str, Any]) -> bool:
    return "price" in roles or not roles.keys().isdisjoint((*PRICE_ROLES, *UNIT_PRICE_ROLES))


def _inner_fields(fields: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Give the fields of nested prices and stock under dotted names, such as "price.current"."""
    found = {}
    for name in names:
        if type(value := fields[name]) not in SCALARS:
            for inner, each in (fields_of(next(iter(listed(value)), None)) or {}).items():
                found[f"{name}.{inner}"] = each
                if currency := next((v for k, v in (by_key(each) or {}).items() if k.startswith("currency")), None):
                    found.setdefault(f"{name}.currency", currency)
    return found


def _scale(roles: dict[str, Any], found: list[Lookup], usual_places: str | None) -> None:
    """Divide the amounts that stand beside a field which says that they are in cents or the like."""
    beside = {each.role: each.path[0].rpartition(".")[0] for each in found}
    for role in roles.keys() & set(MONEY_ROLES) - {"cents"}:
        places, divisor = (
            roles.get(name) if beside.get(name) == beside.get(role) else None for name in ("minor_places", "divisor")
        )
        is_whole_number = usual_places and type(roles[role]) is int
        roles[role] = in_major_units(roles[role], places or (usual_places if is_whole_number else None), divisor)


def _add_properties(
    fields: dict[str, Any], plan: Plan, roles: dict[str, Any], found: list[Lookup], is_nested: bool
) -> None:
    """Take roles from lists of names and values. Those of a variant are its options."""
    for name in plan.properties:
        properties = dict(_properties(fields, name))
        wanted = (*_IDENTIFYING, "size", "colour") if is_nested or "group" in roles else _IDENTIFYING
        titled = {"title": None} | properties  # A barcode's further names count only beside a title.
        stated = look_up(titled, plan_for(tuple(titled), ()).lookups)
        added = {role: value for role, value in stated.items() if role in wanted and role not in roles}
        if is_nested and properties and "variant" not in roles:
            added["variant"] = joined_text(list(properties.values()))
        roles |= added
        found += [Lookup(role, (name,), str) for role in added]


def _properties(fields: dict[str, Any], name: str) -> Iterator[tuple[str, str]]:
    """Give the names and values of a list, a mapping, or XML elements that have their names in an attribute."""
    value = fields[name]
    inner = fields_of(value) or {}
    # XML has an element's attribute beside it, as in `param` and `param@name`.
    holder, key = next(((inner, str(k)) for k in inner if f"{k}@name" in inner), (fields, name))
    if f"{key}@name" in holder:
        pairs = list(zip(listed(holder[f"{key}@name"]), listed(holder[key]), strict=False))
    elif inner and (by_key(value) or {}).keys().isdisjoint(_PROPERTY_NAMES):
        pairs = list(inner.items())
    else:
        entries = ((by_key(each), each, place) for place, each in enumerate(listed(value)))
        pairs = [
            (_first(entry, _PROPERTY_NAMES), _first(entry, _PROPERTY_VALUES)) if entry else (f"option {place}", each)
            for entry, each, place in entries
        ]
    return ((str(label), text) for label, each in pairs if label and (text := first_text(each)))


def _first(entry: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((entry[name] for name in names if name in entry), None)
