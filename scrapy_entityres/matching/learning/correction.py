"""A correction is what a resolve has learned from its labels. It adds a weighted sum to each pair's log odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.matching.learning.labels import Labels
from scrapy_entityres.matching.scoring.assessment import NO_TERMS, Assessment, Evidence, Terms
from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.runtime.arrays import Array, look_up, sum_by
from scrapy_entityres.text.fingerprints.digests import key_number

ACROSS, WITHIN = SCOPES = "across", "within"
"""Pairs of two sources are learned about apart from pairs within one."""
# A pair that a rule holds starts from these log odds at most, so only the correction can make it a match.
_HELD = np.float32(-1)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Described(NamedTuple):
    """This is a batch of pairs as a correction reads it."""

    offsets: Array
    """The log odds that the correction adds to."""
    features: Features
    terms: Terms
    is_within: Array


def describe(assessment: Assessment, rows: Array, evidence: Evidence, labels: Labels) -> Described:
    """Add to a scorer's evidence what is known of the pairs' shops, and of their listings' other matches."""
    left, right = assessment.left[rows], assessment.right[rows]
    odds = evidence.log_odds.astype(np.float32)
    shops = labels.members.first_sources
    is_within = shops[left] == shops[right]
    features = evidence.features | {f"held_by_{name}": is_held for name, is_held in evidence.holds.items()}
    features |= {
        "odds": odds,
        "bias": np.ones_like(odds),
        "within_one_source": is_within,
        "has_other_partner": _has_other_partner(labels, left, right),
    }
    is_held = held_by(evidence, evidence.holds)
    own = assessment.terms(rows)
    shop_keys = np.array([key_number(f"source {name}") for name in labels.members.sources], np.int64)
    by_shops = both_keys(shop_keys[shops[left]], shop_keys[shops[right]])
    terms = Terms(np.append(own.pairs, np.arange(len(rows))), np.append(own.keys, by_shops))
    return Described(np.where(is_held, np.minimum(odds, _HELD), odds), features, terms, is_within)


def _has_other_partner(labels: Labels, left: Array, right: Array) -> Array:
    """Of a pair that a barcode doesn't settle, only one listing can have one. A labelled pair must look the same."""
    ours, theirs = labels.has_other_partner(left, right), labels.has_other_partner(right, left)
    are_coded = labels.barcodes.are_trusted[left] & labels.barcodes.are_trusted[right]
    return np.where(are_coded, np.where((left + right) % 2, ours, theirs), ours | theirs)


def held_by(evidence: Evidence, rules: Sequence[str] | Mapping[str, Any]) -> Array:
    return np.any([np.zeros(len(evidence.log_odds), bool), *(evidence.holds[name] for name in rules)], axis=0)


def both_keys(one: Array, other: Array) -> Array:
    """Give one key for two, in either order."""
    low, high = np.minimum(one, other).view(np.uint64), np.maximum(one, other).view(np.uint64)
    return ((low ^ low >> np.uint64(29)) * _GOLDEN_RATIO + high).view(np.int64)


@dataclass(frozen=True)
class Correction:
    """It weighs the features of `describe`, and the terms that the labels have shown to matter."""

    weights: Mapping[str, float]
    term_keys: Array = field(default_factory=lambda: NO_TERMS.keys)
    term_weights: Array = field(default_factory=lambda: np.zeros(0))
    scopes: Sequence[str] = SCOPES
    """The kinds of pair on which it did better than the scorer alone. It leaves the others as they are."""
    lifted: Sequence[str] = ()
    """The rules that have held enough labelled matches for the correction to overrule them."""

    def log_odds(self, pairs: Described) -> Array:
        odds = pairs.offsets + sum_by(pairs.terms.pairs, self.weights_of(pairs.terms), len(pairs.offsets))
        for name, weight in self.weights.items():
            if name in pairs.features:
                odds += np.float32(weight) * pairs.features[name]
        return odds

    def weights_of(self, terms: Terms) -> Array:
        return look_up(self.term_keys, self.term_weights, terms.keys)

    def applied(self, evidence: Evidence, is_within: Array, corrected: Array) -> tuple[Array, Array]:
        """Give the log odds to go by, and which pairs stay held for review."""
        applies = np.where(is_within, WITHIN in self.scopes, ACROSS in self.scopes)
        is_kept_held = held_by(evidence, [name for name in evidence.holds if name not in self.lifted])
        is_held = held_by(evidence, evidence.holds) & (is_kept_held | ~applies | (corrected < 0))
        return np.where(applies, corrected, evidence.log_odds).astype(np.float32), is_held

    def to_json(self) -> dict[str, Any]:
        terms = [self.term_keys.tolist(), self.term_weights.tolist()]
        return {"weights": dict(self.weights), "terms": terms, "scopes": list(self.scopes), "lifted": list(self.lifted)}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Correction":
        """A refit of an earlier release has only `weights`."""
        keys, weights = saved.get("terms", ((), ()))
        scopes, lifted = saved.get("scopes", SCOPES), saved.get("lifted", ())
        return cls(saved["weights"], np.array(keys, np.int64), np.array(weights, float), scopes, lifted)
