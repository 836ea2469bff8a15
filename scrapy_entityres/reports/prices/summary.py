"""This report says for each competitor how much of the user's range it carries, and at what level of prices."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from scrapy_entityres.files.write.table import Table
from scrapy_entityres.reports.prices.own_fields import OwnFields, comparable
from scrapy_entityres.reports.prices.products import Product, Products

_COUNTS = ("compared", "cheaper", "equal", "dearer", "sold_out", "doubtful", "old")
COLUMNS = ("source", "products", "carried", "carried_share", "price_index", *_COUNTS)


@dataclass
class _Tally:
    """This counts one competitor's offers of one part of the user's range."""

    counts: Counter[str] = field(default_factory=Counter)
    log_ratios: float = 0.0

    @property
    def price_index(self) -> float | None:
        """Give the geometric mean of its prices over the user's, in which half and double cancel out."""
        return round(100 * math.exp(self.log_ratios / self.counts["compared"]), 1) if self.counts["compared"] else None


class Summary:
    """A summary is given the products one by one, and then gives its table. `by` names a field that groups them."""

    def __init__(self, products: Products, own: OwnFields, by: str | None = None) -> None:
        self._reference = products.need_reference("summary")
        self._products, self._own, self._by = products, own, by
        if by is not None:
            own.check(by, "--by")
        self._range = Counter[Any]()
        self._spellings: dict[Any, Any] = {}
        self._tallies: dict[tuple[str, Any], _Tally] = defaultdict(_Tally)

    def add(self, product: Product) -> None:
        if product.kind not in ("matched", "unmatched"):
            return
        value = self._own.cell(product, self._by) if self._by else None
        group, mine = comparable(value), product.comparison.mine
        self._spellings.setdefault(group, value)
        self._range[group] += 1
        for source, offer in product.comparison.by_source.items():
            if source == self._reference or offer.quote.status == "delisted":
                continue
            tally = self._tallies[source, group]
            tally.counts["carried"] += 1
            tally.counts["sold_out"] += offer.aside == "sold out"
            if mine and offer.amount and not offer.aside:
                tally.log_ratios += math.log(offer.amount / mine)
                tally.counts["compared"] += 1
                tally.counts["cheaper" if offer.amount < mine else "dearer" if offer.amount > mine else "equal"] += 1
                tally.counts["doubtful"] += bool(offer.warning)
                tally.counts["old"] += offer.quote.age_days is not None

    def table(self) -> Table:
        groups = sorted(self._range, key=lambda group: (group == "", isinstance(group, str), group))
        rows = []
        for source in (name for name in self._products.quoter.sources if name != self._reference):
            for group in groups:
                tally, size = self._tallies[source, group], self._range[group]
                carried, counts = tally.counts["carried"], map(tally.counts.__getitem__, _COUNTS)
                value = [self._spellings[group]] * bool(self._by)
                rows.append([source, *value, size, carried, round(carried / size, 3), tally.price_index, *counts])
        by = [f"{self._by} (mine)" if self._by in COLUMNS else self._by] if self._by else []
        columns = [COLUMNS[0], *by, *COLUMNS[1:]]
        return Table(self._products.titled("Competitors"), columns, rows, frozen=["source"], filters=[*by, "source"])
