"""A run says how right its matches by title are, as far as its barcodes and pins can tell."""

import pytest
from offers import invented, write_lines
from shops import grocers, measured, with_barcodes

from scrapy_entityres import resolve

CODED = with_barcodes(grocers(), shops="abc")


@pytest.mark.parametrize("learn", [True, False])
def test_the_reported_quality_is_near_the_true_one(learn, report):
    precision, recall, _ = measured(CODED, resolve(CODED, store="s.db", learn=learn))
    overall, *by_source = report("quality")
    assert [row["source"] for row in (overall, *by_source)] == [None, "a", "b", "c"]
    assert overall["precision"] == pytest.approx(precision, abs=0.05)
    assert overall["recall"] == pytest.approx(recall, abs=0.05)
    for row in (overall, *by_source):
        assert 0 < row["labels"] <= overall["labels"]
        assert row["precision_low"] <= row["precision"] <= row["precision_high"]
        assert row["recall_low"] <= row["recall"] <= row["recall_high"]


def test_the_summary_gives_it_also_on_a_night_of_few_changes(entityres, report, tmp_path):
    for rows in (CODED[3:], CODED[:3]):
        said = entityres("resolve", write_lines(tmp_path / "in.jsonl", rows), "--store", "s.db")[2]
        overall = report("quality")[0]
        assert (
            f"By {overall['labels']:,} pairs with barcodes or pins, matches by title are {overall['precision']:.0%}"
            in said
        )


def test_without_labels_it_says_so_and_what_to_do(entityres, report):
    resolve(with_barcodes(invented(3), 1, ["shop0", "shop1"]), store="s.db")
    rows = report("quality")
    assert [(row["labels"], row["precision"], row["recall_low"]) for row in rows] == [
        (n, None, None) for n in (3, 3, 3, 0)
    ]
    assert "Scrape a `gtin`" in entityres("quality", "--store", "s.db")[2]


def test_pins_measure_the_shops_that_they_name(report):
    rows = [row | {"url": f"https://{row['source']}.example/p/{row['id']}"} for row in invented(60)]
    for row in rows:
        if row["source"] == "shop0":
            row["competitor_urls"] = [f"https://shop1.example/p/{row['id']}"]
        elif row["source"] == "shop1" and int(row["id"]) < 15:
            row["title"] = f"Article number {int(row['id']) + 70000}"
    resolve(rows, store="s.db", reference="shop0")
    found = {row["source"]: (row["labels"], row["precision"], row["recall"]) for row in report("quality")}
    assert found == {None: (60, 1, 0.75), "shop0": (60, 1, 0.75), "shop1": (60, 1, 0.75), "shop2": (0, None, None)}


def test_a_store_of_an_earlier_release_is_measured_when_asked(refitted_store, report):
    overall, *by_source = report("quality")
    assert (overall["source"], overall["precision"]) == (None, None)
    assert by_source
