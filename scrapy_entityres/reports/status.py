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
from scrapy_entityres.records.journal import Coverage
from scrapy_entityres.records.observations import CRAWL_HOURS, Record
from scrapy_entityres.reports.prices.rounds import start_of_round
from scrapy_entityres.runs.delisting import shrinkage
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import hours_between, now

# A source's usual figures are the medians of this many earlier crawls.
_USUAL_CRAWLS = 7
# Prices are read from this many of a crawl's offers, spread evenly.
_SAMPLE = 500
# A change is the whole shop's if this share of at least so many offers have it.
_NEARLY_ALL, _FEWEST = 0.8, 3
_JUMP = Decimal("1.4")
_COLUMNS = ("source", "run", "seen_at", "outcome", "offers", "usual_offers", "priced", "usual_priced", "matched", "new",
            "problem")  # fmt: skip


@dataclass
class _Crawl:
    """This holds a source's latest crawl, with a sample of its prices now and in each of the earlier crawls."""

    crawls: list[Coverage]
    offers: int
    usual_offers: int | None
    new: int
    prices: list[tuple[Price, list[Price]]]

    @property
    def priced(self) -> float | None:
        return _share(sum(bool(price.amount) for price, _ in self.prices), len(self.prices))

    @property
    def usual_priced(self) -> float | None:
        known = [earlier for _, earlier in self.prices if earlier]
        return _share(sum(any(price.amount for price in earlier) for earlier in known), len(known))


def status(store: SqlStore, config: Config, max_age: float | None = None, sources: Collection[str] = ()) -> Table:
    """Give a row for each source, or for those named. `max_age` is in hours by the clock."""
    coverage = sorted(store.journal.coverage(), key=lambda each: (each.newest, each.run))
    start = start_of_round(coverage, config.reference)
    outcomes: dict[int, set[str]] = defaultdict(set)
    for session in store.journal.sessions():
        outcomes[session.run].add(session.outcome or "not ended")
    matched, rows = store.observations.matched_by_source(), []
    for source, crawl in _latest_crawls(store, config, [e for e in coverage if not sources or e.source in sources]):
        latest, is_reference = crawl.crawls[-1], source == config.reference
        found = [] if is_reference else [*_absence(crawl.crawls, start, max_age), *_size_problems(crawl)]
        found += _price_problems(crawl)
        outcome = min(outcomes[latest.run] - {"finished"}, default="finished")
        counts = crawl.offers, crawl.usual_offers, crawl.priced, crawl.usual_priced
        shares = _share(*matched.get(source, (0, 0))), _share(crawl.new, crawl.offers)
        rows.append([source, latest.run, latest.newest, outcome, *counts, *shares, "; ".join(found) or None])
    return Table("Status", _COLUMNS, rows)


def problems(store: SqlStore, config: Config, sources: Collection[str] = ()) -> list[str]:
    """Give a warning for each source that has a problem."""
    rows = status(store, config, None, sources).rows
    return [f"{row[0]} has a problem: {row[-1]}. See `entityres status`." for row in rows if row[-1]]


def problems_of_run(store: SqlStore, config: Config, run: int) -> list[str]:
    """Give the warnings for a run's own sources, if they have been crawled before."""
    coverage = store.journal.coverage()
    sources = {each.source for each in coverage if each.run == run} & {e.source for e in coverage if e.run != run}
    return problems(store, config, sources) if sources else []


def _latest_crawls(store: SqlStore, config: Config, coverage: list[Coverage]) -> Iterator[tuple[str, _Crawl]]:
    by_source: dict[str, list[Coverage]] = defaultdict(list)
    for each in coverage:
        by_source[each.source].append(each)
    spans = store.observations.spans_by_source()
    members: dict[str, list[int]] = defaultdict(list)
    new = Counter[str]()
    for record, source, first_run, _, run in store.observations.lifetimes(by_source):
        if run >= by_source[source][-1].run:
            members[source].append(record)
            new[source] += first_run == by_source[source][-1].run
    for source, crawls in sorted(by_source.items()):
        earlier = [each.run for each in crawls[-1 - _USUAL_CRAWLS : -1]]
        # An unchanged offer counts in every run between two sightings, so these sizes err on the high side.
        sizes = [sum(count for first, last, count in spans[source] if first <= run <= last) for run in earlier]
        own = sorted(members[source])
        sample = store.observations.with_history(own[:: len(own) // _SAMPLE + 1])
        prices = [_prices(record, crawls[-1].run, earlier, config) for record in sample]
        yield source, _Crawl(crawls, len(own), median_low(sizes) if sizes else None, new[source], prices)


def _prices(record: Record, latest: int, earlier: Sequence[int], config: Config) -> tuple[Price, list[Price]]:
    """Give a record's price in the latest run, and in each of the earlier ones that saw it."""
    seen = [(each, terms_of(each, config.source(record.source))[0].asked) for each in record.observations]

    def in_run(run: int) -> Price | None:
        prices = [price for each, price in seen if each.first_run <= run <= each.run]
        return max(reversed(prices), key=lambda price: bool(price.amount), default=None)

    return in_run(latest) or Price(), list(filter(None, map(in_run, earlier)))


def _absence(crawls: Sequence[Coverage], start: str, max_age: float | None) -> Iterator[str]:
    last = crawls[-1].newest
    gaps = [hours_between(a.newest, b.newest) for a, b in pairwise(crawls[-1 - _USUAL_CRAWLS :])]
    gaps = [gap for gap in gaps if gap >= CRAWL_HOURS]  # A shorter one comes before a re-run.
    # A shop that is crawled weekly is missing only once its next crawl is due.
    if last < start and hours_between(last, start) > 0.9 * median_low(gaps or [0]):
        yield f"it is missing from the latest round, and was last crawled on {last[:10]}"
    elif max_age is not None and (age := hours_between(last, now())) > max_age:
        yield f"its last crawl is {age:,.0f} hours old"


def _size_problems(crawl: _Crawl) -> Iterator[str]:
    if crawl.usual_offers is None:
        return
    if shrinkage(crawl.offers, crawl.usual_offers):
        yield f"it has shrunk to {crawl.offers:,} offers from the usual {crawl.usual_offers:,}"
    elif crawl.new >= _FEWEST and crawl.offers - crawl.new < min(crawl.offers, crawl.usual_offers) / 2:
        yield f"{crawl.new:,} of its {crawl.offers:,} offers are new, so their ids or URLs may change with each crawl"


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
