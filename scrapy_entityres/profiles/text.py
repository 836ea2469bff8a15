"""The `text` profile matches short texts, such as names, addresses and the lines of a file."""

from __future__ import annotations

import re

import numpy as np
from rapidfuzz import fuzz

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import Texts
from scrapy_entityres.matching.blocking.by_size import BySize
from scrapy_entityres.matching.scoring.comparators import comparator
from scrapy_entityres.matching.scoring.odds import log_odds
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.products.vocabulary import own_noise
from scrapy_entityres.profiles.plain import Comparison, PlainListings, PlainProfile, PlainScorer, texts_of
from scrapy_entityres.records import names
from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.arrays import Array, objects
from scrapy_entityres.text.addresses import NameNormalizer
from scrapy_entityres.text.fingerprints.shingles import hashes_of

# The threshold by the length of the shorter text. A score is the similarity less the excess of this over 0.8.
_BY_LENGTH = ((5, 51), (0.95, 0.8))
_LONGEST = 2000
_NUMBERS = re.compile(r"\d+(?:\.\d+)?").findall


class TextProfile(PlainProfile[str]):
    """This profile matches a record by the first of its text, title, company and address."""

    naming = names.TEXTS
    matched_roles = ("text", "title", "company", "address")
    bare_role = "text"
    thresholds = (0.8, 0.7)
    default_blockers = (BySize(),)

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._normalizer = NameNormalizer(own_noise(config.vocabulary))

    def match_fields(self, record: Record) -> str:
        roles = record.roles
        return self._normalizer.text(next((roles[role] for role in self.matched_roles if role in roles), ""))

    def texts(self, fields: list[str]) -> Texts:
        return texts_of(fields)._replace(prints=hashes_of(list(map(_numbers_in, fields)))[:, None])

    def scorer(self, listings: PlainListings[str], known: CorpusStatistics | None) -> TextScorer:
        return TextScorer(listings, known, self.config)


def _numbers_in(text: str) -> str:
    return " ".join(sorted(_NUMBERS(text)))


class TextScorer(PlainScorer[str]):
    """This scorer compares texts by their edit similarity. They must hold the same numbers."""

    least_checked = 0.5

    def __init__(self, listings: PlainListings[str], known: CorpusStatistics | None, config: Config) -> None:
        super().__init__(listings, known)
        self._numbers = list(map(_numbers_in, self.fields))
        self._config = config
        self._cut = objects([text[:_LONGEST] for text in self.fields])

    def compare(self, left: Array, right: Array) -> Comparison:
        similarity, excess = self._measure(left, right)
        odds = log_odds((similarity - excess).astype(float) + 1e-6)
        return Comparison(odds, {"similarity": similarity, "excess": excess})

    def conflict(self, left: int, right: int) -> str | None:
        ours, theirs = self._numbers[left], self._numbers[right]
        return None if ours == theirs else f"the numbers differ ({ours or 'none'} against {theirs or 'none'})"

    def needs_review(self, left: int, right: int) -> bool:
        """A text with a number names something, and there a word swapped for an unlike one names something else."""
        if not self._numbers[left] or self._config.comparator:
            return False
        one, other = self._cut[left].split(), self._cut[right].split()
        ours, theirs = ("".join(word for word in a if word not in b) for a, b in ((one, other), (other, one)))
        if not ours or not theirs or len(one) == 1:
            return False
        is_slip = sorted(ours) == sorted(theirs) or (len(ours) > 1 and fuzz.ratio(ours, theirs) >= 65)
        return not is_slip

    def explain(self, left: int, right: int) -> list[str]:
        [similarity], [excess] = self._measure(np.array([left]), np.array([right]))
        lines = [f'Compared as "{self.fields[left][:200]}" and "{self.fields[right][:200]}"']
        lines.append(f"Similarity {similarity:.2f}" + (f", less {excess:.2f} for so short a text" if excess else ""))
        return lines + [f"Conflict: {each}" for each in [self.conflict(left, right)] if each]

    def _measure(self, left: Array, right: Array) -> tuple[Array, Array]:
        config, one, other = self._config, self._cut[left].tolist(), self._cut[right].tolist()
        choices = [config.comparator] if config.comparator else ["ratio", "token_sort_ratio"]
        similarity = np.max([comparator(choice, self.fields)(one, other) for choice in choices], axis=0)
        lengths = np.fromiter(map(len, self.fields), np.int32, len(self.fields))
        shorter = np.minimum(lengths[left], lengths[right])
        # A threshold of the user's own is a similarity, whatever the length.
        excess = (np.interp(shorter, *_BY_LENGTH) - _BY_LENGTH[1][1]) * (config.match_threshold is None)
        return similarity * (shorter > 0), excess.astype(np.float32)
