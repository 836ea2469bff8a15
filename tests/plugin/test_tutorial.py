"""This test follows docs/tutorial.md as a reader would, and checks that each step gives what the page shows."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from offers import json_lines
from servers import free_port, wait_for_port

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
STEP = re.compile(
    r"^(?P<verb>Save as|Add to) `(?P<file>[^`]+)`:\n\n```\w+\n(?P<content>.*?)```"
    r"|^In `(?P<edited>[^`]+)`, change `(?P<old>[^`]+)` to `(?P<new>[^`]+)`"
    r"|^```sh\n(?P<commands>.*?)```"
    r"|^```console\n\$ (?P<command>[^\n]+)\n(?P<output>.*?)```"
    r"|(?P<table>(?:^\|[^\n]+\n)+)",
    re.MULTILINE | re.DOTALL,
)
NO_CONSOLES = "TELNETCONSOLE_ENABLED = False\nREMOTE_CONTROL_ENABLED = False\n"


class Reader:
    """A reader types the tutorial's commands in one folder, and sees what the last one printed."""

    def __init__(self, folder):
        self.folder, self.port, self.printed, self.servers = folder, free_port(), "", []
        self._env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def follow(self, step):
        if step["file"]:
            with (self.folder / step["file"]).open("w" if step["verb"] == "Save as" else "a", encoding="utf-8") as file:
                file.write(step["content"] + NO_CONSOLES * step["file"].endswith("settings.py"))
        elif step["edited"]:
            page = self.folder / step["edited"]
            page.write_text(page.read_text("utf-8").replace(step["old"], step["new"]), "utf-8")
        elif step["commands"]:
            for command in step["commands"].splitlines():
                self.type(command)
        elif step["command"]:
            self.type(step["command"])
            assert set(step["output"].splitlines()) - {"..."} <= set(self.printed.splitlines())
        else:
            lines = step["table"].splitlines()
            columns, _, *shown = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
            assert sorted([str(row[name] or "") for name in columns] for row in json_lines(self.printed)) == sorted(
                shown
            )

    def type(self, command):
        words = shlex.split(command)
        if words[-1] == "&":
            self.servers.append(subprocess.Popen(words[:-1], cwd=self.folder, env=self._env))
            wait_for_port(self.port)
            return
        done = subprocess.run(words, cwd=self.folder, env=self._env, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0 and "ERROR" not in done.stderr, done.stderr
        self.printed = done.stdout


@pytest.fixture
def reader(tmp_path):
    yield (one := Reader(tmp_path))
    for server in one.servers:
        server.kill()
        server.wait()


def test_the_tutorial_leads_from_two_spiders_to_a_price_matrix(reader, tmp_path):
    text = TUTORIAL.read_text("utf-8").replace("8000", str(reader.port))
    steps = list(STEP.finditer(text))
    assert sum(step[0].count("```") for step in steps) == text.count("```"), "a block of code is in no step"
    for step in steps:
        reader.follow(step)
    products = json_lines((tmp_path / "products.jsonl").read_text("utf-8"))
    assert sorted(each["source_ids"] for each in products) == [
        ["alpha:A1", "beta:701"],
        ["alpha:A2"],
        ["alpha:A3", "beta:702"],
        ["alpha:A4", "beta:703"],
    ]
    assert (tmp_path / "prices.xlsx").exists() and "Linen Tea Towel" in (tmp_path / "prices.html").read_text("utf-8")
