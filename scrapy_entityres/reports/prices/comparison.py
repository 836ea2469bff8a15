"""This module sets one product's offers side by side, and tells which can be compared and which look wrong."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from statistics import median
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.errors import SettingError
from scrapy_entityres.files.read.rates import read_rates
from scrapy_entityres.products.pricing.reading import tax_rate_of
from scrapy_entityres.products.pricing.unit_prices import QuantityReader
from scrapy_entityres.reports.prices.basis import Basis, basis_of
from scrapy_entityres.reports.prices.quotes import Quote, Shop
from scrapy_entityres.text.currencies import decimals, places_of, rounded

_LOW_CONFIDENCE = 0.7
# How many times the median of the other shops a price may be, either way. One other shop alone says less.
_FAR, _FAR_FROM_ONE = 2, 3
_KINDS = {"none": "no price", "zero": "zero price", "from": "a from price", "range": "a price range",
          "multibuy": "a multibuy price"}  # fmt: skip


@dataclass(slots=True)
class Offer:
    """An offer here is a quote converted to the product's currency, and judged against the other quotes."""

    quote: Quote
    amount: Decimal | None
    """What is compared: in the product's currency, with any tax and shipping added. None if it can't be had."""
    aside: str
    """Why it can't be compared, or ""."""
    warning: str = ""
    """Why it is doubtful, or ""."""
    remark: str = ""
    """What was added to its price or could not be, or ""."""
    advertised: Decimal | None = None
    """The amount without any shipping."""

    @property
    def source(self) -> str:
        return self.quote.record.source

    @property
    def note(self) -> str:
        return self.aside or ", ".join(filter(None, (self.warning, self.remark, self.quote.age * self.quote.is_missed)))

    @property
    def shop(self) -> Shop:
        return self.quote.shop


@dataclass
class Comparison:
    """A comparison holds all offers of one product, in one currency."""

    currency: str
    offers: list[Offer]
    """The best of each source first."""
    reference: str | None
    bare_unit: str
    """The currency that a bare number is taken to be in."""
    has_tax: bool
    """Whether the amounts include tax. They don't if every offer's price is without it."""
    basis: Basis
    by_source: dict[str, Offer] = field(init=False)

    def __post_init__(self) -> None:
        self.by_source = {offer.quote.record.source: offer for offer in reversed(self.offers)}

    def has_terms_of(self, other: "Comparison") -> bool:
        """Tell whether a quote comes to the same amount in both."""
        ours, theirs = ((each.currency, each.bare_unit, each.has_tax, each.basis) for each in (self, other))
        return ours == theirs

    def of_sources(self, sources: Collection[str]) -> "Comparison":
        offers = [offer for offer in self.offers if offer.source in sources]
        return Comparison(self.currency, offers, self.reference, self.bare_unit, self.has_tax, self.basis)

    @cached_property
    def by_shop(self) -> dict[Shop, Offer]:
        return {offer.shop: offer for offer in reversed(self.offers)}

    @cached_property
    def counted(self) -> dict[Shop, Decimal]:
        """Each shop's lowest comparable price."""
        return {shop: offer.amount for shop, offer in self.by_shop.items() if offer.amount and not offer.aside}

    @cached_property
    def cheapest(self) -> Decimal | None:
        return min(self.counted.values(), default=None)

    @property
    def mine(self) -> Decimal | None:
        own = self.by_source.get(self.reference or "")
        return own.amount if own and not own.aside else None

    @cached_property
    def competitors(self) -> dict[Shop, Decimal]:
        return {shop: amount for shop, amount in self.counted.items() if shop.source != self.reference}


class Comparer:
    """This chooses a product's currency, converts its quotes by the user's rates, and ranks them."""

    def __init__(self, config: Config, with_shipping: bool = False) -> None:
        self._config = config
        self.with_shipping = with_shipping
        self.quantities = QuantityReader(config)
        given = read_rates(config.rates) if isinstance(config.rates, str) else config.rates or {}
        self._rates = {code: Decimal(rate) for code, rate in given.items()}
        if self._rates and 1 not in self._rates.values():
            if config.currency is None:
                raise SettingError("ENTITYRES_RATES: no rate is 1. Name the currency that they are in with --currency.")
            self._rates.setdefault(config.currency, Decimal(1))

    def compare(self, quotes: Sequence[Quote]) -> Comparison:
        comparison = self.rank(quotes)
        _flag_doubtful(comparison)
        return comparison

    def rank(self, quotes: Sequence[Quote], sources: Collection[str] | None = None) -> Comparison:
        """Compare quotes, without judging which are doubtful. With `sources`, the others only help to set the terms."""
        live = _live(quotes)
        stated = _currencies(live) or _currencies(quotes)
        own = [quote for quote in quotes if quote.record.source == self._config.reference]
        currency = self._choose(own, stated)
        own = [quote for quote in own if quote.price.amount]
        has_tax = any(quote.terms.tax_included is not False for quote in (*live, *own))
        # A bare number, as in a catalogue from a spreadsheet, is in the only currency that the others state.
        bare_unit = "" if len(stated) > 1 else next(iter(stated), currency)
        basis = basis_of(own or live, quotes, self.quantities)
        wanted = quotes if sources is None else [quote for quote in quotes if quote.record.source in sources]
        offers = [self._offer(quote, quote.price.unit or bare_unit, currency, has_tax, basis) for quote in wanted]
        offers.sort(key=offer_order)
        return Comparison(currency, offers, self._config.reference, bare_unit, has_tax, basis)

    def restate(self, quote: Quote, comparison: Comparison) -> Offer:
        """Work out what an earlier quote comes to on the terms of a comparison."""
        unit = quote.price.unit or comparison.bare_unit
        return self._offer(quote, unit, comparison.currency, comparison.has_tax, comparison.basis)

    def _offer(self, quote: Quote, unit: str, currency: str, adds_tax: bool, basis: Basis) -> Offer:
        """Work out what a quote in `unit` comes to in the product's currency."""
        amount = basis.amount_of(quote)
        remarks = []
        if quote.price.amount and (quote.per or basis.per):
            if amount is None:
                return Offer(quote, None, _aside(quote, quote.price.amount) or f"priced per {quote.per or 'pack'}")
            remarks.append(f"per {basis.per}" if basis.per else f"worked out from its price per {quote.per}")
        if amount and adds_tax and quote.terms.tax_included is False:
            rate = tax_rate_of(quote.observation.roles, self._config.source(quote.record.source))
            if rate is None:
                return Offer(quote, None, _aside(quote, amount) or "without tax, and its source has no tax_rate")
            amount = rounded(amount * (100 + rate) / 100, max(decimals(quote.price.currency), places_of(amount)))
            remarks.append(f"{rate.normalize():f}% tax added")
        advertised = self.convert(amount, unit, currency)
        if amount and self.with_shipping:
            shipping = quote.terms.shipping
            amount += (shipping and shipping.amount) or 0
            remarks += [] if shipping else ["shipping unknown"]
        amount = self.convert(amount, unit, currency)
        return Offer(quote, amount, _aside(quote, amount), remark=", ".join(remarks), advertised=advertised)

    def convert(self, amount: Decimal | None, currency: str, target: str) -> Decimal | None:
        if amount is None or currency == target:
            return amount
        if currency not in self._rates or target not in self._rates:
            return None
        return rounded(amount * self._rates[currency] / self._rates[target], decimals(target))

    def _choose(self, own: Sequence[Quote], stated: Counter[str]) -> str:
        """The user's currency if any offer can be had in it, else that of the user's own offer, else the commonest."""
        wanted = self._config.currency
        if wanted and (not stated or any(self.convert(Decimal(1), name, wanted) is not None for name in stated)):
            return wanted
        units = (quote.price.unit for quote in own)
        return next(filter(None, units), None) or min(stated, key=lambda name: (-stated[name], name), default="")


def offer_order(offer: Offer) -> tuple[Any, ...]:
    """The best offer is the cheapest comparable one, and a delisted one is the worst."""
    status = offer.quote.status
    return status == "delisted", bool(offer.aside), status, offer.amount is None, offer.amount or 0


def percent(new: Decimal, old: Decimal) -> Decimal:
    return rounded((new - old) / old * 100, 1)


def _live(quotes: Sequence[Quote]) -> Sequence[Quote]:
    priced = [quote for quote in quotes if quote.price.amount]
    return [quote for quote in priced if quote.status == "fresh"] or priced


def _currencies(quotes: Sequence[Quote]) -> Counter[str]:
    return Counter([name for quote in quotes if quote.price.amount and (name := quote.price.unit)])


def _aside(quote: Quote, amount: Decimal | None) -> str:
    price = quote.price
    if quote.status != "fresh" or quote.is_sold_out:
        return quote.status if quote.status != "fresh" else "sold out"
    if price.kind != "exact":
        return _KINDS[price.kind]
    if amount is None:
        return f"in {price.currency}, with no rate" if price.currency else "in an unknown currency"
    return ""


def _flag_doubtful(comparison: Comparison) -> None:
    counted = sorted(comparison.counted.values())
    # Among three or more the median is safe from one wrong price, and so is taken of all.
    middle = median(counted) if len(counted) > 2 else None
    far = _FAR if middle else _FAR_FROM_ONE
    for offer in comparison.offers:
        membership = offer.quote.record.membership
        if membership and membership.confidence < _LOW_CONFIDENCE:
            offer.warning = f"a match of low confidence ({membership.confidence:.2f})"
        if offer.amount and not offer.aside and len(counted) > 1:
            usual = middle or max(counted, key=lambda each: each != offer.amount)
            if offer.amount > far * usual or usual > far * offer.amount:
                offer.warning = "far from the other prices"
