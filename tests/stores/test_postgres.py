"""What only PostgreSQL does, and SQL input. `test_stores.py` has the contract that every store keeps."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest
from labelled import read_rows
from offers import entity_ids, groups, invented, json_lines, night, offers, priced
from servers import PASSWORD

from scrapy_entityres import EntityResError, resolve
from scrapy_entityres.runs.resolving import working_set

REPORTS = (["export"], ["export", "--aliases"], ["matrix", "--long"], ["changes"], ["history", "b:Whisk"],
           ["decisions"], ["log"], ["log", "--runs"], ["review", "--format", "jsonl"], ["replay"])  # fmt: skip


def test_a_copy_has_the_ids_the_history_and_the_decisions(report, entityres, postgres):
    def everything(store):
        codes, outputs, errors = zip(*(entityres(*command, "--store", store) for command in REPORTS), strict=True)
        assert not any(codes), errors
        return outputs

    rest = priced("Kettle", a=20, b=21, c=22)
    night(1, rest + priced("Whisk", a=5, b=6), complete=True)
    night(2, rest + priced("Whisk", a=4), complete=True)
    report("decide", "same", "a:Whisk", "a:Kettle")
    report("copy", postgres)
    assert entityres("copy", "--store", postgres, "back.db")[0] == 0
    assert everything(postgres) == everything("s.db") == everything("back.db")
    assert "in use" in entityres("copy", "--store", "s.db", postgres)[2]
    found = []
    for store in ("s.db", postgres):
        resolve([row | {"seen_at": "2026-03-03"} for row in rest + priced("Whisk", b=7)], store=store, complete=True)
        for command in (["undo"], ["decide", "different", "a:Kettle", "b:Kettle"], ["rollback", "1"]):
            assert entityres(*command, "--store", store)[0] == 0
        found.append(everything(store)[:5])
    assert found[0] == found[1]


@pytest.mark.parametrize("name", os.environ.get("SETS", "abt_buy grocery_pl").split())
def test_every_store_and_dask_give_the_same_entities(data, postgres, dask, tmp_path, name):
    rows = read_rows(data / name)
    ways = [{}, {"store": tmp_path / "s.db"}, {"store": postgres}, {"executor": dask.address}]
    first, *others = (entity_ids(resolve(rows, **settings)) for settings in ways)
    assert len(set(first.values())) < 0.7 * len(rows)
    assert all(other == first for other in others)


def test_a_connection_that_drops_while_resolving_is_retried(postgres, monkeypatch):
    original = working_set.resolve_listings

    def drop_once(*arguments):
        monkeypatch.setattr(working_set, "resolve_listings", original)
        with psycopg.connect(postgres) as other:
            others = "pid != pg_backend_pid() AND datname = current_database()"
            other.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        return original(*arguments)

    monkeypatch.setattr(working_set, "resolve_listings", drop_once)
    assert groups(resolve(invented(20), store=postgres)) == groups(resolve(invented(20)))
    assert working_set.resolve_listings is original, "the connection was never dropped"


def test_the_lock_dies_with_its_process(postgres):
    hold = "import sys; from scrapy_entityres.stores import open_store\n"
    hold += "with open_store(sys.argv[1]).exclusive(): input('.')"
    with subprocess.Popen(
        [sys.executable, "-c", hold, postgres], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as held:
        held.stdout.read(1)
        with psycopg.connect(postgres) as other:
            assert other.execute("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'").fetchone() == (1,)
        held.kill()
    assert len(resolve(offers(a="Whisk"), store=postgres)) == 1


@pytest.mark.parametrize(
    ("sql", "message"),
    [("UPDATE entityres.entityres_format SET version = 99", "newer release"),
     ("DROP TABLE entityres.entityres_format", "not an entityres store")],
)  # fmt: skip
def test_a_schema_that_is_not_ours_is_refused(postgres, sql, message):
    resolve(offers(a="Whisk"), store=postgres)
    with psycopg.connect(postgres) as other:
        other.execute(sql)
    with pytest.raises(EntityResError, match=message):
        resolve(offers(b="Whisk"), store=postgres)


def test_no_password_is_shown(entityres, postgres):
    resolve(offers(a="Whisk"), store=postgres)
    wrong = [postgres + "x", postgres.replace(PASSWORD, PASSWORD + "%zz"), f"{postgres}?password={PASSWORD}&no=1"]
    calls = [["export", "--store", each] for each in wrong] + [["resolve", postgres], ["export", postgres]]
    calls += [["log", "--runs", "--store", postgres], ["resolve", postgres, "--table", "absent"]]
    for call in calls:
        code, out, err = entityres(*call)
        assert (code, PASSWORD in out + err) == (0 if call[0] == "log" else 2, False)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_table_is_read_and_its_entities_are_written_back(entityres, request, kind):
    address = "shops.db" if kind == "sqlite" else request.getfixturevalue("postgres")
    with closing(sqlite3.connect(address) if kind == "sqlite" else psycopg.connect(address)) as db:
        db.execute('CREATE TABLE "My firms" (id INTEGER, name TEXT)')
        db.execute(
            """INSERT INTO "My firms" VALUES (1, '杭州澜岫科技有限公司'), (2, '杭州澜岫科技'), (3, 'Quenby 5% Ltd')"""
        )
        db.commit()
        options = ["--profile", "organization", "--write-table", "found"]
        options += ["-s", "blocking=pg_trgm"] * (kind == "postgres")
        for _ in range(2):
            assert entityres("resolve", address, "--table", "My firms", *options)[:2] == (0, "")
        assert db.execute("SELECT count(*), count(DISTINCT entity_id) FROM found").fetchone() == (3, 2)
        db.commit()
        out = entityres("resolve", address, "--query", """SELECT * FROM "My firms" WHERE name LIKE 'Q%'""")[1]
        assert groups(json_lines(out)) == [["query:3"]]
        assert entityres("resolve", address, "--query", 'DELETE FROM "My firms" RETURNING name')[0] == 2
        assert "other columns" in entityres("resolve", address, "--table", "found", "--write-table", "My firms")[2]
