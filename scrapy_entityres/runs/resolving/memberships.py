"""This module turns the clusters of one resolve into each record's membership of an entity."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import compress, count

import numpy as np

from scrapy_entityres.matching.clustering.entity_ids import assign_ids, new_id
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import ReviewPair
from scrapy_entityres.records.observations import Membership
from scrapy_entityres.resolver import Resolution
from scrapy_entityres.runs.resolving.working_set import WorkingSet
from scrapy_entityres.runtime.arrays import Array, compacted, objects
from scrapy_entityres.runtime.memory import stage
from scrapy_entityres.stores.base import Store

_MANY_EDITS = 20


@dataclass
class Named:
    """These are the changes to write to the store, once the clusters have their entity IDs."""

    memberships: Mapping[int, Membership]
    """By record number: those that changed, and every pending record's."""
    aliases: dict[str, str]
    review_pairs: list[ReviewPair]
    changed: set[str]
    """The entities that gained or lost a member."""
    revived: set[str]


@stage
def name_entities(working: WorkingSet, resolution: Resolution, profile: Profile, salt: str, store: Store) -> Named:
    """Give the clusters their entity IDs. The members of entities that were not formed afresh keep their reasons."""
    before, members = working.before, working.listings.members
    clusters = compacted(resolution.labels)[1]
    by_record = clusters[members.listings]
    _, firsts, sizes = np.unique(by_record, return_index=True, return_counts=True)
    seeds = [members.names[first] for first in firsts.tolist()]
    known = list(zip(members.numbers.tolist(), by_record.tolist(), strict=True)) if before else []
    # In a tie, an ID stays with the records that have not changed, and then with the oldest.
    edited = _edited_alone(working) if before else set()
    known.sort(key=lambda each: (each[0] in edited, each))
    former = ((cluster, before[number].entity_id) for number, cluster in known if number in before)
    plain = list(map(new_id, seeds)) if "turn" in store.state() else []
    kept = {membership.entity_id for membership in before.values()}
    ids, aliases = assign_ids(
        seeds, former, salt, retired := store.retired(plain), kept | store.in_use(set(plain) - kept)
    )

    is_alone = (sizes[clusters] == 1).tolist()
    reasons = (
        None if is_alone[n] else reason or profile.alike_by(working.listings, n)
        for n, reason in enumerate(resolution.reasons)
    )
    levels, level = np.unique(resolution.confidences, return_inverse=True)
    confidences = objects(levels.tolist())[level]  # Equal ones share one object.
    by_listing = np.fromiter(map(Membership, objects(ids)[clusters], reasons, confidences), object, len(clusters))
    memberships: Mapping[int, Membership]
    if before or working.pending:
        memberships = formed = dict(zip(members.numbers.tolist(), by_listing[members.listings].tolist(), strict=True))
        changed = _leave_only_changes(formed, working)
    else:
        memberships, changed = _ByPlace(members.numbers, by_listing[members.listings]), set(ids)

    first = members.numbers[members.rows.firsts]
    left, right = first[resolution.review_pairs.left], first[resolution.review_pairs.right]
    scores = resolution.review_pairs.values.astype(np.float64).round(3).tolist()
    review_pairs = list(map(ReviewPair, np.minimum(left, right).tolist(), np.maximum(left, right).tolist(), scores))
    return Named(memberships, aliases, review_pairs, changed - aliases.keys(), retired.intersection(ids))


class _ByPlace(Mapping[int, Membership]):
    """This maps a whole store's record numbers by their places in a list, in a tenth of the memory of a dict."""

    def __init__(self, numbers: Array, memberships: Array) -> None:
        places = np.full(numbers.max(initial=0) + 1, None, object)
        places[numbers] = memberships
        self._places: list[Membership | None] = places.tolist()

    def __getitem__(self, number: int) -> Membership:
        if number < len(self._places) and (membership := self._places[number]):
            return membership
        raise KeyError(number)

    def __iter__(self) -> Iterator[int]:
        return compress(count(), self._places)

    def __len__(self) -> int:
        return len(self._places) - self._places.count(None)


def _leave_only_changes(memberships: dict[int, Membership], working: WorkingSet) -> set[str]:
    """Take out the memberships that need not be written, and give the entities that gained or lost a member."""
    changed = {new.entity_id for number, new in memberships.items() if number not in working.before}
    members = working.listings.members
    own = members.numbers[members.are_of_source(working.knowledge.reference)].tolist()
    joined_by_reference = {memberships[number].entity_id for number in own if _has_moved(number, memberships, working)}
    for number, old in working.before.items():
        new = memberships[number]
        if old.entity_id != new.entity_id:
            changed.update([old.entity_id, new.entity_id])
        if old.entity_id in working.standing and old.matched_by is not None:
            # A confidence is that of the link to the reference, so it changes when the reference's record joins.
            confidence = new.confidence if new.entity_id in joined_by_reference else old.confidence
            new = memberships[number] = Membership(new.entity_id, old.matched_by, confidence)
        if new == old and number not in working.pending:
            del memberships[number]
    return changed


def _has_moved(number: int, memberships: dict[int, Membership], working: WorkingSet) -> bool:
    old = working.before.get(number)
    return old is None or number in working.pending or old.entity_id != memberships[number].entity_id


def _edited_alone(working: WorkingSet) -> set[int]:
    """Give the edited records, but none of a source that has reworded most of its own at once."""
    members = working.listings.members
    is_edited = np.isin(members.numbers, list(working.edited & working.before.keys()))
    edits, sizes = (np.bincount(members.source_numbers, weights) for weights in (is_edited, None))
    is_reworded = (edits >= _MANY_EDITS) & (2 * edits > sizes)
    return set(members.numbers[is_edited & ~is_reworded[members.source_numbers]].tolist())
