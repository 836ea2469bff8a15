"""Precision and recall at each threshold are estimated from a labelled sample, weighted back to the whole."""

from dataclasses import dataclass

import numpy as np

from scrapy_entityres.review.calibration.sweep import NEVER, THRESHOLDS, ThresholdSweep
from scrapy_entityres.runtime.arrays import Array

_DRAWS = 4000
# A threshold is recommended only if the low end of its interval is this near to the wanted precision.
_MARGIN = 0.03
# A band in which fewer pairs than this are matches isn't worth a person's time.
_WORTH_REVIEW = 0.1


@dataclass
class Band:
    """This is one range of scores, with its pairs and their labels."""

    threshold: float
    pairs: float
    labelled: int
    matches: int
    precision: float = 0.0
    """These are for merging from this band up. The interval holds 95%."""
    low: float = 0.0
    high: float = 0.0
    recall: float = 0.0


class Estimates:
    """It estimates precision and recall from the labelled bands."""

    def __init__(self, sweep: ThresholdSweep, pairs: Array, same: Array) -> None:
        bands, self.scores = sweep.place(pairs)
        inside = sweep.has(pairs)
        self.same, self.outside = same, int((~inside).sum())
        self.bands = [
            Band(threshold, sweep.size(band), int((own := inside & (bands == band)).sum()), int(same[own].sum()))
            for band, threshold in enumerate((0.0, *THRESHOLDS), NEVER)
        ]
        sizes, labelled, matches = np.array([(b.pairs, b.labelled, b.matches) for b in self.bands], float).T
        self.weights = np.where(inside, (sizes / np.maximum(labelled, 1))[bands - NEVER], 1)
        """How many pairs each labelled one stands for."""
        rates = np.where(labelled > 0, matches / np.maximum(labelled, 1), 0.5)
        draws = np.random.default_rng(0).beta(matches + 0.3, labelled - matches + 0.3, (_DRAWS, len(sizes)))
        # The labelled pairs of a band are known, and only the rest are guessed.
        drawn = np.minimum(labelled, sizes) * rates + np.maximum(sizes - labelled, 0) * draws
        for place, band in enumerate(self.bands):
            merged, right = max(sizes[place:].sum(), 1), (sizes * rates)[place:].sum()
            band.precision, band.recall = right / merged, right / max((sizes * rates).sum(), 1)
            band.low, band.high = np.quantile(drawn[:, place:].sum(axis=1) / merged, [0.025, 0.975])

    def match_band(self, wanted: float) -> int | None:
        """Of the bands that reach the precision, the one with the best F1, by its place among the thresholds."""
        good = {
            place: band.precision * band.recall / (band.precision + band.recall)
            for place, band in enumerate(self.bands[1:])
            if band.precision >= wanted and band.low >= wanted - _MARGIN
        }
        return max(good, key=lambda place: (round(good[place], 3), -abs(THRESHOLDS[place] - 0.5)), default=None)

    def review_threshold(self, match_band: int) -> float:
        worthwhile = (b.threshold for b in self.bands[1 : match_band + 1] if b.matches > _WORTH_REVIEW * b.labelled)
        return min(worthwhile, default=THRESHOLDS[max(match_band - 1, 0)])

    def average_precision(self, scores: Array) -> float:
        """Of any scorer's values for the labelled pairs. It is 1 if every match is above every other pair."""
        level = np.unique(-scores, return_inverse=True)[1]
        right, every = np.bincount(level, self.weights * self.same), np.bincount(level, self.weights)
        return float((right * np.cumsum(right) / np.cumsum(every).clip(1e-9)).sum() / max(right.sum(), 1e-9))
