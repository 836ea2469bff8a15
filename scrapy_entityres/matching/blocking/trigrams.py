"""This blocker lets PostgreSQL's pg_trgm find the candidates."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field

import numpy as np

from scrapy_entityres.matching.blocking.blocker import Candidates, Texts
from scrapy_entityres.runtime.arrays import Ragged, distinct, pair_codes
from scrapy_entityres.runtime.postgres import connected

_NEIGHBOURS = 30
_LONGEST = 1000
_NEAREST = """
    SELECT a.listing, b.listing FROM entityres_keys a, LATERAL (
        SELECT listing FROM entityres_keys WHERE key %% a.key AND listing != a.listing
        ORDER BY similarity(key, a.key) DESC, listing LIMIT %s
    ) b
"""


@dataclass(frozen=True)
class Trigrams:
    """It pairs each title with its nearest by trigram similarity, in a PostgreSQL database."""

    similarity: float
    address: str = field(repr=False)

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        return texts.words, texts.vocabulary

    def candidates(self, texts: Texts, executor: Executor | None = None) -> Candidates:
        with connected(self.address) as connection, connection.transaction():
            connection.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            connection.execute("CREATE TEMPORARY TABLE entityres_keys (listing INTEGER, key TEXT) ON COMMIT DROP")
            with connection.cursor().copy("COPY entityres_keys FROM STDIN") as copy:
                for listing, key in enumerate(texts.keys):
                    copy.write_row((listing, "".join(_in_ascii(key[:_LONGEST]))))
            connection.execute("CREATE INDEX ON entityres_keys USING gin (key gin_trgm_ops)")
            connection.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
            connection.execute("SELECT set_config('pg_trgm.similarity_threshold', %s, true)", [str(self.similarity)])
            pairs = np.array(connection.execute(_NEAREST, [_NEIGHBOURS]).fetchall(), np.int32).reshape(-1, 2)
        return Candidates(distinct(pair_codes(*pairs.T)), 1)


def _in_ascii(key: str) -> Iterator[str]:
    """In a database with the C locale, pg_trgm sees no letters outside ASCII."""
    for character in key:
        yield character if " " <= character <= "~" else np.base_repr(ord(character) % 36**3, 36).lower()
