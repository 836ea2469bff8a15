"""People's decisions are recorded, and the entities are made to follow them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import Decision, WriteSession
from scrapy_entityres.records.observations import Membership, Record
from scrapy_entityres.runs.resolving.division import divided
from scrapy_entityres.runs.resolving.store_resolver import StoreResolver
from scrapy_entityres.runtime.arrays import components, numbered
from scrapy_entityres.stores.base import Revision, Store
from scrapy_entityres.text.times import now


def current_names(store: Store, names: Iterable[str]) -> dict[str, str]:
    """Give for each name the one that its record has now. That is the name itself unless the record has moved on."""
    given = {name: name for name in names}
    former = store.former_names(given)
    return given | {name: former[name][-1] for name in former.keys() - store.named(former).keys()}


def new_decisions(store: Store, given: Sequence[Decision]) -> list[Decision]:
    """Give the decisions of a file that the store lacks, under their records' present names.

    A file keeps the names that it was written with. So a decision that stands for the earlier holder of a name is not
    made again for the product that has taken the name over.
    """
    if not given:
        return []
    standing = store.journal.decisions()
    known, pairs = Decisions(standing), {(each.verdict, frozenset(each[1:3])) for each in standing}
    names = {name for each in given for name in each[1:3]}
    former, current = store.former_names(names), current_names(store, names)

    def stands(decision: Decision) -> bool:
        lefts, rights = ([name, *former.get(name, ())] for name in decision[1:3])
        return any((decision.verdict, frozenset((a, b))) in pairs for a in lefts for b in rights)

    moved = (each._replace(left=current[each.left], right=current[each.right]) for each in given if not stands(each))
    # Two names of one record need no decision.
    return [each for each in moved if (each.left != each.right or each in given) and known.add(each)]


class Decider:
    """A decider records decisions and applies them to the entities. The caller holds the store's lock."""

    def __init__(
        self, store: Store, session: WriteSession, resolver: StoreResolver, profile: Profile, config: Config
    ) -> None:
        self._store = store
        self._session = session
        self._resolver = resolver
        self._profile = profile
        self._config = config
        self._reference = config.reference

    def record(self, decisions: Iterable[Decision]) -> list[Decision]:
        """Keep those that are new, or none if any is a contradiction."""
        known, time = Decisions(self._store.journal.decisions()), now()
        new = [each._replace(made_at=each.made_at or time) for each in decisions if known.add(each)]
        self._store.journal.decide(self._session, new)
        return new

    def decide(self, decisions: Sequence[Decision], is_one_step: bool = False) -> list[Decision]:
        """Record and apply decisions, and return those that were new. Those of one step are undone together."""
        new = self.record(decisions)
        is_step = len(new) == 1 or (is_one_step and bool(new))
        first = self._store.journal.decisions()[-len(new)].number if is_step else None
        revision = self._resolver.revision("decision", first)
        if not self.uphold(revision) and new:
            self._resolver.move({}, revision)  # Undo needs to know what came after it.
        return new

    def uphold(self, revision: Revision, restored: Collection[str] = ()) -> set[str]:
        """Change the entities that break a decision, and no others. Returns those that changed.

        The `restored` entities may be older than the reference, and so may hold two of its products.
        """
        decisions = Decisions(self._store.journal.decisions())
        if not decisions and not restored:
            return set()
        # Dividing comes first, so that a record which left one entity for another doesn't bring the two together.
        changed = self._divide(self._banned(decisions), revision)
        changed |= self._join(decisions, revision)
        changed |= self._confirm(decisions, revision)
        if suspects := changed.union(restored):
            changed |= self._divide(self._banned(decisions) | self._own_together(decisions, suspects), revision)
        return changed

    def _banned(self, decisions: Decisions) -> set[int]:
        """Give the records that share an entity with one that they are decided to differ from."""
        where = self._store.entities_of(decisions.names)
        banned: set[int] = set()
        for groups in decisions.different():
            ours, theirs = ({where[name][1]: where[name][0] for name in group if name in where} for group in groups)
            banned.update(side[entity] for entity in ours.keys() & theirs.keys() for side in (ours, theirs))
        return banned

    def _own_together(self, decisions: Decisions, entity_ids: set[str]) -> set[int]:
        """Give the reference's records that share one of these entities, though no decision makes them the same."""
        if not self._reference:
            return set()
        own: dict[str, list[Record]] = defaultdict(list)
        for record in self._store.records(self._store.members(entity_ids, source=self._reference)):
            if record.membership:
                own[record.membership.entity_id].append(record)
        mixed = (records for records in own.values() if len({decisions.group(each.name)[0] for each in records}) > 1)
        return {record.number for records in mixed for record in records}

    def _divide(self, records: set[int], revision: Revision) -> set[str]:
        if not records:
            return set()
        return self._resolver.move(divided(self._store, self._profile, self._config, records), revision)

    def _join(self, decisions: Decisions, revision: Revision) -> set[str]:
        store = self._store
        where = store.entities_of(decisions.names)
        groups = [[where[name] for name in group if name in where] for group in decisions.same()]
        groups = [group for group in groups if len({entity for _, entity in group}) > 1]
        if not groups:
            return set()
        ends, entities = numbered([entity for group in groups for _, own in group for entity in (group[0][1], own)])
        part = dict(zip(entities, components(len(entities), ends[::2], np.array(ends[1::2])).tolist(), strict=True))
        members = dict(sorted(store.memberships(store.members(entities)).items()))
        kept: dict[int, str] = {}
        for entity, _ in Counter(membership.entity_id for membership in members.values()).most_common():
            kept.setdefault(part[entity], entity)
        moved = {number: old._replace(entity_id=kept[part[old.entity_id]]) for number, old in members.items()}
        for group in groups:
            entity_id = kept[part[group[0][1]]]
            moved |= self._as_decided({number: members[number] for number, _ in group}, entity_id)
        return self._resolver.move(moved, revision)

    def _confirm(self, decisions: Decisions, revision: Revision) -> set[str]:
        """Mark the records that were in one entity before they were decided to be the same."""
        where = self._store.entities_of(decisions.names)
        groups = [[where[name][0] for name in group if name in where] for group in decisions.same()]
        found = self._store.memberships(number for group in groups if len(group) > 1 for number in group)
        marked: dict[int, Membership] = {}
        for group in groups:
            if len(group) > 1 and any(found[number].matched_by != "decision" for number in group):
                marked |= self._as_decided({number: found[number] for number in group}, found[group[0]].entity_id)
        return self._resolver.move(marked, revision) if marked else set()

    def _as_decided(self, group: dict[int, Membership], entity_id: str) -> dict[int, Membership]:
        """Give the memberships of records that are decided to be the same, and that go into this entity.

        A decision on two competitors' offers makes their link to the reference's product no surer than it was.
        """
        confidence = 1.0
        if self._reference:
            own = self._store.members({each.entity_id for each in group.values()}, source=self._reference)
            if own and group.keys().isdisjoint(own):
                linked = self._store.entity_ids(own)
                confidence = max(each.confidence for each in group.values() if each.entity_id in linked)
        return dict.fromkeys(group, Membership(entity_id, "decision", confidence))
