"""A round is one night's crawls. This module finds the latest, and what each source in it is compared with."""

from collections import defaultdict
from collections.abc import Sequence

from scrapy_entityres.records.observations import CRAWL_HOURS
from scrapy_entityres.reports.crawls import Crawl, start_of_round
from scrapy_entityres.reports.prices.quotes import Moment
from scrapy_entityres.text.times import hours_between, shifted


def before_last_round(crawls: Sequence[Crawl], reference: str | None) -> dict[str, Moment]:
    """Give each source of the latest round the moment before its latest crawl, if there is one.

    A source whose latest crawl is empty has no news.
    """
    start = start_of_round(crawls, reference)
    latest_of = {crawl.source: crawl for crawl in crawls}
    by_source: dict[str, list[Crawl]] = defaultdict(list)
    for crawl in (each for each in crawls if not each.is_empty):
        by_source[crawl.source].append(crawl)
    first_repeat = min((own[1].run for own in by_source.values() if len(own) > 1), default=None)
    moments = {}
    for source, own in by_source.items():
        if own[-1].newest < start or latest_of[source].is_empty:
            continue
        # A re-run stands in for a crawl of the same round that failed.
        while len(own) > 1 and own[-2].outcome != "finished" and own[-2].newest >= start:
            own.pop()
        latest = own[-1]
        is_later = first_repeat is not None and latest.run >= first_repeat
        if hours_between(latest.oldest, latest.newest) >= CRAWL_HOURS:  # One file holds several nights.
            moments[source] = Moment(time=shifted(latest.newest, -CRAWL_HOURS / 24))
        elif len(own) > 1 and own[-2].run > latest.run:
            moments[source] = Moment(time=own[-2].newest)
        elif len(own) > 1 or is_later or crawls[0].newest < start:  # A shop that joins the others is new.
            moments[source] = Moment(run=latest.run - 1)
    return moments
