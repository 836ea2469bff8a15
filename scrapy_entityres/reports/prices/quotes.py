"""This module finds what a record offered at a moment, and whether that was fresh, stale or delisted."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, Self

from scrapy_entityres.config import Config
from scrapy_entityres.products import vocabulary
from scrapy_entityres.products.pricing.prices import Price, Terms
from scrapy_entityres.products.pricing.stock import stock_of
from scrapy_entityres.products.pricing.summary import priced
from scrapy_entityres.records.crawls import of_one_crawl
from scrapy_entityres.records.observations import CRAWL_HOURS, Observation, Record
from scrapy_entityres.records.shop_items.inheritance import full_title
from scrapy_entityres.records.shop_items.offer_fields import offer_values
from scrapy_entityres.records.values import all_text, unwrap
from scrapy_entityres.reports.crawls import Crawl, list_crawls, start_of_round
from scrapy_entityres.runs.delisting import Delistings
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.counting import counted
from scrapy_entityres.text.times import hours_between, shifted


class Moment(NamedTuple):
    """A moment limits a report to what the runs up to one number saw up to one time."""

    run: int = 2**62
    time: str = "9999-12-31T23:59:59Z"

    def cut(self, crawl: Crawl) -> Crawl | None:
        """Give as much of a crawl as had happened by this moment."""
        if crawl.run > self.run or crawl.oldest > self.time:
            return None
        return crawl if crawl.newest <= self.time else crawl._replace(newest=self.time)


NOW = Moment()
Moments = Moment | Mapping[str, Moment]
"""One moment for all sources, or one for each of some. The others are then taken as they are now."""


class Shop(NamedTuple):
    """A shop is a source, or one of its sellers or branches."""

    source: str
    seller: str | None = None
    branch: str | None = None

    @property
    def label(self) -> str:
        if not self.seller and not self.branch:
            return self.source
        return f"{self.source} ({', '.join(filter(None, (self.seller, self.branch)))})"


_shop = lru_cache(4096)(Shop)


@dataclass(slots=True)
class Quote:
    """A quote is one price of one record at a moment, with its stock and status."""

    record: Record
    observation: Observation
    terms: Terms
    availability: str | None
    status: str
    """"fresh", "stale" or "delisted"."""
    seen_at: str
    """When it was last seen or, if it is delisted, when it was first missed."""
    age_days: int | None = None
    """How old it is, if the latest round of crawls didn't see it."""
    is_missed: bool = False
    """Whether its own source has been crawled since, without it."""

    price: Price = field(init=False)
    """The price or, for goods that are sold only by measure, the price of one `per`."""
    per: str | None = field(init=False)
    shop: Shop = field(init=False)

    def __post_init__(self) -> None:
        roles = self.observation.roles
        self.price = self.terms.asked
        self.per = self.terms.per
        self.shop = _shop(self.record.source, roles.get("seller") or self.record.role("seller"), roles.get("branch"))

    @property
    def title(self) -> str | None:
        roles = self.observation.roles
        return full_title(roles if "title" in roles else self.record.roles)

    @property
    def seller(self) -> str | None:
        return self.shop.seller

    @property
    def branch(self) -> str | None:
        return self.shop.branch

    def values(self, names: Sequence[str]) -> list[Any]:
        """Give the offer's own values of some fields, as the cells of a table."""
        crawl = [each for each in self.record.observations if names and of_one_crawl(each, self.observation)]
        return list(map(as_cell, offer_values(names, self.observation, crawl).values()))

    @property
    def url(self) -> str | None:
        url: str | None = self.observation.roles.get("url") or self.record.role("url")
        return url

    @property
    def age(self) -> str:
        if self.age_days is None:
            return ""
        return f"{counted(self.age_days, 'day')} old" if self.age_days else "missed by the last crawl"

    @property
    def is_sold_out(self) -> bool:
        return self.availability == "out_of_stock"

    @property
    def is_on_sale(self) -> bool:
        return self.status != "delisted" and not self.is_sold_out


class Quoter:
    """This gives the quotes of records at one moment. For any moment but now, the records need their history."""

    def __init__(self, store: SqlStore, config: Config, moments: Moments = NOW) -> None:
        self.delistings = Delistings.of(store)
        self.config = config
        self._vocabulary = vocabulary.load(config.vocabulary)
        self._all_crawls = list_crawls(store, config)
        self._go_to(moments)

    def at(self, moments: Moments) -> Self:
        """Give a quoter of the same store for another moment."""
        other = copy(self)
        other._go_to(moments)
        return other

    def _go_to(self, moments: Moments) -> None:
        self.moment, self._by_source = (moments, {}) if isinstance(moments, Moment) else (NOW, moments)
        known = filter(None, (self.moment_of(crawl.source).cut(crawl) for crawl in self._all_crawls))
        self.crawls = self._all_crawls if moments == NOW else sorted(known, key=attrgetter("newest", "run"))
        """The crawls up to the moment, in the order of their ends."""
        self._last_attempts = {crawl.source: crawl for crawl in self.crawls}
        self._last_crawls = {crawl.source: crawl for crawl in self.crawls if not crawl.is_empty}
        self.newest = self.crawls[-1].newest if self.crawls else ""
        self._fresh_since = shifted(self.newest, -self.config.stale_days) if self.newest else ""
        self._start_of_round = start_of_round(self.crawls, self.config.reference)
        self._age = lru_cache(4096)(self._find_age)

    @property
    def sources(self) -> list[str]:
        return sorted(self._last_crawls)

    def moment_of(self, source: str) -> Moment:
        return self._by_source.get(source, self.moment)

    def earlier(self, record: Record) -> Iterator[Quote]:
        """Give a quote for each observation that a record had by the moment, the latest first."""
        run, time = self.moment_of(record.source)
        known = [each for each in record.observations if each.first_run <= run and each.first_seen <= time]
        for seen in sorted(known, key=self._sighting, reverse=True):
            yield from self.of(record, [seen], "fresh", seen.seen_at)

    def is_stale(self, source: str) -> bool:
        """Tell whether even the last crawl of a source is too old to count."""
        last = self._last_crawls.get(source)
        return last is not None and last.newest < self._fresh_since and source != self.config.reference

    def last_crawl(self, observations: Sequence[Observation]) -> list[Observation]:
        """Give those of a record's observations that still count at the moment, or may count later."""
        found = self._last_sighting(observations)
        crawl = set(map(id, found[2] if found else ()))
        time = self.moment_of(observations[0].source).time
        return [each for each in observations if each.seen_at > time or id(each) in crawl]

    def _last_sighting(
        self, observations: Sequence[Observation]
    ) -> tuple[tuple[str, int], Observation, list[Observation]] | None:
        """Give the time and the run of a record's last sighting, its observation, and all those of its crawl."""
        run, time = self.moment_of(observations[0].source)
        known = [(self._sighting(o), o) for o in observations if o.first_run <= run and o.first_seen <= time]
        if len(known) < 2:
            return (*known[0], [known[0][1]]) if known else None
        (seen_at, last_run), last = max(known, key=itemgetter(0))
        crawl = [o for (at, its_run), o in known if its_run == last_run and _is_one_crawl(o, at, seen_at)]
        return (seen_at, last_run), last, crawl

    def quotes(self, record: Record) -> list[Quote]:
        """One for each price of the record's last crawl, lowest first. None if it had not been seen yet."""
        found = self._last_sighting(record.observations)
        if not found:
            return []
        (seen_at, last_run), last, crawl = found
        run, time = self.moment_of(record.source)
        gone = self.delistings.after(record.number, record.source, last.seen_at, last.run)
        if gone and gone.run <= run and gone.newest <= time:
            return self.of(record, crawl, "delisted", gone.newest)
        if record.source == self.config.reference:  # A catalogue may be loaded seldom, and holds until the next one.
            return self.of(record, crawl, "fresh", seen_at)
        quotes = self.of(record, crawl, "fresh" if seen_at >= self._fresh_since else "stale", seen_at)
        for quote in quotes:
            quote.age_days, quote.is_missed = self._age(record.source, seen_at, last_run)
        return quotes

    def _find_age(self, source: str, seen_at: str, run: int) -> tuple[int | None, bool]:
        """Give the age in days of a sighting before the latest round, and tell whether a later crawl has missed it."""
        last = self._last_attempts[source]
        hours = hours_between(seen_at, last.newest)
        # Several sound crawls of one night may each cover a part of a shop.
        has_failed = last.is_empty or bool(last.fault)
        is_missed = hours >= 2 * CRAWL_HOURS or (last.run > run and (has_failed or hours >= CRAWL_HOURS))
        if not is_missed and hours_between(seen_at, self._start_of_round) < CRAWL_HOURS:
            return None, False
        return round(hours_between(seen_at, max(last.newest, self._start_of_round)) / 24), is_missed

    def of(self, record: Record, crawl: list[Observation], status: str, seen_at: str) -> list[Quote]:
        vocabulary = self._vocabulary
        stock = self._availability(crawl) if len(crawl) > 1 else None
        return [
            Quote(record, seen, terms, stock_of(seen.roles, vocabulary) or stock, status, seen_at)
            for terms, _, seen in priced(crawl, self.config.source(record.source))
        ]

    def _availability(self, crawl: Sequence[Observation]) -> str | None:
        return next(filter(None, (stock_of(each.roles, self._vocabulary) for each in reversed(crawl))), None)

    def _sighting(self, seen: Observation) -> tuple[str, int]:
        """An observation that goes on past the moment is taken as seen by its source's last crawl before it."""
        moment = self.moment_of(seen.source)
        if seen.run <= moment.run and seen.seen_at <= moment.time:
            return seen.seen_at, seen.run
        last = self._last_crawls[seen.source]
        return min(max(last.newest, seen.first_seen), seen.seen_at), min(max(last.run, seen.first_run), seen.run)


def as_cell(value: Any) -> Any:
    """Give a field's value as a number or a text."""
    return value if type(value) in (int, float, bool, Decimal) else all_text(unwrap(value) or value, ", ")


def _is_one_crawl(seen: Observation, at: str, last: str) -> bool:
    return at == last or not seen.is_dated or hours_between(at, last) < CRAWL_HOURS


def offer_field_columns(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """Name the columns of some offer fields, in a report that has other columns already."""
    return [f"{name} (offer)" if name.casefold() in taken else name for name in names]


def sku_of(record: Record) -> str:
    return str(record.roles.get("sku") or record.id)


def own_skus(records: Iterable[Record], reference: str | None) -> dict[str, str]:
    """Give the user's SKU for each entity that has one among these records. Of several, it is the one seen last."""
    own = sorted((each for each in records if each.source == reference), key=lambda each: each.name, reverse=True)
    own.sort(key=lambda record: max(seen.seen_at for seen in record.observations))
    return {record.membership.entity_id: sku_of(record) for record in own if record.membership}
