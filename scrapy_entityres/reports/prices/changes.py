"""This report lists the changes in price and stock between an earlier moment and now."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from decimal import Decimal
from itertools import chain
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.cells import StyledCell, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.products.continuity import Sighting, is_another_product
from scrapy_entityres.products.pricing.unit_prices import Quantity, QuantityReader
from scrapy_entityres.records.names import offer_suffix
from scrapy_entityres.records.observations import Record
from scrapy_entityres.reports.prices.comparison import Comparison, Offer, Shop, percent
from scrapy_entityres.reports.prices.own_fields import OwnFields
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.reports.prices.quotes import NOW, Moment, Moments, Quote, Quoter
from scrapy_entityres.stores.sql import SqlStore

Prices = tuple[Decimal | None, Decimal | None]

KINDS = ("undercut", "drop", "rise", "quantity", "sold_out", "back", "new", "delisted")
COLUMNS = ("change", "title", "source", "id", "old_price", "new_price", "currency", "percent", "my_price", "doubtful",
           "seen_at", "url", "entity_id", "seller", "old_quantity", "new_quantity")  # fmt: skip


def changes(products: Products, own: OwnFields, since: Moments, sources: Collection[str] | None = None) -> Table:
    """List the changes since a moment, or since each source's own. With `sources`, list only those sources'."""
    rows = list(_Changes(products, own, since).rows(sources)) if since else []
    rows.sort(key=lambda row: (KINDS.index(row[0]), -abs(row[7] or 0), str(row[1]).casefold(), row[2], row[3]))
    minor = "id", "url", "entity_id", "seen_at"
    table = Table("Changes", COLUMNS, rows, minor, frozen=["change", "title"], filters=["change", "source"])
    return own.finish(table, "title", shown=["title"])


def changes_of_run(store: SqlStore, config: Config, run: int) -> list[dict[str, Any]]:
    """Give the changes that one run brought for its own sources. A source's first crawl has none."""
    coverage = store.journal.coverage()
    sources = {each.source for each in coverage if each.run == run} & {e.source for e in coverage if e.run < run}
    with store.db.snapshot():
        since: Moments = Moment(run=run - 1) if sources else {}
        return list(changes(Products(store, config), OwnFields(store, config), since, sources).records())


class _Changes:
    """This compares each product's offers then and now, and gives a row for each change."""

    def __init__(self, products: Products, own: OwnFields, since: Moments) -> None:
        self._products, self._own = products, own
        self._store, self._config = products.store, products.config
        self._then, self._now = Quoter(self._store, self._config, since), products.quoter
        self._quantities = QuantityReader(self._config)

    def rows(self, sources: Collection[str] | None) -> Iterator[list[Any]]:
        changed = self._products.read(self._store.entity_ids(self._changed_records()), needs_history=True)
        for product in filter(self._own.selects, changed):
            for row in self._of_product(product):
                # A rise of the user's own price makes undercuts of other shops' offers.
                if sources is None or row[2] in sources or (row[0] == "undercut" and self._config.reference in sources):
                    yield row

    def _changed_records(self) -> set[int]:
        """The records with a new observation or a new delisting."""
        store, moments = self._store, {source: self._then.moment_of(source) for source in self._now.sources}
        run, time = (min(values) for values in zip(NOW, *moments.values(), strict=True))
        crawls = ((each, moments[each.source]) for each in store.journal.complete_crawls())
        later = {crawl for crawl, moment in crawls if crawl.run > moment.run or crawl.newest > moment.time}
        sightings = store.observations.lifetimes({crawl.source for crawl in later})
        after = self._now.delistings.after
        gone = (each.record for each in sightings if after(each.record, each.source, each.seen_at, each.run) in later)
        replaced = (record for record, crawl in store.replacements() if crawl.run > run or crawl.newest > time)
        return {*store.observations.changed_after(run, time), *gone, *replaced}

    def _of_product(self, product: Product) -> Iterator[list[Any]]:
        earlier = [quote for record in product.members for quote in self._then.quotes(record)]
        for quote in earlier:  # An offer that was only out of sight is no new undercut.
            quote.status = quote.status.replace("stale", "fresh")
        quotes, title, entity_id = product.quotes, product.lead.title, product.entity_id
        then, now = self._products.comparer.compare(earlier), product.comparison

        def row(
            kind: str, offer: Offer, prices: Prices, currency: str, resized: tuple[Quantity, Quantity] | None = None
        ) -> list[Any]:
            quote, (old, new), link = offer.quote, prices, web_link(offer.quote.url)
            base = now.mine if kind == "undercut" else old
            if base and resized:  # What the new quantity would have cost at the old price.
                base *= resized[1].quantity / resized[0].quantity
            return [
                *(kind, title, offer.source, quote.record.id, old, StyledCell(new, link, "", bool(offer.warning))),
                *(currency or None, percent(new, base) if new and base and new != base else None),
                *(now.mine if currency == now.currency else None, offer.warning or None, quote.seen_at),
                *(StyledCell(quote.url, link), entity_id, quote.seller),
                *((each.label for each in resized) if resized else (None, None)),
                *self._own.cells(product),
            ]

        unknown = {quote.record.number for quote in quotes if _is_forgotten(quote.record)}
        unknown -= {quote.record.number for quote in earlier}
        for before, offer in _paired(then, now):
            quote = offer.quote
            if quote.record.number in unknown:
                continue
            last = before and self._last_comparable(before, quote)
            if last and self._is_another_product(last, quote):  # One file or an earlier release stored both as one.
                before = last = None
            old = last.price.amount if last else None
            new = None if quote.status == "delisted" else quote.price.amount
            resized = self._quantities.change(last.observation.roles, quote.observation.roles) if last and new else None
            for kind in self._kinds(before, None if resized else last, quote):
                yield row(kind, offer, (old, new), quote.price.unit)
            if resized:
                yield row("quantity", offer, (old, new), quote.price.unit, resized)
        undercutting = _undercutting(then)
        for shop in (each for each in _undercutting(now) if undercutting.isdisjoint((each, (each[0], None)))):
            offer, was = now.by_shop[shop], then.by_shop.get(shop)
            old = was.amount if was and then.currency == now.currency else None
            if unknown.isdisjoint(each.quote.record.number for each in (offer, now.by_source[now.reference or ""])):
                yield row("undercut", offer, (old, offer.amount), now.currency)

    def _is_another_product(self, last: Quote, quote: Quote) -> bool:
        if last.record is not quote.record or last.title == quote.title:
            return False
        old, new = (
            Sighting(Record(each.record.source, "", [each.observation]), self._config) for each in (last, quote)
        )
        return is_another_product(old, new)

    def _last_comparable(self, before: Quote, quote: Quote) -> Quote | None:
        """A night with no price, or one in another currency, must not hide a change from the price before it."""
        earlier = chain([before], self._then.earlier(before.record))
        if not quote.price.amount and quote.status == "delisted":
            return next((each for each in earlier if each.price.amount), None)
        if not quote.price.amount:
            return before if _are_comparable(before, quote) else None
        alike = (each for each in earlier if each.price.amount and each.price.kind == quote.price.kind)
        return next((each for each in alike if _are_comparable(each, quote)), None)

    def _kinds(self, before: Quote | None, last: Quote | None, quote: Quote) -> Iterator[str]:
        was_listed = before is not None and before.status != "delisted"
        if quote.status == "delisted":
            yield from ["delisted"] * was_listed
            return
        if before is None:
            yield "new"
            return
        if quote.is_sold_out and not before.is_sold_out:
            yield "sold_out"
        elif not quote.is_sold_out and (before.is_sold_out or not was_listed):
            yield "back"
        if last and (old := last.price.amount) and (new := quote.price.amount):
            step = (new - old) / old * 100
            if step and abs(step) >= Decimal(str(self._config.change_threshold)):
                yield "rise" if step > 0 else "drop"


def _paired(then: Comparison, now: Comparison) -> Iterator[tuple[Quote | None, Offer]]:
    """Pair each record's earlier quote with its offer now. A shop's new record continues one that it delisted."""
    current = {offer.quote.record.number: offer for offer in reversed(now.offers)}

    def is_its_own(offer: Offer) -> bool:
        """A record of the first release may hold the prices of several sellers or variants."""
        latest = current.get(offer.quote.record.number, offer).quote.observation
        return offer_suffix(offer.quote.observation.roles) == offer_suffix(latest.roles)

    best_first = sorted(then.offers, key=is_its_own, reverse=True)
    earlier = {offer.quote.record.number: offer.quote for offer in reversed(best_first)}
    dropped: dict[Shop, list[int]] = defaultdict(list)
    for number, offer in current.items():
        if offer.quote.status == "delisted" and number in earlier and earlier[number].status != "delisted":
            dropped[offer.shop].append(number)
    for number, offer in current.items():
        if number not in earlier and dropped[offer.shop] and offer.quote.status != "delisted":
            yield earlier[dropped[offer.shop].pop()], offer
        elif offer.quote.status != "delisted":
            yield earlier.get(number), offer
    yield from ((earlier[number], current[number]) for numbers in dropped.values() for number in numbers)


def _is_forgotten(record: Record) -> bool:
    """Tell whether the start of a record's history has been removed, so that it can't be called new."""
    return record.first_run < min(each.first_run for each in record.observations)


def _are_comparable(one: Quote, other: Quote) -> bool:
    """Tell whether two prices are in one currency, and both with tax or both without."""
    ours, theirs = ((each.price.unit, each.terms.tax_included is False) for each in (one, other))
    return ours == theirs


def _undercutting(comparison: Comparison) -> set[Shop]:
    mine = comparison.mine
    return {shop for shop, amount in comparison.competitors.items() if mine is not None and amount < mine}
