"""This report says for each competitor how much of the user's range it carries, and at what level of prices."""

import math
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from scrapy_entityres.files.write.table import Table
from scrapy_entityres.reports.prices.comparison import Offer, offer_order
from scrapy_entityres.reports.prices.own_fields import OwnFields, comparable
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.reports.prices.timeline import Step, Steps, Timeline

_COUNTS = ("compared", "cheaper", "equal", "dearer", "sold_out", "doubtful", "old")
COLUMNS = ("source", "products", "carried", "carried_share", "price_index", *_COUNTS)
# Whether an offer is doubtful or old is judged only for today.
DAILY_COLUMNS = ("date", *COLUMNS[:-2])


class Tally(NamedTuple):
    """This counts one competitor's offers of some of the user's products."""

    carried: int = 0
    log_ratios: float = 0
    compared: int = 0
    cheaper: int = 0
    equal: int = 0
    dearer: int = 0
    sold_out: int = 0
    doubtful: int = 0
    old: int = 0

    def plus(self, other: "Tally", times: int = 1) -> "Tally":
        return Tally._make([ours + times * theirs for ours, theirs in zip(self, other, strict=True)])

    @property
    def price_index(self) -> float | None:
        """Give the geometric mean of its prices over the user's, in which half and double cancel out."""
        return round(100 * math.exp(self.log_ratios / self.compared), 1) if self.compared else None


_NOTHING = Tally()

OffersOfDay = tuple[int, Offer | None, Offer | None]
"""A day of a timeline, with the user's offer and another source's."""


def standing_of(own: Offer | None, theirs: Offer | None) -> float | str | None:
    """Give the logarithm of a competitor's price over the user's, or else "sold out" or "listed".

    It is None unless both list the product.
    """
    if not own or not theirs:
        return None
    if not own.aside and not theirs.aside and own.amount and theirs.amount:
        return math.log(float(theirs.amount) / float(own.amount))
    if "delisted" in (own.aside, theirs.aside):
        return None
    return "sold out" if theirs.aside == "sold out" else "listed"


def tally_of(own: Offer | None, theirs: Offer | None) -> Tally:
    """Count a competitor's best offer of one product against the user's."""
    standing = standing_of(own, theirs)
    if standing is None:
        return _NOTHING
    if isinstance(standing, str):
        return Tally(carried=1, sold_out=standing == "sold out")
    assert theirs
    ranks = standing < 0, standing == 0, standing > 0
    return Tally(1, standing, 1, *ranks, 0, bool(theirs.warning), theirs.quote.age_days is not None)


def daily_offers(product: Product, steps: Steps) -> dict[str, list[OffersOfDay]]:
    """Give for each source the days on which its best offer or the user's may have changed, with both offers."""
    records = defaultdict(list)
    for record in product.members:
        records[record.source].append(steps[record.number])
    by_source = {source: own[0] if len(own) == 1 else _best(own) for source, own in records.items()}
    mine = by_source.get(product.comparison.reference or "", ())
    return {source: _side_by_side(mine, theirs) for source, theirs in by_source.items()}


def _best(records: Sequence[Sequence[Step]]) -> list[Step]:
    current: dict[int, Offer] = {}
    best = {}
    every = ((day, place, offer) for place, steps in enumerate(records) for day, offer in steps)
    for day, place, offer in sorted(every, key=lambda each: each[0]):
        current[place] = offer
        best[day] = min(current.values(), key=offer_order)
    return list(best.items())


def _side_by_side(own: Sequence[Step], theirs: Sequence[Step]) -> list[OffersOfDay]:
    if len(own) == len(theirs) == 1 and own[0][0] == theirs[0][0]:  # Most prices stand still.
        return [(*own[0], theirs[0][1])]
    own_by_day, theirs_by_day = dict(own), dict(theirs)
    days = []
    mine = offer = None
    for day in sorted(own_by_day | theirs_by_day):
        mine = own_by_day.get(day, mine)
        offer = theirs_by_day.get(day, offer)
        days.append((day, mine, offer))
    return days


class Summary:
    """A summary is given the products one by one, and then gives its table. `by` names a field that groups them.

    With a timeline, it has rows for each of that one's dates.
    """

    def __init__(
        self, products: Products, own: OwnFields, by: str | None = None, timeline: Timeline | None = None
    ) -> None:
        self._reference = products.need_reference("summary")
        self._products = products
        self._own = own
        self._by = by
        self._timeline = timeline
        if by is not None:
            own.check(by, "--by")
        self._spellings: dict[Any, Any] = {}
        self._changes: dict[tuple[str, Any, int], Tally] = defaultdict(Tally)
        """How each source's tally of each group changes on each day. The user's own counts the products."""

    def add(self, product: Product) -> None:
        if not (product.own if self._timeline else product.is_mine):
            return
        value = self._own.cell(product, self._by) if self._by else None
        group = comparable(value)
        self._spellings.setdefault(group, value)
        if self._timeline:
            by_source = daily_offers(product, self._timeline.steps(product))
        else:
            by_source = {source: [(0, product.own, offer)] for source, offer in product.comparison.by_source.items()}
        for source, days in by_source.items():
            before = _NOTHING
            for day, mine, theirs in days:
                tally = tally_of(mine, theirs)
                key = source, group, day
                self._changes[key] = self._changes[key].plus(tally if before is _NOTHING else tally.plus(before, -1))
                before = tally

    def table(self) -> Table:
        groups = sorted(self._spellings, key=lambda group: (group == "", isinstance(group, str), group))
        quoter = self._products.quoter
        newest_first = sorted(quoter.crawls, key=attrgetter("oldest"), reverse=True)
        first_dates = {crawl.source: crawl.oldest[:10] for crawl in newest_first}
        names = DAILY_COLUMNS if self._timeline else COLUMNS
        place = names.index("source") + 1
        totals: dict[tuple[str, Any], Tally] = defaultdict(Tally)
        rows = []
        for day, date in enumerate(self._timeline.dates if self._timeline else [quoter.newest]):
            for key in ((source, group) for source in quoter.sources for group in groups):
                totals[key] = totals[key].plus(self._changes.get((*key, day), _NOTHING))
            for source in (name for name in quoter.sources if name != self._reference and first_dates[name] <= date):
                for group in (each for each in groups if totals[self._reference, each].carried):
                    cells = _cells(totals[source, group], totals[self._reference, group].carried)
                    cells |= {"date": date, "source": source}
                    row = [cells[name] for name in names]
                    rows.append([*row[:place], *[self._spellings[group]] * bool(self._by), *row[place:]])
        by = [f"{self._by} (mine)" if self._by in names else self._by] if self._by else []
        columns = [*names[:place], *by, *names[place:]]
        title = self._products.titled("Competitors")
        return Table(title, columns, rows, frozen=names[:place], filters=[*by, "source"])


def _cells(tally: Tally, products: int) -> dict[str, Any]:
    shares = {"products": products, "carried_share": round(tally.carried / products, 3)}
    return tally._asdict() | shares | {"price_index": tally.price_index}
