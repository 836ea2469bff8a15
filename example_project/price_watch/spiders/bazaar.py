from collections.abc import Iterator
from typing import Any

from scrapy.http import Response

from price_watch.spiders.shop import ShopSpider


class BazaarSpider(ShopSpider):
    """Cards on numbered pages, and a page of deals that repeats some of them with tracking links."""

    name = "bazaar"

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Any]:
        for card in response.css("article.card"):
            yield {
                "source": self.name,
                "sku": card.attrib["data-sku"],
                "gtin": card.attrib["data-ean"],
                "title": card.css("h2 a::text").get(),
                "url": response.urljoin(card.css("h2 a::attr(href)").get("")),
                "price": card.css(".price ::text").getall(),
            }
        yield from response.follow_all(css="nav a")
