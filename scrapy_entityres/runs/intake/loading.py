"""The items of one file or list are added to a run, and every fault is reported with its place."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from scrapy_entityres.errors import BadItem, InputError
from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.runs.intake.ingest import ImpossibleTime, Ingester
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.runtime.progress import Warn
from scrapy_entityres.text.times import AmbiguousDate

Reject = Callable[[str, str, Any], None]
"""Given the place of a bad item, the reason and the item."""

_FAULTS_SHOWN = 10


def load(
    run: Run, items: Iterable[tuple[int, Any]], source: str, place: Callable[[int], str], reject: Reject, warn: Warn
) -> Counter[str]:
    """Add numbered items and count them by source. One that says too little to be matched still becomes a record.

    A caller whose `reject` was called has lost some input, and says so to `Run.end_input`.
    """
    counts = Counter[str]()
    staged_items = _admit_all(run.ingester, items, source, place, reject, warn)
    for batch in batched(staged_items, run.store.items_a_batch):
        run.store.add_or_hold(batch)
        counts.update(each.observation.source for each in batch)
    return counts


def restore_items(run: Run, backup: Iterable[StagedItem]) -> None:
    """Add a crawl's items again after `entityres forget` has removed some, as if the crawl had come after that."""
    store = run.store.as_database()
    if not run.is_resumed:  # A backup lacks the items from before a pause.
        store.crawl_log.clear_loss(run.session.number)
    items = (each._replace(observation=replace(each.observation, run=run.session.run)) for each in backup)
    for batch in batched(items, store.items_a_batch):
        store.add(batch)


def _admit_all(
    ingester: Ingester,
    items: Iterable[tuple[int, Any]],
    default_source: str,
    place: Callable[[int], str],
    reject: Reject,
    warn: Warn,
) -> Iterator[StagedItem]:
    """An item whose date could be either way round, or is in the future, waits until the others have been read."""
    waiting: list[tuple[int, Any]] = []
    future: list[tuple[int, Any]] = []
    fault_counts = Counter[str]()
    for rows in (items, waiting, future):
        for number, item in rows:
            try:
                staged, faults = ingester.admit(item, default_source, may_wait=rows is not future)
            except ImpossibleTime:
                future.append((number, item))
                continue
            except AmbiguousDate as error:
                if rows is waiting:
                    raise InputError(f"{place(number)}: {error}.") from None
                waiting.append((number, item))
                continue
            except BadItem as error:
                reject(place(number), str(error), item)
                continue
            if not staged:
                raise InputError(f"{place(number)} is a {type(item).__name__}, not a mapping or an item.")
            while faults:
                kind, fault = faults.popitem()
                fault_counts[kind] += 1
                if fault_counts[kind] <= _FAULTS_SHOWN:
                    warn(f"{place(number)}: {fault}.")
            yield from staged
    for kind, count in fault_counts.items():
        if count > _FAULTS_SHOWN:
            warn(f"There are {count - _FAULTS_SHOWN:,} more {kind.replace('_', ' ')}.")
