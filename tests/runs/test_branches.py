"""Each branch of a shop has its own offer and history."""

import gzip
import json
from pathlib import Path

import pytest
from offers import entity_ids, night, priced

from scrapy_entityres import resolve

RELEASED = Path(__file__).parents[1] / "released" / "format-2-branches"
NAMES = [{"sku": "T1"}, {"id": "7"}, {"url": "https://a.example/tea"}, {}, {"sku": "T1", "seller": "Max"}]


def at_branches(name, **prices):
    return [
        {"source": "a", "title": "Hollin Tea", "store_id": key, "price": each} | name for key, each in prices.items()
    ]


def changes(report):
    return [(row["change"], row["branch"], row["old_price"], row["new_price"]) for row in report("changes")]


@pytest.mark.parametrize("name", NAMES, ids=str)
def test_the_dearer_branch_s_drop_is_reported(report, name):
    first = night(1, at_branches(name, leeds="£3", york="£4") + priced("Hollin Tea", me="£2"), reference="me")
    second = night(2, at_branches(name, york="£3.50", leeds="£3"), complete=True)
    assert len(first) == 1
    assert entity_ids(second) == entity_ids(first)
    assert changes(report) == [("drop", "york", "4.00", "3.50")]
    history = [(row["branch"], row["price"]) for row in report("history") if row["source"] == "a"]
    assert sorted(history) == [("leeds", "3.00"), ("york", "3.50"), ("york", "4.00")]


@pytest.mark.parametrize("name", NAMES, ids=str)
def test_another_branch_on_the_next_night_is_no_change_of_price(report, name):
    night(1, at_branches(name, leeds="£3"))
    night(2, at_branches(name, york="£4"))
    assert changes(report) == [("new", "york", None, "4.00")]
    night(3, at_branches(name, leeds="£3", york="£4"))
    assert changes(report) == []


def test_a_spider_that_starts_to_give_the_branch_keeps_its_record(report):
    [before] = night(1, [{"source": "a", "title": "Hollin Tea", "sku": "T1", "price": "£4"}])
    [after] = night(2, at_branches({"sku": "T1"}, leeds="£3", york="£4"))
    assert set(before["source_ids"]) < set(after["source_ids"])
    assert changes(report) == [("new", "leeds", None, "3.00")]


def test_the_matrix_names_the_cheapest_branch(report):
    night(1, at_branches({"sku": "T1"}, leeds="£3", york="£4") + priced("Hollin Tea", me="£3.50"), reference="me")
    [row] = report("matrix")
    assert [row[name] for name in ("a", "cheapest_branch", "my_rank")] == ["3.00", "leeds", 2]


def test_my_own_branches_are_one_product(report):
    night(1, at_branches({"sku": "T1"}, leeds="£3", york="£4") + priced("Hollin Tea", b="£2.50"), reference="a")
    [row] = report("matrix")
    assert (row["sku"], row["my_gap"]) == ("T1", "0.50")


def test_a_wine_s_region_is_no_branch():
    [wine] = resolve([{"title": "Tavero Reserva", "price": 9, "region": "Rioja", "vintage": 2019}])
    assert wine["offers"][0]["branch"] is None


def test_a_store_of_the_second_release_keeps_its_names_and_reports_no_false_change(report, tmp_path):
    (tmp_path / "s.db").write_bytes(gzip.decompress(RELEASED.with_suffix(".sqlite.gz").read_bytes()))
    released = json.loads(RELEASED.with_suffix(".json").read_text("utf-8"))
    items = released["items"]
    night(3, items, complete=True)
    # Two products were hidden in the records of others, and now have rows of their own.
    assert changes(report) == [("new", None, None, "7.00"), ("new", None, None, "24.00")]
    night(4, items, complete=True)
    assert changes(report) == []
    listed = {f"{row['source']}:{row['id']}" for row in report("matrix", "--long") if row["status"] == "fresh"}
    assert listed >= set(released["names"])
    history = {(row["source"], row["id"], row["price"]) for row in report("history") if row["since"] < "2026-03-03"}
    assert history >= {(row["source"], row["id"], row["price"]) for row in released["history"] if row["price"]}
    night(5, [item | {"price": "£3.50"} if item.get("price") == "£4.00" else item for item in items], complete=True)
    assert changes(report) == [("drop", "york", "4.00", "3.50")] * 3
