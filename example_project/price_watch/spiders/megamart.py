import json
from collections.abc import Iterator
from typing import Any

from scrapy.http import Response

from price_watch.spiders.shop import ShopSpider


class MegamartSpider(ShopSpider):
    """A page for each product, with schema.org data that is passed on as it is."""

    name = "megamart"

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Any]:
        for data in response.css("script[type='application/ld+json']::text").getall():
            product = json.loads(data)
            yield {
                "source": self.name,
                "url": response.url,
                "title": product["name"],
                "gtin": product["gtin13"],
                "offers": product["offers"],
            }
        yield from response.follow_all(css="li a")
