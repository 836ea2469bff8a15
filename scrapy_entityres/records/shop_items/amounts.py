"""This module takes amounts out of the nested values in which APIs and feeds give money."""

from decimal import Decimal
from typing import Any

from scrapy_entityres.records.items import fields_of
from scrapy_entityres.records.shop_items.table import name_key
from scrapy_entityres.records.values import first_text, joined_text, raw_price
from scrapy_entityres.text.currencies import currency_code, minor_places

_AMOUNTS = ("value", "amount", "price", "@value", "centamount", "amountmicros", "formatted", "text")
_PLACES = ("currencyminorunit", "minorunit", "fractiondigits", "exponent", "precision", "scale")
_CURRENCIES = ("currency", "currencycode", "pricecurrency", "@currency")
_UNITS = ("unit", "measure", "uom", "unitofmeasure", "per", "referenceunit")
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
    "maxvalue",
)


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
    usual_places = {"centamount": minor_places(currency_code(_currency(inner))), "amountmicros": 6}.get(name)
    places = next((inner[each] for each in _PLACES if each in inner), usual_places)
    return in_major_units(read_money(inner.get(name)), first_text(places), first_text(inner.get("divisor")))


def read_unit_price(value: Any) -> Any:
    """Give a unit price as `read_money` does. A nested one that names its unit gives a text such as "4.98/kg"."""
    amount = read_money(value)
    inner = by_key(value) or {}
    unit = first_text(next((inner[name] for name in _UNITS if name in inner), None))
    return f"{amount_text(amount)}/{unit}" if unit and amount is not None else amount


def amount_text(amount: Any) -> str:
    """Write an amount for a price's text. A number's three decimals get a fourth, so as not to read as thousands."""
    if isinstance(amount, int | float | Decimal):
        text = str(amount)
        return f"{text}0" if len(text.partition(".")[2]) == 3 else text
    return joined_text(amount) or ""


def in_major_units(amount: Any, places: str | None, divisor: str | None = None) -> Any:
    """Divide a whole number by a power of ten or by a divisor, where one of those is given."""
    scale = divisor or (places and places.isdecimal() and len(places) == 1 and str(10 ** int(places)))
    if not (scale and scale.isdecimal() and len(scale) < 12 and int(scale)) or type(amount) not in (int, float, str):
        return amount
    digits = first_text(amount) or ""
    return Decimal(digits) / int(scale) if digits.isdecimal() and len(digits) < 20 else amount


def read_charges(value: Any) -> Any:
    """Give a shipping field's text, or the list of the charges in its nested options, each with any currency."""
    if not isinstance(value, list | tuple) and fields_of(value) is None:
        return read_money(value)
    if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
        return " ".join(value).strip() or None
    charges = []
    for option in listed(value):
        inner = by_key(option)
        if inner and is_true(inner.get("doesnotship")):
            continue
        charge = option if inner is None else next((inner[name] for name in _CHARGES if name in inner), None)
        # XML gives the attribute of a repeated element as a list.
        amounts = [each for part in listed(charge) for each in listed(read_charges(part))]
        currency = currency_code(_currency(inner or {}))
        charges += [f"{amount_text(each)} {currency}" if currency and _is_bare(each) else each for each in amounts]
    return charges or None


def is_true(flag: Any) -> bool:
    """Tell whether a flag is set, which schema.org may write as the address of True."""
    return str(flag).rpartition("/")[2].lower() == "true"


def _currency(fields: dict[str, Any]) -> str | None:
    return first_text(next((fields[name] for name in _CURRENCIES if name in fields), None))


def _is_bare(amount: Any) -> bool:
    return not str(amount).strip("0123456789., ")
