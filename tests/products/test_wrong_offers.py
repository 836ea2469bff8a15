"""A page's own price, a category's URL or a missing title doesn't make one product of several."""

from itertools import product
from pathlib import Path

import pytest
from offers import json_lines, night

from scrapy_entityres import resolve

GROUPS = json_lines((Path(__file__).parents[1] / "cases" / "groups.jsonl").read_text("utf-8"))
MINE = [{"source": "me", "sku": name, "title": f"Acme Trail {name}", "price": "15 EUR"} for name in ("Red", "Blue")]
OPTIONS = [lambda name: {"title": name}, lambda name: {"color": name}, lambda name: {"name": f"Acme Trail {name}"}]
VARIANT_NAMES = [
    lambda name: {},
    lambda name: {"sku": name},
    lambda name: {"id": name},
    lambda name: {"url": f"?v={name}"},
]


@pytest.mark.parametrize("case", GROUPS, ids=lambda case: case["kind"])
def test_a_hard_group(case):
    assert len(resolve(case["records"])) == case["entities"]


@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize(("option", "name"), list(product(OPTIONS, VARIANT_NAMES)))
def test_a_page_s_own_price_takes_over_no_variant(report, option, name, complete):
    variants = [option(each) | name(each) | {"price": price} for each, price in (("Red", "12 EUR"), ("Blue", "20 EUR"))]
    page = {"title": "Acme Trail", "url": "https://a.example/p/shoe", "variants": variants}
    night(1, MINE, reference="me")
    for day, price in enumerate(["10 EUR", "12 EUR", "10 EUR"], 1):
        night(day, [page | {"price": price}], complete=complete)
        assert {row["sku"]: row["a.example"] for row in report("matrix") if row["sku"]} == {
            "Red": "12.00",
            "Blue": "20.00",
        }


@pytest.mark.parametrize("field", ["style", "material", "pattern"])
@pytest.mark.parametrize("shared", [{}, {"size": "M"}, {"title": "Large"}])
def test_variants_that_differ_only_in_style_are_two_products(field, shared):
    variants = [shared | {field: name, "price": 12} for name in ("Dotted", "Plain")]
    survivors = resolve([{"name": "Lumo Scarf", "url": "https://z.example/p", "variants": variants}])
    assert sorted(each["offers"][0]["title"].split()[-1] for each in survivors) == ["Dotted", "Plain"]


def test_a_material_that_a_spider_starts_to_give_renames_no_variant(report):
    for day, more in enumerate([{}, {"material": "wool"}, {"material": "100% wool"}], 1):
        variants = [{"size": size, "price": 12} | more for size in "SM"]
        night(day, [{"name": "Lumo Scarf", "url": "https://z.example/p", "variants": variants}], complete=True)
        assert (len(report("matrix", "--long")), report("changes")) == (2, [])


@pytest.mark.parametrize(
    ("url", "prices"), [("https://a.example/biscuits", (1.2, 1.9)), ("https://a.example/category/14", (1.2, 1.2))]
)
def test_a_category_s_url_is_no_key(url, prices):
    titles = "Hollin Oat Biscuits", "Hollin Oat Biscuits with Dark Chocolate Topping"
    survivors = resolve(
        [{"title": title, "price": price, "url": url} for title, price in zip(titles, prices, strict=True)]
    )
    assert [offer["matched_by"] == "url" for each in survivors for offer in each["offers"]] == [False, False]


@pytest.mark.parametrize("title", ["N/A", "unknown", "Product not found", "", None])
@pytest.mark.parametrize("more", [{}, {"url": "https://a.example/c/14"}])
def test_rows_without_a_title_are_not_one_product(title, more):
    assert len(resolve([{"title": title, "price": price} | more for price in (12, 250, 89)])) == 3


def test_a_page_whose_title_is_lost_keeps_its_record(report):
    for day, (title, price) in enumerate([("Hollin Tea", 4), ("N/A", 3), ("N/A", 2)], 1):
        night(day, [{"title": title, "price": price, "url": "https://a.example/tea"}])
    assert [(row["change"], row["old_price"]) for row in report("changes")] == [("drop", "3.00")]


@pytest.mark.parametrize(
    "url",
    [
        "https://www.amazon.de/Zentra-Pulse/dp/B0ZZZZ0001/ref=sr_1_{n}?dib=eyJ{n}&keywords=headphones&th=1",
        "https://www.amazon.com/sspa/click?spc=Mj{n}&url=%2FZentra%2Fdp%2FB0ZZZZ0001%2Fref%3Dsr_1_{n}%3Fdib%3D{n}",
        "https://www.ebay.co.uk/itm/1234567?hash=item{n}&itmmeta=01H{n}",
        "https://www.flipkart.com/zentra/p/itm1?pid=ACC1&srno=s_1_{n}&iid={n}",
    ],
)
def test_a_marketplace_s_page_is_one_record_whatever_search_led_to_it(report, url):
    names = [
        night(n, [{"title": "Zentra Pulse", "price": 60 - n, "url": url.format(n=n)}])[0]["source_ids"] for n in (1, 2)
    ]
    assert names[0] == names[1]
    assert [row["change"] for row in report("changes")] == ["drop"]
