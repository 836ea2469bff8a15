"""These features come from a pair's whole texts, prices, brands and part numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel, Postfix, Prefix
from rapidfuzz.process import cpdist

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.products.listings.catalogue import PairColumns
from scrapy_entityres.products.scoring.alignment import found_in
from scrapy_entityres.runtime.arrays import Array, objects


class FieldEvidence:
    """It holds each listing's texts, brand and part number."""

    def __init__(self, catalogue: PairColumns) -> None:
        self._catalogue = catalogue
        field = catalogue.details_parser.field
        self._brands = objects([field[each.brand].text if each.brand else "" for each in catalogue.details])
        self.texts, self._sorted_words = objects(catalogue.parsed.texts[:]), objects(catalogue.parsed.sorted_words[:])
        self._lengths = np.fromiter(map(len, self.texts), np.float32, len(self.texts))
        self._mpns = objects([each.mpn for each in catalogue.details])

    def features(self, left: Array, right: Array, texts: Sequence[Array]) -> Features:
        """`texts` holds the left listings' texts and the right ones'."""
        catalogue = self._catalogue
        gap = np.abs(catalogue.log_prices[left] - catalogue.log_prices[right])
        ours, theirs = catalogue.currencies[left], catalogue.currencies[right]
        priced = ~np.isnan(gap) & ((ours == theirs) | (ours == 0) | (theirs == 0))
        gap = np.where(priced, gap, 0)
        one, other = texts[0].tolist(), texts[1].tolist()
        lengths = self._lengths[left], self._lengths[right]
        shorter, both = np.maximum(np.minimum(*lengths), 1), np.maximum(np.add(*lengths), 1)
        common = (both - _compare(one, other, Indel.distance)) / 2
        start, end = (_compare(one, other, metric.similarity) / shorter for metric in (Prefix, Postfix))
        our_words, their_words = self._sorted_words[left].tolist(), self._sorted_words[right].tolist()
        return {
            "priced": priced,
            "price_gap": np.minimum(gap, 2),
            "price_close": priced * np.exp(-gap * 5),
            "price_equal": priced * np.exp(-gap * 50),
            "ratio": 2 * common / both,
            "subsequence": common / shorter,
            "same_start": start,
            "same_ends": np.minimum(start + end, 1),
            "sorted_ratio": _compare(our_words, their_words, Indel.normalized_similarity),
            **self._named("brand", self._brands, left, right, texts),
            **self._named("mpn", self._mpns, left, right, texts),
        }

    def _named(self, name: str, values: Array, left: Array, right: Array, texts: Sequence[Array]) -> Features:
        """Whether either side's value stands in the other's text."""
        stated, found = [], np.zeros(len(left), bool)
        for one, theirs in ((left, texts[1]), (right, texts[0])):
            has = values[one].astype(bool)
            found[has] |= found_in(theirs[has], values[one[has]])
            stated.append(has)
        return {f"{name}_agrees": found, f"{name}_absent": stated[0] & stated[1] & ~found}


def _compare(one: list[str], other: list[str], scorer: Any) -> Array:
    return cpdist(one, other, scorer=scorer, dtype=np.float32) if one else np.zeros(0, np.float32)
