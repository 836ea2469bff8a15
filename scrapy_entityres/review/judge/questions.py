"""This module chooses the pairs to ask a judge: some labelled ones to try it, and then those that are worth most."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.clustering.confidence import mean_links
from scrapy_entityres.matching.clustering.verdicts import are_large, chances
from scrapy_entityres.matching.learning.labels import Labels, Verdicts
from scrapy_entityres.matching.scoring.odds import Scores
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.resolver import Clustered, cluster, labels_of, learn_and_score
from scrapy_entityres.runs.resolving.judgements import DOUBTFUL
from scrapy_entityres.runs.resolving.working_set import WorkingSet
from scrapy_entityres.runtime.arrays import Array, max_by, pair_codes, rank_in_group, scattered, sum_by
from scrapy_entityres.runtime.progress import Progress

Asked = Collection[tuple[int, int]]
"""These are the pairs of records, by number, that must not be asked again."""

# A verdict mends a pair only as far as the scores are more often wrong than the judge.
_JUDGE_ERROR = 0.1
# A pair inside one shop compares no prices, unless the store has only one source.
_IN_ONE_SHOP = 0.1


class Question(NamedTuple):
    """A question is about two records, by number. Only one of a trial has the last two fields."""

    left: int
    right: int
    truth: str | None = None
    own_score: float | None = None


class _Doubts(NamedTuple):
    """Each entry is a scored pair that stands for a doubtful join of two clusters, or a doubtful member of one."""

    rows: Array
    chances: Array
    pairs: Array
    """How many pairs of records the answer is about."""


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
        labels, scores = self._scored(Verdicts.of([]))
        known = labels.of(scores.left, scores.right)
        rows = np.flatnonzero(known.are_known & self._is_free)
        rows = rows[~np.isin(pair_codes(scores.left[rows], scores.right[rows]), pair_codes(*self._ends(asked)))]
        chance, are_same = chances(scores)[rows], known.are_same[rows]
        plainness = np.maximum(DOUBTFUL[0] - chance, chance - DOUBTFUL[1]).clip(0)
        is_minor = self._shop_weights(scores)[rows] < 1
        order = np.lexsort((scattered(rows), plainness, is_minor & ~known.are_answers[rows], are_same))
        turns = np.empty(len(rows), int)
        turns[order] = rank_in_group(are_same[order])
        return [
            Question(*self._records(scores, rows[each]), "same" if are_same[each] else "different", chance.item(each))
            for each in np.argsort(turns, kind="stable")[:count]
        ]

    def worth_most(self, verdicts: Verdicts, asked: Asked, count: int) -> list[Question]:
        """Give the doubtful pairs, by how many pairs of records a verdict is expected to put right.

        With a reference, those about its products come first.
        """
        labels, blind = self._scored(verdicts)
        working = self._working
        found = cluster(working.listings, self._profile, self._scorer, working.knowledge, labels, blind)
        scores, clusters = found.scores, found.clusters
        is_own = np.zeros(len(clusters), bool)
        is_own[self.members.listings_of_source(working.knowledge.reference or "")] = True
        has_own = np.isin(clusters, clusters[is_own])

        known = labels.of(scores.left, scores.right)
        is_settled = known.are_known & (known.judge_errors == 0)
        # Of the pairs that stand for a doubt, the one to ask has the reference's own listing, or else the best score.
        rank = scores.values + (is_own[scores.left] | is_own[scores.right])
        joins = self._joins(found, is_settled | (has_own[scores.left] & has_own[scores.right]), rank, asked)
        members = self._members(found, is_settled, rank, asked)
        rows, chance, pairs = map(np.concatenate, zip(joins, members, strict=True))

        worth = pairs * self._shop_weights(scores)[rows] * (np.minimum(chance, 1 - chance) - _JUDGE_ERROR)
        is_about_own = has_own[scores.left[rows]] | has_own[scores.right[rows]]
        order = np.lexsort((rows, -worth, ~is_about_own))
        is_doubtful = (chance >= DOUBTFUL[0]) & (chance <= DOUBTFUL[1])
        chosen = list(dict.fromkeys(rows[order[is_doubtful[order]]].tolist()))[:count]
        return [Question(*self._records(scores, row)) for row in chosen]

    def _joins(self, found: Clustered, is_settled: Array, rank: Array, asked: Asked) -> _Doubts:
        """Give the pairs of clusters that a verdict could join."""
        scores, clusters = found.scores, found.clusters
        rows = np.flatnonzero(clusters[scores.left] != clusters[scores.right])
        codes, group = np.unique(
            pair_codes(clusters[scores.left[rows]], clusters[scores.right[rows]]), return_inverse=True
        )
        is_closed = sum_by(group, (is_settled | ~self._is_free)[rows], len(codes)) > 0
        is_closed |= np.isin(codes, pair_codes(*(clusters[each] for each in self._ends(asked))))
        best = rows[_best_of_each(group, rank[rows])]
        sizes = self._sizes(clusters)
        ours, theirs = sizes[scores.left[best]], sizes[scores.right[best]]
        mean = sum_by(group, chances(scores)[rows], len(codes)) / sum_by(group, None, len(codes))
        # Two clusters that score well and are still apart are kept so by a rule that no verdict beats.
        is_open = ~is_closed & ~are_large(ours, theirs) & (mean < self._profile.match_threshold)
        return _Doubts(best[is_open], mean[is_open], (ours * theirs)[is_open])

    def _members(self, found: Clustered, is_settled: Array, rank: Array, asked: Asked) -> _Doubts:
        """Give the fuzzy matches that a verdict could undo."""
        scores, clusters = found.scores, found.clusters
        inside = np.flatnonzero(clusters[scores.left] == clusters[scores.right])
        rows, ends = np.tile(inside, 2), np.append(scores.left[inside], scores.right[inside])
        listings, group = np.unique(ends, return_inverse=True)
        means = mean_links(scores, clusters)[1]
        mates = np.append(scores.right[inside], scores.left[inside])
        # A verdict inside a cluster counts against the weaker of its two listings.
        best = _best_of_each(group, rank[rows] + 2 * (means[mates] >= means[ends]))
        is_closed = np.array([bool(found.exact_reasons[each]) for each in listings.tolist()], bool)
        is_closed |= (max_by(group, is_settled[rows], len(listings)) > 0) | (means[mates[best]] < means[listings])
        left, right = self._ends(asked)
        is_closed |= np.isin(listings, np.append(left, right)[np.tile(clusters[left] == clusters[right], 2)])
        own = np.diff(self.members.rows.starts)[listings]
        pairs = own * (self._sizes(clusters)[listings] - own)
        return _Doubts(rows[best][~is_closed], means[listings][~is_closed], pairs[~is_closed])

    def _scored(self, verdicts: Verdicts) -> tuple[Labels, Scores]:
        knowledge = replace(self._working.knowledge, verdicts=verdicts)
        labels = labels_of(self._working.listings, self._profile, knowledge)
        return labels, learn_and_score(self._assessment, labels, knowledge)[0]

    def _sizes(self, clusters: Array) -> Array:
        """Give for each listing the number of records in its cluster."""
        sizes: Array = sum_by(clusters[self.members.listings], None, len(clusters))[clusters]
        return sizes

    def _shop_weights(self, scores: Scores) -> Array:
        shops = self.members.first_sources
        is_in_one_shop = (shops[scores.left] == shops[scores.right]) & (len(self.members.sources) > 1)
        return np.where(is_in_one_shop, _IN_ONE_SHOP, 1)

    def _ends(self, asked: Asked) -> Iterator[Array]:
        """Give the left and then the right listings of the pairs that were asked."""
        known = [pair for pair in asked if self._listing.keys() >= set(pair)]
        return (np.array([self._listing[pair[side]] for pair in known], np.int32) for side in (0, 1))

    def _records(self, scores: Scores, row: int) -> tuple[int, int]:
        left, right = self.members.numbers[self.members.rows.firsts[[scores.left[row], scores.right[row]]]].tolist()
        return left, right


def _best_of_each(group: Array, rank: Array) -> Array:
    """Give the place of each group's highest rank. The groups are numbered from 0."""
    order = np.lexsort((-rank, group))
    best: Array = order[np.unique(group[order], return_index=True)[1]]
    return best
