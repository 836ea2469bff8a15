"""Names that look like one shop are warned of, and `aliases` makes them one."""

import re
import shlex
from pathlib import Path

import pytest
from offers import entity_ids, json_lines, night, offers, priced

from scrapy_entityres import resolve

KETTLE = "Norvik Kettle K200"


@pytest.mark.parametrize(
    ("one", "other", "is_warned"),
    [
        ("shop-a_2026-03-01", "shop-a_2026-03-02", True),
        ("20260301-shop", "20260302-shop", True),
        ("shop 01.03.2026", "shop", True),
        ("shop_2026-03-01T02-00-11", "shop_2026-03-02T02-00-09", True),
        ("prices", "prices (1)", True),
        ("shop.example", "m.shop.example", True),
        ("shop-a_2026-03-01", "shop-b_2026-03-01", False),
        ("shop1", "shop2", False),
        ("de.shop.example", "fr.shop.example", False),
    ],
)
def test_the_advice_for_names_that_look_alike_works(one, other, is_warned, entityres, report, caplog):
    night(1, priced(KETTLE, **{one: 30}))
    assert night(2, priced(KETTLE, **{other: 25}))[0]["seen_in"] == sorted([one, other])
    advice = re.findall(r"look like one shop.* (-s .*)", caplog.text)
    assert len(advice) == is_warned
    if is_warned:
        report("resolve", *shlex.split(advice[0]))
        assert [(row["change"], row["old_price"]) for row in report("changes")] == [("drop", "30.00")]
        night(3, priced(KETTLE, **{other: 20}))
        assert [row["price"] for row in report("history")] == ["30.00", "25.00", "20.00"]
        assert (len(report("status")), caplog.text.count("look like one shop")) == (1, 1)


def test_a_run_in_memory_warns_too(caplog):
    resolve(offers(**{"shop.example": KETTLE, "m.shop.example": KETTLE}))
    assert "look like one shop" in caplog.text


def test_a_mobile_page_is_the_same_offer_with_its_source_s_options():
    rows = [{"url": f"https://{host}.shop.example/p/1", "name2": KETTLE, "price": "$5"} for host in ("www", "m")]
    options = {"aliases": ["m.shop.example"], "currency": "CAD", "fields": {"title": "name2"}}
    [survivor] = resolve(rows, sources={"shop.example": options})
    assert (survivor["source_ids"], survivor["prices"]) == (["shop.example:shop.example/p/1"], ["5.00 CAD"])


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_stored_names_are_joined_with_their_decisions(kind, entityres, request):
    store = "s.db" if kind == "sqlite" else request.getfixturevalue("postgres")
    Path("d.csv").write_text("verdict,a,b\ndifferent,a1:1,me:1\nsame,a2:1,me:1\n")
    resolve(offers(a1="Whisk", a2="Whisk", me="Schneebesen") + priced("Lamp", a2=5), store=store, decisions="d.csv")
    resolve([], store=store, sources={"a": {"aliases": "a?"}})
    ids = entity_ids(json_lines(entityres("export", "--store", store)[1]))
    assert sorted(ids) == ["a:1", "a:Lamp", "me:1"] and ids["a:1"] == ids["me:1"]
    assert [row["verdict"] for row in json_lines(entityres("decisions", "--store", store)[1])] == ["same"]
