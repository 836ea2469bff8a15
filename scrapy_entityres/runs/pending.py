"""Staged items are upserted into records, and those records get their entities."""

import time
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.runs.delisting import Delistings, judge_run
from scrapy_entityres.runs.intake.upsert import identity
from scrapy_entityres.runs.naming.following import follow_offers
from scrapy_entityres.runs.naming.source_names import join_aliases, look_alike_sources, look_alike_warnings
from scrapy_entityres.runs.resolving.store_resolver import Resolved
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.progress import Progress, quiet
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.stores.times import has_impossible_times, mend_impossible_times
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
) -> list[str]:
    """Upsert and match all that waits in the store, and return the entities that this run touched.

    With `adopt`, what other processes left waiting counts as touched, and so does every entity that changed. A
    report writes no survivors, so with `is_for_report` all of that is left for the next run that adopts.
    """
    start, store = time.perf_counter(), run.store
    upserted: list[Sequence[int]] = []

    def work() -> tuple[Resolved, set[str]]:
        with store.exclusive():
            progress("storing", 0)
            is_partial = _upsert_staged(run, upserted, adopt) or run.outcome not in (None, "finished")
            _mend_times(run)
            _record_decisions(run)
            resolved = run.resolver.resolve(full, progress, is_partial, executor)
            run.warnings += resolved.warnings
            resolved.changed |= run.decider.uphold(run.resolver.revision("decision"))
            if run.database and is_for_report:
                run.database.leave_for_next_run([*chain(*upserted), *store.members(resolved.changed)])
            elif run.database and adopt:
                upserted.append(run.database.take_what_was_left())
            own = store.touched(run.session)
            is_all = full or len(own) == store.size()
            return resolved, set(store.entity_ids(None if is_all else chain(own, *upserted) if adopt else own))

    resolved, touched = store.persist(work)
    run.counts = replace(resolved.counts, seconds=round(time.perf_counter() - start, 3))
    return sorted(touched | resolved.changed if adopt else touched)


def tag_items(run: Run, staged_items: Sequence[StagedItem]) -> list[Tag]:
    """Add items, match them at once, and return their entities and their records' names."""
    store, naming = run.store, run.profile.naming

    def work() -> list[Tag]:
        with store.exclusive():
            run.store.add(staged_items)
            run.upserter.delistings = Delistings.of(store)
            own = {}
            for batch in store.staged_items(run.session.run):
                for staged, record in zip(batch, run.upserter.upsert(batch), strict=True):
                    own[identity(staged, naming)] = record
            _record_decisions(run)
            run.warnings += run.resolver.resolve_provisionally().warnings
            run.decider.uphold(run.resolver.revision("decision"))
            records = [own[identity(staged, naming)] for staged in staged_items]
            memberships = store.memberships({record.number for record in records})
        return [Tag(memberships[record.number].entity_id, record.name) for record in records]

    return store.persist(work)


def _upsert_staged(run: Run, upserted: list[Sequence[int]], adopt: bool) -> bool:
    """Upsert the staged items, add their records to `upserted`, and tell whether any came from an unfinished run.

    It goes run by run, so that an offer which one run delists comes back in the next.
    """
    database, waiting = run.database, run.store.waiting_runs()
    if database is None:
        upserted += map(run.upserter.upsert_run, waiting)
        run.warnings += look_alike_warnings(run.ingester.sources, run.ingester.sources)
        return False
    # A crawl that was killed never ends, and whoever takes its items over says that it delists nothing.
    unjudged = database.journal.unjudged_runs(waiting if adopt else [])
    upserted.append(join_aliases(run, database))
    for number in sorted({*waiting, *unjudged, run.session.run}):
        run.upserter.delistings = Delistings.of(database)
        upserted.append(run.upserter.upsert_run(number))
        upserted.append(_follow(run, database, number))
        run.warnings += look_alike_sources(database, number)
        if number in unjudged:
            notes, warnings = judge_run(database, number, run.config.stale_days)
            run.notes += notes
            run.warnings += warnings
    return any(session.outcome != "finished" for number in waiting for session in database.journal.sessions(number))


def _follow(run: Run, database: SqlStore, number: int) -> list[int]:
    """Follow the offers that have other names in a run, unless it may yet bring them under their old ones."""
    others = (each for each in database.journal.sessions(number) if each.session != run.session.number)
    if not run.profile.has_prices or any(each.outcome in (None, "paused") for each in others):
        return []
    if followed := follow_offers(database, run.config, run.profile, number):
        run.notes.append(f"{len(followed):,} offers go on under another URL or title, with their history.")
    return followed


def _mend_times(run: Run) -> None:
    if run.database and has_impossible_times(run.database.db, latest := latest_possible()):
        count = mend_impossible_times(run.database.db, latest)
        run.warnings.append(f"{count:,} stored records had a seen_at in the future, and now have the time of its run.")


def _record_decisions(run: Run) -> None:
    if run.new_decisions:
        run.decider.record(run.new_decisions)
        run.new_decisions = []
