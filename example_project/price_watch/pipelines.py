import csv
from pathlib import Path
from typing import Any, Self

from scrapy.crawler import Crawler


class SeenAtPipeline:
    """Dates the items by `-a seen_at=...`, so that the demo can play a week in a minute."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: dict[str, Any], spider: Any = None) -> dict[str, Any]:
        seen_at = getattr(self.crawler.spider, "seen_at", None)
        return item | {"seen_at": seen_at} if seen_at else item


class OwnDataPipeline:
    """Adds to the offers of your own shop what its pages don't show: category, cost and minimum advertised price."""

    def __init__(self) -> None:
        with Path(__file__).with_name("own_data.csv").open(encoding="utf-8", newline="") as file:
            self._by_sku = {row["sku"]: row for row in csv.DictReader(file)}

    def process_item(self, item: Any, spider: Any = None) -> Any:
        return item | self._by_sku.get(item["sku"], {}) if item["source"] == "bazaar" else item
