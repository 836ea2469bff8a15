"""A correction is fitted to the labelled pairs, and is kept only where it does better on products held back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.learning.correction import ACROSS, WITHIN, Correction, Described, describe
from scrapy_entityres.matching.learning.labels import Labels
from scrapy_entityres.matching.learning.regression import Examples, Noise, Penalties, Weights, fit
from scrapy_entityres.matching.learning.trial import LEAST_OF_EACH, Trial, try_out
from scrapy_entityres.matching.learning.wrong_barcodes import of_shops_with_own_barcodes, share_mislabelled
from scrapy_entityres.matching.scoring.assessment import Assessment, Evidence
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, scattered
from scrapy_entityres.runtime.executors import in_threads
from scrapy_entityres.runtime.memory import in_slices, stage

# More labelled pairs than this teach little more.
_MOST_EXAMPLES = 12_000
_FOLDS = 4
_ANCHORS = 2000
_ANCHOR_WEIGHT = 0.1
_PENALTY = 40.0
# These three apply to every pair, and so need fewer labels.
_PENALTIES = {"bias": 1.0, "within_one_source": 3.0, "odds": 3.0}
_TERM_PENALTY = 2.0
# F1 is best if scores lean towards a match, as the shipped ones do. They lean by the first of these log odds after
# answers, and by the second after barcodes, which also miss matches. The fit and the trial go by the odds without that.
_LEANINGS = (0.3, 0.6)
# A feature that hardly varies among the labels must not get a large weight from that.
_LEAST_SPREAD = 0.15
_MOST_TERMS = 20_000
_LEAST_TERM_WEIGHT = 0.03
# A rule may be overruled once it has held this many labelled matches.
_LEAST_HELD_MATCHES = 5
# Wrong barcodes make all of them teach less. Where a fifth of the matches are mislabelled, each counts under half.
_DISCOUNT = 6


@dataclass(frozen=True)
class Learned:
    """This is the outcome of learning from a resolve's labels."""

    correction: Correction | None
    """None if the labels were too few, or if the correction did no better than the scorer alone."""
    trial: Trial
    rows: Array
    held_back: Array
    """For the pairs in `rows`, which were learned from, the log odds by a fit that had not seen their products."""


class _Sample(NamedTuple):
    """These are the pairs that are learned from: the labelled ones, and then the anchors."""

    rows: Array
    are_same: Array
    errors: Array
    """As in `Examples`."""
    folds: Array
    """An anchor is in no fold, and has -1."""
    counts: Array

    @property
    def leaning(self) -> float:
        return float(np.interp(np.isnan(self.errors[self.folds >= 0]).mean(), (0, 1), _LEANINGS))

    def select(self, chosen: Array) -> "_Sample":
        return _Sample(*(column[chosen] for column in self))

    def too_few(self) -> Learned | None:
        are_same = self.are_same[self.folds >= 0]
        trial = Trial(int(are_same.sum()), int((~are_same).sum()))
        is_enough = min(trial.matches, trial.others) >= LEAST_OF_EACH
        return None if is_enough else Learned(None, trial, self.rows[:0], np.zeros(0))


@stage
def learn(assessment: Assessment, labels: Labels) -> Learned:
    sample = _sample(assessment, labels)
    if nothing := sample.too_few():
        return nothing
    evidence = _evidence(assessment, sample.rows)
    ends = assessment.left[sample.rows], assessment.right[sample.rows]
    is_barcode_label = np.isnan(sample.errors)
    is_unusable = of_shops_with_own_barcodes(labels, *ends, evidence.log_odds, sample.are_same, is_barcode_label)
    if is_unusable.any():
        sample, evidence = sample.select(~is_unusable), evidence.select(~is_unusable)
    return sample.too_few() or _fitted(assessment, labels, sample, evidence)


def _fitted(assessment: Assessment, labels: Labels, sample: _Sample, evidence: Evidence) -> Learned:
    labelled = sample.folds >= 0
    are_same = sample.are_same[labelled]
    pairs = describe(assessment, sample.rows, evidence, labels)
    design = _Design(pairs, sample)
    missed = share_mislabelled(assessment, labels.barcodes)
    weights = sample.counts / (1 + _DISCOUNT * missed * np.isnan(sample.errors))
    counts = [weights, *(weights * (sample.folds != fold) for fold in range(_FOLDS))]
    whole, *partial = in_threads(fit, ((design.examples, each, design.penalties, missed) for each in counts))
    held_back = np.choose(sample.folds[labelled], [each.log_odds(design.examples)[labelled] for each in partial])

    scopes = {ACROSS: ~pairs.is_within[labelled], WITHIN: pairs.is_within[labelled]}
    trial = try_out(
        design.examples.offsets[labelled], held_back, are_same, scopes, Noise.of(sample.errors[labelled], missed)
    )
    held_matches = {name: (is_held & sample.are_same).sum() for name, is_held in evidence.holds.items()}
    lifted = [name for name, count in held_matches.items() if count >= _LEAST_HELD_MATCHES]
    correction = design.correction(whole, trial.better_in, lifted) if trial.better_in else None
    return Learned(correction, trial, sample.rows[labelled], held_back + sample.leaning)


def _sample(assessment: Assessment, labels: Labels) -> _Sample:
    """Take the labelled pairs that their scores decide. Of very many, take those of some products, and all answers."""
    rows = np.concatenate(list(_labelled_rows(assessment, labels)))
    known = labels.of(assessment.left[rows], assessment.right[rows])
    draws = scattered(labels.products[assessment.left[rows]])
    were_asked = known.are_answers | (known.judge_errors > 0)
    chosen = were_asked | (draws * len(rows) < _MOST_EXAMPLES)
    folds = (draws[chosen] * 2**16).astype(np.intp) % _FOLDS
    anchors = _anchors(assessment, rows) if were_asked.any() else rows[:0]
    return _Sample(
        np.append(rows[chosen], anchors),
        np.append(known.are_same[chosen], np.zeros(len(anchors), bool)),
        np.append(np.where(were_asked, known.judge_errors, np.nan)[chosen], np.zeros(len(anchors))),
        np.append(folds, np.full(len(anchors), -1)),
        np.append(np.ones(len(folds)), np.full(len(anchors), _ANCHOR_WEIGHT)),
    )


def _anchors(assessment: Assessment, labelled: Array) -> Array:
    """Draw unlabelled pairs. People answer the doubtful ones, and a fit to those alone would upset the plain ones."""
    size = len(assessment.left)
    drawn = np.setdiff1d(np.linspace(0, size - 1, min(size, _ANCHORS), dtype=np.intp), labelled)
    return drawn[~assessment.have_conflicts(drawn)]


def _labelled_rows(assessment: Assessment, labels: Labels) -> Iterator[Array]:
    for part in in_slices(len(assessment.left), batch_sizes.VALUES):
        rows = part.start + np.flatnonzero(labels.of(assessment.left[part], assessment.right[part]).are_known)
        yield rows[~assessment.have_conflicts(rows)]


def _evidence(assessment: Assessment, rows: Array) -> Evidence:
    parts = list(in_threads(assessment.evidence, ((rows[each],) for each in in_slices(len(rows), batch_sizes.PAIRS))))
    features = {name: np.concatenate([each.features[name] for each in parts]) for name in parts[0].features}
    holds = {name: np.concatenate([each.holds[name] for each in parts]) for name in parts[0].holds}
    return Evidence(np.concatenate([each.log_odds for each in parts]), features, holds)


class _Design:
    """It lays described pairs out for the regression, and reads the fitted weights back in the features' own units."""

    def __init__(self, pairs: Described, sample: _Sample) -> None:
        self._names = list(pairs.features)
        columns = np.array(list(pairs.features.values()), np.float32).T
        self._means = columns.mean(axis=0, dtype=float) * [name != "bias" for name in self._names]
        self._spreads = np.maximum(columns.std(axis=0, dtype=float), _LEAST_SPREAD)
        self._spreads[self._names.index("bias")] = 1
        columns = (columns - self._means.astype(np.float32)) / self._spreads.astype(np.float32)
        self._keys, terms = np.unique(pairs.terms.keys, return_inverse=True)
        self.examples = Examples(
            pairs.offsets - sample.leaning,
            columns,
            pairs.terms.pairs,
            terms,
            sample.are_same,
            sample.errors,
            sample.folds < 0,
        )
        by_column = np.array([_PENALTIES.get(name, _PENALTY) for name in self._names])
        self.penalties = Penalties(by_column, np.full(len(self._keys), _TERM_PENALTY))

    def correction(self, fitted: Weights, scopes: list[str], lifted: list[str]) -> Correction:
        own_units = (fitted.columns / self._spreads).round(4)
        weights = dict(zip(self._names, own_units.tolist(), strict=True))
        weights["bias"] = round(weights["bias"] - float(own_units @ self._means), 4)
        term_weights = fitted.terms.round(2)
        strongest = np.argsort(-np.abs(term_weights), kind="stable")[:_MOST_TERMS]
        kept = np.sort(strongest[np.abs(term_weights[strongest]) >= _LEAST_TERM_WEIGHT])
        return Correction(weights, self._keys[kept], term_weights[kept], scopes, lifted)
