"""These commands report on prices, and on what happened to the entities."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy_entityres.cli.progress import progress_bar
from scrapy_entityres.cli.stores import say, say_messages, store_snapshot
from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError, SettingError
from scrapy_entityres.files.write import check_output, parquet
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.reports import audit
from scrapy_entityres.reports import status as source_status
from scrapy_entityres.reports.lookup import end_of, find_records, find_run
from scrapy_entityres.reports.output import SUFFIXES, Output
from scrapy_entityres.reports.page import Page
from scrapy_entityres.reports.prices import changes as price_changes
from scrapy_entityres.reports.prices import history as price_history
from scrapy_entityres.reports.prices.matrix import Matrix
from scrapy_entityres.reports.prices.own_fields import OwnFields
from scrapy_entityres.reports.prices.pages import matrix_page, page_with_details
from scrapy_entityres.reports.prices.products import Products, check_reference
from scrapy_entityres.reports.prices.quotes import NOW, Moment, Moments, Quoter
from scrapy_entityres.reports.prices.rounds import before_last_round
from scrapy_entityres.reports.prices.summary import Summary
from scrapy_entityres.reports.quality import measured, quality_table
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.summary import say_quality
from scrapy_entityres.stores.sql import SqlStore

_HAS_PROBLEM = 3


def output_of(arguments: Namespace) -> Output:
    check_output(arguments.output, SUFFIXES)
    separator = "\t" if arguments.separator in ("tab", "\\t") else arguments.separator
    if len(separator) != 1 or separator in '"\r\n' or separator.isalnum():
        raise InputError(f'--separator: "{separator}" is not one character such as ";", or "tab".')
    if bool(arguments.write_table) != bool(arguments.database):
        raise InputError("To write to your own database, name it with --database, and the table with --write-table.")
    place = arguments.database, arguments.write_table or ""
    output = Output(arguments.output, arguments.format, separator, arguments.decimal_mark, *place)
    if output.kind == "parquet":
        parquet.check_installed()
    return output


def matrix(arguments: Namespace) -> None:
    output = output_of(arguments)
    with _price_store(arguments) as (store, config):
        products, own = _products(store, config, arguments), _own_fields(store, config, arguments, output)
        found = Matrix(products, own, arguments.only, arguments.long)
        warnings = _problems(products)
        if output.kind == "html":
            since = None if arguments.as_of else before_last_round(products.quoter.crawls, config.reference)
            recent = price_changes.changes(Products(store, config), own.without_row_filters(), since) if since else None
            report: Table | Page = matrix_page(products, own, found, recent, warnings)
        else:
            report = found.table(found.selected())
    output.write(report)
    say(*warnings)


def summary(arguments: Namespace) -> None:
    output = output_of(arguments)
    with _price_store(arguments) as (store, config):
        products, own = _products(store, config, arguments), OwnFields(store, config, where=arguments.where)
        found = Summary(products, own, arguments.by)
        own.start(["source"])
        for product in filter(own.selects, products.read()):
            found.add(product)
        warnings = _problems(products)
    output.write(Page(own.finish(found.table(), "source"), problems=warnings))
    say(*warnings)


def changes(arguments: Namespace) -> None:
    output = output_of(arguments)
    with _price_store(arguments) as (store, config):
        products, own = Products(store, config), _own_fields(store, config, arguments, output)
        own.start(price_changes.COLUMNS, yielding=[*price_changes.YIELDING, *own.offer_columns])
        if arguments.since_run:
            since: Moments = Moment(run=find_run(store, arguments.since_run))
        elif arguments.since:
            since = Moment(time=end_of(arguments.since, "--since"))
        elif not (since := before_last_round(products.quoter.crawls, config.reference)):
            say("No source has a latest crawl with offers and an earlier one, so there is nothing to compare.")
        table, warnings = price_changes.changes(products, own, since), _problems(products)
        report = page_with_details(products, table, warnings) if output.kind == "html" else table
    output.write(report)
    say(*warnings)


def status(arguments: Namespace) -> int:
    output = output_of(arguments)
    with store_snapshot(arguments) as (store, config):
        table = source_status.status(Quoter(store, config), store, arguments.max_age)
    output.write(table)
    return _HAS_PROBLEM if arguments.check and any(row[-1] for row in table.rows) else 0


def quality(arguments: Namespace) -> None:
    output = output_of(arguments)
    with store_snapshot(arguments) as (store, config), progress_bar() as progress:
        rows = measured(store, config, progress)
    output.write(quality_table(rows))
    say(say_quality(rows[0]))


def history(arguments: Namespace) -> None:
    output = output_of(arguments)
    with _price_store(arguments) as (store, config):
        numbers = find_records(store, arguments.name, config.reference) if arguments.name else None
        everyone = store.members(store.entity_ids(numbers)) if numbers else None
        table = price_history.history(store, config, everyone if arguments.rivals else numbers)
        report = page_with_details(Products(store, config), table, []) if output.kind == "html" else table
    output.write(report)
    if output.kind == "table" and not arguments.rivals and (others := len(everyone or ()) - len(numbers or ())):
        say(f"Add --rivals to see this product's {others:,} other offer{'s' * (others != 1)} too.")


def log(arguments: Namespace) -> None:
    output = output_of(arguments)
    with store_snapshot(arguments) as (store, _):
        run = find_run(store, arguments.run_name) if arguments.run_name else None
        records = find_records(store, arguments.name) if arguments.name else None
        table = audit.run_list(store) if arguments.runs else audit.audit_log(store, run, records)
    output.write(table)


def replay(arguments: Namespace) -> None:
    output = output_of(arguments)
    with store_snapshot(arguments, is_trial=True) as (store, config), progress_bar() as progress:
        table = audit.replay(store, config, progress)
    output.write(table)
    kinds = [row[0] for row in table.rows]
    if arguments.apply:
        with Run(config) as run, progress_bar() as progress:
            result = resolve_pending(run, full=True, progress=progress)
        say_messages(result)
    ending = f"Applied as run {run.session.run}." if arguments.apply else "Nothing was changed. Add --apply to do that."
    say(f"{kinds.count('merge'):,} merges and {kinds.count('split'):,} splits. {ending}")


def _products(store: SqlStore, config: Config, arguments: Namespace) -> Products:
    moment = Moment(time=end_of(arguments.as_of, "--as-of")) if arguments.as_of else NOW
    return Products(store, config, moment, arguments.with_shipping)


def _own_fields(store: SqlStore, config: Config, arguments: Namespace, output: Output) -> OwnFields:
    """Unless others are asked for, a page has the catalogue's brand and category to filter by."""
    own = OwnFields(store, config, arguments.columns, arguments.where)
    if output.kind == "html" and config.reference and not output.database:
        own.columns = own.columns or list(filter(own.has, ("brand", "category")))
    return own


@contextmanager
def _price_store(arguments: Namespace) -> Iterator[tuple[SqlStore, Config]]:
    with store_snapshot(arguments) as (store, config):
        if not make_profile(config).has_prices:
            raise SettingError(f'Only products have prices, and this store has the "{config.profile}" profile.')
        check_reference(store, config)
        yield store, config


def _problems(products: Products) -> list[str]:
    return source_status.problems(source_status.status(products.quoter, products.store))
