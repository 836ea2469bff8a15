"""This report is the price matrix: a row for each product and a column for each shop."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from statistics import median
from typing import Any

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.write.cells import StyledCell, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.products.pricing.measures import Quantity
from scrapy_entityres.records.observations import Record
from scrapy_entityres.records.pages import pages_meant
from scrapy_entityres.records.reference import competitor_urls
from scrapy_entityres.reports.prices.comparison import Comparison, Offer, percent
from scrapy_entityres.reports.prices.margins import MARGIN_COLUMNS, Margins
from scrapy_entityres.reports.prices.own_fields import OwnFields
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.reports.prices.quotes import offer_field_columns
from scrapy_entityres.runs.resolving.pins import page_of_record
from scrapy_entityres.text.currencies import decimals, places_of, rounded

_SUMMARY = ("currency", "cheapest", "cheapest_at", "median")
_MINE = ("my_gap", "my_gap_percent", "my_rank")
_MAP = ("map", "below_map", "below_map_since")
_LAST = ("unit_price", "unit", "doubtful", "notes", "gtin", "entity_id")
_LONG = ("entity_id", "sku", "product", "source", "id", "title", "price", "currency", "price_kind", "availability",
         "status", "seen_at", "compared_price", "compared_currency", "left_aside", "is_cheapest", "unit_price", "unit",
         "matched_by", "confidence", "doubtful", "url", "seller", "regular_price", "member_price", "shipping",
         "tax_included", "notes")  # fmt: skip
_LONG_LAST = ("promotion", "branch", "age_days")
_AGES = ("cheapest_age_days", "old_prices")
# The wide matrix has each of these only if some product has a value for it.
_IF_ANY = ("cheapest_seller", "cheapest_branch", *_AGES)
_WIDE_MINOR = ("entity_id", "gtin", "doubtful", "cheapest_at", "my_gap_percent", "margin", "margin_at_cheapest", *_AGES)
_LONG_ON_SCREEN = {"product", "source", "price", "currency", "left_aside", "unit_price", "unit", "doubtful", "seller",
                   "shipping", "notes", *_LONG_LAST}  # fmt: skip


class Matrix:
    """This builds the matrix as a table, with a row for each product (wide) or for each offer (long)."""

    def __init__(self, products: Products, own: OwnFields, only: str | None = None, is_long: bool = False) -> None:
        self._products, self._own, self._only, self._is_long = products, own, only, is_long
        self._reference = reference = products.config.reference
        self._offer_fields = products.config.offer_fields or ()
        if only:
            products.need_reference(f"--only {only}")
        has_cost, has_map = (bool(reference) and own.has(role) for role in ("cost", "map"))
        if only == "below-map" and not has_map:
            option = json.dumps({reference: {"fields": {"map": "FIELD"}}}, ensure_ascii=False)
            raise InputError(
                f"--only below-map: {reference} has no field `map`, the minimum advertised price. If it has another "
                f"name, load it again with -s ENTITYRES_SOURCES='{option}'"
            )
        self._has_margins = has_cost or has_map
        self._first = ["sku", "title"][not reference :]
        self._last = [*_SUMMARY, *_MINE * bool(reference), *MARGIN_COLUMNS * has_cost, *_MAP * has_map, *_LAST]
        self._long = [*_LONG, *("cost",) * has_cost, *_MAP * has_map]
        self._sources = sorted(products.quoter.sources, key=lambda name: name != reference)
        self._shops = [f"{name} (shop)" if name in (*self._first, *self._last) else name for name in self._sources]
        self._long_last = [*_LONG_LAST, *offer_field_columns(self._offer_fields, (*self._long, *_LONG_LAST))]
        if is_long:
            own.start(self._long, yielding=self._long_last)
        else:
            own.start([*self._first, *self._shops, *self._last, *_IF_ANY])

    def table(self, products: Iterable[Product]) -> Table:
        wanted = ((each, self._margins(each)) for each in products if self.wants(each))
        return self._long_table(wanted) if self._is_long else self._wide_table(wanted)

    def _margins(self, product: Product) -> Margins | None:
        return Margins(self._products, product, product.own) if self._has_margins and product.own else None

    def wants(self, product: Product) -> bool:
        """Tell whether a product is of the kind that `--only` asks for."""
        if self._only == "below-map":
            margins = self._margins(product)
            return bool(margins and product.kind == "matched" and margins.below_map())
        return self._only in (None, product.kind)

    def _wide_table(self, products: Iterable[tuple[Product, Margins | None]]) -> Table:
        first = self._first
        last = [*self._last, *_IF_ANY]
        rows = []
        for product, margins in (pair for pair in products if pair[0].kind != "delisted"):
            cells = _summary(product, self._measure(product)) | (_margin_cells(margins) if margins else {})
            cells["notes"] = "; ".join(self._notes(product, margins)) or None
            by_shop = (_cell(product.comparison, name) for name in self._sources)
            rows.append([*map(cells.get, first), *by_shop, *map(cells.get, last), *self._own.cells(product)])
        columns = [*first, *self._shops, *last]
        for place in reversed(range(len(columns) - len(_IF_ANY), len(columns))):
            if all(row[place] is None for row in rows):
                del columns[place]
                for row in rows:
                    del row[place]
        rows.sort(key=lambda row: (row[0] is None, str(row[len(first) - 1]).casefold()))
        table = Table(
            self._products.titled("Price matrix"),
            columns,
            rows,
            minor=_WIDE_MINOR,
            shops=dict(zip(self._shops, self._sources, strict=True)),
            frozen=first,
            spare=(*MARGIN_COLUMNS, "median", "unit_price", "unit") if self._only == "below-map" else ("cost", *_MAP),
        )
        return self._own.finish(table, "title", shown=("sku", "title", "gtin", "cost", "map"))

    def _long_table(self, products: Iterable[tuple[Product, Margins | None]]) -> Table:
        rows = []
        for product, margins in products:
            measure, own, below = self._measure(product), self._own.cells(product), margins and margins.below_map()
            since = dict(zip(map(id, below), margins.below_since(below), strict=True)) if margins and below else {}
            known = {"cost": margins.cells().get("cost"), "map": margins.map} if margins else {}
            for offer in product.comparison.offers:
                cells = known | {"below_map": id(offer) in since, "below_map_since": since.get(id(offer))}
                quote = offer.quote
                last = [quote.terms.promotion, quote.branch, quote.age_days, *quote.values(self._offer_fields), *own]
                rows.append([*_long_row(product, offer, measure), *map(cells.get, self._long[len(_LONG) :]), *last])
        rows.sort(key=lambda row: (row[1] is None, str(row[2]).casefold(), row[0]))
        minor = set(self._long) - _LONG_ON_SCREEN - {"map", "below_map_since"}
        columns = [*self._long, *self._long_last]
        table = Table(self._products.titled("Offers"), columns, rows, minor, frozen=["product"], filters=["source"])
        return self._own.finish(table, "product", shown=("sku", "cost", "map"), yielding=self._long_last)

    def _measure(self, product: Product) -> Quantity | None:
        """Give the quantity that the product's compared amounts are for, if it is sold by quantity."""
        if per := product.comparison.basis.per:
            return Quantity(Decimal(1), per)
        packs = [quote.observation.roles for quote in product.quotes[:5] if not quote.per]
        return self._products.comparer.quantities.measure(packs)

    def _notes(self, product: Product, margins: Margins | None) -> Iterator[str]:
        yield from (f"{each.shop.label}: {each.note}" for each in _shown(product.comparison) if each.note)
        if product.own:
            own = [*(margins.notes if margins else ()), *self._lost_pins(product, product.own)]
            own += [f"decided to be the same as {sku}" for sku in product.same_as]
            yield from (f"{self._reference}: {note}" for note in own)

    def _lost_pins(self, product: Product, own: Offer) -> Iterator[str]:
        config = self._products.config
        if urls := competitor_urls(Record("", "", [own.quote.observation])):
            pages = {page_of_record(record, config) for record in product.members}
            lost = (url for url in urls if pages.isdisjoint(page for page, _ in pages_meant(url, config)))
            yield from (f"no offer is matched by {url[:200]}" for url in lost)


def _cell(comparison: Comparison, source: str) -> StyledCell | None:
    offer = comparison.by_source.get(source)
    if offer is None or offer.quote.status == "delisted":
        return None
    amount = offer.quote.price.amount if offer.amount is None else offer.amount
    return StyledCell(
        amount, web_link(offer.quote.url), _mark(comparison, offer), bool(offer.warning), offer.quote.age_days
    )


def _mark(comparison: Comparison, offer: Offer) -> str:
    return "aside" if offer.aside else "cheapest" if offer.amount == comparison.cheapest else ""


def _shown(comparison: Comparison) -> list[Offer]:
    return sorted(comparison.by_shop.values(), key=lambda offer: (offer.source, offer.shop.label))


def _summary(product: Product, measure: Quantity | None) -> dict[str, Any]:
    comparison = product.comparison
    counted, cheapest = comparison.counted, comparison.cheapest
    mine, competitors = comparison.mine, comparison.competitors
    doubted = (each.source for each in _shown(comparison) if each.warning and each.quote.status != "delisted")
    old = [each for each in _shown(comparison) if each.quote.age and not each.aside]
    cells: dict[str, Any] = {
        "sku": product.sku,
        "title": product.lead.title,
        "currency": comparison.currency or None,
        "doubtful": ", ".join(dict.fromkeys(doubted)) or None,
        "old_prices": "; ".join(f"{each.shop.label}: {each.quote.age}" for each in old) or None,
        "gtin": product.barcode,
        "entity_id": product.entity_id,
    }
    if cheapest is not None:
        cells["cheapest"] = cheapest
        shops = [shop for shop, amount in counted.items() if amount == cheapest]
        cells["cheapest_at"] = ", ".join(sorted({shop.source for shop in shops}))
        cells["cheapest_seller"] = ", ".join(sorted({shop.seller for shop in shops if shop.seller})) or None
        cells["cheapest_branch"] = ", ".join(sorted({shop.branch for shop in shops if shop.branch})) or None
        ages = [comparison.by_shop[shop].quote.age_days for shop in shops]
        cells["cheapest_age_days"] = None if None in ages else min(age or 0 for age in ages)
        places = max(decimals(comparison.currency), places_of(cheapest))
        cells["median"] = rounded(median(counted.values()), places)
        if measure:
            cells["unit_price"], cells["unit"] = measure.price(cheapest), measure.unit
    if mine is not None:
        cells["my_rank"] = 1 + sum(amount < mine for amount in competitors.values())
        if competitors:
            lowest = min(competitors.values())
            cells["my_gap"], cells["my_gap_percent"] = mine - lowest, percent(mine, lowest)
    return cells


def _margin_cells(margins: Margins) -> dict[str, Any]:
    cells = margins.cells() | {"map": margins.map}
    if below := margins.below_map():
        cells["below_map"] = ", ".join(sorted({each.shop.label for each in below}))
        cells["below_map_since"] = min(margins.below_since(below))
    return cells


def _unit_price(offer: Offer, measure: Quantity | None) -> tuple[Decimal | None, str | None]:
    """Give the unit price and its unit: by the product's quantity, or else as the shop states it."""
    if measure and offer.amount:
        return measure.price(offer.amount), measure.unit
    stated = offer.quote.terms.unit_price
    return (stated.price.amount, stated.per) if stated else (None, None)


def _long_row(product: Product, offer: Offer, measure: Quantity | None) -> list[Any]:
    quote, mark = offer.quote, _mark(product.comparison, offer)
    stated = quote.terms.price
    link = web_link(quote.url)
    _, matched_by, confidence = quote.record.membership or ("", None, 1.0)
    unit_price, unit = _unit_price(offer, measure)
    terms = quote.terms
    cells = {
        "entity_id": product.entity_id,
        "sku": product.sku,
        "product": product.lead.title,
        "source": offer.source,
        "id": quote.record.id,
        "title": quote.title,
        "price": StyledCell(stated.amount, link, mark, bool(offer.warning), quote.age_days),
        "currency": quote.price.unit or None,
        "price_kind": stated.kind,
        "availability": quote.availability,
        "status": quote.status,
        "seen_at": quote.seen_at,
        "compared_price": offer.amount,
        "compared_currency": product.comparison.currency or None,
        "left_aside": offer.aside or None,
        "is_cheapest": mark == "cheapest",
        "unit_price": unit_price,
        "unit": unit,
        "matched_by": matched_by,
        "confidence": confidence,
        "doubtful": offer.warning or None,
        "url": StyledCell(quote.url, link),
        "seller": quote.seller,
        "regular_price": terms.regular and terms.regular.amount,
        "member_price": terms.member and terms.member.amount,
        "shipping": terms.shipping and terms.shipping.amount,
        "tax_included": terms.tax_included,
        "notes": ", ".join(filter(None, (offer.remark, quote.age * quote.is_missed))) or None,
    }
    return [cells[name] for name in _LONG]
