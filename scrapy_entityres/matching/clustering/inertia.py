"""A store's standing matches change only on clear evidence, though every new offer shifts all scores a little."""

import numpy as np

from scrapy_entityres.matching.scoring.odds import Scores, log_odds, probability
from scrapy_entityres.runtime.arrays import Array

# At the usual threshold, a standing match is kept down to a score of 0.29, and an old pair joins only from 0.71.
_MARGIN = 0.9


def link_strengths(scores: Scores, earlier: Array | None, threshold: float) -> Array:
    """Give what each pair counts for in the clustering.

    `earlier` holds the number of each listing's entity before this resolve, or -1 if it is new or has changed.
    """
    strengths: Array = scores.values * ~scores.held
    if earlier is None:
        return strengths
    ours, theirs = earlier[scores.left], earlier[scores.right]
    are_old = (ours >= 0) & (theirs >= 0)
    were_together = are_old & (ours == theirs)
    # Whether a rule holds a pair depends on the statistics too, so a new hold is no clear evidence.
    strengths = np.where(were_together & (scores.values >= threshold), scores.values, strengths)
    shifted = probability(log_odds(strengths) + np.where(were_together, _MARGIN, -_MARGIN)).astype(np.float32)
    return np.where(are_old & (strengths > 0), shifted, strengths)
