import csv
import random
import re

import numpy as np
import pytest
from offers import invented

from scrapy_entityres import resolve
from scrapy_entityres.review.calibration.estimates import Estimates
from scrapy_entityres.review.calibration.sweep import THRESHOLDS


@pytest.fixture
def label(report, tmp_path):
    def answer(is_same):
        report("calibrate", "-o", "pairs.csv")
        pairs = [(row["a"], row["b"]) for row in csv.DictReader((tmp_path / "pairs.csv").read_text().splitlines())]
        lines = [f"{a},{b},{int(is_same(number, a, b))}" for number, (a, b) in enumerate(pairs)]
        (tmp_path / "pairs.csv").write_text("\n".join(["a,b,match", *lines]))
        return pairs

    resolve(invented(250), store="s.db")
    return answer


def test_a_labelled_sample_gives_settings_to_paste(label, entityres):
    assert len(set(label(lambda number, a, b: a[6:] == b[6:]))) == 400
    advice = entityres("calibrate", "--store", "s.db", "--labels", "pairs.csv")[1]
    settings = dict(re.findall(r"ENTITYRES_(\w+) = (\S+)", advice))
    assert len(resolve(invented(250), **settings)) == 250
    assert (sorted(settings), "token_set_ratio" in advice) == (["MATCH_THRESHOLD", "REVIEW_THRESHOLD"], True)


def test_it_says_when_the_precision_cannot_be_had(label, entityres):
    label(lambda number, a, b: number % 5 > 0)
    advice = entityres("calibrate", "--store", "s.db", "--labels", "pairs.csv")[1]
    assert ("Precision 0.95 can't be had" in advice, "ENTITYRES_" in advice) == (True, False)


def test_a_refit_asks_for_labels_of_both_verdicts(label, entityres):
    label(lambda number, a, b: True)
    said = entityres("calibrate", "--store", "s.db", "--labels", "pairs.csv", "--refit")[1]
    assert "A refit needs 15 matches and 15 others" in said


def test_a_refit_that_does_no_better_is_not_kept(report, entityres, tmp_path):
    rng = random.Random(0)

    def words(count):
        return ["".join(rng.choice("bdklmnrstv") + rng.choice("aeiou") for _ in range(4)) for _ in range(count)]

    shared = [words(2 + number % 4) for number in range(600)]
    rows = [
        {"source": source, "id": number, "title": " ".join(start + words(3))}
        for number, start in enumerate(shared)
        for source in "ab"
    ]
    resolve(rows, store="s.db", match_threshold=1, review_threshold=0.01)
    # Pairs that score 0.3 are labelled as matches three times in ten, so the scorer is as right as it can be.
    lines, owed = ["a,b,match"], 0
    for pair in sorted(report("review", "--format", "jsonl", "--limit", 600), key=lambda pair: float(pair["score"])):
        is_match, owed = divmod(owed + float(pair["score"]), 1)
        lines.append(f"{pair['a']},{pair['b']},{is_match:.0f}")
    (tmp_path / "l.csv").write_text("\n".join(lines))
    before = report("log", "--runs"), report("export")
    said = entityres("calibrate", "--store", "s.db", "--labels", "l.csv", "--refit")[1]
    assert "The shipped one is used" in said
    assert (report("log", "--runs"), report("export")) == before


def test_a_refit_learns_what_the_user_counts_as_different(report, entityres, tmp_path):
    rows = [
        row | {"price": 100 * (1.6 if row["source"] == "shop1" and int(row["id"]) % 2 else 1)}
        for row in invented(300, 2)
    ]
    assert len(resolve(rows, store="s.db")) == 300
    (tmp_path / "l.csv").write_text("a,b,match\n" + "".join(f"shop0:{n},shop1:{n},{1 - n % 2}\n" for n in range(200)))
    assert "is kept" in entityres("calibrate", "--store", "s.db", "--labels", "l.csv", "--refit")[1]
    unlabelled = {int(each["id"]): len(each["seen_in"]) for each in report("export") if int(each["id"]) >= 200}
    assert sum(size == 2 - number % 2 for number, size in unlabelled.items()) >= 90
    report("rollback", 1)
    assert len(report("resolve", "--full")) == 300


def test_barcodes_label_a_match_that_does_not_see_them(entityres):
    def barcode(number):
        body = f"40187356{number * 37:04}"
        return f"{body}{-sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(body)) % 10}"

    rows = [row | {"gtin": barcode(int(row["id"]) + 100 * (row["source"] == "shop0"))} for row in invented(90)]
    resolve(rows, store="s.db")
    assert "The best is 0.33" in entityres("calibrate", "--store", "s.db", "--gtins")[1]


def test_the_estimate_is_weighted_back_to_the_whole():
    top = len(THRESHOLDS) - 1

    class ThresholdSweep:
        def place(self, pairs):
            return np.where(pairs < 100, top, top - 1), np.ones(len(pairs))

        def has(self, pairs):
            return pairs >= 0

        def size(self, band):
            return {top: 9000, top - 1: 1000}.get(band, 0)

    band = Estimates(ThresholdSweep(), np.arange(200), np.arange(200) < 150).bands[-2]
    assert band.low < band.precision == pytest.approx(0.95)
