import json
from datetime import date
from decimal import Decimal

import pytest
from offers import offers

from scrapy_entityres import resolve

EAN = "4018735629041"
RECORDS = offers(
    a={"title": "Kettle", "ean": EAN, "price": "£30", "url": "https://a.example/1", "tags": ["steel"], "maker": "",
       "seen_at": "2026-03-03"},
    b={"title": "Brenna Kettle, 1.7 litres", "ean": EAN, "price": "29,00 €", "url": "https://b.example/1",
       "tags": ["steel", "kitchen"], "maker": "Brenna", "stars": 4, "seen_at": "2026-03-01"},
    c={"title": "Brenna Kettle", "ean": EAN, "price": "$9", "maker": "BRENNA", "seen_at": "2026-03-02"},
    d={"title": "Brenna Kettle", "ean": EAN, "price": "£4", "seen_at": "2026-03-01"},
)  # fmt: skip


def survivor(**settings):
    [only] = resolve(RECORDS, **settings)
    return only


@pytest.mark.parametrize(
    ("rules", "title"),
    [
        (["longest"], "Brenna Kettle, 1.7 litres"),
        (["newest"], "Kettle"),
        (["most_complete"], "Brenna Kettle, 1.7 litres"),
        (["most_frequent"], "Brenna Kettle"),
        (["first_non_empty"], "Kettle"),
        (["most_trusted", "longest"], "Brenna Kettle"),
        (["most_trusted", "newest"], "Kettle"),
        ([min], "Brenna Kettle"),
        (["most_trusted", " / ".join], "Kettle / Brenna Kettle"),
        (["builtins.max"], "Kettle"),
    ],
)
def test_each_rule_breaks_the_ties_of_the_one_before(rules, title):
    trust = {"a": {"trust": 1}, "c": {"trust": 1}}
    assert survivor(survivorship={"title": rules}, sources=trust)["title"] == title


@pytest.mark.parametrize(
    ("rule", "title"),
    [("newest_crawl", "Kettle"), ("newest", "Jug"), ("first_non_empty", "Pot"), ("builtins.max", "Pot")],
)
def test_a_rule_overrides_the_default(rule, title):
    rows = offers(
        a={"title": "Pot", "ean": EAN, "seen_at": "2026-03-01T10:00"},
        b={"title": "Kettle", "ean": EAN, "seen_at": "2026-03-02T10:00"},
        c={"title": "Jug", "ean": EAN, "seen_at": "2026-03-02T11:00"},
    )
    [only] = resolve(rows, survivorship={"title": [rule]}, sources={"b": {"trust": 1}})
    assert only["title"] == title


def test_a_union_keeps_each_value_once():
    assert survivor(survivorship={"tags": "union"})["tags"] == ["steel", "kitchen"]


def test_a_gap_in_the_best_record_is_filled_from_the_next():
    assert (survivor()["title"], survivor()["maker"], survivor()["stars"]) == ("Kettle", "BRENNA", 4)


@pytest.mark.parametrize(
    ("settings", "offer"),
    [
        ({}, ("£30", "https://a.example/1")),
        ({"survivorship": {"*": ["most_complete"]}}, ("29,00 €", "https://b.example/1")),
        ({"survivorship": {"*": ["most_trusted"]}, "sources": {"c": {"trust": 1}}}, ("$9", None)),
        ({"survivorship": {"price": ["longest"]}}, ("29,00 €", "https://b.example/1")),
    ],
)
def test_the_price_and_the_url_come_from_one_offer(settings, offer):
    assert (survivor(**settings)["price"], survivor(**settings)["url"]) == offer


def test_the_added_fields():
    added = survivor()
    assert added["seen_in"] == ["a", "b", "c", "d"]
    assert added["source_ids"] == ["a:1", "b:1", "c:1", "d:1"]
    assert added["prices"] == ["9.00 $", "29.00 EUR", "4.00 GBP", "30.00 GBP"]
    assert len(added["entity_id"]) == 22
    assert json.loads(json.dumps(added["offers"]))[1] == {
        "source": "b", "id": "1", "title": "Brenna Kettle, 1.7 litres", "url": "https://b.example/1", "price": "29.00",
        "currency": "EUR", "price_kind": "exact", "price_raw": "29,00 €", "availability": None,
        "seen_at": "2026-03-01T00:00:00Z", "matched_by": "gtin", "confidence": 1.0, "seller": None,
        "regular_price": None, "member_price": None, "shipping": None, "tax_included": None, "promotion": None,
        "branch": None, "unit_price": None, "unit": None, "fields": None,
    }  # fmt: skip


def test_schema_org_offers_are_read_and_kept():
    original = [{"price": 5, "priceCurrency": "CHF", "availability": "https://schema.org/OutOfStock"}]
    [only] = resolve([{"Name": ["Garlic", "Press"], "brand": {"name": "Brenna"}, "offers": original}])
    assert (only["original_offers"], only["prices"]) == (original, ["5.00 CHF"])
    assert (only["offers"][0]["title"], only["offers"][0]["availability"]) == ("Garlic Press", "out_of_stock")


def test_fields_can_be_named_and_nested():
    [only] = resolve([{"Artikel": "Whisk", "a": {"b": "1.299"}}], fields={"title": "Artikel", "price": "a.b"},
                     sources={"input": {"currency": "eur", "decimal_mark": "."}})  # fmt: skip
    assert (only["offers"][0]["title"], only["prices"]) == ("Whisk", ["1.299 EUR"])


@pytest.mark.parametrize("store", [None, "entities.db"])
def test_values_keep_their_types(tmp_path, store):
    values = {"title": "Whisk\0\ud800", "price": Decimal("3.50"), "day": date(2026, 3, 1), "raw": b"\xff",
              "tags": {"a"}, "big": 10**30, "nested": {"$entityres": "decimal", "value": "none"}}  # fmt: skip
    [only] = resolve([values], store=store and tmp_path / store)
    assert {name: only[name] for name in values} == values


def test_an_item_that_is_changed_and_yielded_again_counts_twice():
    def reused():
        item = {"tags": []}
        for title in ("Whisk", "Kettle"):
            item["title"] = title
            item["tags"][:] = [title]
            yield item

    assert sorted(each["tags"] for each in resolve(reused())) == [["Kettle"], ["Whisk"]]
