"""The pair network is fitted first, and then each context network on what the one before it makes of the runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scrapy_entityres.matching.scoring.odds import probability
from scrapy_entityres.products.scoring.context import Context
from scrapy_entityres.products.scoring.network import Inputs, Model, Network
from scrapy_entityres.products.scoring.pairs import HOPELESS
from scrapy_entityres.runtime.arrays import Array
from training import SEED
from training.boosting import with_trees
from training.networks import Examples, Recipe, examples_of, train
from training.runs import TrainingRun
from training.sets import GROUPS, INVENTED

_PAIR = Recipe(steps=4000, noise=0.3, is_monotone=True)
_CONTEXT = Recipe(steps=5000, noise=0.18, is_monotone=False)
_MOST_EXAMPLES_A_RUN = 12_000
# A run with fewer matches than this weighs as if it had this many.
_LEAST_MATCHES = 15
# On a new shop the pair network's log odds may all be off by about this much, and the context must allow for that.
_SHIFT = 0.5
# Labels that come from barcodes count one product under two barcodes as two, so they understate how often pairs match.
# The sets that were left out do best with about this weight.
_MATCH_WEIGHT = 2.3
# A model is too sure of itself on shops that it has never seen. This is the slope of a logistic regression of the
# labels on the log odds of the sets that were left out.
_SHARPNESS = 0.8


def fit(runs: Sequence[TrainingRun], effort: float = 1) -> Model:
    """Fit a model to the runs, with a share `effort` of the usual steps.

    The context network must learn how far to trust a pair network on shops that it has never seen. So each group's
    runs are scored for it by a pair network that was fitted without that group.
    """
    pair_recipe, context_recipe = (each._replace(steps=int(each.steps * effort)) for each in (_PAIR, _CONTEXT))
    examples = [_pair_examples(run) for run in runs]
    rng = np.random.default_rng(SEED)
    scored = []
    for group, invented in zip(GROUPS, INVENTED, strict=True):
        families = (*group, invented)
        if not any(run.family in families for run in runs):
            continue
        network = train(
            [own for own, run in zip(examples, runs, strict=True) if run.family not in families], pair_recipe
        )
        scored += [scored_by(run, network, rng.normal(0, _SHIFT)) for run in runs if run.family in families]
    pair = train(examples, pair_recipe)
    odds = [run.pairs.log_odds for run in scored]
    contexts = [run.scorer.context(run.pairs, run.pairs.log_odds) for run in scored]
    first = train(list(map(_context_examples, scored, contexts, odds)), context_recipe)
    examples = []
    for run, context in zip(scored, contexts, strict=True):
        own = context.log_odds(first) + rng.normal(0, _SHIFT)
        kept = np.flatnonzero(own > HOPELESS)
        rest = _selected(run, kept)
        found = _context_examples(rest, run.scorer.context(rest.pairs, own[kept]), own[kept])
        examples.append(found._replace(weights=found.weights * (1 + (_MATCH_WEIGHT - 1) * found.same)))
    return Model(pair, first, _scaled(with_trees(train(examples, context_recipe), examples), _SHARPNESS))


def _scaled(network: Network, factor: float) -> Network:
    """Give a network whose log odds are this multiple of another's."""
    weights, biases = (part * np.float32(factor) for part in network.layers[-1])
    trees = network.trees and network.trees._replace(values=network.trees.values * np.float32(factor))
    return network._replace(layers=(*network.layers[:-1], (weights, biases)), trees=trees)


def _context_examples(run: TrainingRun, context: Context, odds: Array) -> Examples:
    rows, weights = _sample(run, probability(odds))
    return examples_of(context.inputs(rows), run.same[rows], weights)


def _pair_examples(run: TrainingRun) -> Examples:
    rows, weights = _sample(run, run.pairs.column("gram_cosine") ** 3)
    return examples_of(Inputs(run.pairs.select(rows).features()), run.same[rows], weights)


def scored_by(run: TrainingRun, network: Network, shift: float) -> TrainingRun:
    """Give the run without the pairs that a pair network finds hopeless."""
    odds = network.log_odds(Inputs(run.pairs.features())) + np.float32(shift)
    return _selected(run.with_odds(odds), np.flatnonzero(odds > HOPELESS))


def _selected(run: TrainingRun, rows: Array) -> TrainingRun:
    return replace(run, pairs=run.pairs.select(rows), same=run.same[rows], trust=run.trust[rows])


def _sample(run: TrainingRun, difficulty: Array) -> tuple[Array, Array]:
    """Draw some of a run's pairs, the matches and the difficult ones most often, with weights that make up for that."""
    chance = np.clip(run.same + 3 * difficulty, 0.1, 1)
    chance *= min(_MOST_EXAMPLES_A_RUN / (chance.sum() + 1), 1)
    rows = np.flatnonzero(np.random.default_rng(SEED).random(len(chance)) < chance)
    matches = max(run.same.sum(), len(run.catalogue) / 20, _LEAST_MATCHES)
    return rows, (run.trust / chance)[rows] * run.weight / matches
