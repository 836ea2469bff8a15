"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import ModuleType

import openpyxl
import pytest
from offers import groups, offers, write_lines

from scrapy_entityres import resolve
from scrapy_entityres.config.values import PARSERS, PROFILES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_examples_and_links(page, entityres, tmp_path):
    text = page.read_text()
    (tmp_path / "shop-a.csv").write_text("id,title,price\n1,Whisk,5\n")
    write_lines(tmp_path / "shop-b.jsonl", [{"id": 1, "title": "Whisk"}])
    book = openpyxl.Workbook()
    for row in (["sku", "title", "price", "brand", "category", "map"], ["W-1", "Whisk", 6, "Norvik", "Kitchen", 5.5]):
        book.active.append(row)
    book.save("catalogue.xlsx")
    with closing(sqlite3.connect("shops.db")) as db:
        db.execute("CREATE TABLE offers AS SELECT 1 AS id, 'Whisk' AS title")
    whisk = {"title": "Whisk", "price": 6, "category": "Kitchen"}
    resolve(offers(**dict.fromkeys(["shop-a", "shop-b", "catalogue"], whisk)), store="entities.db")

    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, {})
        for command in re.findall(r"^entityres (.* --store \w+\.db.*|.* --(?:table|query) .*)", code, re.MULTILINE):
            status, _, err = entityres(*shlex.split(command))
            assert status == 0, err
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else ()
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_contributor_s_profile_works(monkeypatch):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "contributing.md").read_text(), re.DOTALL)
    monkeypatch.setitem(sys.modules, "scrapy_entityres.profiles.order", module := ModuleType("order"))
    exec(code, vars(module))
    monkeypatch.setattr("scrapy_entityres.config.values.PROFILES", (*PROFILES, "order"))
    assert groups(resolve(["AB-12", "ab 12", "AB-13"], profile="order")) == [["input:1", "input:2"], ["input:3"]]


def test_every_setting_and_profile_is_documented():
    named = re.findall(r"`ENTITYRES_(\w+)`", (ROOT / "docs" / "settings.md").read_text())
    assert set(map(str.lower, named)) == PARSERS.keys()
    assert {page.stem for page in PAGES if page.parent.name == "profiles"} == set(PROFILES) - {"product"}
