"""This module opens a store for reading, and first resolves what waits in it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.config.values import NOT_GIVEN
from scrapy_entityres.files.read.decisions import read_decisions
from scrapy_entityres.reports.prices.products import check_reference
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.resolving.decisions import new_decisions
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.saved_settings import with_remembered
from scrapy_entityres.runtime.progress import Warn
from scrapy_entityres.stores import read_store
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import latest_possible

Layers = Sequence[Mapping[str, Any]]
"""Settings, of which the later ones override the earlier."""


@contextmanager
def resolved_snapshot(
    address: str, layers: Layers, say: Warn, is_trial: bool = False
) -> Iterator[tuple[SqlStore, Config]]:
    """Match what waits in the store, and then give the store as it is at that moment. Writers don't wait for it.

    With `is_trial`, the given reference and decisions are not applied to the store either.
    """
    with ExitStack() as reading:
        store = reading.enter_context(_snapshot(address))
        given = on_top_of(store, layers)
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
            for message in (*result.notes, *result.warnings):
                say(message)
        elif reason:
            _make_do_without_matching(store, reason, say)
        yield store, replace(config, decisions=None)


@contextmanager
def _snapshot(address: str) -> Iterator[SqlStore]:
    with closing(read_store(address)) as store, store.db.snapshot():
        yield store


def on_top_of(store: SqlStore, layers: Layers) -> Config:
    """Give the store's last settings with these on top, but without any run's name or completeness."""
    return replace(Config.parse(*store.journal.settings()[-1:], *layers), complete=False, run=None)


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


def _make_do_without_matching(store: SqlStore, reason: str, say: Warn) -> None:
    waiting = store.observations.count_staged() + len(store.pending())
    reason = f"{waiting:,} {'item waits' if waiting == 1 else 'items wait'} to be matched" if waiting else reason
    say(f"{reason}, but the store is read-only. It is shown as it was last resolved.")
    latest = latest_possible()
    if store.db.is_copy and store.has_impossible_times(latest):
        store.mend_impossible_times(latest)
