import csv
import io
from decimal import Decimal

import openpyxl
import pytest
from offers import groups, night, offers, priced

from scrapy_entityres import resolve


def test_a_row_has_each_shop_and_where_i_stand(report):
    night(1, priced("Whisk", me={"price": 12, "sku": "W-1"}, a="€10", b="€11", c="€15"), reference="me")
    [row] = report("matrix")
    assert list(row)[:6] == ["sku", "title", "me", "a", "b", "c"]
    expected = {"sku": "W-1", "me": "12.00", "cheapest": "10.00", "cheapest_at": "a", "median": "11.50"}
    assert row.items() >= (expected | {"my_gap": "2.00", "my_gap_percent": "20.0", "my_rank": 3}).items()


@pytest.mark.parametrize(
    ("offer", "note"),
    [
        ({"price": "€8", "availability": "Sold out"}, "sold out"),
        ("€0.00", "zero price"),
        ("from €8", "a from price"),
        ("€8 - €12", "a price range"),
        ("2 for €8", "a multibuy price"),
        ("£8", "in GBP, with no rate"),
        ("$8", "in an unknown currency"),
    ],
)
def test_only_a_comparable_offer_is_the_cheapest(report, offer, note):
    night(1, priced("Whisk", a="€10", b="€11", c=offer))
    [row] = report("matrix")
    assert (row["cheapest"], row["notes"]) == ("10.00", f"c: {note}")


def test_staleness_counts_from_the_newest_observation(report):
    night(1, priced("Whisk", a="€8"))
    assert report("matrix")[0]["cheapest"] == "8.00"
    night(9, priced("Whisk", b="€10"))
    assert [report("matrix")[0][name] for name in ("cheapest", "notes")] == ["10.00", "a: stale"]
    assert report("matrix", "-s", "stale_days=8")[0]["cheapest"] == "8.00"


def test_a_catalogue_that_was_loaded_once_still_gives_my_gap(report):
    night(1, priced("Whisk", me=8), reference="me")
    night(20, priced("Whisk", a="€10"))
    assert [report("matrix")[0][name] for name in ("cheapest", "my_gap", "notes")] == ["8.00", "-2.00", None]


def test_rates_make_other_currencies_comparable(report, entityres, tmp_path):
    night(1, priced("Whisk", a="€10", b="£8"))
    (tmp_path / "rates.csv").write_text("Currency;Rate\nGBP;1,17\n")
    [row] = report("matrix", "--rates", "rates.csv", "--currency", "EUR")
    assert (row["b"], row["cheapest_at"], row["currency"]) == ("9.36", "b", "EUR")
    assert "--currency" in entityres("matrix", "--store", "s.db", "--rates", "rates.csv")[2]


@pytest.mark.parametrize(
    ("title", "unit_price", "unit"),
    [
        ("Cola 6 x 500 ml", "2.00", "l"),
        ("Cola 500ml (pack of 6)", "2.00", "l"),
        ("Beans 250 g", "24.00", "kg"),
        ("Batteries AA 12 pack", "0.500", "piece"),
        ("Vitamin C 500 mg 60 tablets", "0.100", "piece"),
        ("Whisk", None, None),
        ("Dishwasher Tablets 912 g (57 szt.)", "0.105", "piece"),
        ("Sausages 6 pack 450 g", "1.00", "piece"),
        ("Beans 400 g (Pack of 6)", "2.50", "kg"),
        ("Yoghurt 125 g x 4", "12.00", "kg"),
        ("Worki na śmieci 35 l 20 szt.", "0.300", "piece"),
        ("Kettle Chips Sea Salt 150 g", "40.00", "kg"),
        ("Descaler for Coffee Machines 500 ml", "12.00", "l"),
        ("Odkamieniacz do czajnika 250 ml", "24.00", "l"),
        ("Motor Oil 5W-30 5 l", "1.20", "l"),
        ("Norvik Cordless Drill 1.6 kg", None, None),
        ("Norvik XR-2041 18V 1.6 kg", None, None),
        ("Norvik Akkuschrauber 1,6 kg", None, None),
        ("Wiertarka udarowa 1,6 kg", None, None),
        ("Rice Cooker 1.8 l", None, None),
        ("Water Bottle 750 ml", None, None),
        ("Flea Drops for Dogs 10-20 kg", None, None),
        ("Hammock up to 120 kg", None, None),
        ("Jigsaw Puzzle 1000 pieces", None, None),
    ],
)
def test_the_price_by_measure(report, title, unit_price, unit):
    night(1, priced(title, a="€6"))
    assert [report("matrix")[0][name] for name in ("unit_price", "unit")] == [unit_price, unit]


def test_a_price_far_from_the_others_is_doubtful(report):
    night(1, priced("Whisk", a="€10", b="€11", c="€1.05"))
    assert [report("matrix")[0][name] for name in ("doubtful", "notes")] == ["c", "c: far from the other prices"]


def test_as_of_a_date(report):
    for day, rows in enumerate([{"a": "€10"}, {"a": "€10"}, {"a": "€9", "b": "€7"}, {"a": "€8"}], 1):
        night(day, priced("Whisk", **rows))
    assert [report("matrix", "--as-of", f"2026-03-0{day}")[0]["a"] for day in (1, 2, 3, 4)] == [
        *("10.00", "10.00", "9.00", "8.00")
    ]
    assert "b" not in report("matrix", "--as-of", "2026-03-02")[0]
    assert report("matrix", "--as-of", "2026-02-01") == []


def test_mine_without_a_match_and_theirs_that_i_lack(report):
    night(1, priced("Whisk", me=5, a=6) + priced("Kettle", me=20) + priced("Desk Lamp", a=9), reference="me")
    found = {only: report("matrix", "--only", only) for only in ("matched", "unmatched", "not-carried")}
    assert [[row["title"] for row in rows] for rows in found.values()] == [["Whisk"], ["Kettle"], ["Desk Lamp"]]
    assert [(row["source"], row["is_cheapest"]) for row in report("matrix", "--long", "--only", "matched")] == [
        *(("me", True), ("a", False))
    ]


def test_two_products_of_the_reference_never_merge():
    twin = {"source": "me", "title": "Norvik Whisk", "gtin": "4018735629041"}
    records = [twin | {"id": 1}, twin | {"id": 2}, twin | {"source": "a", "id": 1}]
    assert groups(resolve(records, reference="me")) == [["a:1", "me:1"], ["me:2"]]


def test_the_reference_outlasts_the_run_that_named_it(report, entityres):
    night(1, [{"source": "me", "id": number, "title": "Whisk"} for number in (1, 2)])
    assert len(report("matrix", "--reference", "me")) == 2
    night(2, offers(a="Whisk"))
    assert len(report("export")) == 2
    assert 'no source is called "mee"' in entityres("matrix", "--store", "s.db", "--reference", "mee")[2]
    assert len(report("export", "-s", "reference=none")) == 1


def test_csv_opens_cleanly_in_excel(report, tmp_path):
    night(1, priced("Crème Whisk", me="€1,012.50", a="€1020"), reference="me")
    report("matrix", "-o", "m.csv")
    assert (tmp_path / "m.csv").read_text().startswith("\ufeffsku,title,me,a,")
    report("matrix", "-o", "m.csv", "--separator", ";", "--decimal-mark", ",")
    [row] = csv.DictReader(io.StringIO((tmp_path / "m.csv").read_text("utf-8-sig")), delimiter=";")
    assert (row["me"], row["my_gap"]) == ("1012,50", "-7,50")


def test_a_workbook_has_numbers_links_and_marks(report, tmp_path):
    night(1, priced("Whisk", a={"price": "€9.90", "url": "https://a.example/w", "gtin": "036000291452"}, b="€11"))
    report("matrix", "-o", "m.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "m.xlsx").active
    row = {header.value: cell for header, cell in zip(*sheet.iter_rows(), strict=True)}
    assert (sheet.freeze_panes, row["gtin"].value, Decimal(str(row["a"].value))) == (
        "A2",
        "0036000291452",
        Decimal("9.9"),
    )
    assert (row["a"].hyperlink.target, row["a"].fill.fill_type, row["b"].fill.fill_type) == (
        *("https://a.example/w", "solid", None),
    )


@pytest.mark.parametrize("title", ["=1+1", " @SUM(A1)", "-2+3", "\t=1+1", "[bold]x\x1b[2J\x9b <script>"])
def test_scraped_text_stays_text(report, entityres, tmp_path, title):
    night(1, [{"source": "=a", "title": title, "price": 5, "url": "javascript:alert(1)//x/y"}])
    for name in ("m.csv", "m.xlsx"):
        report("matrix", "--long", "-o", name)
    cells = [cell for row in csv.reader(io.StringIO((tmp_path / "m.csv").read_text())) for cell in row]
    assert "'=a" in cells and any(title.strip()[:4] in cell for cell in cells)
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "m.xlsx").active for cell in row]
    assert any(title.strip()[:4] in str(cell.value) for cell in cells)
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    drawn = entityres("matrix", "--store", "s.db", "--format", "table")[1]
    assert title.strip()[:4] in drawn
    assert drawn.replace("\n", "").isprintable()


def test_a_terminal_shows_a_few_of_many_shops_and_counts_all(entityres):
    night(1, priced("Norvik Kettle", **{f"shop{n:03}": f"{500 - n} €" for n in range(100)}))
    _, out, _ = entityres("matrix", "--store", "s.db", "--format", "table")
    assert max(map(len, out.splitlines())) <= 160
    assert "401.00" in out and "92 more shops count" in out
