"""Pending records get their entities: by a full resolve of the store, or among their neighbours alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.matching.learning.quality import quality_from_json, quality_to_json
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import WriteSession
from scrapy_entityres.records.observations import Membership, Record
from scrapy_entityres.resolver import Counts
from scrapy_entityres.runs.resolving import learning
from scrapy_entityres.runs.resolving.index import KEY_SCHEME, Keys, keyed_words
from scrapy_entityres.runs.resolving.memberships import name_entities
from scrapy_entityres.runs.resolving.working_set import neighbourhood, whole_store
from scrapy_entityres.runtime.executors import open_executor
from scrapy_entityres.runtime.memory import stage
from scrapy_entityres.runtime.progress import Progress, quiet
from scrapy_entityres.stores.base import EntityUpdate, Revision, Store
from scrapy_entityres.stores.state import LabelCounts, StoreState
from scrapy_entityres.text.fingerprints.digests import key_number
from scrapy_entityres.text.times import now

# Below this size a full resolve is about as quick as an incremental one.
_SMALL_STORE = 5000
# Below this one, a few records change the statistics.
_TINY_STORE = 200
# `Profile.most_change` has a share for stores of each of these sizes.
_STORE_SIZES = (30_000, 300_000)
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
    is_incremental: bool = False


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
        """A few changes are matched among their neighbours. With `full`, earlier matches count for nothing."""
        store = self._store
        state = store.state()
        # The index serves later runs, and a store in memory ends with this one.
        resolve_fully = partial(
            self._resolve_fully, self.revision(), store.is_persistent, progress, is_partial_input, executor
        )
        has_other_verdicts = state.get("judgements", [0, 0]) != store.judgements.summary()
        if full or state.get("recipe") != self._recipe or has_other_verdicts:
            return resolve_fully()
        pending = store.pending()
        changes = state["changes"] + len(pending)
        is_cheap = store.size() <= (_SMALL_STORE if state.get("provisional") else _TINY_STORE)
        if changes and (is_cheap or changes >= state["records"]):
            return resolve_fully()
        if changes > _most_change(state["records"], self._profile) * state["records"]:
            return resolve_fully(has_inertia=not state.get("provisional"))
        records = store.records(pending)
        has_new_source = not {record.source for record in records} <= set(state["source_names"])
        if has_new_source or self._has_other_labels(learning.with_new_records(state, records)):
            return resolve_fully(has_inertia=True)
        return self.resolve_incrementally(records, self.revision(), progress, executor) if records else Resolved()

    def _has_other_labels(self, counts: LabelCounts) -> bool:
        """Tell whether there is more to learn or to measure than at the last full resolve."""
        has_answers = self._config.learn and learning.has_other_answers(counts, self._store.journal.decisions())
        return has_answers or learning.has_many_new_records(counts)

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
        state["labels"] = learning.with_new_records(old, records)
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
        return Resolved(_with_quality(counts, old, self._profile), named.changed, is_incremental=True)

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
        has_inertia: bool = False,
    ) -> Resolved:
        """Match all the records afresh. With `indexed`, also save what an incremental resolve needs.

        A provisional resolve saw a part of a crawl, and a small store is matched afresh when the rest comes.
        With `has_inertia`, the standing matches change only on clear evidence.
        """
        store = self._store
        old = store.state()
        judgements = store.judgements.summary()  # A judge may add more meanwhile, which the next resolve must see.
        with open_executor(store.size(), self._config.executor, executor) as executor:
            working = whole_store(store, self._profile, self._config, progress, executor=executor)
            # While a store had one source, that may have been a pile of offers from many shops, for all that was known.
            had_one_source = len(old.get("source_names", ())) == 1 < len(working.listings.members.sources)
            if has_inertia and not had_one_source:
                working = working.with_inertia(learning.labels_for_a_fresh_start(old))
            resolution = working.resolve(self._profile, progress, executor)
        state = StoreState(
            turn=old.get("turn", 0) + 1,
            recipe=self._recipe,
            records=store.size(),
            changes=0,
            source_names=sorted(working.listings.members.sources),
            reference=self._config.reference,
            provisional=is_provisional,
            tuning=learning.next_tuning(old, resolution.learned, self._profile.model),
            labels=learning.counted(resolution.label_count, store.journal.decisions()),
            judgements=judgements,
            quality=quality_to_json(resolution.quality),
        )
        warnings = [_REFIT_DROPPED] if learning.is_refit(old) and not state["tuning"] else []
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
        return Resolved(_with_quality(counts, state, self._profile), named.changed, warnings)

    @stage
    def _save(self, update: EntityUpdate) -> None:
        self._store.update_entities(self._session, update)


def _most_change(size: int, profile: Profile) -> float:
    return float(np.interp(size, _STORE_SIZES, profile.most_change))


def _with_quality(counts: Counts, state: StoreState, profile: Profile) -> Counts:
    """Add what the last full resolve measured and learned. Only products can have barcodes."""
    rows = quality_from_json(state.get("quality", [])[:1]) if profile.has_prices else []
    return replace(counts, quality=rows[0] if rows else None, learned_from=(state.get("tuning") or {}).get("pairs", 0))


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
    recipe = {name: saved[name] for name in kept} | {"unique": unique, "vocabulary": vocabulary, "keys": KEY_SCHEME}
    # The recipes of earlier releases don't have this setting, and must still equal the default one.
    return recipe if config.learn else recipe | {"learn": False}
