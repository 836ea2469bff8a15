"""A store keeps an item's large values once, however many variants it has."""

import sqlite3
import tracemalloc
from contextlib import closing

import pytest
from offers import json_lines

from scrapy_entityres import resolve


def item(variants, source="a", price=10):
    return {
        "source": source,
        "title": "Acme Trail",
        "description": f"Sold by {source}. " * 300,
        "images": [f"https://cdn.example/{source}/{number}.jpg" for number in range(variants)],
        "variants": [{"sku": f"s{number}", "title": f"V{number}", "price": price} for number in range(variants)],
    }


def test_ten_times_the_variants_take_at_most_twelve_times_the_space_and_memory(tmp_path):
    def needs(variants):
        store = tmp_path / f"{variants}.db"
        resolve([item(variants)], store=store)
        tracemalloc.start()
        resolve([item(variants, price=11)], store=store)
        resolve([item(variants)])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return store.stat().st_size, peak

    few, many = needs(100), needs(1000)
    assert many[0] <= min(12 * few[0], 1000 * 1500)
    assert many[1] <= 12 * few[1]


@pytest.mark.parametrize("kind", ["memory", "sqlite", "postgres"])
def test_every_survivor_has_the_whole_values_of_its_latest_night(kind, request, tmp_path):
    store = (
        request.getfixturevalue("postgres") if kind == "postgres" else tmp_path / "s.db" if kind == "sqlite" else None
    )
    for variants in (20, 20, 21):
        survivors = resolve([sent := item(variants)], store=store)
        assert len(survivors) == variants
        assert all((each["images"], each["description"]) == (sent["images"], sent["description"]) for each in survivors)
        assert not any(name.startswith("$") for name in survivors[0])


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_forgetting_a_source_removes_its_values_and_a_copy_has_the_others(kind, request, entityres):
    store = request.getfixturevalue("postgres") if kind == "postgres" else "s.db"
    resolve([item(20, "a"), item(20, "b") | {"title": "Lumo Scarf"}], store=store)
    assert entityres("forget", "--source", "a", "--yes", "--store", store)[0] == 0
    assert entityres("copy", "--store", store, "copy.db")[0] == 0
    with closing(sqlite3.connect("copy.db")) as copy:
        assert "Sold by a" not in "".join(copy.iterdump())
    exported = json_lines(entityres("export", "--store", "copy.db")[1])
    assert [each["description"] for each in exported] == [item(1, "b")["description"]] * 20


def test_an_item_s_own_field_of_that_name_changes_no_value(tmp_path):
    [survivor] = resolve([{"title": "Acme Trail", "$shared": {"title": "0" * 32}}], store=tmp_path / "s.db")
    assert survivor["title"] == "Acme Trail"
