"""This module gathers what a price report's HTML page shows beside its table: each offer's details, and an overview."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from scrapy_entityres.files.write.cells import printable, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.reports.explain import why_joined
from scrapy_entityres.reports.page import Page
from scrapy_entityres.reports.prices.charts import chart
from scrapy_entityres.reports.prices.comparison import Offer
from scrapy_entityres.reports.prices.matrix import Matrix
from scrapy_entityres.reports.prices.own_fields import OwnFields
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.reports.prices.summary import Summary
from scrapy_entityres.stores import absolute_address

_MOST_OFFERS = 1000


def matrix_page(products: Products, own: OwnFields, matrix: Matrix, changes: Table | None, problems: list[str]) -> Page:
    """Give the matrix under the summary, the changes and the problems. The store is read once for all of them."""
    summary = Summary(products, own) if products.config.reference else None
    details = {}

    def noted() -> Iterator[Product]:
        for product in matrix.selected(needs_history=True):
            # The rows of one entity open the same details.
            [whole] = products.read_whole([product.entity_id], needs_history=True) if product.same_as else [product]
            details[product.entity_id] = _details(products, whole)
            if summary:
                summary.add(product)
            yield product

    table = matrix.table(noted())
    above = [replace(summary.table(), title="Competitors", filters=())] if summary else []
    above += [changes] if changes else []
    shown = {key: details[key] for each in (table, *above) for key in _entity_ids(each) if key in details}
    return Page(table, above, problems, shown, products.config.reference, absolute_address(products.config.store or ""))


def page_with_details(products: Products, table: Table, problems: list[str]) -> Page:
    """Give a table that has an `entity_id` column, with the details of those entities."""
    found = products.read_whole(sorted(set(_entity_ids(table))), needs_history=True)
    details = {product.entity_id: _details(products, product) for product in found}
    return Page(table, [], problems, details, products.config.reference, absolute_address(products.config.store or ""))


def _entity_ids(table: Table) -> Iterable[str]:
    place = table.columns.index("entity_id") if "entity_id" in table.columns else None
    return () if place is None else (row[place] for row in table.rows)


def _details(products: Products, product: Product) -> dict[str, Any]:
    return {
        "lead": product.lead.record.name,
        "gtin": product.barcode,
        "offers": list(map(_offer, product.comparison.offers[:_MOST_OFFERS])),
        "chart": chart(products, product),
    }


def _offer(offer: Offer) -> list[Any]:
    """The page's script reads these values in this order."""
    quote, record = offer.quote, offer.quote.record
    shipping = quote.terms.shipping and f"shipping {quote.terms.shipping.text}"
    notes = (offer.aside, offer.warning, offer.remark, shipping, quote.terms.promotion)
    note = printable(", ".join(filter(None, notes)))
    part = ", ".join(filter(None, (quote.seller, quote.branch)))
    title, seller = (printable((text or "")[:1000]) for text in (quote.title, part))
    confidence = record.membership.confidence if record.membership and record.membership.matched_by else None
    match = why_joined(record), confidence
    return [
        record.source,
        record.id,
        title,
        seller,
        quote.price.label + f" per {quote.per}" * bool(quote.per),
        note,
        web_link(quote.url),
        quote.seen_at,
        *match,
    ]
