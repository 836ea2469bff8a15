"""This module holds the store that a run uses when none is named."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any

from scrapy_entityres.records.journal import Coverage, Decision, WriteSession
from scrapy_entityres.records.observations import Membership, Record, StagedItem
from scrapy_entityres.stores.base import EntityUpdate, Postings, Store, add_postings, field_names_of


class MemoryJournal:
    """This journal has one write session, and keeps only its decisions."""

    def __init__(self) -> None:
        self._decisions: list[Decision] = []

    def open_session(
        self, run_name: str | None, settings: Mapping[str, Any], started_at: str, complete: bool
    ) -> WriteSession:
        return WriteSession(1, 1, started_at)

    def session(self, number: int) -> WriteSession | None:
        return None

    def set_outcome(self, session: WriteSession, outcome: str | None) -> None:
        pass

    def close_session(self, session: WriteSession, ended_at: str) -> None:
        pass

    def settings(self) -> list[dict[str, Any]]:
        return []

    def complete_crawls(self) -> list[Coverage]:
        return []

    def decisions(self) -> list[Decision]:
        return self._decisions.copy()

    def decide(self, session: WriteSession, decisions: Sequence[Decision]) -> None:
        self._decisions += decisions


class MemoryStore(Store):
    """This store serves a single run, so it keeps no history, aliases or review pairs: nothing could read them."""

    is_persistent = False

    def __init__(self) -> None:
        self.journal = MemoryJournal()
        self._staged: list[StagedItem] = []
        self._records: list[Record] = []
        self._named: dict[str, Record] = {}
        self._pending: set[int] = set()
        self._members: dict[str, dict[int, None]] = defaultdict(dict)
        self._retired: set[str] = set()
        self._state: dict[str, Any] = {}
        self._fields: dict[str, None] = {}
        self._postings: dict[int, Postings] = {}
        self._words: Mapping[str, Sequence[float]] = {}

    def close(self) -> None:
        pass

    def exclusive(self) -> AbstractContextManager[object]:
        return nullcontext()

    def add(self, staged_items: Sequence[StagedItem]) -> None:
        self._staged += staged_items

    def withdraw(self, session: WriteSession, item_classes: Collection[str]) -> list[StagedItem]:
        taken = [each for each in self._staged if each.observation.layout.item_class in item_classes]
        self._staged = [each for each in self._staged if each.observation.layout.item_class not in item_classes]
        return taken

    def waiting_runs(self) -> list[int]:
        return [self._staged[0].observation.run] if self._staged else []

    def staged_items(self, run: int) -> Iterator[list[StagedItem]]:
        if self._staged:
            yield self._staged.copy()

    def upsert(self, staged_items: Sequence[StagedItem], records_of: Sequence[Record], older: Iterable[Record]) -> None:
        for record in records_of:
            if not record.number:
                self._records.append(record)
                self._named[record.name] = record
                record.number = len(self._records)
            if record.pending:
                self._pending.add(record.number)
        self._fields |= field_names_of(staged_items)
        done = set(map(id, staged_items)) if len(staged_items) < len(self._staged) else None
        self._staged = [each for each in self._staged if id(each) not in done] if done else []

    def named(self, names: Iterable[str]) -> dict[str, Record]:
        return {name: self._named[name] for name in names if name in self._named}

    def records(self, numbers: Iterable[int]) -> list[Record]:
        return [self._records[number - 1] for number in numbers]

    def scan(self) -> Iterator[Record]:
        return iter(self._records)

    def size(self) -> int:
        return len(self._records)

    def pending(self) -> list[int]:
        return sorted(self._pending)

    def touched(self, session: WriteSession) -> list[int]:
        return list(range(1, len(self._records) + 1))

    def update_entities(self, session: WriteSession, change: EntityUpdate) -> None:
        for number, membership in change.memberships.items():
            record = self._records[number - 1]
            if record.membership:
                del self._members[record.membership.entity_id][number]
            self._members[membership.entity_id][number] = None
            record.membership, record.pending = membership, False
        self._pending -= change.memberships.keys()
        self._retired.difference_update(change.revived)
        self._retired.update(change.aliases)
        if change.is_full:
            self._postings, self._words = {}, change.words
        for key, records in change.keys:
            self._postings[key] = add_postings(self._postings.get(key), records)
        self._state |= change.state

    def entity_ids(self, records: Iterable[int] | None = None) -> list[str]:
        chosen = self._records if records is None else self.records(records)
        return sorted({record.membership.entity_id for record in chosen if record.membership})

    def members(self, entity_ids: Iterable[str], limit: int | None = None, source: str | None = None) -> list[int]:
        found = [number for entity in entity_ids for number in islice(self._members.get(entity, ()), limit)]
        return found if source is None else [n for n in found if self._records[n - 1].source == source]

    def entities_of(self, names: Iterable[str]) -> dict[str, tuple[int, str]]:
        named = self.named(names).items()
        return {name: (each.number, each.membership.entity_id) for name, each in named if each.membership}

    def memberships(self, records: Iterable[int]) -> dict[int, Membership]:
        return {record.number: record.membership for record in self.records(records) if record.membership}

    def retired(self, entity_ids: Iterable[str]) -> set[str]:
        return self._retired.intersection(entity_ids) if self._retired else set()

    def in_use(self, entity_ids: Iterable[str]) -> set[str]:
        return {entity for entity in entity_ids if self._members.get(entity)}

    def state(self) -> dict[str, Any]:
        return self._state

    def field_names(self) -> list[str]:
        return list(self._fields)

    def postings(self, keys: Iterable[int]) -> dict[int, Postings]:
        return {key: self._postings[key] for key in keys if key in self._postings}

    def words(self, words: Iterable[str]) -> dict[str, Sequence[float]]:
        return {word: self._words[word] for word in words if word in self._words}
