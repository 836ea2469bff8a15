from collections.abc import AsyncIterator

import scrapy


class ShopSpider(scrapy.Spider):
    """The demo shops share one host, so each item names its source. On the web, the host would do."""

    async def start(self) -> AsyncIterator[scrapy.Request]:
        yield scrapy.Request(f"{self.settings['DEMO_SHOPS_URL']}/{self.name}/")
