"""This report suggests a price for each of the user's products that a rival sells. It changes no price anywhere."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from operator import attrgetter
from statistics import median
from typing import Any, Self

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.write.cells import StyledCell, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.reports.prices.comparison import Offer
from scrapy_entityres.reports.prices.margins import Margins
from scrapy_entityres.reports.prices.own_fields import OwnFields
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.reports.prices.quotes import Shop
from scrapy_entityres.text.counting import counted
from scrapy_entityres.text.currencies import decimals, places_of, rounded

COLUMNS = ("sku", "title", "my_price", "suggested_price", "source", "their_price", "reason", "currency", "entity_id")
POSITIONS = ("cheapest", "median")
_BY_AMOUNT_AND_SHOP = attrgetter("amount", "quote.shop.label")
_NUMBER = re.compile(r"([-+]?(?:\d{1,12}(?:[.,]\d{0,12})?|[.,]\d{1,12})) ?(%?)")


@dataclass(frozen=True)
class Strategy:
    """This says where the user wants their prices, and how far they may go."""

    position: str = "cheapest"
    offset: Decimal = Decimal(0)
    is_offset_in_percent: bool = False
    min_margin: Decimal | None = None
    """In percent of the price. Without it, the floor is the cost."""
    max_step: Decimal | None = None
    """In percent of the user's price."""

    @classmethod
    def parse(
        cls, position: str = "cheapest", offset: Any = None, min_margin: Any = None, max_step: Any = None
    ) -> Self:
        if position not in POSITIONS:
            raise InputError(f'--position: "{position}" is neither {" nor ".join(POSITIONS)}.')
        amount, is_percent = _number(0 if offset is None else offset, "--offset", "-0.01 or -1%")
        margin = None if min_margin is None else _number(min_margin, "--min-margin", "15")[0]
        step = None if max_step is None else _number(max_step, "--max-step", "5")[0]
        if is_percent and amount <= -100:
            raise InputError(f"--offset: {offset} leaves no price.")
        if margin is not None and margin >= 100:
            raise InputError("--min-margin: it is a share of the price, and so must be under 100.")
        if step is not None and step < 0:
            raise InputError("--max-step: it limits a step either way, and so can't be negative.")
        return cls(position, amount, is_percent, margin, step)


@dataclass(frozen=True)
class Suggestion:
    """This holds a suggested price, or None, with the rivals' offers that it rests on and its reason."""

    price: Decimal | None
    reason: str
    offers: Sequence[Offer] = ()
    their_price: Decimal | None = None


class Suggester:
    """This works out each product's suggestion, on the basis that the matrix compares prices on."""

    def __init__(self, products: Products, strategy: Strategy, with_problems: Collection[str]) -> None:
        self._products = products
        self._strategy = strategy
        self._with_problems = with_problems

    def suggest(self, product: Product) -> Suggestion:
        """The product is one of the user's that a rival sells."""
        own = product.own
        assert own
        by_shop: dict[Shop, Offer] = {}
        left_out = []
        for offer in product.comparison.offers:
            shop = offer.quote.shop
            if shop.source == product.comparison.reference or offer.quote.status == "delisted":
                continue
            if doubt := self._doubt(offer):
                left_out.append((offer, doubt))
            else:  # The offers come cheapest first, and each shop counts with its lowest.
                by_shop.setdefault(shop, offer)
        reliable = sorted(by_shop.values(), key=_BY_AMOUNT_AND_SHOP)
        if not reliable:
            return Suggestion(None, f"Nothing can be relied on: {_listed(left_out)}.")
        offers = reliable[:1] if self._strategy.position == "cheapest" else _middle(reliable)
        theirs = median(each.amount for each in offers if each.amount)
        places = max(decimals(product.comparison.currency), *(places_of(each.amount) for each in offers if each.amount))
        theirs = rounded(theirs, places)
        price, limits = self._limited(product, own, self._target(theirs, places), places)
        sentences = [self._basis(offers, len(reliable), theirs), *limits]
        if cheaper := [pair for pair in left_out if pair[0].amount and pair[0].amount < theirs]:
            sentences.append(f"Left out: {_listed(cheaper)}.")
        if own.warning:
            sentences.append(f"Check your own price, which is {own.warning}.")
        return Suggestion(price, " ".join(sentences), offers, theirs)

    def _doubt(self, offer: Offer) -> str:
        """Say why nothing may rest on an offer, if that is so."""
        if offer.source in self._with_problems:
            return "its crawl has a problem"
        return offer.aside or offer.warning or ("missed by the last crawl" if offer.quote.is_missed else "")

    def _target(self, theirs: Decimal, places: int) -> Decimal:
        strategy = self._strategy
        offset = theirs * strategy.offset / 100 if strategy.is_offset_in_percent else strategy.offset
        return rounded(theirs + offset, places)

    def _basis(self, offers: Sequence[Offer], rivals: int, theirs: Decimal) -> str:
        strategy = self._strategy
        offer = offers[0]
        if strategy.position == "cheapest":
            what = f"cheapest rival, {offer.shop.label} at {theirs:f}"
        else:
            what = f"median of {counted(rivals, 'rival')}, {theirs:f}"
        remarks = ", ".join(filter(None, (offer.remark, offer.quote.age, offer.quote.terms.promotion)))
        what += f" ({remarks})" if remarks and len(offers) == 1 else ""
        if not strategy.offset:
            return f"Level with the {what}."
        offset = f"{abs(strategy.offset):f}{'%' * strategy.is_offset_in_percent}"
        return f"{offset} {'above' if strategy.offset > 0 else 'below'} the {what}."

    def _limited(self, product: Product, own: Offer, target: Decimal, places: int) -> tuple[Decimal | None, list[str]]:
        """Apply the largest step, and then the floors, which beat it. Say which of them moved the price."""
        strategy = self._strategy
        mine = _my_price(own)
        if mine is None and own.quote.price.amount:
            return None, [f"No suggestion, since your own price can't be compared: {own.aside}."]
        margins = Margins(self._products, product, own)
        if margins.notes:
            return None, [f"No suggestion, since {' and '.join(margins.notes)}."]
        price, reasons = target, []
        if strategy.max_step is not None and mine:
            step = mine * strategy.max_step / 100
            lowest = min(rounded(mine - step, places, ROUND_CEILING), mine)
            highest = max(rounded(mine + step, places, ROUND_FLOOR), mine)
            price = min(max(target, lowest), highest)
            reasons = [f"Limited to a step of {strategy.max_step:f}%."] * (price != target)
        least = margins.lowest_price(strategy.min_margin or Decimal(0))
        if least is None and strategy.min_margin is not None and not (mine and price >= mine):
            return None, ["No suggestion, since the margin can't be checked without a cost."]
        margin = "your cost" if strategy.min_margin is None else f"the floor of a {strategy.min_margin:f}% margin"
        shipping = own.amount - own.advertised if own.amount and own.advertised else 0
        for floor, name in ((least, margin), (margins.map, "your MAP")):
            if floor is not None and price < floor + shipping:
                price, reasons = rounded(floor + shipping, places, ROUND_CEILING), [f"Held at {name}."]
        return (price, reasons) if price > 0 else (None, ["No suggestion, since that leaves no price."])


def suggestion_row(product: Product, suggestion: Suggestion) -> list[Any]:
    assert product.own
    offers = suggestion.offers
    link = web_link(offers[0].quote.url) if len(offers) == 1 else None
    age = max((each.quote.age_days for each in offers if each.quote.age_days is not None), default=None)
    return [
        product.sku,
        product.lead.title,
        _my_price(product.own),
        suggestion.price,
        ", ".join(dict.fromkeys(each.source for each in offers)) or None,
        StyledCell(suggestion.their_price, link, age_days=age),
        suggestion.reason,
        product.comparison.currency or None,
        product.entity_id,
    ]


def suggestions_table(products: Products, own: OwnFields, suggester: Suggester) -> Table:
    products.need_reference("suggest")
    own.start(COLUMNS)
    wanted = (each for each in products.read(products.own_entities()) if each.kind == "matched" and own.selects(each))
    rows = [[*suggestion_row(each, suggester.suggest(each)), *own.cells(each)] for each in wanted]
    rows.sort(key=lambda row: (str(row[1]).casefold(), row[0]))
    table = Table(products.titled("Suggested prices"), COLUMNS, rows, minor=["entity_id"], frozen=["sku", "title"])
    return own.finish(table, "title", shown=("sku", "title"))


def _my_price(own: Offer) -> Decimal | None:
    return own.amount if own.quote.price.kind == "exact" else None


def _middle(offers: Sequence[Offer]) -> Sequence[Offer]:
    return offers[(len(offers) - 1) // 2 : len(offers) // 2 + 1]


def _listed(left_out: Sequence[tuple[Offer, str]], most: int = 3) -> str:
    texts = list(dict.fromkeys(f"{offer.shop.label} ({doubt})" for offer, doubt in left_out))
    return ", ".join(texts[:most]) + f" and {len(texts) - most:,} more" * (len(texts) > most)


def _number(value: Any, flag: str, example: str) -> tuple[Decimal, bool]:
    """Read a number as people type it, and tell whether it has a percent sign."""
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    found = _NUMBER.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-"))
    if not found:
        raise InputError(f'{flag}: "{value}" is not a number such as {example}.')
    return Decimal(found[1].replace(",", ".")), bool(found[2])
