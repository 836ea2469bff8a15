"""One shop may sell a product by the pack and another by the kilo. This module puts their prices on one basis."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from scrapy_entityres.products.pricing.measures import Quantity
from scrapy_entityres.products.pricing.unit_prices import QuantityReader
from scrapy_entityres.reports.prices.quotes import Quote
from scrapy_entityres.text.currencies import decimals, rounded


class Basis(NamedTuple):
    """This says what a product's prices are compared for."""

    per: str | None = None
    """The unit, such as "kg", or None for a pack."""
    pack: Quantity | None = None
    """What a pack holds, if that is needed and the titles state it."""

    def amount_of(self, quote: Quote) -> Decimal | None:
        """Give a quote's amount on this basis, or None if that can't be worked out."""
        amount = quote.price.amount
        if not amount or quote.per == self.per:
            return amount
        stated = quote.terms.unit_price
        if stated and stated.per == self.per:
            return stated.price.amount
        if self.pack and not quote.per and self.pack.unit == self.per:
            return self.pack.price(amount)
        if self.pack and not self.per and self.pack.unit == quote.per:
            return rounded(amount * self.pack.quantity, decimals(quote.price.currency))
        return None


_BY_THE_PACK = Basis()


def basis_of(deciding: Sequence[Quote], quotes: Sequence[Quote], quantities: QuantityReader) -> Basis:
    """Give the basis that most of the deciding quotes have. Of two that are as common, a unit beats the pack."""
    if not any(quote.per for quote in quotes):
        return _BY_THE_PACK
    counts = Counter(quote.per for quote in deciding)
    per = max(counts, key=lambda each: (counts[each], each or ""), default=None)
    packs = [quote.observation.roles for quote in quotes if not quote.per]
    return Basis(per, quantities.measure(packs[:5]))
