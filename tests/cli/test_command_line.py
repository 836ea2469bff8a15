import csv
import gzip
import io
import json
import os
import pty
import subprocess
import sys

import pytest
from offers import groups, invented, json_lines, offers, write_lines

CSV = 'id,Title,Price\n1,"Crème Whisk, large","3,50 €"\n2,Kettle,\n'
ROWS = [{"id": "1", "Title": "Crème Whisk, large", "Price": "3,50 €"}, {"id": "2", "Title": "Kettle", "Price": None}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("shop.csv", CSV.encode()),
        ("shop.csv", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("shop.csv", CSV.encode("utf-16")),
        ("shop.csv", "Price list\n\nid;Title;Price\n1;Crème Whisk, large;3,50 €\n;;\n2;Kettle;\n".encode()),
        ("shop.tsv", "id\tTitle\tPrice\n1\tCrème Whisk, large\t3,50 €\n2\tKettle\n".encode()),
        ("shop.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("shop.jsonl", (LINES + "\n").encode()),
        ("shop.json", LINES.encode()),
        ("shop.json", json.dumps(ROWS, indent=2).encode()),
        ("shop.json", json.dumps({"count": 2, "products": ROWS}, indent=2).encode()),
    ],
    ids=range(10),
)
def test_every_format_gives_the_same_records(entityres, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    code, out, err = entityres("resolve", name)
    found = sorted((s["source_ids"], s["Title"], s["prices"]) for s in json_lines(out))
    assert (code, found) == (0, [(["shop:1"], "Crème Whisk, large", ["3.50 EUR"]), (["shop:2"], "Kettle", [])])
    assert "2 records became 2 entities" in err


def test_standard_input(entityres, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LINES.encode())))
    assert groups(json_lines(entityres("resolve", "-")[1])) == [["stdin:1"], ["stdin:2"]]


def test_every_output_format_holds_the_same_survivors(entityres, tmp_path):
    entityres("resolve", write_lines(tmp_path / "in.jsonl", invented(3)), "--store", "s.db")
    for name in ("out.jsonl", "out.json", "out.csv"):
        assert entityres("export", "--store", "s.db", "-o", name) == (0, "", "")
    survivors = json_lines((tmp_path / "out.jsonl").read_text())
    assert len(survivors) == 3
    assert json.loads((tmp_path / "out.json").read_text()) == survivors
    with (tmp_path / "out.csv").open() as file:
        assert [json.loads(row["offers"]) for row in csv.DictReader(file)] == [each["offers"] for each in survivors]


def test_resolve_writes_what_it_touched_and_full_writes_all(entityres, tmp_path):
    entityres("resolve", write_lines(tmp_path / "a.jsonl", offers(a="Whisk", b="Kettle")), "--store", "s.db")
    later = write_lines(tmp_path / "c.jsonl", offers(c="Whisk"))
    assert groups(json_lines(entityres("resolve", "--store", "s.db", later)[1])) == [["a:1", "c:1"]]
    assert groups(json_lines(entityres("resolve", "--store", "s.db", "--full")[1])) == [["a:1", "c:1"], ["b:1"]]


def test_a_setting_beats_the_config_file_which_beats_the_project(tmp_path):
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = mine\n")
    (tmp_path / "mine.py").write_text('ENTITYRES_FIELDS = {"title": "project"}')
    (tmp_path / "c.toml").write_text('[fields]\ntitle = "config"')
    write_lines(tmp_path / "in.jsonl", [{name: name for name in ("project", "config", "flag")}])

    def title(*flags):
        command = [sys.executable, "-m", "scrapy_entityres", "resolve", "in.jsonl", *flags]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))["offers"][0]["title"]

    config, flag = ["--config", "c.toml"], ["-s", 'ENTITYRES_FIELDS={"title": "flag"}']
    assert [title(), title(*config), title(*flag, *config)] == ["project", "config", "flag"]


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, ["resolve"], "Give files to resolve"),
        (None, ["resolve", "absent.csv"], "absent.csv: no such file"),
        (None, ["export", "--store", "absent.db"], "absent.db: no such store"),
        (None, ["export"], "--store"),
        (b"Ware;Preis\nBesen;3", ["resolve", "in"], 'in, line 1: no title column among "Ware", "Preis". Name it'),
        (b'{"Artikel": "Besen"}', ["resolve", "in"], 'no title field among "Artikel"'),
        (b"title\nWhisk", ["resolve", "in", "-o", "out.xls"], "can't write this format"),
        (b"title\nWhisk", ["resolve", "in", "-o", "in"], "would replace this input"),
        (b"title\nWhisk", ["resolve", "in", "-o", "absent/out.csv"], "doesn't exist"),
        (b"title\nWhisk", ["resolve", "in", "-s", "ENTITYRES_STORE"], "NAME=VALUE"),
        (b"title\nWhisk", ["resolve", "in", "--config", "in"], "not valid TOML"),
        (b"title\nWhisk", ["resolve", "in", "--fast"], "unrecognized arguments"),
    ],
)
def test_a_wrong_call_exits_with_2_and_names_the_cause(entityres, tmp_path, content, arguments, message):
    if content:
        (tmp_path / "in").write_bytes(content)
    code, out, err = entityres(*arguments)
    assert (code, out) == (2, "")
    assert message in err
    assert [path.name for path in tmp_path.iterdir()] == ["in"] * bool(content)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "scrapy_entityres", "resolve", write_lines(tmp_path / "in.jsonl", invented(5))]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True
    )
    assert len(json_lines(done.stdout.decode())) == 5
    assert "━" in os.read(screen, 65536).decode(errors="ignore")
    os.close(screen)
    os.close(terminal)


def test_a_run_into_a_store_may_skip_the_survivors(entityres, report, tmp_path):
    (tmp_path / "a.csv").write_text("title,price\nWhisk,5\n")
    assert entityres("resolve", "a.csv", "--store", "s.db", "--no-survivors")[:2] == (0, "")
    assert [each["title"] for each in report("export")] == ["Whisk"]
    code, _, err = entityres("resolve", "a.csv", "--no-survivors")
    assert code == 2 and "Give --store" in err
