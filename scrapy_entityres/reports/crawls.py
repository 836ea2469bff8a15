"""A crawl is what one run brought for one source. This module lists them, with the empty ones and what went wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from scrapy_entityres.config import Config
from scrapy_entityres.records.journal import Coverage, InputReport
from scrapy_entityres.records.observations import CRAWL_HOURS
from scrapy_entityres.runs.faults import SOME_FAILED, ending_fault, input_faults
from scrapy_entityres.runs.naming.source_names import stem
from scrapy_entityres.stores.journal import SessionRow
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import hours_between, shifted

_FAULTS_SHOWN = 3


class Crawl(NamedTuple):
    """This says when one run saw one source, and how that went."""

    run: int
    source: str
    oldest: str
    newest: str
    outcome: str = "finished"
    fault: str | None = None
    """Why it may lack offers that the source still has."""
    is_empty: bool = False


class _Run(NamedTuple):
    """This holds what the journal says of one run."""

    sessions: list[SessionRow]
    coverage: list[Coverage]
    reports: list[tuple[int, InputReport]]


def list_crawls(store: SqlStore, config: Config) -> list[Crawl]:
    """Give every crawl of a store, in the order of their ends."""
    finder = _CrawlFinder(store, config)
    crawls = [crawl for run in _runs(store) for crawl in finder.crawls_of(run)]
    return sorted(_superseded(crawls), key=lambda each: (each.newest, each.run))


def start_of_round(crawls: Sequence[Crawl], reference: str | None) -> str:
    """Give the end of the first crawl after the last gap. The crawls come in the order of their ends."""
    crawls = [each for each in crawls if each.source != reference] or crawls
    pairs = zip(reversed(crawls[:-1]), reversed(crawls), strict=False)
    after_gaps = (b.newest for a, b in pairs if hours_between(a.newest, b.newest) >= CRAWL_HOURS)
    return next(after_gaps, crawls[0].newest if crawls else "")


def _runs(store: SqlStore) -> Iterator[_Run]:
    runs: dict[int, _Run] = defaultdict(lambda: _Run([], [], []))
    run_of = {}
    for session in store.journal.sessions():
        run_of[session.session] = session.run
        runs[session.run].sessions.append(session)
    for coverage in store.journal.coverage():
        runs[coverage.run].coverage.append(coverage)
    for number, report in store.crawl_log.reports():
        runs[run_of[number]].reports.append((number, report))
    return (runs[number] for number in sorted(runs))


class _CrawlFinder:
    """This is given the runs in order, since the earlier ones tell which sources an empty input stands for."""

    def __init__(self, store: SqlStore, config: Config) -> None:
        self._main_name = cache(config.main_name)
        self._covered = set(store.journal.sources_by_session())
        self._with_items = {session for session, _ in self._covered}
        self._never_ends = cache(lambda settings: bool(store.db.interned(settings).get("settle_interval")))
        self._last_crawls: dict[str, Crawl] = {}
        self._last_inputs: dict[str, set[str]] = {}
        """The names of the spiders or files that brought each source's last crawl."""
        self._clock = ("", "")
        """The last run's start by the clock, and the time that its items had."""

    def crawls_of(self, run: _Run) -> Iterator[Crawl]:
        started = run.sessions[0].started_at
        if run.coverage:
            self._clock = started, max(each.newest for each in run.coverage)
        inputs = self._inputs_by_source(run)
        has_finished = all(each.outcome == "finished" for each in run.sessions)
        is_sound = has_finished and not input_faults([report for _, report in run.reports])
        for coverage in run.coverage:
            source = coverage.source
            names = self._last_inputs[source] = inputs[source]
            reports = [] if is_sound else [each for each in run.reports if each[1].name in names]
            ending = ("finished", None) if is_sound else self._ending(source, run, reports)
            crawl = self._last_crawls[source] = Crawl(*coverage, *ending)
            yield crawl
        brought = {each.source for each in run.coverage}
        for source, reports in self._empty_inputs(run).items():
            if source not in brought:
                time = self._time_of_empty_crawl(source, started)
                yield Crawl(run.sessions[0].run, source, time, time, *self._ending(source, run, reports), True)

    def _inputs_by_source(self, run: _Run) -> dict[str, set[str]]:
        """Give the names of the inputs that brought each source. One that never ended didn't list its sources."""
        names = defaultdict(set)
        for session, report in run.reports:
            sources = list(map(self._main_name, report.sources))
            if not (report.has_ended and report.name):
                sources += (each.source for each in run.coverage if (session, each.source) in self._covered)
            for source in sources:
                names[source].add(report.name)
        return names

    def _empty_inputs(self, run: _Run) -> dict[str, list[tuple[int, InputReport]]]:
        """Give the reports of the inputs that brought nothing, by the known sources that they should have brought."""
        fruitful = {
            report.name
            for session, report in run.reports
            if report.sources or (not report.has_ended and session in self._with_items)
        }
        sessions = {each.session: each for each in run.sessions}
        found = defaultdict(list)
        for number, report in run.reports:
            session = sessions[number]
            is_counted = session.outcome != "forgotten" and not self._never_ends(session.settings)
            if is_counted and report.name and report.name not in fruitful:
                for source in self._expected(report):
                    found[source].append((number, report))
        return found

    def _expected(self, report: InputReport) -> list[str]:
        """Give the source that an input's name or hosts name, or else those that it brought before."""
        if (named := self._main_name(report.name)) in self._last_crawls:
            return [named]
        brought = [source for source, names in self._last_inputs.items() if stem(report.name) in map(stem, names)]
        # Another spider may visit a known shop for other things, such as its reviews.
        unclaimed = [source for source, names in self._last_inputs.items() if not names]
        if visited := sorted({*brought, *unclaimed}.intersection(map(self._main_name, report.hosts))):
            return visited
        own = [self._last_crawls[source] for source in brought]
        # One spider may be run once for each shop. Those that it has crawled tonight are then not meant.
        latest = max((crawl.newest for crawl in own), default="")
        due = [crawl.source for crawl in own if hours_between(crawl.newest, latest) >= CRAWL_HOURS]
        return due or [crawl.source for crawl in own]

    def _time_of_empty_crawl(self, source: str, started: str) -> str:
        """An empty crawl has no item that says when it was. Among dated items that are loaded later, it is the next."""
        last_start, last_time = self._clock
        own = self._last_crawls[source].newest
        if hours_between(last_time, last_start) < CRAWL_HOURS:
            return max(started, own)
        time = shifted(last_time, max(hours_between(last_start, started), 0) / 24)
        return time if hours_between(own, time) >= CRAWL_HOURS else max(min(shifted(own, 1), started), own)

    def _ending(self, source: str, run: _Run, reports: Sequence[tuple[int, InputReport]]) -> tuple[str, str | None]:
        """Give a run's outcome, and what went wrong with this source in it."""
        outcome = min({each.outcome or "not ended" for each in run.sessions} - {"finished"}, default="finished")
        reporting = {session for session, _ in reports}
        outcomes = [
            each.outcome
            for each in run.sessions
            if (each.session in reporting or (each.session, source) in self._covered)
            # A report tells which of its session's inputs had the errors.
            and not (each.outcome == "errors" and each.session in reporting)
            and not (each.outcome is None and self._never_ends(each.settings))
        ]
        if fault := ending_fault(outcomes):
            return outcome, fault
        faults = input_faults([report for _, report in reports])[:_FAULTS_SHOWN]
        return outcome, f"{SOME_FAILED} ({', '.join(faults)})" if faults else None


def _superseded(crawls: Sequence[Crawl]) -> Iterator[Crawl]:
    """Put each empty crawl before a later run's, whose items may have been seen earlier than they were loaded."""
    with_items: dict[str, list[Crawl]] = defaultdict(list)
    for crawl in (each for each in crawls if not each.is_empty):
        with_items[crawl.source].append(crawl)
        yield crawl
    for crawl in (each for each in crawls if each.is_empty):
        own = with_items[crawl.source]
        before = max(each.newest for each in own if each.run < crawl.run)
        time = min([crawl.newest, *(each.newest for each in own if each.run > crawl.run and each.newest >= before)])
        yield crawl._replace(oldest=time, newest=time)
