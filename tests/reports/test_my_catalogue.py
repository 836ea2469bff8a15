"""The reports use the user's own catalogue: its columns, its costs and its minimum advertised prices."""

from pathlib import Path

import pytest
from offers import night, priced

CATALOGUE = """SKU,Title,Price,Brand,Category,Cost Price,MAP,Buyer,Notes
W,Norvik Whisk,6.00,Norvik,Kitchen,3.00,5.50,team 1,new
K,Norvik Kettle,6.00,NORVIK,Kitchen,4.00,5.50,team 2,
L,Brenna Lamp,6.00,Brenna,Light,,5.50,team 2,
"""
TITLES = ["Norvik Whisk", "Norvik Kettle", "Brenna Lamp"]


@pytest.fixture
def shops(report):
    sold_out = {"price": "1 €", "availability": "sold out"}
    night(1, [row for title in TITLES for row in priced(title, a="€6")] + priced(TITLES[0], b="€12"))
    lines = CATALOGUE.splitlines()
    Path("me.csv").write_text("\n".join([f"{lines[0]},seen_at", *(f"{line},2026-03-01" for line in lines[1:])]))
    report("resolve", "me.csv", "-s", "reference=me")
    rows = [row for title in TITLES for row in priced(title, a="€4.50")] + priced(TITLES[0], b="€12", c="€3")
    night(2, rows + priced(TITLES[1], b="€3", c=sold_out) + priced("Tavero Toaster", b={"price": "€9", "cost": 1}))


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_the_summary_compares_only_what_is_comparable(shops, report):
    names = "source", "carried", "carried_share", "price_index", "compared", "cheaper", "dearer", "sold_out"
    assert columns(report("summary"), *names) == [
        ("a", 3, 1, 75, 3, 3, 0, 0),
        ("b", 2, 0.667, 100, 2, 1, 1, 0),
        ("c", 2, 0.667, 50, 1, 1, 0, 1),
    ]
    assert columns(report("summary", "--by", "brand", "--where", "source=b"), "products", "price_index") == [
        (1, None),
        (2, 100),
    ]
    assert columns(report("summary", "--by", "Buyer", "--where", "category=light"), "Buyer", "carried")[0] == (
        "team 2",
        1,
    )
    assert columns(report("summary", "--as-of", "2026-03-01"), "price_index") == [(100,), (200,)]


def test_my_columns_and_filters(shops, report):
    rows = report("matrix", "--columns", "buyer,Cost Price", "--columns", "notes,cost", "--where", "brand=norvik")
    assert columns(rows, "sku", "buyer", "Cost Price", "notes (mine)") == [
        ("K", "team 2", "4.00", None),
        ("W", "team 1", "3.00", "new"),
    ]
    assert list(rows[0])[:4] == ["sku", "title", "buyer", "Cost Price"]

    def skus(*filters):
        return [row["sku"] for row in report("matrix", *(part for each in filters for part in ("--where", each)))]

    assert skus("Buyer=Team 2", "category=Kitchen") == skus("cost price=4") == ["K"]
    assert skus("cheapest_at=b") == ["K", None]
    assert skus("sku=W", "sku=L") == ["L", "W"]
    assert skus("buyer=") == [None]
    changed = report("changes", "--columns", "buyer", "--where", "category=Light", "--where", "change=drop")
    assert columns(changed, "title", "buyer", "source") == [("Brenna Lamp", "team 2", "a")]
    assert columns(report("matrix", "--long", "--columns", "buyer", "--where", "source=c"), "buyer") == [
        ("team 2",),
        ("team 1",),
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["matrix", "--columns", "byer"], "Buyer"),
        (["changes", "--where", "supplier=x"], 'no field "supplier"'),
        (["matrix", "--where", "brand"], "FIELD=VALUE"),
        (["summary", "--by", "colour"], 'no field "colour"'),
        (["summary", "--reference", "none"], "--reference"),
        (["matrix", "--only", "below-map", "--reference", "a"], "no field `map`"),
    ],
)
def test_a_mistake_is_named(shops, entityres, arguments, said):
    code, _, err = entityres(*arguments, "--store", "s.db")
    assert code == 2 and said in err


def test_margins_now_and_at_the_cheapest_price(shops, report):
    names = "sku", "cost", "margin", "margin_percent", "margin_at_cheapest", "margin_at_cheapest_percent"
    assert columns(report("matrix"), *names) == [
        ("L", None, None, None, None, None),
        ("K", "4.00", "2.00", "33.3", "-1.00", "-33.3"),
        ("W", "3.00", "3.00", "50.0", "0.00", "0.0"),
        (None,) * 6,
    ]


@pytest.mark.parametrize(
    ("mine", "options", "flags", "expected"),
    [
        ({"price": "€12", "cost": 5}, {"tax_rate": 20}, [], ("5.00", "2.50", None)),
        ({"price": "€10", "cost": 5}, {"tax_rate": 20, "tax_included": False}, [], ("5.00", "2.50", None)),
        ({"price": "€12", "cost": 5, "shipping": 2}, {}, ["--with-shipping"], ("7.00", "3.00", None)),
        ({"price": "€12", "EK": "5,00"}, {}, [], ("7.00", "4.00", None)),
        ({"price": "€12", "Bought": 5}, {"fields": {"cost": "Bought"}}, [], ("7.00", "4.00", None)),
        ({"price": "€12", "Cost (USD)": 5}, {}, ["-s", 'rates={"EUR": 1, "USD": 0.8}'], ("8.00", "5.00", None)),
        ({"price": "€12", "Cost (USD)": 5}, {}, [], (None, None, "me: the cost is in USD, with no rate")),
        ({"price": "€12", "cost": "ask"}, {}, [], (None, None, "me: the cost can't be read")),
    ],
)
def test_a_margin_leaves_out_tax_and_shipping(report, mine, options, flags, expected):
    night(1, priced("Whisk", me=mine, a={"price": "€9", "shipping": 1}), reference="me", sources={"me": options})
    [row] = report("matrix", *flags)
    assert (row["margin"], row["margin_at_cheapest"]) == expected[:2]
    assert not expected[2] or expected[2] in row["notes"]


def test_who_sells_below_the_map(shops, report):
    assert columns(report("matrix", "--only", "below-map"), "sku", "below_map", "below_map_since") == [
        (sku, shops, "2026-03-02T02:00:00Z") for sku, shops in (("L", "a"), ("K", "a, b"), ("W", "a, c"))
    ]
    assert report("matrix", "--only", "below-map", "--as-of", "2026-03-01") == []
    assert [row["source"] for row in report("matrix", "--long", "--where", "sku=W") if row["below_map"]] == ["c", "a"]


@pytest.mark.parametrize(
    ("prices", "maps", "since"),
    [([4, 6, 5, None, 4], [5.5] * 5, 3), ([5, 5, 5], [4, 4, 5.5], 3), ([4, 4, 4], [None, 5, 5.5], 1)],
)
def test_below_the_map_since_the_last_break(report, prices, maps, since):
    for day, (price, limit) in enumerate(zip(prices, maps, strict=True), 1):
        night(day, priced("Whisk", me={"price": 6, "map": limit}, a=price), reference="me")
    assert report("matrix")[0]["below_map_since"] == f"2026-03-0{since}T02:00:00Z"


def test_my_sku_s_history_comes_with_its_rivals(shops, report, entityres):
    assert {row["source"] for row in report("history", "me:K")} == {"me"}
    assert report("history", "K") == report("history", "me:K", "--rivals")
    assert {row["source"] for row in report("history", "K")} == {"me", *"abc"}
    assert "--rivals" in entityres("history", "me:K", "--store", "s.db", "--format", "table")[2]


def test_inspect_shows_the_catalogue_s_roles(shops, entityres):
    out = " ".join(entityres("inspect", "me.csv", "--store", "s.db")[1].split())
    assert "Cost Price cost 2" in out and "MAP map 3" in out
