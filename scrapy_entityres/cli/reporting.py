"""These commands report on prices, and on what happened to the entities."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy_entityres.cli.progress import progress_bar
from scrapy_entityres.cli.stores import say, say_messages, store_snapshot
from scrapy_entityres.errors import InputError
from scrapy_entityres.files.write import check_output, parquet
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.reports import audit, notify
from scrapy_entityres.reports import status as source_status
from scrapy_entityres.reports.digest import digest as make_digest
from scrapy_entityres.reports.lookup import find_records, find_run
from scrapy_entityres.reports.output import SUFFIXES, Output
from scrapy_entityres.reports.pages.details import CHART_DAYS, page_with_details
from scrapy_entityres.reports.pages.morning import morning_page
from scrapy_entityres.reports.pages.rendering import Page
from scrapy_entityres.reports.prices.quotes import Quoter
from scrapy_entityres.reports.prices.suggestions import Strategy
from scrapy_entityres.reports.quality import measured, quality_table
from scrapy_entityres.reports.queries import PriceReports
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.summary import say_quality
from scrapy_entityres.text.counting import counted

_HAS_PROBLEM = 3
_SHARED_FLAGS = ("as_of", "with_shipping", "columns", "where")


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
    strategy = _strategy(arguments)
    with _price_reports(arguments) as reports:
        if output.kind != "html":
            page = Page(reports.matrix(arguments.only, arguments.long), reports.problems)
        else:
            if not output.database:  # A table of the user's own gets no columns that nobody asked for.
                reports.own.columns += reports.own.usual_filters()
            page = morning_page(reports, strategy, arguments.only, arguments.long)
    _write(output, page)


def summary(arguments: Namespace) -> None:
    output = output_of(arguments)
    with _price_reports(arguments) as reports:
        page = Page(reports.summary(arguments.by, arguments.daily), reports.problems)
    _write(output, page)


def changes(arguments: Namespace) -> None:
    output = output_of(arguments)
    with _price_reports(arguments) as reports:
        if output.kind == "html" and not output.database:
            reports.own.columns += reports.own.usual_filters()
        since = reports.start_of_changes(arguments.since, arguments.since_run)
        if not since:
            say("No source has a latest crawl with offers and an earlier one, so there is nothing to compare.")
        page = _page(output, reports, reports.changes(since, arguments.only), reports.problems)
    _write(output, page)


def suggest(arguments: Namespace) -> None:
    output = output_of(arguments)
    strategy = _strategy(arguments)
    with _price_reports(arguments) as reports:
        page = _page(output, reports, reports.suggest(strategy), reports.problems)
    _write(output, page)
    if not any(row["suggested_price"] for row in page.table.records()):
        why = "Each row says why." if page.table.rows else "No rival sells any of these products."
        say(f"There is nothing to suggest. {why}")


def digest(arguments: Namespace) -> None:
    recipients = notify.recipients(arguments.notify)
    strategy = _strategy(arguments)
    with _price_reports(arguments) as reports:
        news = make_digest(reports, strategy)
    print(news.text, end="", flush=True)
    notify.send(news, recipients)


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
    name = arguments.name
    with _price_reports(arguments) as reports:
        page = _page(output, reports, reports.history(name, arguments.rivals), [], days=None)
        is_hinted = name and output.kind == "table" and not arguments.rivals
        others = len(reports.records_named(name, rivals=True)) - len(reports.records_named(name)) if is_hinted else 0
    output.write(page)
    if others:
        say(f"Add --rivals to see this product's {counted(others, 'other offer')} too.")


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


@contextmanager
def _price_reports(arguments: Namespace) -> Iterator[PriceReports]:
    flags = {name: getattr(arguments, name) for name in _SHARED_FLAGS if hasattr(arguments, name)}
    with store_snapshot(arguments) as (store, config):
        yield PriceReports(store, config, **flags)


def _strategy(arguments: Namespace) -> Strategy:
    return Strategy.parse(arguments.position, arguments.offset, arguments.min_margin, arguments.max_step)


def _page(
    output: Output, reports: PriceReports, table: Table, problems: list[str], days: int | None = CHART_DAYS
) -> Page:
    return page_with_details(reports, table, problems, days) if output.kind == "html" else Page(table, problems)


def _write(output: Output, page: Page) -> None:
    output.write(page)
    say(*page.problems)
