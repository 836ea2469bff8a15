"""A shop's own fields stay with its offer, in survivors and in reports."""

import pytest
from offers import json_lines, night, offers, priced, write_lines

from scrapy_entityres import resolve

OWN = {"promo": "3 for 2", "discount_percent": 30, "couponCode": "X1", "stock_note": "few", "Lieferzeit": "2 Tage"}


def two_shops(a, b, **settings):
    rows = offers(a={"title": "Hollin Tea", "price": 3} | a, b={"title": "Hollin Tea", "price": 4} | b)
    [survivor] = resolve(rows, sources={"b": {"trust": 1}}, **settings)
    return survivor


@pytest.mark.parametrize("theirs", [dict.fromkeys(OWN), {}])
def test_one_shop_s_deal_does_not_land_on_another_s_row(theirs):
    survivor = two_shops(OWN | {"origin": "Assam"}, theirs)
    assert (survivor["source"], survivor["origin"]) == ("b", "Assam")
    assert [survivor[name] for name in OWN] == [None] * len(OWN)


def test_a_field_with_a_rule_of_its_own_is_chosen_by_it_and_does_not_pick_the_offer():
    survivor = two_shops(OWN, {}, survivorship={"promo": ["longest"]})
    assert (survivor["source"], survivor["promo"], survivor["discount_percent"]) == ("b", "3 for 2", None)


def test_my_catalogue_keeps_its_own_fields_but_not_its_deal():
    survivor = two_shops({"promo": "3 for 2", "stock_location": "A4", "cost_price": 1}, {}, reference="a")
    assert [survivor[name] for name in ("source", "promo", "stock_location", "cost_price")] == ["b", None, "A4", 1]


def test_offer_fields_go_with_their_offers():
    survivor = two_shops({"rating": 4.5, "seller_info": {"score": 9}}, {}, offer_fields="rating,seller_info.score")
    assert (survivor["source"], survivor["rating"]) == ("b", None)
    assert [offer["fields"] for offer in survivor["offers"]] == [
        {"rating": 4.5, "seller_info.score": 9},
        {"rating": None, "seller_info.score": None},
    ]


def test_a_variant_s_own_value_beats_its_parent_s():
    variants = [{"sku": "R", "title": "Red", "price": 1, "rating": 3}, {"sku": "B", "title": "Blue", "price": 2}]
    survivors = resolve([{"title": "Acme Trail", "rating": 5, "variants": variants}], offer_fields=["rating"])
    assert {each["offers"][0]["id"]: each["offers"][0]["fields"]["rating"] for each in survivors} == {"R": 3, "B": 5}


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_an_export_gives_them_back(entityres, tmp_path, ending):
    rows = offers(a={"title": "Hollin Tea", "price": 3, "rating": 4.5}, b={"title": "Hollin Tea", "price": 4})
    write_lines(tmp_path / "in.jsonl", rows)
    setting = "-s", "ENTITYRES_OFFER_FIELDS=rating"
    assert entityres("resolve", "in.jsonl", "-o", f"out.{ending}", *setting)[0] == 0
    [survivor] = json_lines(entityres("resolve", f"out.{ending}", *setting)[1])
    assert [offer["fields"] for offer in survivor["offers"]] == [{"rating": 4.5}, {"rating": None}]


def test_the_reports_show_them_and_a_store_remembers_their_names(report):
    night(1, priced("Hollin Tea", a={"price": 4, "rating": 4.5}), offer_fields=["rating"])
    night(1, priced("Hollin Tea", me=2), reference="me")
    night(2, priced("Hollin Tea", a={"price": 3, "rating": 4.0}))
    assert {row["source"]: row["rating"] for row in report("matrix", "--long")} == {"a": 4.0, "me": None}
    assert [row["rating"] for row in report("history", "a:Hollin Tea")] == [4.5, 4.0]
    assert [row["rating"] for row in report("changes", "--columns", "rating")] == [4.0]


def test_a_name_that_my_catalogue_has_still_means_my_field(report):
    mine = {"price": 2, "sku": "T1", "branch": "north", "gap": "wide", "rating": 1}
    night(1, priced("Hollin Tea", me=mine, a={"price": 4, "rating": 5}), reference="me", offer_fields=["rating"])
    night(2, priced("Hollin Tea", a={"price": 3, "rating": 5}))
    [row] = report("changes", "--columns", "sku,gap,rating", "--where", "branch=north")
    assert list(row)[:5] == ["change", "title", "sku", "gap", "rating"]
    assert [row[name] for name in ("gap", "gap (offer)", "rating", "rating (offer)")] == ["wide", "-1.00", 1, 5]
