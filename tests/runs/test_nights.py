"""History, delisting and changes, night after night."""

import json
import random

import pytest
from offers import entity_ids, invented, night, priced

from scrapy_entityres import resolve
from scrapy_entityres.config import Config
from scrapy_entityres.runs.intake.loading import load
from scrapy_entityres.runs.run import Run


@pytest.fixture
def changes(report):
    return lambda *options: sorted((row["change"], row["source"], row["id"]) for row in report("changes", *options))


def shop(size):
    return invented(size, shops=1)


def test_history_is_kept_as_changes_and_old_feeds_fall_into_place(report):
    for day, offer in [(3, "€9"), (4, "€9"), (5, {"price": "€9", "stock": "0"}), (1, "€10"), (2, "€10")]:
        [survivor] = night(day, priced("Whisk", a=offer))
    rows = report("history", survivor["entity_id"])
    assert [(row["since"][8:10], row["until"][8:10], row["price"], row["availability"]) for row in rows] == [
        *(("01", "02", "10.00", None), ("03", "04", "9.00", None), ("05", "05", "9.00", "out_of_stock")),
    ]
    assert report("history", "a:Whisk") == report("history") == rows


def test_only_a_complete_run_delists_and_an_offer_can_come_back(report, changes):
    night(1, shop(4), complete=True)
    night(2, shop(3))
    assert changes() == []
    night(3, shop(3), complete=True)
    assert changes() == [("delisted", "shop0", "3")]
    assert (len(report("matrix")), len(report("export"))) == (3, 4)
    night(4, shop(3), complete=True)
    assert changes() == []
    night(5, shop(4), complete=True)
    assert changes() == [("back", "shop0", "3")]
    assert [row["status"] for row in report("history", "shop0:3")] == ["listed", "delisted", "listed"]
    assert [len(report("matrix", "--as-of", f"2026-03-0{day}")) for day in (2, 4, 5)] == [4, 3, 4]


def test_a_much_smaller_run_delists_nothing_until_the_rest_is_stale(changes, caplog):
    night(1, shop(40), complete=True)
    for day in (2, 3):
        night(day, shop(10), complete=True)
        assert changes() == []
    assert "shop0: nothing is delisted, since it came back much smaller (10 offers against 40)" in caplog.text
    night(10, shop(10), complete=True)
    assert len(changes()) == 30


def test_a_file_with_a_bad_row_delists_nothing(entityres, changes, tmp_path):
    resolve(shop(4), store="s.db")
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, shop(4)))[:-9])
    code, _, err = entityres("resolve", "in.jsonl", "--store", "s.db", "-s", "ENTITYRES_COMPLETE=1")
    assert (code, changes()) == (0, [])
    assert "nothing is delisted, since some pages or items failed" in err


def test_a_warning_is_not_lost_if_matching_then_fails(monkeypatch):
    resolve(shop(10), store="s.db", complete=True)
    monkeypatch.delattr("scrapy_entityres.runs.resolving.store_resolver.StoreResolver.resolve")
    with pytest.raises(AttributeError) as failure:
        resolve(shop(2), store="s.db", complete=True)
    [warning] = failure.value.__notes__
    assert "nothing is delisted, since it came back much smaller" in warning


def test_a_run_that_was_killed_delists_nothing_and_that_is_said_once(entityres, changes):
    resolve(shop(10), store="s.db")
    killed = Run(Config(store="s.db", complete=True))
    load(killed, enumerate(shop(9)), "shop", str, print, print)
    killed.store.close()
    assert "nothing is delisted, since a part of the run has not ended" in entityres("export", "--store", "s.db")[2]
    assert (changes(), entityres("export", "--store", "s.db")[2]) == ([], "")


def test_the_parts_of_a_named_run_are_complete_together(changes):
    night(1, shop(10), complete=True)
    for part in (shop(10)[:8], shop(10)[8:9]):
        night(2, part, complete=True, run="tuesday")
    assert changes() == [("delisted", "shop0", "9")]


def test_an_old_complete_feed_delists_nothing_newer(report):
    night(5, shop(4), complete=True)
    night(2, shop(3), complete=True)
    assert len(report("matrix")) == 4


def test_a_product_under_a_new_sku_stays_in_its_entity_and_is_no_news(changes):
    other = [{"source": "a", "sku": "Z", "title": "Kettle"}]
    before = night(1, [*other, {"source": "a", "sku": "K1", "title": "Whisk", "price": 5}], complete=True)
    after = night(2, [*other, {"source": "a", "sku": "K2", "title": "Whisk", "price": 4}], complete=True)
    assert entity_ids(after)["a:K2"] == entity_ids(before)["a:K1"]
    assert changes() == [("drop", "a", "K2")]


def test_a_threshold_a_date_and_undercuts(changes):
    for day, (mine, a, b) in enumerate([(100, 105, 90), (100, 101, 90), (100, 99.5, 80), (100, 99.5, 80)], 1):
        night(day, priced("Whisk", me=mine, a=a, b=b), reference="me", run=f"n{day}")
    assert changes() == []
    everything = [("drop", "a", "Whisk"), ("drop", "b", "Whisk"), ("undercut", "a", "Whisk")]
    assert changes("--since", "2026-03-02") == changes("--since-run", "n2") == everything
    assert changes("--since", "2026-03-02", "--threshold", "5%") == everything[1:]
    night(5, priced("Whisk", me=79, a=99.5, b=80))
    night(6, priced("Whisk", me=85, a=99.5, b=80))
    assert changes() == [("rise", "me", "Whisk"), ("undercut", "b", "Whisk")]


def test_one_file_of_many_nights_compares_its_last_two(changes):
    rows = [priced("Whisk", a={"price": price, "seen_at": f"2026-03-0{day}"})[0] for day, price in enumerate("564", 1)]
    resolve(rows, store="s.db")
    assert changes() == [("drop", "a", "Whisk")]


def test_thirty_nights_of_ten_shops(report, changes, tmp_path):
    rng, stock = random.Random(5), invented(70, shops=10)
    listed = {(row["source"], row["id"]): row | {"stock": "In stock"} for row in stock if rng.random() < 0.6}
    waiting = [row | {"stock": "In stock"} for row in stock if (row["source"], row["id"]) not in listed]
    ids = {}
    for day in range(1, 31):
        planted, failed = [], "shop3" if day == 12 else None
        for key in rng.sample(sorted(listed), 8) if 1 < day < 30 else ():
            row, kind = listed[key], rng.choice(["drop", "rise", "rename", "stock", "delisted"])
            if key[0] == failed:
                continue
            if kind == "delisted":
                del listed[key]
            elif kind == "stock":
                kind = "back" if row["stock"] == "Sold out" else "sold_out"
                row["stock"] = "In stock" if kind == "back" else "Sold out"
            elif kind == "rename":
                row["title"] += rng.choice([" Deluxe Finish", " for Home", " Modern"])
            else:
                row["price"] = f"{float(row['price'][:-2]) * (0.9 if kind == 'drop' else 1.1):.2f} €"
            planted += [(kind, *key)] * (kind != "rename")
        if 1 < day < 30 and (row := waiting.pop(rng.randrange(len(waiting))))["source"] != failed:
            listed[row["source"], row["id"]] = row
            planted.append(("new", row["source"], row["id"]))
        size = (tmp_path / "s.db").stat().st_size if day > 1 else 0
        # Each night is split over runs in another way.
        for part in range(parts := 1 + day % 3):
            rows = [row for key, row in listed.items() if int(key[0][4:]) % parts == part]
            rows = [row for row in rows if row["source"] != failed or int(row["id"]) < 5]
            night(day, rng.sample(rows, len(rows)), complete=True)
        assert day == 1 or changes() == sorted(planted), day
        now = entity_ids(report("export"))
        kept = {
            f"{row['source']}:{row['id']}"
            for row in stock
            if listed.get((row["source"], row["id"]), {}).get("title") == row["title"]
        }
        assert {name: now[name] for name in kept & ids.keys()} == {name: ids[name] for name in kept & ids.keys()}
        ids = now
    assert (tmp_path / "s.db").stat().st_size < 1.02 * size


def test_ids_survive_a_second_shop_and_reworded_titles(data, report):
    rows = [json.loads(line) for line in (data / "abt_buy" / "records.jsonl").read_text().splitlines()]
    abt = [row for row in rows if row["source"] == rows[0]["source"]]
    reworded = [row | {"title": row["title"] + " Premium"} for row in abt]
    seen = []
    for batch in (abt, [row for row in rows if row not in abt], reworded, reworded[::-1]):
        resolve(batch, store="s.db")
        seen.append(entity_ids(report("export")))
    kept = sum(seen[0][name] == seen[1][name] == seen[2][name] for name in seen[0])
    print(f"{kept / len(abt):.3f} kept their IDs")
    assert kept >= 0.97 * len(abt)
    assert seen[3] == seen[2]
