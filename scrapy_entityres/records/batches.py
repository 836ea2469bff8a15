"""A store gives its records in batches that are still encoded, so that worker processes can share the decoding."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.arrays import batched

RECORDS_A_BATCH = 4000


class Batch(NamedTuple):
    """Calling `decode` gives the batch's records. Each is made as it is asked for, and so stays in the CPU's cache."""

    decode: Callable[[], Iterable[Record]]
    is_portable: bool = True
    """Whether another process can decode it. That is not so if it holds objects of the user's own classes."""


class Batches:
    """These are records that can be read once, either one by one or batch by batch."""

    def __init__(self, batches: Iterable[Batch], size: int) -> None:
        self.batches, self.size = batches, size

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Batches":
        if isinstance(records, Batches):
            return records
        return cls((Batch(partial(list, each), False) for each in batched(records, RECORDS_A_BATCH)), 0)

    def __iter__(self) -> Iterator[Record]:
        return (record for batch in self.batches for record in batch.decode())
