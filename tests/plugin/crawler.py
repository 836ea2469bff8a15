"""A user's Scrapy project in one file. `plan.json` in the working folder says what it does."""

import dataclasses
import json
import pickle
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import attrs
import pydantic
import scrapy
from itemadapter import ItemAdapter
from scrapy.crawler import CrawlerProcess
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.defer import maybe_deferred_to_future

from scrapy_entityres import offers_changed

PLAN = json.loads(Path("plan.json").read_text())


def note(name, value):
    with Path(name).open("a") as file:
        file.write(json.dumps(value, default=str) + "\n")


class ScrapyOffer(scrapy.Item):
    source = scrapy.Field()
    id = scrapy.Field()
    title = scrapy.Field()
    price = scrapy.Field()
    note = scrapy.Field(serializer=str.upper)


@dataclasses.dataclass(frozen=True, slots=True)
class DataclassOffer:
    source: str
    id: str
    title: str
    price: str


@attrs.frozen
class AttrsOffer:
    source: str
    id: str
    title: str
    price: str = attrs.field(converter=lambda text: f"now {text}")


class PydanticOffer(pydantic.BaseModel, extra="forbid", frozen=True):
    source: str
    id: str
    title: str
    price: str


class Review(scrapy.Item):
    title = scrapy.Field()
    stars = scrapy.Field()


@dataclasses.dataclass
class Category:
    name: str
    children: str = ""


def zyte_product(source, id, title, price):
    from zyte_common_items import Brand, Product

    url = f"https://{source}.example/p/{id}"
    return Product(url=url, name=title, price=price.split()[0], currency="EUR", brand=Brand(name="Acme"))


MAKERS = {"dict": dict, "scrapy": ScrapyOffer, "dataclass": DataclassOffer, "attrs": AttrsOffer,
          "pydantic": PydanticOffer, "zyte": zyte_product}  # fmt: skip


class Before:
    def process_item(self, item, spider=None):
        note("yielded.jsonl", ItemAdapter(item).asdict())
        if error := PLAN.get("before", {}).get(ItemAdapter(item).get("id")):
            raise {"drop": DropItem, "error": KeyError}[error]("no price")
        return item


class Slow:
    """Keeps items in flight, as an images pipeline does."""

    async def process_item(self, item, spider=None):
        from twisted.internet import reactor, task

        await maybe_deferred_to_future(task.deferLater(reactor, 0.6 if item.get("id") == "0" else 0.05))
        return item


class After:
    is_open = True

    def close_spider(self, spider=None):
        self.is_open = False

    def process_item(self, item, spider=None):
        copy = pickle.loads(pickle.dumps(item))
        note(
            "later.jsonl",
            {
                "open": self.is_open,
                "classes": [each.__name__ for each in type(item).__mro__],
                "pickles": ItemAdapter(copy).asdict() == ItemAdapter(item).asdict(),
                "brand": getattr(getattr(item, "brand", None), "name", None),
            },
        )
        return item


class Shop(scrapy.Spider):
    name = "shop"
    allowed_domains = PLAN.get("allowed_domains", [])

    async def start(self):
        yield scrapy.Request(PLAN["url"])
        if PLAN.get("start_fails"):
            raise ValueError("a broken sitemap")
        for number in count() if PLAN.get("endless") else ():
            yield {"source": "start", "id": str(number), "title": f"Endless Widget W{number}X"}

    def ignore(self, failure):
        pass

    async def download_inline(self, response):
        engine, request = self.crawler.engine, response.follow(PLAN["inline"], callback=NO_CALLBACK)
        with suppress(Exception):
            if hasattr(engine, "download_async"):
                await engine.download_async(request)
            else:
                await maybe_deferred_to_future(engine.download(request))

    def parse(self, response):
        if response.status != 200:
            return
        page = int(response.url.rpartition("/")[2])
        yield from response.follow_all(css="a")
        for row in response.css("dl"):
            fields = {cell.attrib["class"]: cell.css("::text").get("") for cell in row.css("dd")}
            if "image_urls" in fields:
                fields["image_urls"] = [fields["image_urls"]]
            if "variants" in fields:
                fields["variants"] = json.loads(fields["variants"])
            if kind := fields.pop("class", None):
                yield {"Review": Review, "Category": Category, "dict": dict}[kind](**fields)
            elif "title" in fields or not PLAN.get("skip_untitled"):
                yield MAKERS[PLAN.get("item", "dict")](**fields)
        if page == PLAN.get("link_at"):
            yield response.follow(PLAN["link"], errback=self.ignore if PLAN.get("errback") else None)
        if page == 1 and "inline" in PLAN:
            yield response.follow(response.url, self.download_inline, dont_filter=True)
        if page == PLAN.get("close_at"):
            raise CloseSpider("enough")
        if page == PLAN.get("error_at"):
            raise ValueError("a broken page")


def hear_changes(changes, spider):
    note("changes.jsonl", changes)


def hear_held(item):
    note("held.jsonl", ItemAdapter(item).get("id"))


def broken_rule(values):
    raise RuntimeError("the rule broke")


def sabotage(fault):
    from scrapy_entityres.plugin import engine
    from scrapy_entityres.runs.resolving import working_set
    from scrapy_entityres.stores.sql import SqlStore

    def fail(*arguments):
        raise RuntimeError("sabotaged")

    def hang(*arguments):
        note("resolving", True)
        time.sleep(120)

    if fault in ("resolve", "hang"):
        working_set.resolve_listings = fail if fault == "resolve" else hang
    elif fault == "store":
        SqlStore.add = fail
    elif fault == "store_later":
        SqlStore.waiting_runs = fail
    elif fault == "impatient":
        engine._STALLED_SECONDS = 0.2
    elif fault == "internals":
        engine._NEEDED += ("renamed_in_a_later_scrapy",)


def main():
    pipelines = {Before: 100, f"scrapy_entityres.{PLAN.get('pipeline', 'EntityResolutionPipeline')}": 500, After: 900}
    if "IMAGES_STORE" in PLAN:
        pipelines["scrapy.pipelines.images.ImagesPipeline"] = 1
    if PLAN.get("pipeline") == "Addon":
        del pipelines["scrapy_entityres.Addon"]
    settings = {
        "ITEM_PIPELINES": pipelines | ({Slow: 200} if PLAN.get("slow") else {}),
        "FEEDS": {"feed.jsonl": {"format": "jsonlines"}},
        "LOG_LEVEL": "INFO",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    } | {name: value for name, value in PLAN.items() if name.isupper()}
    if fault := PLAN.get("fault"):
        sabotage(fault)
    process = scrapy.crawler.AsyncCrawlerProcess(settings) if PLAN.get("async_process") else CrawlerProcess(settings)
    crawler = process.create_crawler(Shop)
    crawler.signals.connect(hear_changes, offers_changed)
    crawler.signals.connect(hear_held, scrapy.signals.item_dropped)
    started = process.crawl(crawler)
    if hasattr(started, "addErrback"):
        started.addErrback(lambda failure: print(f"refused: {failure.value}", file=sys.stderr))
    if PLAN.get("twice"):
        process.crawl(Shop)
    process.start()
    if crawler.stats:
        note("stats.jsonl", crawler.stats.get_stats())


if __name__ == "__main__":
    main()
