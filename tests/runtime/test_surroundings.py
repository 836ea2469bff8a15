"""The command behaves when it is killed, when SQLite is old, and when the disk is full."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from offers import invented, write_lines

from scrapy_entityres import resolve
from scrapy_entityres.runtime.executors import cores

COMMAND = [sys.executable, "-m", "scrapy_entityres"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or cores() < 2, reason="it needs workers, and reads /proc")
@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_a_killed_resolve(tmp_path, number, delay):
    def children():
        return [pid for path in Path(f"/proc/{parent.pid}/task").glob("*/children") for pid in path.read_text().split()]

    file = write_lines(tmp_path / "a.jsonl", invented(20_000))
    parent = subprocess.Popen([*COMMAND, "resolve", file, "-o", tmp_path / "out.jsonl"], stderr=subprocess.PIPE)
    while len(children()) < 2:
        assert parent.poll() is None
        time.sleep(0.01)
    time.sleep(delay)
    parent.send_signal(number)
    parent.communicate(timeout=10)  # Standard error ends only when every process that holds it has ended.
    assert parent.returncode == -number


def test_an_old_sqlite_is_named_before_any_work(entityres, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    code, _, err = entityres("resolve", write_lines(tmp_path / "a.jsonl", invented(1)), "--store", "s.db")
    assert code == 2 and "needs SQLite 3.35 or later" in err and not (tmp_path / "s.db").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("products", "room"), [(1, 3000), (50, 40_000), (400, 40_000), (400, None)])
def test_a_full_disk_under_a_workbook_is_one_line(tmp_path, products, room):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    resolve(invented(products), store=str(tmp_path / "s.db"))
    output = tmp_path / "m.xlsx"
    if room is None:
        output.symlink_to("/dev/full")
    with sqlite3.connect(tmp_path / "s.db") as open_store:  # It has made the store's other files already.
        open_store.execute("SELECT 1 FROM state")
        command = [*COMMAND, "matrix", "--long", "--store", tmp_path / "s.db", "-o", output]
        done = subprocess.run(command, capture_output=True, text=True, preexec_fn=room and limit, check=False)
    open_store.close()
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "m.xlsx: can't write it" in done.stderr and (room is None or not os.path.lexists(output))
