"""The fitted models are small feed-forward networks, which are evaluated with numpy."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.products.scoring.trees import TYPES, Trees
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.lazy import sparse

WEIGHTS = Path(__file__).with_name("weights.json")

Layers = tuple[tuple[Array, Array], ...]


class Inputs(NamedTuple):
    """This is what a network reads about a batch of pairs."""

    pairs: Features
    words: Features = {}  # noqa: RUF012
    """These describe each word that only one side of a pair has."""
    starts: Array = np.zeros(1, np.int64)
    """Where the words of each side start: those of the first pair's left side, then its right side, and so on."""


class Network(NamedTuple):
    """A network gives the log odds that a pair is one product.

    If it has word layers, those turn each unshared word into a few numbers. Their sums for each side, and the lesser
    of the two sums, are further inputs beside the pair's features.
    """

    features: tuple[str, ...]
    usual: Array
    """The mean of each feature in the fit."""
    layers: Layers
    word_features: tuple[str, ...] = ()
    word_layers: Layers = ()
    trees: Trees | None = None
    """If there are any, they read the same inputs as the layers, and the result is the mean of the two."""

    def log_odds(self, inputs: Inputs) -> Array:
        return self.log_odds_of(self.read(inputs))

    def log_odds_of(self, values: Array) -> Array:
        odds = _forward(self.layers, values)[:, 0]
        # Rounding hides the last bits, which depend on how a matrix product is split into blocks.
        return np.round((odds + self.trees.log_odds(values)) / 2 if self.trees else odds, 3)

    def read(self, inputs: Inputs) -> Array:
        """Give a row of numbers for each pair."""
        columns = [inputs.pairs[name] for name in self.features]
        if self.word_layers:
            words = np.array([inputs.words[name] for name in self.word_features], np.float32).T
            outputs, count = np.maximum(_forward(self.word_layers, words), 0), len(words)
            sides = sparse.csr_matrix(
                (np.ones(count, np.float32), np.arange(count), inputs.starts), (2 * len(columns[0]), count)
            )
            sums = np.log1p(sides @ outputs).T
            columns += [*sums[:, ::2], *sums[:, 1::2], *np.minimum(sums[:, ::2], sums[:, 1::2])]
        return np.array(columns, np.float32).T


class Model(NamedTuple):
    """The pair network judges two listings alone. The other two each revise the odds of the one before, in context."""

    pair: Network
    context: Network
    final: Network


def read_model(path: Path) -> Model:
    saved = json.loads(path.read_text(encoding="utf-8"))
    return Model(*(_network(saved[name]) for name in Model._fields))


@cache
def shipped_model() -> Model:
    return read_model(WEIGHTS)


def _network(saved: Mapping[str, Any]) -> Network:
    def layers(name: str) -> Layers:
        return tuple((np.array(weights, np.float32), np.array(biases, np.float32)) for weights, biases in saved[name])

    trees = saved["trees"] and Trees(*map(np.array, saved["trees"], TYPES))
    return Network(
        tuple(saved["features"]),
        np.array(saved["usual"], np.float32),
        layers("layers"),
        tuple(saved["word_features"]),
        layers("word_layers"),
        trees,
    )


def _forward(layers: Layers, values: Array) -> Array:
    """Every layer but the last is followed by a rectifier."""
    for depth, (weights, biases) in enumerate(layers):
        values = (np.maximum(values, 0, out=values) if depth else values) @ weights
        values += biases
    return values
