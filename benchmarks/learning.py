"""Measure what a resolve learns from labels, and how well it knows its own quality. The truth stands in for the user.

Usage: python benchmarks/learning.py DATA_DIR {barcodes,answers,nights} [SET...] [--left-out DIR]
"""

from __future__ import annotations

import argparse
import logging
import random
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from labelled import OTHER_SETS, SETTINGS, Labelled, Row, entity_by_id, read_set, set_names
from reviewing import Trial
from scoring import Score, score

from scrapy_entityres import resolve
from scrapy_entityres.config import Config
from scrapy_entityres.products.scoring.network import read_model
from scrapy_entityres.runs.intake.loading import load
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.run import Run

NIGHTS = 12
Cells = dict[str, float]


def barcode(text: str) -> str:
    digits = f"40{zlib.crc32(text.encode()):010}"
    return digits + str(-sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits)) % 10)


def with_barcodes(labelled: Labelled, wrong_share: float = 0) -> list[Row]:
    """Give 40% of the offers their product's barcode, or for some of those another offer's."""
    draws, slips = random.Random(0), random.Random(1)
    rows = []
    for row in labelled.rows:
        owner = slips.choice(labelled.rows) if slips.random() < wrong_share else row
        rows.append(row | {"gtin": barcode(labelled.truth[owner["id"]])} if draws.random() < 0.4 else row)
    return rows


def unsettled(rows: list[Row], truth: Mapping[str, str], found: Mapping[str, Hashable]) -> Score:
    """Score the pairs in which at least one offer has no barcode."""

    def pairs(key: Callable[[str], Hashable]) -> int:
        every, coded = (Counter(key(row["id"]) for row in rows if field in row) for field in ("id", "gtin"))
        return sum(n * (n - 1) // 2 for n in every.values()) - sum(n * (n - 1) // 2 for n in coded.values())

    right, made, wanted = pairs(lambda name: (found[name], truth[name])), pairs(found.get), pairs(truth.get)
    return Score(right / max(made, 1), right / max(wanted, 1), 2 * right / max(made + wanted, 1))


def barcodes(labelled: Labelled, settings: dict[str, Any]) -> Cells:
    def resolved(rows: list[Row], learn: bool) -> tuple[Score, Any]:
        with Run(Config.parse(settings, {"learn": learn})) as run:
            load(run, enumerate(rows, 1), "input", str, print, logging.debug)
            quality = resolve_pending(run).counts.quality
            found = {each.id: each.membership.entity_id for each in run.store.scan() if each.membership}
        return unsettled(rows, labelled.truth, found), quality

    rows, noisy = with_barcodes(labelled), with_barcodes(labelled, 0.1)
    noisy_alone, noisy_learned = (resolved(noisy, learn)[0] for learn in (False, True))
    alone, _ = resolved(rows, False)
    learned, quality = resolved(rows, True)
    cells = {"Without learning": alone.f1, "With": learned.f1}
    cells |= {"A tenth wrong, without": noisy_alone.f1, "A tenth wrong, with": noisy_learned.f1}
    for name, true in (("precision", learned.precision), ("recall", learned.recall)):
        told = getattr(quality, name)
        cells[f"Error of the reported {name}"] = abs(told.value - true) if told else float("nan")
    return cells


def answers(labelled: Labelled, settings: dict[str, Any]) -> Cells:
    cells = {}
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(labelled, Path(folder, "s.db"))
        cells["No labels"] = score(labelled, entity_by_id(resolve(labelled.rows, store=trial.store, **settings))).f1
        for count in (100, 200):
            trial.answer("review", "--limit", 100)
            trial.run("decisions", "--import", trial.pairs)
            trial.run("resolve", "-o", Path(folder, "out.json"))
            cells[f"{count} answers"] = trial.score().f1
    return cells


def nights(labelled: Labelled, settings: dict[str, Any]) -> Cells:
    """Each night brings 2% of the offers. In the sixth, three of them are from a new shop."""
    rows = random.Random(0).sample(labelled.rows, len(labelled.rows))
    step = len(rows) // 50
    first = len(rows) - NIGHTS * step
    for place in range(first + 5 * step, first + 5 * step + 3):
        rows[place] = rows[place] | {"source": "new shop"}
    moved = []
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(labelled, Path(folder, "s.db"))
        before = entity_by_id(resolve(rows[:first], store=trial.store, **settings))
        for start in range(first, len(rows), step):
            resolve(rows[start : start + step], store=trial.store, **settings)
            after = trial.entities()
            moved.append(_share_with_other_partners(before, after))
            before = after
    fresh = entity_by_id(resolve(rows, **settings))
    return {
        "Most changed in a night": max(moved),
        "Store": score(labelled, before).f1,
        "Fresh": score(labelled, fresh).f1,
    }


def _share_with_other_partners(before: Mapping[str, str], after: Mapping[str, str]) -> float:
    """Give the share of the old offers whose partners among the old offers have changed."""
    sizes: dict[Hashable, int] = defaultdict(int)
    for name, entity in before.items():
        for key in (("before", entity), ("after", after[name]), (entity, after[name])):
            sizes[key] += 1
    kept = (
        sizes["before", old] == sizes[old, after[name]] == sizes["after", after[name]] for name, old in before.items()
    )
    return 1 - sum(kept) / len(before)


def print_table(
    measure: Callable[[Labelled, dict[str, Any]], Cells], sets: Iterable[Labelled], models: Path | None
) -> None:
    """Print a row for each set. If a folder of `models` is given, each set has the one that was fitted without it."""
    table = []
    for labelled in sets:
        name = labelled.name
        model = models and read_model(models / f"{name}.json")
        with patch("scrapy_entityres.profiles.product.shipped_model", return_value=model) if model else nullcontext():
            table.append(measure(labelled, SETTINGS.get(name, {})))
        if len(table) == 1:
            print(f"| Set | {' | '.join(table[0])} |")
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in table[-1].values())} |", flush=True)
    means = (np.nanmean([row[column] for row in table]) for column in table[0])
    print(f"| mean | {' | '.join(f'{value:.3f}' for value in means)} |")


def main() -> None:
    parts = {each.__name__: each for each in (barcodes, answers, nights)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--left-out", type=Path, help="use the models that `python -m training --left-out` wrote")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    usable = (name for name in set_names(arguments.data) if (arguments.data / name / "truth.csv").exists())
    names = arguments.sets or [name for name in usable if name not in OTHER_SETS and not name.startswith("toscrape")]
    print_table(parts[arguments.part], (read_set(arguments.data / name) for name in names), arguments.left_out)


if __name__ == "__main__":
    main()
