"""An entity that breaks a decision is divided among its own members. No other entity gains or loses by that."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from scrapy_entityres.config import Config
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.matching.clustering.entity_ids import new_id
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.observations import Membership, Record
from scrapy_entityres.runs.resolving.working_set import neighbourhood
from scrapy_entityres.runtime.progress import quiet
from scrapy_entityres.stores.base import Store


class _Match(NamedTuple):
    """This says where matching under the decisions would put a record, and why."""

    cluster: int
    cluster_size: int
    matched_by: str | None
    confidence: float


def divided(store: Store, profile: Profile, config: Config, broken: Iterable[int]) -> dict[int, Membership]:
    """Give new memberships to all the members of these records' entities.

    Matching tells which side a member takes. Whether a part belongs with another entity is left to the next resolve.
    """
    decisions = Decisions(store.journal.decisions())
    records = store.records(sorted(broken))
    entity_ids = store.entity_ids(record.number for record in records)
    read, matches = _matched_afresh(store, profile, config, records)
    members: dict[str, list[Record]] = defaultdict(list)
    for record in sorted(read, key=lambda each: each.number):
        if record.membership:
            members[record.membership.entity_id].append(record)

    memberships: dict[int, Membership] = {}
    for entity_id in entity_ids:
        clusters: dict[int, list[Record]] = defaultdict(list)
        for record in members[entity_id]:
            clusters[matches[record.number].cluster].append(record)
        parts = _parts(list(clusters.values()), decisions, config.reference)
        largest, *others = sorted(parts, key=len, reverse=True)
        memberships.update(_as_entity(largest, entity_id, matches))
        for part in others:
            memberships.update(_as_entity(part, _id_of_part(store, part, entity_id), matches))
    return memberships


def _matched_afresh(
    store: Store, profile: Profile, config: Config, records: list[Record]
) -> tuple[list[Record], dict[int, _Match]]:
    """Match these records' entities among their neighbours. Give the records that were read, and each one's match."""
    working, _, read = neighbourhood(store, profile, config, records)
    resolution = working.resolve(profile, quiet)
    listings = working.listings.members.listing_by_number()
    clusters = {number: int(resolution.labels[listing]) for number, listing in listings.items()}
    sizes = Counter(clusters.values())
    matches = {}
    for number, listing in listings.items():
        cluster = clusters[number]
        reason = resolution.reasons[listing] or profile.alike_by(working.listings, listing)
        matches[number] = _Match(cluster, sizes[cluster], reason, float(resolution.confidences[listing]))
    return read, matches


def _parts(clusters: Sequence[list[Record]], decisions: Decisions, reference: str | None) -> list[list[Record]]:
    """Leave together the clusters that must be apart from the same others, since nobody asked to part them."""
    place_of = {record.name: place for place, cluster in enumerate(clusters) for record in cluster}
    opponents: dict[int, set[int]] = defaultdict(set)
    for groups in decisions.different():
        ours, theirs = ({place_of[name] for name in group if name in place_of} for group in groups)
        for place in ours:
            opponents[place] |= theirs
        for place in theirs:
            opponents[place] |= ours
    own = {place for place, cluster in enumerate(clusters) if any(each.source == reference for each in cluster)}
    for place in own:
        opponents[place] |= own - {place}

    parts: dict[frozenset[int] | int, list[Record]] = defaultdict(list)
    for place, cluster in enumerate(clusters):
        parts[frozenset(opponents[place]) or place] += cluster
    return list(parts.values())


def _as_entity(part: Sequence[Record], entity_id: str, matches: dict[int, _Match]) -> Iterator[tuple[int, Membership]]:
    """The new reasons hold only for a part that is one whole cluster. In any other, the members keep their own."""
    first = matches[part[0].number]
    is_cluster = first.cluster_size == len(part) and all(matches[r.number].cluster == first.cluster for r in part)
    for record in part:
        match = matches[record.number]
        if len(part) == 1:
            yield record.number, Membership(entity_id)
        elif record.membership and not is_cluster:
            yield record.number, record.membership._replace(entity_id=entity_id)
        else:
            yield record.number, Membership(entity_id, match.matched_by, match.confidence)


def _id_of_part(store: Store, part: Sequence[Record], left: str) -> str:
    """Give a part that leaves the entity `left` its own earlier ID, or else one that no entity has."""
    names = sorted(record.name for record in part)
    retired = store.retired(map(new_id, names))
    if earlier := next((each for each in map(new_id, names) if each in retired), None):
        return earlier
    fresh = (new_id(f"{names[0]} {left} {attempt}") for attempt in count())
    return next(each for each in fresh if not store.in_use([each]))
