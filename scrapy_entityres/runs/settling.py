"""Pending records get their entities: by a full resolve of the store, or among their neighbours alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from scrapy_entityres.clustering.identity import assign_ids
from scrapy_entityres.config import Config
from scrapy_entityres.fingerprints.digests import key_number
from scrapy_entityres.model import Counts, Doubt, Lessons, Membership, Progress, Record, Writer, quiet
from scrapy_entityres.profiles.base import Matching, Profile
from scrapy_entityres.resolver import Resolution, resolve_listings
from scrapy_entityres.runs.index import KEY_SCHEME, Keys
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
        store, pending = self._store, self._store.pending()
        state = store.state()
        changes = state.get("changes", 0) + len(pending)
        is_small = store.size() <= _SMALL_STORE
        if (
            full
            or state.get("recipe") != self._recipe
            or changes > (0 if is_small else _MOST_CHANGE * state["records"])
        ):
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
        size = self._store.size()

        def scan() -> Iterator[Record]:
            for done, record in enumerate(self._store.scan()):
                if record.membership:
                    before[record.number] = record.membership
                if record.pending:
                    pending.add(record.number)
                if not done % 10_000:
                    progress("normalising", done / size)
                yield record

        matching = self._profile.read(scan())
        resolution = resolve_listings(matching, self._profile, (), progress)
        settlement, changed = self._settlement(matching, resolution, before, pending, set(), state)
        settlement.is_full = True
        listings = range(len(resolution.labels))
        sources = sorted({member.source for listing in listings for member in matching.members(listing)})
        if indexed:
            lessons = matching.lessons()
            settlement.keys = Keys(matching, self._profile, listings).postings()
            settlement.words = lessons.words
            settlement.state = {**settlement.state, "lessons": asdict(Lessons(lessons.size, {}, lessons.sources))}
        settlement.state = {
            **settlement.state,
            "recipe": self._recipe,
            "records": size,
            "changes": 0,
            "source_names": sources,
        }
        self._store.settle(self._writer, settlement)
        resolution.counts.records, resolution.counts.sources = size, len(sources)
        return Settled(resolution.counts, changed)

    def _settle_near(self, records: list[Record], state: dict[str, Any], progress: Progress) -> Settled:
        store, profile = self._store, self._profile
        learned = Lessons(**state["lessons"])
        pending = {record.number for record in records}
        own = profile.read(records, learned.sources)
        keys = Keys(own, profile, range(len(own.texts.keys)))
        # An entity with a changed member is formed afresh. The others stand, and show only some of their members.
        reopened = set(store.entity_ids(pending))
        standing = set(store.entity_ids(neighbours := keys.neighbours(store))) - reopened
        wanted = {*neighbours, *store.members(reopened), *store.members(standing, _MEMBERS_SHOWN)} - pending
        records = records + store.records(sorted(wanted))
        before = {record.number: record.membership for record in records if record.membership}
        matching = profile.read(records, learned.sources)
        matching.recall(recall_lessons(store, learned, matching.texts.vocabulary))
        groups: dict[str, list[int]] = defaultdict(list)
        for listing in range(len(matching.texts.keys)):
            for member in matching.members(listing):
                if member.number in before and before[member.number].entity_id in standing:
                    groups[before[member.number].entity_id].append(listing)
        resolution = resolve_listings(matching, profile, list(groups.values()), progress)
        settlement, changed = self._settlement(matching, resolution, before, pending, standing, state)
        settlement.keys = keys.postings()
        settlement.state = {**settlement.state, "changes": state["changes"] + len(pending)}
        store.settle(self._writer, settlement)
        resolution.counts.records = len(records)
        resolution.counts.sources = len({record.source for record in records})
        return Settled(resolution.counts, changed)

    def _settlement(
        self,
        matching: Matching,
        resolution: Resolution,
        before: dict[int, Membership],
        pending: set[int],
        standing: set[str],
        state: dict[str, Any],
    ) -> tuple[Settlement, set[str]]:
        turn = state.get("turn", 0) + 1
        clusters: dict[int, list[int]] = defaultdict(list)
        for listing, label in enumerate(resolution.labels.tolist()):
            clusters[label].append(listing)
        members = [[member for listing in each for member in matching.members(listing)] for each in clusters.values()]
        former = [(n, before[m.number].entity_id) for n, each in enumerate(members) for m in each if m.number in before]
        ids, aliases = assign_ids([min(member.name for member in each) for each in members], former, str(turn))
        memberships: dict[int, Membership] = {}
        moved: set[str] = set()
        for entity, listings, everyone in zip(ids, clusters.values(), members, strict=True):
            for listing in listings:
                now = Membership(entity, *_reason(matching, resolution, listing, len(everyone)))
                for member in matching.members(listing):
                    old = before.get(member.number)
                    stood = old is not None and old.entity_id in standing and old.matched_by is not None
                    new = old._replace(entity_id=entity) if old and stood else now
                    if new != old or member.number in pending:
                        memberships[member.number] = new
                    if old is None or old.entity_id != entity:
                        moved.update([entity, old.entity_id] if old else [entity])
        for record in self._store.records(self._store.members(standing & aliases.keys())):
            if record.membership and record.number not in before:
                memberships[record.number] = record.membership._replace(entity_id=aliases[record.membership.entity_id])
        doubts = list(_doubts(matching, zip(*(column.tolist() for column in resolution.doubts[:3]), strict=True)))
        return Settlement(False, memberships, aliases, doubts, {}, state={"turn": turn}), moved - aliases.keys()


def recall_lessons(store: Store, learned: Lessons, vocabulary: Sequence[str]) -> Lessons:
    """The lessons on these words. A word that came after the last full resolve has only its count."""
    words = store.words(vocabulary)
    newer = {key_number(word): word for word in vocabulary if word not in words}
    words |= {newer[key]: (holders.total,) for key, holders in store.holders(newer).items()}
    return Lessons(learned.size, words, learned.sources)


def _reason(matching: Matching, resolution: Resolution, listing: int, entity_size: int) -> tuple[str | None, float]:
    """By what a listing's records belong to their entity, and how surely."""
    if entity_size == 1:
        return None, 1.0
    rule, confidence = resolution.reasons[listing] or (matching.alike_by(listing), 1.0)
    return rule, round(confidence, 3)


def _doubts(matching: Matching, pairs: Iterable[tuple[int, int, float]]) -> Iterator[Doubt]:
    for left, right, score in pairs:
        one, other = sorted(matching.members(listing)[0].number for listing in (left, right))
        yield Doubt(one, other, round(score, 3))


def _recipe(config: Config) -> dict[str, Any]:
    """What the entities depend on besides the records. When it changes, everything is matched afresh."""
    saved = config.saved()
    unique = {name: source.unique for name, source in config.sources.items() if source.unique is not None}
    kept = ("profile", "match_threshold", "review_threshold", "ignore_variants", "blocking")
    vocabulary = [key_number(path.read_text("utf-8")) for path in map(Path, config.vocabulary)]
    return {name: saved[name] for name in kept} | {"unique": unique, "vocabulary": vocabulary, "keys": KEY_SCHEME}
