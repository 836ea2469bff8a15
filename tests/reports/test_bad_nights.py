"""Empty and failed files, prices that a crawl missed, and ordinary events in the user's own catalogue."""

import pytest
from offers import entity_ids, groups, invented, json_lines, night, priced, write_lines
from openpyxl import load_workbook

from scrapy_entityres import EntityResError, resolve

KETTLE = "Norvik Kettle K200"
PAN = "Brenna Pan P28"
EMPTY = {"a.csv": "title,price\n", "a.jsonl": "", "a.json": "[]", "a.xml": "<items></items>", "a.tsv": "\n"}


def found(report):
    return {row["source"]: row["problem"] for row in report("status") if row["problem"]}


@pytest.mark.parametrize("name", EMPTY)
def test_an_empty_file_of_a_known_source_is_a_problem(entityres, report, tmp_path, name):
    for day, price in ((1, 20), (2, 18)):
        night(day, priced(KETTLE, a=price, b=21))
    (tmp_path / name).write_text(EMPTY[name])
    code, _, err = entityres("resolve", name, "--store", "s.db", "-s", "ENTITYRES_COMPLETE=1")
    assert code == 0 and f"{name}: it has no rows" in err
    night(3, priced(KETTLE, b=19))
    assert found(report) == {"a": "its last crawl was empty, with no offers"}
    assert [(row["change"], row["source"]) for row in report("changes")] == [("drop", "b")]
    night(4, priced(KETTLE, a=18, b=19))
    assert found(report) == {}
    told = [
        "a has a problem" in entityres("matrix", "--as-of", f"2026-03-0{day}", "--store", "s.db")[2] for day in "234"
    ]
    assert told == [False, True, False]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_an_empty_file_stands_for_the_sources_that_it_brought_before(entityres, tmp_path, request, kind):
    def problems():
        return [row["source"] for row in json_lines(entityres("status", "--store", store)[1]) if row["problem"]]

    store = "s.db" if kind == "sqlite" else request.getfixturevalue("postgres")
    other = write_lines(tmp_path / "other.jsonl", priced(KETTLE, c=5))
    entityres("resolve", write_lines(tmp_path / "feed_2026-03-01.jsonl", priced(KETTLE, a=2, b=3)), "--store", store)
    entityres("resolve", write_lines(tmp_path / "feed_2026-03-02.jsonl", []), other, "--store", store)
    assert problems() == ["a", "b"]
    assert entityres("forget", "--run", 2, "--yes", "--store", store)[0] == 0
    assert problems() == []


def test_a_file_that_is_refused_is_a_failed_crawl(entityres, report, tmp_path):
    night(1, priced(KETTLE, a=20))
    (tmp_path / "a.csv").write_text("<!doctype html><html>Service unavailable</html>")
    assert entityres("resolve", "a.csv", "--store", "s.db")[0] == 2
    assert found(report) == {"a": "its last crawl was empty, with no offers; the run failed"}


def test_a_rejected_row_is_a_problem_of_its_own_file_only(entityres, report, tmp_path):
    write_lines(tmp_path / "a.jsonl", priced(KETTLE, a=20))
    (tmp_path / "b.jsonl").write_text('{"title": "Whisk", "price": 4}\n{"title": \n')
    entityres("resolve", "a.jsonl", "b.jsonl", "--store", "s.db")
    assert list(found(report)) == ["b"] and "1 row rejected, from b.jsonl, line 2" in found(report)["b"]


def test_a_source_whose_fields_are_not_read_is_a_problem(report):
    resolve([{"source": "a", "ean": "4006381333931", "x": "Whisk"}, {"source": "b", "title": "Pan"}], store="s.db")
    assert found(report) == {"a": "none of its offers has a title or a price that could be read"}
    resolve(priced(KETTLE, c=5), store="s.db")
    assert "a price that could be read" in found(report)["b"]


def test_a_night_that_shrank_is_still_a_problem_as_of_that_night(entityres):
    rows = invented(20, shops=1)
    for day, own in enumerate((rows, rows, rows[:4], rows), 1):
        night(day, own)
    assert "shrunk to 4" in entityres("matrix", "--as-of", "2026-03-03", "--store", "s.db")[2]
    assert entityres("matrix", "--as-of", "2026-03-04", "--store", "s.db")[2] == ""


def test_a_price_that_was_missed_has_its_age_in_every_report(entityres, report):
    night(1, priced(KETTLE, me=20, a=21, b=22) + priced(PAN, a=5), reference="me")
    night(3, priced(KETTLE, me=23, b=22) + priced(PAN, a=5))
    row = report("matrix")[0]
    assert (row["cheapest_at"], row["cheapest_age_days"], row["notes"]) == ("a", 2, "a: 2 days old")
    assert [(row["source"], row["age_days"]) for row in report("matrix", "--long")[:2]] == [("a", 2), ("b", None)]
    undercuts = [row for row in report("changes") if row["change"] == "undercut"]
    assert [(row["source"], row["age_days"]) for row in undercuts] == [("a", 2), ("b", None)]
    assert [row["old"] for row in report("summary")] == [1, 0]
    assert "*21.00 2d" in entityres("matrix", "--format", "table", "--store", "s.db")[1].replace("*21 ", "*21.00 ")
    entityres("matrix", "-o", "m.xlsx", "--store", "s.db")
    assert "2d old" in load_workbook("m.xlsx").active["D2"].number_format


def test_my_prices_never_go_stale(report):
    night(1, priced(KETTLE, me=20), reference="me")
    night(15, priced(KETTLE, a=25))
    [row] = report("matrix")
    assert (row["cheapest_at"], row["my_rank"], row["notes"]) == ("me", 1, None)


def test_the_summary_says_what_came(entityres, tmp_path):
    rows = invented(400)
    resolve(rows, store="s.db")
    rows = [row | {"price": "1.00 €"} for row in rows[:14]] + rows[14:] + priced(PAN, shop0=5, shop1=6)
    err = entityres("resolve", write_lines(tmp_path / "n.jsonl", rows), "--store", "s.db")[2]
    assert "1,202 offers came: 2 new, 14 changed and 1,186 as before." in err and "became" not in err


@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize("size", [10, 120])
def test_my_new_sku_takes_over_the_rivals_of_the_delisted_one(report, size, overlap):
    def matched():
        return sorted(row["sku"] for row in report("matrix", "--only", "matched"))

    rows = invented(size)
    mine = [row for row in rows if row["source"] == "shop0"]
    renamed = [mine[0] | {"id": "new"}, *mine[1:]]
    night(1, rows, reference="shop0", complete=True)
    if overlap:
        night(2, [mine[0], *renamed], complete=True)
    night(3, renamed, complete=True)
    assert matched() == sorted(row["id"] for row in renamed)
    ids = entity_ids(report("export"))
    report("resolve", "--full")
    assert matched() == sorted(row["id"] for row in renamed) and entity_ids(report("export")) == ids
    night(4, [mine[0], *renamed], complete=True)
    ids = entity_ids(report("export"))
    assert ids["shop0:0"] != ids["shop0:new"]


def test_one_rule_makes_my_catalogue_lead_the_export(report):
    night(1, [{"source": "me", "id": "K1", "title": KETTLE, "price": 20}], reference="me")
    night(2, priced(KETTLE, a=25))
    assert report("export")[0]["price"] == 25
    [survivor] = report("export", "-s", 'ENTITYRES_SURVIVORSHIP={"*": ["reference"]}')
    assert (survivor["id"], survivor["price"]) == ("K1", 20)


def test_forgetting_a_night_of_swapped_pages_gives_their_names_back(entityres, report):
    def pages(*titles):
        prices = {"Fizzo Cola 330 ml": "0.99 €", "Tavero Hammer Drill HD-900": "89.00 €"}
        paths = zip(("cola", "drill"), titles, strict=True)
        return [{"url": f"https://a.example/{path}", "title": title, "price": prices[title]} for path, title in paths]

    titles = "Fizzo Cola 330 ml", "Tavero Hammer Drill HD-900"
    night(1, pages(*titles), complete=True)
    before = report("matrix", "--long")
    night(2, pages(*reversed(titles)), complete=True)
    assert entityres("forget", "--run", 2, "--yes", "--store", "s.db")[0] == 0
    assert report("matrix", "--long") == before
    assert groups(night(3, pages(*titles), complete=True)) == groups(resolve(pages(*titles)))
    assert report("changes") == []


def test_a_load_whose_items_are_forgotten_meanwhile_fails(entityres, monkeypatch):
    def rows():
        yield from invented(2)
        assert entityres("forget", "--source", "shop0", "--yes", "--store", "s.db")[0] == 0

    monkeypatch.setattr("scrapy_entityres.stores.base.Store.items_a_batch", 2)
    with pytest.raises(EntityResError, match="removed some of this run's items"):
        resolve(rows(), store="s.db")
