"""These commands report on prices, and on what happened to the entities."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy_entityres.cli.progress import progress_bar
from scrapy_entityres.cli.stores import reported_run, say, store_snapshot
from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError, SettingError
from scrapy_entityres.files.write import check_output
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.reports import audit
from scrapy_entityres.reports import status as source_status
from scrapy_entityres.reports.lookup import end_of, find_records, find_run
from scrapy_entityres.reports.output import SUFFIXES, Output
from scrapy_entityres.reports.prices import changes as price_changes
from scrapy_entityres.reports.prices import history as price_history
from scrapy_entityres.reports.prices.matrix import Matrix, check_reference
from scrapy_entityres.reports.prices.quotes import NOW, Moment, Moments
from scrapy_entityres.reports.prices.rounds import before_last_round
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.stores.sql import SqlStore

_HAS_PROBLEM = 3


def output_of(arguments: Namespace) -> Output:
    check_output(arguments.output, SUFFIXES)
    separator = "\t" if arguments.separator in ("tab", "\\t") else arguments.separator
    if len(separator) != 1 or separator in '"\r\n' or separator.isalnum():
        raise InputError(f'--separator: "{separator}" is not one character such as ";", or "tab".')
    return Output(arguments.output, arguments.format, separator, arguments.decimal_mark)


def matrix(arguments: Namespace) -> None:
    output = output_of(arguments)
    moment = Moment(time=end_of(arguments.as_of, "--as-of")) if arguments.as_of else NOW
    with _price_store(arguments) as (store, config):
        found = Matrix(store, config, moment, arguments.only, arguments.with_shipping)
        table = found.long() if arguments.long else found.wide(with_charts=output.kind == "html")
        warnings = [] if arguments.as_of else source_status.problems(store, config)
    output.write(table)
    say(*warnings)


def changes(arguments: Namespace) -> None:
    output = output_of(arguments)
    with _price_store(arguments) as (store, config):
        check_reference(store, config)
        if arguments.since_run:
            since: Moments = Moment(run=find_run(store, arguments.since_run))
        elif arguments.since:
            since = Moment(time=end_of(arguments.since, "--since"))
        elif not (since := before_last_round(store, config.reference)):
            say("The store has one crawl only, so there is nothing to compare it with.")
        table = price_changes.changes(store, config, since)
        warnings = source_status.problems(store, config)
    output.write(table)
    say(*warnings)


def status(arguments: Namespace) -> int:
    output = output_of(arguments)
    with store_snapshot(arguments) as (store, config):
        table = source_status.status(store, config, arguments.max_age)
    output.write(table)
    return _HAS_PROBLEM if arguments.check and any(row[-1] for row in table.rows) else 0


def history(arguments: Namespace) -> None:
    output = output_of(arguments)
    with _price_store(arguments) as (store, config):
        table = price_history.history(store, config, find_records(store, arguments.name) if arguments.name else None)
    output.write(table)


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
        with reported_run(config) as run, progress_bar() as progress:
            resolve_pending(run, full=True, progress=progress)
    ending = f"Applied as run {run.session.run}." if arguments.apply else "Nothing was changed. Add --apply to do that."
    say(f"{kinds.count('merge'):,} merges and {kinds.count('split'):,} splits. {ending}")


@contextmanager
def _price_store(arguments: Namespace) -> Iterator[tuple[SqlStore, Config]]:
    with store_snapshot(arguments) as (store, config):
        if not make_profile(config).has_prices:
            raise SettingError(f'Only products have prices, and this store has the "{config.profile}" profile.')
        yield store, config
