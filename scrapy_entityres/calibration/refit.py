"""A correction to the scorer, fitted on the user's labels and judged on some that are held back."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scrapy_entityres.arrays import Array, distinct, locate, pair_codes, unpack
from scrapy_entityres.blocking import find_candidates
from scrapy_entityres.config import Config
from scrapy_entityres.model import Progress
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.runs.scenes import Scenes
from scrapy_entityres.scoring.network import Features, probability
from scrapy_entityres.stores.base import Store

_LEAST_OF_EACH = 15
_FOLDS = 5
# How hard the weights are pulled towards the shipped scorer.
_RESTRAINT = 2.0
_LEAST_GAIN = 0.02


@dataclass
class Refit:
    weights: dict[str, float] | None
    """None if it is not worth keeping."""
    report: str


def refit(store: Store, config: Config, pairs: Array, same: Array, progress: Progress) -> Refit:
    names, inputs, odds, same = _examples(store, config, pairs, same, progress)
    if min(same.sum(), (~same).sum()) < _LEAST_OF_EACH:
        return Refit(
            None,
            f"A refit needs {_LEAST_OF_EACH} matches and {_LEAST_OF_EACH} others among the scored pairs, and there "
            f"are {same.sum()} and {(~same).sum()}. Answer more questions with `entityres review`.",
        )
    fold, held_back = np.random.default_rng(0).permutation(len(same)) % _FOLDS, odds.copy()
    for own in (fold == number for number in range(_FOLDS)):
        held_back[own] += inputs[own] @ _fit(inputs[~own], odds[~own], same[~own])
    loss, new_loss = (np.logaddexp(0, np.where(same, -each, each)).mean() for each in (odds, held_back))
    right, new_right = (((each > 0) == same).mean() for each in (odds, held_back))
    is_better = new_loss < (1 - _LEAST_GAIN) * loss and new_right >= right
    report = (
        f"On {len(same):,} labels, each held back in turn, the shipped scorer has {right:.1%} right (log loss "
        f"{loss:.3f}) and the refitted one {new_right:.1%} ({new_loss:.3f}). "
    )
    if not is_better:
        return Refit(None, report + "The shipped one is used.")
    weights = _fit(inputs, odds, same).round(4).tolist()
    return Refit(dict(zip(names, weights, strict=True)), report + "The refitted one is kept in the store.")


def _examples(
    store: Store, config: Config, pairs: Array, same: Array, progress: Progress
) -> tuple[list[str], Array, Array, Array]:
    """The features, the shipped scorer's log odds and the labels of those pairs whose score decides."""
    profile = make_profile(config)
    matching = Scenes(store, profile, config).whole(progress).matching
    listings = np.zeros(store.size() + 1, np.int32)
    listings[matching.members.numbers] = matching.members.listings
    wanted, first = np.unique(pair_codes(*(listings[side] for side in unpack(pairs))), return_index=True)
    batches: list[Features] = []

    def watch(left: Array, right: Array, log_odds: Array, features: Features) -> Array:
        place, found = locate(wanted, pair_codes(left, right))
        columns = {"place": place, "odds": log_odds, "bias": np.ones_like(log_odds)} | features
        batches.append({name: values[found] for name, values in columns.items()})
        return log_odds

    scores = matching.score(find_candidates(matching.texts, profile.blockers).pairs, watch, progress)
    table = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    places = table.pop("place")
    decided_by_score = distinct(pair_codes(scores.left, scores.right)[(scores.values > 0) & ~scores.held])
    order = np.argsort(places)
    order = order[locate(decided_by_score, wanted[places[order]])[1]]
    inputs = np.column_stack(list(table.values())).astype(float)[order]
    return list(table), inputs, inputs[:, 0].copy(), same[first][places[order]]


def _fit(inputs: Array, odds: Array, same: Array) -> Array:
    """Logistic regression on top of the given odds, by Newton's method."""
    weights, restraint = np.zeros(inputs.shape[1]), _RESTRAINT * np.eye(inputs.shape[1])
    restraint[0, 0] *= 10  # The odds have a wider range than the features.
    for step in range(40):
        chance = probability(odds + inputs @ weights)
        curve = (inputs.T * np.maximum(chance * (1 - chance), 0.25 if step < 5 else 0.02)) @ inputs + restraint
        weights -= np.linalg.solve(curve, inputs.T @ (chance - same) + restraint @ weights)
    return weights
