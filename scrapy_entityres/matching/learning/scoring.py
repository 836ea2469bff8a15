"""The final scores of some pairs are the scorer's, with what was learned and what the barcodes rule out."""

import numpy as np

from scrapy_entityres.matching.learning.correction import Correction, describe, held_by
from scrapy_entityres.matching.learning.labels import Barcodes, Labels
from scrapy_entityres.matching.learning.learner import Learned
from scrapy_entityres.matching.scoring.assessment import Assessment
from scrapy_entityres.matching.scoring.odds import Scores
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, locate
from scrapy_entityres.runtime.executors import in_threads
from scrapy_entityres.runtime.memory import in_slices


def corrected_scores(
    assessment: Assessment, labels: Labels, correction: Correction | None, learned: Learned | None = None
) -> Scores:
    """Give scores that ignore barcodes. The pairs that were just `learned` from get their held-back odds."""

    def judge(part: slice) -> tuple[Array, Array]:
        rows = np.arange(part.start, part.stop)
        evidence = assessment.evidence(rows)
        if correction is None:
            return evidence.log_odds, held_by(evidence, evidence.holds)
        pairs = describe(assessment, rows, evidence, labels)
        odds = correction.log_odds(pairs)
        if learned:
            places, is_example = locate(learned.rows, rows)
            odds[is_example] = learned.held_back[places[is_example]]
        return correction.applied(evidence, pairs.is_within, odds.round(3))

    batches = in_threads(judge, ((part,) for part in in_slices(len(assessment.left), batch_sizes.PAIRS)))
    return assessment.scores(*map(np.concatenate, zip(*batches, strict=True)))


def known_scores(assessment: Assessment, labels: Labels, correction: Correction | None) -> Scores:
    """Give the final scores by what an earlier resolve learned."""
    return with_barcodes(corrected_scores(assessment, labels, correction), labels.barcodes)


def with_barcodes(scores: Scores, barcodes: Barcodes) -> Scores:
    """Two listings with different barcodes are two products, whatever their score."""
    differ = barcodes.differ(scores.left, scores.right)
    return scores._replace(values=scores.values * ~differ, held=scores.held | differ)
