import re

import pytest
from offers import offers, write_lines

from scrapy_entityres.products.scoring.features import CATALOGUE


@pytest.fixture
def explain(entityres, tmp_path):
    def run(rows, *names):
        entityres("resolve", write_lines(tmp_path / "in.jsonl", rows), "--store", "s.db")
        code, out, err = entityres("explain", "--store", "s.db", *names)
        return out if code == 0 else (code, err)

    return run


def test_a_merge_shows_its_rule_its_score_and_its_evidence(explain):
    rows = offers(
        a={"title": "Tonvik QH-700X Wireless Headphones", "price": "100 €"},
        b={"title": "Tonvik QH700X Headphones", "price": "110 €"},
    )
    said = explain(rows, "a:1", "b:1")
    for part in ("Merged", "fuzzy matching", "Score ", "In both: tonvik, qh700x", "Only in A: wireless", "10% more"):
        assert part in said
    named = re.findall(r"^  For: .* \((\w+)\)$", said, re.MULTILINE)
    assert named and all(CATALOGUE[name].sentence[:-1] in said for name in named)


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ("Zentra Nova 12 128GB", "Zentra Nova 12 256GB", "Conflict: the capacity differs (128 GB against 256 GB)"),
        ("Zentra Nova 12", "Zentra Nova 12 Refurbished", "the condition differs (new against refurbished)"),
        ("Zentra Nova 12", "Norvik Cast Iron Skillet", "The score is too low"),
        ("Brenna Fine Wheat Beer Amberly 500 ml", "Brenna Fine Wheat Beer Duskly 500 ml", "rule word_swapped_in_place"),
    ],
)
def test_a_miss_says_why(explain, a, b, reason):
    said = explain(offers(a=a, b=b), "a:1", "b:1")
    assert "Not merged" in said and reason in said


def test_one_record_shows_its_mates_and_its_nearest_misses(explain):
    said = explain(offers(a="Zentra Nova 12 128GB", b="ZENTRA NOVA 12 128 GB", c="Zentra Nova 12 256GB"), "a:1")
    mates, misses = said.split("Nearest")
    assert "b:1" in mates and "c:1" in misses and "capacity" in misses


def test_a_title_can_not_drive_the_terminal(explain):
    said = explain(offers(a="Lamp \x1b[2J", b="Desk"), "a:1", "b:1")
    assert "Lamp" in said and "\x1b" not in said


def test_an_unknown_record_is_named(explain):
    code, message = explain(offers(a="Lamp"), "a:9")
    assert code == 2 and "a:9" in message


def test_a_member_of_a_huge_entity_is_explained_by_a_part_of_it(explain):
    rows = [{"source": f"shop{n}", "id": "1", "title": "Norvik Electric Kettle K200"} for n in range(400)]
    said = explain(rows, "shop7:1").splitlines()
    [rest] = [int(line.split()[1]) for line in said if line.startswith("  and ")]
    assert len(said) < 150
    assert sum(line.startswith("  shop") for line in said) + rest == 399


def test_a_merge_below_the_threshold_says_what_joined_the_two(explain):
    coded = {"gtin": "4018735629041"}
    rows = offers(a={"title": "Norvik Skillet"} | coded, b={"title": "Poêle en fonte"} | coded, c="Poêle en fonte")
    assert "They are joined by their barcode, whatever their score." in explain(rows, "a:1", "b:1")
    assert "They are joined through b:1" in explain(rows, "a:1", "c:1")
