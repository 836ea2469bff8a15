"""The resolver takes listings through the stages in order: link exact keys, block, score, learn, cluster."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.clustering.confidence import reasons_of, towards_reference
from scrapy_entityres.matching.clustering.constraints import Constraints
from scrapy_entityres.matching.clustering.inertia import link_strengths
from scrapy_entityres.matching.clustering.linkage import Clusters
from scrapy_entityres.matching.clustering.verdicts import with_verdicts
from scrapy_entityres.matching.learning.correction import Correction
from scrapy_entityres.matching.learning.labels import NO_VERDICTS, Answers, Labels, Verdicts
from scrapy_entityres.matching.learning.learner import Learned, learn
from scrapy_entityres.matching.learning.quality import Quality, measure, unmeasured
from scrapy_entityres.matching.learning.scoring import corrected_scores, with_barcodes
from scrapy_entityres.matching.listings import Listings
from scrapy_entityres.matching.scoring.assessment import Assessment
from scrapy_entityres.matching.scoring.odds import Scores
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.profiles.base import Profile, Scorer
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, distinct, pair_codes, unpack
from scrapy_entityres.runtime.memory import in_slices, stage
from scrapy_entityres.runtime.progress import Progress, quiet


@dataclass(frozen=True)
class Knowledge:
    """This is what a resolve knows besides its listings: what the user has said, and what earlier resolves found."""

    constraints: Constraints = field(default_factory=Constraints)
    answers: Answers = field(default_factory=Answers)
    verdicts: Verdicts = NO_VERDICTS
    reference: str | None = None
    learns: bool = False
    """Whether to learn a correction from the labels."""
    correction: Correction | None = None
    """The one to use if none is learned."""
    statistics: CorpusStatistics | None = None
    """What the last full resolve showed, if these listings are a part of a store."""
    standing: Sequence[Sequence[int]] = ()
    """Earlier entities that stand as they are. They can gain listings, and join through those."""
    earlier: Array | None = None
    """Each listing's earlier entity, as `link_strengths` takes it, if those are to change only on clear evidence."""
    fresh_start_labels: float = 0
    """A correction that is learned from more labels than this is clear evidence."""


@dataclass
class Resolution:
    """A resolution says which listings are one entity, and why."""

    labels: Array
    """For each listing, the number of its cluster."""
    reasons: Sequence[str | None]
    """For each listing, the exact key that joined it to another, "fuzzy", "judge", or None if it joined none."""
    confidences: Array
    """For a fuzzy match, its mean score against the rest of its cluster, or its link to the reference's listing."""
    review_pairs: Scores
    """The best pair of listings for each two clusters that wait for review."""
    counts: Counts
    statistics: CorpusStatistics
    learned: Learned | None
    label_count: int
    """How many barcodes, pins and answers there were."""
    quality: list[Quality]
    """It is empty if these listings are a part of a store."""


@stage
def resolve_listings(
    listings: Listings,
    profile: Profile,
    knowledge: Knowledge,
    progress: Progress = quiet,
    executor: Executor | None = None,
) -> Resolution:
    scorer = profile.scorer(listings, knowledge.statistics)
    labels = labels_of(listings, profile, knowledge)

    progress("blocking", 0)
    candidates = find_candidates(listings.texts, profile.blockers, executor)
    progress("scoring", 0)
    blind, statistics, learned = score_pairs(scorer, candidates.pairs, labels, knowledge, progress, executor)

    progress("clustering", 0)
    quality = [] if knowledge.statistics else _quality(listings, profile, scorer, labels, blind, knowledge.reference)
    is_taught = learned and learned.correction and labels.total > knowledge.fresh_start_labels
    if is_taught:
        knowledge = replace(knowledge, earlier=None)
    found = cluster(listings, profile, scorer, knowledge, labels, blind)
    clusters = found.clusters

    new = _without_standing(found.scores, knowledge.standing, len(listings))
    reasons, confidences = reasons_of(new, clusters, found.exact_reasons, found.by_judge)
    if knowledge.reference:
        own = listings.members.listings_of_source(knowledge.reference)
        constraints = knowledge.constraints
        by_keys = link_exact(listings, profile, scorer, constraints).labels() if knowledge.standing else found.exact
        confidences = towards_reference(confidences, found.scores, clusters, constraints.applied(by_keys), own)
    review_pairs = _review_pairs(new, clusters, profile.review_threshold)
    counts = _count(listings, found.exact, clusters, candidates.pairs)
    counts = replace(counts, blocks=candidates.blocks, in_review=len(review_pairs.values))
    return Resolution(clusters, reasons, confidences, review_pairs, counts, statistics, learned, labels.total, quality)


class Clustered(NamedTuple):
    """This is the outcome of clustering. Its arrays number each listing's cluster."""

    exact: Array
    """These are the clusters that the standing entities and the exact keys make."""
    clusters: Array
    scores: Scores
    """The scores that it went by, with the barcodes and the verdicts."""
    exact_reasons: Sequence[str | None]
    by_judge: Sequence[int] = ()


def cluster(
    listings: Listings, profile: Profile, scorer: Scorer, knowledge: Knowledge, labels: Labels, blind: Scores
) -> Clustered:
    """Cluster the listings. If a judge has given verdicts, add them to the scores of that result and cluster again."""

    def by(scores: Scores) -> Clustered:
        clusters = link_exact(listings, profile, scorer, knowledge.constraints, knowledge.standing)
        exact = clusters.labels()
        new = _without_standing(scores, knowledge.standing, len(listings))
        strengths = link_strengths(new, knowledge.earlier, profile.match_threshold)
        found = clusters.agglomerate(new.left, new.right, strengths, profile.match_threshold)
        return Clustered(exact, found, scores, clusters.reasons)

    plain = by(with_barcodes(blind, labels.barcodes))
    if not len(labels.verdicts.pairs):
        return plain
    judged = with_verdicts(plain.scores, plain.clusters, plain.exact, labels, scorer.conflict)
    found = by(judged.scores)
    return found._replace(by_judge=list(judged.joined(found.exact_reasons, found.clusters)))


def labels_of(listings: Listings, profile: Profile, knowledge: Knowledge) -> Labels:
    return Labels(
        listings.members, profile.barcodes(listings), knowledge.constraints.pins, knowledge.answers, knowledge.verdicts
    )


def link_exact(
    listings: Listings,
    profile: Profile,
    scorer: Scorer,
    constraints: Constraints,
    standing: Sequence[Sequence[int]] = (),
    sees_labels: bool = True,
) -> Clusters:
    """Give the clusters that the standing entities and the exact keys make."""
    clusters = Clusters(len(listings), scorer.rules(sees_labels), constraints.unused())
    for entity in standing:
        clusters.force(entity)
    for reason, group in profile.exact_links(listings, sees_labels):
        clusters.link(group, reason)
    return clusters


@stage
def score_pairs(
    scorer: Scorer,
    pairs: Array,
    labels: Labels,
    knowledge: Knowledge,
    progress: Progress = quiet,
    executor: Executor | None = None,
) -> tuple[Scores, CorpusStatistics, Learned | None]:
    """Score pairs, and learn from their labels. No pair's own label, not even its barcodes, affects its score."""
    assessment = scorer.assess(pairs, progress, executor)
    scores, learned = learn_and_score(assessment, labels, knowledge)
    return scores, assessment.statistics, learned


def learn_and_score(assessment: Assessment, labels: Labels, knowledge: Knowledge) -> tuple[Scores, Learned | None]:
    learned = learn(assessment, labels) if knowledge.learns and labels.total else None
    if learned and learned.correction:
        return corrected_scores(assessment, labels, learned.correction, learned), learned
    return corrected_scores(assessment, labels, knowledge.correction), learned


def _quality(
    listings: Listings, profile: Profile, scorer: Scorer, labels: Labels, scores: Scores, reference: str | None
) -> list[Quality]:
    """Cluster the listings as if there were no labels, and measure that against the barcodes and the pins."""
    if not (labels.pins or labels.barcodes.are_trusted.any()):
        return unmeasured(listings.members.sources)
    constraints = Constraints((), [listings.members.listings_of_source(reference)] if reference else ())
    clusters = link_exact(listings, profile, scorer, constraints, sees_labels=False)
    strengths = link_strengths(scores, None, profile.match_threshold)
    return measure(labels, clusters.agglomerate(scores.left, scores.right, strengths, profile.match_threshold))


def _without_standing(scores: Scores, standing: Sequence[Sequence[int]], size: int) -> Scores:
    """Leave out the pairs between listings whose entities stand as they are."""
    if not standing:
        return scores
    is_open = np.ones(size, bool)
    is_open[[listing for entity in standing for listing in entity]] = False
    return Scores(*(column[is_open[scores.left] | is_open[scores.right]] for column in scores))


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
    quality: Quality | None = None
    """This is the row for all sources, and is given as several stats."""
    learned_from: int = 0
    """How many labelled pairs the correction in use was learned from."""

    def as_stats(self) -> dict[str, Any]:
        stats = {name: value for name, value in vars(self).items() if name != "quality"}
        if self.quality:
            stats["quality/labels"] = self.quality.labels
            shares = {"precision": self.quality.precision, "recall": self.quality.recall}
            stats |= {f"quality/{name}": share.value for name, share in shares.items() if share}
        return stats
