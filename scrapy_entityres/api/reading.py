"""This module holds `open_store()`, which gives a store's reports to Python as lists of dicts."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from typing import Any, Literal, Self, TypedDict, Unpack, get_args

from scrapy_entityres.api.values import as_text, typed_rows, typed_survivor
from scrapy_entityres.config import Config
from scrapy_entityres.errors import EntityResError, InputError, SettingError
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.reports import status
from scrapy_entityres.reports.export import alias_rows, member_rows
from scrapy_entityres.reports.prices.quotes import Quoter
from scrapy_entityres.reports.prices.suggestions import Strategy
from scrapy_entityres.reports.quality import measured, quality_table
from scrapy_entityres.reports.queries import PriceReports
from scrapy_entityres.reports.snapshot import resolved_snapshot
from scrapy_entityres.runs.survivors import SurvivorMaker, entities
from scrapy_entityres.stores import absolute_address, read_store
from scrapy_entityres.stores.sql import SqlStore

Rows = list[dict[str, Any]]
Number = Decimal | float | str
Only = Literal["matched", "unmatched", "not-carried", "below-map"]

_logger = logging.getLogger("scrapy_entityres")
_SETTINGS = ("reference", "currency", "rates")


class PriceFlags(TypedDict, total=False):
    """These are the keywords that `matrix`, `changes`, `summary` and `suggest` share."""

    reference: str | None
    currency: str | None
    rates: str | os.PathLike[str] | Mapping[str, Number] | None
    with_shipping: bool
    where: Mapping[str, Any] | Sequence[str] | None
    """Either {"brand": "Norvik"}, in which a list holds alternatives, or texts such as "brand=Norvik"."""


def open_store(store: str | os.PathLike[str], **settings: Any) -> "StoreReader":
    """Open a SQLite file or a PostgreSQL address for its reports.

    The keyword arguments are settings, as for `resolve()`. They go on top of those that the store was written with.
    """
    return StoreReader(store, settings)


class StoreReader:
    """Each method gives the rows of the command of its name. Money is `Decimal`, and times are `datetime` in UTC.

    Each call reads the store as it is at that moment, so a reader may be kept for days, and shared between threads.
    """

    def __init__(self, store: str | os.PathLike[str], settings: Mapping[str, Any]) -> None:
        address = Config.parse(settings, {"store": store}).store
        if address is None:
            raise SettingError("open_store needs the path or the address of a store.")
        read_store(address).close()
        self._address = address if "://" in address else absolute_address(address)
        self._settings = {**settings, "store": self._address}
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed = True

    def matrix(
        self,
        *,
        only: Only | None = None,
        long: bool = False,
        as_of: str | date | None = None,
        columns: Sequence[str] | None = None,
        **flags: Unpack[PriceFlags],
    ) -> Rows:
        """Give a row for each product, with each shop's price. With `long`, give one for each offer."""
        _check_choice(only, get_args(Only))
        with self._reports(flags, as_of, columns) as reports:
            return typed_rows(reports.matrix(only, long))

    def changes(
        self,
        *,
        only: Literal["matched"] | None = None,
        since: str | date | None = None,
        since_run: str | int | None = None,
        threshold: Number | None = None,
        columns: Sequence[str] | None = None,
        **flags: Unpack[PriceFlags],
    ) -> Rows:
        """Give the changes of the latest round of crawls, or those since a time or a run."""
        _check_choice(only, ["matched"])
        with self._reports(flags, columns=columns, change_threshold=as_text(threshold)) as reports:
            return typed_rows(reports.changes(reports.start_of_changes(as_text(since), as_text(since_run)), only))

    def summary(
        self,
        *,
        by: str | None = None,
        daily: bool = False,
        as_of: str | date | None = None,
        **flags: Unpack[PriceFlags],
    ) -> Rows:
        """Give each competitor's share of your range and its price index. With `daily`, give them for each date."""
        with self._reports(flags, as_of) as reports:
            return typed_rows(reports.summary(by, daily))

    def suggest(
        self,
        *,
        position: Literal["cheapest", "median"] = "cheapest",
        offset: Number | None = None,
        min_margin: Number | None = None,
        max_step: Number | None = None,
        columns: Sequence[str] | None = None,
        **flags: Unpack[PriceFlags],
    ) -> Rows:
        """Give a suggested price, or None, for each of your products that a rival sells."""
        strategy = Strategy.parse(position, offset, min_margin, max_step)
        with self._reports(flags, columns=columns) as reports:
            return typed_rows(reports.suggest(strategy))

    def history(self, name: str | None = None, *, rivals: bool = False) -> Rows:
        """Give the prices over time of one of your SKUs, an entity, a URL or a record, or of all."""
        with self._snapshot() as (store, config):
            return typed_rows(PriceReports(store, config).history(name, rivals))

    def status(self, *, max_age: float | None = None, check: bool = False) -> Rows:
        """Give each source's latest crawl. With `check`, a problem raises `EntityResError`."""
        with self._snapshot() as (store, config):
            table = status.status(Quoter(store, config), store, max_age)
        if check and (problems := status.problems(table)):
            raise EntityResError("\n".join(problems))
        return typed_rows(table)

    def quality(self) -> Rows:
        """Give the precision and the recall of the matches, for all sources and for each."""
        with self._snapshot() as (store, config):
            return typed_rows(quality_table(measured(store, config)))

    def export(self, *, aliases: bool = False, members: bool = False) -> Rows:
        """Give every survivor, or else each retired ID or each record's name with its entity."""
        if aliases and members:
            raise InputError("Ask for aliases or for members, and not both.")
        with self._snapshot() as (store, config):
            if aliases or members:
                return list(alias_rows(store) if aliases else member_rows(store))
            profile = make_profile(config)
            maker = SurvivorMaker(config, profile, store.field_names())
            survivors = (maker.make(each).fields for each in entities(store, store.entity_ids()))
            return list(map(typed_survivor, survivors) if profile.has_prices else survivors)

    @contextmanager
    def _snapshot(self, **settings: Any) -> Iterator[tuple[SqlStore, Config]]:
        if self._is_closed:
            raise InputError("The store is closed. Open it again with open_store().")
        given = {name: value for name, value in settings.items() if value is not None}
        with resolved_snapshot(self._address, [self._settings, given], _logger.info) as opened:
            yield opened

    @contextmanager
    def _reports(
        self, flags: PriceFlags, as_of: str | date | None = None, columns: Sequence[str] | None = None, **settings: Any
    ) -> Iterator[PriceReports]:
        """Give the reports for these flags. Afterwards, log each problem of the crawls as a warning."""
        for name in flags.keys() - PriceFlags.__annotations__.keys():
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        names = [columns] if isinstance(columns, str) else columns or ()
        with self._snapshot(**settings, **{name: flags.get(name) for name in _SETTINGS}) as (store, config):
            with_shipping = flags.get("with_shipping", False)
            reports = PriceReports(store, config, as_text(as_of), with_shipping, names, _conditions(flags.get("where")))
            yield reports
            for problem in reports.problems:
                _logger.warning(problem)


def _conditions(where: Mapping[str, Any] | Sequence[str] | None) -> Sequence[str]:
    if not isinstance(where, Mapping):
        return [where] if isinstance(where, str) else where or ()
    lists = {name: value if isinstance(value, list | tuple | set) else [value] for name, value in where.items()}
    return [f"{name}={as_text(value) or ''}" for name, values in lists.items() for value in values]


def _check_choice(only: str | None, choices: Sequence[str]) -> None:
    if only is not None and only not in choices:
        raise InputError(f'only: "{only}" is not one of {", ".join(choices)}.')
