"""Labelled sets: a folder with `records.jsonl`, and `truth.csv` or `pairs.csv`."""

from __future__ import annotations

import csv
import json
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

PRODUCT_SETS = ("abt_buy", "amazon_google", "walmart_amazon", "pricerunner", "grocery_pl", "wdc_computers", "promap_en")
OTHER_SETS = {"fodors_zagats": "organization", "chicago_sites": "organization", "companies_zh": "organization",
              "dblp_acm": "record", "news_ur": "document", "news_planted": "document", "loghub": "log"}  # fmt: skip
# In the others, duplicates inside one source are not labelled, so only pairs from two sources count.
LABELLED_WITHIN_SOURCES = ("wdc_computers", "toscrape_catalogue", "fodors_zagats", "chicago_sites", "news_ur",
                           "news_planted", "loghub")  # fmt: skip
# PriceRunner's labels count a phone's colours as one product.
SETTINGS: dict[str, dict[str, Any]] = {"pricerunner": {"ignore_variants": "colour"}}

Row = dict[str, Any]


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


@dataclass
class Labelled:
    name: str
    rows: list[Row]
    truth: dict[str, str]
    """Each record's entity, by its id."""
    pairs: dict[tuple[str, str], bool] = field(default_factory=dict)
    """If there are any, only these pairs are labelled."""

    def score(self, predicted: Mapping[str, Hashable]) -> Score:
        """Pairwise precision, recall and F1 over the whole table."""
        if self.pairs:
            verdicts = Counter((predicted[a] == predicted[b], same) for (a, b), same in self.pairs.items())
            right = verdicts[True, True]
            made, wanted = right + verdicts[True, False], right + verdicts[False, True]
        else:
            right = self._pairs({key: (predicted[key], entity) for key, entity in self.truth.items()})
            made, wanted = self._pairs(predicted), self._pairs(self.truth)
        return Score(right / max(made, 1), right / max(wanted, 1), 2 * right / max(made + wanted, 1))

    def without(self, ids: Collection[str]) -> Labelled:
        truth = {name: entity for name, entity in self.truth.items() if name not in ids}
        return Labelled(self.name, [row for row in self.rows if row["id"] not in ids], truth)

    def _pairs(self, group: Mapping[str, Hashable]) -> int:
        total = sum(n * (n - 1) // 2 for n in Counter(group.values()).values())
        if self.name in LABELLED_WITHIN_SOURCES:
            return total
        within = Counter((group[row["id"]], row["source"]) for row in self.rows)
        return total - sum(n * (n - 1) // 2 for n in within.values())


def entity_by_id(survivors: Iterable[Row]) -> dict[str, str]:
    return {name.rpartition(":")[2]: each["entity_id"] for each in survivors for name in each["source_ids"]}


def read_rows(folder: Path) -> list[Row]:
    with (folder / "records.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def read_set(folder: Path) -> Labelled:
    rows = read_rows(folder)
    if not (folder / "pairs.csv").exists():
        return Labelled(folder.name, rows, {row["id"]: row["entity"] for row in _table(folder / "truth.csv")})
    pairs = {(row["id_a"], row["id_b"]): row["match"] == "1" for row in _table(folder / "pairs.csv")}
    truth = {row["id"]: row["id"] for row in rows} | {b: a for (a, b), same in pairs.items() if same}
    return Labelled(folder.name, rows, truth, pairs)


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
