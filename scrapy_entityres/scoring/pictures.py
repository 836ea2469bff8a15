"""Whether two pictures are one, by their hashes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from scrapy_entityres.arrays import Array
from scrapy_entityres.fingerprints.pictures import Picture
from scrapy_entityres.fingerprints.shingles import hamming
from scrapy_entityres.scoring.network import Features

HASHES = ("aHash", "dHash", "pHash")
NEAR = 4
# One near hash can be chance, above all aHash for goods on a white ground. So the others must not be far.
_MOST_IN_ALL = 30
_MOST_TINT = 0.12
_LEAST_TITLES = 3


def picture_table(fingerprints: Sequence[str]) -> Array:
    """A row for each `Picture`, and zeros where there is none."""
    none = (0,) * len(Picture._fields)
    return np.array([Picture.parse(each) if each else none for each in fingerprints], np.uint64).reshape(-1, len(none))


def placeholders(shown: Iterable[tuple[str, str, str]]) -> set[str]:
    """Given fingerprints with their titles and sources, the files that one source shows for several things."""
    titles: dict[tuple[str, str], set[str]] = defaultdict(set)
    everywhere: dict[str, set[frozenset[str]]] = defaultdict(set)
    for picture, title, source in shown:
        if picture and title:
            titles[picture, source].add(title)
            words, unrelated = frozenset(title.split()), everywhere[picture]
            if len(unrelated) < _LEAST_TITLES and all(map(words.isdisjoint, unrelated)):
                unrelated.add(words)
    in_one = {picture for (picture, _), each in titles.items() if len(each) >= _LEAST_TITLES}
    return in_one | {picture for picture, each in everywhere.items() if len(each) >= _LEAST_TITLES}


def picture_evidence(table: Array, left: Array, right: Array) -> tuple[Array, Features]:
    one, other = table[left], table[right]
    distances = hamming(one[:, :3], other[:, :3])
    shares = [(side[:, 3, None] >> np.array([16, 8, 0], np.uint64) & np.uint64(255)) + 20.0 for side in (one, other)]
    tint = np.abs(np.subtract(*(each / each.sum(axis=1, keepdims=True) for each in shares))).sum(axis=1)
    odds = np.minimum((NEAR + 0.5 - distances.min(axis=1)) * 1.5, (_MOST_IN_ALL + 0.5 - distances.sum(axis=1)) / 3)
    odds = np.minimum(odds, (_MOST_TINT - tint) * 60)
    has_both = (one[:, 4] != 0) & (other[:, 4] != 0)
    return np.where(has_both, odds, -20), dict(zip(HASHES, distances.T / 10, strict=True)) | {"tint": tint}
