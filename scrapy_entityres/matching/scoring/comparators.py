"""A comparator gives the similarity of texts from 0 to 1. It takes two lists, and compares them pair by pair."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import DamerauLevenshtein, JaroWinkler, Levenshtein
from rapidfuzz.process import cpdist

from scrapy_entityres.runtime.arrays import Array, Ragged
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.amounts import AMOUNT, read_amount
from scrapy_entityres.text.fingerprints.vectors import cosines, tfidf
from scrapy_entityres.text.normalize import grams, words_of

Comparator = Callable[[Sequence[str], Sequence[str]], Array]

_NUMBER = re.compile(f"(-?)({AMOUNT})")


def comparator(choice: str | Callable[[Any, Any], float], corpus: Sequence[str] = ()) -> Comparator:
    """`corpus` tells TF-IDF how rare each word is."""
    if callable(choice):
        return partial(_each, choice)
    if choice == "tfidf":
        return partial(_tfidf, list(corpus))
    return _BY_NAME[choice]


def _rapid(scorer: Any, scale: float, one: Sequence[str], other: Sequence[str]) -> Array:
    if not len(one):
        return np.zeros(0, np.float32)
    values: Array = cpdist(one, other, scorer=scorer, dtype=np.float32, workers=-1 if len(one) > 5000 else 1)
    return values / np.float32(scale)


def _each(function: Callable[[Any, Any], float], one: Sequence[Any], other: Sequence[Any]) -> Array:
    values: Array = np.clip(np.nan_to_num(np.fromiter(map(function, one, other), np.float32, len(one))), 0, 1)
    return values


def _overlap(parts: Callable[[str], Iterable[str]], one: Sequence[str], other: Sequence[str]) -> Array:
    known = Memo[str, set[str]](lambda text: set(parts(text)), 100_000)
    return _each(lambda a, b: len(known[a] & known[b]) / (len(known[a] | known[b]) or 1), one, other)


def _sounds(text: str) -> set[str]:
    from jellyfish import soundex

    return {soundex(word) if word.isascii() and word.isalpha() else word for word in text.split()}


def _numeric(one: str, other: str) -> float:
    a, b = map(_number, (one, other))
    if a is None or b is None or a == b:
        return float(one == other or a == b is not None)
    return 1 - abs(a - b) / max(abs(a), abs(b))


def _number(text: str) -> float | None:
    found = _NUMBER.search(text[:100])
    amount = read_amount(found[2], 2, None) if found else None
    return None if amount is None or found is None else float(amount) * (-1 if found[1] else 1)


def _tfidf(corpus: list[str], one: Sequence[str], other: Sequence[str]) -> Array:
    texts = list(dict.fromkeys([*corpus, *one, *other]))
    number = {text: place for place, text in enumerate(texts)}
    sides = (np.fromiter(map(number.__getitem__, side), np.int32, len(side)) for side in (one, other))
    rows, words = Ragged.of(list(map(words_of, texts)))
    return cosines(tfidf(rows, len(words)), *sides)


_BY_NAME: dict[str, Comparator] = {
    "levenshtein": partial(_rapid, Levenshtein.normalized_similarity, 1),
    "damerau_levenshtein": partial(_rapid, DamerauLevenshtein.normalized_similarity, 1),
    "jaro_winkler": partial(_rapid, JaroWinkler.normalized_similarity, 1),
    "ratio": partial(_rapid, fuzz.ratio, 100),
    "partial_ratio": partial(_rapid, fuzz.partial_ratio, 100),
    "token_sort_ratio": partial(_rapid, fuzz.token_sort_ratio, 100),
    "token_set_ratio": partial(_rapid, fuzz.token_set_ratio, 100),
    "jaccard_2": partial(_overlap, partial(grams, size=2)),
    "jaccard_3": partial(_overlap, partial(grams, size=3)),
    "soundex": partial(_overlap, _sounds),
    "exact": partial(_each, str.__eq__),
    "numeric": partial(_each, _numeric),
}
