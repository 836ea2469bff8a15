"""`entityres forget` removes what it is told to, all or nothing, and leaves the rest alone."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from offers import entity_ids, invented, json_lines, offers

from scrapy_entityres import resolve
from scrapy_entityres.config import Config
from scrapy_entityres.runs.intake.loading import load
from scrapy_entityres.runs.run import Run

ROWS = [row | {"description": f"About {row['title']}. " * 8} for row in invented(12)]
# This kills the process at the statement of a given number, counted from the start of `forget`.
KILLED = """
import os, shutil, sqlite3, sys
from itertools import count
from scrapy_entityres.cli import forgetting, main
from scrapy_entityres.stores import sqlite

def connect(*arguments, plain=sqlite._connect):
    connection = plain(*arguments)
    connection.set_trace_callback(lambda sql: sql[:6] == "SELECT" or next(statements) < last or os.kill(os.getpid(), 9))
    return connection

sqlite._connect = connect
for last in count(1, 3):
    shutil.copy("s.db", f"killed-{last}.db")
    if not (child := os.fork()):
        statements = count()
        os._exit(main(["forget", "--store", f"killed-{last}.db", "--yes", *sys.argv[1:]]))
    if not os.waitpid(child, 0)[1]:
        break
"""


@pytest.fixture(params=["sqlite", "postgres"])
def address(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else "s.db"


@pytest.fixture
def run(entityres, address):
    def command(*arguments):
        code, out, err = entityres(*arguments, "--store", address)
        assert code == 0, err
        return out if arguments[0] in ("forget", "explain", "calibrate") else json_lines(out)

    return command


def load_night(address, day, rows=ROWS, **settings):
    return resolve([row | {"seen_at": f"2026-03-{day:02}T02:00"} for row in rows], store=address, **settings)


def repriced(price):
    return [row | {"price": f"{price} €"} for row in ROWS]


def test_a_source_goes_with_its_decisions_and_fields_and_the_others_keep_theirs(run, address):
    load_night(address, 1, [row | {"only_here": 1} if row["source"] == "shop0" else row for row in ROWS])
    run("decide", "different", "shop1:0", "shop2:0")
    run("decide", "same", "shop0:1", "shop2:2")
    before = run("export")
    assert "Would forget of shop0: 12 records, 12 observations, 1 decision" in run("forget", "--source", "shop0")
    assert run("export") == before
    run("forget", "--source", "shop0", "--yes")
    kept = {name: entity for name, entity in entity_ids(before).items() if not name.startswith("shop0")}
    assert entity_ids(run("export")) == kept and "only_here" not in run("export")[0]
    assert [(row["a"], row["b"]) for row in run("decisions")] == [("shop1:0", "shop2:0")]
    assert [row["source"] for row in run("status")] == ["shop1", "shop2"]
    assert "shop0" not in str([run("log"), run("matrix"), run("history"), run("explain", "shop1:3")])
    run("undo")
    run("calibrate", "--size", 5)
    load_night(address, 2)
    assert entity_ids(run("export"))["shop0:3"] == kept["shop1:3"] and len(entity_ids(run("export"))) == 36


def test_a_record_that_comes_back_as_another_product_does_not_take_its_old_entity(run, address):
    [whisk] = resolve(offers(a="Whisk", b="Whisk"), store=address)
    assert "1 record, 1 observation (a:1)" in run("forget", "--record", "a:1", "--yes")
    [left] = run("export")
    assert (left["entity_id"], left["offers"][0]["matched_by"]) == (whisk["entity_id"], None)
    assert resolve(offers(a="Desk Lamp"), store=address)[0]["seen_in"] == ["a"]


def test_a_bad_run_goes_as_if_it_had_never_been(run, address):
    load_night(address, 1, complete=True)
    load_night(address, 2, repriced(20), complete=True)
    reports = ["export"], ["matrix", "--long"], ["changes"], ["history"], ["status"]
    before = [run(*each) for each in reports]
    bad = repriced(20)[3:9] + repriced(2000)[9:] + offers(shop0="Cookie notice", shop9="Whisk")
    bad[7] = bad[7] | {"title": "Garden Hose"}
    load_night(address, 3, [*bad[:-2], bad[-2] | {"id": "x"}, bad[-1]], complete=True, run="bad")
    assert {"delisted", "new", "rise"} == {row["change"] for row in run("changes")}
    run("forget", "--run", "bad", "--yes")
    assert [run(*each) for each in reports] == before
    load_night(address, 3, repriced(19)[3:], complete=True, run="bad")
    assert sorted(row["change"] for row in run("changes")) == ["delisted"] * 3 + ["drop"] * 33


def test_one_source_s_part_of_an_earlier_run_goes(run, address):
    for day, price in enumerate((20, 2000, 21, 21), 1):
        load_night(address, day, repriced(price))
    for number in (2, 3):
        run("forget", "--run", number, "--source", "shop1", "--yes")
    assert [(row["price"], row["since"][9]) for row in run("history", "shop1:0")] == [("20.00", "1"), ("21.00", "4")]
    assert len(run("history", "shop0:0")) == 3


def test_a_run_that_waits_goes_unmatched(run, address):
    before = load_night(address, 1)
    with Run(Config(store=address, run="bad")) as waiting:
        load(waiting, enumerate(offers(z="Whisk")), "z", str, print, print)
    assert "1 waiting item" in run("forget", "--run", "bad", "--yes")
    assert run("export") == before


def test_old_history_goes_and_no_offer_becomes_new(run, address):
    for day in range(1, 6):
        load_night(address, day, repriced(20 + day)[: None if day == 1 else -1], reference="shop0")
    before, changes = run("export"), run("changes")
    run("forget", "--before", "2026-03-04", "--yes")
    assert [row["price"] for row in run("history", "shop0:0")] == ["24.00", "25.00"]
    assert (run("export"), run("changes"), len(changes)) == (before, changes, 35)
    assert run("changes", "--since", "2026-03-02") == []
    load_night(address, 6, repriced(26))
    assert [row["price"] for row in run("history", "shop0:0")] == ["24.00", "25.00", "26.00"]


def test_forgetting_the_reference_or_everything_leaves_a_store_that_works(run, address):
    load_night(address, 1, reference="shop0")
    run("forget", "--source", "shop0", "--yes")
    assert len(run("matrix")) == 12
    run("forget", "--run", 1, "--yes")
    assert run("matrix") == run("status") == run("changes") == []
    assert len(load_night(address, 2)) == 12


@pytest.mark.parametrize(
    ("flags", "message"),
    [("", "Say what to forget"), ("--source shop", "The store has shop"), ("--record shop0:x", "no such record"),
     ("--run 9", "no run has"), ("--before soon", "is not a date")],
)  # fmt: skip
def test_a_wrong_name_removes_nothing(entityres, flags, message):
    load_night("s.db", 1)
    code, _, err = entityres("forget", *flags.split(), "--yes", "--store", "s.db")
    assert (code, message in err) == (2, True), err


def test_the_space_comes_back(run, address):
    def size():
        if address == "s.db":
            return Path(address).stat().st_size
        import psycopg

        with psycopg.connect(address) as connection:
            sql = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
            return connection.execute(sql).fetchone()[0]

    resolve([row for row in invented(1500) if row["source"] == "shop0" or int(row["id"]) < 50], store=address)
    before = size()
    run("forget", "--source", "shop0", "--yes")
    assert size() < before / 2


@pytest.mark.parametrize("flags", ["--source shop0", "--run 2", "--before 2026-03-02"])
def test_a_kill_at_any_moment_leaves_the_store_as_before_or_after(entityres, flags, tmp_path):
    def content(path):
        with closing(sqlite3.connect(path)) as db:
            return "\n".join(db.iterdump())

    for day in (1, 2):
        load_night("s.db", day, repriced(20 + day)[:6])
    shutil.copy("s.db", "after.db")
    assert entityres("forget", *flags.split(), "--yes", "--store", "after.db")[0] == 0
    subprocess.run([sys.executable, "-c", KILLED, *flags.split()], check=True, capture_output=True, timeout=200)
    killed = list(tmp_path.glob("killed-*.db"))
    assert len(killed) > 5 and set(map(content, killed)) == {content("s.db"), content("after.db")}
