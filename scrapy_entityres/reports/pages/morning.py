"""This module gathers the morning report, which `matrix` writes as HTML. The store is read once for all its parts.

Every figure about a product is worked out here, by the functions behind the commands. The page only adds up those of
the products that its filters leave.
"""

from collections.abc import Iterator
from typing import Any

from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.files.write.table import Table, cell_text
from scrapy_entityres.reports.pages.details import CHART_DAYS, add_details, empty_details
from scrapy_entityres.reports.pages.rendering import Page
from scrapy_entityres.reports.prices.change_finder import Change, ChangeFinder
from scrapy_entityres.reports.prices.changes import change_order, change_row, changes_table
from scrapy_entityres.reports.prices.matrix import Matrix
from scrapy_entityres.reports.prices.positions import position_of
from scrapy_entityres.reports.prices.products import Product
from scrapy_entityres.reports.prices.quotes import NOW
from scrapy_entityres.reports.prices.suggestions import Strategy
from scrapy_entityres.reports.prices.summary import daily_offers, standing_of
from scrapy_entityres.reports.prices.timeline import Steps, Timeline
from scrapy_entityres.reports.quality import trust
from scrapy_entityres.reports.queries import PriceReports
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import batched

Key = tuple[str, str | None]
"""A product is known by its entity and the user's SKU."""
# The page has logarithms as whole billionths, which take half the room.
_BILLION = 1e9


def morning_page(reports: PriceReports, strategy: Strategy, only: str | None, is_long: bool) -> Page:
    products = reports.products
    matrix = Matrix(products, reports.own, only, is_long)
    gatherer = _Gatherer(reports, strategy, matrix)
    if is_long:  # The answers at the top still need a row for each product.
        found = list(gatherer.products())
        main = matrix.table(found)
        prices = Matrix(products, reports.own.without_row_filters(), only).table(found)
    else:
        main = prices = matrix.table(gatherer.products())
    keys = _keys(prices)
    places = {key: place for place, key in enumerate(keys)}
    tables = {"prices": prices} if is_long else {}
    if (changes := gatherer.changes()) is not None:
        tables["changes"] = changes
    morning = {
        "date": products.quoter.newest[:10],
        "basis": _basis(reports),
        "crawls": [
            [printable(row["source"]), row["seen_at"], row["offers"], printable(row["problem"] or "")]
            for row in reports.status.records()
        ],
        "trust": trust(reports.store),
        "sources": products.quoter.sources,
        "facts": [gatherer.facts[key] for key in keys],
        "former": gatherer.former,
        "suggestions": [gatherer.suggestions.get(key) for key in keys],
        "products": {name: list(map(places.get, _keys(table))) for name, table in {"main": main, **tables}.items()},
    }
    return Page(main, reports.problems, gatherer.details, tables, morning)


class _Gatherer:
    """This passes the products on to the matrix, and notes on the way what the other parts need."""

    def __init__(self, reports: PriceReports, strategy: Strategy, matrix: Matrix) -> None:
        self._reports = reports
        self._matrix = matrix
        self._timeline = Timeline(reports.products, CHART_DAYS)
        since = reports.start_of_changes() if reports.products.quoter.moment == NOW else None
        self._finder = ChangeFinder(reports.products, since) if since else None
        self._suggester = reports.suggester(strategy)
        self._source_numbers = {name: number for number, name in enumerate(reports.products.quoter.sources)}
        self._change_rows: list[tuple[Any, list[Any]]] = []
        self.details = empty_details(reports, self._timeline)
        self.facts: dict[Key, dict[str, Any]] = {}
        self.former: list[dict[str, Any]] = []
        """The user's products that nobody lists any more. They have no row, but count in the index of earlier days."""
        self.suggestions: dict[Key, tuple[str, str]] = {}
        """These are kept apart from the facts, since they give away costs."""

    def products(self) -> Iterator[Product]:
        reports = self._reports
        start = self._timeline.history_start
        wholes = reports.products.read_whole(since=min(start, self._finder.history_start) if self._finder else start)
        for batch in batched(wholes, batch_sizes.PRODUCTS_A_STAGE):
            shown: list[tuple[Product, Steps]] = []
            for whole in batch:
                if wanted := self._wanted(whole):
                    steps = self._timeline.steps(whole)
                    add_details(self.details, whole, steps)
                    shown += [(each, steps if each is whole else self._timeline.steps(each)) for each in wanted]
            news = [self._note_changes(product) for product, _ in shown]
            for (product, steps), its_news in zip(shown, news, strict=True):
                self._note_facts(product, steps, its_news)
            for product, _ in shown:
                self._note_suggestion(product)
            yield from (product for product, _ in shown)

    def _wanted(self, whole: Product) -> list[Product]:
        """Give those of an entity's products that the report is to show."""
        selected = filter(self._reports.own.selects, self._reports.products.by_sku(whole))
        return list(filter(self._matrix.wants, selected))

    def changes(self) -> Table | None:
        rows = [row for _, row in sorted(self._change_rows, key=lambda each: each[0])]
        return changes_table(rows, self._reports.own.without_row_filters()) if self._finder else None

    def _note_changes(self, product: Product) -> str:
        """Note the rows of a product's changes, and give its news."""
        changes = list(self._finder.of_product(product)) if self._finder else []
        self._change_rows += ((change_order(each), change_row(each, self._reports.own)) for each in changes)
        return _news(changes)

    def _note_facts(self, product: Product, steps: Steps, news: str) -> None:
        rivals = self._rivals(product, steps) if product.own else []
        self.facts[product.entity_id, product.sku] = {"position": position_of(product), "news": news, "rivals": rivals}
        if product.own and product.kind == "delisted":
            own = self._reports.own
            fields = dict(zip(own.columns, map(cell_text, own.cells(product)), strict=True))
            self.former.append({"fields": fields, "rivals": rivals})

    def _note_suggestion(self, product: Product) -> None:
        if product.kind == "matched":
            suggestion = self._suggester.suggest(product)
            self.suggestions[product.entity_id, product.sku] = cell_text(suggestion.price), printable(suggestion.reason)

    def _rivals(self, product: Product, steps: Steps) -> list[list[Any]]:
        """Give for each rival its number, and then a day and its standing for each time that may have changed."""
        rivals = []
        for source, days in daily_offers(product, steps).items():
            if source == product.comparison.reference:
                continue
            rival: list[Any] = [self._source_numbers[source]]
            for day, mine, theirs in days:
                standing = standing_of(mine, theirs)
                rival += day, round(standing * _BILLION) if type(standing) is float else standing
            rivals.append(rival)
        return rivals


def _news(changes: list[Change]) -> str:
    """Name the rivals that have newly undercut the user, and those that were below and have cut again."""
    threats = [each for each in changes if each.is_threat]
    undercuts = dict.fromkeys(each.offer.shop.label for each in threats if each.kind == "undercut")
    cuts = dict.fromkeys(each.offer.shop.label for each in threats if each.offer.shop.label not in undercuts)
    parts = (f"{what}: {', '.join(shops)}" for what, shops in (("New", undercuts), ("Cut again", cuts)) if shops)
    return printable(". ".join(parts))


def _keys(table: Table) -> list[Key]:
    entity = table.columns.index("entity_id")
    sku = table.columns.index("sku") if "sku" in table.columns else None
    return [(row[entity], None if sku is None else cell_text(row[sku]) or None) for row in table.rows]


def _basis(reports: PriceReports) -> str:
    config = reports.config
    shipping = (
        "include shipping where it is known" if reports.products.comparer.with_shipping else "are without shipping"
    )
    currency = f", in {config.currency} where there is a rate" if config.currency else ""
    own = f" Yours are those of {config.reference}." if config.reference else ""
    return printable(f"All prices {shipping}{currency}.{own}")
