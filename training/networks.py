"""A network is fitted to weighted examples with JAX and Optax."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from scrapy_entityres.products.scoring.features import CATALOGUE
from scrapy_entityres.products.scoring.network import Inputs, Layers, Network
from scrapy_entityres.runtime.arrays import Array, Ragged
from training import SEED

_BATCH = 512
_WORDS_A_BATCH = 5120
_HIDDEN = (64, 32)
_WORD_HIDDEN = (24, 10)
_RATE = 4e-3
_DECAY = 0.2
# Matches are drawn this much more often and count for as much less, which leaves the odds as they are.
_MATCH_BOOST = 2.0


class Recipe(NamedTuple):
    """This says how one network is fitted."""

    steps: int
    noise: float
    """The noise that is added to each feature, in standard deviations."""
    is_monotone: bool


class Examples(NamedTuple):
    """These are pairs to learn from, with a row of numbers for each pair and for each of its unshared words."""

    names: tuple[tuple[str, ...], tuple[str, ...]]
    pairs: Array
    words: Array
    word_counts: Array
    same: Array
    weights: Array


def examples_of(inputs: Inputs, same: Array, weights: Array) -> Examples:
    pairs, words = (np.array(list(each.values()), np.float16).T for each in (inputs.pairs, inputs.words))
    return Examples((tuple(inputs.pairs), tuple(inputs.words)), pairs, words, np.diff(inputs.starts), same, weights)


def train(examples: Sequence[Examples], recipe: Recipe) -> Network:
    names, word_names = examples[0].names
    pairs, words, word_counts, same, weights = map(np.concatenate, zip(*(each[1:] for each in examples), strict=True))
    sides = Ragged.sized(word_counts, words)
    rng = np.random.default_rng(SEED)
    boost = 1 + (_MATCH_BOOST - 1) * same
    chances = (weights * boost).astype(np.float64)
    draws = rng.choice(len(same), (recipe.steps, _BATCH), p=chances / chances.sum())
    sample = pairs[draws[:100].ravel()].astype(np.float32)
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + 0.1

    def layers(*sizes: int) -> list[tuple[Array, Array]]:
        return [(rng.normal(0, rows**-0.5, (rows, columns)).astype(np.float32), np.zeros(columns, np.float32))
                for rows, columns in pairwise(sizes)]  # fmt: skip

    pooled = 3 * _WORD_HIDDEN[-1] if word_names else 0
    parameters = layers(len(names) + pooled, *_HIDDEN, 1), layers(len(word_names), *_WORD_HIDDEN) if word_names else []
    signs = _signs(
        [CATALOGUE[name].direction if recipe.is_monotone else 0 for name in names] + [0] * pooled, recipe.is_monotone
    )
    for (matrix, _), sign in zip(parameters[0], signs, strict=True):
        matrix[sign != 0] = (np.abs(matrix) * sign / 2)[sign != 0]
    optimiser = optax.adamw(optax.warmup_cosine_decay_schedule(0, _RATE, 100, recipe.steps), weight_decay=_DECAY)
    noise = jnp.asarray(rng.normal(0, recipe.noise, (_BATCH * 16, len(names))).astype(np.float32))

    def loss(parameters: Any, pairs: Any, words: Any, side: Any, same: Any, boost: Any, offset: Any) -> Any:
        values = (pairs.astype(np.float32) - mean) / scale + jax.lax.dynamic_slice_in_dim(noise, offset, _BATCH)
        if word_names:
            outputs = jax.nn.relu(_forward(parameters[1], words.astype(np.float32)))
            sums = jnp.log1p(jax.ops.segment_sum(outputs, side, 2 * _BATCH, indices_are_sorted=True))
            values = jnp.hstack([values, sums[::2], sums[1::2], jnp.minimum(sums[::2], sums[1::2])])
        return (optax.sigmoid_binary_cross_entropy(_forward(parameters[0], values)[:, 0], same) / boost).mean()

    @jax.jit
    def step(parameters: Any, state: Any, *batch: Any) -> Any:
        updates, state = optimiser.update(jax.grad(loss)(parameters, *batch), state, parameters)
        own, by_word = optax.apply_updates(parameters, updates)
        own = [(jnp.where(w * sign < 0, 0, w), b) for (w, b), sign in zip(own, signs, strict=True)]
        return (own, by_word), state

    state = optimiser.init(parameters)
    for rows in draws:
        batch_words = _padded_words(sides, rows) if word_names else (None, None)
        batch = pairs[rows], *batch_words, same[rows], boost[rows], rng.integers(_BATCH * 15)
        parameters, state = step(parameters, state, *batch)

    own, by_word = ([[np.array(part) for part in layer] for layer in each] for each in parameters)
    own[0][1] -= (mean / scale) @ own[0][0][: len(names)]
    own[0][0][: len(names)] /= scale[:, None]
    return Network(names, mean.round(3), _rounded(own), word_names, _rounded(by_word))


def to_json(network: Network) -> dict[str, Any]:
    def lists(layers: Layers) -> list[Any]:
        return [[part.astype(np.float64).round(4).tolist() for part in layer] for layer in layers]

    trees = network.trees and [
        (each.astype(float).round(6) if each.dtype.kind == "f" else each).tolist() for each in network.trees
    ]
    return network._asdict() | {
        "usual": network.usual.astype(np.float64).round(3).tolist(),
        "layers": lists(network.layers),
        "word_layers": lists(network.word_layers),
        "trees": trees,
    }


def _signs(directions: list[int], is_monotone: bool) -> list[Array]:
    """Give the sign that each weight must keep.

    Every other unit rises with the score and the rest fall, so that the network can bend both ways.
    """
    units = [(1 - 2 * (np.arange(size) % 2)) * is_monotone for size in (*_HIDDEN, 1)]
    return [np.outer(before, after) for before, after in pairwise([np.array(directions), *units])]


def _padded_words(sides: Ragged, rows: Array) -> tuple[Array, Array]:
    """Give a batch's words and their sides, at the fixed size that JAX wants. The padding belongs to no side."""
    side, place = (each[:_WORDS_A_BATCH] for each in sides.gather(np.column_stack([2 * rows, 2 * rows + 1]).ravel()))
    padding = (0, _WORDS_A_BATCH - len(side))
    return sides.values.take(np.pad(place, padding), axis=0), np.pad(side, padding, constant_values=2 * _BATCH)


def _forward(layers: Any, values: Any) -> Any:
    for depth, (weights, biases) in enumerate(layers):
        values = (jax.nn.relu(values) if depth else values) @ weights + biases
    return values


def _rounded(layers: list[list[Array]]) -> Layers:
    return tuple((weights.round(4), biases.round(4)) for weights, biases in layers)
