"""This report lists an offer's prices and stock over time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.cells import StyledCell, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.records.observations import Record
from scrapy_entityres.records.shop_items.fields import has_price
from scrapy_entityres.reports.prices.quotes import Quote, Quoter
from scrapy_entityres.runs.survivors import entities
from scrapy_entityres.stores.sql import SqlStore

_COLUMNS = (
    "source",
    "id",
    "title",
    "since",
    "until",
    "price",
    "currency",
    "price_kind",
    "availability",
    "status",
    "entity_id",
    "seller",
)


@dataclass
class Span:
    """A span runs from the first to the last sighting of one price and stock."""

    quote: Quote
    since: str
    until: str


def with_history(store: SqlStore, entity_ids: Iterable[str]) -> Iterator[list[Record]]:
    return entities(store, entity_ids, store.observations.with_history)


def spans(record: Record, quoter: Quoter) -> list[Span]:
    end = quoter.moment.time
    known = sorted(record.observations, key=lambda each: (each.first_seen, each.first_run, each.seen_at))
    known = [each for each in known if each.first_seen <= end]
    priced_runs = {each.first_run for each in known if has_price(each.roles)}
    # A product page without a price says nothing against the listing page of the same crawl.
    known = [each for each in known if has_price(each.roles) or each.is_dated or each.first_run not in priced_runs]
    found: list[Span] = []
    latest = ("", 0)
    for seen, following in zip(known, [*known[1:], None], strict=False):
        [quote] = quoter.of(record, [seen], "listed", seen.seen_at)
        if found and _state(found[-1].quote) == _state(quote):
            found[-1].until = max(found[-1].until, min(seen.seen_at, end))
        else:
            found.append(Span(quote, seen.first_seen, min(seen.seen_at, end)))
        latest = max(latest, (seen.seen_at, seen.run))
        gone = quoter.delistings.after(record.number, record.source, *latest)
        if gone and (gone.newest, gone.run) < ((following.first_seen, following.first_run) if following else (end, 0)):
            found.append(Span(replace(quote, status="delisted"), gone.newest, gone.newest))
    return found


def history(store: SqlStore, config: Config, numbers: Iterable[int] | None) -> Table:
    """List the price history of these records, or with None that of every entity."""
    quoter = Quoter(store, config)
    groups = with_history(store, store.entity_ids()) if numbers is None else [store.observations.with_history(numbers)]
    records = (record for members in groups for record in sorted(members, key=lambda record: record.name))
    rows = [_row(span) for record in records for span in spans(record, quoter)]
    return Table("Price history", _COLUMNS, rows, minor=("price_kind", "entity_id"), filters=["source"])


def _row(span: Span) -> list[Any]:
    quote, price, record = span.quote, span.quote.price, span.quote.record
    cells = span.until, StyledCell(price.amount, web_link(quote.url)), price.unit or None, price.kind
    stated = [None] * 5 if quote.status == "delisted" else [*cells, quote.availability]
    entity_id = record.membership and record.membership.entity_id
    return [record.source, record.id, quote.title, span.since, *stated, quote.status, entity_id, quote.seller]


def _state(quote: Quote) -> tuple[object, ...]:
    return quote.price, quote.availability, quote.status
