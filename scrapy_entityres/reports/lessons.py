"""This module says what the labels' correction does to one pair's score."""

import numpy as np

from scrapy_entityres.matching.learning.correction import Correction, describe, held_by
from scrapy_entityres.matching.learning.labels import Labels
from scrapy_entityres.matching.scoring.assessment import Assessment
from scrapy_entityres.matching.scoring.odds import probability

_LEAST_CHANGE = 0.01
_LEAST_WEIGHT = 0.2
_TERMS_SHOWN = 4


def say_lessons(
    assessment: Assessment, row: int, labels: Labels, correction: Correction | None, threshold: float
) -> list[str]:
    rows = np.array([row])
    if correction is None or assessment.have_conflicts(rows)[0]:
        return []
    evidence = assessment.evidence(rows)
    pair = describe(assessment, rows, evidence, labels)
    odds, is_held = correction.applied(evidence, pair.is_within, correction.log_odds(pair))
    was_held = held_by(evidence, evidence.holds)[0]
    before, after = probability(evidence.log_odds)[0], probability(odds)[0]
    merged_before = before >= threshold and not was_held
    merges = after >= threshold and not is_held[0]
    if merged_before != merges:
        outcome = "a match" if merges else "no match"
        held = ", and a rule would hold it for review" if was_held else ""
        lines = [f"Learning tipped this pair to {outcome}. Without it the score would be {before:.2f}{held}."]
    elif abs(after - before) >= _LEAST_CHANGE:
        lines = [f"Learning moved the score from {before:.2f}."]
    else:
        return []
    weights = zip(correction.weights_of(assessment.terms(rows)).tolist(), assessment.term_names(row), strict=True)
    for weight, name in sorted(weights, key=lambda each: -abs(each[0]))[:_TERMS_SHOWN]:
        if abs(weight) >= _LEAST_WEIGHT:
            lines.append(f"{'Matters less' if weight > 0 else 'Matters more'} in these shops: {name}")
    return lines
