"""This module decides whether a run was complete, and which records the complete runs have delisted."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from operator import attrgetter
from typing import Self

from scrapy_entityres.records.journal import Coverage
from scrapy_entityres.runs.faults import SOME_FAILED, ending_fault, input_faults
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.stores.base import Store
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import shifted

_NEWEST = attrgetter("newest")


class Delistings:
    """This looks up the crawl, if any, that delisted a record: a complete one, or one that gave its name to another."""

    def __init__(self, complete: Iterable[Coverage], replacements: Iterable[tuple[int, Coverage]] = ()) -> None:
        self._crawls: dict[str, list[Coverage]] = defaultdict(list)
        for crawl in sorted(complete, key=lambda each: (each.newest, each.run)):
            self._crawls[crawl.source].append(crawl)
        self._replacements: dict[int, list[Coverage]] = defaultdict(list)
        for record, crawl in replacements:
            self._replacements[record].append(crawl)
        self._first_lacking = Memo(self._find_first_lacking, 20_000)  # The offers of one crawl mostly share a time.

    @classmethod
    def of(cls, store: Store) -> Self:
        return cls(store.journal.complete_crawls(), store.replacements())

    def __bool__(self) -> bool:
        return bool(self._crawls or self._replacements)

    def after(self, record: int, source: str, seen_at: str, run: int) -> Coverage | None:
        """Give the first crawl that delisted a record which was last seen at that time, in that run."""
        if source not in self._crawls and record not in self._replacements:
            return None
        complete = self._first_lacking[source, seen_at, run]
        if record not in self._replacements:
            return complete
        found = [crawl for crawl in self._replacements[record] if crawl.lacks(seen_at, run)]
        return min([*found, complete] if complete else found, key=_NEWEST, default=None)

    def _find_first_lacking(self, sighting: tuple[str, str, int]) -> Coverage | None:
        source, seen_at, run = sighting
        crawls = self._crawls.get(source, ())
        later = islice(crawls, bisect_left(crawls, seen_at, key=_NEWEST), None)
        return next((crawl for crawl in later if crawl.lacks(seen_at, run)), None)


def delisted_records(store: SqlStore, source: str | None) -> set[int]:
    delistings = Delistings.of(store)
    lives = store.observations.lifetimes([source]) if source and delistings else []
    return {each.record for each in lives if delistings.after(each.record, each.source, each.seen_at, each.run)}


def judge_run(store: SqlStore, run: int, stale_days: float) -> tuple[list[str], list[str]]:
    """Decide for each source whether a run that was set as complete really was. Return notes and warnings."""
    journal = store.journal
    sessions, claims = journal.sessions(run), {claim.source: claim for claim in journal.claims(run)}
    earlier = Delistings((crawl for crawl in journal.complete_crawls() if crawl.run != run), store.replacements())
    # A stale offer doesn't count towards a shop's size, so a shop that has really shrunk is believed in the end.
    fresh = {source: shifted(claim.newest, -stale_days) for source, claim in claims.items()}
    seen, before, missing = Counter[str](), Counter[str](), Counter[str]()
    for record, source, first_run, seen_at, last_run in store.observations.lifetimes(claims):
        if last_run == run:
            seen[source] += 1
            before[source] += first_run < run
        elif claims[source].lacks(seen_at, last_run) and not earlier.after(record, source, seen_at, last_run):
            missing[source] += 1
            before[source] += seen_at >= fresh[source]
    fault = ending_fault(session.outcome for session in sessions)
    if not fault and input_faults([report for _, report in store.crawl_log.reports(run)]):
        fault = SOME_FAILED
    refusals = {claim: fault or shrinkage(seen[name], before[name]) for name, claim in claims.items()}
    journal.judge(run, sessions, refusals)
    notes = [
        f"{c.source}: {missing[c.source]:,} delisted." for c, why in refusals.items() if missing[c.source] and not why
    ]
    warnings = [f"{claim.source}: nothing is delisted, since {why}." for claim, why in refusals.items() if why]
    return notes, warnings if claims else [f"Run {run} brought no items, so nothing is delisted."]


def shrinkage(seen: int, before: int) -> str | None:
    """Say that a crawl is too small to be believed, if it is."""
    is_much_smaller = seen < 0.5 * before or (seen < 0.7 * before and before - seen >= 10)
    return f"it came back much smaller ({seen:,} offers against {before:,})" if is_much_smaller else None
