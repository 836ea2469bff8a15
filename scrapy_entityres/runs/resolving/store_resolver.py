"""Pending records get their entities: by a full resolve of the store, or among their neighbours alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
from scrapy_entityres.runtime.progress import Progress, Warn, quiet
from scrapy_entityres.stores.base import EntityUpdate, Revision, Store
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


class StoreResolver:
    """A store resolver chooses between a full and an incremental resolve, and writes the result to the store."""

    def __init__(self, store: Store, session: WriteSession, profile: Profile, config: Config, warn: Warn) -> None:
        self._store = store
        self._warn = warn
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
        store, state = self._store, self._store.state()
        is_due = full or state.get("recipe") != self._recipe
        pending = [] if is_due else store.pending()
        if not is_due:
            is_cheap = store.size() <= (_SMALL_STORE if state.get("provisional") else min(_TINY_STORE, _SMALL_STORE))
            change = max(len(pending), store.size() - state["records"]) / max(state["records"], 1)
            is_due = state["changes"] + len(pending) > 0 if is_cheap else change > _MOST_CHANGE
        records = [] if is_due else store.records(pending)
        if is_due or not {record.source for record in records} <= set(state["source_names"]):
            return self._resolve_fully(self.revision(), store.is_persistent, progress, is_partial_input, executor)
        return self.resolve_incrementally(records, self.revision(), progress, executor) if records else Resolved()

    def resolve_provisionally(self) -> Resolved:
        """Give every pending record an entity, in a time that doesn't grow with the store."""
        store, state = self._store, self._store.state()
        if state.get("recipe") != self._recipe or _SMALL_STORE >= store.size() >= 2 * state["records"]:
            return self._resolve_fully(self.revision(), True, quiet, is_provisional=True)
        pending = store.pending()
        return self.resolve_incrementally(store.records(pending), self.revision()) if pending else Resolved()

    def reopen(self, records: Iterable[int], revision: Revision) -> None:
        """Match the entities of these records afresh, and a small store whole."""
        if self._store.size() > _SMALL_STORE:
            self.resolve_incrementally(self._store.records(records), revision)
        else:
            self._resolve_fully(revision, True, quiet)

    def resolve_incrementally(
        self, records: list[Record], revision: Revision, progress: Progress = quiet, executor: Executor | None = None
    ) -> Resolved:
        store = self._store
        working, keys, shown = neighbourhood(store, self._profile, self._config, records)
        with open_executor(len(shown), opened=executor) as executor:
            resolution = working.resolve(self._profile, progress, executor)
        old = store.state()
        state = {"turn": old["turn"] + 1, "changes": old["changes"] + sum(record.pending for record in records)}
        named = name_entities(working, resolution, self._profile, str(state["turn"]), store)
        memberships = dict(named.memberships)
        for record in store.records(store.members(working.standing & named.aliases.keys())):
            if (unseen := record.membership) and record.number not in working.before:
                memberships[record.number] = unseen._replace(entity_id=named.aliases[unseen.entity_id])
        postings = keys.postings() if any(record.pending for record in records) else ()
        changes = memberships, named.aliases, named.review_pairs, postings
        store.update_entities(self._session, EntityUpdate(revision, *changes, state=state, revived=named.revived))
        resolution.counts.records, resolution.counts.sources = len(shown), len(working.listings.members.sources)
        return Resolved(resolution.counts, named.changed)

    def move(self, memberships: Mapping[int, Membership], revision: Revision, **state: Any) -> set[str]:
        """Put records into given entities, and return those that changed. An ID left empty becomes an alias."""
        store = self._store
        before = store.memberships(memberships)
        moved = {number: new for number, new in memberships.items() if before.get(number) != new}
        flows = Counter((before[n].entity_id, new.entity_id) for n, new in moved.items() if n in before)
        targets = {new.entity_id for new in memberships.values()}
        sources = {old for old, _ in flows} - targets
        emptied = sources - set(store.entity_ids(set(store.members(sources)) - moved.keys()))
        aliases = {old: new for (old, new), _ in reversed(flows.most_common()) if old in emptied}
        store.update_entities(
            self._session, EntityUpdate(revision, moved, aliases, state=state, revived=store.retired(targets))
        )
        return {entity for flow in flows for entity in flow} - emptied

    def _resolve_fully(
        self,
        revision: Revision,
        indexed: bool,
        progress: Progress,
        is_provisional: bool = False,
        executor: Executor | None = None,
    ) -> Resolved:
        """A provisional resolve saw a part of a crawl, and a small store is matched afresh when the rest comes."""
        store = self._store
        with open_executor(store.size(), self._config.executor, executor) as executor:
            working = whole_store(store, self._profile, self._config, progress, executor=executor)
            resolution = working.resolve(self._profile, progress, executor)
        size, sources = store.size(), sorted(working.listings.members.sources)
        state = {
            "turn": store.state().get("turn", 0) + 1,
            "recipe": self._recipe,
            "records": size,
            "changes": 0,
            "source_names": sources,
            "reference": self._config.reference,
            "provisional": is_provisional,
        }
        keys: Keys | None = None
        words: Iterable[tuple[int, list[float]]] = ()
        if drops_refit := store.state().get("tuning") and working.tuning is None:
            state["tuning"] = None
        if indexed:
            statistics, keys = resolution.statistics, Keys(working.listings, self._profile)
            words = keyed_words(working.listings.texts.vocabulary, statistics.by_word)
            state["lessons"] = {"size": statistics.size, "sources": statistics.learned, "model": self._profile.model}
        named, counts = name_entities(working, resolution, self._profile, str(state["turn"]), store), resolution.counts
        del working, resolution  # The store needs their memory.
        derived = named.review_pairs, keys.postings() if keys else (), words
        self._save(EntityUpdate(revision, named.memberships, named.aliases, *derived, state, True, named.revived))
        if drops_refit:
            self._warn(_REFIT_DROPPED)
        counts.records, counts.sources = size, len(sources)
        return Resolved(counts, named.changed)

    @stage
    def _save(self, update: EntityUpdate) -> None:
        self._store.update_entities(self._session, update)


def _recipe(config: Config) -> dict[str, Any]:
    """What the entities depend on besides the records. When it changes, everything is matched afresh."""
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
