"""This module gathers what a row of a page opens: a product's offers, and the lines of its chart."""

from collections.abc import Sequence
from typing import Any

from scrapy_entityres.files.write.cells import printable, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.reports.explain import why_joined
from scrapy_entityres.reports.pages.rendering import Details, Page
from scrapy_entityres.reports.prices.comparison import Offer
from scrapy_entityres.reports.prices.products import Product
from scrapy_entityres.reports.prices.timeline import Steps, Timeline
from scrapy_entityres.reports.queries import PriceReports
from scrapy_entityres.stores import absolute_address

CHART_DAYS = 90
"""A page's charts cover this many dates, so that its cost doesn't grow with the age of the store."""
_MOST_OFFERS = 1000
_LONGEST_TEXT = 1000


def page_with_details(reports: PriceReports, table: Table, problems: list[str], most_days: int | None) -> Page:
    """Give a table that has an `entity_id` column, with the details of those entities."""
    timeline = Timeline(reports.products, most_days)
    details = empty_details(reports, timeline)
    place = table.columns.index("entity_id")
    entity_ids = sorted({row[place] for row in table.rows} - {None})
    for product in reports.products.read_whole(entity_ids, timeline.history_start):
        add_details(details, product, timeline.steps(product))
    return Page(table, problems, details)


def empty_details(reports: PriceReports, timeline: Timeline) -> Details:
    config = reports.config
    return Details(dates=timeline.dates, reference=config.reference, store=absolute_address(config.store or ""))


def add_details(details: Details, product: Product, steps: Steps) -> None:
    barcode = product.barcode
    codes = {code for each in product.members for seen in each.observations for code in seen.roles.get("gtin", ())}
    names = " ".join([barcode or "", *sorted(codes - {barcode}), *[each.name for each in product.members]])
    offers = list(map(_offer, product.comparison.offers[:_MOST_OFFERS]))
    content = {"lead": product.lead.record.name, "gtin": barcode, "offers": offers, **_chart(product, steps)}
    details.add(product.entity_id, names, content)


def _offer(offer: Offer) -> list[Any]:
    """The page's script reads these values in this order."""
    quote = offer.quote
    record = quote.record
    shipping = quote.terms.shipping and f"shipping {quote.terms.shipping.text}"
    notes = (offer.aside, offer.warning, offer.remark, quote.age, shipping, quote.terms.promotion)
    reason = why_joined(record)
    return [
        record.source,
        record.id,
        printable((quote.title or "")[:_LONGEST_TEXT]),
        _joined(quote.shop[1:]),
        f"{quote.price.label} per {quote.per}" if quote.per else quote.price.label,
        _joined(notes),
        web_link(quote.url),
        quote.seen_at,
        reason,
        record.membership.confidence if reason and record.membership else None,
    ]


def _joined(texts: Sequence[str | None]) -> str:
    return printable(", ".join(filter(None, texts))[:_LONGEST_TEXT]) if any(texts) else ""


def _chart(product: Product, steps: Steps) -> dict[str, Any]:
    """Give a line for each record, in the product's currency, and name the shops with prices that it can't show.

    A line has a day and an amount for each step. The amount is None while there is no comparable price.
    """
    lines = []
    left_out = []
    for record in product.members:
        points: list[tuple[int, float | None]] = []
        name = None
        for day, offer in steps[record.number]:
            if not offer.aside:
                name = offer.quote.shop.label
            elif _is_for_sale(offer):
                left_out.append(offer.quote.shop.label)
            points.append((day, None if offer.aside else float(offer.amount or 0)))
        if name is not None:
            lines.append([name, record.source, points])
    return {"currency": product.comparison.currency, "lines": lines, "leftOut": list(dict.fromkeys(left_out))}


def _is_for_sale(offer: Offer) -> bool:
    quote = offer.quote
    return quote.status == "fresh" and quote.is_on_sale and bool(quote.price.amount)
