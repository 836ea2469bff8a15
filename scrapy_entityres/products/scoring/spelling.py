"""These features compare two titles below the level of words: by their character 3-grams and by their numbers."""

import base64
import re
import zlib
from typing import Any

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.products.scoring.words import Words, rarity
from scrapy_entityres.runtime.arrays import Array, Ragged
from scrapy_entityres.text.fingerprints.spellings import (
    gram_frequencies,
    gram_matrix,
    gram_rows,
    incidence,
)

_NUMBERS = re.compile(r"[1-9]\d*(?:\.\d+)?").findall
_LEVELS = 63


class SpellingEvidence:
    """It holds each listing's 3-grams and numbers."""

    def __init__(self, words: Words, rarities: Array) -> None:
        vocabulary = words.spellings.tolist()
        self._grams = gram_matrix(words.rows, vocabulary)
        weights = rarities / np.float32(_LEVELS)
        self._weights = np.column_stack([weights, weights**2])
        self._totals = self._grams @ self._weights + np.float32(1e-6)
        by_word, numbers = Ragged.of([() if word.isalpha() else _NUMBERS(_amount(word)) for word in vocabulary])
        self._numbers: Any = incidence(words.rows, len(vocabulary)) @ incidence(by_word, len(numbers))
        self._numbers.data[:] = 1
        self._numbers.sort_indices()
        self._digits = np.array([(1, min(len(number), 6) ** 2 / 9) for number in numbers], np.float32).reshape(-1, 2)
        self._number_totals = self._numbers @ self._digits

    def features(self, left: Array, right: Array) -> Features:
        shared, numbers = (
            matrix[left].multiply(matrix[right]) @ weights
            for matrix, weights in ((self._grams, self._weights), (self._numbers, self._digits))
        )
        own = [np.log1p(np.maximum(self._number_totals[side] - numbers, 0)) for side in (left, right)]
        features = {
            "gram_cosine": shared[:, 1] / np.sqrt(self._totals[left, 1] * self._totals[right, 1]),
            "shared_grams": np.log1p(shared[:, 0]) / 2,
            "shared_numbers": np.log1p(numbers[:, 0]),
            "shared_digits": np.log1p(numbers[:, 1]),
        }
        for name, side in (("short", left), ("long", right)):
            features[f"{name}_grams_found"] = shared[:, 0] / self._totals[side, 0]
            features[f"{name}_own_grams"] = np.log1p(np.maximum(self._totals[side, 0] - shared[:, 0], 0)) / 2
        for name, values in (("short", own[0]), ("long", own[1]), ("both", np.minimum(*own))):
            features[f"{name}_own_numbers"], features[f"{name}_own_digits"] = values.T
        return features


def gram_rarities(words: Words) -> Array:
    """Give each 3-gram's rarity, as a small whole number."""
    frequency = sum(map(gram_frequencies, gram_rows(words.rows, words.spellings.tolist())))
    levels: Array = np.round(rarity(np.maximum(frequency, 1), len(words.rows)) * _LEVELS).astype(np.uint8)
    return levels


def rarities_to_text(rarities: Array) -> str:
    return base64.b64encode(zlib.compress(rarities.tobytes(), 1)).decode()


def rarities_from_text(text: str) -> Array:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)


def _amount(word: str) -> str:
    amount, mark, _ = word.partition("~")
    return f"{float(amount):g}" if mark and "e" in amount else amount
