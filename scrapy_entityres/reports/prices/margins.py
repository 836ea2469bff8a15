"""This module works out the user's margins from `cost`, and who sells below `map`, the minimum advertised price."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from scrapy_entityres.products.pricing.prices import Notation, read_terms
from scrapy_entityres.products.pricing.reading import tax_rate_of
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.reference import reference_roles
from scrapy_entityres.reports.prices.comparison import Offer
from scrapy_entityres.reports.prices.history import spans
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.text.currencies import decimals, rounded
from scrapy_entityres.text.placeholders import is_placeholder

MARGIN_COLUMNS = ("cost", "margin", "margin_percent", "margin_at_cheapest", "margin_at_cheapest_percent")


class Margins:
    """This sets one product's cost and MAP against its prices, in their currency and with their tax."""

    def __init__(self, products: Products, product: Product, own: Offer) -> None:
        self._products, self._comparison, self._own = products, product.comparison, own
        self._source = products.config.source(own.source)
        rate = tax_rate_of(own.quote.observation.roles, self._source)
        self._with_tax = None if rate is None else 1 + rate / 100
        # The user's prices are without tax, and are compared with prices that include it.
        self._gains_tax = own.quote.terms.tax_included is False and product.comparison.has_tax
        self._cost, self._cost_note = self._amount(own.quote.observation, "cost")
        self.map, self._map_note = self._map(own.quote.observation)

    @property
    def notes(self) -> list[str]:
        return list(filter(None, (self._cost_note, self._map_note)))

    def cells(self) -> dict[str, Any]:
        """Give the margin at the user's price, and at the one that would equal the cheapest other shop's."""
        own, comparison, cost = self._own, self._comparison, self._cost
        if cost is None:
            return {}
        price, lowest = own.advertised, min(comparison.competitors.values(), default=None)
        if self._gains_tax and self._with_tax is None:
            price, lowest = self._converted(own.quote.price.amount, own.quote.price.unit), None
        if lowest and own.amount and own.advertised:
            lowest -= own.amount - own.advertised  # The user's own shipping is no margin.
        cells: dict[str, Any] = {"cost": cost}
        for name, amount in (("margin", price * (own.quote.price.kind == "exact") if price else None),
                             ("margin_at_cheapest", lowest)):  # fmt: skip
            if amount and amount > 0:
                net = amount / self._with_tax if comparison.has_tax and self._with_tax else amount
                cells[name] = rounded(net - cost, decimals(comparison.currency))
                cells[f"{name}_percent"] = rounded((net - cost) / net * 100, 1)
        return cells

    def lowest_price(self, least_margin: Decimal) -> Decimal | None:
        """Give the price, without shipping, whose margin is this percentage. It is None if the cost is not known."""
        if self._cost is None or (self._gains_tax and self._with_tax is None):
            return None
        tax = self._with_tax if self._comparison.has_tax and self._with_tax else 1
        return self._cost * tax * 100 / (100 - least_margin)

    def below_map(self) -> list[Offer]:
        """Give the other shops' comparable offers that are below the MAP, shipping apart."""
        rivals = (each for each in self._comparison.offers if each.source != self._own.source and not each.aside)
        return [each for each in rivals if self.map and each.advertised and each.advertised < self.map]

    def below_since(self, offers: list[Offer]) -> list[str]:
        """Give for each offer the time since which it has been below the MAP of the day without a break."""
        numbers = {each.quote.record.number for each in (self._own, *offers)}
        records = {record.number: record for record in self._products.store.observations.with_history(numbers)}
        known = sorted(records[self._own.quote.record.number].observations, key=lambda each: each.first_seen)
        end = self._products.quoter.moment.time
        maps = [(each.first_seen, limit) for each in known if each.first_seen <= end and (limit := self._map(each)[0])]
        return [self._since(list(self._prices(records[each.quote.record.number])), maps) for each in offers]

    def _prices(self, record: Record) -> Iterator[tuple[str, Decimal | None]]:
        """Give each price with its first sighting, and None for a delisting. A night without a price is left out."""
        for span in spans(record, self._products.quoter):
            amount = self._products.comparer.restate(span.quote, self._comparison).advertised
            if span.quote.status == "delisted" or amount:
                yield span.since, None if span.quote.status == "delisted" else amount

    @staticmethod
    def _since(prices: list[tuple[str, Decimal | None]], maps: list[tuple[str, Decimal]]) -> str:
        """The first known MAP is taken to have held before it was loaded."""
        since = prices[-1][0]
        for time in sorted({time for time, _ in (*prices, *maps[1:]) if time >= prices[0][0]}, reverse=True):
            price = next(amount for start, amount in reversed(prices) if start <= time)
            limit = next((amount for start, amount in reversed(maps) if start <= time), maps[0][1])
            if price is None or price >= limit:
                break
            since = time
        return since

    def _map(self, seen: Observation) -> tuple[Decimal | None, str]:
        amount, note = self._amount(seen, "map")
        if amount and self._gains_tax:
            if self._with_tax is None:
                return None, "the map is without tax, and its source has no tax_rate"
            amount = rounded(amount * self._with_tax, decimals(self._comparison.currency))
        return amount, note

    def _amount(self, seen: Observation, role: str) -> tuple[Decimal | None, str]:
        """Give a cost or a MAP in the product's currency, or else why that can't be had. Zero stands for none."""
        roles, own = reference_roles(Record("", "", [seen])), self._own.quote.price
        if role not in roles:
            return None, ""
        notation = Notation(roles.get(f"{role}_currency") or own.currency, "", self._source.decimal_mark)
        price = read_terms(roles[role], notation).price
        if price.kind != "exact":
            return None, "" if price.kind == "zero" or is_placeholder(str(roles[role])) else f"the {role} can't be read"
        amount = self._converted(price.amount, price.unit or own.unit)
        return (
            amount,
            "" if amount is not None else f"the {role} is in {price.unit or 'another currency'}, with no rate",
        )

    def _converted(self, amount: Decimal | None, unit: str) -> Decimal | None:
        return self._products.comparer.convert(amount, unit or self._comparison.bare_unit, self._comparison.currency)
