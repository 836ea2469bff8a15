"""Pending records get their entities: by a full resolve of the store, or among their neighbours alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

from scrapy_entityres.config import Config
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import WriteSession
from scrapy_entityres.records.observations import Membership, Record
from scrapy_entityres.resolver import Counts
from scrapy_entityres.runs.resolving.index import KEY_SCHEME, Keys, keyed_words
from scrapy_entityres.runs.resolving.memberships import name_entities
from scrapy_entityres.runs.resolving.working_set import neighbourhood, whole_store
from scrapy_entityres.runtime.executors import open_executor
from scrapy_entityres.runtime.memory import stage
from scrapy_entityres.runtime.progress import Progress, quiet
from scrapy_entityres.stores.base import EntityUpdate, Revision, Store
from scrapy_entityres.stores.state import StoreState
from scrapy_entityres.text.fingerprints.digests import key_number
from scrapy_entityres.text.times import now

# Below this size a full resolve is about as quick as an incremental one.
_SMALL_STORE = 5000
# Below this one, a few records change the statistics.
_TINY_STORE = 200
# The statistics are old once the store has grown by this share since its last full resolve, or as much changes at once.
_MOST_CHANGE = 0.2
_REFIT_DROPPED = (
    "The store's refit was made for the scores of another release, so it was dropped. "
    "Your decisions still hold. To refit again, run `entityres calibrate --refit`."
)


@dataclass
class Resolved:
    """This is the outcome of resolving a store's pending records."""

    counts: Counts = field(default_factory=Counts)
    changed: set[str] = field(default_factory=set)
    """The entities that gained or lost a member."""
    warnings: list[str] = field(default_factory=list)


class StoreResolver:
    """A store resolver chooses between a full and an incremental resolve, and writes the result to the store."""

    def __init__(self, store: Store, session: WriteSession, profile: Profile, config: Config) -> None:
        self._store = store
        self._session = session
        self._profile = profile
        self._config = config
        self._recipe = _recipe(config) | {"model": profile.model}

    def revision(self, cause: str = "resolve", decision: int | None = None) -> Revision:
        return Revision(cause, now(), self._profile.match_threshold, self._profile.review_threshold, decision)

    def resolve(
        self,
        full: bool = False,
        progress: Progress = quiet,
        is_partial_input: bool = False,
        executor: Executor | None = None,
    ) -> Resolved:
        """A few changes are matched among their neighbours, so that new statistics shift no other entity."""
        records = None if full else self._few_pending_records()
        if records is None:
            # The index serves later runs, and a store in memory ends with this one.
            indexed = self._store.is_persistent
            return self._resolve_fully(self.revision(), indexed, progress, is_partial_input, executor)
        if not records:
            return Resolved()
        return self.resolve_incrementally(records, self.revision(), progress, executor)

    def _few_pending_records(self) -> list[Record] | None:
        """Give the pending records if an incremental resolve will do for them, and None if a full one is due."""
        store = self._store
        state = store.state()
        if state.get("recipe") != self._recipe:
            return None
        pending = store.pending()
        if _has_changed_much(state, store.size(), len(pending)):
            return None
        records = store.records(pending)
        has_new_source = not {record.source for record in records} <= set(state["source_names"])
        return None if has_new_source else records

    def resolve_provisionally(self) -> Resolved:
        """Give every pending record an entity, in a time that doesn't grow with the store."""
        store = self._store
        state = store.state()
        if state.get("recipe") != self._recipe or _SMALL_STORE >= store.size() >= 2 * state["records"]:
            return self._resolve_fully(self.revision(), indexed=True, is_provisional=True)
        pending = store.pending()
        return self.resolve_incrementally(store.records(pending), self.revision()) if pending else Resolved()

    def reopen(self, records: Iterable[int], revision: Revision) -> Resolved:
        """Match the entities of these records afresh, and a small store whole."""
        if self._store.size() > _SMALL_STORE:
            return self.resolve_incrementally(self._store.records(records), revision)
        return self._resolve_fully(revision, indexed=True)

    def resolve_incrementally(
        self, records: list[Record], revision: Revision, progress: Progress = quiet, executor: Executor | None = None
    ) -> Resolved:
        """Match these records among their neighbours, with the statistics of the last full resolve."""
        store = self._store
        working, keys, shown = neighbourhood(store, self._profile, self._config, records)
        with open_executor(len(shown), opened=executor) as executor:
            resolution = working.resolve(self._profile, progress, executor)
        old = store.state()
        edited = sum(record.pending for record in records)
        state = StoreState(turn=old["turn"] + 1, changes=old["changes"] + edited)
        named = name_entities(working, resolution, self._profile, str(state["turn"]), store)
        memberships = dict(named.memberships)
        # The members that were not read follow their entity into the one that it has joined.
        for record in store.records(store.members(working.standing & named.aliases.keys())):
            if (unseen := record.membership) and record.number not in working.before:
                memberships[record.number] = unseen._replace(entity_id=named.aliases[unseen.entity_id])
        update = EntityUpdate(
            revision,
            memberships,
            named.aliases,
            review_pairs=named.review_pairs,
            keys=keys.postings() if edited else (),
            state=state,
            revived=named.revived,
        )
        store.update_entities(self._session, update)
        counts = replace(resolution.counts, records=len(shown), sources=len(working.listings.members.sources))
        return Resolved(counts, named.changed)

    def move(self, memberships: Mapping[int, Membership], revision: Revision, **state: Unpack[StoreState]) -> set[str]:
        """Put records into given entities, and return those that changed. An ID left empty becomes an alias."""
        store = self._store
        before = store.memberships(memberships)
        moved = {number: new for number, new in memberships.items() if before.get(number) != new}
        flows = Counter((before[n].entity_id, new.entity_id) for n, new in moved.items() if n in before)
        targets = {new.entity_id for new in memberships.values()}
        sources = {old for old, _ in flows} - targets
        emptied = sources - set(store.entity_ids(set(store.members(sources)) - moved.keys()))
        aliases = {old: new for (old, new), _ in reversed(flows.most_common()) if old in emptied}
        update = EntityUpdate(revision, moved, aliases, state=state, revived=store.retired(targets))
        store.update_entities(self._session, update)
        return {entity for flow in flows for entity in flow} - emptied

    def _resolve_fully(
        self,
        revision: Revision,
        indexed: bool,
        progress: Progress = quiet,
        is_provisional: bool = False,
        executor: Executor | None = None,
    ) -> Resolved:
        """Match all the records afresh. With `indexed`, also save what an incremental resolve needs.

        A provisional resolve saw a part of a crawl, and a small store is matched afresh when the rest comes.
        """
        store = self._store
        with open_executor(store.size(), self._config.executor, executor) as executor:
            working = whole_store(store, self._profile, self._config, progress, executor=executor)
            resolution = working.resolve(self._profile, progress, executor)
        old = store.state()
        state = StoreState(
            turn=old.get("turn", 0) + 1,
            recipe=self._recipe,
            records=store.size(),
            changes=0,
            source_names=sorted(working.listings.members.sources),
            reference=self._config.reference,
            provisional=is_provisional,
        )
        warnings = []
        if old.get("tuning") and working.tuning is None:
            state["tuning"] = None
            warnings.append(_REFIT_DROPPED)
        keys: Keys | None = None
        words: Iterable[tuple[int, list[float]]] = ()
        if indexed:
            statistics = resolution.statistics
            keys = Keys(working.listings, self._profile)
            words = keyed_words(working.listings.texts.vocabulary, statistics.by_word)
            state["lessons"] = {"size": statistics.size, "sources": statistics.learned, "model": self._profile.model}
        named = name_entities(working, resolution, self._profile, str(state["turn"]), store)
        counts = replace(resolution.counts, records=state["records"], sources=len(state["source_names"]))
        del working, resolution  # The store needs their memory.
        update = EntityUpdate(
            revision,
            named.memberships,
            named.aliases,
            review_pairs=named.review_pairs,
            keys=keys.postings() if keys else (),
            words=words,
            state=state,
            is_full=True,
            revived=named.revived,
        )
        self._save(update)
        return Resolved(counts, named.changed, warnings)

    @stage
    def _save(self, update: EntityUpdate) -> None:
        self._store.update_entities(self._session, update)


def _has_changed_much(state: StoreState, size: int, pending: int) -> bool:
    """Tell whether a store of this size, with this many pending records, is worth a full resolve."""
    cheap_size = _SMALL_STORE if state.get("provisional") else min(_TINY_STORE, _SMALL_STORE)
    if size <= cheap_size:
        return state["changes"] + pending > 0
    growth = size - state["records"]
    return max(pending, growth) / max(state["records"], 1) > _MOST_CHANGE


def _recipe(config: Config) -> dict[str, Any]:
    """Give what the entities depend on besides the records. When it changes, everything is matched afresh."""
    saved = config.saved()
    unique = {name: source.unique for name, source in config.sources.items() if source.unique is not None}
    kept = (
        "profile",
        "match_threshold",
        "review_threshold",
        "ignore_variants",
        "blocking",
        "reference",
        "compare",
        "comparator",
    )
    vocabulary = [key_number(path.read_text("utf-8")) for path in map(Path, config.vocabulary)]
    return {name: saved[name] for name in kept} | {"unique": unique, "vocabulary": vocabulary, "keys": KEY_SCHEME}
