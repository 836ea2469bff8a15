"""This module reads schema.org's `priceSpecification`, a list in which each entry says which price it is."""

from typing import Any

from scrapy_entityres.records.shop_items.amounts import amount_text, by_key, listed, read_money
from scrapy_entityres.records.values import first_text

_FORMER_TYPES = ("strikethroughprice", "listprice", "msrp", "srp", "regularprice")
# These are units of UN/CEFACT, whose codes schema.org uses.
_PIECES = ("", "c62", "h87", "ea", "ct", "pce", "nar", "nmp", "pk", "xpk", "set", "pr", "each", "piece", "item")
_MEASURES = {"kgm": "kg", "grm": "g", "mgm": "mg", "lbr": "lb", "onz": "oz", "ltr": "l", "mlt": "ml", "clt": "cl",
             "mtr": "m", "cmt": "cm", "fot": "ft", "gll": "gal", "oza": "fl oz"}  # fmt: skip

Entry = dict[str, Any]


def specified_prices(specifications: Any) -> dict[str, Any]:
    """Give the roles that the entries state. Of several prices by quantity, that of the fewest pieces comes first."""
    roles: dict[str, Any] = {}
    for entry in sorted(filter(None, map(by_key, listed(specifications))), key=_least_quantity):
        if _least_quantity(entry) > 1 and "price" in roles:
            continue
        found = _roles_of(entry, has_price="price" in roles)
        roles = {role: value for role, value in found.items() if value is not None} | roles
    return roles


def _roles_of(entry: Entry, has_price: bool) -> dict[str, Any]:
    amount = read_money(entry.get("price"))
    if "Delivery" in str(entry.get("@type")):
        return {"shipping": amount}
    found: dict[str, Any] = {"currency": first_text(entry.get("pricecurrency"))}
    # An instalment, a deposit or a monthly fee is only a part of what the buyer pays.
    if entry.get("pricecomponenttype") or entry.get("billingduration") or amount is None:
        return found | ({"lowest_price": read_money(entry.get("minprice"))} if amount is None else {})
    kind = _last_word(entry.get("pricetype"))
    reference = by_key(entry.get("referencequantity")) or entry
    if measure := _measure(reference):
        if kind in ("", "saleprice") and not entry.get("validformembertier"):
            found["unit_price"] = f"{amount_text(amount)}/{measure}"
        # With a `valueReference`, the quantity is the pack's size, and the amount is the pack's price.
        if "valuereference" not in reference:
            return found
    if entry.get("validformembertier"):
        return found | {"member_price": amount}
    if kind in _FORMER_TYPES:
        return found | {
            "regular_price": amount,
            "last_price": amount if kind in ("listprice", "regularprice") else None,
        }
    if kind == "saleprice" or (entry.get("validfrom") and has_price):
        return found | {
            "sale_price": amount,
            "sale_start": entry.get("validfrom"),
            "sale_end": entry.get("validthrough"),
        }
    if kind:
        return found
    return found | {
        "price": amount,
        "price_kind": "from" if _least_quantity(entry) > 1 else None,
        "tax_included": first_text(entry.get("valueaddedtaxincluded")),
    }


def _measure(quantity: Entry) -> str | None:
    """Give the quantity that a price is for, such as "100 ml", or None if it is for the product itself."""
    unit = _last_word(quantity.get("unitcode") or quantity.get("unittext"))
    if unit in _PIECES:
        return None
    return f"{first_text(quantity.get('value')) or 1} {_MEASURES.get(unit, unit)}"


def _least_quantity(entry: Entry) -> int:
    quantity = by_key(entry.get("eligiblequantity")) or {}
    least = first_text(quantity.get("minvalue") or quantity.get("value")) or ""
    return int(least) if least.isdecimal() and len(least) < 10 else 1


def _last_word(value: Any) -> str:
    """Give a value of schema.org without the address before it."""
    return (first_text(value) or "").rpartition("/")[2].lower()
