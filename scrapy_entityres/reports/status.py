"""This report gives each source's latest crawl beside its usual ones, and names what looks wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from statistics import median_high, median_low

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.products.pricing.prices import Price
from scrapy_entityres.products.pricing.reading import terms_of
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.records.journal import CrawlSize
from scrapy_entityres.records.observations import CRAWL_HOURS, Record
from scrapy_entityres.reports.crawls import Crawl, start_of_round
from scrapy_entityres.reports.prices.quotes import Quoter
from scrapy_entityres.runs.delisting import shrinkage
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import hours_between, now

# A source's usual figures are the medians of this many earlier crawls.
_USUAL_CRAWLS = 7
# Prices are read from this many of a crawl's offers, spread evenly.
_SAMPLE = 500
# A change is the whole shop's if this share of at least so many offers have it.
_NEARLY_ALL, _FEWEST = 0.8, 3
# In hours. A shorter time between a source's only two crawls is more likely a missed night than its schedule.
_SHORTEST_FIRST_INTERVAL = 60
_JUMP = Decimal("1.4")
_COLUMNS = ("source", "run", "seen_at", "outcome", "offers", "usual_offers", "priced", "usual_priced", "matched", "new",
            "problem")  # fmt: skip


@dataclass
class _Crawl:
    """This holds a source's latest crawl, with a sample of its prices now and in each of the earlier crawls."""

    crawls: list[Crawl]
    size: CrawlSize
    usual_offers: int | None
    prices: list[tuple[Price, list[Price]]]
    has_titles: bool

    @property
    def priced(self) -> float | None:
        return _share(sum(bool(price.amount) for price, _ in self.prices), len(self.prices))

    @property
    def usual_priced(self) -> float | None:
        known = [earlier for _, earlier in self.prices if earlier]
        return _share(sum(any(price.amount for price in earlier) for earlier in known), len(known))


def status(quoter: Quoter, store: SqlStore, max_age: float | None = None, sources: Collection[str] = ()) -> Table:
    """Give a row for each source, or for those named, as of the quoter's moment. `max_age` is in hours by the clock."""
    config = quoter.config
    start = start_of_round(quoter.crawls, config.reference)
    wanted = [each for each in quoter.crawls if not sources or each.source in sources]
    latest_crawls = dict(_latest_crawls(store, config, wanted))
    has_prices = make_profile(config).has_prices
    matched = store.observations.matched_by_source()
    rows = []
    for source, crawl in latest_crawls.items():
        latest = crawl.crawls[-1]
        is_rival = source != config.reference
        found = ["its last crawl was empty, with no offers"] * latest.is_empty
        found += filter(None, [latest.fault])
        found += _absence(crawl.crawls, start, max_age) if is_rival else ()
        found += _size_problems(crawl) if is_rival and not latest.is_empty else ()
        found += _price_problems(crawl)
        if has_prices and crawl.priced == 0 and not crawl.usual_priced:
            found += _unread_fields(crawl, is_rival and any(each.priced for each in latest_crawls.values()))
        counts = crawl.size.offers, crawl.usual_offers, crawl.priced, crawl.usual_priced
        shares = _share(*matched.get(source, (0, 0))), _share(crawl.size.new, crawl.size.offers)
        rows.append([source, latest.run, latest.newest, latest.outcome, *counts, *shares, "; ".join(found) or None])
    return Table("Status", _COLUMNS, rows)


def problems(table: Table) -> list[str]:
    """Give a warning for each source of a status table that has a problem."""
    return [f"{row[0]} has a problem: {row[-1]}. See `entityres status`." for row in table.rows if row[-1]]


def problems_of_run(store: SqlStore, config: Config, run: int) -> list[str]:
    """Give the warnings for a run's own sources, if they have been crawled before or this crawl failed."""
    quoter = Quoter(store, config)
    known = {each.source for each in quoter.crawls if each.run != run}
    sources = {each.source for each in quoter.crawls if each.run == run and (each.source in known or each.fault)}
    return problems(status(quoter, store, sources=sources)) if sources else []


def _latest_crawls(store: SqlStore, config: Config, crawls: list[Crawl]) -> Iterator[tuple[str, _Crawl]]:
    by_source: dict[str, list[Crawl]] = defaultdict(list)
    for each in crawls:
        by_source[each.source].append(each)
    lifetimes = defaultdict(list)
    for life in store.observations.lifetimes(by_source):
        lifetimes[life.source].append(life)
    for source, own in sorted(by_source.items()):
        latest = own[-1]
        usual = [each for each in own[:-1] if not each.is_empty][-_USUAL_CRAWLS:]
        earlier = [each.run for each in usual]
        saved = store.crawl_log.sizes([*earlier, latest.run])
        # Without a saved size, an unchanged offer counts in every run between two sightings.
        sizes = [(saved.get((run, source)) or store.observations.size_in(run, source)).offers for run in earlier]
        if latest.is_empty:
            size, members = CrawlSize(), []
        else:
            size = saved.get((latest.run, source)) or store.observations.size_in(latest.run, source)
            members = sorted(each.record for each in lifetimes[source] if each.first_run <= latest.run <= each.run)
        start = min(each.oldest for each in (*usual, latest))
        sample = store.observations.with_history_since(members[:: len(members) // _SAMPLE + 1], start)
        sample = [each for each in sample if any(o.first_run <= latest.run <= o.run for o in each.observations)]
        prices = [_prices(record, latest.run, earlier, config) for record in sample]
        has_titles = any("title" in record.roles for record in sample)
        yield source, _Crawl(own, size, median_low(sizes) if sizes else None, prices, has_titles)


def _prices(record: Record, latest: int, earlier: Sequence[int], config: Config) -> tuple[Price, list[Price]]:
    """Give a record's price in the latest run, and in each of the earlier ones that saw it."""
    seen = [(each, terms_of(each, config.source(record.source))[0].asked) for each in record.observations]

    def in_run(run: int) -> Price | None:
        prices = [price for each, price in seen if each.first_run <= run <= each.run]
        return max(reversed(prices), key=lambda price: bool(price.amount), default=None)

    return in_run(latest) or Price(), list(filter(None, map(in_run, earlier)))


def _absence(crawls: Sequence[Crawl], start: str, max_age: float | None) -> Iterator[str]:
    last = crawls[-1].newest
    gaps = [hours_between(a.newest, b.newest) for a, b in pairwise(crawls[-1 - _USUAL_CRAWLS :])]
    gaps = [gap for gap in gaps if gap >= CRAWL_HOURS]  # A shorter one comes before a re-run.
    if len(gaps) == 1 and gaps[0] < _SHORTEST_FIRST_INTERVAL:
        gaps = []
    # A shop that is crawled weekly is missing only once its next crawl is due.
    if last < start and hours_between(last, start) > 0.9 * median_low(gaps or [0]):
        yield f"it is missing from the latest round, and was last crawled on {last[:10]}"
    elif max_age is not None and (age := hours_between(last, now())) > max_age:
        yield f"its last crawl is {age:,.0f} hours old"


def _size_problems(crawl: _Crawl) -> Iterator[str]:
    offers, new, _ = crawl.size
    if crawl.usual_offers is None:
        return
    if shrinkage(offers, crawl.usual_offers):
        yield f"it has shrunk to {offers:,} offers from the usual {crawl.usual_offers:,}"
    elif new >= _FEWEST and offers - new < min(offers, crawl.usual_offers) / 2:
        yield f"{new:,} of its {offers:,} offers are new, so their ids or URLs may change with each crawl"


def _unread_fields(crawl: _Crawl, needs_prices: bool) -> Iterator[str]:
    """A source without prices is no problem in a store that has none, nor as the user's own catalogue."""
    if not crawl.has_titles:
        yield "none of its offers has a title or a price that could be read"
    elif needs_prices:
        yield "none of its offers has a price that could be read"


def _price_problems(crawl: _Crawl) -> Iterator[str]:
    if crawl.priced is not None and crawl.usual_priced and crawl.priced < crawl.usual_priced / 2:
        yield f"it has lost its prices: {crawl.priced:.0%} of its offers have one, against {crawl.usual_priced:.0%}"
    moves = Counter(_move(price, earlier) for price, earlier in crawl.prices if price.amount)
    del moves[None]
    for move, count in moves.items():
        if move and count >= max(_FEWEST, _NEARLY_ALL * moves.total()):
            yield f"nearly all its prices have {move}"


def _move(price: Price, earlier: list[Price]) -> str | None:
    """Say how a price differs from an offer's usual one: "" if it hardly does, and None if there is no usual one."""
    known = [each for each in earlier if each.amount]
    amounts = [each.amount for each in known if each.amount and each.unit == price.unit]
    if not known or not price.amount:
        return None
    if 2 * len(amounts) < len(known):
        return f"changed currency, to {price.unit or 'none'}"
    if price.amount >= _JUMP * median_high(amounts):
        return "jumped up"
    return "jumped down" if price.amount * _JUMP <= median_low(amounts) else ""


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 2) if whole else None
