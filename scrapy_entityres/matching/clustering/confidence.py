"""Each listing gets the reason why it is in its cluster, and a confidence that it belongs there."""

from collections.abc import Iterable, Sequence

import numpy as np

from scrapy_entityres.matching.scoring.odds import Scores
from scrapy_entityres.runtime.arrays import Array, max_by, objects, sum_by


def reasons_of(
    scores: Scores, clusters: Array, exact: Sequence[str | None], by_judge: Iterable[int] = ()
) -> tuple[list[str | None], Array]:
    """A listing that no exact key joined is a fuzzy match, and has its mean score against the rest of its cluster."""
    inside = clusters[scores.left] == clusters[scores.right]
    ends = np.concatenate([scores.left[inside], scores.right[inside]])
    links = sum_by(ends, None, len(clusters))
    means = sum_by(ends, np.tile(scores.values[inside], 2), len(clusters)) / np.maximum(links, 1)
    reasons = objects(exact)
    is_scored = (links > 0) & ~reasons.astype(bool)
    reasons[is_scored] = "fuzzy"
    judged = [listing for listing in by_judge if links[listing]]
    reasons[judged] = "judge"
    is_scored[judged] = True
    return reasons.tolist(), np.where(is_scored, means.astype(np.float64).round(3), 1.0)


def towards_reference(confidences: Array, scores: Scores, clusters: Array, exact: Array, own: Sequence[int]) -> Array:
    """In a cluster that has one of the listings `own`, give each listing the confidence of its link to that one.

    Listings that keys, pins or decisions join, as `exact` says, are one thing and share their link. One that was never
    compared with the reference is no surer than the best of those that were.
    """
    size = len(clusters)
    is_own, has_own = np.zeros((2, size), bool)
    is_own[exact[list(own)]] = True
    has_own[clusters[list(own)]] = True

    inside = clusters[scores.left] == clusters[scores.right]
    left, right = exact[scores.left[inside]], exact[scores.right[inside]]
    is_link = is_own[left] != is_own[right]
    others = np.where(is_own[left], right, left)[is_link]
    links = sum_by(others, None, size)[exact]
    direct = sum_by(others, scores.values[inside][is_link], size)[exact] / np.maximum(links, 1)

    best = max_by(clusters, direct, size)[clusters]
    indirect = np.where(best > 0, np.minimum(confidences, best), confidences)
    linked = np.where(is_own[exact], 1, np.where(links > 0, direct, indirect))
    towards: Array = np.where(has_own[clusters], linked.astype(np.float64).round(3), confidences)
    return towards
