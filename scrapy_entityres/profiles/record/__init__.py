"""The `record` profile matches records with any fields."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from rapidfuzz import fuzz

from scrapy_entityres.config import Config, Field
from scrapy_entityres.errors import SettingError
from scrapy_entityres.matching.blocking import Texts
from scrapy_entityres.matching.blocking.by_size import WhenFew
from scrapy_entityres.matching.blocking.rare_keys import RareKeys
from scrapy_entityres.matching.scoring import fellegi_sunter
from scrapy_entityres.matching.scoring.comparators import comparator
from scrapy_entityres.matching.scoring.competition import discount_outranked
from scrapy_entityres.matching.scoring.odds import log_odds
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.profiles.plain import Comparison, PlainListings, PlainProfile, PlainScorer, texts_of
from scrapy_entityres.profiles.record.wording import Pairing, ShortFields, with_codes
from scrapy_entityres.records import names
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.roles import WHOLE_RECORD, Mapped, field_texts
from scrapy_entityres.runtime.arrays import Array, numbered, objects
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.fingerprints.shingles import characters
from scrapy_entityres.text.fingerprints.vectors import cosines, gram_vectors
from scrapy_entityres.text.normalize import normalize, tokens_of
from scrapy_entityres.text.placeholders import is_placeholder

MatchFields = tuple[tuple[str, str], ...]
"""Each field that has a value, with that value."""

_LONGEST = 1000
_RANDOM_PAIRS = 20_000
_LONGEST_NAME = 100
_STEEPNESS = 30
_LEAST_COSINE = 0.3
_LIKELY_COSINE = 0.6
_MOST_FIELDS = 50
_LEAST_RECORDS = 30


class RecordProfile(PlainProfile[MatchFields]):
    """This profile matches a record by the fields that the user names, or else by all of them."""

    reason = "fields"
    naming = names.RECORDS
    matched_roles = ("record",)
    implied_roles = (WHOLE_RECORD,)
    default_blockers = (WhenFew(), RareKeys(20), ShortFields())

    def __init__(self, config: Config) -> None:
        if any(field.weight is not None for field in config.compare.values()):
            self.thresholds = (0.85, 0.7)
        super().__init__(config)
        self._normalized = Memo[str, str](lambda text: "" if is_placeholder(text) else normalize(text))

    def is_header(self, names: Sequence[str], mapped: Mapped) -> bool:
        named = [str(name).strip().lower() for name in names if name]
        return any(name.partition(".")[0].lower() in named for name in self.config.compare or named)

    def is_record(self, observation: Observation) -> bool:
        return bool(self.match_fields(Record("", "", [observation])))

    def match_fields(self, record: Record) -> MatchFields:
        compare, texts = self.config.compare, dict[str, str]()
        for seen in record.observations:
            texts |= field_texts(seen.fields, seen.layout.fields, list(compare))
        values = []
        for name, text in sorted(texts.items()):
            choice = compare[name].comparator if compare else None
            key = self._normalized[text[:_LONGEST]]
            # A function of the user's own gets the text as it was written.
            values.append((name, text[:_LONGEST] if key and (callable(choice) or choice == "numeric") else key))
        return tuple(pair for pair in values if pair[1])

    def texts(self, fields: list[MatchFields]) -> Texts:
        present = {name for each in fields for name, _ in each}
        if len(fields) > 1 and self.config.compare and not present:
            raise SettingError(f"ENTITYRES_COMPARE: no record has any of the fields {', '.join(self.config.compare)}.")
        short = _short_fields(fields)
        spelt = [with_codes(" ".join(text for name, text in each if name in short)) for each in fields]
        keys = [normalize(" ".join(text for _, text in each)) for each in fields]
        return texts_of(keys)._replace(tokens=characters(spelt))

    def scorer(self, listings: PlainListings[MatchFields], known: CorpusStatistics | None) -> RecordScorer:
        return RecordScorer(listings, known, self.config)


class RecordScorer(PlainScorer[MatchFields]):
    """This scorer weighs fields as the user says, or else by a Fellegi-Sunter model estimated from the records.

    Where the sources word their fields freely, TF-IDF takes that model's place.
    """

    def __init__(self, listings: PlainListings[MatchFields], known: CorpusStatistics | None, config: Config) -> None:
        super().__init__(listings, known)
        self._config = config
        self._is_weighted = any(field.weight is not None for field in config.compare.values())

    def compare(self, left: Array, right: Array) -> Comparison:
        table = self._similarities(left, right)
        features = {
            f"field {name}": np.nan_to_num(row, nan=0.5) for name, row in zip(self._compared, table, strict=True)
        }
        if self._is_weighted:
            weights = np.array([field.weight for field in self._compared.values()], float)[:, None] * ~np.isnan(table)
            mean = (np.nan_to_num(table) * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
            return Comparison(log_odds(mean + 1e-6), features)
        sources, levels = self.sources, fellegi_sunter.levels(table)
        is_inside = sources[left] == sources[right]
        features["cosine"] = cosine = cosines(gram_vectors(characters(self.texts.keys)), left, right)

        def weigh(odds: Array) -> Array:
            """The model takes the fields as independent, but one town brings one area code and one postcode.

            So a pair must also share what is rare in the two records as wholes.
            """
            return discount_outranked(left, right, np.minimum(odds, _STEEPNESS * (cosine - _LEAST_COSINE)), sources)

        learned = self.learned
        if "weights" not in learned:
            drawn = np.random.default_rng(0).integers(max(len(self.fields), 1), size=(2, _RANDOM_PAIRS))
            drawn = drawn[:, drawn[0] != drawn[1]][:, : len(self.fields) ** 2]
            by_chance = fellegi_sunter.levels(self._similarities(*drawn))
            learned = fellegi_sunter.estimate(
                list(self._compared),
                levels,
                is_inside,
                by_chance,
                len(self.fields),
                _STEEPNESS * (cosine - _LIKELY_COSINE),
                weigh,
            )
        odds = fellegi_sunter.log_odds(learned, list(self._compared), levels, is_inside)
        features["wording"] = wording = self._wording(left, right, cosine)
        odds, pairing = weigh(odds), Pairing(left, right, wording, sources)
        if "least_wording" not in learned:
            is_named = self._config.comparator or any(field.comparator for field in self._compared.values())
            least = None if is_named else pairing.least_wording(odds, len(self.fields), self._is_one_text())
            learned = learned | {"least_wording": least}
        least = learned["least_wording"]
        return Comparison(odds if least is None else pairing.log_odds(least, odds), features, learned)

    def _is_one_text(self) -> bool:
        """Tell whether one field of several words, such as a title, holds nearly all the text of the short fields."""
        if self._main_field is None or len(self.fields) < _LEAST_RECORDS:
            return False
        sizes, sample = self._sizes.values(), self._main_field[0][:: len(self.fields) // 1000 + 1]
        return max(sizes) >= 0.8 * sum(sizes) and sum(len(tokens_of(text)) for text in sample) >= 4 * len(sample)

    @cached_property
    def _sizes(self) -> dict[str, int]:
        return _short_fields(self.fields)

    def _wording(self, left: Array, right: Array, cosine: Array) -> Array:
        """Give the TF-IDF similarity of the short fields, with the whole records' `cosine` to break ties."""
        wording: Array = 0.7 * cosines(gram_vectors(self.texts.tokens), left, right) + 0.3 * cosine
        return wording

    def needs_review(self, left: int, right: int) -> bool:
        """Without weights, a town and a year that agree don't make up for a name that doesn't."""
        if self._is_weighted or self._main_field is None:
            return False
        column, field = self._main_field
        one, other = column[left], column[right]
        return bool(one and other) and not callable(field.comparator) and fuzz.token_set_ratio(one, other) < 50

    @cached_property
    def _main_field(self) -> tuple[Array, Field] | None:
        """The short field whose distinct values hold the most text."""
        sizes, columns = self._sizes, dict(zip(self._compared, self._columns, strict=True))
        name = max(columns.keys() & sizes.keys(), key=lambda name: (sizes[name], name), default=None)
        return None if name is None else (columns[name], self._compared[name])

    def explain(self, left: int, right: int) -> list[str]:
        pair, lines = (np.array([left]), np.array([right])), []
        if least := self.learned.get("least_wording"):
            [wording] = self._wording(*pair, cosines(gram_vectors(characters(self.texts.keys)), *pair))
            return [f"TF-IDF similarity {wording:.2f}; a first choice in another source merges from {least:.2f}"]
        table = self._similarities(*pair)
        for (name, field), [value], [level] in zip(
            self._compared.items(), table, fellegi_sunter.levels(table), strict=True
        ):
            if np.isnan(value):
                lines.append(f"{name}: missing on a side, so it counts neither way")
            elif self._is_weighted:
                lines.append(f"{name}: similarity {value:.2f}, with a weight of {field.weight:g}")
            elif weights := self.learned.get("weights", {}).get(name):
                lines.append(f"{name}: similarity {value:.2f}, which adds {weights[level]:+.1f} to the log odds")
        return lines

    @cached_property
    def _compared(self) -> dict[str, Field]:
        if self._config.compare:
            return dict(sorted(self._config.compare.items()))
        names, spelt = numbered([name for each in self.fields for name, _ in each])
        commonest = np.argsort(-np.bincount(names), kind="stable")[:_MOST_FIELDS].tolist()
        return dict.fromkeys(sorted(spelt[place] for place in commonest), Field())

    @cached_property
    def _columns(self) -> list[Array]:
        rows = list(map(dict, self.fields))
        return [objects([row.get(name, "") for row in rows]) for name in self._compared]

    def _similarities(self, left: Array, right: Array) -> Array:
        """Give a row for each field, with NaN where a side has no value."""
        table = np.full((len(self._compared), len(left)), np.nan, np.float32)
        for row, column, field in zip(table, self._columns, self._compared.values(), strict=True):
            known = column.astype(bool)
            both = known[left] & known[right]
            one, other = column[left[both]].tolist(), column[right[both]].tolist()
            choice: Any = field.comparator or self._config.comparator
            row[both] = (
                comparator(choice, column[known].tolist())(one, other) if choice else _default_similarities(one, other)
            )
        return table


def _short_fields(fields: list[MatchFields]) -> dict[str, int]:
    """Give the length of each field's distinct values together. A long field, such as a remark, names nothing."""
    lengths = defaultdict(list)
    for name, text in {pair for each in fields for pair in each}:
        lengths[name].append(len(text))
    return {name: sum(each) for name, each in lengths.items() if sum(each) <= _LONGEST_NAME * len(each)}


def _default_similarities(one: list[str], other: list[str]) -> Array:
    """Words may come in any order. Numbers, such as years and phones, agree or don't, however they are spaced."""
    values = np.maximum(*(comparator(name)(one, other) for name in ("ratio", "token_sort_ratio")))
    for place, (a, b) in enumerate(zip(one, other, strict=True)):
        if (a := a.translate(_SPACING)).isdecimal() and (b := b.translate(_SPACING)).isdecimal():
            values[place] = 1 if a == b else 0.7 if len(a) > 6 and values[place] >= 0.85 else 0
    return values


_SPACING = str.maketrans("", "", " /.+")
