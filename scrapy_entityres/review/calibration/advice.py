"""This module writes the calibration report."""

from collections.abc import Iterator

import numpy as np

from scrapy_entityres.matching.scoring.comparators import comparator
from scrapy_entityres.review.calibration.estimates import Estimates
from scrapy_entityres.review.calibration.sweep import THRESHOLDS, ThresholdSweep
from scrapy_entityres.runtime.arrays import Array, unpack
from scrapy_entityres.stores.base import Store
from scrapy_entityres.text.normalize import normalize

_ALTERNATIVES = ("tfidf", "token_set_ratio", "token_sort_ratio", "jaccard_3", "jaro_winkler", "levenshtein")
_BAR = 24
_CORPUS = 20_000


def advise(store: Store, sweep: ThresholdSweep, pairs: Array, same: Array, wanted: float) -> str:
    estimates = Estimates(sweep, pairs, same)
    lines = [f"{len(pairs):,} labelled pairs: {same.sum():,} matches and {(~same).sum():,} others."]
    if sweep.is_across:
        lines.append("Precision and recall are of pairs from two sources.")
    if estimates.outside:
        lines.append(f"{estimates.outside:,} labels are on other pairs, and count in the plot and the comparison only.")
    parts = _plot(estimates), _table(estimates), _scorers(store, pairs, estimates), _verdict(sweep, estimates, wanted)
    return "\n\n".join("\n".join(part) for part in (lines, *parts))


def _plot(estimates: Estimates) -> Iterator[str]:
    tenth = np.minimum((estimates.scores * 10 + 1e-4).astype(int), 9)
    counts = np.array([np.bincount(tenth[estimates.same == side], minlength=10) for side in (False, True)])
    yield f"Score    {'not matches':>{_BAR + 7}} | matches"
    for place, (others, matches) in reversed(list(enumerate(counts.T))):
        left, right = ("#" * int(np.ceil(_BAR * count / counts.max())) for count in (others, matches))
        yield f"{place / 10:.1f}-{(place + 1) / 10:.1f}  {f'{others} {left}':>{_BAR + 7}} | {right} {matches}"


def _table(estimates: Estimates) -> Iterator[str]:
    yield "Threshold  Pairs added  Labelled  Matches  Precision  95% interval  Recall among candidates"
    for band in reversed(estimates.bands[1:]):
        yield (
            f"{band.threshold:9g}  {band.pairs:11,.0f}  {band.labelled:8}  {band.matches:7}  {band.precision:9.3f}"
            f"   {band.low:.3f}-{band.high:.3f}  {band.recall:.3f}"
        )


def _scorers(store: Store, pairs: Array, estimates: Estimates) -> Iterator[str]:
    sides = [side.tolist() for side in unpack(pairs)]
    some = range(1, store.last_number() + 1, store.size() // _CORPUS + 1)
    texts = {record.number: normalize(record.label) for record in store.records({*sides[0], *sides[1], *some})}
    one, other = ([texts[number] for number in side] for side in sides)
    scores = {"in use": estimates.scores} | {
        name: comparator(name, [*texts.values()])(one, other) for name in _ALTERNATIVES
    }
    found = {name: estimates.average_precision(values) for name, values in scores.items()}
    yield "Scorer            Average precision"
    yield from (f"{name:18}{found[name]:.3f}" for name in sorted(found, key=lambda name: -found[name]))


def _verdict(sweep: ThresholdSweep, estimates: Estimates, wanted: float) -> Iterator[str]:
    place = estimates.match_band(wanted)
    if place is None:
        best = max(estimates.bands[1:], key=lambda band: band.low)
        yield (
            f"Precision {wanted:g} can't be had on this evidence. The best is {best.precision:.3f} "
            f"({best.low:.3f} to {best.high:.3f}), at a threshold of {best.threshold:g}."
        )
        if best.high >= wanted:
            yield "More labels would narrow the interval."
        return
    band, review = estimates.bands[place + 1], estimates.review_threshold(place)
    yield (
        f"These settings give a precision of {band.precision:.3f} ({band.low:.3f} to {band.high:.3f}), "
        f"and leave {sweep.queue_size(place, review):,} pairs between the thresholds for review:\n"
    )
    yield f"ENTITYRES_MATCH_THRESHOLD = {THRESHOLDS[place]:g}"
    yield f"ENTITYRES_REVIEW_THRESHOLD = {review:g}"
