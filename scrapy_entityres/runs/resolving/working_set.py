"""A working set is the records of a store that one resolve looks at: all of them, or some and their neighbours."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.matching.clustering.constraints import Constraints
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.matching.listings import Listings
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.batches import RECORDS_A_BATCH, Batch, Batches
from scrapy_entityres.records.observations import Membership, Record
from scrapy_entityres.resolver import Knowledge, Resolution, resolve_listings
from scrapy_entityres.runs.delisting import Delistings
from scrapy_entityres.runs.resolving import learning
from scrapy_entityres.runs.resolving.index import Keys
from scrapy_entityres.runs.resolving.judgements import verdicts_of
from scrapy_entityres.runs.resolving.pins import standing_pins, with_pinned
from scrapy_entityres.runtime.arrays import Array, batched, numbered
from scrapy_entityres.runtime.progress import Progress, quiet
from scrapy_entityres.stores.base import BATCH, Store
from scrapy_entityres.stores.state import StoreState
from scrapy_entityres.text.fingerprints.digests import key_number

_MEMBERS_SHOWN = 30


@dataclass(frozen=True)
class WorkingSet:
    """A working set holds the listings, and all else from the store that a resolve of them needs."""

    listings: Listings
    before: dict[int, Membership]
    pending: set[int]
    """The records to match."""
    edited: set[int]
    """Those among them that have changed themselves."""
    knowledge: Knowledge
    standing: set[str] = field(default_factory=set)
    """The entities that are not formed afresh. They can gain members, and join through those."""

    def resolve(self, profile: Profile, progress: Progress, executor: Executor | None = None) -> Resolution:
        return resolve_listings(self.listings, profile, self.knowledge, progress, executor)

    def with_inertia(self, fresh_start_labels: float) -> "WorkingSet":
        """Give a working set whose unchanged records keep their partners unless the evidence is clear."""
        members = self.listings.members
        places = [
            place for place, n in enumerate(members.numbers.tolist()) if n in self.before and n not in self.pending
        ]
        entities = numbered([self.before[number].entity_id for number in members.numbers[places].tolist()])[0]
        earlier = np.full(len(self.listings), -1, np.int32)
        np.maximum.at(earlier, members.listings[places], entities)
        return replace(self, knowledge=replace(self.knowledge, earlier=earlier, fresh_start_labels=fresh_start_labels))


def is_outdated(state: StoreState, profile: Profile) -> bool:
    """Tell whether the store's statistics come from a release with another model."""
    return "lessons" in state and state["lessons"].get("model") != profile.model


def whole_store(
    store: Store,
    profile: Profile,
    config: Config,
    progress: Progress = quiet,
    executor: Executor | None = None,
) -> WorkingSet:
    """Read all the store's records."""
    state = store.state()
    standing = store.journal.decisions()
    decisions = Decisions(standing)
    delistings = Delistings.of(store)
    before = _all_memberships(store) if "turn" in state else {}
    pending = before.keys() & store.pending() if before else set()
    given = Batches.of(store.scan())

    def marked() -> Iterator[Batch]:
        for done, batch in enumerate(given.batches):
            progress("normalising", 0.4 * min(done * RECORDS_A_BATCH / max(given.size, 1), 1))
            yield batch._replace(decode=partial(_decode_marked, batch.decode, delistings)) if delistings else batch

    listings = profile.read(Batches(marked(), given.size), None, progress, decisions.names, executor)
    listings = _with_pins(listings, listings.pins, store, config)
    teaching = Decisions(learning.teaching(standing, state))
    knowledge = Knowledge(
        constraints=_constraints(listings, decisions, _unique_sources(profile, config), state),
        answers=learning.answers_of(listings.members, teaching, learning.file_labels(state)),
        verdicts=verdicts_of(store, profile, listings.members, is_whole_store=True),
        reference=config.reference,
        learns=config.learn,
        correction=learning.stored_correction(state, profile.model) if learning.is_refit(state) else None,
    )
    return WorkingSet(listings, before, pending, pending, knowledge)


def _all_memberships(store: Store) -> dict[int, Membership]:
    """Give every record's membership. Equal ones share one object, to save memory."""
    memberships: dict[int, Membership] = {}
    shared: dict[Membership, Membership] = {}
    for numbers in batched(range(1, store.last_number() + 1), 10 * BATCH):
        for number, membership in store.memberships(numbers).items():
            memberships[number] = shared.setdefault(membership, membership)
    return memberships


def neighbourhood(
    store: Store, profile: Profile, config: Config, records: list[Record], most_members: int | None = None
) -> tuple[WorkingSet, Keys, list[Record]]:
    """Read some records with their neighbours. Also give these records' keys, and all the records that were read.

    Their own entities are formed afresh. Their neighbours' entities are kept, and only some of their members are read.
    With `most_members`, that holds for their own entities too, which is enough to explain them but not to resolve them.
    """
    state = store.state()
    decisions = Decisions(store.journal.decisions())
    unique = _unique_sources(profile, config)
    learned = None if is_outdated(state, profile) else state["lessons"]["sources"]
    records = with_pinned(store, config, records)
    pending = {record.number for record in records}
    keys = Keys(profile.read(records, learned), profile)
    reopened = set(store.entity_ids(pending))
    neighbours = keys.neighbours(store)
    standing = set(store.entity_ids(neighbours)) - reopened
    wanted = {*neighbours, *store.members(reopened, most_members), *store.members(standing, _MEMBERS_SHOWN)}
    for source in unique:
        wanted.update(store.members(standing, source=source))
    wanted.update(number for number, entity in store.entities_of(decisions.names).values() if entity in standing)
    delistings = Delistings.of(store)
    records = list(_marked(records + store.records(sorted(wanted - pending)), delistings))
    before = {record.number: record.membership for record in records if record.membership}
    listings = profile.read(records, learned, apart=decisions.names)
    # A page of several variants is read whole only if one of them is pending. Any other pin stays as it was.
    entity = {record.name: record.membership and record.membership.entity_id for record in records}
    read_whole = {record.name for record in records if record.number in pending}
    pins = [(own, other) for own, other in listings.pins if other in read_whole or entity[own] == entity[other]]
    listings = _with_pins(listings, pins, store, config)
    knowledge = Knowledge(
        constraints=_constraints(listings, decisions, unique, state),
        answers=learning.answers_of(listings.members, decisions, ()),
        verdicts=verdicts_of(store, profile, listings.members, is_whole_store=False),
        reference=config.reference,
        correction=learning.stored_correction(state, profile.model),
        statistics=stored_statistics(store, state, profile, listings),
        standing=_listings_by_entity(listings, before, standing),
    )
    edited = {record.number for record in records if record.pending}
    return WorkingSet(listings, before, pending, edited & pending, knowledge, standing), keys, records


def _listings_by_entity(listings: Listings, before: dict[int, Membership], entities: set[str]) -> list[list[int]]:
    groups: dict[str, list[int]] = defaultdict(list)
    for number, listing in listings.members.listing_by_number().items():
        if number in before and before[number].entity_id in entities:
            groups[before[number].entity_id].append(listing)
    return list(groups.values())


def stored_statistics(store: Store, state: StoreState, profile: Profile, listings: Listings) -> CorpusStatistics | None:
    """Give what the last full resolve learned, for the words of these listings. That of another model is no use."""
    if is_outdated(state, profile):
        return None
    by_word = _word_statistics(store, listings.texts.vocabulary)
    return CorpusStatistics(state["lessons"]["size"], by_word, state["lessons"]["sources"])


def _unique_sources(profile: Profile, config: Config) -> list[str]:
    return sorted({*filter(None, [config.reference]), *profile.unique_sources})


def _with_pins(listings: Listings, pins: Sequence[tuple[str, str]], store: Store, config: Config) -> Listings:
    if not listings.pins:
        return listings
    return replace(listings, pins=standing_pins(pins, store.journal.decisions(), config.reference))


def _constraints(read: Listings, decisions: Decisions, unique_sources: Sequence[str], state: StoreState) -> Constraints:
    members = read.members
    # A product of the user's that is delisted may be listed again under a new SKU, which then takes over its rivals.
    delisted = set(members.listings[np.isin(members.numbers, state.get("delisted_own", []))].tolist())

    def listings(names: Collection[str]) -> list[int]:
        return [listing for listing in map(members.listing_of, names) if listing is not None]

    together = [group for group in map(listings, decisions.same()) if len(group) > 1]
    bans = ([*listings(ours)[:1], *listings(theirs)[:1]] for ours, theirs in decisions.different())
    apart = [ban for ban in bans if len(ban) == 2]
    apart += [[each for each in members.listings_of_source(name) if each not in delisted] for name in unique_sources]
    return Constraints(together, apart, list(map(listings, read.pins)))


def _decode_marked(decode: Callable[[], Iterable[Record]], delistings: Delistings) -> Iterator[Record]:
    return _marked(decode(), delistings)


def _marked(records: Iterable[Record], delistings: Delistings) -> Iterator[Record]:
    for record in records:
        if delistings:
            last = record.observations[-1]
            record.is_delisted = delistings.after(record.number, record.source, last.seen_at, last.run) is not None
        yield record


def _word_statistics(store: Store, vocabulary: Sequence[str]) -> Array:
    """A word that came after the last full resolve has only its document frequency."""
    words = store.words(vocabulary)
    newer = {key_number(word): word for word in vocabulary if word not in words}
    words |= {newer[key]: (postings.total,) for key, postings in store.postings(newer).items()}
    width = max(map(len, words.values()), default=1)
    return np.array([(*words.get(word, ()), *[0] * width)[:width] for word in vocabulary], float).reshape(-1, width)
