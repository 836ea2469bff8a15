"""These features compare two titles below the level of words: by their character 3-grams and by their numbers."""

import re
from typing import Any

import numpy as np

from scrapy_entityres.products.scoring.features.group import AGAINST, FOR, SIDES, FeatureGroup
from scrapy_entityres.products.scoring.gram_rarities import RAREST
from scrapy_entityres.products.scoring.words import Words
from scrapy_entityres.runtime.arrays import Array, Ragged
from scrapy_entityres.text.fingerprints.spellings import gram_matrix, incidence

_NUMBERS = re.compile(r"[1-9]\d*(?:\.\d+)?").findall


class _WeightedSets:
    """Each listing has a set of things, and each thing has two weights."""

    def __init__(self, matrix: Any, weights: Array) -> None:
        self._matrix = matrix
        self._weights = weights
        self.totals = matrix @ weights + np.float32(1e-6)

    def shared(self, left: Array, right: Array) -> Array:
        """Give the two sums of the weights of what both listings have."""
        sums: Array = self._matrix[left].multiply(self._matrix[right]) @ self._weights
        return sums


class Spellings:
    """It holds each listing's 3-grams and numbers.

    A 3-gram's weights are its rarity and the square of that. A number's are 1, and one that grows with its digits.
    """

    def __init__(self, words: Words, gram_rarities: Array) -> None:
        vocabulary = words.spellings.tolist()
        rarities = gram_rarities / np.float32(RAREST)
        self.grams = _WeightedSets(gram_matrix(words.rows, vocabulary), np.column_stack([rarities, rarities**2]))
        by_word, numbers = Ragged.of([() if word.isalpha() else _NUMBERS(_amount(word)) for word in vocabulary])
        matrix = incidence(words.rows, len(vocabulary)) @ incidence(by_word, len(numbers))
        matrix.data[:] = 1
        matrix.sort_indices()
        weights = np.array([(1, min(len(number), 6) ** 2 / 9) for number in numbers], np.float32)
        self.numbers = _WeightedSets(matrix, weights.reshape(-1, 2))


class SpellingComparison:
    """It compares the 3-grams and the numbers of a batch of pairs."""

    def __init__(self, spellings: Spellings, listings: tuple[Array, Array]) -> None:
        self.shared_grams = spellings.grams.shared(*listings)
        self.gram_totals = [spellings.grams.totals[side] for side in listings]
        self.shared_numbers = spellings.numbers.shared(*listings)
        self.own_numbers = [np.maximum(spellings.numbers.totals[side] - self.shared_numbers, 0) for side in listings]


GROUP = FeatureGroup[SpellingComparison]("The titles' 3-grams and numbers")


@GROUP.feature(FOR)
def gram_cosine(pairs: SpellingComparison) -> Array:
    """The likeness of the two titles by their runs of three characters."""
    ours, theirs = pairs.gram_totals
    return pairs.shared_grams[:, 1] / np.sqrt(ours[:, 1] * theirs[:, 1])


@GROUP.feature(FOR)
def shared_grams(pairs: SpellingComparison) -> Array:
    """The weight of the runs of three characters that both titles have."""
    return np.log1p(pairs.shared_grams[:, 0]) / 2


@GROUP.feature(AGAINST, side=SIDES)
def own_grams(pairs: SpellingComparison, side: int) -> Array:
    """The weight of the runs of three characters that only {side} has."""
    return np.log1p(np.maximum(pairs.gram_totals[side][:, 0] - pairs.shared_grams[:, 0], 0)) / 2


@GROUP.feature(FOR)
def shared_digits(pairs: SpellingComparison) -> Array:
    """The length of the numbers that both titles have, also inside codes and quantities."""
    return np.log1p(pairs.shared_numbers[:, 1])


@GROUP.feature(AGAINST, side=SIDES)
def own_digits(pairs: SpellingComparison, side: int) -> Array:
    """The length of the numbers that only {side} has."""
    return np.log1p(pairs.own_numbers[side][:, 1])


@GROUP.feature(AGAINST)
def swapped_digits(pairs: SpellingComparison) -> Array:
    """The length of the numbers that each title has and the other lacks."""
    return np.minimum(own_digits(pairs, 0), own_digits(pairs, 1))


@GROUP.feature(AGAINST)
def swapped_numbers(pairs: SpellingComparison) -> Array:
    """The count of the numbers that each title has and the other lacks."""
    ours, theirs = pairs.own_numbers
    return np.log1p(np.minimum(ours[:, 0], theirs[:, 0]))


def _amount(word: str) -> str:
    amount, mark, _ = word.partition("~")
    return f"{float(amount):g}" if mark and "e" in amount else amount
