"""This module chooses the pairs to ask a judge: some labelled ones to try it, and then those that are worth most."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.clustering.verdicts import chances
from scrapy_entityres.matching.learning.labels import NO_VERDICTS, Labels, Verdicts
from scrapy_entityres.matching.scoring.odds import Scores
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.resolver import cluster, labels_of, learn_and_score
from scrapy_entityres.review.judge.worth import most_worth_asking
from scrapy_entityres.runs.resolving.judgements import DOUBTFUL
from scrapy_entityres.runs.resolving.working_set import WorkingSet
from scrapy_entityres.runtime.arrays import Array, pair_codes, rank_in_group, scattered
from scrapy_entityres.runtime.progress import Progress

Asked = Collection[tuple[int, int]]
"""These are the pairs of records, by number, that must not be asked again."""


class Question(NamedTuple):
    """A question is about two records, by number. Only one of a trial has the last two fields."""

    left: int
    right: int
    truth: str | None = None
    own_score: float | None = None


class Questioner:
    """It compares a store's listings once. For each round it learns from the verdicts so far, and clusters again."""

    def __init__(self, working: WorkingSet, profile: Profile, progress: Progress) -> None:
        self.members = working.listings.members
        self._working = working
        self._profile = profile
        self._scorer = profile.scorer(working.listings, None)
        self._assessment = self._scorer.assess(
            find_candidates(working.listings.texts, profile.blockers).pairs, progress
        )
        self._is_free = ~self._assessment.have_conflicts(np.arange(len(self._assessment.left)))
        self._listing = self.members.listing_by_number()

    def for_a_trial(self, asked: Asked, count: int) -> list[Question]:
        """Give labelled pairs, the doubtful ones first, and half of them matches so that no fixed answer passes."""
        labels, scores = self._scored(NO_VERDICTS)
        known = labels.of(scores.left, scores.right)
        rows = np.flatnonzero(known.are_known & self._is_free & ~self._were_asked(scores, asked))
        chance, are_same = chances(scores)[rows], known.are_same[rows]
        plainness = np.maximum(DOUBTFUL[0] - chance, chance - DOUBTFUL[1]).clip(0)
        shops = self.members.first_sources
        is_minor = (shops[scores.left] == shops[scores.right])[rows] & ~known.are_answers[rows]
        order = np.lexsort((scattered(rows), plainness, is_minor, are_same))
        turns = np.empty(len(rows), int)
        turns[order] = rank_in_group(are_same[order])
        return [
            Question(*self._records(scores, rows[each]), "same" if are_same[each] else "different", chance.item(each))
            for each in np.argsort(turns, kind="stable")[:count]
        ]

    def worth_most(self, verdicts: Verdicts, asked: Asked, count: int) -> list[Question]:
        """Learn from the verdicts so far, and give the questions that are now worth most."""
        labels, blind = self._scored(verdicts)
        working = self._working
        found = cluster(working.listings, self._profile, self._scorer, working.knowledge, labels, blind)
        is_own = np.zeros(len(found.clusters), bool)
        is_own[self.members.listings_of_source(working.knowledge.reference or "")] = True
        is_open = self._is_free & ~self._were_asked(found.scores, asked)
        rows = most_worth_asking(found, labels, is_open, self._is_free, is_own)[:count]
        return [Question(*self._records(found.scores, row)) for row in rows.tolist()]

    def _scored(self, verdicts: Verdicts) -> tuple[Labels, Scores]:
        knowledge = replace(self._working.knowledge, verdicts=verdicts)
        labels = labels_of(self._working.listings, self._profile, knowledge)
        return labels, learn_and_score(self._assessment, labels, knowledge)[0]

    def _were_asked(self, scores: Scores, asked: Asked) -> Array:
        known = [[self._listing[number] for number in pair] for pair in asked if self._listing.keys() >= set(pair)]
        left, right = np.array(known, np.int32).reshape(-1, 2).T
        return np.isin(pair_codes(scores.left, scores.right), pair_codes(left, right))

    def _records(self, scores: Scores, row: int) -> tuple[int, int]:
        left, right = self.members.numbers[self.members.rows.firsts[[scores.left[row], scores.right[row]]]].tolist()
        return left, right
