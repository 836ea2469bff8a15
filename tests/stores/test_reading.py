"""A report changes nothing, holds no writer up, and needs no right to write."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from offers import groups, invented, json_lines, night, offers, priced

from scrapy_entityres import EntityResError, resolve
from scrapy_entityres.config import Config
from scrapy_entityres.runs.intake.loading import load
from scrapy_entityres.runs.run import Run
from scrapy_entityres.stores import open_store, read_store

RELEASED = Path(__file__).parents[1] / "released"
REPORTS = ["export", "export --members", "export --aliases", "matrix", "matrix --long", "changes", "status", "history",
           "log", "log --runs", "decisions", "replay", "review --format jsonl",
           "explain a:7", "forget --source a"]  # fmt: skip
COMMAND = [sys.executable, "-m", "scrapy_entityres"]


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, tmp_path):
    return request.getfixturevalue("postgres") if request.param == "postgres" else str(tmp_path / "s.db")


def collect(address, rows):
    """Store items without matching them, as `EntityCollectPipeline` does."""
    with Run(Config(store=address)) as run:
        load(run, enumerate(rows), "shop", str, print, print)


def released(address, version=1):
    if "://" not in address:
        Path(address).write_bytes(gzip.decompress((RELEASED / f"format-{version}.sqlite.gz").read_bytes()))
        return
    with psycopg.connect(address) as connection:
        connection.execute(gzip.decompress((RELEASED / f"format-{version}.postgres.gz").read_bytes()))


def made_read_only(address):
    if "://" not in address:
        Path(address).chmod(0o444)
        return address
    role = f"reader_{address.rpartition('/')[2]}"
    with psycopg.connect(address) as connection:
        connection.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'word'; GRANT USAGE ON SCHEMA entityres TO {role}")
        connection.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA entityres TO {role}")
    return f"postgresql://{role}:word@{address.partition('@')[2]}"


def test_a_report_remembers_no_flag_but_the_reference(report):
    night(1, priced("Whisk", me=100, a=100))
    collect("s.db", [row | {"seen_at": "2026-03-02T02:00"} for row in priced("Whisk", me=100, a=90)])
    flags = ["--threshold", "50", "--currency", "USD", "--reference", "me", "-s", "ENTITYRES_MATCH_THRESHOLD=0.99"]
    assert [row["change"] for row in report("changes", *flags)] == ["undercut"]
    assert [(row["change"], row["currency"]) for row in report("changes")] == [("undercut", None), ("drop", None)]
    assert {row["settings"] for row in report("log", "--runs")} == {"{}", '{"reference": "me"}'}


def test_a_report_takes_nothing_from_the_next_resolve(address, entityres):
    resolve(offers(z="Lamp"), store=address)
    for rows in (invented(3), offers(y="Whisk")):
        collect(address, rows)
        assert "Matching first" in entityres("matrix", "--store", address)[2]
    first, second = (json_lines(entityres("resolve", "--store", address)[1]) for _ in range(2))
    assert (groups(first), second) == (groups(resolve(invented(3) + offers(y="Whisk"))), [])


def test_a_reader_that_stalls_holds_no_writer_up_and_sees_one_moment(address):
    resolve(invented(1500, shops=1), store=address)
    with subprocess.Popen([*COMMAND, "export", "--store", address], stdout=subprocess.PIPE) as reader:
        try:
            first = reader.stdout.readline()
            cheap = "".join(json.dumps(row | {"price": "1 €"}) + "\n" for row in invented(1500, shops=1))
            write = [*COMMAND, "resolve", "-", "--store", address]
            assert subprocess.run(write, input=cheap.encode(), capture_output=True, timeout=120).returncode == 0
            assert reader.poll() is None
            survivors = json_lines((first + reader.stdout.read()).decode())
        finally:
            reader.kill()
    assert len(survivors) == 1500 and not any(each["prices"] == ["1.00 EUR"] for each in survivors)


@pytest.mark.parametrize("output", [[], ["-o", "/dev/stdout"]])
def test_a_reader_that_leaves_is_no_error(tmp_path, output):
    resolve(invented(500, shops=1), store=tmp_path / "s.db")
    command = [*COMMAND, "export", "--store", tmp_path / "s.db", *output]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader:
        assert b"entity_id" in reader.stdout.readline()
        reader.stdout.close()
        assert (reader.stderr.read(), reader.wait()) == (b"", 0)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_report_works_on_a_read_only_store(address, entityres, tmp_path, version):
    released(address, version)
    expected = [entityres(*command.split(), "--store", address) for command in REPORTS]
    assert {code for code, _, _ in expected} == {0}
    address = made_read_only(address)
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert [entityres(*command.split(), "--store", address) for command in REPORTS] == expected
    with pytest.raises(EntityResError, match="it is read-only"):
        resolve(offers(a="Whisk"), store=address)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
    assert entityres("copy", "t.db", "--store", address)[0] == 0
    assert entityres("export", "--store", "t.db") == expected[0]
    with closing(read_store(address)) as store:
        assert store.db.version == version


def test_a_read_only_store_says_how_much_waits(address, entityres):
    resolve(offers(a="Whisk"), store=address)
    collect(address, invented(4))
    code, out, err = entityres("matrix", "--store", made_read_only(address))
    assert (code, len(json_lines(out))) == (0, 1)
    assert "12 items wait to be matched, but the store is read-only" in err


@pytest.mark.parametrize("is_in_use", [True, False])
def test_a_read_only_store_is_read_with_its_log(entityres, tmp_path, is_in_use):
    resolve(offers(a="Whisk"), store="s.db")
    with closing(open_store("s.db")):  # While it is open, what is written stays in the log.
        resolve(offers(b="Kettle"), store="s.db")
        for ending in ("", "-wal"):
            shutil.copy(f"s.db{ending}", f"copy.db{ending}")
        address = made_read_only("s.db" if is_in_use else "copy.db")
        assert groups(json_lines(entityres("export", "--store", address)[1])) == [["a:1"], ["b:1"]]
    assert not (tmp_path / "copy.db-shm").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
@pytest.mark.parametrize("mode", [0o644, 0o666])
def test_another_user_s_report_makes_no_file_beside_the_store(mode):
    with tempfile.TemporaryDirectory() as folder:
        resolve(offers(a="Whisk"), store=(path := Path(folder) / "s.db"))
        Path(folder).chmod(0o777)
        path.chmod(mode)
        before = sorted(Path(folder).iterdir())
        os.seteuid(65534)
        try:
            with closing(read_store(str(path))) as store, store.db.snapshot():
                assert (store.size(), sorted(Path(folder).iterdir())) == (1, before)
        finally:
            os.seteuid(0)
