"""The profiles other than `product` read one row from each record. Worker processes or a cluster share that."""

import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any, Protocol

from scrapy_entityres.config import Config
from scrapy_entityres.records.batches import Batches
from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.executors import LocalJob, in_order

Row = tuple[str, str, int, Any]
"""A record's name, source, number and match fields."""


class Reader(Protocol):
    """This is a profile whose class, given its `config`, makes another like it."""

    config: Config

    def match_fields(self, record: Record) -> Any: ...


def read_rows(profile: Reader, records: Iterable[Record], executor: Executor | None) -> Iterator[Row]:
    """If a function of the user's own compares the records, all are read here. A worker might not find it."""
    given, config = Batches.of(records), profile.config
    is_shared = not (config.comparator or any(callable(each.comparator) for each in config.compare.values()))
    pickled = _pickled(profile) if executor and is_shared else None
    jobs = (
        (decode, pickled) if pickled and is_portable else LocalJob((decode, profile))
        for decode, is_portable in given.batches
    )
    return chain.from_iterable(in_order(executor, _read_batch, jobs))


def _read_batch(decode: Callable[[], Iterable[Record]], profile: Reader | bytes) -> list[Row]:
    match_fields = (_unpickled(profile) if isinstance(profile, bytes) else profile).match_fields
    return [(record.name, record.source, record.number, match_fields(record)) for record in decode()]


def _pickled(profile: Reader) -> bytes:
    """The time keeps a cluster from reusing the profile of an earlier resolve, whose vocabulary may have changed."""
    config = replace(profile.config, survivorship={}, item_classes=(), blocking=(), store=None, database=None)
    return pickle.dumps((type(profile), config, time.time()))


@lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> Reader:
    """The profile keeps its caches from one batch to the next."""
    kind, config, _ = pickle.loads(pickled)
    profile: Reader = kind(config)
    return profile
