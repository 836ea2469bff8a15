"""Sellers and variants are records of their own from night to night, and their whole prices are compared."""

import gzip
import json
from pathlib import Path

import pytest
from offers import entity_ids, night, priced

KETTLE = "Norvik Kettle K200"
ALPHA = {"price": "18.00", "priceCurrency": "GBP", "seller": {"name": "Alpha Goods"}, "shipping": "6.99"}
BETA = {"price": "21.00", "priceCurrency": "GBP", "seller": {"name": "Beta Trade"}, "shipping": "Free delivery"}
MINE = {"source": "me", "sku": "K", "title": KETTLE, "price": "£20.00", "shipping": 0}
RELEASED = Path(__file__).parents[1] / "released"


def page(*offers):
    return [{"url": "https://market.example/dp/1", "name": KETTLE, "offers": list(offers)}]


def rows(*offers):
    return [{"url": "https://market.example/dp/1", "name": KETTLE} | offer for offer in offers]


def names(survivors):
    return {offer["seller"]: offer["id"] for each in survivors for offer in each["offers"] if offer["seller"]}


@pytest.mark.parametrize("shape", [page, rows])
def test_sellers_are_named_ranked_with_shipping_and_delisted_alone(shape, report):
    first = names(night(1, [MINE, *shape(ALPHA, BETA)], reference="me", complete=True))
    assert len(set(first.values())) == 2
    assert [(row["seller"], row["shipping"]) for row in report("matrix", "--long")] == [
        ("Alpha Goods", "6.99"), (None, "0.00"), ("Beta Trade", "0.00")
    ]  # fmt: skip
    [plain], [shipped] = report("matrix"), report("matrix", "--with-shipping")
    assert [plain[key] for key in ("cheapest", "cheapest_seller", "my_rank")] == ["18.00", "Alpha Goods", 2]
    assert [shipped[key] for key in ("cheapest", "cheapest_at", "my_rank", "notes")] == ["20.00", "me", 1, None]

    assert names(night(2, shape(BETA | {"price": "19.00"}), complete=True)) == first
    changes = [(row["change"], row["seller"]) for row in report("changes")]
    assert changes == [("undercut", "Beta Trade"), ("drop", "Beta Trade"), ("delisted", "Alpha Goods")]
    history = report("history", f"market.example:{first['Beta Trade']}")
    assert [(row["seller"], row["price"]) for row in history] == [("Beta Trade", "21.00"), ("Beta Trade", "19.00")]


@pytest.mark.parametrize("shape", [page, rows])
def test_a_page_that_shows_another_seller_has_no_price_change(shape, report):
    for day, offer in enumerate((ALPHA, BETA), 1):
        night(day, shape(offer), complete=True)
    assert [(row["change"], row["seller"]) for row in report("changes")] == [
        ("new", "Beta Trade"), ("delisted", "Alpha Goods")
    ]  # fmt: skip


@pytest.mark.parametrize("own", [("sku", "J-S", "J-L"), ("name", "Small", "Large"), ("url", "?v=1", "?v=2")])
@pytest.mark.parametrize("holder", ["offers", "variants"])
def test_a_variant_keeps_its_name_on_a_night_when_it_comes_alone(holder, own, report):
    small, large = ({own[0]: value, "price": price} for value, price in zip(own[1:], (6, 9), strict=True))
    jar = {"source": "a", "sku": "J", "url": "https://a.example/jar", "name": "Norvik Jar"}
    for day, variants in enumerate(([small], [small, large], [large], [large, small]), 1):
        night(day, [jar | {holder: variants}])
    history = report("history")
    assert sorted(row["price"] for row in history) == ["6.00", "9.00"]
    assert len({row["id"] for row in history}) == 2


def test_sellers_with_their_own_skus_and_pages_sell_one_product(report):
    listings = [
        {"url": f"https://market.example/itm/{n}00", "sku": f"S{n}", "title": KETTLE, "seller": name, "price": 18 + n}
        for n, name in enumerate(("Alpha", "Beta"), 1)
    ]
    assert len(night(1, listings)) == 1


def test_a_source_s_shipping_stands_in_and_an_unknown_one_is_noted(report):
    night(1, priced(KETTLE, me="£20.00", a="£18.00", b="£19.00"), reference="me", sources={"a": {"shipping": 5}})
    [row] = report("matrix", "--with-shipping")
    assert (row["a"], row["cheapest_at"]) == ("23.00", "b")
    assert row["notes"] == "b: shipping unknown; me: shipping unknown"


def test_a_price_without_tax_is_compared_once_its_rate_is_known(report):
    night(1, priced(KETTLE, me="£20.00", trade="£15.00 ex. VAT"), reference="me")
    [row] = report("matrix")
    assert (row["cheapest_at"], row["trade"]) == ("me", "15.00")
    assert row["notes"] == "trade: without tax, and its source has no tax_rate"
    night(2, priced(KETTLE, trade="£15.00 ex. VAT"), sources={"trade": {"tax_rate": 20}})
    night(3, priced(KETTLE, trade="£15.00 ex. VAT"), sources={"trade": {"trust": 2}})
    [row] = report("matrix")
    assert (row["cheapest"], row["cheapest_at"], row["notes"]) == ("18.00", "trade", "trade: 20% tax added")


def test_prices_that_are_all_without_tax_are_compared_as_they_are(report):
    night(1, priced(KETTLE, a="£16.00", b="£15.00 + VAT"), sources={"a": {"tax_included": False, "tax_rate": 20}})
    [row] = report("matrix")
    assert (row["cheapest"], row["a"], row["notes"]) == ("15.00", "16.00", None)


def test_a_price_that_gains_its_tax_is_no_rise(report):
    night(1, priced(KETTLE, a="£15.00 ex VAT", b="£10.00"))
    night(2, priced(KETTLE, a="£18.00 inc VAT", b="£11.00"))
    assert [(row["change"], row["source"]) for row in report("changes")] == [("rise", "b")]


def test_an_unchanged_item_changes_its_price_when_its_sale_starts_and_ends(report):
    sale = {"price": "£20.00", "sale_price": "£15.00", "sale_price_effective_date": "2026-03-02/2026-03-03"}
    kinds = []
    for day in range(1, 5):
        night(day, priced(KETTLE, a=sale))
        kinds.append([row["change"] for row in report("changes")])
    assert kinds == [[], ["drop"], [], ["rise"]]


def test_sale_dates_that_could_be_either_way_round_are_reported(report, caplog):
    [kettle] = night(5, priced(KETTLE, a={"price": "20", "sale_price": "15", "sale_end": "02/04/2026"}))
    assert kettle["prices"] == ["20.00"]
    assert "the sale price is ignored" in caplog.text


def test_a_store_of_the_first_release_takes_these_items_under_its_own_names(entityres, report, tmp_path):
    (tmp_path / "s.db").write_bytes(gzip.decompress((RELEASED / "format-1-offers.sqlite.gz").read_bytes()))
    saved = json.loads((RELEASED / "format-1-offers.json").read_text("utf-8"))
    before = entity_ids(saved["export"])
    assert entity_ids(report("export")) == before
    for name, text in saved["files"].items():
        (tmp_path / name).write_text(text, "utf-8")
    sizes = []
    for _ in range(2):
        code, _, err = entityres("resolve", *saved["files"], "--store", "s.db", "-s", "ENTITYRES_COMPLETE=1")
        assert code == 0 and "delisted" not in err, err
        assert {row["change"] for row in report("changes")} <= {"new"}
        sizes.append(len(entity_ids(after := report("export"))))
    assert len(before) < sizes[0] == sizes[1]
    offers = {f"{offer['source']}:{offer['id']}": offer for each in after for offer in each["offers"]}
    assert {offers[name]["seen_at"] for name in before} == {max(offer["seen_at"] for offer in offers.values())}
    for name, old in ((f"{o['source']}:{o['id']}", o) for each in saved["export"] for o in each["offers"]):
        assert old["price"] in (None, offers[name]["price"]) or name == saved["two_sellers"]
    [decision] = report("decisions")
    assert entity_ids(after)[decision["a"]] == entity_ids(after)[decision["b"]]
    assert [row["price"] for row in report("history", "a:J-S")] == ["6.00"]
