"""The `image` profile groups pictures with their copies."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from scrapy_entityres.matching.blocking import Texts
from scrapy_entityres.matching.blocking.hashed import Buckets, within
from scrapy_entityres.matching.scoring.pictures import HASHES, NEAR, picture_evidence, picture_table, placeholders
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.profiles.plain import Comparison, PlainListings, PlainProfile, PlainScorer, texts_of
from scrapy_entityres.records import names
from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.text.fingerprints.shingles import blocks, hamming
from scrapy_entityres.text.normalize import normalize

MatchFields = tuple[str, str, str]
"""The picture's fingerprint and, if the record has a title, that and its source."""


def _index(column: int) -> Buckets:
    return Buckets(HASHES[column], lambda texts: blocks(texts.prints[:, column], NEAR + 1), 100, within(NEAR, column))


class ImageProfile(PlainProfile[MatchFields]):
    """This profile blocks pictures by their perceptual hashes. A title serves only to find placeholder pictures."""

    reason = "image"
    naming = names.IMAGES
    matched_roles = ("image", "picture", "title")
    bare_role = "image"
    needs_pictures = True
    default_blockers = tuple(map(_index, range(len(HASHES))))

    def match_fields(self, record: Record) -> MatchFields:
        title = normalize(record.roles.get("title", "")[:1000])
        return record.roles.get("picture", ""), title, record.source if title else ""

    def is_distinctive(self, fields: Sequence[MatchFields]) -> Array:
        shared = placeholders(fields)
        return np.array([bool(each[0]) and each[0] not in shared for each in fields], bool)

    def texts(self, fields: list[MatchFields]) -> Texts:
        keys = [each[0] * usable for each, usable in zip(fields, self.is_distinctive(fields).tolist(), strict=True)]
        return texts_of(keys, ([] for _ in keys))._replace(prints=picture_table(keys))

    def scorer(self, listings: PlainListings[MatchFields], known: CorpusStatistics | None) -> ImageScorer:
        return ImageScorer(listings, known)


class ImageScorer(PlainScorer[MatchFields]):
    """This scorer compares pictures by their hashes and their thumbnails."""

    def compare(self, left: Array, right: Array) -> Comparison:
        return Comparison(*picture_evidence(self.texts.prints, left, right))

    def explain(self, left: int, right: int) -> list[str]:
        if lacking := [side for side, each in (("A", left), ("B", right)) if not self.texts.keys[each]]:
            return [f"The picture of {side} is blank, a placeholder or unreadable" for side in lacking]
        distances = hamming(self.texts.prints[left], self.texts.prints[right])
        lines = [f"Their {name}es differ in {bits} of 64 bits" for name, bits in zip(HASHES, distances, strict=False)]
        is_alike = self.compare(np.array([left]), np.array([right])).features["unlike"][0] < 1
        return [*lines, f"Their thumbnails {'agree' if is_alike else 'differ'} in colour and detail"]
