"""This module lowers the odds of a pair when another candidate from the same source is a better match."""

import numpy as np

from scrapy_entityres.runtime.arrays import Array, distinct, look_up, pack, pair_codes, rank_in_group

_NO_COMPETITOR = -6.0

_RARE = 0.15


def discount_outranked(left: Array, right: Array, log_odds: Array, sources: Array) -> Array:
    """Lower the odds of a pair if one side has a better match in the other side's source.

    A source seldom lists a thing twice. Where the competitor is itself a match of that other side it does, unless such
    matches are so rare in the run that they are more likely look-alikes.
    """
    one, other, odds = np.append(left, right), np.append(right, left), np.tile(log_odds, 2)
    group = pack(one, sources[other])
    order = np.lexsort((other, -odds, group))
    best = np.empty(len(one), np.intp)
    best[order] = order[np.arange(len(one)) - rank_in_group(group[order])]
    codes = pair_codes(left, right)
    by_code = np.argsort(codes)
    between = look_up(codes[by_code], log_odds[by_code], pair_codes(other, other[best]), _NO_COMPETITOR)
    is_inside, is_match = sources[left] == sources[right], log_odds > 0
    is_unique = _RARE * len(distinct(left[is_match & ~is_inside])) > len(distinct(left[is_match & is_inside])) + 2
    is_beaten = (odds[best] > np.maximum(odds + 0.01, 0)) & ((between < 0) | is_unique)
    lowered = np.where(is_beaten, np.minimum(odds, odds - odds[best]), odds)
    lowered = np.where(np.tile(is_inside, 2), np.minimum(odds, -0.5) if is_unique else odds, lowered)
    found: Array = lowered.reshape(2, -1).min(axis=0)
    return found
