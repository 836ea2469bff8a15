"""A title or a price under an unknown name is used if it is beyond doubt, and otherwise gets a hint that works."""

import json
import random
import re
import shlex
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pytest
from offers import json_lines, write_lines

from scrapy_entityres import resolve

TITLES = ["Brenna Kettle K200 Steel", "Norvik Pan 28 cm", "Zentra Whisk W4"]
PRICES = ["24.90", "13.50", "4.25"]
EUROS = ["24,90 €", "13,50 €", "4,25 €"]
URLS = [f"https://shop.example/p/{number}" for number in (1, 2, 3)]
BARCODES = ["4006381333931", "4012345678901", "5012345678900"]
EXPECTED = sorted(zip(TITLES, PRICES, strict=True))


def table(columns, header=True):
    lines = [list(columns)] * header + list(zip(*columns.values(), strict=True))
    return "".join(";".join(map(str, line)) + "\n" for line in lines)


def objects(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def elements(name, columns):
    rows = ("".join(f"<{key}>{value}</{key}>" for key, value in row.items()) for row in objects(columns))
    return "".join(f"<{name}>{row}</{name}>" for row in rows)


def pairs(offers):
    return sorted((each["title"], each["price"]) for each in offers)


def hint(message):
    """The options at the end of a message, as a shell would pass them."""
    [options] = re.findall(r": ((?:-s|--sheet) .*)", message)
    return shlex.split(options)


@pytest.mark.parametrize(
    ("title", "price", "values"),
    [
        ("laptop_name", "laptop_price", PRICES),
        ("Полное название товара", "Розничная цена", PRICES),
        ("Intitulé de l'article", "Prix affiché", EUROS),
        ("商品标题", "京东价", PRICES),
        ("itemHeading", "a-offscreen", EUROS),
        ("Bezeichnung", "Ladenpreis", EUROS),
        ("Jina", "Bei", EUROS),
    ],
)
@pytest.mark.parametrize("name", ["shop.csv", "shop.json", "shop.jsonl"])
def test_a_title_and_a_price_beyond_doubt_are_used_and_named(read, title, price, values, name):
    columns = {"page": URLS, "shop name": ["Alpha One", "Beta Two", "Gamma Three"], title: TITLES, price: values}
    rows = objects(columns | {"rating": ["4.50", "3.25", "5.00"]})
    texts = {"csv": table(columns), "json": json.dumps({"data": rows}), "jsonl": "\n".join(map(json.dumps, rows))}
    offers, err = read(texts[name.partition(".")[2]], name=name)
    assert pairs(offers) == EXPECTED
    assert f'"{price}" as the price' in err


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_the_columns_and_the_rows_does_not_change_a_guess(read, seed):
    shuffled = random.Random(seed).sample
    columns = {
        "ref": [101, 102, 103],
        "href": URLS,
        "Listing heading": TITLES,
        "Seller name": ["Al Pha", "Be Ta", "Gam Ma"],
        "Old shop price": ["30,00 €", "20,00 €", "9,00 €"],
        "Price per kg": ["99,00 €", "98,00 €", "97,00 €"],
        "Price today": EUROS,
    }
    order = shuffled(range(3), 3)
    offers, _ = read(table({name: [columns[name][row] for row in order] for name in shuffled(list(columns), 7)}))
    assert pairs(offers) == EXPECTED


@pytest.mark.parametrize(
    "columns",
    [
        {"Prix d'ici": EUROS, "Prix ailleurs": ["1,00 €", "", ""]},
        {"Cost": EUROS},
        {"x7": PRICES},
        {"Old shelf price": EUROS},
    ],
)
def test_a_doubtful_price_is_left_unread_and_its_hint_works(read, columns):
    text = table({"link": URLS, "title": TITLES} | columns)
    offers, err = read(text)
    assert [each["price"] for each in offers] == [None] * 3
    assert pairs(read(text, *hint(err))[0]) == EXPECTED


def test_whole_numbers_under_an_odd_name_may_be_cents(read):
    offers, err = read(table({"title": TITLES, "priceU": [2490, 1350, 425]}))
    assert [each["price"] for each in offers] == [None] * 3
    assert "such as 2490, which must not be in cents" in err


def test_a_regular_and_a_reduced_price_are_hinted_at_together(read):
    text = table({"title": TITLES, "Shelf price": ["29,00 €", *EUROS[1:]], "Shelf price promo": [EUROS[0], "", ""]})
    assert pairs(read(text, *hint(read(text)[1]))[0]) == EXPECTED


def test_columns_that_have_slipped_get_a_hint(read):
    text = table({"title": TITLES, "price": ["(5)", "(61)", "(7)"], "extra": EUROS})
    assert pairs(read(text, *hint(read(text)[1]))[0]) == EXPECTED


def test_a_doubtful_title_refuses_the_file_with_a_hint_that_works(read):
    notes = ["ships in a day", "ships in a week", "ships in a day"]
    text = table({"u": URLS, "when": ["12:00"] * 3, "t": TITLES, "n": notes, "x": PRICES})
    _, err = read(text, code=2)
    assert 'the title is "t" (Brenna Kettle K200 Steel) and the price is "x" (24.90)' in err
    assert pairs(read(text, *hint(err))[0]) == EXPECTED


def test_a_hint_keeps_the_options_in_use_and_serves_all_sources(read):
    Path("b.csv").write_text(table({"title": TITLES, "Kosten": PRICES}))
    text = table({"Ware": TITLES, "Cost": PRICES})
    given = {"shop": {"currency": "SEK", "fields": {"title": "Ware"}}}
    _, err = read(text, "b.csv", "-s", f"ENTITYRES_SOURCES={json.dumps(given)}")
    offers, _ = read(text, "b.csv", *hint(err))
    assert pairs(offers) == sorted(EXPECTED * 2)
    assert {each["currency"] for each in offers if each["source"] == "shop"} == {"SEK"}


def test_reviews_do_not_pass_for_offers(read):
    _, err = read(table({"review_title": TITLES, "stars": [5, 4, 1]}), code=2)
    assert "no title column" in err


def test_a_file_of_barcodes_keeps_its_names_and_gets_a_hint(read):
    bare, _ = read(table({"ean": BARCODES}))
    text = table({"ean": BARCODES, "Full product name": TITLES, "Shelf price": EUROS})
    offers, err = read(text)
    assert [each["id"] for each in offers] == [each["id"] for each in bare]
    assert sorted(each["price"] for each in offers) == sorted(PRICES)
    assert pairs(read(text, *hint(err))[0]) == EXPECTED


def test_a_guessed_price_does_not_bring_in_a_title_that_would_rename_records(read):
    bare, _ = read(table({"ean": BARCODES}))
    text = table({"ean": BARCODES, "Bezeichnung": TITLES, "Ladenpreis": EUROS})
    offers, err = read(text)
    assert [each["id"] for each in offers] == [each["id"] for each in bare]
    assert pairs(read(text, *hint(err))[0]) == EXPECTED


@pytest.mark.parametrize(("name", "value"), [("date", "2020-05-17"), ("Tarehe", "17.05.2020"), ("ts", 1589673600)])
def test_a_date_is_only_hinted_at(read, name, value):
    text = table({"title": TITLES, "price": PRICES, "release_date": ["2011-01-01"] * 3, name: [value] * 3})
    offers, err = read(text)
    assert not any(each["seen_at"].startswith("2020") for each in offers)
    assert {each["seen_at"] for each in read(text, *hint(err))[0]} == {"2020-05-17T00:00:00Z"}


def test_today_s_date_and_a_release_date_need_no_hint(read):
    today = datetime.now(UTC).date()
    offers, err = read(table({"title": TITLES, "price": PRICES, "date": [today] * 3, "released": ["2011-01-01"] * 3}))
    assert pairs(offers) == EXPECTED
    assert "seen_at" not in err


def test_a_table_without_a_header_keeps_its_first_row(read):
    offers, err = read(table({"u": URLS, "t": TITLES, "p": EUROS}, header=False))
    assert pairs(offers) == EXPECTED
    assert "there is no header row" in err


def test_a_doubtful_table_without_a_header_has_numbered_columns(read):
    text = table({"t": TITLES, "d": ["A fine one", "A fair one", "A good one"], "p": PRICES}, header=False)
    _, err = read(text, code=2)
    assert "there is no header row" in err
    assert pairs(read(text, *hint(err))[0]) == EXPECTED


def test_values_on_lines_of_their_own_are_refused_with_the_cause(read):
    _, err = read("".join(f"{title}\n{price}\n" for title, price in EXPECTED), code=2)
    assert "one value to a line" in err


@pytest.mark.parametrize("header", [[["Price list"], [], ["Item heading", "Shelf price"]], []])
def test_a_workbook_is_read_in_the_same_way(entityres, header):
    book = openpyxl.Workbook()
    for row in (*header, *zip(TITLES, EUROS, strict=True)):
        book.active.append(row)
    book.save("shop.xlsx")
    assert pairs(each["offers"][0] for each in json_lines(entityres("resolve", "shop.xlsx")[1])) == EXPECTED


def test_a_database_table_and_inspect_use_the_same_guesses(entityres):
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("CREATE TABLE t (laptop_name, laptop_price)")
        database.executemany("INSERT INTO t VALUES (?, ?)", EXPECTED)
    survivors = json_lines(entityres("resolve", "shop.db", "--table", "t")[1])
    assert pairs(each["offers"][0] for each in survivors) == EXPECTED
    assert re.search(r"laptop_price +price +3", entityres("inspect", "shop.db", "--table", "t")[1])


def test_resolve_guesses_a_price_even_if_one_dict_is_yielded_again(caplog):
    def items():
        item = {}
        for item["title"], item["shelf_price"] in EXPECTED:
            yield item

    assert pairs(each["offers"][0] for each in resolve(items())) == EXPECTED
    assert 'read "shelf_price" as the price' in caplog.text


@pytest.mark.parametrize("count", [1, 3000])
@pytest.mark.parametrize("names", [("title", "price"), ("item heading", "shelf price")])
def test_the_list_with_prices_is_read_beside_one_of_categories(read, count, names):
    products = objects(dict(zip(names, (TITLES, PRICES), strict=True)))
    categories = [{"label": f"Kitchen {'x' * 100}", names[0]: "Kitchen"}] * count
    for document in ({"categories": categories, "products": products}, {"products": products, "tags": categories}):
        assert pairs(read(json.dumps(document), name="shop.json")[0]) == EXPECTED


@pytest.mark.parametrize("padding", [0, 200_000])
def test_lists_with_the_same_fields_are_read_as_one(read, padding):
    rows = objects({"title": TITLES, "price": PRICES, "note": ["x" * padding] * 3})
    offers, err = read(json.dumps({"pots": rows[:2], "tools": rows[2:]}, indent=1), name="shop.json")
    assert pairs(offers) == EXPECTED
    assert err.count('"pots", "tools" are read as one list') == 1


@pytest.mark.parametrize("name", ["shop.json", "shop.xml"])
def test_lists_with_other_fields_are_named_and_one_can_be_picked(read, name):
    ours = {"title": TITLES, "price": PRICES}
    theirs = {"name": ["Other Pot", "Other Lid"], "price": [1, 2], "days": [3, 4]}
    text = json.dumps({"ours": objects(ours), "theirs": objects(theirs)})
    if name.endswith("xml"):
        text = f"<all>{elements('ours', ours)}{elements('theirs', theirs)}</all>"
    _, err = read(text, name=name, code=2)
    assert 'records under "ours", "theirs"' in err
    assert pairs(read(text, *hint(err), name=name)[0]) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        f"<root>{elements('laptop', {'title': TITLES, 'price': PRICES})}</root>",
        f"\n <?xml version='1.0'?><a><b><name>All</name>{elements('c', {'product': TITLES, 'price': PRICES})}</b></a>",
        f"<a>{elements('tag', {'name': ['x', 'y']})}{elements('ware', {'Kurzname': TITLES, 'Ladenpreis': EUROS})}</a>",
        "<a>" + "".join(f'<b name="{title}" price="{price}"/>' for title, price in EXPECTED) + "</a>",
    ],
    ids=["own element", "nested", "unknown names", "attributes"],
)
def test_xml_may_have_its_own_record_element(read, text):
    assert pairs(read(text, name="shop.xml")[0]) == EXPECTED


def test_a_source_keeps_the_field_that_was_first_guessed(entityres, report):
    def load(**columns):
        write_lines(Path("shop.jsonl"), objects({"title": TITLES, "url": URLS} | columns))
        return entityres("resolve", "shop.jsonl", "--store", "s.db")[2]

    load(shelf_price=EUROS)
    load(shelf_price=["20,00 €", *EUROS[1:]], web_price=["1,00 €"] * 3)
    assert [(row["change"], row["new_price"]) for row in report("changes")] == [("drop", "20.00")]
    assert '"web_price" looks like one' in load(web_price=["1,00 €"] * 3)
    assert "1.00" not in {row["price"] for row in report("history")}


def test_goods_sold_only_by_weight_count_as_priced(read):
    offers, err = read(table({"title": TITLES, "price": [f"{each} / kg" for each in EUROS]}))
    assert sorted(each["unit_price"] for each in offers) == sorted(PRICES)
    assert "price" not in err


def test_a_doubtful_price_beside_a_unit_price_gets_a_hint(read):
    text = table({"title": TITLES, "Price per kg": ["99,00 €"] * 3, "Cost": EUROS})
    assert pairs(read(text, *hint(read(text)[1]))[0]) == EXPECTED


@pytest.mark.parametrize(
    ("name", "unit", "lowest"),
    [("shelf_price_per_kg_in_eur", "kg", "4.25"), ("Ladenpreis/100g", "kg", "42.50"), ("webPriceLitre", "l", "4.25")],
)
def test_a_unit_price_under_an_unknown_name_is_not_hinted_at_as_the_price(read, name, unit, lowest):
    text = table({"title": TITLES, name: PRICES})
    offers, _ = read(text, *hint(read(text)[1]))
    assert {(each["price"], each["unit"]) for each in offers} == {(None, unit)}
    assert min((each["unit_price"] for each in offers), key=float) == lowest


@pytest.mark.parametrize("offers", [{"price": 5}, [{"lowPrice": 5}], {"priceSpecification": {"price": 5}}])
def test_a_nested_offer_s_price_is_not_taken_for_an_unread_one(read, offers):
    [offer], err = read(json.dumps({"name": TITLES[0], "offers": offers}), name="shop.jsonl")
    assert offer["price"] == "5.00"
    assert "price" not in err


def test_inspect_shows_deals_branches_and_unit_prices_however_late_they_come(entityres):
    rows = [{"id": f"a{number}", "title": f"Pan P{number}", "price": 5} for number in range(30)]
    write_lines(Path("shop.jsonl"), rows)
    assert not re.search("promotion|branch|unit", entityres("inspect", "shop.jsonl")[1])
    late = {"id": "z", "title": "Leeks", "price": "3,90 € / kg", "promo": "3 for 2", "store_id": "North"}
    write_lines(Path("shop.jsonl"), [*rows, late])
    assert re.search(r"Leeks .* 3\.90 +kg +3 for 2 +North", entityres("inspect", "shop.jsonl")[1])


@pytest.mark.parametrize("name", ["shop.json", "shop.jsonl"])
def test_a_list_with_prices_under_unknown_names_is_named_beside_a_known_one(read, name):
    wares = objects({"Kurzname": TITLES, "Ladenpreis": EUROS})
    text = json.dumps({"tags": objects({"name": ["x", "y"]}), "wares": wares})
    assert pairs(read(text, *hint(read(text, name=name)[1]), name=name)[0]) == EXPECTED


def test_a_row_that_groups_the_columns_is_not_taken_for_the_header(read):
    text = "Details;Values;\n" + table({"Item heading": TITLES, "Shelf price": PRICES, "stars": [5, 4, 3]})
    assert pairs(read(text)[0]) == EXPECTED
