"""These features come from a pair's whole titles, brands and part numbers."""

from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq, Postfix, Prefix
from rapidfuzz.process import cpdist

from scrapy_entityres.products.listings.catalogue import PairColumns
from scrapy_entityres.products.scoring.alignment import found_in
from scrapy_entityres.products.scoring.features.group import AGAINST, FOR, Choice, FeatureGroup
from scrapy_entityres.runtime.arrays import Array, objects

_NAMES = {"brand": Choice("brand", "brand"), "mpn": Choice("mpn", "part number")}


class ListingFields:
    """It holds each listing's title without its spaces, its brand and its part number."""

    def __init__(self, catalogue: PairColumns) -> None:
        parsed_field = catalogue.details_parser.field
        self.texts = objects(catalogue.parsed.texts[:])
        self.lengths = np.fromiter(map(len, self.texts), np.float32, len(self.texts))
        self.names = {
            "brand": objects([parsed_field[each.brand].text if each.brand else "" for each in catalogue.details]),
            "mpn": objects([each.mpn for each in catalogue.details]),
        }


class FieldComparison:
    """It compares the fields of a batch of pairs."""

    def __init__(self, fields: ListingFields, listings: tuple[Array, Array]) -> None:
        left, right = listings
        self.texts = fields.texts[left], fields.texts[right]
        self._shorter = np.maximum(np.minimum(fields.lengths[left], fields.lengths[right]), 1)
        self.same_start = self.share_in_common(Prefix.similarity)

        self.is_stated_twice: dict[str, Array] = {}
        self.is_named_by_other: dict[str, Array] = {}
        for name, values in fields.names.items():
            ours, theirs = values[left], values[right]
            self.is_stated_twice[name] = ours.astype(bool) & theirs.astype(bool)
            self.is_named_by_other[name] = _is_named(ours, self.texts[1]) | _is_named(theirs, self.texts[0])

    def share_in_common(self, similarity: Any) -> Array:
        """Give the characters that the titles have in common by some measure, as a share of the shorter."""
        one, other = (each.tolist() for each in self.texts)
        counts = cpdist(one, other, scorer=similarity, dtype=np.float32) if one else np.zeros(0, np.float32)
        return counts / self._shorter


def _is_named(values: Array, texts: Array) -> Array:
    found = values.astype(bool)
    found[found] = found_in(texts[found], values[found])
    return found


GROUP = FeatureGroup[FieldComparison]("Whole titles, brands and part numbers")


@GROUP.feature(FOR)
def subsequence(pairs: FieldComparison) -> Array:
    """The share of the shorter title's characters that the other has in the same order."""
    return pairs.share_in_common(LCSseq.similarity)


@GROUP.feature()
def same_start(pairs: FieldComparison) -> Array:
    """The share of the shorter title that is the start of both."""
    return pairs.same_start


@GROUP.feature()
def same_ends(pairs: FieldComparison) -> Array:
    """The share of the shorter title that is the start or the end of both."""
    return np.minimum(pairs.same_start + pairs.share_in_common(Postfix.similarity), 1)


@GROUP.feature(FOR, field=_NAMES)
def agrees(pairs: FieldComparison, field: str) -> Array:
    """One offer's {field} stands in the other's title or fields."""
    return pairs.is_named_by_other[field]


@GROUP.feature(AGAINST, field=_NAMES)
def absent(pairs: FieldComparison, field: str) -> Array:
    """Both offers have a {field}, and neither names the other's."""
    return pairs.is_stated_twice[field] & ~pairs.is_named_by_other[field]
