"""This module makes a labelled set from records and their labels.

Converters name each record by a key, such as its id upstream or its position. Keys and their order could give the
labels away, so a set has its records shuffled and numbered instead.
"""

import random
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from labelled_sets.records import Record

SEED = 20240101

Pair = tuple[str, str, bool]
"""Two records' keys or ids, and whether they match."""


class Offer(NamedTuple):
    """An offer is a record with the label of its product, such as a barcode. The label is not in the record."""

    record: Record
    label: str


@dataclass(frozen=True)
class LabelledSet:
    """A set has records by their ids, and either each record's entity, some labelled pairs, or no labels."""

    records: Mapping[str, Record]
    entities: Mapping[str, str] | None = None
    pairs: Collection[Pair] | None = None

    def only(self, ids: Iterable[str]) -> "LabelledSet":
        """Keep these records of a set with entities. They keep their ids."""
        assert self.entities is not None
        records = {name: self.records[name] for name in ids}
        return replace(self, records=records, entities={name: self.entities[name] for name in records})


def by_position(offers: Iterable[Offer]) -> dict[str, Offer]:
    """Give offers that have no key their position as one."""
    return {str(position): offer for position, offer in enumerate(offers)}


def set_of_offers(offers: Mapping[str, Offer]) -> LabelledSet:
    """Make a set in which the offers with one label are one entity."""
    records = {}
    entities = {}
    entity_of_label: dict[str, str] = {}
    for key, name in _shuffled_ids(offers).items():
        record, label = offers[key]
        records[name] = record
        entities[name] = entity_of_label.setdefault(label, f"e{len(entity_of_label):06d}")
    return LabelledSet(records, entities)


def set_of_matches(records: Mapping[str, Record], matches: Iterable[tuple[str, str]]) -> LabelledSet:
    """Make a set in which the records that matches connect are one entity. Every other record stands alone."""
    connected = DisjointSet(records)
    for a, b in matches:
        connected.merge(a, b)
    return set_of_offers({key: Offer(record, connected[key]) for key, record in records.items()})


def set_of_pairs(records: Mapping[str, Record], pairs: Iterable[Pair]) -> LabelledSet:
    """Make a set in which only these pairs are labelled. A pair that is labelled both ways is left out."""
    ids = _shuffled_ids(records)
    verdicts = {(min(ids[a], ids[b]), max(ids[a], ids[b]), is_match) for a, b, is_match in pairs}
    agreed = [(a, b, is_match) for a, b, is_match in verdicts if (a, b, not is_match) not in verdicts]
    return LabelledSet({name: records[key] for key, name in ids.items()}, pairs=sorted(agreed))


def set_without_labels(records: Mapping[str, Record]) -> LabelledSet:
    return LabelledSet({name: records[key] for key, name in _shuffled_ids(records).items()})


def _shuffled_ids(keys: Iterable[str]) -> dict[str, str]:
    shuffled = sorted(keys)
    random.Random(SEED).shuffle(shuffled)
    return {key: f"r{number:06d}" for number, key in enumerate(shuffled)}
