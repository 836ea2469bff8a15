"""A trial compares the scorer alone with the corrected one, on labels that the correction was not fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from scrapy_entityres.matching.learning.regression import Noise
from scrapy_entityres.matching.scoring.odds import probability
from scrapy_entityres.runtime.arrays import Array

LEAST_OF_EACH = 15
"""Learning needs this many labelled matches, and as many other pairs."""
_LEAST_GAIN = 0.01
_LEAST_RIGHT = 0.45
# These three are in standard errors: how far the log loss must fall, how far the number of right labels may, and how
# much better than by chance the correction must rank the labels.
_SURELY_BETTER = 0.5
_HARDLY_WORSE = 0.5
_SURELY_NOT_RANDOM = 2.5
# No single label may cost more than this, since it may be wrong.
_MOST_LOSS = 4


@dataclass(frozen=True)
class Trial:
    """Where a figure comes twice, the first is the scorer's alone and the second the corrected one's."""

    matches: int
    others: int
    shares_right: tuple[float, float] | None = None
    losses: tuple[float, float] | None = None
    """These are None if the labels were too few for a trial."""
    better_in: list[str] = field(default_factory=list)


def try_out(alone: Array, corrected: Array, are_same: Array, scopes: Mapping[str, Array], noise: Noise) -> Trial:
    """Compare two columns of log odds, in all and for each kind of pair.

    Some labels are wrong, and neither column may win by being wrong in the same way.
    """
    losses = [_losses(odds, are_same, noise) for odds in (alone, corrected)]
    worth_of_merging = 2 * (are_same - noise.invented) / (1 - noise.missed - noise.invented) - 1
    mended = worth_of_merging * ((corrected > 0).astype(int) - (alone > 0))
    better_in = [
        name
        for name, chosen in scopes.items()
        if _is_fair_sample(alone[chosen], corrected[chosen], are_same[chosen])
        and _is_better(losses[0][chosen], losses[1][chosen])
        and mended[chosen].sum() >= -_HARDLY_WORSE * np.linalg.norm(mended[chosen])
    ]
    right_alone, right_corrected = (float(np.mean((odds > 0) == are_same)) for odds in (alone, corrected))
    mean_losses = float(losses[0].mean()), float(losses[1].mean())
    return Trial(int(are_same.sum()), int((~are_same).sum()), (right_alone, right_corrected), mean_losses, better_in)


def _losses(odds: Array, are_same: Array, noise: Noise) -> Array:
    labelled_same = noise.chance_of_same(probability(odds.astype(float)))
    losses: Array = -np.log(np.maximum(np.where(are_same, labelled_same, 1 - labelled_same), np.exp(-_MOST_LOSS)))
    return losses


def _is_better(before: Array, after: Array) -> bool:
    gains = before - after
    return bool(gains.mean() > max(_LEAST_GAIN * before.mean(), _SURELY_BETTER * gains.std() / np.sqrt(len(gains))))


def _is_fair_sample(alone: Array, corrected: Array, are_same: Array) -> bool:
    """Refuse labels that are lopsided, that are random, or that only ever contradict the scorer.

    The last are what someone gives who mends each error that they see. A fit to those would turn the scorer round.
    """
    if min(are_same.sum(), (~are_same).sum()) < LEAST_OF_EACH:
        return False
    is_mostly_wrong = np.mean((alone > 0) == are_same) < _LEAST_RIGHT
    only_contradict = is_mostly_wrong and _ranking(alone, are_same) < -_SURELY_NOT_RANDOM
    return not only_contradict and _ranking(corrected, are_same) > _SURELY_NOT_RANDOM


def _ranking(odds: Array, are_same: Array) -> float:
    """Give how much better than by chance the odds put the matches first, in standard errors (Mann and Whitney)."""
    matches, others = odds[are_same], np.sort(odds[~are_same])
    wins = (np.searchsorted(others, matches, "left") + np.searchsorted(others, matches, "right")).sum() / 2
    pairs = len(matches) * len(others)
    return float((wins - pairs / 2) / np.sqrt(pairs * (len(odds) + 1) / 12))
