"""This module reads the terms of one observation from its fields, and from what its source's options say."""

import re
from decimal import Decimal
from typing import Any

from scrapy_entityres.config import Source
from scrapy_entityres.products.pricing.by_measure import with_unit_price
from scrapy_entityres.products.pricing.deals import stated_promotion
from scrapy_entityres.products.pricing.prices import (
    Notation,
    Price,
    Terms,
    is_foreign,
    make_price,
    read_shipping,
    read_terms,
)
from scrapy_entityres.products.pricing.stock import read_flag
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.shop_items.amounts import in_major_units
from scrapy_entityres.records.shop_items.sales import is_sale_running
from scrapy_entityres.records.shop_items.table import (
    MONEY_ROLES,
    PRICE_ROLES,
    PROMOTION_ROLES,
    SHIPPING_ROLES,
    UNIT_PRICE_ROLES,
)
from scrapy_entityres.records.values import first_text
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.currencies import currency_code, decimals, minor_places
from scrapy_entityres.text.placeholders import is_placeholder

Roles = dict[str, Any]

_DOMAIN = re.compile(r"(?:\w+:)?(?://)?[^/?#:]*\.([a-z]{2})(?::\d+)?(?:[/?#]|$)")
_FURTHER_ROLES = frozenset(
    {*MONEY_ROLES, *SHIPPING_ROLES, *UNIT_PRICE_ROLES, *PROMOTION_ROLES, "unit", "tax_included", "price_kind"}
) - {"price"}
# The fields that may hold the price apart from a sale, best first, and what each says about tax.
_STANDARD = (("gross_price", True), ("price", None), ("net_price", False), ("last_price", None), ("lowest_price", None))
_WHOLE_AMOUNT = re.compile(r"(\D*?)(\d{1,3}(?:[., ]\d{3})+|\d+)[.,]?(\D*)")
_MACHINE_NUMBER = re.compile(r"\s*[\d.]*(?: ?[A-Z]{3})?\s*")
_THREE_PLACES = re.compile(r"\s*[1-9]\d{0,2}\.\d{3}(?![\d.])")
# A sale price of this many times the standard one is a placeholder, such as 999999.
_MOST_ABOVE = 10
_NOTHING = Terms()


def _country(address: str) -> str:
    return match[1] if (match := _DOMAIN.match(address)) else ""


_SOURCE_COUNTRIES = Memo(_country, 10_000)
_NOTATIONS = Memo(Notation._make, 10_000)


def price_of(observation: Observation, source: Source) -> Price:
    return terms_of(observation, source)[0].price


def terms_of(observation: Observation, source: Source) -> tuple[Terms, Any]:
    """Give an observation's terms as its shop states them, and the raw value that its price was read from."""
    roles = observation.roles
    is_plain = _FURTHER_ROLES.isdisjoint(roles)
    if is_plain and "price" not in roles:
        return _NOTHING, None
    domain = ("url" in roles and _country(roles["url"][:300])) or _SOURCE_COUNTRIES[observation.source]
    currency = roles.get("currency")
    if source.currency and not (currency and len(currency) == 3 and currency_code(currency)):
        currency = source.currency
    mark = source.decimal_mark
    if not mark and "decimal_mark" in roles:
        texts = [roles[role] for role in PRICE_ROLES if isinstance(roles.get(role), str)]
        # A text that was written for people, such as "1.299 €", follows no specification.
        mark = roles["decimal_mark"] if all(map(_MACHINE_NUMBER.fullmatch, texts)) else None
        if mark and not decimals(currency_code(currency)) and any(map(_THREE_PLACES.match, texts)):
            return _NOTHING, texts[0]  # 24.99 pesos can't be, and 24,990 would be a guess.
    notation = _NOTATIONS[currency, domain, mark]
    if is_plain:
        return read_terms(roles["price"], notation), roles["price"]
    terms, raw = _current(_with_cents(roles, notation), notation, observation.seen_at)
    notation = notation._replace(currency=terms.asked.currency or notation.currency)
    return with_unit_price(_completed(terms, roles, notation), roles, notation), raw


def tax_rate_of(roles: Roles, source: Source) -> Decimal | None:
    """Give the rate of tax in percent: the offer's own, or else its source's."""
    if stated := re.fullmatch(r"(\d\d?(?:[.,]\d{1,6})?) ?(%?)", roles.get("tax_rate", "")):
        rate = Decimal(stated[1].replace(",", "."))
        return rate * 100 if rate < 1 and not stated[2] else rate
    return None if source.tax_rate is None else Decimal(str(source.tax_rate))


def with_defaults(terms: Terms, source: Source) -> Terms:
    """Fill in from a source's options what an offer doesn't say."""
    if terms.tax_included is None and source.tax_included is not None:
        terms = terms._replace(tax_included=source.tax_included)
    if terms.shipping is None and source.shipping is not None:
        terms = terms._replace(shipping=make_price(Decimal(str(source.shipping)), *terms.asked[1:3], "exact"))
    return terms


def _with_cents(roles: Roles, notation: Notation) -> Roles:
    """A field of cents holds the end of a whole amount or, without one, the whole price in cents."""
    if (cents := first_text(roles.get("cents"))) is None:
        return roles
    if (whole := first_text(roles.get("price"))) is None:
        places = str(minor_places(currency_code(notation.currency)))
        return roles | {"price": in_major_units(cents, places) if cents.isdecimal() else cents}
    amount, digits = _WHOLE_AMOUNT.fullmatch(whole[:100]), re.fullmatch(r"[.,]?(\d\d?)\D*", cents)
    if not amount or not digits:
        return roles
    return roles | {"price": f"{amount[1]}{re.sub('[., ]', '', amount[2])}.{digits[1].zfill(2)}{amount[3]}"}


def _current(roles: Roles, notation: Notation, time: str) -> tuple[Terms, Any]:
    """Choose the price that holds at a time: that of a running sale, or else the first field with an amount."""
    stated = [(role, tax, read_terms(roles[role], notation)) for role, tax in _STANDARD if role in roles]
    amounts = {role: terms.price.amount or 0 for role, _, terms in stated}
    if 0 < amounts.get("gross_price", 0) < amounts.get("price", 0):  # A field such as "price_vat" holds the tax alone.
        del stated[0]
    role, tax, terms = next(
        (each for each in stated if each[2].asked.amount), stated[0] if stated else ("", None, Terms())
    )
    terms = terms._replace(tax_included=tax if terms.tax_included is None else terms.tax_included)
    kind = roles.get("price_kind", "range" if role == "lowest_price" or "highest_price" in roles else None)
    if role == "last_price" and "price" in roles and not is_placeholder(str(roles["price"])[:100]):
        role, terms = "price", stated[0][2]
    standard, raw = terms.asked.amount, roles.get(role)
    if "sale_price" in roles and is_sale_running(roles, time):
        sale = read_terms(roles["sale_price"], notation._replace(currency=terms.asked.currency or notation.currency))
        amount, is_off = sale.asked.amount, read_flag(roles.get("is_on_sale", "")) is False
        # In a range, one variant may be on sale while another is still cheaper.
        most = 1 if kind in ("from", "range") else _MOST_ABOVE
        if (amount and not (standard and (is_off or amount > most * standard))) or raw is None:
            price = sale.price if sale.price.unit else sale.price._replace(sign=terms.price.sign)
            tax = terms.tax_included if sale.tax_included is None else sale.tax_included
            others = sale.regular or terms.price, sale.member or terms.member, sale.shipping or terms.shipping
            terms = Terms(price, *others, tax, sale.unit_price, sale.promotion or terms.promotion)
            raw = roles["sale_price"]
        elif sale.promotion:
            terms = terms._replace(promotion=sale.promotion)
    if kind in ("from", "range") and terms.price.kind == "exact":
        terms = terms._replace(price=terms.price._replace(kind=kind))
    return terms, raw


def _completed(terms: Terms, roles: Roles, notation: Notation) -> Terms:
    """Add the terms that have fields of their own. An amount in another currency than the price is left out."""
    price = terms.price

    def usable(other: Price | None) -> Price | None:
        return other if other and other.amount is not None and not is_foreign(other, price) else None

    def own(role: str) -> Price | None:
        found = read_terms(roles[role], notation) if role in roles else _NOTHING
        return usable(found.price) or usable(found.regular) or usable(found.member)

    regulars = (own("regular_price"), usable(terms.regular))
    regular = next((each for each in regulars if each and price.amount and (each.amount or 0) > price.amount), None)
    member = next((each for each in (own("member_price"), terms.member) if each and each.amount), None)
    charges = [
        read_shipping(roles[role], notation, price, needs_sign=role == "delivery")
        for role in ("shipping", "delivery")
        if role in roles
    ]
    is_free = read_flag(roles.get("free_shipping", ""))
    shipping = read_shipping("free", notation, price) if is_free else next(filter(None, map(usable, charges)), None)
    tax_included = read_flag(roles.get("tax_included", "")) if terms.tax_included is None else terms.tax_included
    promotion = stated_promotion(roles) or terms.promotion
    return Terms(price, regular, member, shipping or terms.shipping, tax_included, terms.unit_price, promotion)
