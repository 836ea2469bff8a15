"""This module turns a product's price history into the lines of a chart."""

from typing import Any

from scrapy_entityres.records.observations import Record
from scrapy_entityres.reports.prices.history import spans
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.reports.prices.quotes import shop_name
from scrapy_entityres.text.times import hours_between

Step = tuple[str, str, float]
"""From when and until when a price held. A line has a gap where one step doesn't start as the last one ends."""


def chart(products: Products, product: Product) -> dict[str, Any]:
    """Give a line for each record, in the product's currency, and name the shops with prices that it can't show."""
    lines, left_out = [], []
    for record in sorted(product.members, key=lambda each: each.name):
        steps, is_whole = _steps(products, product, record)
        lines += [[shop_name(record), record.source, steps]] if steps else []
        left_out += [] if is_whole else [shop_name(record)]
    return {"currency": product.comparison.currency, "lines": lines, "left_out": list(dict.fromkeys(left_out))}


def _steps(products: Products, product: Product, record: Record) -> tuple[list[Step], bool]:
    """A price holds until the next sighting, unless it would have gone stale by then."""
    found, steps, is_whole = spans(record, products.quoter), [], True
    is_own = record.source == products.config.reference
    for span, following in zip(found, [*found[1:], None], strict=False):
        if not span.quote.is_on_sale or not span.quote.price.amount:
            continue
        amount = products.comparer.restate(span.quote, product.comparison).amount
        if not amount or span.quote.price.kind != "exact":
            is_whole = False
            continue
        # The user's own price never goes stale, since a catalogue may be loaded seldom.
        end = following.since if following else products.quoter.newest if is_own else span.until
        holds = end > span.until and (is_own or hours_between(span.until, end) <= 24 * products.config.stale_days)
        steps.append((span.since, end if holds else span.until, float(amount)))
    return steps, is_whole
