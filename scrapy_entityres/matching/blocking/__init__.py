"""Blocking chooses the pairs of listings that are worth scoring."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.errors import SettingError
from scrapy_entityres.matching.blocking.blocker import Blocker, Candidates, Texts
from scrapy_entityres.matching.blocking.keyed import MinHashBands, NumericId, Prefix, SortedPrefix
from scrapy_entityres.matching.blocking.rare_keys import RareKeys
from scrapy_entityres.matching.blocking.trigrams import Trigrams
from scrapy_entityres.runtime.arrays import distinct
from scrapy_entityres.runtime.disk import on_disk
from scrapy_entityres.runtime.memory import stage
from scrapy_entityres.runtime.postgres import is_postgres

__all__ = ["Blocker", "Candidates", "Texts", "find_candidates", "make_blocker"]


def make_blocker(spec: str, config: Config) -> Blocker:
    """The blocker for one entry of `ENTITYRES_BLOCKING`, which the settings have checked."""
    name, _, argument = spec.partition(":")
    if name == "pg_trgm":
        address = config.database or config.store or ""
        if not is_postgres(address):
            raise SettingError("ENTITYRES_BLOCKING: pg_trgm needs a PostgreSQL store, or input from PostgreSQL.")
        return Trigrams(float(argument or 0.3), address)
    if name == "minhash":
        return MinHashBands(float(argument or 0.5))
    if name == "rare_keys":
        return RareKeys(int(argument or 30), with_grams=True)
    return {"prefix": Prefix, "sorted_prefix": SortedPrefix, "numeric_id": NumericId}[name](int(argument or 4))


@stage
def find_candidates(texts: Texts, blockers: Sequence[Blocker], executor: Executor | None = None) -> Candidates:
    found = [blocker.candidates(texts, executor) for blocker in blockers]
    pairs = np.concatenate([np.zeros(0, np.int64), *(each.pairs for each in found)])
    return Candidates(on_disk(distinct(pairs)), sum(each.blocks for each in found))
