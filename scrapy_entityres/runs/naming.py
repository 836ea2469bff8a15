"""From the clusters of one resolve to each record's entity."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from scrapy_entityres.arrays import objects
from scrapy_entityres.clustering.identity import assign_ids
from scrapy_entityres.model import Doubt, Membership
from scrapy_entityres.profiles.base import Matching
from scrapy_entityres.resolver import Resolution


@dataclass
class Named:
    memberships: dict[int, Membership]
    """By record number: those that changed, and every pending record's."""
    aliases: dict[str, str]
    doubts: list[Doubt]
    changed: set[str]
    """The entities that gained or lost a member."""


def name_entities(
    matching: Matching,
    resolution: Resolution,
    before: Mapping[int, Membership],
    pending: Collection[int],
    standing: Collection[str],
    salt: str,
) -> Named:
    """`standing` holds the entities that were not formed afresh, whose members keep their reasons."""
    members = matching.members
    clusters = np.unique(resolution.labels, return_inverse=True)[1]
    by_record = clusters[members.listings]
    _, firsts, sizes = np.unique(by_record, return_index=True, return_counts=True)
    numbers = members.numbers.tolist()
    known = zip(by_record.tolist(), numbers, strict=True) if before else ()
    former = ((cluster, before[number].entity_id) for cluster, number in known if number in before)
    ids, aliases = assign_ids([members.names[first] for first in firsts.tolist()], former, salt)

    is_alone = (sizes[clusters] == 1).tolist()
    reasons = (None if is_alone[n] else reason or matching.alike_by(n) for n, reason in enumerate(resolution.reasons))
    by_listing = objects(list(map(Membership, objects(ids)[clusters], reasons, resolution.confidences.tolist())))
    memberships = dict(zip(numbers, by_listing[members.listings].tolist(), strict=True))
    changed = {new.entity_id for number, new in memberships.items() if number not in before} if before else set(ids)
    for number, old in before.items():
        new = memberships[number]
        if old.entity_id != new.entity_id:
            changed.update([old.entity_id, new.entity_id])
        if old.entity_id in standing and old.matched_by is not None:
            new = memberships[number] = old._replace(entity_id=new.entity_id)
        if new == old and number not in pending:
            del memberships[number]

    first = members.numbers[members.rows.values[members.rows.starts[:-1]]]
    left, right = first[resolution.doubts.left], first[resolution.doubts.right]
    columns = np.minimum(left, right), np.maximum(left, right), resolution.doubts.values.astype(np.float64).round(3)
    doubts = list(map(Doubt, *(column.tolist() for column in columns)))
    return Named(memberships, aliases, doubts, changed - aliases.keys())
