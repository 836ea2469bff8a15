"""Files that a hand-made scraper wrote are read right, or the message says what is wrong with them."""

import json

import pytest
from test_unknown_names import EUROS, EXPECTED, PRICES, TITLES, hint, objects, pairs, table

DOLLARS = [f"${price}" for price in PRICES]


@pytest.mark.parametrize("names", [("title", "price"), ("item heading", "shelf price")])
def test_a_header_that_is_written_again_with_other_columns_replaces_the_first(read, names):
    title, price = names
    first = table({"page": ["a", "b"], title: TITLES[:2], price: EUROS[:2]})
    offers, err = read(first + table({price: EUROS[2:], "stars": [4], "votes": [7], title: TITLES[2:]}))
    assert pairs(offers) == EXPECTED
    assert "rejected" not in err


def test_a_row_that_repeats_some_names_of_columns_is_no_header(read):
    offers, _ = read(table({"new": ["new"] * 3, "sale": ["sale"] * 3, "title": TITLES, "price": ["", *PRICES[1:]]}))
    assert sorted(each["title"] for each in offers) == TITLES


@pytest.mark.parametrize(
    "document",
    [
        {"title": dict(enumerate(TITLES)), "price": dict(enumerate(PRICES))},
        {"item heading": dict(enumerate(TITLES)), "shelf price": dict(enumerate(PRICES))},
        {"columns": ["title", "price"], "index": [0, 1, 2], "data": EXPECTED},
        [["title", "price"], *EXPECTED],
        list(zip(TITLES, EUROS, strict=True)),
        dict(zip(TITLES, EUROS, strict=True)),
    ],
    ids=["by column", "unknown names", "split", "rows", "rows without a header", "prices under their titles"],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_table_in_json_is_read(read, document, indent):
    assert pairs(read(json.dumps(document, indent=indent, ensure_ascii=False), name="shop.json")[0]) == EXPECTED


def test_one_product_whose_values_are_all_numbers_is_no_price_list(read):
    [offer], _ = read(json.dumps({"id": 7, "title": "1984", "price": 9}), name="shop.json")
    assert (offer["title"], offer["price"]) == ("1984", "9.00")


@pytest.mark.parametrize("name", ["shop.json", "shop.jsonl"])
@pytest.mark.parametrize("label", ["category", "name"])
@pytest.mark.parametrize("place", [0, 1])
def test_products_inside_their_categories_are_read_past_an_empty_one(read, name, label, place):
    rows = objects({"title": TITLES, "price": PRICES})
    groups = [{label: f"Aisle {number}", "wares": each} for number, each in enumerate([rows[:1], rows[1:]])]
    groups.insert(place, {label: "Empty aisle", "wares": []})
    text = json.dumps(groups) if name == "shop.json" else "\n".join(map(json.dumps, groups))
    offers, err = read(text, name=name)
    if label == "name":
        offers, _ = read(text, *hint(err), name=name)
    assert pairs(each for each in offers if each["title"]) == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("shop.json", json.dumps([{"title": TITLES, "price": DOLLARS}]), 0),
        ("shop.csv", table({"title": [",".join(TITLES)], "price": [",".join(DOLLARS)]}), 0),
        ("shop.csv", table({"title": [TITLES], "price": [EUROS]}), 0),
        ("shop.csv", table({"source": [["Main shop"] * 40], "title": [TITLES], "price": [EUROS]}), 2),
    ],
    ids=["lists", "joined", "printed", "past a limit"],
)
def test_an_item_that_holds_a_whole_page_is_explained(read, name, text, code):
    assert "loop over the products" in read(text, name=name, code=code)[1]


def test_the_text_nodes_of_one_product_are_no_whole_page(read):
    item = {"title": ["Brenna", "Kettle", "K200"], "price": ["$", "24", "90"]}
    [offer], err = read(json.dumps(item), name="shop.jsonl")
    assert offer["price"] == "24.90"
    assert "whole page" not in err


@pytest.mark.parametrize("name", ["Item number", "productRef", "Код товара"])
def test_an_unread_code_that_tells_products_apart_gets_a_hint(read, name):
    text = table({name: ["A1", "A2", "A3"], "title": ["Valve", "Valve", "Hose"], "price": [5, 5, 7]})
    offers, err = read(text)
    assert len(offers) == 2
    assert [each["id"] for each in read(text, *hint(err))[0]] == ["A1", "A2", "A3"]


def test_a_row_number_and_a_code_that_changes_nothing_need_no_hint(read):
    columns = {"No": [1, 2, 3], "Item number": ["A1", "A1", "A3"], "title": ["Valve", "Valve", "Hose"]}
    assert "sku" not in read(table(columns | {"price": [5, 5, 7]}))[1]


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("12 dollars and 99 cents", "12.99"),
        ("Agregar,3 dólares con 50 centavos", "3.50"),
        ("250 dólares", "250.00"),
        ("1.299 pesos con 50 centavos", "1299.50"),
        ("89 reais com 90 centavos", "89.90"),
        ("12 euros et 5 centimes", "12.05"),
        ("5 pounds and 20 pence", "5.20"),
        ("Calificación 4 de 5,120 dólares", "120.00"),
        ("Rated 4.50 out of 5 $18.00", "18.00"),
        ("5 pounds", None),
        ("save 5 dollars", None),
    ],
)
def test_a_price_that_is_spelt_out_is_read(read, text, price):
    [offer], _ = read(table({"title": TITLES[:1], "price": [text]}))
    assert offer["price"] == price


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ('"Pan, deep","1,50" ', "Pan, deep"),
        ('"Pan" ,"1,50"', "Pan"),
        ('"Pan 12" deep, red","1,50"', 'Pan 12" deep, red'),
    ],
)
def test_a_row_that_was_quoted_by_hand_is_read(read, line, title):
    offers, _ = read(f'title,price\n{line}\n"Whisk","2,50"\n')
    assert pairs(offers) == [(title, "1.50"), ("Whisk", "2.50")]


def test_a_row_whose_quotes_leave_its_cells_in_doubt_is_rejected_with_the_cause(read):
    offers, err = read('title,price\n"Pan 12" deep,5\nWhisk,2\n')
    assert pairs(offers) == [("Whisk", "2.00")]
    assert "line 2: not valid CSV: text follows a closing quote" in err


def test_a_discount_that_is_the_reduced_price_gets_a_hint(read):
    text = table({"title": TITLES, "price": ["30 €", "15 €", "9 €"], "discount": EUROS})
    assert pairs(read(text, *hint(read(text)[1]))[0]) == EXPECTED


@pytest.mark.parametrize("discounts", [["5 €", "2 €", "3 €"], [20, 10, 4], ["20%", "10%", "4%"]])
def test_a_saving_or_a_percentage_is_not_taken_for_a_reduced_price(read, discounts):
    offers, err = read(table({"title": TITLES, "price": EUROS, "discount": discounts}))
    assert pairs(offers) == EXPECTED
    assert "price" not in err


def test_prices_inside_the_titles_get_a_hint(read):
    tiles = [f"{title} {price} Add to cart" for title, price in zip(TITLES, DOLLARS, strict=True)]
    text = table({"title": tiles})
    assert pairs(read(text, *hint(read(text)[1]))[0]) == list(zip(tiles, PRICES, strict=True))
