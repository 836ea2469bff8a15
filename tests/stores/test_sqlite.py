"""A SQLite store that is old, foreign, damaged, locked or full."""

import resource
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from offers import groups, invented, offers, write_lines

from scrapy_entityres import EntityResError, resolve
from scrapy_entityres.stores import open_store, schema, sqlite


@pytest.fixture
def path(tmp_path):
    resolve(invented(30), store=tmp_path / "s.db")
    return tmp_path / "s.db"


def test_a_migration_runs_once_and_whole_or_not_at_all(path, monkeypatch):
    released = schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, "CREATE TABLE notes (text);\nNOT SQL;\n"])
    with pytest.raises(EntityResError):
        open_store(str(path))
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, "CREATE TABLE notes (text);\n"])
    for _ in range(2):
        assert len(resolve(invented(30)[:1], store=path)[0]["seen_in"]) == 3


def test_a_copy_knows_every_table_and_column(path):
    with closing(sqlite3.connect(path)) as db:
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        found = {name: db.execute(f"SELECT * FROM {name}").description for (name,) in tables.fetchall()}
    assert {name: ", ".join(column[0] for column in each) for name, each in found.items()} == schema.TABLES


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("PRAGMA application_id = 0", "not an entityres store"),
        ("PRAGMA user_version = 99", "newer release"),
        (lambda content: b"title,price\n" * 50, "not a SQLite database"),
        (lambda content: content[:6000], "it is damaged"),
        (lambda content: content[:8192] + b"\7" * (len(content) - 8192), "it is damaged"),
    ],
)
def test_an_unusable_file_is_refused_untouched(path, fault, message):
    if callable(fault):
        path.write_bytes(fault(path.read_bytes()))
    else:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(fault)
    before = path.read_bytes()
    with pytest.raises(EntityResError, match=message):
        resolve(offers(a="Whisk"), store=f"sqlite:///{path}")
    assert path.read_bytes() == before


def test_a_locked_store_is_waited_for_while_another_process_resolves(path, monkeypatch):
    monkeypatch.setattr(sqlite, "_WAIT_SECONDS", 0.05)
    with (
        closing(open_store(str(path))) as other,
        other.db.transaction(),
        pytest.raises(EntityResError, match="locked"),
    ):
        resolve(offers(a="Whisk"), store=path)
    waiting = threading.Thread(target=resolve, args=[offers(a="Whisk")], kwargs={"store": path})
    with closing(open_store(str(path))) as other:
        with other.exclusive(), other.db.transaction():
            waiting.start()
            waiting.join(0.5)
        waiting.join()
        assert other.size() == 91


@pytest.mark.parametrize(("options", "message"), [(["--store", "s.db"], "disk may be full"), ([], "can't write it")])
def test_a_full_disk_leaves_the_store_and_the_output_as_they_were(path, report, options, message):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    before, output = groups(report("export")), path.with_name("out.jsonl")
    output.write_text("last night's")
    write_lines(path.with_name("in.jsonl"), invented(1500))
    command = [sys.executable, "-B", "-m", "scrapy_entityres", "resolve", "in.jsonl", "-o", output, *options]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, message in done.stderr, output.read_text()) == (2, True, "last night's"), done.stderr
    assert groups(report("export")) == before
    assert not list(path.parent.glob(".*.part"))
