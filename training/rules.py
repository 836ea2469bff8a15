"""Print what each sibling rule is worth: how F1 changes without it, and how many hard cases then merge falsely.

Usage: python -m training.rules DATA_DIR LEFT_OUT_DIR
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import numpy as np
from labelled import read_lines, read_set
from scoring import score

from scrapy_entityres import resolve
from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.clustering.constraints import Constraints
from scrapy_entityres.matching.learning.correction import held_by
from scrapy_entityres.products.scoring import siblings
from scrapy_entityres.products.scoring.network import read_model
from scrapy_entityres.resolver import link_exact
from training.runs import profile_for, records_of

_CASES = Path(__file__).parents[1] / "tests" / "cases"
_NAMES = [rule.__name__ for rule in siblings.RULES]


def changes_in_f1(folder: Path, model: Path) -> list[float]:
    """Give the set's F1 without each rule, less its F1 with all."""
    labelled = read_set(folder)
    profile = profile_for(labelled.name, read_model(model))
    records = records_of([{"source": "all"} | row for row in labelled.rows])
    catalogue = profile.read(records)
    scorer = profile.scorer(catalogue, None)
    assessment = scorer.assess(find_candidates(catalogue.texts, profile.blockers).pairs)
    evidence = assessment.evidence(np.arange(len(assessment.left)))
    ids = [records[number].id for number in catalogue.members.numbers.tolist()]

    def f1_without(left_out: str) -> float:
        scores = assessment.scores(evidence.log_odds, held_by(evidence, [name for name in _NAMES if name != left_out]))
        clusters = link_exact(catalogue, profile, scorer, Constraints())
        found = clusters.agglomerate(scores.left, scores.right, scores.values * ~scores.held, profile.match_threshold)
        return score(labelled, dict(zip(ids, found[catalogue.members.listings].tolist(), strict=True))).f1

    with_all = f1_without("")
    return [f1_without(name) - with_all for name in _NAMES]


def false_merges(left_out: str) -> int:
    """Count the hard pairs that merge falsely when each is resolved alone."""
    cases = [case for path in _CASES.glob("*products.jsonl") for case in read_lines(path)]
    pairs = [
        [{"source": side} | case[side] for side in "ab"]
        for case in cases
        if not case["same"] and not case.get("or_doubtful")
    ]
    with patch.object(siblings, "RULES", [rule for rule in siblings.RULES if rule.__name__ != left_out]):
        return sum(len(resolve(pair)) == 1 for pair in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path, help="the folder that `python -m training --left-out` wrote")
    arguments = parser.parse_args()
    changes = np.array([changes_in_f1(arguments.data / path.stem, path) for path in sorted(arguments.models.iterdir())])
    print("| Without the rule | Mean change in F1 | Lowest | Highest | Hard cases that merge falsely |")
    for name, own in zip(_NAMES, changes.T, strict=True):
        print(f"| `{name}` | {own.mean():+.4f} | {own.min():+.3f} | {own.max():+.3f} | {false_merges(name)} |")


if __name__ == "__main__":
    main()
