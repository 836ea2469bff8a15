"""`entityres suggest` follows reliable rivals, and never goes under a floor."""

import random
from collections import Counter, defaultdict
from decimal import Decimal
from statistics import median

import pytest
from market import load_market
from offers import night, priced

from scrapy_entityres import open_store

KETTLE = "Norvik Kettle K200"
MINE = {"price": "€100", "cost": 60}


@pytest.mark.parametrize(
    ("mine", "flags", "price", "reason"),
    [
        (MINE, [], "90.00", "Level with the cheapest rival, a at 90.00."),
        (MINE, ["--offset=-0,01"], "89.99", "0.01 below the cheapest rival"),
        (MINE, ["--offset=-1%"], "89.10", "1% below"),
        (MINE, ["--position", "median", "--offset", "2"], "97.00", "2 above the median of 3 rivals, 95.00."),
        (MINE, ["--min-margin", "35%"], "92.31", "Held at the floor of a 35% margin."),
        (MINE, ["--max-step", "3"], "97.00", "Limited to a step of 3%."),
        (MINE, ["--max-step", "3", "--min-margin", "50"], "120.00", "Held at the floor"),
        (MINE | {"map": "94.50"}, ["--min-margin", "35"], "94.50", "Held at your MAP."),
        (MINE | {"cost": 91}, [], "91.00", "Held at your cost."),
        (MINE | {"tax_rate": 20}, ["--min-margin", "25"], "96.00", "Held at the floor"),
        (MINE | {"shipping": 5}, ["--with-shipping", "--min-margin", "35"], "97.31", "Held at the floor"),
        ({"price": "€80"}, ["--min-margin", "10"], "90.00", "Level"),
        ({"price": "€100"}, ["--min-margin", "10"], None, "can't be checked without a cost"),
        (MINE | {"map": "ask Sam"}, [], None, "the map can't be read"),
        ({"price": "€100"}, ["--offset=-90"], None, "leaves no price"),
    ],
)
def test_the_strategy_and_the_floors(report, mine, flags, price, reason):
    night(1, priced(KETTLE, me=mine, a="€90", b="€95", c="€110") + priced("Whisk", me=4), reference="me")
    [row] = report("suggest", *flags)
    assert (row["sku"], row["suggested_price"]) == (KETTLE, price) and reason in row["reason"]


def test_where_nothing_can_be_relied_on_it_says_so(entityres, report):
    night(1, priced(KETTLE, me=100, a={"price": 90, "availability": "sold out"}, b="from 80"), reference="me")
    [row] = report("suggest")
    assert (row["suggested_price"], row["source"]) == (None, None)
    assert row["reason"] == "Nothing can be relied on: b (a from price), a (sold out)."
    assert "There is nothing to suggest" in entityres("suggest", "--store", "s.db")[2]


@pytest.mark.parametrize(
    "flag", ["--offset=cheap", "--offset=-100%", "--min-margin=100", "--max-step=-1", "--max-step=nan"]
)
def test_a_bad_strategy_names_its_flag(entityres, flag):
    night(1, priced(KETTLE, me=100, a=90), reference="me")
    code, _, err = entityres("suggest", flag, "--store", "s.db")
    assert code == 2 and flag.partition("=")[0] in err


@pytest.mark.parametrize("seed", range(8))
def test_no_suggestion_breaks_a_floor_or_rests_on_an_offer_that_it_may_not(entityres, seed):
    load_market(seed)
    rng, seen = random.Random(seed), Counter()
    with open_store("s.db") as store:
        failed = {row["source"] for row in store.status() if row["problem"]}
        own, allowed = {}, defaultdict(dict)
        for row in store.matrix(long=True):
            is_sound = not (row["left_aside"] or row["doubtful"] or row["source"] in failed or row["age_days"])
            if row["source"] == "shop0":
                own[row["sku"]] = row
            elif is_sound:
                allowed[row["sku"]][row["source"]] = row["compared_price"]
        for _ in range(6):
            position, margin = rng.choice(["cheapest", "median"]), rng.choice([None, 0, 7, 25])
            step, offset = rng.choice([None, 1, 10]), rng.choice([None, "-0.01", "-15%", "3"])
            rows = store.suggest(position=position, offset=offset, min_margin=margin, max_step=step)
            assert [row["sku"] for row in rows] == [row["sku"] for row in store.matrix(only="matched")]
            for row in rows:
                price, mine, rivals = row["suggested_price"], own[row["sku"]], allowed[row["sku"]]
                seen[price is None] += 1
                if price is None:
                    assert row["reason"] and (not rivals or (margin is not None and mine["cost"] is None))
                    continue
                theirs = (min if position == "cheapest" else median)(rivals.values())
                assert abs(row["their_price"] - theirs) <= Decimal("0.005")
                assert set(row["source"].split(", ")) <= rivals.keys()
                assert price >= (mine["map"] or 0)
                assert mine["cost"] is None or (price - mine["cost"]) * 100 >= price * (margin or 0)
                if step and "Held at" not in row["reason"]:
                    assert abs(price - row["my_price"]) * 100 <= row["my_price"] * step
    assert failed and seen[True] and seen[False]
