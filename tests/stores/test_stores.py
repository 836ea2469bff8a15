"""Every store keeps one contract within a run, and SQLite and PostgreSQL keep another from run to run."""

import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest
from offers import groups, invented, offers

from scrapy_entityres import EntityResError, resolve
from scrapy_entityres.config import Config
from scrapy_entityres.runs.intake.loading import load as load_items
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.resolving import store_resolver, working_set
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.survivors import entities, survivor_maker

# The memory store lives for one run, so it takes only the tests that load once.
every_store = pytest.mark.parametrize("address", ["memory", "sqlite", "postgres"], indirect=True)


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, tmp_path):
    if request.param == "memory":
        return None
    return request.getfixturevalue("postgres") if request.param == "postgres" else str(tmp_path / "entities.db")


@pytest.fixture
def load(address):
    """Resolve records into one store, call after call."""
    return lambda records, **settings: resolve(records, store=address, **settings)


def everything(address):
    with Run(Config(store=address)) as opened:
        survivors = map(survivor_maker(opened).make, entities(opened.store, opened.store.entity_ids()))
        return [each.fields for each in survivors], opened.store.as_database().aliases()


@every_store
def test_one_run_gives_each_product_with_every_price(load):
    rows = invented(20)
    assert sorted((each["source_ids"], set(each["prices"])) for each in load(rows)) == sorted(
        ([f"{row['source']}:{row['id']}" for row in same], {row["price"].replace("€", "EUR") for row in same})
        for same in (rows[start : start + 3] for start in range(0, 60, 3))
    )


@every_store
def test_within_one_run_a_record_keeps_the_prices_of_its_latest_day(load):
    seen = [("£5", "2026-03-05"), ("£3", "2026-03-03"), ("£6", "2026-03-05"), ("£5", "2026-03-05")]
    [survivor] = load([{"source": "a", "id": 1, "title": "Whisk", "price": p, "seen_at": day} for p, day in seen])
    assert (survivor["source_ids"], survivor["prices"]) == (["a:1"], ["5.00 GBP", "6.00 GBP"])


@every_store
def test_items_on_one_listing_page_are_separate_records(load):
    survivors = load([{"url": "https://a.example/all", "title": title} for title in ("Whisk", "Kettle")])
    assert sorted((each["title"], len(each["source_ids"])) for each in survivors) == [("Kettle", 1), ("Whisk", 1)]


def test_without_a_store_a_run_remembers_nothing():
    resolve(offers(a="Whisk"))
    assert groups(resolve(offers(b="Whisk"))) == [["b:1"]]


def test_a_later_source_joins_an_entity_that_keeps_its_id(load):
    [first] = load(offers(m="Tonvik QH-700X Headphones"))
    [second] = load(offers(a="Headphones Tonvik QH700X"))
    assert (second["entity_id"], second["seen_in"]) == (first["entity_id"], ["a", "m"])


def test_loading_twice_equals_loading_once(load):
    records = [
        {name: row[name] for name in ("source", "title", "price")} | {"seen_at": "2026-03-01"} for row in invented(20)
    ]
    once = load(records)
    assert len(once) == 20
    assert once == load(records) == resolve(records)


def test_only_the_latest_crawl_gives_prices(load):
    load(offers(a={"title": "Whisk", "price": "£5"}, b={"title": "Whisk", "price": "£7"}))
    [survivor] = load(offers(a={"title": "Whisk", "price": "£6"}))
    assert (survivor["prices"], survivor["price"]) == (["6.00 GBP", "7.00 GBP"], "£6")


def test_an_old_feed_does_not_replace_newer_prices(load):
    def night(day, price):
        return offers(a={"title": "Whisk", "price": price, "seen_at": f"2026-03-0{day}"})

    assert load(night(5, "£5") + night(3, "£3"))[0]["prices"] == ["5.00 GBP"]
    assert load(night(4, "£4"))[0]["prices"] == ["5.00 GBP"]


def test_writers_with_one_name_are_one_crawl(load):
    load(offers(a={"title": "Whisk", "price": "£5"}), run="monday")
    assert load(offers(a={"title": "Whisk", "price": "£6"}), run="monday")[0]["prices"] == ["5.00 GBP", "6.00 GBP"]


def test_a_renamed_offer_is_the_same_record(load):
    [first] = load([{"source": "a", "sku": "K1", "title": "Whisk"}])
    [second] = load([{"source": "a", "sku": "K1", "title": "Norvik Balloon Beater"}])
    assert (second["entity_id"], second["source_ids"], second["title"]) == (
        first["entity_id"],
        ["a:K1"],
        "Norvik Balloon Beater",
    )


def test_an_item_keeps_its_name_when_it_is_alone_on_a_listing_page(load):
    page = [{"url": "https://a.example/all", "title": title} for title in ("Whisk", "Kettle")]
    assert groups(load(page[:1])) != groups(first := load(page))
    assert groups(load(page[1:])) == groups(each for each in first if each["title"] == "Kettle")


def test_when_entities_merge_the_retired_id_is_an_alias(load, address):
    before = {each["entity_id"] for each in load(offers(a="Kettle", b="Wasserkocher"))}
    code = {"gtin": "4018735629041"}
    [survivor] = load(offers(a={"title": "Kettle"} | code, b={"title": "Wasserkocher"} | code))
    assert everything(address)[1] == dict.fromkeys(before - {survivor["entity_id"]}, survivor["entity_id"])


def test_a_changed_setting_matches_everything_afresh(load):
    assert len(load(offers(a="Sonaro Pulse Speaker Red", b="Sonaro Pulse Speaker Blue"))) == 2
    assert len(load([], ignore_variants=["colour"])) == 1


def test_a_source_s_options_outlast_the_run_that_gave_them(load):
    load(offers(a={"title": "Whisk", "price": "$5"}), sources={"a": {"currency": "CAD"}})
    assert load(offers(b="Whisk"))[0]["prices"] == ["5.00 CAD"]


def test_a_few_changes_are_matched_among_their_neighbours_alone(load, address, monkeypatch, incremental):
    records = invented(300)
    load(records[:-40:3] + records[1::3] + records[2::3])
    moved = records[0] | {"title": records[3]["title"]}
    from_scratch = resolve([moved, *records[1:]])
    monkeypatch.setattr(store_resolver.StoreResolver, "_resolve_fully", lambda *_, **__: pytest.fail("a full resolve"))
    touched = load([*records[-39::3], moved, records[30] | {"price": "1.00 €"}])
    assert len(touched) == 13 + 2 + 1
    assert groups(everything(address)[0]) == groups(from_scratch)


def test_a_rename_leaves_the_other_entities_alone_and_the_rest_of_a_killed_crawl_does_not(tmp_path):
    def matched(store, rows, outcome):
        with Run(Config(store=str(tmp_path / store))) as opened:
            load_items(opened, enumerate(rows), "input", str, print, print)
            opened.end_input(outcome)
            return resolve_pending(opened).counts.records

    rows = invented(100)
    for outcome in ("finished", "failed"):
        matched(outcome, rows[1:], outcome)
    assert matched("finished", rows, "finished") < 30
    assert matched("failed", rows, "finished") == 300


def test_a_part_that_splits_off_again_gets_its_own_id_back(load, address):
    apart, code = offers(a="Kettle", b="Wasserkocher"), {"gtin": "4018735629041"}
    before = {each["entity_id"]: each["seen_in"] for each in load(apart)}
    assert len(load([each | code for each in apart])) == 1
    assert {each["entity_id"]: each["seen_in"] for each in load(apart)} == before
    assert everything(address)[1] == {}


def test_a_price_change_causes_no_matching(load, monkeypatch):
    load(invented(10))
    monkeypatch.delattr(working_set, "resolve_listings")
    assert {price for each in load([row | {"price": "£1"} for row in invented(10)]) for price in each["prices"]} == {
        "1.00 GBP"
    }


@every_store
def test_odd_values_and_long_names_are_kept(load, address):
    odd = {"title": "Whisk \0 \ud83d", "tags": {"a"}, "raw": b"\xff", "cost": Decimal("1.50"), "day": date(2026, 3, 1)}
    url = "https://a.example/" + "".join(map(str, range(3000)))
    first = [odd | {"url": url, "rating": float("nan"), 7: {(1, 2): 3}, "inner": {"list": [None, 10**30]}}]
    second = offers(b=odd["title"])
    # A store that lasts gets two runs, so that the values have to be read back from it.
    for records in (first, second) if address else (first + second,):
        [survivor] = load(records, survivorship={"*": "most_complete"})
    assert {name: survivor[name] for name in odd} == odd
    assert (survivor["inner"], survivor["source_ids"]) == ({"list": [None, 10**30]}, [f"a.example:{url[8:]}", "b:1"])


@every_store
def test_a_file_of_decisions_holds(load, tmp_path):
    (tmp_path / "d.csv").write_text("a,b,verdict\na:1,b:1,different\nb:1,c:1,same\n")
    records = offers(a="Norvik Whisk", b="Norvik Whisk", c="Kettle")
    assert groups(load(records, decisions=tmp_path / "d.csv")) == [["a:1"], ["b:1", "c:1"]]


def test_a_store_keeps_one_profile(load):
    load(offers(a="Whisk"))
    with pytest.raises(EntityResError, match='"product" profile, not "text"'):
        load(["whisk"], profile="text")


def test_an_unchanged_offer_adds_no_observation(tmp_path):
    for price in ("£5", "£5", "£6", "£6", "£5"):
        resolve(offers(a={"title": "Whisk", "price": price}), store=tmp_path / "entities.db")
    with closing(sqlite3.connect(tmp_path / "entities.db")) as db:
        assert db.execute("SELECT first_run, last_run FROM observations").fetchall() == [(1, 2), (3, 4), (5, 5)]


def test_odd_and_very_long_names_are_stored(load):
    long = "".join(f"{n * n:x}" for n in range(4000))
    item = {"source": "a", "id": long, "title": "Whisk", long: 1, f"{long}\0": 2, "\ud800": {long: "\0"}}
    for price in (5, 6):
        [survivor] = load([item | {"price": price}])
        assert {name: survivor[name] for name in item} == item and survivor["price"] == price
