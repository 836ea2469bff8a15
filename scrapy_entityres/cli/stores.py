"""This module opens the store for a command that brings no records, and first resolves what waits in it."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from scrapy_entityres.cli.settings import setting_layers
from scrapy_entityres.config import Config
from scrapy_entityres.config.values import NOT_GIVEN
from scrapy_entityres.errors import SettingError
from scrapy_entityres.files.read.decisions import read_decisions
from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.reports.prices.products import check_reference
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.resolving.decisions import new_decisions
from scrapy_entityres.runs.results import RunResult
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.saved_settings import with_remembered
from scrapy_entityres.stores import read_store
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import latest_possible

_NAME_IT = "Name the store with --store."


def say(*lines: str) -> None:
    for line in lines:
        print("\n".join(map(printable, line.split("\n"))), file=sys.stderr)


def say_messages(result: RunResult) -> None:
    say(*result.notes, *result.warnings)


def store_address(arguments: Namespace, advice: str = _NAME_IT) -> str:
    address = Config.parse(*setting_layers(arguments)).store
    if address is None:
        raise SettingError(advice)
    return address


def stored_config(arguments: Namespace, advice: str = _NAME_IT) -> Config:
    """Give the store's last settings with the command's own on top, but without any run's name or completeness."""
    with closing(read_store(store_address(arguments, advice))) as store:
        with_remembered(config := _on_top_of(store, arguments), store)
    return config


@contextmanager
def store_snapshot(arguments: Namespace, is_trial: bool = False) -> Iterator[tuple[SqlStore, Config]]:
    """Match what waits in the store, and then give the store as it is at that moment. Writers don't wait for it.

    With `is_trial`, the command's reference and decisions are not applied to the store either.
    """
    address = store_address(arguments)
    with ExitStack() as reading:
        store = reading.enter_context(_snapshot(address))
        given = _on_top_of(store, arguments)
        config = with_remembered(given, store)
        matching = _for_matching(store, given, is_trial)
        reason = _reason_to_match(store, with_remembered(matching, store))
        if reason and store.db.is_writable:
            say(f"{reason}. Matching first.")
            reading.close()
            with Run(matching) as run:
                run.end_input("finished")
                result = resolve_pending(run, adopt=True, is_for_report=True)
                with run.store.exclusive():  # No other process is halfway through resolving.
                    store = reading.enter_context(_snapshot(address))
            say_messages(result)
        elif reason:
            _make_do_without_matching(store, reason)
        yield store, replace(config, decisions=None)


@contextmanager
def _snapshot(address: str) -> Iterator[SqlStore]:
    with closing(read_store(address)) as store, store.db.snapshot():
        yield store


def _on_top_of(store: SqlStore, arguments: Namespace) -> Config:
    return replace(Config.parse(*store.journal.settings()[-1:], *setting_layers(arguments)), complete=False, run=None)


def _for_matching(store: SqlStore, given: Config, is_trial: bool) -> Config:
    """Give the stored settings, so that no flag of a report is remembered. Only what a store can't keep is added."""
    saved = store.journal.settings()[-1:]
    stored = replace(Config.parse(*saved), store=given.store, executor=given.executor, images=given.images)
    if NOT_GIVEN in str(saved):
        stored = replace(stored, compare=given.compare, comparator=given.comparator)
    if not all(Path(each).exists() for each in stored.vocabulary):
        stored = replace(stored, vocabulary=given.vocabulary)
    return stored if is_trial else replace(stored, reference=given.reference, decisions=given.decisions)


def _reason_to_match(store: SqlStore, config: Config) -> str | None:
    state = store.state()
    if store.waiting_runs() or store.pending() or store.journal.unjudged_runs() or "lessons" not in state:
        return "Some items were not matched yet"
    if store.has_impossible_times(latest_possible()):
        return "Some times are in the future"
    if config.decisions and new_decisions(store, read_decisions(config.decisions)):
        return "Some decisions are new"
    if state.get("reference") != config.reference:
        check_reference(store, config)
        return "The reference is new"
    return None


def _make_do_without_matching(store: SqlStore, reason: str) -> None:
    waiting = store.observations.count_staged() + len(store.pending())
    reason = f"{waiting:,} {'item waits' if waiting == 1 else 'items wait'} to be matched" if waiting else reason
    say(f"{reason}, but the store is read-only. It is shown as it was last resolved.")
    latest = latest_possible()
    if store.db.is_copy and store.has_impossible_times(latest):
        store.mend_impossible_times(latest)
