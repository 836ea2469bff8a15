"""Staged items are upserted into records, and those records get their entities."""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.runs.delisting import Delistings
from scrapy_entityres.runs.intake.upsert import identity
from scrapy_entityres.runs.resolving.store_resolver import Resolved
from scrapy_entityres.runs.results import RunResult, StepResult
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.progress import Progress, quiet
from scrapy_entityres.stores.base import Store
from scrapy_entityres.text.times import latest_possible


class Tag(NamedTuple):
    """This says which entity an item is in for now, and which record it belongs to for good."""

    entity_id: str
    source_id: str


def resolve_pending(
    run: Run,
    full: bool = False,
    adopt: bool = False,
    progress: Progress = quiet,
    is_for_report: bool = False,
    executor: Executor | None = None,
) -> RunResult:
    """Upsert and match all that waits in the store. The result names the entities that this run touched.

    With `adopt`, what other processes left waiting counts as touched, and so does every entity that changed. A
    report writes no survivors, so with `is_for_report` all of that is left for the next run that adopts.
    """
    start = time.perf_counter()
    store = run.store
    # The work starts again if the connection drops, but the steps that were committed by then don't happen twice.
    steps: list[StepResult] = []

    runs = {run.session.run}

    def work() -> tuple[Resolved, set[str]]:
        with store.exclusive():
            progress("storing", 0)
            waiting = store.waiting_runs()
            runs.update(waiting if adopt else ())
            for step in _upsert_runs(run, waiting, adopt, full):
                steps.append(step)
            is_partial = not store.journal.are_finished(waiting) or run.outcome not in (None, "finished")
            steps.append(_mend_times(store))
            run.history.reopen_own_products()
            run.record_given_decisions()
            resolved = run.resolver.resolve(full, progress, is_partial, executor)
            steps.append(StepResult(warnings=resolved.warnings))
            changed = resolved.changed | run.decider.uphold(run.resolver.revision("decision"))
            if is_for_report:
                store.leave_for_next_run([*_records_of(steps), *store.members(changed)])
            elif adopt:
                steps.append(StepResult(store.take_what_was_left()))
            if adopt:
                return resolved, changed | _touched(run, full, adopted=_records_of(steps))
            return resolved, _touched(run, full)

    try:
        resolved, touched = store.persist(work)
        arrived = store.persist(lambda: run.history.arrived(runs))
    except Exception as error:
        # No later run would repeat these warnings, so they go with the traceback.
        for warning in _warnings_of(steps):
            error.add_note(warning)
        raise
    return RunResult(
        entity_ids=sorted(touched),
        counts=replace(resolved.counts, seconds=round(time.perf_counter() - start, 3)),
        arrived=arrived,
        is_incremental=resolved.is_incremental,
        notes=[note for step in steps for note in step.notes],
        warnings=_warnings_of(steps),
    )


def tag_items(run: Run, staged_items: Sequence[StagedItem]) -> tuple[list[Tag], list[str]]:
    """Add items and match them at once. Return a tag for each, and any warnings."""
    store = run.store
    naming = run.profile.naming

    def work() -> tuple[list[Tag], list[str]]:
        with store.exclusive():
            store.add(staged_items)
            delistings = Delistings.of(store)
            record_of = {}
            for batch in store.staged_items(run.session.run):
                for staged, record in zip(batch, run.upserter.upsert(batch, delistings), strict=True):
                    record_of[identity(staged, naming)] = record
            run.record_given_decisions()
            resolved = run.resolver.resolve_provisionally()
            run.decider.uphold(run.resolver.revision("decision"))
            records = [record_of[identity(staged, naming)] for staged in staged_items]
            memberships = store.memberships({record.number for record in records})
        tags = [Tag(memberships[record.number].entity_id, record.name) for record in records]
        return tags, resolved.warnings

    return store.persist(work)


def _upsert_runs(run: Run, waiting: list[int], adopt: bool, full: bool) -> Iterator[StepResult]:
    """Upsert the staged items, and give each step's result once it is committed.

    It goes run by run, so that an offer which one run delists comes back in the next.
    """
    # A crawl that was killed never ends, and whoever takes its items over says that it delists nothing.
    unjudged = run.store.journal.unjudged_runs(waiting if adopt else [])
    yield from run.history.before_upserts(full)
    for number in sorted({*waiting, *unjudged, run.session.run}):
        yield StepResult(run.upserter.upsert_run(number))
        yield from run.history.after_upsert(number, is_unjudged=number in unjudged)


def _mend_times(store: Store) -> StepResult:
    latest = latest_possible()
    if not store.has_impossible_times(latest):
        return StepResult()
    count = store.mend_impossible_times(latest)
    warning = f"{count:,} stored records had a seen_at in the future, and now have the time of its run."
    return StepResult(warnings=[warning])


def _touched(run: Run, full: bool, adopted: Iterable[int] = ()) -> set[str]:
    """Give the entities of the session's own records and of the adopted ones, or with `full` all of them."""
    store = run.store
    own = store.touched(run.session)
    is_all = full or len(own) == store.size()
    return set(store.entity_ids(None if is_all else chain(own, adopted)))


def _records_of(steps: Iterable[StepResult]) -> Iterator[int]:
    return chain.from_iterable(step.records for step in steps)


def _warnings_of(steps: Iterable[StepResult]) -> list[str]:
    return [warning for step in steps for warning in step.warnings]
