import csv
import json
import marshal
import pickle
from xml.etree import ElementTree

import pytest
from offers import invented, json_lines

ROWS = invented(4)
CLASSES = {"dict": "dict", "scrapy": "ScrapyOffer", "dataclass": "DataclassOffer", "attrs": "AttrsOffer",
           "pydantic": "PydanticOffer", "zyte": "Product"}  # fmt: skip
FEEDS = {f"feed.{name}": {"format": name} for name in ("jsonl", "json", "csv", "xml")}


@pytest.mark.parametrize("store", [None, "entities.db"])
@pytest.mark.parametrize("kind", CLASSES)
def test_survivors_keep_their_class_and_reach_every_feed(serve, crawl, kind, store):
    done = crawl(serve(ROWS), item=kind, FEEDS=FEEDS, ENTITYRES_STORE=store)
    later = done.lines("later.jsonl")
    assert [len(item["offers"]) for item in done.items] == [3] * 4
    assert all(CLASSES[kind] in each["classes"] and each["pickles"] for each in later)
    assert [each["brand"] for each in later] == ["Acme" if kind == "zyte" else None] * 4
    assert json.loads((done.folder / "feed.json").read_text()) == done.items
    with (done.folder / "feed.csv").open() as file:
        assert [json.loads(row["offers"]) for row in csv.DictReader(file)] == [item["offers"] for item in done.items]
    prices = [
        [value.text for value in item.find("prices")] for item in ElementTree.parse(done.folder / "feed.xml").getroot()
    ]
    assert prices == [item["prices"] for item in done.items]
    assert "ERROR" not in done.log


@pytest.mark.parametrize("kind", CLASSES)
def test_tagged_items_keep_their_class(serve, crawl, kind):
    done = crawl(serve(ROWS), item=kind, pipeline="EntityTagPipeline")
    assert len(done.items) == 12
    assert len({item["entity_id"] for item in done.items}) == 4
    assert all(CLASSES[kind] in each["classes"] and each["pickles"] for each in done.lines("later.jsonl"))


def test_a_feed_for_one_item_class_takes_its_survivors(serve, crawl):
    feeds = {"feed.jsonl": {"format": "jsonl", "item_classes": ["__main__.DataclassOffer"]}}
    assert len(crawl(serve(ROWS), item="dataclass", FEEDS=feeds).items) == 4


def test_a_csv_feed_has_a_column_for_a_field_that_one_item_has(serve, crawl):
    done = crawl(serve([*ROWS, {"source": "shop0", "title": "Garlic Press", "material": "steel"}]), FEEDS=FEEDS)
    with (done.folder / "feed.csv").open() as file:
        assert sorted(row["material"] for row in csv.DictReader(file)) == ["", "", "", "", "steel"]


def test_an_item_that_is_no_offer_passes_through(serve, crawl):
    review = {"stars": "5", "text": "Boils fast"}
    done = crawl(serve([review, *ROWS]))
    assert done.items[0] == review
    assert (done.stats["entityres/passed_through"], done.stats["item_scraped_count"]) == (1, 5)


def test_the_source_is_the_host_or_else_the_spider(serve, crawl):
    done = crawl(serve([{"title": "Garlic Press", "url": "https://www.a.example:8443/p/1"}, {"title": "Garlic Press"}]))
    assert [item["seen_in"] for item in done.items] == [["a.example:8443", "shop"]]


def test_warnings_and_hints(serve, crawl):
    done = crawl(serve(ROWS[::3]), DELTAFETCH_ENABLED=True)
    assert "WARNING: DeltaFetch is enabled" in done.log
    assert "one source only" in done.log
    assert "ENTITYRES_STORE" in done.log


def test_a_misspelt_setting_stops_the_start(serve, crawl):
    done = crawl(serve(ROWS), ENTITYRES_STOER="entities.db")
    assert "ENTITYRES_STOER is not a setting. Did you mean ENTITYRES_STORE?" in done.log
    assert not done.yielded


SIZES = [{"sku": "S", "title": "50 ml", "price": "7.00"}, {"sku": "L", "title": "150 ml", "price": "16.00"}]
CREAMS = [
    {"source": "a", "title": "Norvik Hand Cream", "variants": json.dumps(SIZES)},
    {"source": "b", "title": "Norvik Hand Cream 150ml", "kosten": "15,50 €"},
]


@pytest.mark.parametrize("store", [None, "entities.db"])
def test_each_variant_comes_out_and_a_source_without_prices_is_named(serve, crawl, store):
    done = crawl(serve(CREAMS), ENTITYRES_STORE=store)
    assert sorted((item["prices"], item["seen_in"]) for item in done.items) == [
        (["16.00"], ["a", "b"]),
        (["7.00"], ["a"]),
    ]
    assert done.log.count('b: no offer has a readable price. The field "kosten" looks like one') == 1


def test_a_tagged_item_stays_whole_and_names_each_variant_s_entity(serve, crawl):
    cream, other = crawl(serve(CREAMS), pipeline="EntityTagPipeline").items
    assert (cream["variants"], cream["entity_id"]) == (SIZES, cream["entity_ids"][0])
    assert cream["entity_ids"][0] != cream["entity_ids"][1] == other["entity_id"]


def test_an_item_that_the_store_refuses_comes_out_with_all_its_variants(serve, crawl):
    [cream] = crawl(serve(CREAMS[:1]), ENTITYRES_STORE="entities.db", fault="store").items
    assert (cream["variants"], cream["prices"]) == (SIZES, ["7.00", "16.00"])


OTHERS = [
    {"class": "Review", "title": "Great value", "stars": "5"},
    {"class": "Category", "name": ROWS[0]["title"], "children": "Kettles"},
    {"class": "Review", "title": "Great value", "stars": "4"},
]


def as_yielded(rows):
    return [{name: value for name, value in row.items() if name != "class"} for row in rows]


@pytest.mark.parametrize(("kind", "store"), [("dict", None), ("scrapy", "entities.db")])
def test_reviews_and_categories_come_out_as_they_went_in_whenever_they_come(serve, crawl, kind, store):
    others = [*OTHERS, *[{"class": "dict", "title": "Great value"}] * (kind != "dict")] * 2
    half = len(others) // 2
    done = crawl(serve([*others[:half], *ROWS, *others[half:]], per_page=50), item=kind, ENTITYRES_STORE=store)
    assert sorted((item for item in done.items if "offers" not in item), key=str) == sorted(as_yielded(others), key=str)
    assert [len(item["offers"]) for item in done.items if "offers" in item] == [3] * 4
    assert sum("Review" in each["classes"] for each in done.lines("later.jsonl")) == 4
    counts = [done.stats[name] for name in ("entityres/items", "entityres/passed_through", "item_scraped_count")]
    assert counts == [12, len(others), 4 + len(others)]
    assert "WARNING" not in done.log


def test_reviews_and_categories_are_not_collected(serve, crawl, entityres):
    done = crawl(serve([*OTHERS, *ROWS], per_page=50), pipeline="EntityCollectPipeline", ENTITYRES_STORE="s.db")
    assert len(done.items) == 15
    assert len(entityres("export", "--store", done.folder / "s.db")[1].splitlines()) == 4


def test_named_classes_are_records_and_no_others(serve, crawl):
    done = crawl(serve([*OTHERS, *ROWS]), pipeline="EntityTagPipeline", ENTITYRES_ITEM_CLASSES=["__main__.Category"])
    assert [item["name"] for item in done.items if "entity_id" in item] == [ROWS[0]["title"]]


@pytest.mark.parametrize(("pipeline", "count"), [("Addon", 4), ("EntityTagPipeline", 12)])
def test_the_add_on_enables_the_pipeline_unless_one_is(serve, crawl, pipeline, count):
    done = crawl(serve(ROWS), pipeline=pipeline, ADDONS={"scrapy_entityres.Addon": 500},
                 SPIDERMON_ENABLED=True, SPIDERMON_ADD_FIELD_COVERAGE=True)  # fmt: skip
    assert (len(done.items), len({item["entity_id"] for item in done.items})) == (count, 4)
    assert ("SPIDERMON_FIELD_COVERAGE_SKIP_NONE" in done.log) == (pipeline == "Addon")


@pytest.mark.parametrize("module", [marshal, pickle])
def test_survivors_reach_a_binary_feed(serve, crawl, module):
    done = crawl(serve(ROWS), item="scrapy", FEEDS=FEEDS | {"feed.bin": {"format": module.__name__}})
    with (done.folder / "feed.bin").open("rb") as file:
        assert [module.load(file)["offers"] for _ in done.items] == [item["offers"] for item in done.items]
    assert len(done.items) == 4


def test_a_tag_s_source_id_leads_to_the_final_entity(serve, crawl, entityres):
    done = crawl(
        serve([ROWS[0] | {"source_id": "own"}, *ROWS[1:]]), pipeline="EntityTagPipeline", ENTITYRES_STORE="s.db"
    )
    members = json_lines(entityres("export", "--members", "--store", done.folder / "s.db")[1])
    entity = {row["source_id"]: row["entity_id"] for row in members}
    joined = {(item["id"], entity[item.get("entity_source_id") or item["source_id"]]) for item in done.items}
    assert len(joined) == len({entity for _, entity in joined}) == 4
    assert [item["source_id"] for item in done.items if "entity_source_id" in item] == ["own"]


def test_two_spiders_in_one_process_without_a_store_are_warned(serve, crawl):
    assert crawl(serve(ROWS), twice=True).log.count("each matches only its own items") == 1
