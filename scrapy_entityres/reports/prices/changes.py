"""This report lists the changes in price and stock between an earlier moment and now."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.cells import StyledCell, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.records.journal import Coverage
from scrapy_entityres.records.names import offer_suffix
from scrapy_entityres.records.observations import CRAWL_HOURS, Record
from scrapy_entityres.reports.prices.comparison import Comparer, Comparison, Offer, Shop, percent
from scrapy_entityres.reports.prices.history import with_history
from scrapy_entityres.reports.prices.matrix import lead_order
from scrapy_entityres.reports.prices.quotes import Moment, Quote, Quoter
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import hours_between, shifted

KINDS = ("undercut", "drop", "rise", "sold_out", "back", "new", "delisted")
_COLUMNS = ("change", "title", "source", "id", "old_price", "new_price", "currency", "percent", "my_price", "doubtful",
            "seen_at", "url", "entity_id", "seller")  # fmt: skip


def before_last_round(store: SqlStore) -> Moment | None:
    """The moment before the latest round of crawls, or None if there is nothing earlier.

    A round is one night's runs. It ends when a source is crawled again, or when half a day passes.
    """
    by_run: dict[int, list[Coverage]] = defaultdict(list)
    for each in store.journal.coverage():
        by_run[each.run].append(each)
    first = last = 0
    sources, time = set[str](), ""
    for run, covered in by_run.items():
        newest = max(each.newest for each in covered)
        if time and (any(c.source in sources for c in covered) or abs(hours_between(time, newest)) >= CRAWL_HOURS):
            first, sources = run, set()
        sources.update(each.source for each in covered)
        time, last = newest, run
    if len(by_run) > 1:
        return Moment(run=(first or last) - 1)
    earlier = shifted(time, -CRAWL_HOURS / 24) if time else ""
    return Moment(time=earlier) if any(each.oldest <= earlier for each in by_run[last]) else None


def changes(store: SqlStore, config: Config, since: Moment | None, sources: Collection[str] | None = None) -> Table:
    rows = [] if since is None else list(_Changes(store, config, since).rows(sources))
    rows.sort(key=lambda row: (KINDS.index(row[0]), -abs(row[7] or 0), str(row[1]).casefold(), row[2], row[3]))
    return Table("Changes", _COLUMNS, rows, minor=("id", "url", "entity_id", "seen_at"))


def changes_of_run(store: SqlStore, config: Config, run: int) -> list[dict[str, Any]]:
    """Give the changes that one run brought for its own sources. A source's first crawl has none."""
    coverage = store.journal.coverage()
    sources = {each.source for each in coverage if each.run == run} & {e.source for e in coverage if e.run < run}
    with store.exclusive():
        return list(changes(store, config, Moment(run=run - 1) if sources else None, sources).records())


class _Changes:
    """This compares each product's offers then and now, and gives a row for each change."""

    def __init__(self, store: SqlStore, config: Config, since: Moment) -> None:
        self._store = store
        self._config = config
        self._then, self._now = Quoter(store, config, since), Quoter(store, config)
        self._comparer = Comparer(config)

    def rows(self, sources: Collection[str] | None) -> Iterator[list[Any]]:
        for members in with_history(self._store, self._store.entity_ids(self._changed_records())):
            for row in self._of_entity(members):
                # A rise of the user's own price makes undercuts of other shops' offers.
                if sources is None or row[2] in sources or (row[0] == "undercut" and self._config.reference in sources):
                    yield row

    def _changed_records(self) -> set[int]:
        """The records with a new observation or a new delisting."""
        store, (run, time) = self._store, self._then.moment
        later = {crawl for crawl in store.journal.complete_crawls() if crawl.run > run or crawl.newest > time}
        sightings = store.observations.last_sightings({crawl.source for crawl in later})
        gone = (s.record for s in sightings if self._now.delistings.after(s.source, s.seen_at, s.run) in later)
        return {*store.observations.changed_after(run, time), *gone}

    def _of_entity(self, members: list[Record]) -> Iterator[list[Any]]:
        earlier = [quote for record in members for quote in self._then.quotes(record)]
        for quote in earlier:  # An offer that was only out of sight is no new undercut.
            quote.status = quote.status.replace("stale", "fresh")
        quotes = [quote for record in members for quote in self._now.quotes(record)]
        then, now = self._comparer.compare(earlier), self._comparer.compare(quotes)
        title = min(quotes, key=lambda quote: lead_order(quote, self._config)).title
        entity_id = members[0].membership and members[0].membership.entity_id

        def row(kind: str, offer: Offer, prices: tuple[Decimal | None, Decimal | None], currency: str) -> list[Any]:
            quote, (old, new), link = offer.quote, prices, web_link(offer.quote.url)
            base = now.mine if kind == "undercut" else old
            return [
                *(kind, title, offer.source, quote.record.id, old, StyledCell(new, link, "", bool(offer.warning))),
                *(currency or None, percent(new, base) if new and base and new != base else None),
                *(now.mine if currency == now.currency else None, offer.warning or None, quote.seen_at),
                *(StyledCell(quote.url, link), entity_id, quote.seller),
            ]

        for before, offer in _paired(then, now):
            quote = offer.quote
            old = before.price.amount if before and _are_comparable(before, quote) else None
            new = None if quote.status == "delisted" else quote.price.amount
            for kind in self._kinds(before, quote):
                yield row(kind, offer, (old, new), quote.price.unit)
        undercutting = _undercutting(then)
        for shop in (each for each in _undercutting(now) if undercutting.isdisjoint((each, (each[0], None)))):
            offer, was = now.by_shop[shop], then.by_shop.get(shop)
            old = was.amount if was and then.currency == now.currency else None
            yield row("undercut", offer, (old, offer.amount), now.currency)

    def _kinds(self, before: Quote | None, quote: Quote) -> Iterator[str]:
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
        old, new = before.price, quote.price
        if old.amount and new.amount and old.kind == new.kind and _are_comparable(before, quote):
            step = (new.amount - old.amount) / old.amount * 100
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


def _are_comparable(one: Quote, other: Quote) -> bool:
    """Tell whether two prices are in one currency, and both with tax or both without."""
    ours, theirs = ((each.price.unit, each.terms.tax_included is False) for each in (one, other))
    return ours == theirs


def _undercutting(comparison: Comparison) -> set[Shop]:
    mine = comparison.mine
    return {shop for shop, amount in comparison.competitors.items() if mine is not None and amount < mine}
