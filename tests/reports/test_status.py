"""`entityres status` names what is wrong with a source's latest crawl, and nothing on a calm night."""

import random
import sqlite3
from contextlib import closing

import pytest
from offers import invented, json_lines, night, priced

from scrapy_entityres import resolve

ROWS = invented(20)
KETTLE = "Norvik Kettle K200"
FAULTS = {
    "missing": lambda rows: [],
    "shrunk": lambda rows: rows[:6],
    "lost its prices": lambda rows: [row | {"price": None} for row in rows],
    "jumped up": lambda rows: [row | {"price": row["price"].replace(".", "")} for row in rows],
    "changed currency": lambda rows: [row | {"price": row["price"].replace("€", "zł")} for row in rows],
    "are new": lambda rows: [row | {"id": f"{row['id']}?sid={len(rows)}"} for row in rows],
}


def with_fault(rows, source, fault):
    own = [row for row in rows if row["source"] == source]
    return [row for row in rows if row["source"] != source] + FAULTS[fault](own)


def found(report):
    return {row["source"]: row["problem"] for row in report("status") if row["problem"]}


@pytest.mark.parametrize("fault", FAULTS)
def test_one_earlier_crawl_is_enough_to_show_a_problem(fault, entityres, report):
    night(1, ROWS)
    assert entityres("status", "--check", "--store", "s.db")[0] == 0
    night(2, with_fault(ROWS, "shop1", fault))
    assert list(found(report)) == ["shop1"] and fault in found(report)["shop1"]
    assert entityres("status", "--check", "--store", "s.db")[0] == 3
    assert all(fault in entityres(command, "--store", "s.db")[2] for command in ("matrix", "changes"))
    night(3, ROWS)
    assert found(report) == {}


def test_a_month_of_real_moves_raises_only_the_planted_alarms(report):
    rng, rows = random.Random(0), ROWS
    planted = dict(zip(range(4, 28, 4), FAULTS, strict=True))
    for day in range(1, 28):
        rows = [row | {"price": f"{rng.randint(20, 300)}.99 €"} if rng.random() < 0.1 else row for row in rows]
        listed = [row for row in rows if rng.random() < 0.95]
        night(day, with_fault(listed, "shop2", planted[day]) if day in planted else listed)
        problems = found(report)
        assert list(problems) == ["shop2"] * (day in planted) and planted.get(day, "") in problems.get("shop2", "")


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_the_figures_of_a_source(kind, entityres, request):
    store = "s.db" if kind == "sqlite" else request.getfixturevalue("postgres")
    resolve(ROWS, store=store)
    resolve([*ROWS[:-3], {"source": "shop0", "id": "w", "title": "Whisk"}], store=store)
    row = json_lines(entityres("status", "--store", store)[1])[0]
    assert {name: value for name, value in row.items() if name != "seen_at"} == {
        "source": "shop0", "run": 2, "outcome": "finished", "offers": 20, "usual_offers": 20, "priced": 0.95,
        "usual_priced": 1.0, "matched": 0.95, "new": 0.05, "problem": None,
    }  # fmt: skip


def test_a_weekly_shop_and_the_reference_are_not_missing_and_only_max_age_looks_at_the_clock(report):
    night(1, priced(KETTLE, me=20), reference="me")
    for day in range(1, 14):
        night(day, priced(KETTLE, daily=20, **{"weekly": 21} if day in (1, 8) else {}))
    assert found(report) == {}
    assert ["hours old" in (row["problem"] or "") for row in report("status", "--max-age", 30)] == [True, False, True]
    night(15, priced(KETTLE, daily=20))
    assert list(found(report)) == ["weekly"]


def test_a_time_in_the_future_is_reported_and_takes_its_run_s_newest(report, caplog):
    rows = priced(KETTLE, a={"price": 20, "seen_at": "2962-03-01"}, b={"price": 21, "seen_at": "2026-03-01T02:00Z"})
    resolve(rows, store="s.db")
    assert "record 1: the seen_at 2962-03-01T00:00:00Z is in the future" in caplog.text
    assert {(row["seen_at"], row["status"]) for row in report("matrix", "--long")} == {
        ("2026-03-01T02:00:00Z", "fresh")
    }


def test_a_store_that_holds_a_time_in_the_future_is_mended(entityres, report):
    night(1, priced(KETTLE, a=20, b=21, c=5))
    night(2, priced(KETTLE, a=18, b=21, c=6))
    with closing(sqlite3.connect("s.db")) as db, db:  # The first release took a's first night for its latest.
        own = "record = (SELECT number FROM records WHERE source = 'a')"
        db.execute(f"UPDATE observations SET place = NULL WHERE {own}")
        future = "'2962-03-01T00:00:00Z'"
        times = f"first_seen = {future}, last_seen = {future}"
        db.execute(f"UPDATE observations SET place = 0, {times} WHERE {own} AND last_run = 1")
        db.execute(f"UPDATE coverage SET oldest = {future}, newest = {future} WHERE source = 'a' AND writer = 1")
    _, out, err = entityres("matrix", "--long", "--store", "s.db")
    assert [(row["price"], row["status"]) for row in json_lines(out)] == [(f"{n}.00", "fresh") for n in (6, 18, 21)]
    assert "had a seen_at in the future" in err
    assert [(row["change"], row["source"]) for row in report("changes")] == [("drop", "a"), ("rise", "c")]


def test_a_parameter_that_is_ignored_names_no_new_offer(report):
    for day, price in ((1, 20), (2, 18)):
        url = f"https://a.example/p?id=7&SID=x{day}"
        night(day, [{"url": url, "title": KETTLE, "price": price}], sources={"a.example": {"ignore_params": ["sid"]}})
    assert [(row["change"], row["id"]) for row in report("changes")] == [("drop", "a.example/p?id=7")]
