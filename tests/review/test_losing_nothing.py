"""No command loses a person's verdicts, or one of their products."""

from pathlib import Path

import pytest
from offers import entity_ids, groups, night, offers, priced, write_lines

from scrapy_entityres.files.read.decisions import read_pairs
from scrapy_entityres.files.verdicts import write_verdict


@pytest.fixture
def beers(report):
    names = ["Brauwerk Wheat Beer", "Solvia Sparkling Water", "Fizzo Lemon Soda"]
    rows = [
        {"source": source, "id": str(number), "title": f"{name} {word} 500 ml"}
        for number, name in enumerate(names)
        for source, word in (("a", "Pale"), ("b", "Dark"))
    ]
    night(1, rows)


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.xlsx", "pairs.jsonl"])
@pytest.mark.parametrize("command", ["calibrate", "review", "decisions"])
def test_a_file_with_verdicts_is_not_replaced(beers, report, entityres, command, name):
    for _ in range(2):
        report("calibrate", "-o", name)
    write_verdict(name, 0, "same")
    labelled = Path(name).read_bytes()
    code, _, err = entityres(command, "-o", name, "--store", "s.db")
    assert (code, Path(name).read_bytes()) == (2, labelled)
    assert f"{name}: this file has 1 verdict that would be lost" in err


def test_a_misspelt_verdict_is_kept_too(beers, entityres):
    Path("pairs.csv").write_text("a;b;Verdict\na:0;b:0;sme\na:1;b:1;same\na:2;b:2;\n")
    assert "2 verdicts" in entityres("calibrate", "-o", "pairs.csv", "--store", "s.db")[2]


def test_a_file_is_replaced_once_its_verdicts_are_imported_or_if_it_has_none(beers, report):
    Path("queue.csv").write_text("title,price\nWhisk,5\n")
    report("review", "-o", "queue.csv")
    write_verdict("queue.csv", 0, "different")
    report("decisions", "--import", "queue.csv", "-o", "decisions.csv")
    report("review", "-o", "queue.csv")
    assert [each.verdict for each in read_pairs("queue.csv")] == ["", ""]
    report("undo")
    report("decisions", "-o", "decisions.csv")
    assert read_pairs("decisions.csv") == []


def test_the_open_pairs_of_a_sample_are_written_without_scores(beers, report):
    Path("pairs.csv").write_text("a,b,verdict\na:0,b:0,same\na:0,b:1,\na:1,a:2,\n")
    report("review", "--pairs", "pairs.csv", "-o", "open.csv")
    assert [each[1:3] for each in read_pairs("open.csv")] == [("a:0", "b:1"), ("a:1", "a:2")]
    [row] = report("review", "--pairs", "pairs.csv", "--format", "jsonl", "--limit", 1)
    assert "score" not in row


@pytest.fixture
def catalogue(report):
    night(1, priced("Norvik Whisk", me="€6", a="€5") + priced("Schneebesen", me="€9", b="€7"), reference="me")


def test_two_of_my_products_that_are_decided_the_same_keep_their_rows(catalogue, report, entityres):
    _, _, err = entityres("decide", "same", "me:Norvik Whisk", "me:Schneebesen", "--store", "s.db")
    assert err.startswith("This merges your own products")
    assert [(row["sku"], row["me"], row["a"], row["b"], row["my_gap"], row["notes"]) for row in report("matrix")] == [
        ("Norvik Whisk", "6.00", "5.00", "7.00", "1.00", "me: decided to be the same as Schneebesen"),
        ("Schneebesen", "9.00", "5.00", "7.00", "4.00", "me: decided to be the same as Norvik Whisk"),
    ]
    assert [(row["products"], row["carried"]) for row in report("summary")] == [(2, 2), (2, 2)]
    assert [row["sku"] for row in report("matrix", "--where", "sku=Schneebesen", "--long")] == ["Schneebesen"] * 3
    report("matrix", "-o", "report.html")
    night(2, priced("Schneebesen", b="€8.50") + priced("Norvik Whisk", a="€5"))
    night(3, priced("Schneebesen", b="€9.50") + priced("Norvik Whisk", a="€5"))
    night(4, priced("Schneebesen", b="€8") + priced("Norvik Whisk", a="€5"))
    undercuts = report("changes", "--where", "change=undercut")
    assert [(row["title"], row["my_price"]) for row in undercuts] == [("Schneebesen", "9.00")]


def test_an_import_warns_when_it_merges_my_products(catalogue, entityres, tmp_path):
    pairs = [("me:Norvik Whisk", "b:Schneebesen"), ("b:Schneebesen", "me:Schneebesen")]
    write_lines(tmp_path / "d.jsonl", [{"a": a, "b": b, "verdict": "same"} for a, b in pairs])
    assert "This merges your own products" in entityres("decisions", "--import", "d.jsonl", "--store", "s.db")[2]


def test_a_join_by_an_offer_says_that_my_products_stay_apart(catalogue, report, entityres):
    _, _, err = entityres("decide", "same", "me:Norvik Whisk", "b:Schneebesen", "--store", "s.db")
    assert "They stay apart, and b:Schneebesen leaves the second for the first." in err
    assert groups(report("export")) == [["a:Norvik Whisk", "b:Schneebesen", "me:Norvik Whisk"], ["me:Schneebesen"]]


def test_a_split_changes_no_other_product_of_mine(report):
    mine = [{"source": "me", "id": number, "title": "Tonvik QH-700X Wireless Headphones"} for number in (1, 2)]
    night(1, mine + offers(a="Tonvik QH-700X Wireless Headphones"), reference="me")
    before = entity_ids(report("export"))
    [partner] = [name for name in ("me:1", "me:2") if before[name] == before["a:1"]]
    report("decide", "different", partner, "a:1")
    assert groups(report("export")) == [["a:1"], ["me:1"], ["me:2"]]
