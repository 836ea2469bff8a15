"""A resolve learns from the barcodes, pins and answers that it has, and only where that helps."""

import random

import pytest
from offers import entity_ids, groups
from shops import alike_pairs, f1, grocers, product_of, with_barcodes, write_decisions

from scrapy_entityres import resolve

ROWS = grocers()
CODED = with_barcodes(ROWS)


@pytest.fixture(scope="module")
def unlearned():
    return resolve(ROWS)


def test_barcodes_teach_how_to_match_the_offers_that_have_none():
    assert f1(CODED, resolve(CODED)) > f1(CODED, resolve(CODED, learn=False)) + 0.1


def test_a_shop_without_barcodes_gains_from_the_others():
    rows = with_barcodes(ROWS, 0.9, "ab")
    assert f1(rows, resolve(rows)) > f1(rows, resolve(rows, learn=False)) + 0.05


def test_pins_teach_too():
    rows = [row | {"url": f"https://{row['source']}.example/p/{row['id']}"} for row in ROWS]
    pages = {}
    for row in rows:
        pages.setdefault(product_of(row["id"]), []).append(row["url"])
    for row in rows[::2]:
        if row["source"] == "a":
            row["competitor_urls"] = [url for url in pages[product_of(row["id"])] if url != row["url"]]
    assert f1(rows, resolve(rows, reference="a")) > f1(rows, resolve(rows, reference="a", learn=False)) + 0.03


def test_what_is_learned_does_not_depend_on_the_order_of_the_input():
    assert groups(resolve(random.Random(0).sample(CODED, len(CODED)))) == groups(resolve(CODED))


@pytest.mark.parametrize(
    "rows",
    [
        with_barcodes(ROWS, 0.04),
        with_barcodes(ROWS, code=lambda name: name),
        with_barcodes(ROWS, 1, "a"),
        with_barcodes(ROWS, code=lambda name: str(random.Random(name).randrange(2000))),
    ],
    ids=["a few", "each shop's own numbers", "in one shop", "random"],
)
def test_barcodes_that_teach_nothing_change_nothing(rows):
    assert groups(resolve(rows)) == groups(resolve(rows, learn=False))


def test_one_shop_s_own_barcodes_do_not_teach_that_it_never_matches():
    rows = with_barcodes(ROWS, code=lambda name: name if name.endswith("c") else product_of(name))
    assert f1(rows, resolve(rows)) > f1(rows, resolve(rows, learn=False)) + 0.05


def test_a_tenth_of_wrong_barcodes_leaves_most_of_the_gain():
    rows = with_barcodes(ROWS, code=lambda name: name if random.Random(name).random() < 0.1 else product_of(name))
    assert f1(rows, resolve(rows)) > f1(rows, resolve(rows, learn=False)) + 0.08


def test_answers_that_only_mend_errors_do_not_turn_the_scorer_round(unlearned, tmp_path):
    found = entity_ids(unlearned)
    errors = [(a, b) for a, b in alike_pairs(ROWS) if (found[a] == found[b]) != (product_of(a) == product_of(b))]
    wrong = [(a, b, False) for a, b in errors if found[a] == found[b]][:40]
    missed = [(a, b, True) for a, b in errors if found[a] != found[b]][:40]
    assert min(len(wrong), len(missed)) == 40
    path = write_decisions(tmp_path, wrong + missed)
    assert f1(ROWS, resolve(ROWS, decisions=path)) >= f1(ROWS, resolve(ROWS, decisions=path, learn=False))


@pytest.mark.parametrize("seed", range(3))
def test_random_answers_teach_nothing(seed, tmp_path):
    rng, names = random.Random(seed), {f"{row['source']}:{row['id']}" for row in ROWS}
    pairs = [(f"a:{n}-a", f"b:{n}-b") for n in range(400)]
    path = write_decisions(tmp_path, [(a, b, rng.random() < 0.5) for a, b in pairs if {a, b} <= names])
    assert groups(resolve(ROWS, decisions=path)) == groups(resolve(ROWS, decisions=path, learn=False))


def test_no_label_overrules_a_firm_conflict():
    sized = [row | {"title": f"{row['title']} {250 if row['source'] == 'a' else 500} g"} for row in CODED]
    coded = {f"{row['source']}:{row['id']}" for row in sized if "gtin" in row}
    across = [each["source_ids"] for each in resolve(sized) if "a" in each["seen_in"] and len(each["seen_in"]) > 1]
    assert len(across) > 100
    assert all(name in coded for names in across for name in names if name.startswith("a:"))
