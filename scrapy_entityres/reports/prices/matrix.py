"""This report is the price matrix: a row for each product and a column for each shop."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from statistics import median
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.errors import SettingError
from scrapy_entityres.files.write.cells import StyledCell, web_link
from scrapy_entityres.files.write.table import Series, Table
from scrapy_entityres.products.identifiers import barcodes
from scrapy_entityres.products.offers.unit_prices import Quantity, QuantityReader
from scrapy_entityres.records.items import is_empty
from scrapy_entityres.records.observations import Record
from scrapy_entityres.reports.prices.comparison import Comparer, Comparison, Offer, percent
from scrapy_entityres.reports.prices.history import spans, with_history
from scrapy_entityres.reports.prices.quotes import NOW, Moment, Quote, Quoter, shop_name
from scrapy_entityres.runs.survivors import entities
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.currencies import decimals, rounded

_SUMMARY = ("currency", "cheapest", "cheapest_at", "median")
_MINE = ("my_gap", "my_gap_percent", "my_rank")
_LAST = ("unit_price", "unit", "doubtful", "notes", "gtin", "entity_id")
_LONG = ("entity_id", "sku", "product", "source", "id", "title", "price", "currency", "price_kind", "availability",
         "status", "seen_at", "compared_price", "compared_currency", "left_aside", "is_cheapest", "unit_price", "unit",
         "matched_by", "confidence", "doubtful", "url", "seller", "regular_price", "member_price", "shipping",
         "tax_included", "notes")  # fmt: skip


@dataclass
class Product:
    """This holds what the matrix shows of one entity."""

    entity_id: str
    lead: Quote
    """The offer that names it."""
    comparison: Comparison
    measure: Quantity | None
    members: list[Record]

    @property
    def sku(self) -> str | None:
        record = self.lead.record
        return (record.roles.get("sku") or record.id) if record.source == self.comparison.reference else None

    @property
    def kind(self) -> str:
        sources = {offer.source for offer in self.comparison.offers if offer.quote.status != "delisted"}
        if self.comparison.reference not in sources:
            return "not-carried" if sources else "delisted"
        return "matched" if len(sources) > 1 else "unmatched"


class Matrix:
    """This builds the matrix as a table, with a row for each product (wide) or for each offer (long)."""

    def __init__(
        self,
        store: SqlStore,
        config: Config,
        moment: Moment = NOW,
        only: str | None = None,
        with_shipping: bool = False,
    ) -> None:
        self._store = store
        self._config = config
        self._only = only
        self._quoter = Quoter(store, config, moment)
        self._comparer = Comparer(config, with_shipping)
        self._quantities = QuantityReader(config)
        check_reference(store, config)
        if only and not config.reference:
            raise SettingError(f"--only {only} needs your own catalogue. Name its source with --reference.")

    def wide(self, with_charts: bool = False) -> Table:
        reference = self._config.reference
        sources = sorted(self._quoter.sources, key=lambda name: name != reference)
        first, last = ["sku", "title"][not reference :], [*_SUMMARY, *_MINE * bool(reference), *_LAST]
        shops = [f"{name} (shop)" if name in (*first, *last) else name for name in sources]
        rows, charts, sellers = [], [], []
        for product in self._products(with_charts):
            if product.kind != "delisted":
                cells = _summary(product)
                by_shop = (_cell(product.comparison, name) for name in sources)
                rows.append([*map(cells.get, first), *by_shop, *map(cells.get, last)])
                sellers.append(cells.get("cheapest_seller"))
                charts += [self._chart(product)] if with_charts else []
        if any(sellers):
            rows, last = [[*row, seller] for row, seller in zip(rows, sellers, strict=True)], [*last, "cheapest_seller"]
        order = sorted(range(len(rows)), key=lambda n: (rows[n][0] is None, str(rows[n][len(first) - 1]).casefold()))
        return Table(
            self._title("Price matrix"),
            [*first, *shops, *last],
            [rows[n] for n in order],
            [charts[n] for n in order] if with_charts else None,
            minor=("entity_id", "gtin", "doubtful", "cheapest_at", "my_gap_percent"),
            shops=shops,
        )

    def long(self) -> Table:
        rows = [_long_row(product, offer) for product in self._products() for offer in product.comparison.offers]
        rows.sort(key=lambda row: (row[1] is None, str(row[2]).casefold(), row[0]))
        minor = set(_LONG) - {"product", "source", "price", "currency", "left_aside", "unit_price", "unit", "doubtful"}
        minor -= {"seller", "shipping", "notes"}
        return Table(self._title("Offers"), _LONG, rows, minor=minor)

    def _title(self, name: str) -> str:
        return f"{name} as of {self._quoter.newest[:10]}" if self._quoter.newest else name

    def _products(self, needs_history: bool = False) -> Iterator[Product]:
        store, config = self._store, self._config
        load = with_history if needs_history or self._quoter.moment != NOW else entities
        for members in load(store, store.entity_ids()):
            if quotes := [quote for record in members for quote in self._quoter.quotes(record)]:
                quotes.sort(key=lambda quote: lead_order(quote, config))
                measure = self._quantities.measure(quote.observation.roles for quote in quotes[:5])
                entity_id = members[0].membership.entity_id if members[0].membership else ""
                product = Product(entity_id, quotes[0], self._comparer.compare(quotes), measure, members)
                if self._only in (None, product.kind):
                    yield product

    def _chart(self, product: Product) -> list[Series]:
        currency, lines = product.comparison.currency, []
        for record in product.members:
            steps: list[tuple[str, str, float]] = []
            for span in spans(record, self._quoter):
                price = span.quote.price
                amount = self._comparer.convert(price.amount, price.unit or currency, currency)
                if amount and span.quote.is_on_sale:
                    steps.append((span.since, span.until, float(amount)))
            lines += [Series(shop_name(record), steps)] if steps else []
        return lines


def lead_order(quote: Quote, config: Config) -> tuple[Any, ...]:
    """The user's own offer names a product, or else the most trusted one that is still listed."""
    source = quote.record.source
    is_gone = quote.status == "delisted"
    return source != config.reference, is_empty(quote.title), is_gone, -config.source(source).trust, quote.record.name


def check_reference(store: SqlStore, config: Config) -> None:
    sources = sorted({each.source for each in store.journal.coverage()})
    if config.reference and config.reference not in sources:
        nearest = ", ".join(get_close_matches(config.reference, sources, n=8, cutoff=0)) or "none"
        raise SettingError(f'ENTITYRES_REFERENCE: no source is called "{config.reference}". The store has {nearest}.')


def _cell(comparison: Comparison, source: str) -> StyledCell | None:
    offer = comparison.by_source.get(source)
    if offer is None or offer.quote.status == "delisted":
        return None
    amount = offer.quote.price.amount if offer.amount is None else offer.amount
    return StyledCell(amount, web_link(offer.quote.url), _mark(comparison, offer), bool(offer.warning))


def _mark(comparison: Comparison, offer: Offer) -> str:
    return "aside" if offer.aside else "cheapest" if offer.amount == comparison.cheapest else ""


def _summary(product: Product) -> dict[str, Any]:
    comparison, measure = product.comparison, product.measure
    counted, cheapest = comparison.counted, comparison.cheapest
    mine, competitors = comparison.mine, comparison.competitors
    shown = sorted(comparison.by_shop.values(), key=lambda offer: (offer.source, offer.quote.seller or ""))
    doubted = (each.source for each in shown if each.warning and each.quote.status != "delisted")
    codes = [code for record in product.members for code in barcodes(record)]
    cells: dict[str, Any] = {
        "sku": product.sku,
        "title": product.lead.title,
        "currency": comparison.currency or None,
        "doubtful": ", ".join(dict.fromkeys(doubted)) or None,
        "notes": "; ".join(f"{shop_name(each.quote.record)}: {note}" for each in shown if (note := _note(each)))
        or None,
        "gtin": _barcode(next(iter(barcodes(product.lead.record)), None) or min(codes, default=None)),
        "entity_id": product.entity_id,
    }
    if cheapest is not None:
        cells["cheapest"] = cheapest
        shops = [shop for shop, amount in counted.items() if amount == cheapest]
        cells["cheapest_at"] = ", ".join(sorted({source for source, _ in shops}))
        cells["cheapest_seller"] = ", ".join(sorted(seller for _, seller in shops if seller)) or None
        places = max(decimals(comparison.currency), -int(cheapest.as_tuple().exponent))
        cells["median"] = rounded(median(counted.values()), places)
        if measure:
            cells["unit_price"], cells["unit"] = measure.price(cheapest), measure.unit
    if mine is not None:
        cells["my_rank"] = 1 + sum(amount < mine for amount in competitors.values())
        if competitors:
            lowest = min(competitors.values())
            cells["my_gap"], cells["my_gap_percent"] = mine - lowest, percent(mine, lowest)
    return cells


def _note(offer: Offer) -> str:
    return offer.aside or ", ".join(filter(None, (offer.warning, offer.remark)))


def _barcode(code: str | None) -> str | None:
    """As it is printed, without the zeros that pad it to 14 digits."""
    return code and (code[6:] if code.startswith("000000") else code.removeprefix("0"))


def _long_row(product: Product, offer: Offer) -> list[Any]:
    quote, measure, mark = offer.quote, product.measure, _mark(product.comparison, offer)
    price, link = quote.price, web_link(quote.url)
    _, matched_by, confidence = quote.record.membership or ("", None, 1.0)
    unit_price: Decimal | None = measure.price(offer.amount) if measure and offer.amount else None
    return [
        *(product.entity_id, product.sku, product.lead.title, offer.source, quote.record.id, quote.title),
        *(StyledCell(price.amount, link, mark, bool(offer.warning)), price.unit or None, price.kind),
        *(quote.availability, quote.status, quote.seen_at, offer.amount, product.comparison.currency or None),
        *(offer.aside or None, mark == "cheapest", unit_price, measure.unit if measure and unit_price else None),
        *(matched_by, confidence, offer.warning or None, StyledCell(quote.url, link), quote.seller),
        *(each and each.amount for each in (quote.terms.regular, quote.terms.member, quote.terms.shipping)),
        *(quote.terms.tax_included, offer.remark or None),
    ]
