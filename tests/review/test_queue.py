"""An answered question leaves the queue, and the queues that start from the user's catalogue ask the right ones."""

from pathlib import Path

import openpyxl
import pytest
from labelled import read_set
from offers import entity_ids, json_lines, night, offers, write_lines
from shops import grocers

from scrapy_entityres import resolve
from scrapy_entityres.files.read.decisions import read_pairs
from scrapy_entityres.files.verdicts import write_verdict


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_answering_from_the_labels_empties_the_queue(kind, data, entityres, request, tmp_path):
    labelled = read_set(data / "grocery_pl")
    store = request.getfixturevalue("postgres") if kind == "postgres" else "s.db"
    resolve(labelled.rows, store=store)
    sizes = []
    while (rows := json_lines(entityres("review", "--format", "jsonl", "--store", store)[1])) and len(sizes) < 9:
        sizes.append(len(rows))
        for row in rows:
            one, other = (labelled.truth[row[side].rpartition(":")[2]] for side in "ab")
            row["verdict"] = "same" if one == other else "different"
        assert entityres("decisions", "--import", write_lines(tmp_path / "q.jsonl", rows), "--store", store)[0] == 0
    print(f"questions in each round: {sizes}")
    assert 0 < len(sizes) <= 8


def test_same_confirms_a_merge_and_undo_takes_that_back(report):
    night(1, offers(a="Tonvik QH-700X Wireless Headphones", b="Tonvik QH700X Headphones"))
    before = report("export")
    report("decide", "same", "a:1", "b:1")
    assert {(each["matched_by"], each["confidence"]) for each in report("export")[0]["offers"]} == {("decision", 1)}
    report("undo")
    assert report("export") == before


def test_undo_takes_back_only_the_last_of_imported_decisions(report):
    night(1, offers(a="Whisk", b="Whisk", c="Whisk"))
    Path("d.csv").write_text("verdict,a,b\ndifferent,a:1,b:1\ndifferent,a:1,c:1\n")
    report("decisions", "--import", "d.csv")
    report("undo")
    assert [row["b"] for row in report("decisions")] == ["b:1"]


def test_my_matches_come_weakest_first_until_they_are_answered(report):
    mine = {"title": "Tonvik QH-700X Wireless Headphones", "gtin": "4006381333931"}
    night(1, offers(me=mine, a=mine | {"title": "Kopfhörer"}, b="Tonvik QH700X Headphones", c="Whisk", d="Whisk"),
          reference="me")  # fmt: skip
    assert [(row["a"], row["b"]) for row in report("review", "--only", "matched", "--format", "jsonl")] == [
        ("me:1", "b:1"),
        ("me:1", "a:1"),
    ]
    report("decide", "same", "me:1", "b:1")
    report("decide", "different", "me:1", "a:1")
    assert report("review", "--only", "matched", "--format", "jsonl") == []


def test_an_unmatched_product_gets_three_candidates_of_each_shop_once(report, tmp_path):
    kinds = ["Drill", "Saw", "Sander", "Router", "Hammer"]
    theirs = [
        {"source": s, "id": each, "title": f"Norvik Cordless {each} {s}{n}00"}
        for s in "ab"
        for n, each in enumerate(kinds)
    ]
    night(1, offers(me="Norvik Akku Drill") + theirs, reference="me", match_threshold=0.99, review_threshold=0.99)
    rows = report("review", "--only", "unmatched", "--format", "jsonl")
    assert sorted(row["b"][0] for row in rows) == [*"aaabbb"]
    assert {row["b"] for row in rows[:2]} == {"a:Drill", "b:Drill"}
    report("decisions", "--import", write_lines(tmp_path / "q.jsonl", [row | {"verdict": "n"} for row in rows]))
    assert report("review", "--only", "unmatched", "--format", "jsonl") == []
    assert len(set(entity_ids(report("export")).values())) > 5


def test_a_queue_from_my_catalogue_needs_one(entityres):
    night(1, offers(a="Whisk"))
    code, _, err = entityres("review", "--only", "matched", "--format", "jsonl", "--store", "s.db")
    assert code == 2 and "ENTITYRES_REFERENCE" in err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_verdict_changes_one_cell_of_a_csv_file(tmp_path, encoding, separator):
    text = 'Pairs\r\n\r\nnote|a|b|verdict\r\n"für\nspäter"|a:1|b:1|y\r\n\r\n"größer\nals"|a:2|b:2{}\r\n|a:3|b:3|'
    (path := tmp_path / "p.csv").write_bytes(text.format("").replace("|", separator).encode(encoding))
    write_verdict(str(path), 1, "same")
    assert path.read_bytes() == text.format("|same").replace("|", separator).encode(encoding)


def test_a_verdict_changes_one_cell_of_a_workbook_or_of_json(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Pairs"], ["a", "b", "Verdict", "note"], ["a:1", "b:1", None, "=1+1"], [], ["a:2", "b:2"]):
        book.active.append(row)
    book.save(workbook := tmp_path / "p.xlsx")
    lines = write_lines(tmp_path / "p.jsonl", [{"a": f"a:{n}", "b": f"b:{n}", "verdict": None, "x": n} for n in (1, 2)])
    for path in map(str, (workbook, lines)):
        write_verdict(path, 1, "different")
        assert [each.verdict for each in read_pairs(path)] == ["", "different"]
    assert openpyxl.load_workbook(workbook).active["D3"].value == "=1+1"
    assert [row["x"] for row in json_lines(lines.read_text())] == [1, 2]


def test_a_rejected_candidate_is_replaced_only_by_a_later_offer(report, tmp_path):
    rows = grocers(products=300, shops="abm")
    night(1, rows, reference="m")

    def candidates():
        return report("review", "--only", "unmatched", "--format", "jsonl")

    asked = candidates()
    refused = set(sorted({row["a"] for row in asked})[:20])
    answers = [row | {"verdict": "n"} for row in asked if row["a"] in refused]
    report("decisions", "--import", write_lines(tmp_path / "q.jsonl", answers))
    report("decide", "same", min({row["a"] for row in asked} - refused), answers[0]["b"])
    report("resolve", "--full")
    assert len(refused) == 20
    assert [row for row in candidates() if row["a"] in refused] == []

    brand, name, *_ = answers[0]["a_title"].split()
    night(2, [{"source": "a", "id": "new", "title": f"{brand} {name} with quite other words 12 kg"}])
    assert (answers[0]["a"], "a:new") in {(row["a"], row["b"]) for row in candidates()}
