"""The profiles other than `product` share this module. Each gives a record's match fields, and a way to compare two."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import Blocker, Texts, make_blocker
from scrapy_entityres.matching.learning.labels import Barcodes
from scrapy_entityres.matching.listings import Listings, Members, group_records, stand_alone
from scrapy_entityres.matching.scoring.assessment import NO_TERMS, Evidence, Terms
from scrapy_entityres.matching.scoring.odds import Features, Scores, probability
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.profiles.rows import read_rows
from scrapy_entityres.records.names import Naming
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.roles import Mapped, role_fields
from scrapy_entityres.runtime.arrays import Array, Ragged, distinct, numbered, ranks, unpack
from scrapy_entityres.runtime.progress import Progress, quiet
from scrapy_entityres.text.fingerprints.digests import model_digest, read_toml
from scrapy_entityres.text.fingerprints.vectors import idf
from scrapy_entityres.text.normalize import words_of
from scrapy_entityres.text.placeholders import PLACEHOLDERS_FILE

F = TypeVar("F")
"""Match fields are what a record is matched by, normalised and sortable. Records with the same are one listing."""

# A cluster is checked for conflicts through this many of its listings.
_MOST_CHECKED = 8
# Stores know this model by the digest of its files' whole text, and keep their refits under that name.
_STORED_AS = {"a2640b3c9cc9fa136cce69b7f220ea6a": "c43102310aaad49ab4b6082e71ed4b7c"}


def _model() -> str:
    """Raise the version when a change in the code would match the same records differently."""
    names = ("notices.toml", "organizations.toml", "placeholders.toml")
    found = model_digest("2", [read_toml(PLACEHOLDERS_FILE.with_name(name)) for name in names])
    return _STORED_AS.get(found, found)


@dataclass(frozen=True)
class PlainListings(Listings, Generic[F]):
    """These are the listings of a plain profile, in the order of their match fields."""

    fields: list[F]
    is_distinctive: Array
    learned: dict[str, Any]
    """What reading the records learned from all of them together."""


class PlainProfile(ABC, Generic[F]):
    """This is the base of every profile but `product`. Its one exact key is all of a record's match fields."""

    reason = "text"
    """What `matched_by` says of records with the same match fields."""
    model = _model()
    naming: Naming
    matched_roles: tuple[str, ...]
    added_fields: tuple[str, ...] = ()
    implied_roles: Mapped = ()
    bare_role: str | None = None
    most_change = (0.2, 0.2)
    has_prices = False
    needs_pictures = False
    thresholds = (0.5, 0.15)
    default_blockers: Sequence[Blocker]

    def __init__(self, config: Config) -> None:
        self.config = config
        self.blockers: Sequence[Blocker] = [make_blocker(spec, config) for spec in config.blocking] or [
            *self.default_blockers
        ]
        self.match_threshold = config.match_threshold or max(self.thresholds[0], config.review_threshold or 0)
        self.review_threshold = config.review_threshold or min(self.thresholds[1], self.match_threshold)
        self.unique_sources: Sequence[str] = sorted(name for name, each in config.sources.items() if each.unique)

    @abstractmethod
    def match_fields(self, record: Record) -> F: ...

    @abstractmethod
    def texts(self, fields: list[F]) -> Texts:
        """Give what the blockers go by."""

    @abstractmethod
    def scorer(self, listings: PlainListings[F], known: CorpusStatistics | None) -> PlainScorer[F]: ...

    def in_context(
        self, fields: list[F], sources: list[str], learned: Mapping[str, Any]
    ) -> tuple[list[F], dict[str, Any]]:
        """Revise each record's match fields by what all the records show, and give what was learned from them."""
        return fields, {}

    def is_distinctive(self, fields: Sequence[F]) -> Array:
        """Tell for each record whether its match fields say enough for another with the same to be the same thing."""
        return np.fromiter(map(bool, fields), bool, len(fields))

    def is_header(self, names: Sequence[str], mapped: Mapped) -> bool:
        return bool(role_fields(names, mapped, self.matched_roles))

    def is_record(self, observation: Observation) -> bool:
        return any(role in observation.roles for role in self.matched_roles)

    def summarize(self, members: Sequence[Record]) -> dict[str, Any]:
        return {}

    def read_ahead(self, observations: Iterable[Observation]) -> None:
        """These profiles read all their records at the end."""

    def read(
        self,
        records: Iterable[Record],
        learned: Mapping[str, Any] | None = None,
        progress: Progress = quiet,
        apart: Collection[str] = (),
        executor: Executor | None = None,
    ) -> PlainListings[F]:
        rows = sorted(read_rows(self, records, executor), key=lambda row: row[0])
        columns: list[list[Any]] = [[row[place] for row in rows] for place in range(4)]
        names, sources, numbers, fields = columns
        fields, learned = self.in_context(fields, sources, learned or {})
        alone = stand_alone(names, sources, apart, [self.config.reference, *self.unique_sources])
        is_distinctive, alike = self.is_distinctive(fields), ranks(fields)
        groups = group_records(alike, np.where(alone | ~is_distinctive, np.arange(len(fields)) + 1, 0))
        source_numbers, source_names = numbered(sources)
        members = Members(groups, np.array(numbers, np.int64), names, source_names, source_numbers)
        own = [fields[first] for first in groups.firsts.tolist()]
        counts = len(fields), len(distinct(alike))
        return PlainListings(members, self.texts(own), *counts, own, is_distinctive[groups.firsts], learned)

    def exact_keys(self, listings: PlainListings[F]) -> Iterable[tuple[int, str]]:
        return ((n, json.dumps(each)) for n, each in enumerate(listings.fields) if listings.is_distinctive[n])

    def barcodes(self, listings: PlainListings[F]) -> Barcodes:
        return Barcodes.none(len(listings))

    def exact_links(self, listings: PlainListings[F], sees_labels: bool = True) -> Iterable[tuple[str, Sequence[int]]]:
        """Records with the same match fields are several listings where a decision or the reference made them so."""
        for _, run in groupby(range(len(listings)), listings.fields.__getitem__):
            if len(group := list(run)) > 1 and listings.is_distinctive[group[0]]:
                yield self.reason, group

    def alike_by(self, listings: PlainListings[F], listing: int) -> str:
        return self.reason


class Comparison(NamedTuple):
    """A comparison has each pair's log odds, the evidence behind them, and what was learned from all the pairs."""

    odds: Array
    features: Features
    learned: dict[str, Any] | None = None


class PlainScorer(ABC, Generic[F]):
    """A plain scorer compares all pairs at once, and then checks the promising ones for conflicts."""

    least_checked = 0.02
    """No threshold is expected below this, so a pair there isn't checked for conflicts."""

    def __init__(self, listings: PlainListings[F], known: CorpusStatistics | None) -> None:
        self.fields, self.texts = listings.fields, listings.texts
        self.sources: Array = listings.members.first_sources
        """The source of each listing's first record."""
        self.learned = known.learned if known else listings.learned
        frequency = np.bincount(self.texts.words.values, minlength=len(self.texts.vocabulary))
        self._frequency = np.maximum(frequency, known.by_word[:, 0]) if known else frequency
        self._size = max(len(listings), known.size if known else 0)
        self.idf = idf(self._frequency, self._size, background=50, smoothing=0.5)

    @abstractmethod
    def compare(self, left: Array, right: Array) -> Comparison: ...

    @abstractmethod
    def explain(self, left: int, right: int) -> list[str]: ...

    def conflict(self, left: int, right: int) -> str | None:
        return None

    def needs_review(self, left: int, right: int) -> bool:
        """Tell whether a pair that scores well must be left for review all the same."""
        return False

    def assess(self, pairs: Array, progress: Progress = quiet, executor: Executor | None = None) -> PlainAssessment:
        left, right = unpack(pairs)
        odds, features, learned = self.compare(left, right)
        statistics = CorpusStatistics(self._size, self._frequency[:, None], learned or {})
        return PlainAssessment(self, left, right, odds, features, statistics)

    def rules(self, sees_labels: bool = True) -> _Rules:
        return _Rules(self.conflict)


@dataclass(frozen=True)
class PlainAssessment:
    """It holds the compared pairs, and checks the promising ones for conflicts."""

    scorer: PlainScorer[Any]
    left: Array
    right: Array
    log_odds: Array
    features: Features
    statistics: CorpusStatistics

    def evidence(self, rows: Array) -> Evidence:
        return Evidence(self.log_odds[rows], {name: values[rows] for name, values in self.features.items()}, {})

    def terms(self, rows: Array) -> Terms:
        return NO_TERMS

    def term_names(self, row: int) -> list[str]:
        return []

    def have_conflicts(self, rows: Array) -> Array:
        found = map(self.scorer.conflict, self.left[rows].tolist(), self.right[rows].tolist())
        return np.fromiter(map(bool, found), bool, len(rows))

    def scores(self, log_odds: Array, is_held: Array) -> Scores:
        values = probability(log_odds).astype(np.float32)
        held = is_held.copy()
        checked = np.flatnonzero(values >= self.scorer.least_checked)
        for row, one, other in zip(
            *(each.tolist() for each in (checked, self.left[checked], self.right[checked])), strict=True
        ):
            if self.scorer.conflict(one, other):
                values[row] = 0
            else:
                held[row] = self.scorer.needs_review(one, other)
        return Scores(self.left, self.right, values, held)

    def why_held(self, row: int) -> str | None:
        if not self.scorer.needs_review(self.left.item(row), self.right.item(row)):
            return None
        return "They differ in a word or two, as two things of one range do, so the pair is left for review."

    def influences(self, row: int) -> list[str]:
        return []


class _Rules:
    """These clustering rules keep two conflicting listings apart, also through any third listing."""

    def __init__(self, conflict: Callable[[int, int], str | None]) -> None:
        self._conflict = conflict
        self._checked: dict[int, list[int]] = {}

    def allow(self, one: int, other: int, key: str | None = None) -> bool:
        ours, theirs = self._checked.get(one, [one]), self._checked.get(other, [other])
        return key is not None or not any(self._conflict(left, right) for left in ours for right in theirs)

    def join(self, kept: int, absorbed: int) -> None:
        self._checked[kept] = (self._checked.get(kept, [kept]) + self._checked.pop(absorbed, [absorbed]))[
            :_MOST_CHECKED
        ]

    def contested(self, groups: Array) -> Array:
        return groups[:0]


def paired_off(left: Array, right: Array, values: Array) -> Array:
    """Mark the pairs that are taken, best first, when each number in `left` and `right` can be in only one."""
    chosen, taken = np.zeros(len(left), bool), set[int]()
    order = np.argsort(-values, kind="stable")
    for pair, one, other in zip(order.tolist(), left[order].tolist(), right[order].tolist(), strict=True):
        if one not in taken and other not in taken:
            chosen[pair] = True
            taken.update((one, other))
    return chosen


def texts_of(keys: Sequence[str], words: Iterable[Iterable[str]] | None = None) -> Texts:
    """Number each listing's words for the blockers. They are those of the keys unless they are given."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    values, starts = array("i"), array("q", [0])
    for row in map(words_of, keys) if words is None else words:
        values.extend(map(numbers.__getitem__, row))
        starts.append(len(values))
    return Texts(keys, Ragged(np.array(starts, np.int64), np.array(values, np.int32)), list(numbers))
