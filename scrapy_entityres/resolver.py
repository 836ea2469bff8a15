"""The resolver takes listings through the stages in order: link exact keys, block, score, cluster."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.clustering.constraints import Constraints
from scrapy_entityres.matching.clustering.linkage import Clusters
from scrapy_entityres.matching.listings import Listings
from scrapy_entityres.matching.scoring.odds import Scores
from scrapy_entityres.matching.scoring.tuning import Revise
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.profiles.base import Profile, Scorer
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, distinct, objects, pair_codes, sum_by, unpack
from scrapy_entityres.runtime.memory import in_slices, stage
from scrapy_entityres.runtime.progress import Progress, quiet


@dataclass
class Resolution:
    """A resolution says which listings are one entity, and why."""

    labels: Array
    """For each listing, the number of its cluster."""
    reasons: Sequence[str | None]
    """For each listing, the exact key that joined it to another, "fuzzy", or None if it joined none."""
    confidences: Array
    """For a fuzzy match, its mean score against the rest of its cluster. Otherwise 1."""
    review_pairs: Scores
    """The best pair of listings for each two clusters that wait for review."""
    counts: Counts
    statistics: CorpusStatistics


@stage
def resolve_listings(
    listings: Listings,
    profile: Profile,
    constraints: Constraints,
    standing: Sequence[Sequence[int]] = (),
    known: CorpusStatistics | None = None,
    revise: Revise | None = None,
    progress: Progress = quiet,
    executor: Executor | None = None,
) -> Resolution:
    """`standing` holds earlier entities that stand as they are. They can gain listings, and join through those."""
    scorer = profile.scorer(listings, known)
    clusters = link_exact(listings, profile, scorer, constraints, standing)
    is_open = np.ones(len(listings), bool)
    is_open[[listing for entity in standing for listing in entity]] = False
    exact = clusters.labels()

    progress("blocking", 0)
    candidates = find_candidates(listings.texts, profile.blockers, executor)
    progress("scoring", 0)
    scores, statistics = _score(scorer, candidates.pairs, revise, progress, executor)

    progress("clustering", 0)
    new = Scores(*(column[is_open[scores.left] | is_open[scores.right]] for column in scores))
    labels = clusters.agglomerate(new.left, new.right, new.values * ~new.held, profile.match_threshold)
    review_pairs = _review_pairs(new, labels, profile.review_threshold)
    counts = _count(listings, exact, labels, candidates.pairs)
    counts.blocks, counts.in_review = candidates.blocks, len(review_pairs.values)
    return Resolution(labels, *_reasons(new, labels, clusters.reasons), review_pairs, counts, statistics)


@stage
def _score(
    scorer: Scorer, pairs: Array, revise: Revise | None, progress: Progress, executor: Executor | None
) -> tuple[Scores, CorpusStatistics]:
    assessment = scorer.assess(pairs, progress, executor)
    return assessment.scores(revise), assessment.statistics


def link_exact(
    listings: Listings,
    profile: Profile,
    scorer: Scorer,
    constraints: Constraints,
    standing: Sequence[Sequence[int]] = (),
) -> Clusters:
    """Give the clusters that the standing entities and the exact keys make."""
    clusters = Clusters(len(listings), scorer.rules(), constraints)
    for entity in standing:
        clusters.force(entity)
    for reason, group in profile.exact_links(listings):
        clusters.link(group, reason)
    return clusters


def _reasons(scores: Scores, labels: Array, exact: Sequence[str | None]) -> tuple[list[str | None], Array]:
    inside = labels[scores.left] == labels[scores.right]
    ends = np.concatenate([scores.left[inside], scores.right[inside]])
    links = sum_by(ends, None, len(labels))
    is_fuzzy = (links > 0) & ~objects(exact).astype(bool)
    means = sum_by(ends, np.tile(scores.values[inside], 2), len(labels)) / np.maximum(links, 1)
    reasons = objects(exact)
    reasons[is_fuzzy] = "fuzzy"
    return reasons.tolist(), np.where(is_fuzzy, means.astype(np.float64).round(3), 1.0)


def _review_pairs(scores: Scores, labels: Array, threshold: float) -> Scores:
    left, right, values, _ = scores
    chosen = np.flatnonzero((values >= threshold) & (labels[left] != labels[right]))
    chosen = chosen[np.argsort(-values[chosen], kind="stable")]
    best = chosen[np.unique(pair_codes(labels[left[chosen]], labels[right[chosen]]), return_index=True)[1]]
    return Scores(*(column[best] for column in scores))


def _count(listings: Listings, exact: Array, labels: Array, pairs: Array) -> Counts:
    """Pairs are counted between exact groups: that is the work which blocking has to save."""
    between = []
    for rows in in_slices(len(pairs), batch_sizes.VALUES):
        left, right = (exact[side] for side in unpack(pairs[rows]))
        between.append(pair_codes(left, right)[left != right])
    groups, entities = len(distinct(exact)), len(distinct(labels))
    all_pairs, candidate_pairs = groups * (groups - 1) // 2, len(distinct(np.concatenate(between)))
    return Counts(
        raw_keys=listings.raw_keys,
        normalized_keys=listings.normalized_keys,
        exact_groups=groups,
        all_pairs=all_pairs,
        candidate_pairs=candidate_pairs,
        reduction=round(1 - candidate_pairs / all_pairs, 6) if all_pairs else 0.0,
        merged=groups - entities,
        entities=entities,
    )


@dataclass
class Counts:
    """What each stage saw. The fields are the stats under `entityres/`."""

    records: int = 0
    sources: int = 0
    raw_keys: int = 0
    normalized_keys: int = 0
    exact_groups: int = 0
    all_pairs: int = 0
    blocks: int = 0
    candidate_pairs: int = 0
    reduction: float = 0.0
    merged: int = 0
    in_review: int = 0
    entities: int = 0
    seconds: float = 0.0
