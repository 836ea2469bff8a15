"""An offer says which deal it has, and what the shop asks for a kilo, a litre, a metre or a piece."""

import pytest
from offers import night, priced

from scrapy_entityres import resolve


def offer(**fields):
    [survivor] = resolve([{"source": "shop", "title": "Hollin Apples"} | fields])
    return survivor["offers"][0]


@pytest.mark.parametrize(
    ("text", "price", "promotion"),
    [
        ("£2.50 each when you buy 2", None, "£2.50 each when you buy 2"),
        ("£3.00 £2.50 each when you buy 2", "3.00", "£2.50 each when you buy 2"),
        ("Buy 2, $2.50 each", None, "Buy 2, $2.50 each"),
        ("1,49 € beim Kauf von 3 Flaschen", None, "1,49 € beim Kauf von 3 Flaschen"),
        ("R$ 5,99 cada levando 3", None, "R$ 5,99 cada levando 3"),
        ("3,99 zł przy zakupie 2 szt.", None, "3,99 zł przy zakupie 2 szt."),
        ("2 for £5", None, "2 for £5"),
        ("£3.00 each Any 2 for £5", "3.00", "Any 2 for £5"),
        ("$3.49 or 2/$6", "3.49", "2/$6"),
        ("Was £4 Now £3 - 2 for £5", "3.00", "2 for £5"),
        ("£3 (£1.50/kg) 3 for 2", "3.00", "3 for 2"),
        ("£3 Save 20% when you buy 2", "3.00", "Save 20% when you buy 2"),
        ("Buy 2 get 1 free £3.00", "3.00", "Buy 2 get 1 free"),
        ("3,50 € 2x1", "3.50", "2x1"),
        ("4,20 € le 2ème à -50%", "4.20", "le 2ème à -50%"),
        ("€ 2,49 1+1 gratis", "2.49", "1+1 gratis"),
        ("$499 ($399 with coupon)", "499.00", "$399 with coupon"),
        ("Was £30.00 Now £24.00", "24.00", None),
        ("de R$ 100 por R$ 80", "80.00", None),
        ("£19.99 + £3.95 delivery", "19.99", None),
        ("Buy now £20", "20.00", None),
    ],
)
def test_a_deal_in_a_price_s_text(text, price, promotion):
    found = offer(price=text)
    assert (found["price"], found["promotion"]) == (price, promotion)


@pytest.mark.parametrize(
    ("fields", "promotion"),
    [
        ({"promo": "3 for 2"}, "3 for 2"),
        ({"promotions": [{"description": "2 for £5"}, {"text": "Meal deal"}]}, "2 for £5; Meal deal"),
        ({"coupon": "5% off"}, "5% off"),
        ({"offer": "Any 3 for £10"}, "Any 3 for £10"),
        ({"labels": ["2 for 1", "Vegan"]}, "2 for 1"),
        ({"sale_price": "2 for £5"}, "2 for £5"),
        ({"offer": "New"}, None),
        ({"discount": "20%"}, None),
        *(({"promo": nothing}, None) for nothing in (True, False, "false", 0, "N/A", "No promotion", "keine", "-", [])),
    ],
)
def test_a_deal_in_a_field(fields, promotion):
    found = offer(price="£3.90", **fields)
    assert (found["price"], found["promotion"]) == ("3.90", promotion)


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [
        ({"price": "3,90 € / kg"}, (None, "3.90", "kg")),
        ({"price": "£0.45/100g"}, (None, "4.50", "kg")),
        ({"price": "$3.99/lb"}, (None, "8.80", "kg")),
        ({"price": "R$ 39,90 kg"}, (None, "39.90", "kg")),
        ({"price": "189 руб./кг"}, (None, "189.00", "kg")),
        ({"price": "4/kg"}, (None, "4.00", "kg")),
        ({"price": "4,50 €/m"}, (None, "4.50", "m")),
        ({"price": "statt 4,90 €/kg 3,90 €/kg"}, (None, "3.90", "kg")),
        ({"price": "2,49 € (1 kg = 4,98 €)"}, ("2.49", "4.98", "kg")),
        ({"price": "£1.50 (12p per 100ml)"}, ("1.50", "1.20", "l")),
        ({"price": "7,50 € prix au kg : 15,00 €"}, ("7.50", "15.00", "kg")),
        ({"price": "£2.20 (£11.00 per kg) Clubcard Price £1.80 (£9.00 per kg)"}, ("2.20", "11.00", "kg")),
        ({"price": "£10 (£2.85 each)"}, ("10.00", "2.85", "piece")),
        ({"price": "8,40 € (pro Rolle 4,20 €)"}, ("8.40", None, None)),
        ({"price": "9,90 € (3,10 € la dose)"}, ("9.90", None, None)),
        ({"price": "4,20 € / Rolle"}, ("4.20", None, None)),
        ({"price": "24,90 €/m²"}, (None, None, None)),
        ({"price": "£15 / month"}, (None, None, None)),
        ({"price": 3.9, "unit": "kg"}, (None, "3.90", "kg")),
        ({"price": 3.9, "unit": "per 100g"}, (None, "39.00", "kg")),
        ({"price": 3.9, "unit": "kg", "quantity": 2}, ("3.90", None, None)),
        ({"price": 3.9, "unit": "kg", "title": "Hollin Rice 5kg"}, ("3.90", None, None)),
        ({"price": 3.9, "unit": "500 g"}, ("3.90", None, None)),
        ({"price": 3.9, "unit_price": 0.5, "unit": "100g"}, ("3.90", "5.00", "kg")),
        ({"price": 3.9, "unit_price": None, "unit": "kg"}, ("3.90", None, None)),
        ({"price": 3.9, "unitPrice": {"price": 1.5, "measure": "kg"}}, ("3.90", "1.50", "kg")),
        ({"price_per_kg": "7,80 €"}, (None, "7.80", "kg")),
        ({"unit_price": 3.9}, ("3.90", None, None)),
    ],
    ids=str,
)
def test_a_unit_price_and_that_a_survivor_gives_it_back(fields, wanted):
    [survivor] = resolve([{"source": "shop", "title": "Hollin Apples"} | fields])
    for [found] in (survivor["offers"], resolve([survivor])[0]["offers"]):
        assert (found["price"], found["unit_price"], found["unit"]) == wanted


def test_a_deal_s_start_and_end_are_changes_and_are_in_the_history(report):
    nights = ["£3", {"price": "£3", "promo": "3 for 2"}, {"price": "£3", "promo": "3 FOR 2"}, {"price": None}, "£3"]
    found = []
    for day, shown in enumerate(nights, 1):
        night(day, priced("Hollin Tea", a=shown))
        found.append([(row["change"], row["old_promotion"], row["their_promotion"]) for row in report("changes")])
    assert found == [[], [("promotion", None, "3 for 2")], [], [], [("promotion", "3 FOR 2", None)]]
    assert [row["promotion"] for row in report("history")] == [None, "3 for 2", "3 FOR 2", None, None]


def test_a_multibuy_price_is_no_drop(report):
    night(1, priced("Hollin Tea", me="£2.80", a="£3.00"), reference="me")
    night(2, priced("Hollin Tea", a="£2.50 each when you buy 2"))
    assert [row["change"] for row in report("changes")] == ["promotion"]


def test_goods_by_weight_are_compared_and_change_by_their_unit_price(report):
    night(1, priced("Hollin Apples", me="3,50 €/kg", a="3,90 € / kg", b="0,36 € / 100 g", c="0,80 €"), reference="me")
    night(2, priced("Hollin Apples", a="3,20 € / kg", b="3,60 €/kg", c="0,80 €"))
    found = [(row["change"], row["old_price"], row["new_price"], row["unit"]) for row in report("changes")]
    assert found == [("undercut", "3.90", "3.20", "kg"), ("drop", "3.90", "3.20", "kg")]
    [row] = report("matrix")
    assert [row[name] for name in ("cheapest", "cheapest_at", "my_gap", "unit")] == ["3.20", "a", "0.30", "kg"]
    assert "c: priced per pack" in row["notes"]


@pytest.mark.parametrize(
    ("mine", "theirs", "compared"), [("2,00 €", "3,00 €/kg", "1.50"), ("4 €/kg", "1,50 €", "3.00")]
)
def test_a_pack_and_a_price_by_weight_are_compared_on_my_basis(report, mine, theirs, compared):
    night(1, priced("Hollin Minced Beef 500 g", me=mine, a=theirs), reference="me")
    assert report("matrix")[0]["a"] == compared


@pytest.mark.parametrize("title", ["Hollin Bananas", "Hollin Bananas 1 kg"])
def test_another_unit_is_no_change_of_price(report, title):
    for day, (price, unit) in enumerate([("0.99", "piece"), ("3.99", "kg"), ("3.49", "kg")], 1):
        night(day, priced(title, a={"price": price, "unit": unit}))
        found = [(row["change"], row["old_price"]) for row in report("changes")]
        assert found == ([("drop", "3.99")] if day == 3 else [])


@pytest.mark.parametrize(
    ("title", "wanted"),
    [
        ("Norvik Ibuprofen 400 mg Tablets", (None, None)),
        ("Norvik Ibuprofen 400mg 24 Tablets", ("0.160", "piece")),
        ("Norvik Paracetamol 1 g comprimidos", (None, None)),
        ("Norvik Syrup 250 mg/5 ml", (None, None)),
        ("Norvik Syrup 250mg/5ml 100 ml", ("38.40", "l")),
        ("Norvik Gel 10 mg/g 50 g", ("76.80", "kg")),
        ("Hollin Saffron 1 g", ("3840.00", "kg")),
    ],
)
def test_a_medicine_s_strength_is_not_its_weight(report, title, wanted):
    night(1, priced(title, a="3.84"))
    [row] = report("matrix")
    assert (row["unit_price"], row["unit"]) == wanted
