"""Some shops show wrong barcodes. This module finds the signs of that, so that they teach no wrong lesson."""

import numpy as np

from scrapy_entityres.matching.learning.labels import Barcodes, Labels
from scrapy_entityres.matching.scoring.assessment import Assessment
from scrapy_entityres.runtime.arrays import Array

# Either barcode of a pair may be the wrong one, and under half of the wrong ones show.
_MISSED_BY_STRAY = 5
_MOST_MISLABELLED = 0.25
# A shop has barcodes of its own if they confirm under this share of its sure matches, and it has so many of those.
_LEAST_CONFIRMED = 0.2
_LEAST_SURE_MATCHES = 10
_SURE_LOG_ODDS = 2


def share_mislabelled(assessment: Assessment, barcodes: Barcodes) -> float:
    """Estimate the share of the matches that a wrong barcode labels as two products.

    A wrong barcode shows when it sits on unrelated goods, so that its listing resembles none of its other holders.
    """
    is_distrusted = (barcodes.numbers >= 0) & ~barcodes.are_trusted
    rows = np.flatnonzero(is_distrusted[assessment.left])
    left, right = assessment.left[rows], assessment.right[rows]
    shares_barcode = barcodes.numbers[left] == barcodes.numbers[right]
    strays = np.setdiff1d(np.flatnonzero(is_distrusted), np.append(left[shares_barcode], right[shares_barcode]))
    coded = int(np.count_nonzero(barcodes.numbers >= 0))
    return min(_MISSED_BY_STRAY * len(strays) / max(coded, 1), _MOST_MISLABELLED)


def of_shops_with_own_barcodes(
    labels: Labels, left: Array, right: Array, log_odds: Array, are_same: Array, are_labelled: Array
) -> Array:
    """Tell which labelled pairs involve a shop whose barcodes are not the other shops', such as its cases' or its own.

    They would teach that nothing in that shop ever matches.
    """
    shops = labels.members.first_sources
    ours, theirs = shops[left], shops[right]
    is_sure = are_labelled & (ours != theirs) & (log_odds > _SURE_LOG_ODDS)

    def by_shop(chosen: Array) -> Array:
        return np.bincount(np.append(ours[chosen], theirs[chosen]), minlength=len(labels.members.sources))

    sure, confirmed = by_shop(is_sure), by_shop(is_sure & are_same)
    has_own = (sure >= _LEAST_SURE_MATCHES) & (confirmed < _LEAST_CONFIRMED * sure)
    return are_labelled & (has_own[ours] | has_own[theirs])
