"""A correction is fitted to the labelled pairs, and is kept only where it does better on products held back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.learning.correction import ACROSS, WITHIN, Correction, Described, describe
from scrapy_entityres.matching.learning.labels import Labels, Verdicts
from scrapy_entityres.matching.learning.regression import Examples, Penalties, Weights, fit
from scrapy_entityres.matching.learning.trial import LEAST_OF_EACH, Trial, try_out
from scrapy_entityres.matching.scoring.assessment import Assessment, Evidence
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.executors import in_threads
from scrapy_entityres.runtime.memory import in_slices, stage

# More labelled pairs than this teach little more.
_MOST_EXAMPLES = 12_000
_FOLDS = 4
_PENALTY = 30.0
# These three apply to every pair, and so need fewer labels.
_PENALTIES = {"bias": 1.0, "within_one_source": 3.0, "odds": 3.0}
_TERM_PENALTY = 2.0
# Labels miss more matches than they invent, so scores lean towards a match by these log odds, as the shipped ones do.
# The fit and the trial go by the odds without that.
_LEANING = 0.4
# A feature that hardly varies among the labels must not get a large weight from that.
_LEAST_SPREAD = 0.15
_MOST_TERMS = 20_000
_LEAST_TERM_WEIGHT = 0.03
# A rule may be overruled once it has held this many labelled matches.
_LEAST_HELD_MATCHES = 5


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
    """These are the labelled pairs that are learned from."""

    rows: Array
    verdicts: Verdicts
    folds: Array


@stage
def learn(assessment: Assessment, labels: Labels) -> Learned:
    sample = _sample(assessment, labels)
    are_same = sample.verdicts.are_same
    if min(are_same.sum(), (~are_same).sum()) < LEAST_OF_EACH:
        return Learned(None, Trial(int(are_same.sum()), int((~are_same).sum())), sample.rows[:0], np.zeros(0))

    evidence = _evidence(assessment, sample.rows)
    pairs = describe(assessment, sample.rows, evidence, labels)
    design = _Design(pairs, are_same)
    counts = [np.ones(len(are_same)), *((sample.folds != fold).astype(float) for fold in range(_FOLDS))]
    whole, *partial = in_threads(fit, ((design.examples, each, design.penalties) for each in counts))
    held_back = np.choose(sample.folds, [each.log_odds(design.examples) for each in partial])

    lifted = [name for name, is_held in evidence.holds.items() if (is_held & are_same).sum() >= _LEAST_HELD_MATCHES]
    scopes = {ACROSS: ~pairs.is_within, WITHIN: pairs.is_within}
    trial = try_out(design.examples.offsets, held_back, are_same, scopes)
    correction = design.correction(whole, trial.better_in, lifted) if trial.better_in else None
    return Learned(correction, trial, sample.rows, held_back + _LEANING)


def _sample(assessment: Assessment, labels: Labels) -> _Sample:
    """Take the labelled pairs that their scores decide. Of very many, take those of some products, and all answers."""
    rows = np.concatenate(list(_labelled_rows(assessment, labels)))
    left, right = assessment.left[rows], assessment.right[rows]
    verdicts = labels.of(left, right)
    draws = _scattered(labels.products[left])
    chosen = np.flatnonzero(verdicts.are_answers | (draws * len(rows) < _MOST_EXAMPLES))
    folds = (draws[chosen] * 2**16).astype(np.intp) % _FOLDS
    return _Sample(rows[chosen], Verdicts(*(each[chosen] for each in verdicts)), folds)


def _labelled_rows(assessment: Assessment, labels: Labels) -> Iterator[Array]:
    for part in in_slices(len(assessment.left), batch_sizes.VALUES):
        rows = part.start + np.flatnonzero(labels.of(assessment.left[part], assessment.right[part]).are_known)
        yield rows[~assessment.have_conflicts(rows)]


def _scattered(numbers: Array) -> Array:
    """Give for each number a fraction that looks random, and is always the same."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) / 2.0**53


def _evidence(assessment: Assessment, rows: Array) -> Evidence:
    parts = list(in_threads(assessment.evidence, ((rows[each],) for each in in_slices(len(rows), batch_sizes.PAIRS))))
    features = {name: np.concatenate([each.features[name] for each in parts]) for name in parts[0].features}
    holds = {name: np.concatenate([each.holds[name] for each in parts]) for name in parts[0].holds}
    return Evidence(np.concatenate([each.log_odds for each in parts]), features, holds)


class _Design:
    """It lays described pairs out for the regression, and reads the fitted weights back in the features' own units."""

    def __init__(self, pairs: Described, are_same: Array) -> None:
        self._names = list(pairs.features)
        columns = np.array(list(pairs.features.values()), np.float32).T
        self._means = columns.mean(axis=0, dtype=float) * [name != "bias" for name in self._names]
        self._spreads = np.maximum(columns.std(axis=0, dtype=float), _LEAST_SPREAD)
        self._spreads[self._names.index("bias")] = 1
        columns = (columns - self._means.astype(np.float32)) / self._spreads.astype(np.float32)
        self._keys, terms = np.unique(pairs.terms.keys, return_inverse=True)
        self.examples = Examples(pairs.offsets - _LEANING, columns, pairs.terms.pairs, terms, are_same)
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
