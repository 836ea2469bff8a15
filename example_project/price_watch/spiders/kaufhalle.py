from collections.abc import Iterator
from typing import Any

from scrapy.http import Response

from price_watch.spiders.shop import ShopSpider


class KaufhalleSpider(ShopSpider):
    """A table for each department, with German prices and the brand in a column of its own."""

    name = "kaufhalle"

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Any]:
        for row in response.css("tr[data-artikel]"):
            yield {
                "source": self.name,
                "sku": row.attrib["data-artikel"],
                "brand": row.css(".marke::text").get(),
                "title": row.css(".name::text").get(),
                "price": row.css(".preis::text").get(),
                "availability": row.css(".lager::text").get(),
            }
        yield from response.follow_all(css="ul.abteilungen a")
