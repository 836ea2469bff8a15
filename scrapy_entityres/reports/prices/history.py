"""This report lists an offer's prices and stock over time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.cells import StyledCell, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.shop_items.fields import has_price
from scrapy_entityres.reports.prices.quotes import Quote, Quoter, offer_field_columns, own_skus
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
    "sku",
    "regular_price",
    "promotion",
    "branch",
    "unit",
)


@dataclass
class Span:
    """A span runs from the first to the last sighting of one price, deal and stock."""

    quote: Quote
    since: str
    until: str


def with_history(store: SqlStore, entity_ids: Iterable[str]) -> Iterator[list[Record]]:
    return entities(store, entity_ids, store.observations.with_history)


def spans(record: Record, quoter: Quoter, fields: Sequence[str] = ()) -> list[Span]:
    """Give a record's spans in order. A change in one of the `fields` starts a new one too."""
    known = sorted(record.observations, key=lambda each: (each.first_seen, each.first_run, each.seen_at))
    known = [each for each in known if each.first_seen <= quoter.moment.time]
    by_branch: dict[str | None, list[Observation]] = defaultdict(list)
    for seen in known:
        by_branch[seen.roles.get("branch")].append(seen)
    # The user's own record holds all its branches, as does one that an earlier release made.
    if len(by_branch.keys() - {None}) < 2:
        return _spans_of(record, known, quoter, fields)
    delistings = [span for span in _spans_of(record, known, quoter, fields) if span.quote.status == "delisted"]
    own = (span for each in by_branch.values() for span in _spans_of(record, each, quoter, fields))
    return sorted(
        [*(span for span in own if span.quote.status != "delisted"), *delistings], key=lambda span: span.since
    )


def _spans_of(record: Record, known: list[Observation], quoter: Quoter, fields: Sequence[str]) -> list[Span]:
    end = quoter.moment.time
    priced_runs = {each.first_run for each in known if has_price(each.roles)}
    # A product page without a price says nothing against the listing page of the same crawl.
    known = [each for each in known if has_price(each.roles) or each.is_dated or each.first_run not in priced_runs]
    found: list[Span] = []
    latest = ("", 0)
    for seen, following in zip(known, [*known[1:], None], strict=False):
        [quote] = quoter.of(record, [seen], "listed", seen.seen_at)
        if found and _state(found[-1].quote, fields) == _state(quote, fields):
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
    fields = config.offer_fields or ()
    rows = []
    for members in groups:
        skus = own_skus(members if numbers is None else _own_records(store, config, members), config.reference)
        for record in sorted(members, key=lambda record: record.name):
            rows += [_row(span, skus, fields) for span in spans(record, quoter, fields)]
    columns = [*_COLUMNS, *offer_field_columns(fields, _COLUMNS)]
    return Table("Price history", columns, rows, minor=("price_kind", "entity_id"), filters=["source"])


def _own_records(store: SqlStore, config: Config, records: list[Record]) -> list[Record]:
    """Give the user's records in the entities of these."""
    entity_ids = {record.membership.entity_id for record in records if record.membership}
    return store.records(store.members(entity_ids, source=config.reference)) if config.reference else []


def _row(span: Span, skus: Mapping[str, str], fields: Sequence[str]) -> list[Any]:
    quote = span.quote
    record = quote.record
    entity_id = record.membership.entity_id if record.membership else None
    cells: dict[str, Any] = {
        "source": record.source,
        "id": record.id,
        "title": quote.title,
        "since": span.since,
        "status": quote.status,
        "entity_id": entity_id,
        "seller": quote.seller,
        "sku": skus.get(entity_id or ""),
        "branch": quote.branch,
    }
    if quote.status == "delisted":
        return [*map(cells.get, _COLUMNS), *[None] * len(fields)]
    cells |= {
        "until": span.until,
        "price": StyledCell(quote.price.amount, web_link(quote.url)),
        "currency": quote.price.unit or None,
        "price_kind": quote.price.kind,
        "availability": quote.availability,
        "regular_price": quote.terms.regular and quote.terms.regular.amount,
        "promotion": quote.terms.promotion,
        "unit": quote.per,
    }
    return [*map(cells.get, _COLUMNS), *quote.values(fields)]


def _state(quote: Quote, fields: Sequence[str]) -> tuple[object, ...]:
    deal = quote.terms.regular, quote.terms.promotion
    return quote.price, quote.per, deal, quote.availability, quote.status, quote.values(fields)
