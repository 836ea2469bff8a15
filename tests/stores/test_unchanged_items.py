"""An item that is unchanged or only repriced takes a shortcut, and the store ends up as if it had not."""

import random
from contextlib import closing
from itertools import count

import pytest
from offers import invented, night

from scrapy_entityres import open_store, resolve
from scrapy_entityres.config import Config
from scrapy_entityres.runs.intake.loading import load
from scrapy_entityres.runs.run import Run
from scrapy_entityres.stores import known_items, observations, read_store, staging
from scrapy_entityres.stores.sql import SqlStore


def stored(address="s.db"):
    """Give each record's observations by their first times, with their prices, runs and last times."""
    with closing(read_store(address)) as store:
        return {
            record.name: sorted(
                (seen.first_seen, seen.fields["price"], seen.first_run, seen.run, seen.seen_at)
                for seen in record.observations
            )
            for record in store.observations.with_history(range(1, store.last_number() + 1))
        }


def dated(day, rows, hour=2):
    return [row | {"seen_at": f"2026-03-{day:02}T{hour:02}:00:00Z"} for row in rows]


def live_through_a_month(seed, address, entityres):
    """Load nights with few prices, so that many return, and do all that changes which observation is the latest."""
    rng = random.Random(seed)
    rows = [row | {"price": 1} for row in invented(4)]
    for day in range(5, 17):
        rows = [row | {"price": rng.choice([1, 2])} if rng.random() < 0.4 else row for row in rows]
        shown = [row for row in rows if rng.random() < 0.85]
        shown += [row | {"price": rng.choice([1, 2])} for row in shown if rng.random() < 0.1]
        settings = {"sources": {"shop0": {"aliases": ["shop1"]}}} if day > 12 else {}
        is_old_feed = rng.random() < 0.15
        resolve(dated(day - 3 * is_old_feed, shown), store=address, complete=rng.random() < 0.5, **settings)
        if day > 5 and rng.random() < 0.3:
            with closing(read_store(address)) as store:
                last = store.journal.coverage()[-1].run
            assert entityres("forget", "--store", address, "--run", str(last), "--yes")[0] == 0
    return stored(address)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("route", ["held", "staged"])
def test_the_shortcuts_change_no_history(seed, route, entityres, monkeypatch):
    monkeypatch.setattr(SqlStore, "items_a_batch", 5)
    if route == "staged":  # A crawl's items go this way.
        monkeypatch.setattr(SqlStore, "add_or_hold", SqlStore.add)
    quick = live_through_a_month(seed, "quick.db", entityres)
    numbers = count()
    for module in (staging, observations):
        monkeypatch.setattr(module, "digest_of", lambda *arguments: next(numbers))
    monkeypatch.setattr(known_items, "has_only_other_terms", lambda *arguments: False)
    assert quick == live_through_a_month(seed, "plain.db", entityres)
    assert any(first < last for history in quick.values() for *_, first, last, _ in history)


def test_postgresql_keeps_the_same_history(postgres, entityres):
    assert live_through_a_month(0, postgres, entityres) == live_through_a_month(0, "s.db", entityres)


@pytest.fixture
def loading(entityres):
    """Give a run that has loaded the second night, in which only the first of six prices has changed."""
    rows = [row | {"price": 5} for row in invented(6, shops=1)]
    night(1, rows, complete=True)
    with Run(Config.parse({"store": "s.db", "complete": True})) as run:
        load(run, enumerate(dated(2, [rows[0] | {"price": 6}, *rows[1:]])), "input", str, None, None)
        yield run


def test_only_the_changed_items_of_a_file_are_written(loading):
    assert loading.store.observations.count_staged() == 1


def test_a_report_that_gets_the_lock_first_delists_no_unchanged_offer(loading):
    loading.end_input("finished")
    with open_store("s.db") as store:
        assert [row["change"] for row in store.changes()] == ["rise"]
        assert [(row["offers"], row["problem"]) for row in store.status()] == [(6, None)]


def test_a_killed_load_of_unchanged_items_is_noticed_and_delists_nothing(entityres, report):
    rows = invented(6, shops=1)
    night(1, rows, complete=True)
    killed = Run(Config.parse({"store": "s.db", "complete": True}))
    load(killed, enumerate(dated(2, rows)), "input", str, None, None)
    killed.store.close()
    assert "not ended" in report("status")[0]["problem"]
    assert report("changes") == []


def test_a_load_that_fails_keeps_its_unchanged_items(loading):
    loading.end_input("failed")
    assert loading.store.observations.count_staged() == 6


def test_a_price_that_another_run_changes_meanwhile_is_not_taken_as_unchanged(loading):
    resolve(dated(1, [invented(6, shops=1)[1] | {"price": 9}], hour=20), store="s.db")
    loading.end_input("finished")
    resolve([], store="s.db")
    assert [price for _, price, *_ in stored()["shop0:1"]] == [5, 9, 5]


def test_an_offer_that_is_forgotten_meanwhile_comes_back(loading, entityres):
    assert entityres("forget", "--store", "s.db", "--record", "shop0:1", "--yes")[0] == 0
    loading.end_input("finished")
    resolve([], store="s.db")
    assert [(price, first) for _, price, first, *_ in stored()["shop0:1"]] == [(5, loading.session.run)]
