"""An offer stays one offer when its name changes, and a name that goes to another product starts a new record."""

from pathlib import Path

import pytest
from offers import entity_ids, invented, json_lines, night, priced

from scrapy_entityres import resolve
from scrapy_entityres.config import Config
from scrapy_entityres.runs.naming import following
from scrapy_entityres.runs.pending import resolve_pending, tag_items
from scrapy_entityres.runs.run import Run

KETTLE, LAMP = "Norvik Electric Kettle K200", "Brenna LED Desk Lamp"
TITLES = [row["title"] for row in invented(40, shops=1)]


def pages(pattern, price=20, titles=TITLES):
    return [
        {"url": "https://a.example" + pattern.format(n=n, slug=title.lower().replace(" ", "-")), "title": title}
        | {"price": price}
        for n, title in enumerate(titles)
    ]


def unnamed(*titles, price=20):
    return [{"source": "a", "title": title, "price": price} for title in titles]


def kinds(report):
    return sorted(row["change"] for row in report("changes"))


@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize("moved", ["/products/{slug}", "/p/{n}?sid=x9", "/p/10{n}"])
def test_pages_that_move_stay_one_offer_each(report, moved, complete):
    before = night(1, pages("/p/{n}"), complete=complete)
    after = night(2, pages(moved, 22), complete=complete)
    assert [each["entity_id"] for each in after] == [each["entity_id"] for each in before]
    assert [(row["price"], row["url"]) for row in report("matrix", "--long") if row["title"] == TITLES[0]] == [
        ("22.00", pages(moved)[0]["url"])
    ]
    assert kinds(report) == ["rise"] * 40
    assert [row["price"] for row in report("history", "a.example:a.example/p/0")] == ["20.00", "22.00"]
    assert [(row["offers"], row["problem"]) for row in report("status")] == [(40, None)]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_session_id_makes_no_new_offers_and_a_decision_holds(kind, entityres, request, monkeypatch):
    store = "s.db" if kind == "sqlite" else request.getfixturevalue("postgres")
    monkeypatch.setattr(following, "_READ_WHOLE", 0)
    Path("d.csv").write_text("verdict,a,b\nsame,a.example:a.example/p/0?s=1,me:Whisk\n")
    resolve(priced("Whisk", me=5), store=store)
    for day in range(1, 5):
        resolve(pages(f"/p/{{n}}?s={day}")[: 1 if day == 4 else None], store=store, decisions="d.csv")
    [decision] = json_lines(entityres("decisions", "--store", store)[1])
    ids = entity_ids(json_lines(entityres("export", "--store", store)[1]))
    assert (decision["a"], len(ids)) == ("a.example:a.example/p/0?s=4", 41)
    assert ids[decision["a"]] == ids["me:Whisk"]


@pytest.mark.parametrize(
    "edited", ["Norvik Electric Kettle K200 Stainless Steel", "NEW! Norvik Kettle K200", "Norvik Electirc Kettle K200"]
)
def test_an_edited_title_keeps_its_decision_and_its_history(report, edited):
    ids = entity_ids(night(1, unnamed(KETTLE, LAMP) + priced(KETTLE, me=20)))
    [name] = [name for name in ids if name != f"me:{KETTLE}" and ids[name] == ids[f"me:{KETTLE}"]]
    report("decide", "different", name, f"me:{KETTLE}")
    night(2, unnamed(edited, price=18) + unnamed(LAMP))
    assert [each["seen_in"] for each in report("export")].count(["a"]) == 2
    assert [(row["change"], row["title"]) for row in report("changes")] == [("drop", edited)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (unnamed("Zentra Nova 12", LAMP), unnamed("Zentra Nova 12 mini", LAMP)),
        (unnamed("Fizzo Cola Lime 330 ml", LAMP), unnamed("Fizzo Cola Mango 330 ml", LAMP)),
        (unnamed("Fizzo Cola 330 ml", LAMP), unnamed("Fizzo Cola 500 ml", LAMP)),
        (unnamed(KETTLE, *TITLES), unnamed(f"{KETTLE} Filter")),
        (unnamed(KETTLE, LAMP), unnamed(KETTLE, f"{KETTLE} Steel", LAMP)),
        (pages("/p/1", titles=["T-Shirt"]), pages("/p/2", titles=["T-Shirt"])),
        (pages("/p/{n}?variant=red"), pages("/p/{n}?variant=blue")),
        (pages("/de/{n}", "20 €"), pages("/uk/{n}", "£20")),
        (pages("/p/{n}"), pages("/p/{n}") + pages("/sale/{slug}")),
        (pages("/old/{n}", titles=["T-Shirt"] * 6), pages("/new/x{n}", titles=["T-Shirt"] * 6)),
    ],
)
def test_what_may_be_another_offer_is_not_followed(report, first, second):
    night(1, first)
    night(2, second)
    assert len(entity_ids(report("export"))) == len({str(row) for row in first + second})


def test_an_offer_is_followed_when_its_sku_comes_and_goes(report):
    [page] = pages("/p/1", titles=[KETTLE])
    for day, extra in enumerate([{}, {"sku": "K1", "price": 19}, {"price": 18}, {"sku": "K1", "price": 17}], 1):
        night(day, [page | extra])
        assert kinds(report) == ["drop"] * (day > 1)
    assert list(entity_ids(report("export"))) == ["a.example:K1"]


def test_an_old_feed_with_the_old_urls_adds_history(report):
    night(5, pages("/products/{slug}", 22))
    night(1, pages("/p/{n}"))
    assert {(row["price"], "products" in row["id"]) for row in report("matrix", "--long")} == {("22.00", True)}
    assert len(report("history")) == 80


def test_tags_lead_to_their_entities_after_the_offers_have_moved(report):
    tags = []
    for pattern in ("/p/{n}", "/products/{slug}", "/shop/{slug}"):
        with Run(Config(store="s.db")) as run:
            for row in pages(pattern)[:8]:
                staged, _ = run.ingester.admit(row, "shop")
                own_tags, _ = tag_items(run, staged)
                tags += own_tags
            resolve_pending(run)
    members = {row["source_id"]: row["entity_id"] for row in report("export", "--members")}
    aliases = {row["alias"]: row["entity_id"] for row in report("export", "--aliases")}
    assert [members[tag.source_id] for tag in tags] == [tag.entity_id for tag in tags[:8]] * 3
    assert {aliases.get(tag.entity_id, tag.entity_id) for tag in tags} == set(members.values())
    assert len(report("matrix", "--long")) == 8


def sku(title, price, source="a"):
    return [{"source": source, "sku": "K1", "url": f"https://{source}.example/K1", "title": title, "price": price}]


@pytest.mark.parametrize("others", ["", "b", "bc"])
@pytest.mark.parametrize("new", [LAMP, "Norvik Electric Desk Lamp", "Norvik Electric Kettle X950"])
def test_a_reused_sku_is_a_new_product(report, others, new):
    rest = [row for source in others for row in sku(KETTLE, 50, source)]
    [kettle] = night(1, sku(KETTLE, 50) + rest)
    night(2, sku(new, 20) + rest)
    ids = entity_ids(report("export"))
    assert [name for name in ids if ids[name] != kettle["entity_id"]] == ["a:K1"]
    assert [(row["change"], row["title"]) for row in report("changes")] == [("new", new), ("delisted", KETTLE)]
    assert [row["title"] for row in report("history", "a:K1")] == [new]
    assert [row["a"] for row in report("matrix") if row["title"] == KETTLE] == [None] * bool(others)
    night(3, sku(new, 20) + rest)
    assert kinds(report) == []


@pytest.mark.parametrize("between", [KETTLE, LAMP])
def test_a_night_without_a_price_does_not_hide_a_reused_sku(report, between):
    rest = sku(KETTLE, 50, "b")
    [kettle] = night(1, sku(KETTLE, 50) + rest)
    night(2, sku(between, None) + rest)
    night(3, sku(LAMP, 20) + rest)
    ids = entity_ids(report("export"))
    assert ids["b:K1"] == kettle["entity_id"] != ids["a:K1"]
    assert kinds(report) == ["delisted", "new"][between == LAMP :]


def test_a_decision_stays_with_the_product_that_it_was_made_for(report):
    Path("d.csv").write_text("verdict,a,b\nsame,a:K1,me:Wasserkocher\n")
    seen = []
    for day, offer in enumerate([sku(KETTLE, 50), sku(LAMP, 20), sku(LAMP, 20), sku(KETTLE, 45)], 1):
        night(day, offer + priced("Wasserkocher", me=50), decisions="d.csv")
        ids = entity_ids(report("export"))
        seen.append(ids["a:K1"] == ids["me:Wasserkocher"])
    assert seen == [True, False, False, True]
    assert [row["status"] for row in report("history", "a:K1")] == ["listed", "delisted", "listed"]


@pytest.mark.parametrize(
    "title",
    ["Norvik Wasserkocher K200", "Norvik Kettle", "Norvik Electric Kettle K200 Jug Boiler 1.7 l", "404 Not Found"],
)
def test_a_new_title_with_a_new_price_is_mostly_the_same_offer(report, title):
    night(1, sku(KETTLE, 50))
    night(2, sku(title, 20))
    assert kinds(report) == ["drop"]


def test_a_broken_title_selector_replaces_no_product(report):
    rows = invented(5, shops=1)
    night(1, rows)
    night(2, [row | {"title": "Customers also bought", "price": "5 €"} for row in rows])
    night(3, rows)
    assert sorted(entity_ids(report("export"))) == [f"shop0:{n}" for n in range(5)]


def test_a_sku_that_is_reused_within_one_file_is_no_drop(report):
    resolve([sku(*each)[0] | {"seen_at": f"2026-03-0{day}"} for day, each in enumerate([(KETTLE, 50), (LAMP, 20)], 1)],
            store="s.db")  # fmt: skip
    assert kinds(report) == ["new"]


@pytest.mark.parametrize(
    ("old", "new", "price", "expected"),
    [
        ("Meadow Butter 500 g", "Meadow Butter 400 g", "3.80", ("quantity", "500 g", "400 g", "18.8")),
        ("Fizzo Cola 2 l", "Fizzo Cola 1.75L", "4.00", ("quantity", "2 l", "1.75 l", "14.3")),
        ("Suds Tabs 60 pcs", "Suds Tabs 80 pcs", "4.40", ("quantity", "60 pieces", "80 pieces", "-17.5")),
        ("Meadow Butter 500 g", "Meadow Butter 0.5 kg", "3.80", ("drop", None, None, "-5.0")),
    ],
)
def test_another_quantity_is_reported_as_such(report, old, new, price, expected):
    [before] = night(1, sku(old, "4.00") + sku(old, "4.10", "b"))
    after = night(2, sku(new, price) + sku(old, "4.10", "b"))
    rows = [(row["change"], row["old_quantity"], row["new_quantity"], row["percent"]) for row in report("changes")]
    assert rows == [expected]
    assert entity_ids(after)["b:K1"] == before["entity_id"]
