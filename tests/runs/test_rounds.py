"""Each source's changes are against its own previous crawl, whatever else is loaded that morning."""

from pathlib import Path

import pytest
from offers import night, priced

from scrapy_entityres import resolve

KETTLE = "Norvik Kettle K200"


def moves(report):
    return [(row["change"], row["source"], row["old_price"], row["new_price"]) for row in report("changes")]


def test_loading_one_source_again_hides_no_other_s_changes(report):
    night(1, priced(KETTLE, me="£10", a="£30", b="£30", c="£30"), reference="me")
    for source in "ab":
        night(2, priced(KETTLE, **{source: "£25"}))
    both = [("drop", "a", "30.00", "25.00"), ("drop", "b", "30.00", "25.00")]
    assert moves(report) == both
    night(3, priced(KETTLE, me="£10"))
    assert moves(report) == both
    night(2, priced(KETTLE, a="£25"))
    assert moves(report) == both[1:]
    night(3, priced(KETTLE, c="£30"))
    assert moves(report) == []


def test_a_re_run_of_a_failed_crawl_is_compared_with_the_one_before(report):
    rows = priced(KETTLE, a="£30") + priced("Brenna Toaster T100", a="£40")
    night(1, rows)

    def failing():
        yield from [rows[0] | {"price": "£25", "seen_at": "2026-03-02T01:00:00"}] * 5000
        raise ConnectionError

    with pytest.raises(ConnectionError):
        resolve(failing(), store="s.db")
    night(2, [rows[0] | {"price": "£25"}, rows[1]])
    assert moves(report) == [("drop", "a", "30.00", "25.00")]


@pytest.mark.parametrize("between", [None, "29.00 EUR", "from £20", "£0.00"])
def test_a_price_is_compared_with_the_last_comparable_one(between, report):
    for day, price in enumerate(("£24.90", between), 1):
        night(day, priced(KETTLE, a=price))
    assert moves(report) == []
    night(3, priced(KETTLE, a="£17.90"))
    assert moves(report) == [("drop", "a", "24.90", "17.90")]


def test_dated_files_are_one_shop_under_a_named_source(entityres, report):
    for day, price in ((1, 30), (2, 25)):
        Path(name := f"shop-a_2026-03-0{day}.csv").write_text(f"sku,title,price\nK,{KETTLE},{price}\n")
        assert entityres("resolve", name, "--source", "shop-a", "--store", "s.db")[0] == 0
    assert moves(report) == [("drop", "shop-a", "30.00", "25.00")]
