"""Pending records get their entities: by a full resolve of the store, or among their neighbours alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.fingerprints.digests import key_number
from scrapy_entityres.model import Counts, Lessons, Membership, Progress, Record, Writer, quiet
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.resolver import resolve_listings
from scrapy_entityres.runs.index import KEY_SCHEME, Keys
from scrapy_entityres.runs.naming import name_entities
from scrapy_entityres.stores.base import Settlement, Store

# Below this size a full resolve is about as quick as a partial one.
_SMALL_STORE = 5000
# Once this share of the store has changed since the last full resolve, its lessons are out of date.
_MOST_CHANGE = 0.2
_MEMBERS_SHOWN = 30


@dataclass
class Settled:
    counts: Counts
    changed: set[str]
    """The entities that gained or lost a member."""


class Settler:
    def __init__(self, store: Store, writer: Writer, profile: Profile, config: Config) -> None:
        self._store = store
        self._writer = writer
        self._profile = profile
        self._recipe = _recipe(config)

    def settle(self, full: bool = False, progress: Progress = quiet) -> Settled:
        store, state = self._store, self._store.state()
        if full or state.get("recipe") != self._recipe:
            return self._settle_all(state, store.is_lasting, progress)
        pending = store.pending()
        if state["changes"] + len(pending) > (_MOST_CHANGE * state["records"] if store.size() > _SMALL_STORE else 0):
            return self._settle_all(state, store.is_lasting, progress)
        if not pending:
            return Settled(Counts(), set())
        records = store.records(pending)
        if not {record.source for record in records} <= set(state["source_names"]):
            return self._settle_all(state, store.is_lasting, progress)
        return self._settle_near(records, state, progress)

    def settle_for_now(self) -> None:
        """Give every pending record an entity, in a time that doesn't grow with the store."""
        store, state = self._store, self._store.state()
        if state.get("recipe") != self._recipe or _SMALL_STORE >= store.size() >= 2 * state["records"]:
            self._settle_all(state, True, quiet)
        elif pending := store.pending():
            self._settle_near(store.records(pending), state, quiet)

    def _settle_all(self, state: dict[str, Any], indexed: bool, progress: Progress) -> Settled:
        before: dict[int, Membership] = {}
        pending: set[int] = set()
        size, turn = self._store.size(), state.get("turn", 0) + 1

        def scan() -> Iterator[Record]:
            alike: dict[Membership, Membership] = {}
            for done, record in enumerate(self._store.scan()):
                if record.membership:
                    before[record.number] = alike.setdefault(record.membership, record.membership)
                    if record.pending:
                        pending.add(record.number)
                if not done % 10_000:
                    progress("normalising", 0.2 * done / size)
                yield record

        matching = self._profile.read(scan(), None, progress)
        resolution = resolve_listings(matching, self._profile, (), progress)
        sources = sorted(matching.members.sources)
        state = {"turn": turn, "recipe": self._recipe, "records": size, "changes": 0, "source_names": sources}
        lessons, keys = Lessons(), None
        if indexed:
            lessons, keys = matching.lessons(), Keys(matching, self._profile)
            state["lessons"] = {"size": lessons.size, "sources": lessons.sources}
        named = name_entities(matching, resolution, before, pending, (), str(turn))
        del matching  # The store needs its memory.
        postings = keys.postings() if keys else ()
        settlement = Settlement(True, named.memberships, named.aliases, named.doubts, postings, lessons.words, state)
        self._store.settle(self._writer, settlement)
        resolution.counts.records, resolution.counts.sources = size, len(sources)
        return Settled(resolution.counts, named.changed)

    def _settle_near(self, records: list[Record], state: dict[str, Any], progress: Progress) -> Settled:
        store, profile = self._store, self._profile
        learned = Lessons(**state["lessons"])
        pending = {record.number for record in records}
        own = profile.read(records, learned.sources)
        keys = Keys(own, profile)
        # An entity with a changed member is formed afresh. The others stand, and show only some of their members.
        reopened = set(store.entity_ids(pending))
        standing = set(store.entity_ids(neighbours := keys.neighbours(store))) - reopened
        wanted = {*neighbours, *store.members(reopened), *store.members(standing, _MEMBERS_SHOWN)} - pending
        records = records + store.records(sorted(wanted))
        before = {record.number: record.membership for record in records if record.membership}
        matching = profile.read(records, learned.sources)
        matching.recall(recall_lessons(store, learned, matching.texts.vocabulary))
        groups: dict[str, list[int]] = defaultdict(list)
        for number, listing in matching.members.listing_by_number().items():
            if number in before and before[number].entity_id in standing:
                groups[before[number].entity_id].append(listing)
        resolution = resolve_listings(matching, profile, list(groups.values()), progress)
        state = {"turn": state["turn"] + 1, "changes": state["changes"] + len(pending)}
        named = name_entities(matching, resolution, before, pending, standing, str(state["turn"]))
        for record in store.records(store.members(standing & named.aliases.keys())):
            if (unseen := record.membership) and record.number not in before:
                named.memberships[record.number] = unseen._replace(entity_id=named.aliases[unseen.entity_id])
        settlement = Settlement(False, named.memberships, named.aliases, named.doubts, keys.postings(), state=state)
        store.settle(self._writer, settlement)
        resolution.counts.records, resolution.counts.sources = len(records), len(matching.members.sources)
        return Settled(resolution.counts, named.changed)


def recall_lessons(store: Store, learned: Lessons, vocabulary: Sequence[str]) -> Lessons:
    """The lessons on these words. A word that came after the last full resolve has only its count."""
    words = store.words(vocabulary)
    newer = {key_number(word): word for word in vocabulary if word not in words}
    words |= {newer[key]: (holders.total,) for key, holders in store.holders(newer).items()}
    return Lessons(learned.size, words, learned.sources)


def _recipe(config: Config) -> dict[str, Any]:
    """What the entities depend on besides the records. When it changes, everything is matched afresh."""
    saved = config.saved()
    unique = {name: source.unique for name, source in config.sources.items() if source.unique is not None}
    kept = ("profile", "match_threshold", "review_threshold", "ignore_variants", "blocking")
    vocabulary = [key_number(path.read_text("utf-8")) for path in map(Path, config.vocabulary)]
    return {name: saved[name] for name in kept} | {"unique": unique, "vocabulary": vocabulary, "keys": KEY_SCHEME}
