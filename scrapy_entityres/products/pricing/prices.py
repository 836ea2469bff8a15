"""This module reads what a buyer would pay from a price field. It prefers no price to a guessed one."""

import re
from decimal import Decimal
from functools import lru_cache
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple

from scrapy_entityres.products.pricing.deals import promotion_in
from scrapy_entityres.products.pricing.measures import Quantity
from scrapy_entityres.products.pricing.mentions import Mention, find_mentions, has_unknown_label, may_be_conditional
from scrapy_entityres.products.pricing.price_patterns import price_patterns
from scrapy_entityres.products.pricing.price_text import WORDS, joined_nodes, prepared
from scrapy_entityres.text.amounts import read_amount, without_noise
from scrapy_entityres.text.currencies import SIGN, decide, decimals

_LONGEST = 1000
# The commonest shape by far, read without looking for labels.
_SIMPLE = re.compile(r"([$£€]?) ?(\d{1,9})[.,](\d\d) ?([$£€]?)")
_EXPONENT = re.compile(r"\d(?:[.,]\d{1,20})?[eE][-+]?\d\d?")
_PERCENT = re.compile(r"(?<![\d.,])(\d\d)(?:[.,]\d\d?)? ?%")
_TAX_RATES = [Decimal(str(rate)) for rate in WORDS["tax_rates"]]


class Price(NamedTuple):
    """This is a price as it was read. Its `kind` is the `price_kind` of an offer."""

    amount: Decimal | None = None
    currency: str | None = None
    sign: str | None = None
    """What the shop wrote, when the currency can't be told from it."""
    kind: str = "none"
    text: str = ""
    """The amount as a decimal string."""

    @property
    def unit(self) -> str:
        """The currency or, where that is unknown, the sign that the shop wrote."""
        return self.currency or self.sign or ""

    @property
    def label(self) -> str:
        return f"{self.text} {self.unit}".rstrip()


class UnitPrice(NamedTuple):
    """This is what a shop asks for one `per`: a kg, l, m or piece."""

    price: Price
    per: str

    @classmethod
    def of(cls, price: Price, quantity: Quantity) -> "UnitPrice | None":
        """Work it out from the price of a quantity, such as 100 g."""
        if not price.amount:
            return None
        amount = price.amount if quantity.quantity == 1 else quantity.price(price.amount)
        return cls(make_price(amount, price.currency, price.sign, price.kind), quantity.unit)


class Terms(NamedTuple):
    """These are the terms of an offer: its price, and all else that the shop says about what a buyer pays."""

    price: Price = Price()
    regular: Price | None = None
    member: Price | None = None
    shipping: Price | None = None
    tax_included: bool | None = None
    unit_price: UnitPrice | None = None
    promotion: str | None = None

    @property
    def per(self) -> str | None:
        """The unit by which the goods are sold, if they have a unit price and no other."""
        return self.unit_price.per if self.unit_price and self.price.kind == "none" else None

    @property
    def asked(self) -> Price:
        """The price or, for goods that are sold only by measure, the unit price."""
        return self.unit_price.price if self.unit_price and self.per else self.price


class Notation(NamedTuple):
    """This holds what is known, apart from a price's text, about how to read it."""

    currency: str | None = None
    domain: str = ""
    """The top-level domain of the shop, if it is a country's."""
    decimal_mark: str | None = None


def read_terms(raw: Any, notation: Notation) -> Terms:
    """Read a price field that holds a text, a number or an item loader's list."""
    if isinstance(raw, str):
        return _read_text(raw, notation) if len(raw) < 10 * _LONGEST else Terms()
    if isinstance(raw, list | tuple):
        parts = [part for part in raw if part is not None]
        return read_terms(parts[0] if len(parts) == 1 else joined_nodes([str(p).strip() for p in parts]), notation)
    if isinstance(raw, int | float | Decimal) and not isinstance(raw, bool):
        amount = Decimal(raw)
        if amount.is_finite() and 0 <= amount < 10**15:
            amount = without_noise(raw) if isinstance(raw, float) else round(amount, 8)
            return Terms(make_price(amount, *_currency("", "", notation), "exact"))
    return Terms()


def read_shipping(raw: Any, notation: Notation, price: Price, needs_sign: bool = False) -> Price | None:
    """Read the lowest charge in a shipping field. It is zero if shipping is free for an order of this price.

    A charge in another currency than the price is for another country, and is left out.
    """
    if isinstance(raw, list):
        charges = [read_shipping(part, notation, price, needs_sign) for part in raw]
        return min(filter(None, charges), key=lambda charge: charge.amount or 0, default=None)
    if not isinstance(raw, str):
        number = read_terms(raw, notation).price
        return number if number.amount is not None and not needs_sign else None
    # Google Merchant writes the country, region and service before the charge, with colons between them.
    text = prepared(re.sub(r"(?<![^,])[A-Z]{2}:(?:[^:,]*:){0,2}", " ", raw[:_LONGEST]), *notation[:2])
    patterns, found, is_conditional = price_patterns(), list[Price](), False
    for mention in find_mentions(text):
        is_money = mention.signs or (not needs_sign and (mention.digits == text or not mention.digits.isdigit()))
        if not is_money or (charge := _price_of(mention, notation)) is None or is_foreign(charge, price):
            continue
        if patterns["threshold"].search(mention.before) and patterns["free"].search(mention.before):
            is_conditional = price.amount is None or price.amount < (charge.amount or 0)
        elif mention.role != "former" and not (patterns["threshold"].search(mention.before) and found):
            found.append(charge)
    if (patterns["free_shipping"].search(text) or patterns["only_free"].search(text)) and not is_conditional:
        return make_price(Decimal(0), None, None, "exact")
    return min(found, key=lambda charge: charge.amount or 0, default=None)


def is_foreign(other: Price, price: Price) -> bool:
    return bool(other.currency and price.currency and other.currency != price.currency)


def make_price(amount: Decimal, currency: str | None, sign: str | None, kind: str) -> Price:
    places = max(decimals(currency), -int(amount.normalize().as_tuple().exponent))
    text = f"{amount:.{places}f}"
    return Price(Decimal(text), currency, sign, kind if amount else "zero", text)


@lru_cache(maxsize=1024)
def _currency(lead: str, trail: str, notation: Notation) -> tuple[str | None, str | None]:
    return decide(filter(None, (lead, trail)), notation.currency, notation.domain)


@lru_cache(maxsize=100_000)
def _read_text(raw: str, notation: Notation) -> Terms:
    if simple := _SIMPLE.fullmatch(raw):
        currency, sign = _currency(simple[1], simple[4], notation)
        value = Decimal(text := f"{int(simple[2])}.{simple[3]}")
        is_plain = value and decimals(currency) == 2
        return Terms(
            Price(value, currency, sign, "exact", text) if is_plain else make_price(value, currency, sign, "exact")
        )
    if _EXPONENT.fullmatch(raw):
        return read_terms(float(raw.replace(",", ".")), notation)
    text, patterns = prepared(raw, *notation[:2]), price_patterns()
    if len(text) > _LONGEST:
        return Terms()
    if patterns["free"].fullmatch(text.rstrip("!.")):
        return Terms(make_price(Decimal(0), *_currency("", "", notation), "zero"))
    by_role: dict[str, list[tuple[Price, bool | None]]] = {}
    found = [(mention, price) for mention in find_mentions(text) if (price := _price_of(mention, notation))]
    for mention, price in found:
        by_role.setdefault(mention.role, []).append((price, mention.tax_included))
    terms = _choose(by_role, [int(each) for each in _PERCENT.findall(raw)])
    if "current" not in by_role and _is_doubtful(terms.price, [each for each in found if each[0].role == "plain"]):
        terms = Terms()
    terms = _with_unit_price(terms, found)
    stated = (
        each.amount for each in (terms.price, terms.regular, terms.member, terms.shipping) if each and each.amount
    )
    terms = terms._replace(promotion=promotion_in(raw, set(stated)))
    if terms.shipping is None and (free := patterns["free_shipping"].search(text)):
        condition = text[free.end() :] if patterns["threshold"].search(text, free.end()) else ""
        terms = terms._replace(shipping=read_shipping(f"free{condition}", notation, terms.price, needs_sign=True))
    return terms


def _with_unit_price(terms: Terms, found: list[tuple[Mention, Price]]) -> Terms:
    """Add the unit price. Of two for one unit, the higher is a struck one."""
    is_alone = all(mention.role not in ("plain", "current", "each") for mention, _ in found)
    if not terms.price.amount and not is_alone:  # There is a price, though it is in doubt.
        return terms
    stated = [
        (unit_price, mention.tax_included)
        for mention, price in _after(terms.price, found) or found
        if mention.per and (mention.role == "unit" or (mention.role == "each" and price != terms.price))
        if (unit_price := UnitPrice.of(price, mention.per)) and not is_foreign(price, terms.price)
    ]
    if not stated:
        return terms
    alike = [each for each in stated if each[0].per == stated[0][0].per]
    unit_price, tax_included = min(alike, key=lambda each: (each[1] is False, each[0].price.amount or 0))
    return terms._replace(unit_price=unit_price, tax_included=tax_included if is_alone else terms.tax_included)


def _after(price: Price, found: list[tuple[Mention, Price]]) -> list[tuple[Mention, Price]]:
    """Give the unit prices that follow the price itself, since a former or a member's price may have its own."""
    following = list(dropwhile(lambda each: each[1] != price or each[0].role == "unit", found))[1:]
    return list(takewhile(lambda each: each[0].role == "unit", following))


def _is_doubtful(price: Price, plain: list[tuple[Mention, Price]]) -> bool:
    """The lower of two amounts is today's price only if no unknown words say what else it is."""
    amount, highest = (
        price.amount or Decimal(0),
        max((each.amount or Decimal(0) for _, each in plain), default=Decimal(0)),
    )
    later = [mention for mention, each in plain[1:] if each == price]
    return amount < highest and (
        any(has_unknown_label(mention, highest, amount) for mention in later)
        or any(may_be_conditional(mention) for mention, each in plain if each == price)
    )


def _price_of(mention: Mention, notation: Notation) -> Price | None:
    signs = mention.signs or re.findall(SIGN, mention.before + " " + mention.after)[:1]
    currency, sign = decide(signs, notation.currency, notation.domain)
    amount = read_amount(mention.digits, decimals(currency), notation.decimal_mark)
    if amount is None:
        return None
    return make_price(amount / 100 if mention.is_minor else amount, currency, sign, mention.kind)


def _choose(by_role: dict[str, list[tuple[Price, bool | None]]], percentages: list[int]) -> Terms:
    """Choose today's price among a text's amounts, and the other terms that go with it."""
    role = next((each for each in ("current", "plain", "each", "regular") if each in by_role), None)
    if role is None:
        multibuy = by_role.get("multibuy")
        return Terms(multibuy[0][0]._replace(amount=None, kind="multibuy", text="")) if multibuy else Terms()
    first = by_role[role][0][0]
    candidates = by_role[role] + [each for each in by_role.get("plain", ()) if role == "current" and each[1]]
    prices, tax_included = _with_tax([e for e in candidates if e[0].currency == first.currency or not first.currency])
    amounts = sorted({price.amount for price in prices if price.amount is not None})
    # Two unlabelled amounts are a struck price and today's, if they are near enough or the text states that discount.
    is_stated = any(abs(amounts[-1] * (100 - each) - amounts[0] * 100) <= amounts[-1] for each in percentages)
    if len(amounts) > 2 or (amounts[0] * 4 < amounts[-1] and not is_stated):
        return Terms()
    price = max((each for each in prices if each.amount == amounts[0]), key=lambda each: bool(each.currency))
    member, shipping = (by_role[name][0][0] if name in by_role else None for name in ("member", "shipping"))
    if member and (member.amount or 0) > amounts[0]:  # In "£18 Club Price £24" the label follows its amount.
        price, member = member, price
        prices = []
    others = [
        *by_role.get("former", ()),
        *by_role.get("regular", ()),
        *(by_role.get("plain", ()) if role == "current" else ()),
    ]
    former = [each for each, tax in others if tax in (None, tax_included)] + prices
    regular = next((each for each in former if (each.amount or 0) > (price.amount or 0)), None)
    return Terms(price, regular, member, shipping, tax_included)


def _with_tax(stated: list[tuple[Price, bool | None]]) -> tuple[list[Price], bool | None]:
    """Leave out the amounts without tax where there are others, and tell whether the rest include it."""
    labels, prices = {tax for _, tax in stated}, [price for price, _ in stated]
    if len(labels) == 1:
        return prices, labels.pop()
    if len(stated) == 2 and None in labels:
        (low, low_label), (high, _) = sorted(stated, key=lambda each: each[0].amount or 0)
        net, gross = low.amount or Decimal(0), high.amount or Decimal(0)
        step = Decimal(1) if gross == int(gross) and net >= 100 else Decimal("0.02")
        if low_label is not True and any(abs(net * (100 + rate) / 100 - gross) <= step for rate in _TAX_RATES):
            return [high], True
        # The one label is meant for a struck price and today's alike.
        return prices, True in labels
    return [price for price, tax in stated if tax is not False], True
