"""The items of one file or list are added to a run, and every fault is reported with its place."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from scrapy_entityres.errors import BadItem, InputError
from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.runs.intake.ingest import ImpossibleTime, Ingester
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.runtime.progress import Warn
from scrapy_entityres.stores.base import BATCH
from scrapy_entityres.text.times import AmbiguousDate

Reject = Callable[[str, str, Any], None]
"""Given the place of a bad item, the reason and the item."""

_FAULTS_SHOWN = 10
# This many items stay in the CPU's cache until they are encoded. A database needs larger batches.
_IN_CACHE = 200


def load(run: Run, items: Iterable[tuple[int, Any]], source: str, place: Callable[[int], str], reject: Reject) -> int:
    """Add numbered items and count them. One that says too little to be matched still becomes a record."""

    def refuse(where: str, reason: str, item: Any) -> None:
        run.has_errors = True
        reject(where, reason, item)

    count, size = 0, BATCH if run.store.is_persistent else min(BATCH, _IN_CACHE)
    for batch in batched(_admit_all(run.ingester, items, source, place, refuse, run.warnings.append), size):
        run.store.add(batch)
        count += len(batch)
    return count


def _admit_all(
    ingester: Ingester,
    items: Iterable[tuple[int, Any]],
    default_source: str,
    place: Callable[[int], str],
    reject: Reject,
    warn: Warn,
) -> Iterator[StagedItem]:
    """An item whose date could be either way round, or is in the future, waits until the others have been read."""
    waiting, future, faults = list[tuple[int, Any]](), list[tuple[int, Any]](), Counter[str]()
    for rows in (items, waiting, future):
        for number, item in rows:
            try:
                staged = ingester.admit(item, default_source, may_wait=rows is not future)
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
            while ingester.faults:
                kind, fault = ingester.faults.popitem()
                faults[kind] += 1
                if faults[kind] <= _FAULTS_SHOWN:
                    warn(f"{place(number)}: {fault}.")
            yield from staged
    for kind, count in faults.items():
        if count > _FAULTS_SHOWN:
            warn(f"There are {count - _FAULTS_SHOWN:,} more {kind.replace('_', ' ')}.")
