"""This module follows a product's offers from day to day. The daily summary and the page's charts draw on it."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from operator import attrgetter

from scrapy_entityres.records.observations import Record
from scrapy_entityres.reports.prices.comparison import Offer, offer_order
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.reports.prices.quotes import Moment, Quote, Quoter
from scrapy_entityres.text.times import hours_between, shifted

Step = tuple[int, Offer]
"""A place in a timeline's `dates`, and a record's best offer from the end of that day until its next step."""
Steps = dict[int, list[Step]]
"""The steps of each of a product's records, by its number."""


class Timeline:
    """A timeline has the dates on which any source was seen, or only the last few. Days end at midnight in UTC.

    Each offer is what `--as-of` gives for the day, put on the basis of today's row: its currency, tax and unit.
    """

    def __init__(self, products: Products, most_days: int | None = None) -> None:
        self._products = products
        quoter = products.quoter
        dates = {crawl.newest[:10] for crawl in quoter.crawls}
        if any(hours_between(crawl.oldest, crawl.newest) >= 24 for crawl in quoter.crawls):
            dates |= {date for date in products.store.observations.dates() if date <= quoter.newest}
        self.dates = sorted(dates)[-most_days if most_days else 0 :]
        self._ends = [min(f"{date}T23:59:59Z", quoter.moment.time) for date in self.dates]
        self._quoter_of = cache(lambda day: quoter.at(Moment(time=self._ends[day])))
        self._outages = cache(self._find_outages)
        is_cut = len(self.dates) < len(dates)
        self.history_start = shifted(self._ends[0], -1 - products.config.stale_days) if is_cut else ""
        """A price that was last seen before this time counts on none of the dates."""

    def steps(self, product: Product) -> Steps:
        """The product's records have their history from `history_start` on."""
        today = {offer.quote.record.number: offer for offer in reversed(product.comparison.offers)}
        steps = {}
        for record in product.members:
            offer = today.get(record.number)
            seen = record.observations[0]
            is_unchanged = len(record.observations) == 1 and seen.seen_at >= self.dates[-1]
            if offer and is_unchanged and offer.quote.status == "fresh" and not self._outages(record.source):
                steps[record.number] = [(self._day_of(seen.first_seen), offer)]
            else:
                steps[record.number] = self._steps_of(product, record, offer)
        return steps

    def _steps_of(self, product: Product, record: Record, today: Offer | None) -> list[Step]:
        restate = self._products.comparer.restate
        steps = [
            (day, min((restate(quote, product.comparison) for quote in quotes), key=offer_order))
            for day, quotes in self._quotes(record)
        ]
        return [*steps, (len(self.dates) - 1, today)] if today else steps

    def _quotes(self, record: Record) -> Iterator[tuple[int, list[Quote]]]:
        """Give a record's quotes on each day before the last on which they may have changed."""
        waiting = sorted(record.observations, key=attrgetter("first_seen"), reverse=True)
        known = []
        day = self._day_of(waiting[-1].first_seen)
        while day < len(self.dates) - 1:
            while waiting and waiting[-1].first_seen <= self._ends[day]:
                known.append(waiting.pop())
            quoter = self._quoter_of(day)
            if len(known) > 1:
                known = quoter.last_crawl(known) or known
            current = record.with_observations(known.copy())
            quotes = quoter.quotes(current)
            if quotes:
                yield day, quotes
            coming = self._day_of(waiting[-1].first_seen) if waiting else len(self.dates)
            day = min(coming, self._next_change(current, quotes, day))

    def _next_change(self, record: Record, quotes: list[Quote], day: int) -> int:
        """Give the next day on which a record may go stale, be delisted or lose a price, if nothing new is seen."""
        lasts = [self._day_of(each.seen_at) for each in record.observations if each.seen_at > self._ends[day]]
        if lasts:
            if len(record.observations) == 1 and self._lasts_out(record, lasts[0]):
                lasts[0] += 1
            outages = self._outages(record.source)
            return min([*lasts, *outages[bisect_left(outages, day + 1) :][:1]])
        if not quotes or quotes[0].status == "delisted":
            return len(self.dates)
        if quotes[0].status == "fresh" and record.source != self._products.config.reference:
            return day + 1
        return max(self._day_delisted(record), day + 1)

    def _lasts_out(self, record: Record, day: int) -> bool:
        """Tell whether a record that is last seen on a day is surely still fresh at that day's end."""
        return self._products.config.stale_days >= 1 and self._day_delisted(record) > day

    def _day_delisted(self, record: Record) -> int:
        """Give the day on which a record is delisted after its observations, or else the one after the last."""
        last = max(record.observations, key=attrgetter("seen_at", "run"))
        gone = self._products.quoter.delistings.after(record.number, record.source, last.seen_at, last.run)
        return self._day_of(gone.newest) if gone else len(self.dates)

    def _find_outages(self, source: str) -> list[int]:
        """Give the days on which all of a source's offers go stale, or are fresh again."""
        quoters: Iterator[Quoter] = map(self._quoter_of, range(len(self.dates)))
        stale = [quoter.is_stale(source) for quoter in quoters]
        return [day for day, is_stale in enumerate(stale) if is_stale != (day > 0 and stale[day - 1])]

    def _day_of(self, time: str) -> int:
        return bisect_left(self._ends, time)
