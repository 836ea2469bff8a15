"""A ridge logistic regression adds to given log odds, and allows for labels that are wrong."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.scoring.odds import probability
from scrapy_entityres.runtime.arrays import Array

_ROUNDS = 6
_MOST_HALVINGS = 6
# This share of the matches is taken to be labelled as two products, until this many matches say otherwise.
_USUAL_MISSED = 0.02
_MISSED_PRIOR = 100
_MOST_MISSED = 0.3
# This share of the other pairs is taken to be labelled as a match.
_WRONGLY_SAME = 0.002
# No pair counts as surer than this in a step, which keeps the step from overshooting.
_LEAST_CURVATURE = 0.02


class Examples(NamedTuple):
    """These are labelled pairs, and anchors. An anchor has no label, and pulls its log odds back to its offset."""

    offsets: Array
    """The log odds that the regression adds to."""
    columns: Array
    """A row of standardised features for each pair."""
    term_pairs: Array
    terms: Array
    """These two have an entry for each occurrence of a term: its pair, and the term's number."""
    are_same: Array
    errors: Array
    """The chance that each label is wrong. It is NaN for a barcode or a pin, where the fit estimates it."""
    are_anchors: Array


class Noise(NamedTuple):
    """This says for each pair how likely a match is to be labelled as two products, and two products as a match."""

    missed: Array
    invented: Array

    @classmethod
    def of(cls, errors: Array, missed_by_barcodes: float) -> "Noise":
        return cls(np.nan_to_num(errors, nan=missed_by_barcodes), np.nan_to_num(errors, nan=_WRONGLY_SAME))

    def chance_of_same(self, chance: Array) -> Array:
        """Give the chance that each pair is labelled as a match, given the chance that it is one."""
        return chance * (1 - self.missed) + (1 - chance) * self.invented


class Penalties(NamedTuple):
    """The greater a penalty, the more labels it takes to move a weight from 0."""

    columns: Array
    terms: Array


class Weights(NamedTuple):
    """These are the fitted weights of the columns and of the terms."""

    columns: Array
    terms: Array

    def log_odds(self, examples: Examples) -> Array:
        by_terms = np.bincount(examples.term_pairs, self.terms[examples.terms], len(examples.offsets))
        return examples.offsets + examples.columns @ self.columns.astype(np.float32) + by_terms


def fit(examples: Examples, counts: Array, penalties: Penalties, known_missed: float) -> Weights:
    """Fit the weights to the examples, each of which counts so many times.

    `known_missed` is the share of the matches that are known to be labelled as two products.

    One product may have two barcodes, and a shop may show a wrong one. So each round first estimates how likely each
    pair is to be a match whatever its label, and then takes a step of Newton's method towards that.
    """
    weights = Weights(np.zeros(len(penalties.columns)), np.zeros(len(penalties.terms)))
    pairs, terms = examples.term_pairs, examples.terms
    terms_of_pair = np.bincount(pairs, minlength=len(counts))
    anchored = probability(examples.offsets)
    is_estimated = np.isnan(examples.errors)
    missed = max(_USUAL_MISSED, known_missed)
    for number in range(_ROUNDS):
        chance = probability(weights.log_odds(examples))
        noise = Noise.of(examples.errors, missed)
        truth = np.where(examples.are_anchors, anchored, _true_chances(chance, examples.are_same, noise))
        matches = counts * truth * is_estimated
        mislabelled = matches[~examples.are_same].sum() + _USUAL_MISSED * _MISSED_PRIOR
        missed = max(min(mislabelled / (matches.sum() + _MISSED_PRIOR), _MOST_MISSED), known_missed)

        loss = partial(_loss, examples, counts, penalties, truth)
        if number % 2 == 0:  # The curvature costs most, and changes little.
            scaled = examples.columns * np.sqrt(counts * _curvature(chance), dtype=np.float32)[:, None]
            inverse = np.linalg.inv(scaled.T @ scaled + np.diag(penalties.columns))
        slope = (counts * (chance - truth)).astype(np.float32) @ examples.columns + penalties.columns * weights.columns
        weights = _stepped(weights, Weights(inverse @ slope, np.zeros(len(weights.terms))), loss)

        # All of a pair's terms move at once, so each takes only its share of the step.
        for _ in range(2):
            chance = probability(weights.log_odds(examples))
            slope = np.bincount(terms, (counts * (chance - truth))[pairs], len(weights.terms))
            curvature = np.bincount(terms, (counts * _curvature(chance) * terms_of_pair / 2)[pairs], len(weights.terms))
            step = (slope + penalties.terms * weights.terms) / (curvature + penalties.terms)
            weights = _stepped(weights, Weights(np.zeros(len(weights.columns)), step), loss)
    return weights


def _stepped(weights: Weights, step: Weights, loss: Callable[[Weights], float]) -> Weights:
    """Halve a step until it lowers the loss. A whole one overshoots where the scorer is sure but wrong."""
    before = loss(weights)
    for share in 0.5 ** np.arange(_MOST_HALVINGS):
        moved = Weights(weights.columns - share * step.columns, weights.terms - share * step.terms)
        if loss(moved) <= before:
            return moved
    return weights


def _loss(examples: Examples, counts: Array, penalties: Penalties, truth: Array, weights: Weights) -> float:
    odds = weights.log_odds(examples)
    penalty = penalties.columns @ weights.columns**2 + penalties.terms @ weights.terms**2
    return float(counts @ (np.logaddexp(0, odds) - truth * odds) + penalty / 2)


def _true_chances(chance: Array, are_same: Array, noise: Noise) -> Array:
    as_match = chance * np.where(are_same, 1 - noise.missed, noise.missed)
    as_other = (1 - chance) * np.where(are_same, noise.invented, 1 - noise.invented) + 1e-12
    return as_match / (as_match + as_other)


def _curvature(chance: Array) -> Array:
    return np.maximum(chance * (1 - chance), _LEAST_CURVATURE)
