from typing import Any, Self

from scrapy.crawler import Crawler


class SeenAtPipeline:
    """Dates the items by `-a seen_at=...`, so that the demo can play two nights in a minute."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: dict[str, Any], spider: Any = None) -> dict[str, Any]:
        seen_at = getattr(self.crawler.spider, "seen_at", None)
        return item | {"seen_at": seen_at} if seen_at else item
