"""`summary --daily`, `changes --only matched`, and one basis for shipping."""

import random
from itertools import groupby, product
from operator import itemgetter

import pytest
from market import load_market
from offers import invented, night, priced, write_lines

from scrapy_entityres import resolve
from scrapy_entityres.cli.arguments import make_parser

KETTLE = "Norvik Kettle K200"


@pytest.mark.parametrize(
    ("seed", "flags"), list(enumerate([[], ["--with-shipping"], ["--by", "category"], [], [], []]))
)
def test_each_day_equals_the_summary_as_of_that_day(report, seed, flags):
    load_market(seed)
    rows = report("summary", "--daily", *flags)
    dates = sorted({row["date"] for row in rows})
    assert len(dates) == 8
    for date in dates:
        expected = [{"date": date} | row for row in report("summary", "--as-of", date, *flags)]
        found = [row for row in rows if row["date"] == date]
        assert [{name: str(row[name]).lower() for name in rows[0]} for row in expected] == [
            {name: str(value).lower() for name, value in row.items()} for row in found
        ]


@pytest.mark.parametrize(("seed", "stale_days"), [(0, 7), (1, 1), (2, 0.25), (3, 2)])
def test_each_day_ends_as_its_last_crawl_left_it(report, seed, stale_days):
    rng = random.Random(seed)
    rows = [row | {"price": 20} for row in invented(5)]
    for day, hour in product(range(1, 8), (2, 20)):
        rows = [row | {"price": rng.randint(18, 22)} if rng.random() < 0.15 else row for row in rows]
        shops = [shop for shop in ("shop0", "shop1", "shop2") if rng.random() < 0.7 or (day, hour) == (1, 2)]
        time = {"seen_at": f"2026-03-{day:02}T{hour:02}:00:00Z"}
        shown = [row | time for row in rows if row["source"] in shops and rng.random() < 0.9]
        resolve(shown, store="s.db", complete=True, reference="shop0", stale_days=stale_days)
    daily = report("summary", "--daily")
    names = ("source", "products", "carried", "compared", "price_index")
    assert len({row["date"] for row in daily}) == 7
    for date, found in groupby(daily, itemgetter("date")):
        assert list(map(itemgetter(*names), found)) == list(map(itemgetter(*names), report("summary", "--as-of", date)))


def test_one_file_may_hold_many_days(report, tmp_path):
    rows = [row | {"seen_at": f"2026-03-0{day}"} for day in (1, 2, 3) for row in priced(KETTLE, me=20, a=22 - 2 * day)]
    report("resolve", write_lines(tmp_path / "all.jsonl", rows), "-s", "reference=me")
    assert [row["price_index"] for row in report("summary", "--daily")] == [100, 90, 80]


def test_only_my_products_with_my_sku_and_their_title(report):
    theirs = {"source": "a", "id": "7", "title": "NORVIK K200 Kettle"}
    night(1, [*priced(KETTLE, me=20), theirs | {"price": 19}, *priced("Whisk", a=3)], reference="me")
    night(2, [theirs | {"price": 18}, *priced("Whisk", a=2)])
    [row] = report("changes", "--only", "matched")
    assert (row["change"], row["sku"], row["their_title"], row["gap"]) == ("drop", KETTLE, theirs["title"], "2.00")


def test_a_shop_that_has_not_changed_undercuts_me_when_my_price_rises(report):
    night(1, priced(KETTLE, me=20, a=21, b=22, c=19), reference="me")
    night(2, priced(KETTLE, me=21.5, a=21, b=22, c=19))
    assert [(row["change"], row["source"]) for row in report("changes")] == [("undercut", "a"), ("rise", "me")]


def test_with_shipping_a_cheaper_price_need_be_no_undercut(report):
    night(1, priced(KETTLE, me={"price": 20, "shipping": 0}, a={"price": 21, "shipping": 4}), reference="me")
    night(2, priced(KETTLE, a={"price": 19, "shipping": 4}))
    assert [row["change"] for row in report("changes")] == ["undercut", "drop"]
    [row] = report("changes", "--with-shipping")
    assert (row["change"], row["old_price"], row["new_price"], row["gap"]) == ("drop", "25.00", "23.00", "-3.00")


def test_the_help_lists_every_command_under_a_job(entityres):
    out = entityres("--help")[1]
    commands = make_parser()._subparsers._group_actions[0].choices
    assert "Read the morning's prices:" in out and all(f"\n  {name} " in out for name in commands)
