"""What every store does. It is asked in batches, and never for everything in one answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapy_entityres.model import Arrival, Doubt, Membership, Record, Writer

BATCH = 5000
MOST_HOLDERS = 300
"""A key keeps this many of its holders, and a count of them all."""


class Holders(NamedTuple):
    total: int
    records: Sequence[int]


@dataclass
class Settlement:
    """The outcome of one resolve, written whole or not at all."""

    is_full: bool
    memberships: Mapping[int, Membership]
    """By record number: those that changed, and every pending record's."""
    aliases: Mapping[str, str]
    doubts: Sequence[Doubt]
    keys: Iterable[tuple[int, Sequence[int]]]
    """The records to file under each key. A full settlement replaces all keys, words and doubts."""
    words: Mapping[str, Sequence[float]] = field(default_factory=dict)
    state: Mapping[str, Any] = field(default_factory=dict)


class Store(ABC):
    is_lasting: bool

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def exclusive(self) -> AbstractContextManager[object]:
        """Wait to be the only one that files and resolves. Others may still add. The lock dies with its process."""

    # Runs

    @abstractmethod
    def open_writer(self, run_name: str | None, settings: Mapping[str, Any], started_at: str) -> Writer:
        """Writers that give the same name share one run."""

    @abstractmethod
    def writer(self, number: int) -> Writer | None: ...

    @abstractmethod
    def close_writer(self, writer: Writer, outcome: str, sources: Collection[str], ended_at: str) -> None:
        """Record how a writer ended, and forget what it touched unless it is only paused."""

    @abstractmethod
    def settings(self) -> list[dict[str, Any]]:
        """The distinct settings that writers used, the most recent last."""

    # Observations

    @abstractmethod
    def add(self, arrivals: Sequence[Arrival]) -> None:
        """Keep arrivals until they are filed. When this returns, they survive the death of the process."""

    @abstractmethod
    def arrivals(self) -> Iterator[list[Arrival]]:
        """The waiting arrivals in batches. Those with one source and handle are in one batch."""

    @abstractmethod
    def file(self, arrivals: Sequence[Arrival], filed: Sequence[Record], older: Iterable[Record]) -> None:
        """Replace arrivals by their records, one for each, and number the new records.

        `older` holds observations that are history already, under their records' names.
        """

    @abstractmethod
    def named(self, names: Iterable[str]) -> dict[str, Record]: ...

    @abstractmethod
    def records(self, numbers: Iterable[int]) -> list[Record]: ...

    @abstractmethod
    def scan(self) -> Iterator[Record]: ...

    @abstractmethod
    def size(self) -> int:
        """The number of records."""

    @abstractmethod
    def pending(self) -> list[int]: ...

    @abstractmethod
    def touched(self, writer: Writer) -> list[int]:
        """The records that a writer's arrivals went to, whoever filed them."""

    # Entities

    @abstractmethod
    def settle(self, writer: Writer, settlement: Settlement) -> None: ...

    @abstractmethod
    def entity_ids(self, records: Iterable[int] | None = None) -> list[str]:
        """The sorted, distinct entities of these records, or of all."""

    @abstractmethod
    def members(self, entity_ids: Iterable[str], limit: int | None = None) -> list[int]:
        """The records of these entities, up to `limit` of each."""

    @abstractmethod
    def aliases(self) -> dict[str, str]:
        """Each retired entity ID, and the current one that it stands for."""

    @abstractmethod
    def doubts(self) -> list[Doubt]: ...

    # What is derived, and can be rebuilt

    @abstractmethod
    def state(self) -> dict[str, Any]: ...

    @abstractmethod
    def field_names(self) -> list[str]:
        """Every field that a filed observation has."""

    @abstractmethod
    def holders(self, keys: Iterable[int]) -> dict[int, Holders]: ...

    @abstractmethod
    def words(self, words: Iterable[str]) -> dict[str, Sequence[float]]: ...


def add_holders(known: Holders | None, records: Sequence[int]) -> Holders:
    if known is None:
        return Holders(len(records), records[:MOST_HOLDERS])
    present = set(known.records)
    added = [record for record in records if record not in present]
    return Holders(known.total + len(added), [*known.records, *added][:MOST_HOLDERS])


def shapes_of(arrivals: Iterable[Arrival]) -> dict[str, None]:
    """The arrivals' field names, in the order in which items have them."""
    shapes = dict.fromkeys(tuple(arrival.observation.fields) for arrival in arrivals)
    return dict.fromkeys(name for shape in shapes for name in shape)
