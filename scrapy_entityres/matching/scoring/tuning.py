"""A refit is a correction to a scorer's odds, learned from the user's own labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.runtime.arrays import Array

Revise = Callable[[Array, Array, Array, Features], Array]
"""Given a batch of pairs as their two sides, their log odds and their features, the log odds to go by."""


@dataclass(frozen=True)
class Tuning:
    """A refit adds a weighted sum of a pair's features to its log odds."""

    weights: Mapping[str, float]
    """By feature. "odds" weighs the scorer's own log odds, and "bias" is a constant."""

    def __call__(self, left: Array, right: Array, log_odds: Array, features: Features) -> Array:
        inputs = features | {"odds": log_odds, "bias": np.ones_like(log_odds)}
        revised = log_odds.astype(np.float32)
        for name, weight in self.weights.items():
            if name in inputs:  # A later release may not have every feature.
                revised += np.float32(weight) * inputs[name]
        return revised

    def saved(self, model: str) -> dict[str, Any]:
        """Give the form that a store keeps, which names the model that the weights were fitted for."""
        return {"model": model, "weights": dict(self.weights)}


def stored_tuning(state: Mapping[str, Any], model: str) -> Tuning | None:
    """Read a store's refit, unless it was fitted for the scores of another model."""
    saved = state.get("tuning") or {}
    return Tuning(saved["weights"]) if saved.get("model") == model else None
