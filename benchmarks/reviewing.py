"""Measure whether `entityres calibrate` gives the precision that it is asked for. The truth stands in for the user.

Usage: python benchmarks/reviewing.py DATA_DIR [SET...]
"""

from __future__ import annotations

import argparse
import csv
import io
import json
import re
import tempfile
from collections.abc import Collection
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from labelled import SETTINGS, Labelled, read_set
from scoring import Score, score

from scrapy_entityres import cli

SETS = ("abt_buy", "amazon_google", "walmart_amazon", "pricerunner", "grocery_pl")


class Trial:
    def __init__(self, labelled: Labelled, store: Path) -> None:
        self._labelled, self.store, self.pairs = labelled, store, store.with_name("pairs.csv")

    def run(self, *arguments: object) -> str:
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            assert not cli.main([*map(str, arguments), "--store", str(self.store)]), err.getvalue()
        return out.getvalue()

    def answer(self, *command: object) -> set[str]:
        """Fill in the pairs that a command writes, and return their records."""
        self.run(*command, "-o", self.pairs)
        with self.pairs.open(encoding="utf-8-sig", newline="") as file:
            asked = [(row["a"], row["b"]) for row in csv.DictReader(file)]
        with self.pairs.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["a", "b", "verdict"])
            for pair in asked:
                one, other = (self._labelled.truth[name.rpartition(":")[2]] for name in pair)
                writer.writerow([*pair, "same" if one == other else "different"])
        return {name.rpartition(":")[2] for pair in asked for name in pair}

    def entities(self) -> dict[str, str]:
        self.run("export", "--members", "-o", exported := self.store.with_name("members.json"))
        members = json.loads(exported.read_text())
        return {row["source_id"].rpartition(":")[2]: row["entity_id"] for row in members}

    def score(self, without: Collection[str] = ()) -> Score:
        found = self.entities()
        rest = self._labelled.without(without)
        return score(rest, {name: entity for name, entity in found.items() if name not in without})


def measure(data: Path, name: str, folder: Path) -> list[str]:
    labelled = read_set(data / name)
    trial = Trial(labelled, folder / "calibrated.db")
    options = [f"--set={setting}={value}" for setting, value in SETTINGS.get(name, {}).items()]
    trial.run("resolve", data / name / "records.jsonl", "-o", folder / "out.json", *options)
    sampled = trial.answer("calibrate")
    advice = trial.run("calibrate", "--labels", trial.pairs)
    if not (found := re.search(r"ENTITYRES_MATCH_THRESHOLD = (\S+)", advice)):
        return [name, "can't be had", ""]
    trial.run("replay", "--apply", "-o", folder / "out.json", "-s", f"match_threshold={found[1]}")
    return [name, found[1], f"{trial.score(sampled).precision:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    arguments = parser.parse_args()
    print("| Set | Threshold for 0.95 | Precision of the rest |")
    print("|---|--:|--:|")
    for name in arguments.sets or SETS:
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {' | '.join(measure(arguments.data, name, Path(folder)))} |", flush=True)


if __name__ == "__main__":
    main()
