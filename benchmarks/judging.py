"""Measure what a judge's verdicts are worth. The judge is simulated: it answers from the labels, and sometimes wrongly.

Usage: python benchmarks/judging.py DATA_DIR {helpful,random} [SET...] [--left-out DIR]
"""

from __future__ import annotations

import argparse
import logging
import random
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import mean

from chat_server import ChatServer, Json
from labelled import Labelled, Row, entity_by_id, read_set
from learning import Cells, print_table, unsettled, with_barcodes
from reviewing import Trial
from scoring import score

from scrapy_entityres import resolve
from scrapy_entityres.config import Config
from scrapy_entityres.review.judge.prompt import described
from scrapy_entityres.stores import read_store

SETS = ("household_uk", "grocery_se", "computers_fr", "wdc_products_more")
QUESTIONS = 500
DRAWS = 3


def simulated_judge(labelled: Labelled, store: Path, error_rate: float, seed: int) -> ChatServer:
    """It knows an offer only by what is sent, so where two products look the same it is wrong more often still."""
    entities = defaultdict(set)
    with closing(read_store(str(store))) as opened:
        for record in opened.scan():
            entities[str(described(record, Config()))].add(labelled.truth[record.id])

    def answer(a: Json, b: Json) -> str:
        is_wrong = random.Random(str([seed, *sorted([str(a), str(b)])])).random() < error_rate
        return "same" if bool(entities[str(a)] & entities[str(b)]) != is_wrong else "different"

    return ChatServer(answer)


def judged(
    labelled: Labelled, rows: list[Row], error_rate: float, seed: int = 0
) -> tuple[dict[str, str], dict[str, str]]:
    """Give each record's entity before and after the judge."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(labelled, Path(folder, "s.db"))
        before = entity_by_id(resolve(rows, store=trial.store))
        with simulated_judge(labelled, trial.store, error_rate, seed) as server:
            trial.run("judge", "--url", server.url, "--model", "simulated", "--limit", QUESTIONS)
        return before, trial.entities()


def helpful(labelled: Labelled, _: object) -> Cells:
    """Give the mean over several draws of the judge's errors."""
    runs = [
        [score(labelled, each).f1 for each in judged(labelled, labelled.rows, 1 / 8, seed)] for seed in range(DRAWS)
    ]
    before, after = map(mean, zip(*runs, strict=True))
    return {"No labels": before, "With the judge": after, "Gain": after - before}


def guessing(labelled: Labelled, _: object) -> Cells:
    rows = with_barcodes(labelled)
    before, after = (unsettled(rows, labelled.truth, each).f1 for each in judged(labelled, rows, 1 / 2))
    return {"With barcodes": before, "And a judge that guesses": after}


def main() -> None:
    parts = {"helpful": helpful, "random": guessing}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--left-out", type=Path, help="use the models that `python -m training --left-out` wrote")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    print_table(parts[arguments.part], (read_set(arguments.data / name) for name in arguments.sets), arguments.left_out)


if __name__ == "__main__":
    main()
