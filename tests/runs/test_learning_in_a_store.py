"""A store keeps what it has learned, uses it on later nights, and holds its standing matches."""

import random

import pytest
from labelled import read_set
from learning import nights
from offers import entity_ids, groups, offers
from shops import alike_pairs, f1, grocers, product_of, with_barcodes, write_decisions

from scrapy_entityres import resolve

ROWS = grocers()
CODED = with_barcodes(ROWS)


def test_answers_are_used_on_pairs_that_were_not_asked_and_rollback_takes_that_back(report, entityres, tmp_path):
    resolve(ROWS, store="s.db")
    pairs = alike_pairs(ROWS[:400])
    write_decisions(tmp_path, [(a, b, product_of(a) == product_of(b)) for a, b in pairs])
    report("decisions", "--import", "decisions.csv")
    asked = {name for pair in pairs for name in pair}
    answered = report("export")
    assert "labelled pairs taught" in entityres("resolve", "--store", "s.db")[2]
    taught = report("export")
    assert f1(ROWS, taught) > f1(ROWS, answered) + 0.05

    apart = entity_ids(answered)
    gained = [
        each["source_ids"] for each in taught if len(each["source_ids"]) == 2 and asked.isdisjoint(each["source_ids"])
    ]
    said = [entityres("explain", "--store", "s.db", a, b)[1] for a, b in gained if apart[a] != apart[b]]
    assert sum("Learning tipped this pair to a match" in each for each in said) > len(said) / 2

    report("rollback", 1)
    assert f1(ROWS, report("export")) == pytest.approx(f1(ROWS, answered), abs=0.01)
    report("resolve")
    assert f1(ROWS, report("export")) == pytest.approx(f1(ROWS, answered), abs=0.01)
    assert "is kept" in entityres("calibrate", "--store", "s.db", "--refit")[1]
    assert f1(ROWS, report("export")) == pytest.approx(f1(ROWS, taught), abs=0.01)


def test_the_queue_also_asks_about_low_scores_for_what_they_teach(report):
    resolve(ROWS, store="s.db")

    def low_scores(*more):
        return sum(float(row["score"]) < 0.75 for row in report("review", "--format", "jsonl", "--limit", 90, *more))

    assert low_scores() >= low_scores("-s", "learn=false") + 3


def test_a_few_new_offers_are_scored_with_what_was_learned(entityres, tmp_path):
    late = [row for row in CODED if row["source"] == "b" and "gtin" not in row and "v" not in row["id"]][:20]
    early = [row for row in CODED if row not in late]

    def matched(store, **settings):
        resolve(early, store=store, **settings)
        return sum(len(each["seen_in"]) > 1 for each in resolve(late, store=store, **settings))

    assert matched("s.db") >= matched("plain.db", learn=False) + 2


def test_barcodes_that_come_later_are_learned_from(report):
    resolve(ROWS, store="s.db")
    resolve(CODED, store="s.db")
    assert groups(report("export")) == groups(resolve(CODED))


def test_a_new_shop_of_three_offers_moves_no_standing_match_and_full_forgets_them(report):
    rows = random.Random(0).sample(ROWS, len(ROWS))
    new = [row | {"source": "d", "title": f"Lone Offer {n}", "id": f"x{n}-d"} for n, row in enumerate(rows[:3])]
    resolve(rows[20:], store="s.db")
    resolve(rows[:20], store="s.db")
    standing = set(map(tuple, groups(report("export"))))
    resolve(new, store="s.db")
    assert len(standing - set(map(tuple, groups(report("export"))))) <= 4
    assert groups(report("resolve", "--full")) == groups(resolve(rows + new))


@pytest.mark.slow
def test_twelve_nights_hold_still_and_keep_up_with_a_fresh_resolve(data):
    found = nights(read_set(data / "abt_buy"), {})
    assert found["Most changed in a night"] <= 0.01
    assert found["Store"] >= found["Fresh"] - 0.015


def confidences(survivor):
    return {offer["source"]: offer["confidence"] for offer in survivor["offers"]}


RIVALS = offers(a="Morvan Nettle Shampoo Daily Care", b="Morvan Nettle Shampoo Daily Care")
MINE = offers(me="Morvan Nettle Shampoo Daily Care Fresh")


@pytest.mark.parametrize("size", [0, 100], ids=["matched afresh", "incremental"])
def test_with_a_reference_the_confidence_is_that_of_the_link_to_my_product(size, report):
    others = [row | {"source": "me"} if row["source"] == "c" else row for row in grocers(size + 1)]
    resolve(RIVALS + others, store="s.db", reference="me")
    [survivor] = resolve(MINE, store="s.db")
    found = confidences(survivor)
    assert found["me"] == 1 > found["a"] == found["b"] >= 0.5

    report("decide", "same", "a:1", "b:1")
    assert found in map(confidences, report("export"))
    report("decide", "same", "a:1", "me:1")
    assert dict.fromkeys(found, 1) in map(confidences, report("export"))
