"""This module takes amounts out of the nested values in which APIs and schema.org give money."""

from decimal import Decimal
from typing import Any

from scrapy_entityres.records.items import fields_of
from scrapy_entityres.records.shop_items.table import name_key
from scrapy_entityres.records.values import first_text, raw_price

_AMOUNTS = ("value", "amount", "price", "@value", "centamount", "amountmicros", "formatted", "text")
_PLACES = ("currencyminorunit", "minorunit", "fractiondigits", "exponent", "precision", "scale")
_USUAL_PLACES = {"centamount": "2", "amountmicros": "6"}
_CHARGES = (
    "shippingrate",
    "deliveryprice",
    "price",
    "cost",
    "@cost",
    "optioncost",
    "option",
    "value",
    "amount",
    "rate",
)
_FORMER_TYPES = ("strikethroughprice", "listprice", "msrp", "srp", "regularprice")


def by_key(value: Any) -> dict[str, Any] | None:
    """Give the fields of a nested item under their keys, or None for any other value."""
    fields = fields_of(value)
    return None if fields is None else {name_key(str(name)): each for name, each in fields.items()}


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def read_money(value: Any) -> Any:
    """Give a text, a number or a list of them. An amount that is stated in cents or the like is divided."""
    if type(value) is str:
        return value if value.strip() else None
    if isinstance(value, list | tuple):
        amounts = [amount for amount in map(read_money, value) if amount is not None]
        return amounts[0] if amounts and fields_of(value[0]) else amounts or None
    if (inner := by_key(value)) is None:
        return None if isinstance(value, bool) else raw_price(value)
    if "units" in inner and "nanos" in inner:  # Google's APIs give whole units and billionths.
        whole, part = (in_major_units(inner[name], places) for name, places in (("units", "0"), ("nanos", "9")))
        return whole + part if isinstance(whole, Decimal) and isinstance(part, Decimal) else None
    name = next((name for name in _AMOUNTS if inner.get(name) is not None), "")
    places = next((inner[each] for each in _PLACES if each in inner), _USUAL_PLACES.get(name))
    return in_major_units(read_money(inner.get(name)), first_text(places), first_text(inner.get("divisor")))


def in_major_units(amount: Any, places: str | None, divisor: str | None = None) -> Any:
    """Divide a whole number by a power of ten or by a divisor, where one of those is given."""
    scale = divisor or (places and places.isdecimal() and len(places) == 1 and str(10 ** int(places)))
    if not (scale and scale.isdecimal() and len(scale) < 12 and int(scale)) or type(amount) not in (int, float, str):
        return amount
    digits = first_text(amount) or ""
    return Decimal(digits) / int(scale) if digits.isdecimal() and len(digits) < 20 else amount


def read_charges(value: Any) -> Any:
    """Give a shipping field's text, or the list of the charges in its nested options."""
    if not isinstance(value, list | tuple) and fields_of(value) is None:
        return read_money(value)
    if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
        return " ".join(value).strip() or None
    charges = []
    for option in listed(value):
        inner = by_key(option)
        charge = option if inner is None else next((inner[name] for name in _CHARGES if name in inner), None)
        # XML gives the attribute of a repeated element as a list.
        charges += [each for part in listed(charge) for each in listed(read_charges(part))]
    return charges or None


def specified_prices(specifications: Any) -> dict[str, Any]:
    """Give the roles in schema.org's `priceSpecification`, where the type of each entry says which price it is."""
    roles: dict[str, Any] = {}
    for entry in filter(None, map(by_key, listed(specifications))):
        kind, amount = (first_text(entry.get("pricetype")) or "").rpartition("/")[2].lower(), entry.get("price")
        quantity = by_key(entry.get("referencequantity")) or entry
        found = {"currency": first_text(entry.get("pricecurrency"))}
        if "Delivery" in str(entry.get("@type")):
            found = {"shipping": read_money(amount)}
        elif entry.get("validformembertier"):
            found["member_price"] = read_money(amount)
        elif kind in _FORMER_TYPES:
            found["regular_price"] = read_money(amount)
            found["last_price"] = read_money(amount) if kind in ("listprice", "regularprice") else None
        elif kind == "saleprice" or (entry.get("validfrom") and "price" in roles):
            found |= {"sale_price": read_money(amount), "sale_start": entry.get("validfrom")}
            found["sale_end"] = entry.get("validthrough")
        elif not kind and quantity.get("unitcode") in (None, "C62", "H87") and not entry.get("billingduration"):
            found |= {"price": read_money(amount), "lowest_price": read_money(entry.get("minprice"))}
            found["tax_included"] = first_text(entry.get("valueaddedtaxincluded"))
        roles = {role: value for role, value in found.items() if value is not None} | roles
    return roles
