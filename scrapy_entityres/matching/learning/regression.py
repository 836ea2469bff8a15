"""A ridge logistic regression adds to given log odds, and allows for labels that are wrong."""

from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.scoring.odds import probability
from scrapy_entityres.runtime.arrays import Array

_ROUNDS = 7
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
    are_anchors: Array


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


def fit(examples: Examples, counts: Array, penalties: Penalties) -> Weights:
    """Fit the weights to the examples, each of which counts so many times.

    One product may have two barcodes, and a shop may show a wrong one. So each round first estimates how likely each
    pair is to be a match whatever its label, and then takes a step of Newton's method towards that.
    """
    weights = Weights(np.zeros(len(penalties.columns)), np.zeros(len(penalties.terms)))
    pairs, terms = examples.term_pairs, examples.terms
    terms_of_pair = np.bincount(pairs, minlength=len(counts))
    anchored = probability(examples.offsets)
    missed = _USUAL_MISSED
    for number in range(_ROUNDS):
        chance = probability(weights.log_odds(examples))
        truth = np.where(examples.are_anchors, anchored, _true_chances(chance, examples.are_same, missed))
        matches = counts * truth * ~examples.are_anchors
        mislabelled = matches[~examples.are_same].sum() + _USUAL_MISSED * _MISSED_PRIOR
        missed = min(mislabelled / (matches.sum() + _MISSED_PRIOR), _MOST_MISSED)

        if number in (0, 2):  # The curvature costs most, and changes little.
            scaled = examples.columns * np.sqrt(counts * _curvature(chance), dtype=np.float32)[:, None]
            inverse = np.linalg.inv(scaled.T @ scaled + np.diag(penalties.columns))
        slope = (counts * (chance - truth)).astype(np.float32) @ examples.columns + penalties.columns * weights.columns
        weights.columns[:] -= inverse @ slope

        # All of a pair's terms move at once, so each takes only its share of the step.
        for _ in range(2):
            chance = probability(weights.log_odds(examples))
            slope = np.bincount(terms, (counts * (chance - truth))[pairs], len(weights.terms))
            curvature = np.bincount(terms, (counts * _curvature(chance) * terms_of_pair / 2)[pairs], len(weights.terms))
            weights.terms[:] -= (slope + penalties.terms * weights.terms) / (curvature + penalties.terms)
    return weights


def _true_chances(chance: Array, are_same: Array, missed: float) -> Array:
    as_match = chance * np.where(are_same, 1 - missed, missed)
    as_other = (1 - chance) * np.where(are_same, _WRONGLY_SAME, 1 - _WRONGLY_SAME)
    return as_match / (as_match + as_other)


def _curvature(chance: Array) -> Array:
    return np.maximum(chance * (1 - chance), _LEAST_CURVATURE)
