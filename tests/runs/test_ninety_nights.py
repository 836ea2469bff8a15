"""Ten shops are crawled for 90 nights, with every kind of bad night planted among real changes."""

import os
import random
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from offers import invented

from scrapy_entityres import resolve

FAULTS = {"outage": "missing", "empty": "empty", "cut short": "shrunk", "cut at the end": "the run failed",
          "no prices": "lost its prices", "future date": None,
          "re-run": None, "moved": None, "reused": None}  # fmt: skip
OTHER_GOODS = ["Garden Hose", "Wool Blanket", "Chess Set", "Yoga Mat", "Bird Feeder", "Picnic Basket", "Door Mat"]


@dataclass
class Shop:
    """The even shops have SKUs, and the odd ones only URLs. `known` holds the prices that a crawl last showed."""

    number: int
    titles: dict[int, str]
    prices: dict[int, Decimal]
    folder: str = "p"
    known: dict[int, Decimal] = field(default_factory=dict)

    @property
    def source(self):
        return f"shop{self.number}.example"

    def rows(self, time):
        return [
            {"url": f"https://{self.source}/{self.folder}/{key}", "title": title, "price": f"{self.prices[key]} €"}
            | {"seen_at": time, **({} if self.number % 2 else {"sku": f"S{key}"})}
            for key, title in self.titles.items()
        ]

    def moves(self, keys):
        """Give the changes that a crawl of these offers shows, and remember their prices."""
        steps = [(self.known[key], self.prices[key]) for key in keys if key in self.known]
        self.known |= {key: self.prices[key] for key in keys}
        return [("drop" if new < old else "rise", self.source, str(old), str(new)) for old, new in steps if old != new]


def crawl(shop, fault, time, rng, report):
    """Crawl a shop with a fault, and give the changes that should be reported."""
    expected, keys = [], list(shop.titles)
    if fault == "outage":
        return []
    if fault == "empty":
        Path(f"{shop.source}.csv").write_text("url,title,price\n")
        report("resolve", f"{shop.source}.csv", "-s", f"ENTITYRES_COMPLETE={shop.number < 5}")
        return []
    if fault == "moved":
        shop.folder += "-new"
    if fault == "reused":
        key = rng.choice([key for key in keys if shop.titles[key].split()[-1] not in " ".join(OTHER_GOODS)])
        old, new = shop.known.pop(key), (shop.prices[key] * Decimal("0.4")).quantize(Decimal("0.01"))
        shop.titles[key], shop.prices[key] = rng.choice(OTHER_GOODS), new
        expected = [("delisted", shop.source, str(old), "None"), ("new", shop.source, "None", str(new))]
    rows = shop.rows(time)
    if fault == "cut short":
        rows, keys = rows[:4], keys[:4]
    if fault == "no prices":
        rows, keys = [row | {"price": None} for row in rows], []
    if fault == "future date":
        rng.choice(rows)["seen_at"] = "2962-01-01"
    if fault == "re-run":
        with pytest.raises(ConnectionError):
            resolve(failing(rows[:5]), store="s.db", complete=shop.number < 5)
    if fault == "cut at the end":
        stored = (len(rows) - 1) // 2 * 2
        with pytest.raises(ConnectionError):
            resolve(failing(rows[:stored]), store="s.db", complete=shop.number < 5)
        return shop.moves(keys[:stored])
    resolve(rows, store="s.db", complete=shop.number < 5)
    return expected + shop.moves(keys)


def failing(rows):
    yield from rows
    raise ConnectionError


def load_catalogue(titles, skus, time):
    rows = [
        {"source": "me", "sku": sku, "title": titles[key], "price": "1 €", "seen_at": time} for key, sku in skus.items()
    ]
    resolve(rows, store="s.db", complete=True, reference="me")


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 2))))
def test_changes_and_status_report_exactly_what_was_planted(report, monkeypatch, seed):
    # A failing crawl has then stored some items.
    monkeypatch.setattr("scrapy_entityres.stores.base.Store.items_a_batch", 2)
    rng, goods = random.Random(seed), invented(24, shops=10)
    shops = [Shop(number, {}, {}) for number in range(10)]
    for row in goods:
        if rng.random() < 0.7:
            shop = shops[int(row["source"][4:])]
            shop.titles[int(row["id"])], shop.prices[int(row["id"])] = row["title"], Decimal(row["price"][:-2])
    planted = set()
    titles = {int(row["id"]): row["title"] for row in goods if row["source"] == "shop0"}
    skus = {key: f"M{key}" for key in titles}
    for night in range(90):
        faults = {shop.source: rng.choice(list(FAULTS)) for shop in shops if night and rng.random() < 0.08}
        expected = []
        for shop in shops:
            for key in (key for key in shop.prices if night and rng.random() < 0.04):
                shop.prices[key] = (shop.prices[key] * rng.randint(85, 115) / 100).quantize(Decimal("0.01"))
            time = f"{date(2026, 1, 1) + timedelta(night)}T02:{shop.number:02}:00Z"
            expected += crawl(shop, faults.get(shop.source), time, rng, report)
        if not night or rng.random() < 0.1:
            key = rng.choice(list(skus))
            skus[key] += "N"
            load_catalogue(titles, skus, f"{date(2026, 1, 1) + timedelta(night)}T03:00:00Z")
        found = [
            (row["change"], row["source"], str(row["old_price"]), str(row["new_price"])) for row in report("changes")
        ]
        assert sorted(found) == sorted(expected), (night, faults)
        problems = {row["source"]: row["problem"] for row in report("status") if row["problem"]}
        wanted = {source: FAULTS[fault] for source, fault in faults.items() if FAULTS[fault]}
        assert problems.keys() == wanted.keys(), (night, faults, problems)
        assert all(wanted[source] in problem for source, problem in problems.items())
        sold = {key for shop in shops for key, title in shop.titles.items() if title not in OTHER_GOODS}
        assert {row["sku"] for row in report("matrix", "--only", "matched")} >= {skus[key] for key in sold}, night
        planted.update(faults.values())
    assert planted == FAULTS.keys()
    fresh = [row for row in report("matrix", "--long") if row["status"] == "fresh"]
    assert len(fresh) == len(skus) + sum(len(shop.titles) for shop in shops)
