"""A refit is fitted on the user's labels, and judged on some that are held back."""

from dataclasses import dataclass

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.scoring.odds import Features, probability
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.runs.resolving.working_set import whole_store
from scrapy_entityres.runtime.arrays import Array, distinct, locate, pair_codes, unpack
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.stores.base import Store

_LEAST_OF_EACH = 15
_FOLDS = 5
# How hard the weights are pulled towards the shipped scorer.
_RESTRAINT = 2.0
_LEAST_GAIN = 0.02
_MOST_ANCHORS = 50_000
# Together they weigh as much as this many labels.
_ANCHOR_WEIGHT = 1000


@dataclass
class Refit:
    """This is the outcome of a refit: its weights, if they did better, and a report."""

    weights: dict[str, float] | None
    """None if it is not worth keeping."""
    report: str


@dataclass
class _Examples:
    """These are the labelled pairs' features and verdicts."""

    names: list[str]
    inputs: Array
    """A row for each labelled pair whose score decides. The first column is the shipped scorer's log odds."""
    same: Array
    anchors: Array
    """Rows for unlabelled pairs. The labelled ones are the hard ones, and a fit on those alone upsets the rest."""


def refit(store: Store, config: Config, pairs: Array, same: Array, progress: Progress) -> Refit:
    examples = _examples(store, config, pairs, same, progress)
    inputs, same, odds = examples.inputs, examples.same, examples.inputs[:, 0]
    if min(same.sum(), (~same).sum()) < _LEAST_OF_EACH:
        return Refit(
            None,
            f"A refit needs {_LEAST_OF_EACH} matches and {_LEAST_OF_EACH} others among the scored pairs, and there "
            f"are {same.sum()} and {(~same).sum()}. Answer more questions with `entityres review`.",
        )
    fold, held_back = np.random.default_rng(0).permutation(len(same)) % _FOLDS, odds.copy()
    for own in (fold == number for number in range(_FOLDS)):
        held_back[own] += inputs[own] @ _fit(inputs[~own], same[~own], examples.anchors)
    loss, new_loss = (np.logaddexp(0, np.where(same, -each, each)).mean() for each in (odds, held_back))
    right, new_right = (((each > 0) == same).mean() for each in (odds, held_back))
    is_better = new_loss < (1 - _LEAST_GAIN) * loss and new_right >= right
    report = (
        f"On {len(same):,} labels, each held back in turn, the shipped scorer has {right:.1%} right (log loss "
        f"{loss:.3f}) and the refitted one {new_right:.1%} ({new_loss:.3f}). "
    )
    if not is_better:
        return Refit(None, report + "The shipped one is used.")
    weights = _fit(inputs, same, examples.anchors).round(4).tolist()
    return Refit(dict(zip(examples.names, weights, strict=True)), report + "The refitted one is kept in the store.")


def _examples(store: Store, config: Config, pairs: Array, same: Array, progress: Progress) -> _Examples:
    profile = make_profile(config)
    whole = whole_store(store, profile, config, progress).listings
    listings = np.zeros(store.last_number() + 1, np.int32)
    listings[whole.members.numbers] = whole.members.listings
    wanted, first = np.unique(pair_codes(*(listings[side] for side in unpack(pairs))), return_index=True)
    batches: list[Features] = []

    def watch(left: Array, right: Array, log_odds: Array, features: Features) -> Array:
        codes = pair_codes(left, right)
        place, found = locate(wanted, codes)
        is_drawn = (left.astype(np.int64) * 7919 + right) % (len(candidates) // _MOST_ANCHORS + 1) == 0
        columns = {"place": np.where(found, place, -1), "odds": log_odds, "bias": np.ones_like(log_odds)} | features
        batches.append({name: values[found | is_drawn] for name, values in (columns | {"pair": codes}).items()})
        return log_odds

    candidates = find_candidates(whole.texts, profile.blockers).pairs
    scores = profile.scorer(whole, None).assess(candidates, progress).scores(watch)
    table = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    places, codes = table.pop("place"), table.pop("pair")
    decided_by_score = distinct(pair_codes(scores.left, scores.right)[(scores.values > 0) & ~scores.held])
    order = np.argsort(codes)
    order = order[locate(decided_by_score, codes[order])[1]]
    inputs, places = np.column_stack(list(table.values())).astype(float)[order], places[order]
    anchors = inputs[(places < 0) & (np.abs(inputs[:, 0]) < 6)]
    return _Examples(list(table), inputs[places >= 0], same[first][places[places >= 0]], anchors)


def _fit(labelled: Array, same: Array, anchors: Array) -> Array:
    """Logistic regression on top of the shipped odds, by Newton's method."""
    inputs, targets = np.vstack([labelled, anchors]), np.append(same, probability(anchors[:, 0]))
    counts = np.append(np.ones(len(same)), np.full(len(anchors), min(_ANCHOR_WEIGHT / max(len(anchors), 1), 1)))
    weights, restraint = np.zeros(inputs.shape[1]), _RESTRAINT * np.eye(inputs.shape[1])
    for step in range(15):
        chance = probability(inputs[:, 0] + inputs @ weights)
        curve = (inputs.T * counts * np.maximum(chance * (1 - chance), 0.25 if step < 3 else 0.02)) @ inputs
        slope = inputs.T @ (counts * (chance - targets)) + restraint @ weights
        weights -= np.linalg.solve(curve + restraint, slope)
    return weights
