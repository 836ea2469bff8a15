"""A user can see how a file is read, is told when its prices are not, and names its fields once."""

import json
import re
import shlex
from pathlib import Path

import pyarrow.parquet
import pytest
from offers import groups, json_lines, night, priced, write_lines

from scrapy_entityres import EntityResError, resolve

ODD = "Ware;Zusatz;Kosten;Regal\nBrenna Besen;40 cm;12,50 €;7\nBrenna Eimer;10 l;4,00 €;9\n"


def test_the_warning_s_option_maps_the_price_and_the_store_remembers_it(entityres, report):
    Path("shop.csv").write_text(ODD.replace("Ware", "Name"))
    _, _, err = entityres("resolve", "shop.csv", "--store", "s.db")
    [option] = re.findall(r'shop: no offer has a readable price. The field "Kosten" looks like one. .* -s (.*)', err)
    assert "price" not in entityres("resolve", "shop.csv", "--store", "s.db", "-s", *shlex.split(option))[2]
    Path("shop.csv").write_text(ODD.replace("Ware", "Name").replace("12,50", "11,00"))
    assert "price" not in entityres("resolve", "shop.csv", "--store", "s.db")[2]
    assert [(row["change"], row["new_price"]) for row in report("changes")] == [("drop", "11.00")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"price": [0.0, 24.9]}, "holds values such as [0.0, 24.9]"),
        ({"price": None, "deal": {"now": "£4.00"}}, '"deal.now" looks like one'),
        ({}, "input: no offer has a price"),
    ],
)
def test_a_source_without_a_readable_price_is_named(fields, message, caplog):
    resolve([{"title": "Whisk"} | fields, {"source": "priced", "title": "Ladle", "price": 4}])
    assert message in caplog.text
    assert "priced" not in caplog.text


def test_a_source_with_many_unreadable_prices_is_named_and_one_with_a_few_is_not(caplog):
    resolve({"source": source, "title": f"Whisk W{n}X", "price": "£1 £2 £9" if n < bad else "£2"}
            for source, bad in (("many", 10), ("few", 2)) for n in range(20))  # fmt: skip
    assert "many: 10 of 20 offers" in caplog.text
    assert "few" not in caplog.text


def test_each_source_has_its_own_fields_and_a_title_may_join_several():
    rows = [
        {"url": "https://a.example/1", "make": "Brenna", "model": "Besen B40", "eur": "12,50"},
        {"adresse": "https://b.example/1", "ware": "Brenna Besen B40", "eur": "99", "kosten": "13,00"},
    ]
    sources = {
        "a.example": {"fields": {"title": ["make", "model"], "price": "eur"}},
        "b.example": {"fields": {"title": "ware", "price": "kosten", "url": "adresse"}},
    }
    [broom] = resolve(rows, sources=sources)
    assert [(each["source"], each["title"], each["price"]) for each in broom["offers"]] == [
        ("a.example", "Brenna Besen B40", "12.50"), ("b.example", "Brenna Besen B40", "13.00")
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("option", "message"),
    [({"tax_rate": 0.2}, "in percent"), ({"shipping": "free"}, "a number"), ({"tax_included": "no"}, "true or false"),
     ({"fields": {"price": ["a", "b"]}}, "one field")],
)  # fmt: skip
def test_a_wrong_option_of_a_source_is_refused(option, message):
    with pytest.raises(EntityResError, match=message):
        resolve([], sources={"a": option})


def test_inspect_shows_roles_values_and_unread_fields_and_stores_nothing(entityres, tmp_path):
    Path("shop.csv").write_text(ODD)
    mapping = json.dumps({"shop": {"fields": {"title": ["Ware", "Zusatz"], "price": "Kosten"}}})
    code, out, _ = entityres("inspect", "shop.csv", "--store", "s.db", "-s", f"ENTITYRES_SOURCES={mapping}")
    assert code == 0
    assert re.search(r"Ware \+ Zusatz +title +2 +Brenna Besen 40 cm", out)
    assert re.search(r"Brenna Eimer 10 l +4\.00 +EUR", out)
    assert "Not read, but kept in the output: Regal\n" in out
    assert [path.name for path in tmp_path.iterdir()] == ["shop.csv"]

    entityres("resolve", "shop.csv", "--store", "s.db", "-s", f"ENTITYRES_SOURCES={mapping}")
    assert entityres("inspect", "shop.csv", "--store", "s.db")[1] == out


def test_inspect_shows_nested_fields_and_other_profiles(entityres):
    write_lines(Path("a.jsonl"), [{"name": "Tee", "variants": [{"price": 5, "grams": 9}, {"price": 6}]}])
    out = entityres("inspect", "a.jsonl")[1]
    assert re.search(r"variants\.price +price", out) and "variants.grams" in out
    assert re.search(r"name +title", entityres("inspect", "a.jsonl", "--profile", "organization")[1])


def test_the_reference_s_own_fields_survive_and_an_offer_s_come_from_one(entityres, report):
    mine = {"source": "me", "SKU": "K", "Title": "Norvik Kettle K200", "Price": 20, "Cost Price": 11, "shipping": 3}
    night(1, [mine], reference="me")
    night(2, priced("Norvik Kettle K200", a={"price": 18, "seller": "Alpha"}))
    [kettle] = report("export")
    assert [kettle[name] for name in ("Cost Price", "price", "seller", "Price", "shipping")] == [
        11,
        18,
        "Alpha",
        None,
        None,
    ]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_resolving_an_export_again_keeps_every_offer(name, entityres):
    rows = priced("Norvik Kettle K200", a={"price": "Was £30 now £24", "seller": "Alpha", "shipping": "Free"},
                  b={"price": "from $1,299", "availability": "sold out"}, c="KWD 12.500 ex VAT", d=None)  # fmt: skip
    write_lines(Path("in.jsonl"), rows + priced("Brenna Besen", a="2 for £5"))
    first = json_lines(entityres("resolve", "in.jsonl")[1])
    entityres("resolve", "in.jsonl", "-o", name)
    second = json_lines(entityres("resolve", name)[1])
    assert groups(second) == groups(first)

    def kept(survivors):
        offers = (offer | {"price_raw": "", "seen_at": ""} for each in survivors for offer in each["offers"])
        return sorted(offers, key=str), sorted(each["prices"] for each in survivors)

    assert kept(second) == kept(first)


def test_parquet_has_one_type_a_column(entityres):
    rows = [
        {"title": "Whisk", "price": 4, "rank": 1, "weight": 1, "tags": ["a"], "specs": {"a": 1}, "id": 2**70},
        {"title": "Ladle \ud800", "price": "£5", "rank": 2, "weight": 0.5, "new": True, "specs": [2]},
    ]
    write_lines(Path("in.jsonl"), rows)
    assert entityres("resolve", "in.jsonl", "-o", "out.parquet")[0] == 0
    table = pyarrow.parquet.read_table("out.parquet").sort_by("rank")
    assert {name: table[name].to_pylist() for name in ("price", "rank", "weight", "tags", "specs", "new", "id")} == {
        "price": ["4", "£5"], "rank": [1, 2], "weight": [1.0, 0.5], "tags": [["a"], None], "specs": ['{"a":1}', "[2]"],
        "new": [None, True], "id": [str(2**70), None],
    }  # fmt: skip
    assert [offers[0]["price"] for offers in table["offers"].to_pylist()] == ["4.00", "5.00"]
