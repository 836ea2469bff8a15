"""This module says what every blocker takes and gives."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple, Protocol

import numpy as np

from scrapy_entityres.runtime.arrays import Array, Ragged


class Texts(NamedTuple):
    """For each listing, its normalised title and its words, as numbers into `vocabulary`."""

    keys: Sequence[str]
    words: Ragged
    vocabulary: Sequence[str]
    prints: Array = np.zeros((0, 0), np.uint64)
    """A row of fingerprints for each listing, if its profile's blockers go by those."""
    tokens: Ragged = Ragged.of([])[0]
    """Each listing's words in their order and with their repeats, if its profile needs those."""


class Candidates(NamedTuple):
    """These are the pairs that a blocker found, and the number of blocks that they came from."""

    pairs: Array
    """Sorted `pair_codes` of listings."""
    blocks: int


class Blocker(Protocol):
    """A blocker finds the pairs of listings that may match, without looking at all pairs."""

    def candidates(self, texts: Texts, executor: Executor | None = None) -> Candidates: ...

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        """The keys under which a store indexes each listing, so that later records find it, and their spellings."""
