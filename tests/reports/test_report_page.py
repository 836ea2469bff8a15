"""The HTML report, in a real browser."""

import re
import shlex
from decimal import Decimal
from itertools import pairwise

import pytest
from offers import EVIL, groups, invented, night, priced
from playwright.sync_api import expect

from scrapy_entityres.files.write.table import Table
from scrapy_entityres.reports.output import Output

expect.set_options(timeout=30_000)

HEBREW = "שמן זית כתית מעולה 750 מ״ל (מארז 2) Yad Mordechai!"


@pytest.fixture
def opened(report, page, tmp_path):
    """Write a report and open it. Gives its main table."""

    def run(*command):
        report(*(command or ["matrix"]), "-o", "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page.get_by_role("main")

    return run


def test_the_report_searches_what_it_shows_and_sorts(opened, page):
    coded = {"price": "€20", "gtin": "4006381333931"}
    night(1, priced("Płyn Crème", a="€9", b="€11") + priced(EVIL, a="€100") + priced("Kettle", a=coded))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    titles = opened().locator("tbody td:first-child")
    page.get_by_role("button", name="cheapest").click()
    expect(titles).to_have_text(["Płyn Crème", "Kettle", EVIL])
    for words, found in (("plyn CREME", ["Płyn Crème"]), ("4006381", []), ("e_", [])):
        page.get_by_role("searchbox").fill(words)
        expect(titles).to_have_text(found)
    assert len(requests) == 1


def test_a_price_opens_its_offer_with_the_command_that_corrects_it(opened, page, report):
    theirs = {"source": "a", "id": "7'; $(x)", "title": f"Tonvik QH700X Headphones {EVIL}", "seller": EVIL}
    theirs |= {"price": "€9", "url": "https://a.example/w"}
    other = priced("Kettle", b={"price": 1, "url": "javascript:alert(3)//a/b"})
    night(1, [*priced("Tonvik QH-700X Headphones", me="€10"), theirs, *other], reference="me", match_threshold=0.01)
    table, dialog = opened(), page.get_by_role("dialog")
    table.get_by_role("button", name="9.00").press("Enter")
    for part in (
        theirs["title"],
        f"Seller{EVIL}",
        f"a:{theirs['id']}",
        "2026-03-01 02:00",
        "fuzzy matching, with confidence 0.",
    ):
        expect(dialog).to_contain_text(part)
    assert [link.get_attribute("href") for link in page.locator("a").all()] == ["https://a.example/w"]
    report(*shlex.split(dialog.locator("code").inner_text())[1:])
    assert len(groups(report("export"))) == 3
    page.keyboard.press("Escape")
    table.get_by_role("button", name="No price at b").click()
    expect(dialog.locator("code")).to_contain_text("same 'me:Tonvik QH-700X Headphones' URL")
    page.keyboard.press("Escape")
    table.get_by_role("button", name="1.00").click()
    expect(dialog).to_contain_text("b:Kettle")
    expect(page.locator("a")).to_have_count(0)


def test_it_opens_on_the_summary_the_changes_and_the_problems_and_filters_by_my_columns(opened, page):
    mine = priced("Whisk", me={"price": 6, "team": EVIL}) + priced("Lamp", me={"price": 6, "team": "Light"})
    night(1, mine + priced("Whisk", a=6, **{EVIL: 7}) + priced("Lamp", a=6), reference="me")
    night(2, priced("Whisk", a=4.5) + priced("Lamp", a=4.5))
    table, changes = opened("matrix", "--columns", "team"), page.get_by_role("region", name="Changes")
    expect(page.get_by_role("alert")).to_contain_text(f"{EVIL} has a problem: it is missing")
    expect(page.get_by_role("region", name="Competitors")).to_contain_text("75.0")
    expect(changes.locator("tbody tr")).to_have_count(4)
    expect(changes).to_be_in_viewport()
    page.get_by_role("combobox", name="team").select_option(label=EVIL)
    expect(table.locator("tbody td:nth-child(2)")).to_have_text(["Whisk"])
    expect(changes.locator("tbody td:first-child")).to_have_text(["undercut", "drop"])
    changes.get_by_role("button", name="4.50").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("a:Whisk")


@pytest.mark.parametrize("width", [1300, 375])
def test_thirty_shops_and_hebrew_titles_keep_their_layout(opened, page, width):
    prices = {f"shop{n}.example": 20 + n for n in range(30)}
    for day in (1, 2):
        night(day, priced(HEBREW, me=30, **prices) + priced("Whisk \u202e" + "x" * 300, me=2), reference="me")
    page.set_viewport_size({"width": width, "height": 700})
    table = opened()
    title = table.get_by_role("button", name=HEBREW).last
    title.scroll_into_view_if_needed()
    table.locator(".frame").evaluate("frame => frame.scrollLeft = 2000")
    box = title.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] < width / 2
    assert title.evaluate("element => getComputedStyle(element).direction") == "rtl"
    assert page.evaluate("document.documentElement.scrollWidth") == width
    title.click()
    labels = page.locator(".line text")
    expect(labels).to_have_count(31)
    assert len(set(labels.evaluate_all("all => all.map(each => getComputedStyle(each).fill)"))) == 31
    tops = sorted(label.bounding_box()["y"] for label in labels.all())
    assert min(b - a for a, b in pairwise(tops)) >= 14
    widths = page.locator(".price").evaluate_all(
        "all => all.map(each => parseFloat(getComputedStyle(each).strokeWidth))"
    )
    assert widths[-1] > 2 * max(widths[:-1]) and labels.last.text_content() == "me"
    assert page.get_by_role("dialog").evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")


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
    page.get_by_role("button", name="a", exact=True).dblclick()
    expect(page.locator("tbody tr").first).to_contain_text("Product 19999")
    page.get_by_role("searchbox").fill("product 17345")
    expect(page.locator("tbody tr").last).to_contain_text("Product 17336")
