import json
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from offers import json_lines

from scrapy_entityres import resolve

CASES = json_lines((Path(__file__).parents[1] / "cases" / "prices.jsonl").read_text(encoding="utf-8"))


def offer(raw, settings=None, **fields):
    record = {"source": "shop", "title": "Desk Lamp", "price": raw} | fields
    return resolve([record], **settings or {})[0]["offers"][0]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_a_hard_price(case):
    found = offer(case["raw"], url=case.get("url"), currency=case.get("currency_hint"))
    assert (found["price"] and Decimal(found["price"])) == (case["amount"] and Decimal(case["amount"]))
    assert found["price"] is None or found["currency"] == case["currency"]


@pytest.mark.parametrize(
    ("raw", "price", "currency", "kind"),
    [
        ("ab 12,50 €", "12.50", "EUR", "from"),
        ("£10 - £25", "10.00", "GBP", "range"),
        ("2 for £5", None, "GBP", "multibuy"),
        ("0,00 €", "0.00", "EUR", "zero"),
        ("Call for price", None, None, "none"),
        ("UVP 59,99 € nur 44,90 € inkl. 19% MwSt.", "44.90", "EUR", "exact"),
        ("1 299,00 zł", "1299.00", "PLN", "exact"),
        ("12 990 руб.", "12990.00", "RUB", "exact"),
        ("₹1,24,999", "124999.00", "INR", "exact"),
        ("<del>€30.00</del> €24.00", "24.00", "EUR", "exact"),
        ("2,49 € (4,98 €/kg)", "2.49", "EUR", "exact"),
        ("£19.99 + £3.95 delivery", "19.99", "GBP", "exact"),
        ("Save £5.00", None, None, "none"),
        ("1.980円(税込)", "1980", "JPY", "exact"),
    ],
)
def test_a_price_has_a_kind_and_keeps_its_raw_text(raw, price, currency, kind):
    found = offer(raw)
    assert [found[key] for key in ("price", "currency", "price_kind", "price_raw")] == [price, currency, kind, raw]


def test_a_source_s_options_settle_what_the_text_can_not():
    settings = {"sources": {"shop": {"currency": "CAD", "decimal_mark": "."}}}
    assert (offer("$1.299")["currency"], offer("$1.299", settings)["currency"]) == (None, "CAD")
    assert offer("$1.299", settings)["price"] == "1.299"


@given(
    st.integers(1, 10**8),
    st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
    st.sampled_from(["{} €", "€{}", "EUR {}", "Price: {} EUR"]),
)
def test_any_amount_is_read_back_in_any_locale(cents, marks, pattern):
    amount = Decimal(cents) / 100
    found = offer(pattern.format(f"{amount:,.2f}".translate(str.maketrans(",.", marks))))
    assert (Decimal(found["price"]), found["currency"]) == (amount, "EUR")


@given(
    st.integers(10**4, 10**11),
    st.sampled_from(
        [
            ({10**8: "억", 10**4: "만"}, " ", "원"),
            ({10**8: "億", 10**4: "万"}, "", "円"),
            ({10**9: " млрд", 10**6: " млн", 1000: " тыс."}, " ", " руб."),
            ({10**9: " milyar", 10**6: " milyon", 1000: " bin"}, " ", " TL"),
        ]
    ),
)
def test_any_amount_is_read_back_from_words_for_powers_of_ten(amount, language):
    words, gap, sign = language
    parts, rest = [], amount
    for scale, word in (words | {1: ""}).items():
        count, rest = divmod(rest, scale)
        parts += [f"{count}{word}"] if count else []
    assert Decimal(offer(gap.join(parts) + sign)["price"]) == amount


@pytest.mark.parametrize(
    ("raw", "wanted"),
    [
        ("Regular price $20.00 Sale price $15.00 Unit price / per", {"price": "15.00", "regular_price": "20.00"}),
        ("Běžná cena 890 Kč", {"price": "890.00", "regular_price": None}),
        ("£24.00 Ex Tax: £20.00", {"price": "24.00", "tax_included": True}),
        ("Prix HT : 20,00 € Prix TTC : 24,00 €", {"price": "24.00", "tax_included": True}),
        ("1.234,56 TL + KDV", {"price": "1234.56", "tax_included": False}),
        ("30,00 € 22,00 € inkl. MwSt., zzgl. Versand", {"price": "22.00", "regular_price": "30.00", "shipping": None}),
        ("24,00 € (inkl. 3,83 € MwSt.)", {"price": "24.00", "tax_included": True}),
        ("19,99 € inkl. 19% MwSt. zzgl. 4,95 € Versand", {"price": "19.99", "shipping": "4.95"}),
        ("19,99 € inkl. Versand", {"shipping": "0", "tax_included": None}),
        ("£19.99 Free delivery over £50", {"price": "19.99", "shipping": None}),
        ("£59.99 Free delivery over £50", {"price": "59.99", "shipping": "0"}),
        ("£18.00 with Clubcard £24.00", {"price": "24.00", "member_price": "18.00"}),
        ("Members £18.00", {"price": None}),
        ("129,00 zł 109,00 zł najniższa cena z 30 dni przed obniżką", {"price": "129.00", "regular_price": None}),
        ("Prezzo più basso negli ultimi 30 giorni: 19,99 € 24,99 €", {"price": "24.99"}),
        ("29,99 € 30-Tage-Bestpreis: 24,99 €", {"price": "29.99"}),
        ("R$ 499,00 em até 10x sem juros de R$ 49,90", {"price": "499.00"}),
        ("10 cuotas de $ 1.500", {"price": None}),
        ("1 299 99 €", {"price": "1299.99"}),
        ("£10 £20", {"price": "10.00", "regular_price": "20.00"}),
        ("19,99 €¹", {"price": "19.99"}),
        ("199 руб. 90 коп.", {"price": "199.90"}),
        ("Rp 1,5 jt", {"price": "1500000"}),
        ("ALL 1500", {"price": "1500", "currency": "ALL"}),
        ("59,00 € Sutaupote 20,00 €", {"price": None}),
        ("59,00 € 20,00 € ietaupījums", {"price": None}),
        ("Today at our shop: £30.00 £24.00 while stocks last", {"price": "24.00"}),
        ("Top 10", {"price": None}),
        ("$499 ($399 with trade-in)", {"price": "499.00", "regular_price": None}),
        ("$12.99 with coupon $15.99", {"price": "15.99"}),
        ("£12.99 with coupon, ex VAT: £15.99", {"price": "15.99", "tax_included": False}),
        ("129 zł 99 zł z kodem LATO", {"price": "129.00"}),
        ("1 290 ₽ 1 090 ₽ с Ozon Картой", {"price": "1290.00", "member_price": "1090.00"}),
        ("£30 £24 with SPRING", {"price": None}),
        ("£24 after cashback £30", {"price": "30.00"}),
        ("£24 for students £30", {"price": None}),
        ("$5.00 $4.25 when you buy 12", {"price": "5.00", "promotion": "$4.25 when you buy 12"}),
        ("30 € 24 € für Neukunden", {"price": None}),
        ("$499 $399 refurbished", {"price": None}),
        ("4,50 € dès 6 pièces 3,90 €", {"price": "4.50"}),
        ("12 990 Ft 9 990 Ft kuponnal", {"price": None}),
        ("$40 $32 (open box)", {"price": None}),
        ("30,00 € 24,00 € sofort lieferbar", {"price": "24.00"}),
        ("£30 £24 for a limited time", {"price": "24.00"}),
        ("24,00 € Tavahind 30,00 €", {"price": "24.00"}),
        ("£30 £24 with free delivery", {"price": "24.00"}),
        ("$399 with 2 year warranty", {"price": "399.00"}),
        ("10,00 € ab 10 Stück 8,00 €", {"price": "10.00"}),
        ("10,00 € 8,00 € ab 10 Stück", {"price": "10.00"}),
        ("12,00 € 10,00 € ab 10 Stück 8,00 €", {"price": "10.00", "regular_price": "12.00"}),
        ("£10.00 10+ £8.00", {"price": "10.00"}),
        ("£2.50 £1.25 each", {"price": None}),
        ("129 zł 99 zł / szt.", {"price": "99.00", "regular_price": "129.00"}),
        ("£10.00 £0.42/each", {"price": "10.00"}),
        ("£2.50 83p per item", {"price": "2.50"}),
        ("1 000 ₽ 333 ₽ за шт", {"price": "1000.00"}),
        ("$30 $24 plus shipping", {"price": "24.00", "shipping": None}),
        ("£30 £24 or 3 payments of £8", {"price": "24.00"}),
        ("£30 £24 each", {"price": "24.00"}),
        ("₹199 ₹1,999 90% off", {"price": "199.00", "regular_price": "1999.00"}),
        ("₹199 ₹1,999 10% off", {"price": None}),
        ("29,90 kr Jämförpris 19,93 kr", {"price": "29.90"}),
    ],
)
def test_all_the_terms_in_a_price_s_text_are_read(raw, wanted):
    found = offer(raw)
    assert {key: found[key] for key in wanted} == wanted


def test_every_current_iso_code_is_a_currency():
    codes = sorted(
        json.loads(files("scrapy_entityres.text").joinpath("data", "currencies.json").read_text("utf-8"))["decimals"]
    )
    survivors = resolve({"id": code, "title": code, "price": f"1500 {code}"} for code in codes)
    assert len(codes) > 170
    assert sorted(offer["currency"] for each in survivors for offer in each["offers"]) == codes
