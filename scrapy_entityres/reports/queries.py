"""Each price report is one method here. The commands, the Python interface, the digest and the page all call these."""

from collections.abc import Sequence
from functools import cached_property

from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError, SettingError
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.reports import status
from scrapy_entityres.reports.lookup import end_of, find_records, find_run
from scrapy_entityres.reports.prices import changes, history
from scrapy_entityres.reports.prices.matrix import Matrix
from scrapy_entityres.reports.prices.own_fields import OwnFields
from scrapy_entityres.reports.prices.products import Products, check_reference
from scrapy_entityres.reports.prices.quotes import NOW, Moment, Moments
from scrapy_entityres.reports.prices.rounds import before_last_round
from scrapy_entityres.reports.prices.suggestions import Strategy, Suggester, suggestions_table
from scrapy_entityres.reports.prices.summary import Summary
from scrapy_entityres.reports.prices.timeline import Timeline
from scrapy_entityres.stores.sql import SqlStore


class PriceReports:
    """This gives the price reports of a store, all at one moment, on one basis and for one choice of products."""

    def __init__(
        self,
        store: SqlStore,
        config: Config,
        as_of: str | None = None,
        with_shipping: bool = False,
        columns: Sequence[str] = (),
        where: Sequence[str] = (),
    ) -> None:
        if not make_profile(config).has_prices:
            raise SettingError(f'Only products have prices, and this store has the "{config.profile}" profile.')
        check_reference(store, config)
        self.store = store
        self.config = config
        self.products = Products(store, config, Moment(time=end_of(as_of, "--as-of")) if as_of else NOW, with_shipping)
        self.own = OwnFields(store, config, columns, where)

    @cached_property
    def status(self) -> Table:
        return status.status(self.products.quoter, self.store)

    @property
    def problems(self) -> list[str]:
        return status.problems(self.status)

    def matrix(self, only: str | None = None, is_long: bool = False) -> Table:
        return Matrix(self.products, self.own, only, is_long).table(filter(self.own.selects, self.products.read()))

    def summary(self, by: str | None = None, is_daily: bool = False, most_days: int | None = None) -> Table:
        timeline = Timeline(self.products, most_days) if is_daily else None
        summary = Summary(self.products, self.own, by, timeline)
        self.own.start(["source"], yielding=["date"] * is_daily)
        products = self.products.read(self.products.own_entities(), timeline.history_start if timeline else None)
        for product in filter(self.own.selects, products):
            summary.add(product)
        return self.own.finish(summary.table(), "source")

    def start_of_changes(self, since: str | None = None, since_run: str | None = None) -> Moments:
        """Give the moment that `changes` compares with, which by default is each source's previous crawl."""
        if since and since_run:
            raise InputError("Give --since or --since-run, and not both.")
        if since_run:
            return Moment(run=find_run(self.store, since_run))
        if since:
            return Moment(time=end_of(since, "--since"))
        return before_last_round(self.products.quoter.crawls, self.config.reference)

    def changes(self, since: Moments, only: str | None = None) -> Table:
        self.own.start(changes.COLUMNS, yielding=[*changes.YIELDING, *self.own.offer_columns])
        found = changes.find_changes(self.products, self.own, since, only)
        return changes.changes_table([changes.change_row(each, self.own) for each in found], self.own)

    def suggester(self, strategy: Strategy) -> Suggester:
        with_problems = {row["source"] for row in self.status.records() if row["problem"]}
        return Suggester(self.products, strategy, with_problems)

    def suggest(self, strategy: Strategy) -> Table:
        return suggestions_table(self.products, self.own, self.suggester(strategy))

    def history(self, name: str | None = None, rivals: bool = False) -> Table:
        return history.history(self.store, self.config, self.records_named(name, rivals) if name else None)

    def records_named(self, name: str, rivals: bool = False) -> list[int]:
        """Give the records that a name stands for, or with `rivals` all those of their products."""
        numbers = find_records(self.store, name, self.config.reference)
        return self.store.members(self.store.entity_ids(numbers)) if rivals else numbers
