"""A judge's verdict is evidence. It raises or lowers some scores, and the clustering decides as usual."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.clustering.cuts import Cuts
from scrapy_entityres.matching.learning.labels import Labels
from scrapy_entityres.matching.scoring.odds import Scores, log_odds, probability
from scrapy_entityres.runtime.arrays import Array, look_up, pair_codes, sum_by, unpack

# No verdict joins two entities if the smaller has this many records, and the two together so many.
_LARGE = 3
_LARGE_TOGETHER = 7
# A pair that a rule holds for review is a match about as often as one with this score.
_HELD = 0.4
_BINDING = ("decision", "pin")


class Judged(NamedTuple):
    """These are the scores with the verdicts, and the listings that a verdict calls the same."""

    scores: Scores
    left: Array
    right: Array
    were_apart: Array

    def joined(self, exact: Sequence[str | None], clusters: Array) -> Iterator[int]:
        """Give the listings that are in their clusters by a verdict: it joined them, or confirmed a fuzzy match."""
        holds = clusters[self.left] == clusters[self.right]
        for *ends, were_apart in zip(self.left[holds], self.right[holds], self.were_apart[holds], strict=True):
            fuzzy = [listing for listing in ends if not exact[listing]]
            # Where keys hold both listings in their parts, the verdict that joined the parts must still show.
            yield from fuzzy or [listing for listing in ends if were_apart and exact[listing] not in _BINDING]


def chances(scores: Scores) -> Array:
    """Give the chance that each pair is a match, which for a held one is less than its score."""
    return np.where(scores.held, np.minimum(scores.values, _HELD), scores.values)


def are_large(one: Array, other: Array) -> Array:
    """Tell for the sizes of two entities whether only a person or the scores may join them."""
    found: Array = (np.minimum(one, other) >= _LARGE) & (one + other >= _LARGE_TOGETHER)
    return found


def with_verdicts(
    scores: Scores, clusters: Array, exact: Array, labels: Labels, conflict: Callable[[int, int], object]
) -> Judged:
    """Spread each verdict over the pairs that it speaks of. `clusters` are those without any verdict.

    A verdict on two clusters speaks of all pairs between them, and one inside a cluster of all that its cut parts.
    No verdict moves a pair that has a conflict.
    """
    left, right = unpack(labels.verdicts.pairs)
    sizes = sum_by(clusters[labels.members.listings], None, len(clusters))[clusters]
    is_inside = clusters[left] == clusters[right]
    would_weld = ~is_inside & (labels.verdicts.log_odds > 0) & are_large(sizes[left], sizes[right])
    is_beaten = labels.of(left, right).judge_errors == 0
    weights = np.where(is_beaten | would_weld, 0, labels.verdicts.log_odds)

    codes, pair = np.unique(pair_codes(clusters[left], clusters[right]), return_inverse=True)
    between = sum_by(pair, weights * ~is_inside, len(codes))
    shifts = look_up(codes, between, pair_codes(clusters[scores.left], clusters[scores.right]))
    cuts = Cuts(scores, clusters, exact)
    for one, other, weight in zip(left[is_inside], right[is_inside], weights[is_inside], strict=True):
        shifts[cuts.between(one, other).rows] += weight

    is_moved = shifts != 0
    for row in np.flatnonzero(is_moved & scores.held).tolist():
        is_moved[row] = not conflict(scores.left.item(row), scores.right.item(row))
    values = np.where(is_moved, probability(log_odds(chances(scores)) + shifts), scores.values).astype(np.float32)
    judged = scores._replace(values=values, held=scores.held & ~is_moved)
    return Judged(judged, left[weights > 0], right[weights > 0], ~is_inside[weights > 0])
