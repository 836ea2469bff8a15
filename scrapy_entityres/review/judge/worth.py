"""A question is worth the pairs of records that its verdict is expected to put right."""

from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.matching.clustering.cuts import Cuts
from scrapy_entityres.matching.clustering.verdicts import are_large, chances
from scrapy_entityres.matching.learning.labels import Labels
from scrapy_entityres.matching.listings import Members
from scrapy_entityres.matching.scoring.odds import log_odds, probability
from scrapy_entityres.resolver import Clustered
from scrapy_entityres.runs.resolving.judgements import DOUBTFUL
from scrapy_entityres.runtime.arrays import Array, Ragged, pair_codes, rank_in_group, sum_by
from scrapy_entityres.runtime.lazy import sparse

# A verdict mends a pair only as far as the scores are more often wrong than this. It is above a judge's usual error,
# since the scores are less exact than they seem.
_JUDGE_ERROR = 0.2
# A pair inside one shop compares no prices, and counts for this much.
_IN_ONE_SHOP = 0.1
# The log odds of a match are lower by this if it would have one shop list a product twice.
_LISTED_TWICE = 1.0
# A cluster is cut at this many of its weakest pairs, and all clusters together at so many.
_CUTS_A_CLUSTER = 8
_MOST_CUTS = 10_000


class _Doubts(NamedTuple):
    """Each entry is a scored pair that stands for two groups of listings, which may or may not be one product."""

    rows: Array
    chances: Array
    worth: Array


def most_worth_asking(found: Clustered, labels: Labels, is_open: Array, is_free: Array, is_own: Array) -> Array:
    """Give the doubtful scored pairs in the order in which to ask them. Those about the listings `is_own` come first.

    Only a pair that `is_open` may be asked, and only one that `is_free` of conflicts can be a match.
    """
    scores, clusters = found.scores, found.clusters
    known = labels.of(scores.left, scores.right)
    is_settled = known.are_known & (known.judge_errors == 0)
    has_own = np.isin(clusters, clusters[is_own])
    is_barred = is_settled | ~is_free | (has_own[scores.left] & has_own[scores.right])
    shops = _records_by_shop(labels.members)
    joins = _joins(found, shops, is_open, is_barred, is_own)
    cuts = _cuts(found, shops, is_open & ~is_settled)
    rows, chance, worth = map(np.concatenate, zip(joins, cuts, strict=True))
    is_about_own = has_own[scores.left[rows]] | has_own[scores.right[rows]]
    order = np.lexsort((rows, -worth, ~is_about_own))
    is_doubtful = (chance >= DOUBTFUL[0]) & (chance <= DOUBTFUL[1])
    chosen: Array = rows[order[is_doubtful[order]]]
    return chosen


def _joins(found: Clustered, shops: Any, is_open: Array, is_barred: Array, is_own: Array) -> _Doubts:
    """Give a pair for each two clusters that a verdict could join: that of an own listing, or else the best."""
    scores, clusters = found.scores, found.clusters
    rows = np.flatnonzero(clusters[scores.left] != clusters[scores.right])
    codes, group = np.unique(pair_codes(clusters[scores.left[rows]], clusters[scores.right[rows]]), return_inverse=True)
    rank = scores.values + (is_own[scores.left] | is_own[scores.right]) + 2 * is_open
    best = rows[_best_of_each(group, rank[rows])]

    size = len(clusters)
    members = sparse.csr_array((np.ones(size), (clusters, np.arange(size))), (size, size))
    ours, theirs = members[clusters[scores.left[best]]], members[clusters[scores.right[best]]]
    doubts = _doubts(best, sum_by(group, chances(scores)[rows], len(codes)), ours, theirs, shops)
    is_possible = is_open[best] & (sum_by(group, is_barred[rows], len(codes)) == 0)
    is_possible &= ~are_large((ours @ shops).sum(axis=1), (theirs @ shops).sum(axis=1))
    return _Doubts(*(column[is_possible] for column in doubts))


def _cuts(found: Clustered, shops: Any, is_open: Array) -> _Doubts:
    """Give for each cluster the pair whose cut is most worth asking about."""
    scores, clusters, exact = found.scores, found.clusters, found.exact
    chance = chances(scores)
    is_inside = (clusters[scores.left] == clusters[scores.right]) & (exact[scores.left] != exact[scores.right])
    rows = np.flatnonzero(is_inside & is_open & (chance <= DOUBTFUL[1]))
    rows = rows[np.lexsort((chance[rows], clusters[scores.left[rows]]))]
    rows = rows[rank_in_group(clusters[scores.left[rows]]) < _CUTS_A_CLUSTER]
    rows = rows[np.argsort(chance[rows], kind="stable")[:_MOST_CUTS]]

    cutter = Cuts(scores, clusters, exact)
    cuts = [cutter.between(scores.left[row], scores.right[row]) for row in rows]
    ours = _table([each.side for each in cuts], len(clusters))
    theirs = _table([each.other_side for each in cuts], len(clusters))
    doubts = _doubts(rows, np.array([chance[each.rows].sum() for each in cuts]), ours, theirs, shops)
    best = _best_of_each(clusters[scores.left[rows]], doubts.worth)
    return _Doubts(*(column[best] for column in doubts))


def _doubts(rows: Array, total_chances: Array, ours: Any, theirs: Any, shops: Any) -> _Doubts:
    """`ours` and `theirs` have a row for each doubt, which marks the listings on that side."""
    # A pair that was not scored is hopeless, and so adds nothing to the total.
    chance = total_chances / (ours.sum(axis=1) * theirs.sum(axis=1))
    ours, theirs = ours @ shops, theirs @ shops
    # A source that is alone may be a pile of many shops' offers.
    in_one_shop = ours.multiply(theirs).sum(axis=1) * (shops.shape[1] > 1)
    chance = probability(log_odds(chance) - _LISTED_TWICE * (in_one_shop > 0))
    pairs = ours.sum(axis=1) * theirs.sum(axis=1) - (1 - _IN_ONE_SHOP) * in_one_shop
    return _Doubts(rows, chance, pairs * (np.minimum(chance, 1 - chance) - _JUDGE_ERROR))


def _records_by_shop(members: Members) -> Any:
    """Give a sparse table of how many records each listing has in each shop."""
    places = members.listings, members.source_numbers
    return sparse.csr_array((np.ones(len(members.numbers)), places), (len(members.rows), len(members.sources)))


def _table(groups: list[Array], size: int) -> Any:
    """Give a sparse table with a row for each group, which marks its listings."""
    listings = np.concatenate([np.zeros(0, np.intp), *groups])
    starts = Ragged.sized(np.array(list(map(len, groups)), np.int64), listings).starts
    return sparse.csr_array((np.ones(len(listings)), listings, starts), (len(groups), size))


def _best_of_each(group: Array, rank: Array) -> Array:
    """Give the place of each group's highest rank, in the order of the groups."""
    order = np.lexsort((-rank, group))
    best: Array = order[np.unique(group[order], return_index=True)[1]]
    return best
