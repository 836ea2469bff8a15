"""Boosted trees are fitted with LightGBM to the inputs of a network, and err on other shops than it does."""

from collections.abc import Sequence
from typing import Any

import lightgbm
import numpy as np

from scrapy_entityres.products.scoring.network import Inputs, Network
from scrapy_entityres.products.scoring.trees import TYPES, Trees
from training import SEED
from training.networks import Examples

_TREES = 130
_LEAVES = 16
_PARAMETERS = {"objective": "cross_entropy", "learning_rate": 0.14, "num_leaves": _LEAVES, "min_data_in_leaf": 200,
               "feature_fraction": 0.3, "max_bin": 31, "deterministic": True, "num_threads": 1,
               "force_col_wise": True, "seed": SEED, "verbose": -1}  # fmt: skip


def with_trees(network: Network, examples: Sequence[Examples]) -> Network:
    rng, mean = np.random.default_rng(SEED), np.concatenate([each.weights for each in examples]).mean()
    inputs, same, weights = [], [], []
    for each in examples:
        # Light examples are drawn seldom and then count for more, which makes the fit faster.
        chance = np.minimum(0.7 * each.weights / mean, 1)
        kept = rng.random(len(chance)) < chance
        pairs, words = (
            dict(zip(names, table.T, strict=True)) for names, table in zip(each.names, each[1:3], strict=True)
        )
        inputs.append(network.read(Inputs(pairs, words, np.append([0], np.cumsum(each.word_counts))))[kept])
        same.append(each.same[kept])
        weights.append((each.weights / chance / mean)[kept])
    table = np.concatenate(inputs)
    lows, highs = np.percentile(table[::10], (0.05, 99.95), axis=0).round(3)
    # The odd half step keeps the features that are whole steps off the edges of the bytes.
    steps = (np.maximum(highs - lows, 1) / 253.7).round(6)
    trees = Trees((lows - steps / 2).round(4).astype(np.float32), steps.astype(np.float32), *[np.zeros(0)] * 4)
    data = lightgbm.Dataset(
        trees.in_bytes(table).T.astype(np.float32), np.concatenate(same), weight=np.concatenate(weights)
    )
    dumped = lightgbm.train(_PARAMETERS, data, _TREES).dump_model()["tree_info"]
    columns = zip(*(_flattened(tree["tree_structure"]) for tree in dumped), strict=True)
    return network._replace(trees=Trees(*map(np.array, (*trees[:2], *columns), TYPES)))


def _flattened(root: dict[str, Any]) -> tuple[Sequence[float], ...]:
    """Give a tree's features, thresholds, left leaves and values, padded to the full size."""
    nodes, values = [], []

    def visit(node: dict[str, Any]) -> None:
        if "leaf_value" in node:
            values.append(round(node["leaf_value"], 4))
            return
        first = len(values)
        visit(node["left_child"])
        nodes.append((node["split_feature"], int(node["threshold"]), 2 ** len(values) - 2**first))
        visit(node["right_child"])

    visit(root)
    padding = _LEAVES - len(values)
    return (*zip(*nodes, *[(0, 0, 0)] * padding, strict=True), values + [0] * padding)
