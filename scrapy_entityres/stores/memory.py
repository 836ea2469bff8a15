"""This module holds the store that a run uses when none is named."""

import marshal
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from itertools import count
from typing import Any

import numpy as np

from scrapy_entityres.config.roles import SHARED
from scrapy_entityres.records.batches import RECORDS_A_BATCH, Batch, Batches
from scrapy_entityres.records.journal import Coverage, Decision, WriteSession
from scrapy_entityres.records.observations import Layout, Membership, Observation, Record, StagedItem
from scrapy_entityres.records.roles import read_roles
from scrapy_entityres.runtime.arrays import Array, batched, locate
from scrapy_entityres.stores.base import EntityUpdate, Judgements, Postings, Store, add_postings
from scrapy_entityres.stores.shared_values import Fields, Sharing, digests_of, with_values
from scrapy_entityres.stores.spool import Spool, are_plain, is_plain
from scrapy_entityres.stores.state import StoreState
from scrapy_entityres.text.fingerprints.digests import key_number

_RUN = 1
_SHARED_MARK = SHARED.encode()


class MemoryJournal:
    """This journal has one write session, and keeps only its decisions."""

    def __init__(self) -> None:
        self._decisions: list[Decision] = []

    def open_session(
        self, run_name: str | None, settings: Mapping[str, Any], started_at: str, complete: bool
    ) -> WriteSession:
        return WriteSession(_RUN, _RUN, started_at)

    def session(self, number: int) -> WriteSession | None:
        return None

    def set_outcome(self, session: WriteSession, outcome: str | None) -> None:
        pass

    def close_session(self, session: WriteSession, ended_at: str) -> None:
        pass

    def settings(self) -> list[dict[str, Any]]:
        return []

    def are_finished(self, runs: Iterable[int]) -> bool:
        return True

    def unjudged_runs(self, unfinished: Sequence[int] = ()) -> list[int]:
        return []

    def complete_crawls(self) -> list[Coverage]:
        return []

    def decisions(self) -> list[Decision]:
        return self._decisions.copy()

    def decide(self, session: WriteSession, decisions: Sequence[Decision]) -> None:
        self._decisions += decisions


class _NoJudgements(Judgements):
    """Only a store that outlasts its run is ever judged."""


class MemoryStore(Store):
    """This store serves a single run, so it keeps no history, aliases or review pairs: nothing could read them.

    Each item has a place, in the order of arrival. Most wait in a spool, and stand for their records until one changes.
    """

    is_persistent = False
    items_a_batch = 200  # This many items stay in the CPU's cache until they are encoded.

    def __init__(self) -> None:
        self.journal = MemoryJournal()
        self.judgements = _NoJudgements()
        self._spool = Spool()
        self._shared_spool = Spool()
        self._shared: dict[str, int | None] = {}
        """These are the values that variants share, with their numbers in that spool if they are of basic types."""
        self._spooled_values = count()
        self._unspooled: dict[int, StagedItem] = {}
        """These are the items that hold more than basic types, by their places."""
        self._shapes: dict[tuple[Layout, tuple[str, ...]], int] = {}
        self._shape_of = array("i")
        self._name_hashes = array("q")
        """These two are by place."""
        self._staged = array("q")
        self._adopted = array("q")
        """These are the places of the items that the first records were made from."""
        self._by_hash: tuple[Array, Array] | None = None
        self._changed: dict[int, Record] = {}
        self._named: dict[str, Record] = {}
        """These two hold the other records, and those that an upsert has changed."""
        self._memberships: list[Membership | None] = []
        self._pending = bytearray()
        self._members: dict[str, list[int]] = defaultdict(list)
        self._retired: set[str] = set()
        self._state = StoreState()
        self._upserted_shapes: set[int] = set()
        self._postings: dict[int, Postings] = {}
        self._words: dict[int, Sequence[float]] = {}

    def close(self) -> None:
        self._spool.close()
        self._shared_spool.close()

    def exclusive(self) -> AbstractContextManager[object]:
        return nullcontext()

    def add(self, staged_items: Sequence[StagedItem]) -> None:
        rows: list[Any] = []
        shapes = self._shapes
        first = len(self._shape_of)
        sharing = Sharing()
        for place, staged in enumerate(staged_items, first):
            base_id, kind, _, seen, _ = staged
            shape = shapes.setdefault((seen.layout, tuple(seen.fields)), len(shapes))
            self._shape_of.append(shape)
            self._name_hashes.append(hash(f"{seen.source}:{base_id}"))
            fields = sharing.slimmed(seen)
            # The roles would repeat a shared description, and so are read again when they are needed.
            row = base_id, kind, seen.source, fields, None if SHARED in fields else seen.roles, shape, seen.seen_at
            can_spool = are_plain(fields.values()) and (SHARED not in fields or self._spool_shared(fields, sharing))
            try:
                rows.append(marshal.dumps(row) if can_spool else None)
            except ValueError:  # A role may hold a decimal that was worked out from the fields.
                rows.append(None)
            if rows[-1] is None:
                rows[-1] = b""
                self._unspooled[place] = staged._replace(number=place)
        self._spool.add(rows)
        self._staged.extend(range(first, len(self._shape_of)))

    def _spool_shared(self, fields: dict[str, Any], sharing: Sharing) -> bool:
        """Spool the values that the fields refer to, and tell whether all of them could be."""
        digests = digests_of(fields).values()
        for key in (each for each in digests if each not in self._shared):
            self._shared[key] = None
            if is_plain(sharing.values[key]):
                self._shared_spool.add([marshal.dumps(sharing.values[key])])
                self._shared[key] = next(self._spooled_values)
        return all(self._shared[key] is not None for key in digests)

    def _shared_values(self, rows: Iterable[Record | bytes]) -> dict[str, bytes]:
        """Give the encoded values that some spooled rows refer to."""
        marked = (row for row in rows if isinstance(row, bytes) and _SHARED_MARK in row) if self._shared else ()
        digests = {key for row in marked for key in digests_of(marshal.loads(row)[3]).values()}
        return {key: self._shared_spool.read([self._shared[key] or 0])[0] for key in digests}

    def withdraw(self, session: WriteSession, item_classes: Collection[str]) -> list[StagedItem]:
        shapes = {number for (layout, _), number in self._shapes.items() if layout.item_class in item_classes}
        taken = self._items([place for place in self._staged if self._shape_of[place] in shapes])
        self._unstage({each.number for each in taken})
        return taken

    def waiting_runs(self) -> list[int]:
        return [_RUN] if self._staged else []

    def staged_items(self, run: int) -> Iterator[list[StagedItem]]:
        if self._staged:
            yield self._items(self._staged)

    def adopt_staged(self, run: int) -> Sequence[int]:
        places = np.array(self._staged, np.int64)
        _, name, counts = np.unique(np.array(self._name_hashes)[places], return_inverse=True, return_counts=True)
        alone = counts[name] == 1
        self._adopted = array("q", places[alone].tobytes())
        self._staged = array("q", places[~alone].tobytes())
        self._memberships = [None] * len(self._adopted)
        self._pending = bytearray([1]) * len(self._adopted)
        self._upserted_shapes.update(np.unique(np.array(self._shape_of)[places[alone]]).tolist())
        self._by_hash = None
        return range(1, len(self._adopted) + 1)

    def upsert(self, staged_items: Sequence[StagedItem], records_of: Sequence[Record], older: Iterable[Record]) -> None:
        for record in records_of:
            if not record.number:
                self._memberships.append(None)
                self._pending.append(1)
                record.number = len(self._memberships)
            self._changed[record.number] = self._named[record.name] = record
            self._pending[record.number - 1] |= record.pending
        self._upserted_shapes.update(self._shape_of[each.number] for each in staged_items)
        self._unstage({each.number for each in staged_items})

    def named(self, names: Iterable[str]) -> dict[str, Record]:
        wanted = set(names)
        found = {name: self._named[name] for name in wanted if name in self._named}
        if self._adopted and (hashes := np.array([hash(name) for name in wanted - found.keys()], np.int64)).size:
            if self._by_hash is None:
                order = np.argsort(own := np.array(self._name_hashes)[self._adopted])
                self._by_hash = own[order], order + 1
            places, is_there = locate(self._by_hash[0], hashes)
            records = self.records(self._by_hash[1][places[is_there]].tolist())
            found |= {record.name: record for record in records if record.name in wanted}
        return found

    def records(self, numbers: Iterable[int]) -> list[Record]:
        return list(self.batch(list(numbers)).decode())

    def batch(self, numbers: Sequence[int]) -> Batch:
        changed = self._changed
        whole = {number: changed[number] for number in numbers if number in changed} if changed else {}
        for number in (each for each in numbers if each not in whole) if self._unspooled else ():
            if staged := self._unspooled.get(self._adopted[number - 1]):
                whole[number] = Record(staged.observation.source, staged.base_id, [staged.observation], number=number)
        adopted = self._adopted
        memberships = self._memberships
        pending = self._pending
        rows: list[Any] = self._spool.read([adopted[number - 1] for number in numbers if number not in whole])
        if whole:
            encoded = iter(rows)
            rows = [whole.get(number) or next(encoded) for number in numbers]
        # A plain tuple is pickled several times faster than a named one.
        states = [(n, pending[n - 1], (each := memberships[n - 1]) and each[:]) for n in numbers]
        is_portable = all(is_plain(seen.fields) for record in whole.values() for seen in record.observations)
        return Batch(partial(_decode, rows, states, self._layouts(), self._shared_values(rows)), is_portable)

    def scan(self) -> Batches:
        return Batches(map(self.batch, batched(range(1, self.size() + 1), RECORDS_A_BATCH)), self.size())

    def size(self) -> int:
        return len(self._memberships)

    def pending(self) -> list[int]:
        numbers: list[int] = (np.flatnonzero(np.array(self._pending)) + 1).tolist()
        return numbers

    def touched(self, session: WriteSession) -> Sequence[int]:
        return range(1, self.size() + 1)

    def update_entities(self, session: WriteSession, change: EntityUpdate) -> None:
        left: dict[str, set[int]] = defaultdict(set)
        for number, membership in change.memberships.items():
            old = self._memberships[number - 1]
            self._memberships[number - 1] = membership
            self._pending[number - 1] = 0
            if not old or old.entity_id != membership.entity_id:
                self._members[membership.entity_id].append(number)
                if old:
                    left[old.entity_id].add(number)
        for entity_id, numbers in left.items():
            self._members[entity_id] = [number for number in self._members[entity_id] if number not in numbers]
        for number in change.memberships.keys() & self._changed.keys() if self._changed else ():
            self._changed[number].membership = change.memberships[number]
            self._changed[number].pending = False
        self._retired.difference_update(change.revived)
        self._retired.update(change.aliases)
        if change.is_full:
            self._postings = {}
            self._words = dict(change.words)
        for key, records in change.keys:
            self._postings[key] = add_postings(self._postings.get(key), records)
        self._state |= change.state

    def entity_ids(self, records: Iterable[int] | None = None) -> list[str]:
        if records is None:
            return sorted(entity_id for entity_id, members in self._members.items() if members)
        return sorted({membership.entity_id for membership in self.memberships(records).values()})

    def members(self, entity_ids: Iterable[str], limit: int | None = None, source: str | None = None) -> list[int]:
        found = [number for entity in entity_ids for number in self._members.get(entity, ())[:limit]]
        return found if source is None else [each.number for each in self.records(found) if each.source == source]

    def entities_of(self, names: Iterable[str]) -> dict[str, tuple[int, str]]:
        named = self.named(names).items()
        return {name: (each.number, each.membership.entity_id) for name, each in named if each.membership}

    def memberships(self, records: Iterable[int]) -> dict[int, Membership]:
        return {number: membership for number in records if (membership := self._memberships[number - 1])}

    def retired(self, entity_ids: Iterable[str]) -> set[str]:
        return self._retired.intersection(entity_ids) if self._retired else set()

    def in_use(self, entity_ids: Iterable[str]) -> set[str]:
        return {entity for entity in entity_ids if self._members.get(entity)}

    def state(self) -> StoreState:
        return self._state

    def field_names(self) -> list[str]:
        shapes = (names for (_, names), number in self._shapes.items() if number in self._upserted_shapes)
        return list(dict.fromkeys(name for names in shapes for name in names))

    def postings(self, keys: Iterable[int]) -> dict[int, Postings]:
        return {key: self._postings[key] for key in keys if key in self._postings}

    def words(self, words: Iterable[str]) -> dict[str, Sequence[float]]:
        return {word: self._words[key] for word in words if (key := key_number(word)) in self._words}

    def _layouts(self) -> list[Layout]:
        return [layout for layout, _ in self._shapes]

    def _items(self, places: Sequence[int]) -> list[StagedItem]:
        layouts = self._layouts()
        items = []
        rows = self._spool.read(places)
        value_of = _values_of(self._shared_values(rows))
        for place, row in zip(places, rows, strict=True):
            if not row:
                items.append(self._unspooled[place])
            else:
                base_id, kind, source, fields, roles, shape, time = marshal.loads(row)
                if roles is None:
                    fields, roles = _completed(fields, layouts[shape], value_of)
                seen = Observation(source, fields, roles, layouts[shape], _RUN, time, time)
                items.append(StagedItem(base_id, kind, _RUN, seen, place))
        return items

    def _unstage(self, places: set[int]) -> None:
        self._staged = array("q", (place for place in self._staged if place not in places))


def _decode(
    rows: list[Record | bytes], states: list[tuple[int, int, Any]], layouts: list[Layout], shared: dict[str, bytes]
) -> Iterator[Record]:
    value_of = _values_of(shared)
    for row, (number, is_pending, membership) in zip(rows, states, strict=True):
        membership = membership and Membership._make(membership)
        if isinstance(row, bytes):
            base_id, _, source, fields, roles, shape, time = marshal.loads(row)
            if roles is None:
                fields, roles = _completed(fields, layouts[shape], value_of)
            seen = Observation(source, fields, roles, layouts[shape], _RUN, time, time)
            yield Record(source, base_id, [seen], membership, bool(is_pending), number)
        else:
            row.membership = membership
            row.pending = bool(is_pending)
            yield row


def _values_of(encoded: dict[str, bytes]) -> Callable[[str], Any]:
    """Give a function that decodes each shared value once."""
    return cache(lambda key: marshal.loads(encoded[key]))


def _completed(slim: Fields, layout: Layout, value_of: Callable[[str], Any]) -> tuple[Fields, Fields]:
    """Give the whole fields and the roles of an item that was spooled without its shared values."""
    fields = with_values(slim, value_of)
    return fields, read_roles(fields, layout.fields)
