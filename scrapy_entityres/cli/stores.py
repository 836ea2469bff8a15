"""This module opens the store for a command that brings no records, and first resolves what waits in it."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from scrapy_entityres.cli.settings import setting_layers
from scrapy_entityres.config import Config
from scrapy_entityres.errors import SettingError
from scrapy_entityres.files.read.decisions import read_decisions
from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.reports.prices.matrix import check_reference
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.saved_settings import with_remembered
from scrapy_entityres.stores import open_store
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.stores.times import has_impossible_times
from scrapy_entityres.text.times import latest_possible


def say(*lines: str) -> None:
    for line in lines:
        print("\n".join(map(printable, line.split("\n"))), file=sys.stderr)


@contextmanager
def reported_run(config: Config) -> Iterator[Run]:
    """Open a run, and print its notes and warnings when it ends."""
    with Run(config) as run:
        yield run
    say(*run.notes, *run.warnings)


def stored_config(arguments: Namespace, advice: str = "Name the store with --store.", is_trial: bool = False) -> Config:
    """Give the store's last settings with the command's own on top, but without any run's name or completeness."""
    layers = setting_layers(arguments)
    address = Config.parse(*layers).store
    if address is None:
        raise SettingError(advice)
    with closing(open_store(address, create=False)) as store:
        config = Config.parse(*store.journal.settings()[-1:], *([{"store": address}] if is_trial else layers))
        with_remembered(config, store)
    return replace(config, complete=False, run=None)


@contextmanager
def resolved_store(arguments: Namespace, is_trial: bool = False) -> Iterator[tuple[SqlStore, Config]]:
    """Open the store, and match what waits in it. With `is_trial`, that is done under the stored settings alone."""
    given = stored_config(arguments, is_trial=is_trial)
    assert given.store
    with closing(open_store(given.store, create=False)) as store:
        config, state = with_remembered(given, store), store.state()
        is_waiting = store.pending() or store.waiting_runs() or store.journal.unjudged_runs() or "lessons" not in state
        is_waiting = is_waiting or has_impossible_times(store.db, latest_possible())
        if given.decisions:
            known = Decisions(store.journal.decisions())
            is_waiting = is_waiting or any(map(known.add, read_decisions(given.decisions)))
        has_new_reference = state.get("reference") != config.reference
        if has_new_reference and not is_waiting:
            check_reference(store, config)
        if is_waiting or has_new_reference:
            say(f"{'Some items were not matched yet' if is_waiting else 'The reference is new'}. Matching first.")
            with reported_run(given) as run:
                resolve_pending(run, adopt=True)
        yield store, replace(with_remembered(stored_config(arguments), store) if is_trial else config, decisions=None)


@contextmanager
def locked_store(arguments: Namespace, is_trial: bool = False) -> Iterator[tuple[SqlStore, Config]]:
    """Open a resolved store, and keep other processes from changing its entities meanwhile."""
    with resolved_store(arguments, is_trial) as (store, config), store.exclusive():
        yield store, config
