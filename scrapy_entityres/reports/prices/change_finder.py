"""This module compares each product's offers at an earlier moment with its offers now."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from scrapy_entityres.products.continuity import Sighting, is_another_product
from scrapy_entityres.products.pricing.by_measure import unit_of
from scrapy_entityres.products.pricing.measures import Quantity
from scrapy_entityres.records.observations import Record
from scrapy_entityres.records.shop_items.identity import offer_key
from scrapy_entityres.reports.prices.comparison import Comparison, Offer, percent
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.reports.prices.quotes import NOW, Moments, Quote, Shop
from scrapy_entityres.text.normalize import normalize

KINDS = ("undercut", "drop", "rise", "promotion", "quantity", "sold_out", "back", "new", "delisted")


class Change(NamedTuple):
    """This is one change of one offer. `old` and `new` are its prices, in `currency` and for one `per` or a pack."""

    kind: str
    product: Product
    offer: Offer
    old: Decimal | None
    new: Decimal | None
    currency: str
    per: str | None
    resized: tuple[Quantity, Quantity] | None = None
    old_promotion: str | None = None

    @property
    def my_price(self) -> Decimal | None:
        comparison = self.product.comparison
        return comparison.mine if (self.currency, self.per) == (comparison.currency, comparison.basis.per) else None

    @property
    def gap(self) -> Decimal | None:
        """The user's price minus the offer's, as the matrix compares them."""
        mine, offer = self.product.comparison.mine, self.offer
        is_rival = offer.source != self.product.comparison.reference
        return mine - offer.amount if is_rival and mine is not None and offer.amount and not offer.aside else None

    @property
    def is_threat(self) -> bool:
        """Tell whether a rival has gone below the user's price, or has cut a price that is below it."""
        return self.kind == "undercut" or (self.kind == "drop" and (self.gap or 0) > 0)

    @property
    def percent(self) -> Decimal | None:
        base = self.product.comparison.mine if self.kind == "undercut" else self.old
        if base and self.resized:  # What the new quantity would have cost at the old price.
            base *= self.resized[1].quantity / self.resized[0].quantity
        return percent(self.new, base) if self.new and base and self.new != base else None


class ChangeFinder:
    """This finds the changes since a moment, or since each source's own."""

    def __init__(self, products: Products, since: Moments) -> None:
        self._products = products
        self._store = products.store
        self._config = products.config
        self._then = products.quoter.at(since)
        self._now = products.quoter
        self._threshold = Decimal(str(products.config.change_threshold))

    @cached_property
    def history_start(self) -> str:
        """The history from this time on is nearly always enough. Any other record's is read when it is needed."""
        last = {crawl.source: crawl.oldest for crawl in self._then.crawls if not crawl.is_empty}
        moved = (source for source in last if self._then.moment_of(source) != NOW)
        times = (min(last[source], self._then.moment_of(source).time) for source in moved)
        return min(times, default=self._now.newest)

    @cached_property
    def _changed(self) -> set[int]:
        return self._changed_records()

    def changes(self, is_wanted: Callable[[Product], bool]) -> Iterator[Change]:
        changed = self._products.read(self._store.entity_ids(self._changed), self.history_start)
        return (change for product in filter(is_wanted, changed) for change in self.of_product(product))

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

    def of_product(self, product: Product) -> Iterator[Change]:
        """Give the changes of a product whose records have their history from `history_start` on."""
        if self._changed.isdisjoint(record.number for record in product.members):
            return
        # Any other record's quote at the earlier moment is surely the one that it has now.
        changed = [each for each in product.members if each.number in self._changed or len(each.observations) > 1]
        numbers = {record.number for record in changed}
        earlier = [quote for quote in product.quotes if quote.record.number not in numbers]
        earlier += (quote for record in changed for quote in self._earlier_quotes(record))
        # An offer that was only out of sight is no new undercut.
        earlier = [replace(quote, status="fresh") if quote.status == "stale" else quote for quote in earlier]
        then, now = self._comparisons(product, earlier, {record.source for record in changed})
        unknown = {record.number for record in changed if _is_forgotten(record)}
        if unknown:
            unknown -= {quote.record.number for quote in earlier}
        for before, offer in _paired(then, now):
            if before is not offer.quote and offer.quote.record.number not in unknown:
                yield from self._of_offer(product, before, offer)
        yield from _undercuts(product, then, now, unknown)

    def _comparisons(self, product: Product, earlier: list[Quote], changed: set[str]) -> tuple[Comparison, Comparison]:
        """Give the earlier comparison and today's, with at least the offers of the sources that may have news.

        A source that has not changed has none, unless the user's price has moved or is compared on other terms.
        """
        rank = self._products.comparer.rank
        now = product.comparison
        if now.reference not in changed:
            sources = changed | {now.reference or ""}
            then = rank(earlier, sources)
            if then.has_terms_of(now):
                return then, now.of_sources(sources)
        return rank(earlier), now

    def _earlier_quotes(self, record: Record) -> list[Quote]:
        quotes = self._then.quotes(record)
        may_have_more = not quotes and record.first_run < min(each.first_run for each in record.observations)
        if may_have_more or (not quotes and self._then.moment_of(record.source).time != NOW.time):
            record.observations = self._whole(record).observations
            return self._then.quotes(record)
        return quotes

    def _whole(self, record: Record) -> Record:
        return self._store.observations.with_history([record.number])[0]

    def _of_offer(self, product: Product, before: Quote | None, offer: Offer) -> Iterator[Change]:
        quote = offer.quote
        last = before and self._last_comparable(before, quote)
        if last and self._is_another_product(last, quote):  # One file or an earlier release stored both as one.
            before = last = None
        old = self._paid(last) if last else None
        new = None if quote.status == "delisted" else self._paid(quote)
        facts = product, offer, old, new, quote.price.unit, quote.per
        resized = None
        if last and new and not quote.per:
            resized = self._products.comparer.quantities.change(last.observation.roles, quote.observation.roles)
        for kind in self._kinds(before, None if resized else last, quote):
            yield Change(kind, *facts)
        if resized:
            yield Change("quantity", *facts, resized=resized)
        if before and quote.status != "delisted" and _is_shown(quote):
            deal = self._last_deal(before)
            if deal != quote.terms.promotion and normalize(deal or "") != normalize(quote.terms.promotion or ""):
                yield Change("promotion", *facts, old_promotion=deal)

    def _paid(self, quote: Quote) -> Decimal | None:
        """Give a quote's stated amount, with its shipping if that is compared."""
        amount, shipping = quote.price.amount, quote.terms.shipping
        if amount and shipping and self._products.comparer.with_shipping:
            return amount + (shipping.amount or 0)
        return amount

    def _is_another_product(self, last: Quote, quote: Quote) -> bool:
        if last.record is not quote.record or last.title == quote.title:
            return False
        old, new = (
            Sighting(Record(each.record.source, "", [each.observation]), self._config) for each in (last, quote)
        )
        return is_another_product(old, new)

    def _up_to(self, before: Quote) -> Iterator[Quote]:
        """Give an earlier quote and those before it, without any other branch's that its record holds."""
        yield before
        for quote in self._then.earlier(self._whole(before.record)):
            if quote.branch in (before.branch, None):
                yield replace(quote, record=before.record)

    def _last_deal(self, before: Quote) -> str | None:
        return next((each.terms.promotion for each in self._up_to(before) if _is_shown(each)), None)

    def _last_comparable(self, before: Quote, quote: Quote) -> Quote | None:
        """A night with no price, or one in another currency, must not hide a change from the price before it."""
        if not quote.price.amount and quote.status == "delisted":
            return next((each for each in self._up_to(before) if each.price.amount), None)
        if not quote.price.amount:
            return before if _are_comparable(before, quote) else None
        alike = (each for each in self._up_to(before) if each.price.amount and each.price.kind == quote.price.kind)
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
        if last and (old := self._paid(last)) and (new := self._paid(quote)):
            step = (new - old) / old * 100
            if step and abs(step) >= self._threshold:
                yield "rise" if step > 0 else "drop"


def _undercuts(product: Product, then: Comparison, now: Comparison, unknown: set[int]) -> Iterator[Change]:
    """Give the shops that are below the user's price, and were not, the cheapest first.

    `unknown` holds the records without a past.
    """
    earlier = _undercutting(then)
    for shop in sorted(_undercutting(now) - earlier, key=lambda each: (now.competitors[each], each.label)):
        offer = now.by_shop[shop]
        # The earlier offer may not have named its seller or its branch.
        is_new = earlier.isdisjoint((Shop(shop.source, shop.seller), Shop(shop.source)))
        records = (each.quote.record.number for each in (offer, now.by_source[now.reference or ""]))
        if is_new and unknown.isdisjoint(records):
            was = then.by_shop.get(shop)
            old = was.amount if was and (then.currency, then.basis.per) == (now.currency, now.basis.per) else None
            yield Change("undercut", product, offer, old, offer.amount, now.currency, now.basis.per)


def _paired(then: Comparison, now: Comparison) -> Iterator[tuple[Quote | None, Offer]]:
    """Pair each record's earlier quote with its offer now. A shop's new record continues one that it delisted."""
    current = {offer.quote.record.number: offer for offer in reversed(now.offers)}
    earlier: dict[int, Quote] = {}
    # A record of an earlier release may hold the prices of several offers, which have records of their own now.
    strays: dict[tuple[str, str], Quote] = {}
    for quote in (offer.quote for offer in then.offers):
        number = quote.record.number
        latest = current[number].quote if number in current else quote
        is_its_own = latest is quote or _identity(quote) == _identity(latest)
        if is_its_own:
            earlier.setdefault(number, quote)
        else:
            strays.setdefault((quote.record.source, _identity(quote)), quote)
    for quote in (offer.quote for offer in then.offers):
        earlier.setdefault(quote.record.number, quote)
    dropped: dict[Shop, list[int]] = defaultdict(list)
    for number, offer in current.items():
        if offer.quote.status == "delisted" and number in earlier and earlier[number].status != "delisted":
            dropped[offer.shop].append(number)
    for number, offer in current.items():
        if offer.quote.status == "delisted":
            continue
        before = earlier.get(number) or strays.get((offer.source, _identity(offer.quote)))
        yield (earlier[dropped[offer.shop].pop()] if not before and dropped[offer.shop] else before), offer
    yield from ((earlier[number], current[number]) for numbers in dropped.values() for number in numbers)


def _identity(quote: Quote) -> str:
    roles = quote.observation.roles
    return f"{offer_key(roles)} {roles.get('sku', '')}"


def _is_shown(quote: Quote) -> bool:
    """A page without any price, as when a selector broke or the goods ran out, doesn't show that a deal has ended."""
    return bool(quote.terms.promotion) or quote.price.kind != "none"


def _is_forgotten(record: Record) -> bool:
    """Tell whether the start of a record's history has been removed, so that it can't be called new."""
    return record.first_run < min(each.first_run for each in record.observations)


def _are_comparable(one: Quote, other: Quote) -> bool:
    """Tell whether two prices are in one currency, for one unit, and both with tax or both without."""
    ours, theirs = ((each.price.unit, each.per, each.terms.tax_included is False) for each in (one, other))
    units = {unit_of(each.observation.roles) for each in (one, other)} - {None}
    return ours == theirs and len(units) < 2


def _undercutting(comparison: Comparison) -> set[Shop]:
    mine = comparison.mine
    return {shop for shop, amount in comparison.competitors.items() if mine is not None and amount < mine}
