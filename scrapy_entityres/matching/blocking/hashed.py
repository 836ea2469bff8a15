"""These blockers go by fingerprints. Each is an index, so none looks at all pairs."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from scrapy_entityres.matching.blocking.blocker import Candidates, Texts
from scrapy_entityres.runtime.arrays import Array, Ragged, distinct, pair_codes, run_starts
from scrapy_entityres.text.fingerprints.shingles import hamming


@dataclass(frozen=True)
class Buckets:
    """Pairs the listings that agree in a column of keys. In a large bucket, each meets only a few neighbours."""

    name: str
    columns: Callable[[Texts], Array]
    window: int
    accept: Callable[[Texts, Array, Array], Array] | None = None
    """A cheap test that thins the pairs out."""

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        keys = self.columns(texts)
        names = [f"{self.name} {column} {key}" for row in keys.tolist() for column, key in enumerate(row)]
        return Ragged.sized(np.full(len(keys), keys.shape[1]), np.arange(keys.size)), names

    def candidates(self, texts: Texts, executor: Executor | None = None) -> Candidates:
        found, count = np.zeros(0, np.int64), 0
        usable = np.flatnonzero(np.fromiter(map(bool, texts.keys), bool, len(texts.keys)))
        for column in self.columns(texts)[usable].T:
            order = np.argsort(column, kind="stable")
            keys, listings, pairs = column[order], usable[order], [found]
            count += int(run_starts(keys).sum())
            places = np.arange(len(keys))
            for step in range(1, self.window + 1):
                places = places[places >= step]
                places = places[keys[places] == keys[places - step]]
                left, right = listings[places - step], listings[places]
                pairs.append(pair_codes(left, right)[self.accept(texts, left, right) if self.accept else ...])
            found = distinct(np.concatenate(pairs))
        return Candidates(found, count)


def within(bits: int, column: int = 0) -> Callable[[Texts, Array, Array], Array]:
    """Accepts the pairs whose fingerprints differ in no more bits than that."""
    return lambda texts, left, right: hamming(texts.prints[left, column], texts.prints[right, column]) <= bits
