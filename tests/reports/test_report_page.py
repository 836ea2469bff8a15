"""The HTML report, in a real browser."""

import csv
import re
import shlex
from decimal import Decimal
from itertools import pairwise

import pytest
from axe_playwright_python.sync_playwright import Axe
from market import load_market
from offers import EVIL, groups, invented, night, priced
from playwright.sync_api import expect
from pypdf import PdfReader

from scrapy_entityres import open_store
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.reports.output import Output

expect.set_options(timeout=30_000)

HEBREW = "שמן זית כתית מעולה 750 מ״ל (מארז 2) Yad Mordechai!"


@pytest.fixture
def opened(report, page, tmp_path):
    """Write a report and open it. Gives its last table."""

    def run(*command):
        report(*(command or ["matrix"]), "-o", "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.get_by_role("main")).to_be_visible()
        return page.get_by_role("region").last

    return run


def part(page, name):
    return page.get_by_role("region", name=name, exact=True)


def saved(page, button, tmp_path):
    with page.expect_download() as download:
        button.click()
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    return path


def csv_of(page, name, tmp_path):
    with saved(page, part(page, name).get_by_role("button", name="Save CSV"), tmp_path).open(
        encoding="utf-8-sig"
    ) as file:
        return list(csv.DictReader(file))


def pasted(page):
    page.context.grant_permissions(["clipboard-read"])
    return page.evaluate("navigator.clipboard.readText()")


def many_shops(products=3):
    prices = {f"shop{n}.example": 20 + n for n in range(24)}
    for day in (1, 2):
        rows = [row for n in range(products) for row in priced(f"{HEBREW} {n}", me=30, **prices)]
        night(day, rows + priced("Whisk \u202e" + "x" * 300, me=2), reference="me")


def test_search_and_sorting_live_in_the_address_and_back_closes_a_dialog(opened, page):
    coded = {"price": "€20", "gtin": "4006381333931", "id": "K-77"}
    night(1, priced("Płyn Crème", a="€9", b="€11") + priced(EVIL, a="€100") + priced("Kettle", a=coded))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    table = opened()
    titles = table.locator("tbody td:first-child button")
    page.get_by_role("button", name="Lowest price").click()
    expect(titles).to_have_text(["Płyn Crème", "Kettle", EVIL])
    for words, found in (("plyn CREME", ["Płyn Crème"]), ("4006381", ["Kettle"]), ("e_", []), ("a:k-77", ["Kettle"])):
        page.get_by_role("searchbox").fill(words)
        expect(titles).to_have_text(found)
    assert len(requests) == 1
    titles.click()
    page.reload()
    expect(page.get_by_role("dialog")).to_contain_text("a:K-77")
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(titles).to_have_text(["Kettle"])
    page.get_by_role("searchbox").fill("")
    expect(titles).to_have_text(["Płyn Crème", "Kettle", EVIL])


def test_a_price_opens_its_offer_with_the_command_that_corrects_it(opened, page, report):
    theirs = {"source": "a", "id": "7';  $(x)", "title": f"Tonvik QH700X Headphones {EVIL}", "seller": EVIL}
    theirs |= {"price": "€9", "url": "https://a.example/w"}
    other = priced("Kettle", b={"price": 1, "url": "javascript:alert(3)//a/b"})
    night(1, [*priced("Tonvik QH-700X Headphones", me="€10"), theirs, *other], reference="me", match_threshold=0.01)
    table, dialog = opened(), page.get_by_role("dialog")
    table.get_by_role("button", name="9.00").press("Enter")
    for text in (
        theirs["title"],
        f"Seller{EVIL}",
        "2026-03-01 02:00",
        "fuzzy matching, with confidence 0.",
    ):
        expect(dialog).to_contain_text(text)
    assert [link.get_attribute("href") for link in page.locator("a").all()] == ["https://a.example/w"]
    dialog.get_by_role("button", name="Copy").click()
    assert pasted(page) == dialog.locator("code").inner_text()
    report(*shlex.split(pasted(page))[1:])
    assert len(groups(report("export"))) == 3
    page.keyboard.press("Escape")
    table.get_by_role("button", name="No price at b").click()
    dialog.get_by_role("textbox").fill("https://b.example/p?a=1&b=2")
    expect(dialog.locator("code")).to_contain_text("same 'me:Tonvik QH-700X Headphones' 'https://b.example/p?a=1&b=2'")
    page.keyboard.press("Escape")
    table.get_by_role("button", name="1.00").click()
    expect(dialog).to_contain_text("b:Kettle")
    expect(page.locator("a")).to_have_count(0)


def test_new_undercuts_are_named_cheapest_first(opened, page):
    night(1, priced("Whisk", me=20, a=21, b=21, c=21, d=21), reference="me")
    night(2, priced("Whisk", a=18, b=16, c=19, d=17))
    opened("matrix")
    expect(part(page, "Where you are undercut").locator("td.news")).to_have_text(["New: b, d, a, c"])


def test_it_opens_on_the_answers_and_every_part_follows_the_filters(opened, page):
    teams = {"Whisk": EVIL, "Lamp": "ARIEL", "Kettle": "Ariel"}
    mine = [row for title, team in teams.items() for row in priced(title, me={"price": 6, "team": team})]
    night(1, mine + priced("Whisk", a=6, **{EVIL: 7}) + priced("Lamp", a=5) + priced("Kettle", a=8), reference="me")
    night(2, priced("Whisk", a=4.5) + priced("Lamp", a=4.5) + priced("Kettle", a=8))
    table, undercut = opened("matrix", "--columns", "team"), part(page, "Where you are undercut")
    expect(page.get_by_role("alert")).to_contain_text(f"{EVIL} has a problem: it is missing")
    expect(undercut.locator("td.news")).to_have_text(["Cut again: a", "New: a"])
    expect(undercut).to_be_in_viewport()
    expect(part(page, "Where you have room to go up").locator("tbody")).to_contain_text("Kettle")
    expect(part(page, "Rivals").locator(".line")).to_have_count(3)
    expect(page.get_by_role("combobox", name="Team").locator("option")).to_have_count(3)
    page.get_by_role("combobox", name="Team").select_option(label=EVIL)
    page.reload()
    expect(table.locator("tbody td:first-child button")).to_have_text(["Whisk"])
    expect(part(page, "Changes").locator("tbody td:nth-child(2)")).to_have_text(["Undercut", "Drop"])
    expect(part(page, "Rivals").locator("tbody tr").first).to_contain_text("a75.0−25.0")
    expect(part(page, "Your position by team").locator("tbody tr")).to_have_count(1)
    expect(part(page, "Where you have room to go up")).to_contain_text("You are not the cheapest")
    assert not re.search(r"[a-z]_[a-z]", " ".join(page.locator("th").all_inner_texts()))
    part(page, "Changes").get_by_role("button", name="4.50").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("a:Whisk")


@pytest.mark.parametrize("flags", [[], ["--with-shipping"]])
def test_the_page_the_commands_the_digest_and_python_agree(opened, page, report, entityres, tmp_path, flags):
    def texts(rows, names):
        return sorted(tuple("" if row[name] is None else str(row[name]) for name in names) for row in rows)

    load_market(products=40)
    opened("matrix", "--offset=-0.01", *flags)
    expect(page.locator("header")).to_contain_text("include shipping" if flags else "without shipping")
    digest = entityres("digest", "--offset=-0.01", *flags, "--store", "s.db")[1]
    store, keywords = open_store("s.db"), {"with_shipping": bool(flags)}
    matrix = report("matrix", "--columns", "category", *flags)
    assert texts(csv_of(page, "All prices", tmp_path), matrix[0]) == texts(matrix, matrix[0])
    changes = report("changes", "--only", "matched", *flags)
    names = [name for name in changes[0] if name != "seen_at"]
    in_python = store.changes(only="matched", **keywords)
    assert texts(csv_of(page, "Changes", tmp_path), names) == texts(changes, names) == texts(in_python, names)

    names = ["sku", "my_price", "suggested_price", "reason"]
    undercut = csv_of(page, "Where you are undercut", tmp_path)
    room = csv_of(page, "Where you have room to go up", tmp_path)
    gaps = {row["sku"]: Decimal(row["my_gap"]) for row in matrix if row["my_gap"]}
    suggestions = report("suggest", "--offset=-0.01", *flags)
    assert texts(suggestions, names) == texts(store.suggest(offset="-0.01", **keywords), names)
    assert texts(undercut + room, names) == texts([row for row in suggestions if gaps.get(row["sku"])], names)
    assert {row["sku"]: Decimal(row["my_gap"]) for row in undercut} == {s: gap for s, gap in gaps.items() if gap > 0}
    assert f"{len(undercut)} undercut, " in digest and f" {len(room)} cheapest" in digest
    news = [row for row in undercut if row["news"]]
    assert news and f"{len(news)} new undercut" in digest
    suggested = {row["sku"]: row["suggested_price"] for row in suggestions}
    quoted = re.findall(r"• (\d+) .*\n.*Suggested: ([\d.]+)\.", digest)
    assert quoted and all(suggested[sku] == price for sku, price in quoted)

    names = ["source", "price_index", "cheaper", "equal", "dearer", "sold_out"]
    rivals = csv_of(page, "Rivals", tmp_path)
    assert texts(rivals, names) == texts(report("summary", *flags), names) == texts(store.summary(**keywords), names)
    assert all(f"• {row['source']} {row['price_index']}" in digest for row in rivals)
    page.get_by_role("combobox", name="Category").select_option(label="Audio")
    daily = report("summary", "--daily", "--where", "category=audio", *flags)
    points = [f"{row['source']}: {row['price_index']:g} on {row['date']}" for row in daily if row["price_index"]]
    assert sorted(part(page, "Rivals").locator(".line:not(.mine) title").all_text_contents()) == sorted(points)


def test_rows_leave_the_page_as_text_and_a_copy_has_no_costs(opened, page, tmp_path):
    mine = {"price": 20, "cost": "13.37", "Einkauf netto": "11.11", "category": "Tea"}
    night(1, priced("=1+1", me=mine, a=12) + priced("Whisk", me=mine, a=25), reference="me")
    table = opened("matrix", "--columns", "Einkauf netto")
    page.get_by_role("searchbox").fill("=1")
    expect(table.locator("tbody tr")).to_have_count(1)
    table.get_by_role("button", name="Copy rows").click()
    _, row = pasted(page).splitlines()
    assert row.startswith("'=1+1\t'=1+1\t") and "13.37" in row
    copy = saved(page, page.get_by_role("button", name="Save a copy without costs"), tmp_path)
    assert not re.search(rf"13\.37|11\.11|6\.63|33\.2|{tmp_path}", copy.read_text("utf-8"))
    page.goto(copy.as_uri())
    expect(part(page, "Where you are undercut")).to_contain_text("+8.00")
    page.get_by_role("button", name="25.00").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("a:Whisk")


def test_paper_has_every_row_and_every_price(opened, page, tmp_path):
    prices = {f"shop{n}.example": f"{700 + n}.55" for n in range(24)}
    for day in (1, 2):
        rows = [row for n in range(30) for row in priced(f"Kettle K{n}00", me=712, **prices | {"a": 720 - day})]
        night(day, rows, reference="me")
    opened()
    page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    text = " ".join(sheet.extract_text() for sheet in PdfReader(tmp_path / "report.pdf").pages)
    assert text.count("723.55") == 30 and len(re.findall(r"719\.00\s+718\.00", text)) == 30
    expect(part(page, "Where you are undercut").locator("tbody tr")).to_have_count(8)


@pytest.mark.parametrize("width", [1300, 375])
def test_the_arrow_keys_never_hide_the_focus_and_my_prices_stay_in_view(opened, page, width):
    many_shops()
    page.set_viewport_size({"width": width, "height": 700})
    table = opened()
    expect(part(page, "Where you are undercut").get_by_text("+10.00").locator("visible=true").first).to_be_in_viewport()
    table.locator("th button").first.focus()
    uncovered = """() => {
        const box = document.activeElement.getBoundingClientRect();
        const isOnTop = (x) => document.activeElement.contains(document.elementFromPoint(x, box.top + 4));
        return isOnTop(box.left + 2) && isOnTop(box.right - 2);
    }"""
    visited = set()
    for key in ["ArrowDown", *["ArrowRight"] * 27, "ArrowDown", *["ArrowLeft"] * 14]:
        page.keyboard.press(key)
        assert page.evaluate(uncovered), key
        visited.add(page.evaluate("document.activeElement.textContent"))
    assert len(visited) > 20
    row = table.locator("tbody tr").first
    for text in ("30.00", "+10.00", "+50.0%", "shop0.example"):
        expect(row.locator(".frozen").get_by_text(text).locator("visible=true").first).to_be_in_viewport(ratio=0.9)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    assert not page.evaluate("document.activeElement.closest('table')")


@pytest.mark.parametrize(("width", "scheme"), [(1300, "light"), (375, "dark")])
def test_an_accessibility_check_passes(opened, page, width, scheme):
    load_market()
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)
    for command in ("matrix", "matrix --long", "changes", "status"):
        opened(*command.split())
        assert Axe().run(page).response["violations"] == []
    opened().locator("tbody button").first.click()
    expect(page.locator("dialog svg")).to_be_visible()
    assert Axe().run(page).response["violations"] == []


@pytest.mark.parametrize("width", [1300, 375])
def test_many_shops_and_hebrew_titles_keep_their_layout(opened, page, width):
    many_shops(products=1)
    page.set_viewport_size({"width": width, "height": 700})
    title = opened().get_by_role("button", name=HEBREW)
    assert title.evaluate("element => getComputedStyle(element).direction") == "rtl"
    assert page.evaluate("document.documentElement.scrollWidth") == width
    title.click()
    labels = page.locator("dialog .line text")
    expect(labels).to_have_count(25)
    assert len(set(labels.evaluate_all("all => all.map(each => getComputedStyle(each).fill)"))) == 25
    tops = sorted(label.bounding_box()["y"] for label in labels.all())
    assert min(b - a for a, b in pairwise(tops)) >= 14
    widths = page.locator("dialog .price").evaluate_all(
        "all => all.map(each => parseFloat(getComputedStyle(each).strokeWidth))"
    )
    assert widths[-1] > 2 * max(widths[:-1]) and labels.last.text_content() == "me"
    assert page.get_by_role("dialog").evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")


@pytest.mark.parametrize("flags", [[], ["--long"], ["--only", "matched"], ["--as-of", "2020-01-01"]])
def test_a_catalogue_without_rivals_has_a_page_and_a_digest(opened, page, entityres, flags):
    night(1, priced("Whisk", me=5), reference="me")
    opened("matrix", *flags)
    expect(part(page, "Rivals")).to_contain_text("No rival has been crawled.")
    assert "1 with no rival price" in entityres("digest", "--store", "s.db")[1]


@pytest.mark.parametrize("command", ["matrix", "history"])
def test_a_chart_has_steps_and_gaps_in_one_currency(opened, page, command):
    sold_out = {"price": "€9", "availability": "sold out"}
    for day, price in enumerate(["€10", "€9", sold_out, "€8", "£7", "€8"], 1):
        night(day, priced("Whisk", a=price, b="€11", c="900 CZK"))
    opened(command).get_by_role("button", name="Whisk").first.click()
    expect(page.locator("figcaption")).to_contain_text(re.compile("in EUR.*left out: a, c"))
    line = page.locator(".line", has_text="a: 10")
    assert re.sub(r"[\d.,]", "", line.locator(".price").get_attribute("d")) == "MHVHMHMH"
    expect(page.locator(".line")).to_have_count(2)


def test_an_offer_far_down_a_large_report_has_its_details_too(opened, page):
    night(1, rows := invented(250, shops=2))
    table = opened()
    for row in (rows[0], rows[-2], rows[250]):
        page.get_by_role("searchbox").fill(row["title"])
        table.get_by_role("button", name=row["price"][:-2], exact=True).click()
        expect(page.get_by_role("dialog")).to_contain_text(f"shop0:{row['id']}")
        page.keyboard.press("Escape")


def test_a_report_of_20000_products_draws_one_page_at_a_time(page, tmp_path):
    rows = [[f"Product {n}", *(Decimal(n + shop) for shop in range(10))] for n in range(20_000)]
    Output(str(tmp_path / "big.html")).write(Table("Prices", ["title", *"abcdefghij"], rows))
    page.goto((tmp_path / "big.html").as_uri())
    expect(page.get_by_role("status")).to_have_text("1–100 of 20,000")
    page.get_by_role("button", name="A", exact=True).dblclick()
    expect(page.locator("tbody tr").first).to_contain_text("Product 19999")
    page.get_by_role("searchbox").fill("product 17345")
    expect(page.locator("tbody tr").last).to_contain_text("Product 17336")
