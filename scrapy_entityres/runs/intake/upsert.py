"""This module gives staged items their records' names, and extends or adds to those records' observations."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain

from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.crawls import of_one_crawl
from scrapy_entityres.records.names import Naming, is_alike
from scrapy_entityres.records.observations import Observation, Record, StagedItem
from scrapy_entityres.records.reference import competitor_urls
from scrapy_entityres.records.repeats import content
from scrapy_entityres.records.shop_items.identity import offer_key
from scrapy_entityres.runs.delisting import Delistings
from scrapy_entityres.runs.naming.offer_names import name_offers
from scrapy_entityres.stores.base import Store
from scrapy_entityres.stores.repeats import is_plain_repeat, is_repriced

FreeNames = Callable[[Mapping[str, Sequence[Observation]], Mapping[str, Record]], list[str]]
"""Given the new observations and the known records by name, this frees and returns the names that others now have."""


class Upserter:
    """An upserter moves staged items into records, and marks as pending those that need matching."""

    def __init__(self, store: Store, profile: Profile, free_names: FreeNames, reference: str | None) -> None:
        self._store = store
        self._naming = profile.naming
        self._identifying = (*profile.matched_roles, "sku", "url")
        self._free_names = free_names
        self._reference = reference

    def upsert_run(self, run: int) -> Sequence[int]:
        """Upsert a run's staged items, and return the numbers of their records."""
        store = self._store
        delistings = Delistings.of(store)
        quick = store.upsert_known(run, delistings.after) if store.size() else store.adopt_staged(run)
        rest = (record.number for batch in store.staged_items(run) for record in self.upsert(batch, delistings))
        return array("q", chain(quick, rest))

    def upsert(self, staged_items: Sequence[StagedItem], delistings: Delistings) -> list[Record]:
        """Upsert a batch, and return each item's record."""
        names = [f"{staged.observation.source}:{staged.base_id}" for staged in staged_items]
        known = self._store.named(set(names))
        settled = name_offers(staged_items, names, known, self._store, self._naming, self._reference)
        self._tell_apart(staged_items, names, known, settled)
        additions: dict[str, list[Observation]] = defaultdict(list)
        for name, staged in zip(names, staged_items, strict=True):
            additions[name].append(staged.observation)
        for name in self._free_names(additions, known):
            del known[name]
        older = []
        for name, observations in additions.items():
            source = observations[0].source
            record = known.get(name)
            if record is None and len(observations) == 1:
                known[name] = Record(source, name[len(source) + 1 :], observations)
                continue
            if record is None:
                record = known[name] = Record(source, name[len(source) + 1 :], [])
            if history := self._observe(record, observations, delistings):
                older.append(Record(source, record.id, history))
        records_of = [known[name] for name in names]
        self._store.upsert(staged_items, records_of, older)
        return records_of

    def _tell_apart(
        self, staged_items: Sequence[StagedItem], names: list[str], known: dict[str, Record], settled: set[int]
    ) -> None:
        """Add a hash to the names of different items under one base id, and load the records of those names."""
        groups: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(names):
            if staged_items[place].id_kind != "hash" and place not in settled:
                groups[name].append(place)
        own_names: dict[int, str] = {}
        contested: set[int] = set()
        for name, places in groups.items():
            stored = known.get(name)
            observations = {place: staged_items[place].observation for place in places}
            unlike = [
                p
                for p, seen in observations.items()
                if not (stored and self._naming.is_alike(stored.roles, seen.roles))
            ]
            if unlike:
                earlier = stored.observations if stored else []
                if self._naming.disagree([*earlier, *observations.values()], staged_items[places[0]].id_kind):
                    contested.update(unlike)
                own_names |= {p: f"{name}#{self._naming.suffix(observations[p].roles)}" for p in unlike}
        # An item keeps the hashed name that it has, even on a night when it is alone under its base id.
        known |= self._store.named(own_names.values())
        for place, name in own_names.items():
            if place in contested or name in known:
                names[place] = name

    def _observe(self, record: Record, observations: list[Observation], delistings: Delistings) -> list[Observation]:
        """Bring a record up to date, and return the observations that are not of its latest crawl."""
        before = record.roles
        earlier = record.observations
        history: list[Observation] = []
        if record.observations and _comes_back(record, max(observations, key=_age), delistings):
            history = record.observations
            record.observations = []
        elif len(earlier) == len(observations) == 1 and is_plain_repeat(earlier[0], observations[0]):
            earlier[0].seen_at = observations[0].seen_at
            earlier[0].run = observations[0].run
            return history
        history += _add_observations(record, observations)
        record.pending = (
            record.pending
            or not is_alike(before, record.roles, self._identifying)
            or before.get("gtin") != record.roles.get("gtin")
            or competitor_urls(Record("", "", earlier)) != competitor_urls(record)
        )
        return history


def _comes_back(record: Record, seen: Observation, delistings: Delistings) -> bool:
    """Tell whether a record was delisted between two sightings, so that one observation can't span both."""
    last = record.observations[-1]
    crawl = delistings.after(record.number, last.source, last.seen_at, last.run)
    return crawl is not None and crawl.run != seen.run and crawl.newest <= seen.seen_at


def _add_observations(record: Record, observations: list[Observation]) -> list[Observation]:
    """Give a record the observations of its latest crawl, and return the others."""
    if len(record.observations) == len(observations) == 1 and is_repriced(record.observations[0], observations[0]):
        history = record.observations
        record.observations = observations
        return history
    history = []
    current = {content(each): each for each in record.observations}
    for seen in sorted(observations, key=_age):
        key = content(seen)
        same = current.get(key)
        newest = next(reversed(current.values()), None)
        if newest and _age(seen) < _age(newest) and not of_one_crawl(seen, newest):
            history += [] if same and same.first_seen <= seen.seen_at else [seen]
            continue
        if same:
            same.run = max(same.run, seen.run)
            same.seen_at = max(same.seen_at, seen.seen_at)
        current[key] = current.pop(key, seen)
        while not of_one_crawl(next(iter(current.values())), current[key]):
            history.append(current.pop(next(iter(current))))
    order = sorted(current, key=lambda key: (current[key].seen_at, len(current[key].roles), key))
    record.observations = [current[key] for key in order]
    return history


def _age(observation: Observation) -> tuple[str, int]:
    return observation.seen_at, observation.run


def identity(staged: StagedItem, naming: Naming) -> tuple[str, str, str]:
    """Give what tells an item's record from all others: its source, its ID and a digest of what it describes."""
    roles = staged.observation.roles
    return staged.observation.source, staged.base_id, naming.suffix(roles) + offer_key(roles)
