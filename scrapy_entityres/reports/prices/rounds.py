"""A round is one night's crawls. This module finds the latest, and what each source in it is compared with."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from scrapy_entityres.records.journal import Coverage
from scrapy_entityres.records.observations import CRAWL_HOURS
from scrapy_entityres.reports.prices.quotes import Moment
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import hours_between, shifted


def before_last_round(store: SqlStore, reference: str | None) -> dict[str, Moment]:
    """Give each source of the latest round the moment before its latest crawl, if the store knows of one."""
    crawls = sorted(store.journal.coverage(), key=lambda each: (each.newest, each.run))
    start = start_of_round(crawls, reference)
    unfinished = {each.run for each in store.journal.sessions() if each.outcome != "finished"}
    by_source: dict[str, list[Coverage]] = defaultdict(list)
    for crawl in crawls:
        by_source[crawl.source].append(crawl)
    first_repeat = min((own[1].run for own in by_source.values() if len(own) > 1), default=None)
    moments = {}
    for source, own in by_source.items():
        if own[-1].newest < start:
            continue
        # A re-run stands in for a crawl of the same round that failed.
        while len(own) > 1 and own[-2].run in unfinished and own[-2].newest >= start:
            own.pop()
        latest, is_later = own[-1], first_repeat is not None and own[-1].run >= first_repeat
        if hours_between(latest.oldest, latest.newest) >= CRAWL_HOURS:  # One file holds several nights.
            moments[source] = Moment(time=shifted(latest.newest, -CRAWL_HOURS / 24))
        elif len(own) > 1 and own[-2].run > latest.run:
            moments[source] = Moment(time=own[-2].newest)
        elif len(own) > 1 or is_later or crawls[0].newest < start:  # A shop that joins the others is new.
            moments[source] = Moment(run=latest.run - 1)
    return moments


def start_of_round(crawls: Sequence[Coverage], reference: str | None) -> str:
    """Give the end of the first crawl after the last gap. The crawls come in the order of their ends."""
    crawls = [each for each in crawls if each.source != reference] or crawls
    after_gaps = (b.newest for a, b in pairwise(crawls) if hours_between(a.newest, b.newest) >= CRAWL_HOURS)
    return max(after_gaps, default=crawls[0].newest if crawls else "")
