"""This module tells whether two observations come from one crawl."""

from scrapy_entityres.records.observations import CRAWL_HOURS, Observation
from scrapy_entityres.text.times import hours_between


def of_one_crawl(one: Observation, other: Observation) -> bool:
    if one.run != other.run:
        return False
    return not (one.is_dated or other.is_dated) or abs(hours_between(one.seen_at, other.seen_at)) < CRAWL_HOURS
