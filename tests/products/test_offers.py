"""Items and files, as shops publish them, give the right offers."""

import codecs
import csv
import io
import json
import re
from decimal import Decimal
from itertools import permutations
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from offers import entity_ids, json_lines
from zyte_common_items import Gtin, Product, ProductVariant

from scrapy_entityres import resolve

CASES = Path(__file__).parents[1] / "cases"
ITEMS = [case for name in ("items", "more_items") for case in json_lines((CASES / f"{name}.jsonl").read_text("utf-8"))]
FILES = sorted(path for path in (CASES / "files").iterdir() if ".expected" not in path.name)
MONEY = ("price", "regular_price", "member_price", "shipping", "unit_price")


def offers_of(survivors):
    return [offer for survivor in survivors for offer in survivor["offers"]]


def assert_offers(survivors, wanted):
    def fits(expected, offer):
        return all(
            Decimal(offer[key]) == Decimal(value)
            if key in MONEY and value and offer[key]
            else offer[key] in (value if isinstance(value, list) else [value])
            for key, value in expected.items()
        )

    found = offers_of(survivors)
    assert len(found) == len(wanted) and any(all(map(fits, wanted, order)) for order in permutations(found)), found


@pytest.mark.parametrize("case", ITEMS, ids=lambda case: case["kind"])
def test_an_item_gives_its_offers(case):
    assert_offers(resolve([{"source": "shop"} | case["item"]]), case["offers"])


@pytest.mark.parametrize("case", [case for case in ITEMS if len(case["offers"]) > 1], ids=lambda case: case["kind"])
def test_a_store_gives_back_the_same_offers_and_a_second_night_adds_no_record(case, report):
    for _ in range(2):
        resolve([{"source": "shop"} | case["item"]], store="s.db")
    assert_offers(report("export"), case["offers"])
    assert report("changes") == []


def saved_otherwise(path):
    """Give a file's bytes as it is, and with other line endings, encodings, separators and letter case."""
    text = path.read_text("utf-8")
    yield text.encode()
    yield codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()
    yield re.sub("(?i)utf-8", "utf-16", text).encode("utf-16")
    if path.suffix == ".xml":
        yield re.sub(r"(?<=<)/?[\w-]+(?=[\s/>])", lambda tag: tag[0].swapcase(), text).encode()
    elif path.suffix == ".csv" and ";" not in text:
        header, *rows = csv.reader(io.StringIO(text))
        for separator, case in ((";", str.upper), ("\t", str.lower), ("|", str.title)):
            csv.writer(out := io.StringIO(), delimiter=separator).writerows([map(case, header), *rows])
            yield out.getvalue().encode()
    elif path.suffix == ".tsv":
        yield text.replace("\t", ";").encode()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_file_gives_its_offers_however_it_is_saved(path, entityres, tmp_path):
    for content in saved_otherwise(path):
        (tmp_path / path.name).write_bytes(content)
        code, out, err = entityres("resolve", path.name)
        assert code == 0 and "rejected" not in err and "price" not in err.replace(" as the price.", ""), err
        assert_offers(json_lines(out), json.loads(path.with_suffix(".expected.json").read_text("utf-8")))


@pytest.mark.parametrize(("name", "encoding"), [("yandex_yml.xml", "windows-1251"), ("heureka.xml", "windows-1250")])
def test_a_feed_in_its_country_s_encoding(name, encoding, entityres, tmp_path):
    path = CASES / "files" / name
    (tmp_path / name).write_bytes(re.sub("(?i)utf-8", encoding, path.read_text("utf-8")).encode(encoding))
    wanted = json.loads(path.with_suffix(".expected.json").read_text("utf-8"))
    assert_offers(json_lines(entityres("resolve", name)[1]), wanted)


def test_a_long_object_keyed_by_id_is_read_a_record_at_a_time(entityres, tmp_path):
    keyed = {f"k{n}": {"title": f"Widget W{n}X", "price": n + 1, "note": "x" * 2000} for n in range(400)}
    (tmp_path / "shop.json").write_text(json.dumps(keyed))
    found = offers_of(json_lines(entityres("resolve", "shop.json")[1]))
    assert {offer["id"]: float(offer["price"]) for offer in found} == {key: row["price"] for key, row in keyed.items()}


def test_a_quoted_cell_with_line_breaks_is_still_one_cell(entityres, tmp_path):
    (tmp_path / "shop.csv").write_text('title,description,price\nPan,"Big, round\nand black, too",19.00\n')
    [pan] = json_lines(entityres("resolve", "shop.csv")[1])
    assert (pan["description"], pan["prices"]) == ("Big, round\nand black, too", ["19.00"])


@pytest.mark.parametrize(
    ("number_format", "label"),
    [
        (r'_-* #,##0.00\ "Kč"_-;\-* #,##0.00\ "Kč"_-', "1299.50 CZK"),
        (r"#,##0.00\ [$€-407]", "1299.50 EUR"),
        ("[$$-1009]#,##0.00", "1299.50 CAD"),
        (r"#,##0.00\ [$kr-41D]", "1299.50 SEK"),
        ("[$R$-pt-BR] #,##0.00", "1299.50 BRL"),
        ('"R$" #,##0.00', "1299.50 BRL"),
        (r"#,##0.00\ \z\ł", "1299.50 PLN"),
        ('"$"#,##0.00_);[Red]("$"#,##0.00)', "1299.50 $"),
        ("[$-409]#,##0.00", "1299.50"),
        ('0.00 "kg"', "1299.50"),
    ],
)
def test_a_currency_in_a_cell_s_format_is_read(number_format, label, entityres):
    book = openpyxl.Workbook()
    book.active.append(["title", "price"])
    book.active.append(["Whisk", 1299.5])
    book.active["B2"].number_format = number_format
    book.save("shop.xlsx")
    assert json_lines(entityres("resolve", "shop.xlsx")[1])[0]["prices"] == [label]


def test_a_variant_s_name_counts_in_matching():
    flavours = [{"id": n, "title": name, "price": "2.00"} for n, name in enumerate(("Vanilla", "Salted Caramel"))]
    entity = entity_ids(
        resolve(
            [
                {"source": "a", "title": "Fizzo Protein Bar", "handle": "bar", "variants": flavours},
                {"source": "b", "id": "v", "title": "Fizzo Protein Bar Vanilla", "price": "2.10"},
                {"source": "c", "id": "s", "title": "Fizzo Protein Bar", "option": "Salted Caramel", "price": "2.10"},
            ]
        )
    )
    assert entity["a:0"] == entity["b:v"] != entity["a:1"] == entity["c:s"]


def test_a_variant_overrules_the_size_in_its_parent_s_title():
    sizes = [{"sku": name, "title": name, "price": price} for name, price in (("50 ml", 7), ("150 ml", 16))]
    rows = [{"source": "a", "title": "Norvik Hand Cream 50 ml", "variants": sizes}]
    entity = entity_ids(resolve([*rows, {"source": "b", "id": "1", "title": "Norvik Hand Cream 50ml", "price": 7.2}]))
    assert entity["a:50 ml"] == entity["b:1"] != entity["a:150 ml"]


def test_a_parent_s_barcode_and_sku_do_not_merge_its_variants_but_join_its_sellers():
    parent = {"source": "a", "name": "Fizzo Protein Bar", "gtin": "4018735629041", "sku": "BAR"}
    flavours = [{"name": name, "price": 2} for name in ("Vanilla", "Salted Caramel")]
    assert len(resolve([parent | {"variants": flavours}])) == 2
    sellers = [{"seller": name, "sku": name, "price": 2} for name in ("Alpha", "Beta")]
    other = {"source": "b", "title": "Riegel", "gtin": "4018735629041"}
    assert len(resolve([parent | {"offers": sellers}, other])) == 1


def test_a_variant_s_survivor_shows_its_own_price_and_keeps_the_parent_s_fields():
    variants = [ProductVariant(size="1 l", price="19.00"), ProductVariant(size="2 l", price="39.00", sku="F2")]
    item = Product(url="https://a.example/f", name="Norvik Flask", price="19.00", size="1 l", style="matt",
                   gtin=[Gtin("gtin13", "4018735629041")], variants=variants)  # fmt: skip
    large = next(survivor for survivor in resolve([item]) if survivor["prices"] == ["39.00"])
    assert [large[name] for name in ("name", "price", "size", "style")] == [
        "Norvik Flask - 2 l",
        "39.00",
        "2 l",
        "matt",
    ]
    assert (large["gtin"], large["variants"]) == (None, variants[1:])
    assert not any(name.startswith("$") for name in large)


VARIANT = st.fixed_dictionaries(
    {},
    optional={
        "id": st.integers(1, 3),
        "sku": st.sampled_from(["A", "B", ""]),
        "title": st.sampled_from(["Red", "Blue", "50 ml", "Default Title"]),
        "size": st.sampled_from(["S", "L"]),
        "seller": st.sampled_from(["Alpha", "Beta"]),
        "url": st.sampled_from(["?v=1", "https://a.example/p?v=2"]),
        "available": st.booleans(),
    },
)
PARENT = st.fixed_dictionaries(
    {"title": st.sampled_from(["Norvik Tee", "Norvik Mug"])},
    optional={"id": st.just("p"), "sku": st.just("A"), "url": st.just("https://a.example/p")},
)


@given(st.lists(st.tuples(PARENT, st.sampled_from(["variants", "hasVariant", "offers"]),
                          st.lists(VARIANT, min_size=1, max_size=5)), min_size=1, max_size=3))  # fmt: skip
def test_every_priced_variant_is_in_exactly_one_survivor_with_its_own_stock(items):
    wanted, rows = {}, []
    for parent, holder, variants in items:
        priced = [variant | {"price": f"{len(wanted) + place + 1}.00"} for place, variant in enumerate(variants)]
        wanted |= {each["price"]: each.get("available") for each in priced}
        rows.append(parent | {holder: priced})
    stock = {"in_stock": True, "out_of_stock": False, None: None}
    found = [(offer["price"], stock[offer["availability"]]) for offer in offers_of(resolve(rows))]
    assert sorted(found, key=str) == sorted(wanted.items(), key=str)


NAMES = st.sampled_from(
    """title id sku url price prices sale_price price_cents amount divisor currency_minor_unit centAmount currency
    priceSpecification priceType shipping shippingDetails cost delivery seller variants hasVariant offers edges node
    attributes param param@name options option1 name value stock available sold_out sale_end sale_price_effective_date
    tax_rate handle avail entity_id price_kind price_raw source lowPrice gtin $offer $inherited""".split()  # noqa: SIM905
)
LEAVES = st.sampled_from([None, True, 0, -1, 2, 19.99, 1e30, float("nan"), "", "٣", "0", "24.990", "£5", "free", "Red",
                          "/p?x=[", "2026-03-01/", '[{"price": 1}]', "offers", Decimal("NaN"), b"7"])  # fmt: skip
VALUES = st.recursive(LEAVES, lambda each: st.lists(each, max_size=3) | st.dictionaries(NAMES, each, max_size=5))


@settings(max_examples=150)
@given(st.dictionaries(NAMES, VALUES, max_size=8))
def test_an_item_of_any_shape_comes_out(fields):
    found = offers_of(resolve([{"name": "Norvik Tee", "url": "https://a.example/p"} | fields]))
    assert found and all(offer["price"] is None or Decimal(offer["price"]) >= 0 for offer in found)
