"""These blockers pair all the listings that share a key."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scrapy_entityres.matching.blocking.blocker import Candidates, Texts
from scrapy_entityres.runtime.arrays import Ragged, distinct, pair_codes, rank_in_group, spans
from scrapy_entityres.text.fingerprints.minhash import band_shape, minhash_bands
from scrapy_entityres.text.fingerprints.shingles import characters, shingles

# A block larger than this is sorted by title, and each listing meets only its neighbours in that order.
_WHOLE_BLOCK = 500
_WINDOW = 50


class _Keyed(ABC):
    """Such a blocker gives each title some keys."""

    kind: ClassVar[str]
    """It starts each stored key, and so is part of the store's format."""

    @abstractmethod
    def keys(self, titles: Sequence[str]) -> list[list[str]]: ...

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        rows, keys = Ragged.of(self.keys(texts.keys))
        return rows, [f"{self.kind} {key}" for key in keys]

    def candidates(self, texts: Texts, executor: Executor | None = None) -> Candidates:
        filed, blocks = Ragged.of(self.keys(texts.keys))
        order = np.argsort(filed.values, kind="stable")  # Listings are in the order of their titles.
        block, listing = filed.values[order], filed.owners[order]
        earlier = rank_in_group(block)
        earlier = np.where(np.bincount(block)[block] > _WHOLE_BLOCK, np.minimum(earlier, _WINDOW), earlier)
        one, other = spans(np.arange(len(block)) - earlier, earlier)
        return Candidates(distinct(pair_codes(listing[one], listing[other])), len(blocks))


@dataclass(frozen=True)
class Prefix(_Keyed):
    """The key is the start of the title."""

    kind = "prefix"
    length: int

    def keys(self, titles: Sequence[str]) -> list[list[str]]:
        return [[title[: self.length]] if title else [] for title in titles]


@dataclass(frozen=True)
class SortedPrefix(Prefix):
    """The key is the start of the title once its words are sorted."""

    kind = "sorted_prefix"

    def keys(self, titles: Sequence[str]) -> list[list[str]]:
        return super().keys([" ".join(sorted(title.split())) for title in titles])


@dataclass(frozen=True)
class NumericId(_Keyed):
    """Each long number in the title is a key."""

    kind = "numeric_id"
    digits: int

    def keys(self, titles: Sequence[str]) -> list[list[str]]:
        number = re.compile(rf"\d{{{self.digits},}}")
        return [sorted(set(number.findall(title))) for title in titles]


@dataclass(frozen=True)
class MinHashBands(_Keyed):
    """Each band of the title's MinHash is a key."""

    kind = "minhash"
    similarity: float

    def keys(self, titles: Sequence[str]) -> list[list[str]]:
        keys = minhash_bands(shingles(characters(titles), 3), *band_shape(self.similarity)).tolist()
        return [
            [f"{band}:{key}" for band, key in enumerate(row) if title] for title, row in zip(titles, keys, strict=True)
        ]
