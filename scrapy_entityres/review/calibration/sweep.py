"""A sweep finds for each of a store's pairs the highest threshold at which it ends in one entity.

Precision is a property of the entities and not of the scored pairs, so the pairs that merge by a key or through a
third record are here too. People's decisions are left out: it is the matcher that is measured.
"""

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.clustering.constraints import Constraints
from scrapy_entityres.matching.learning.scoring import with_barcodes
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.resolver import labels_of, link_exact, score_pairs
from scrapy_entityres.runs.resolving.working_set import whole_store
from scrapy_entityres.runtime.arrays import Array, distinct, locate, look_up, pair_codes, rank_in_group, spans, unpack
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.stores.base import Store

THRESHOLDS = (0.05, 0.15, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
NEVER = -1
"""The band of the pairs that were scored, and that no threshold merges."""
# In a larger entity, each record is paired with this many others, and those pairs stand for the rest.
_MOST_MATES = 40


class ThresholdSweep:
    """`pairs` are sorted `pair_codes` of record numbers. `bands`, `weights` and `scores` go with them."""

    def __init__(self, store: Store, config: Config, progress: Progress, hide_gtins: bool = False) -> None:
        self.profile = make_profile(config)
        working = whole_store(store, self.profile, config, progress)
        listings, members = working.listings, working.listings.members
        scorer = self.profile.scorer(listings, None)
        labels = labels_of(listings, self.profile, working.knowledge)
        self._listings = np.zeros(store.last_number() + 1, np.int32)
        self._listings[members.numbers] = members.listings
        self.barcodes = np.full(len(self._listings), -1)
        """By record number, as in `Barcodes.numbers`."""
        self.barcodes[members.numbers] = labels.barcodes.numbers[members.listings]
        candidates = find_candidates(listings.texts, self.profile.blockers)
        blind = score_pairs(scorer, candidates.pairs, labels, working.knowledge, progress)[0]
        self._scored = scored = blind if hide_gtins else with_barcodes(blind, labels.barcodes)
        constraints = Constraints((), [members.listings_of_source(config.reference or "")])
        self._labels = []
        for threshold in THRESHOLDS:
            clusters = link_exact(listings, self.profile, scorer, constraints, sees_labels=not hide_gtins)
            strengths = scored.values * ~scored.held
            self._labels.append(clusters.agglomerate(scored.left, scored.right, strengths, threshold))
        first = members.numbers[members.rows.firsts]
        together, weights = self._together(members.numbers)
        near = scored.values >= THRESHOLDS[0]
        self.pairs = distinct(
            np.concatenate([together, pair_codes(first[scored.left[near]], first[scored.right[near]])])
        )
        self._sources = np.zeros(store.last_number() + 1, np.int32)
        self._sources[members.numbers] = members.source_numbers
        self.is_across = bool(self._crosses(self.pairs).any())
        """Whether only pairs from two sources count, as they do if there are any: those set prices side by side."""
        self.pairs = self.pairs[self._crosses(self.pairs) | (not self.is_across)]
        self.weights = look_up(together, weights, self.pairs, 1)
        self.bands, self.scores = self.place(self.pairs)

    def place(self, pairs: Array) -> tuple[Array, Array]:
        """The band and the score of any pairs. One that merges unscored has its band's threshold."""
        left, right = (self._listings[side] for side in unpack(pairs))
        bands = np.full(len(pairs), NEVER)
        for band, labels in enumerate(self._labels):
            bands[labels[left] == labels[right]] = band
        codes = pair_codes(self._scored.left, self._scored.right)
        order = np.argsort(codes)
        scores = look_up(codes[order], self._scored.values[order], pair_codes(left, right), -1)
        return bands, np.where(scores < 0, np.array([*THRESHOLDS, 0])[bands], scores)

    def has(self, pairs: Array) -> Array:
        inside: Array = locate(self.pairs, pairs)[1] | (self.place(pairs)[0] != NEVER)
        return inside & (self._crosses(pairs) | (not self.is_across))

    def size(self, band: int) -> float:
        return float(self.weights[self.bands == band].sum())

    def queue_size(self, band: int, review_threshold: float) -> int:
        scored, labels = self._scored, self._labels[band]
        left, right = labels[scored.left], labels[scored.right]
        return len(distinct(pair_codes(left, right)[(scored.values >= review_threshold) & (left != right)]))

    def draw(self, count: int) -> Array:
        """Pairs from every band, in no order. A larger band gets more of them, though not in proportion."""
        random = np.random.default_rng(0)
        rooms = [np.flatnonzero(self.bands == band) for band in range(NEVER, len(THRESHOLDS))]
        merit = np.sqrt([self.weights[room].sum() for room in rooms])
        merit[:3] /= 3  # Few users would merge this low.
        sizes, taken = np.array(list(map(len, rooms))), np.zeros(len(rooms), int)
        for _ in range(min(count, len(self.pairs))):
            taken[np.argmax(np.where(taken < sizes, merit / (taken + 0.01), -1))] += 1
        chosen = [
            random.choice(room, size, False, p=(weights := self.weights[room].astype(float)) / weights.sum())
            for room, size in zip(rooms, taken, strict=True)
            if size
        ]
        return random.permutation(self.pairs[np.concatenate([np.zeros(0, int), *chosen])])

    def _crosses(self, pairs: Array) -> Array:
        left, right = unpack(pairs)
        crosses: Array = self._sources[left] != self._sources[right]
        return crosses

    def _together(self, numbers: Array) -> tuple[Array, Array]:
        numbers = np.random.default_rng(0).permutation(numbers)
        entities = self._labels[0][self._listings[numbers]]
        order = np.argsort(entities, kind="stable")
        earlier = rank_in_group(entities[order])
        kept = np.minimum(earlier, _MOST_MATES)
        one, other = spans(np.arange(len(order)) - kept, kept)
        pairs = pair_codes(numbers[order][one], numbers[order][other])
        by_code = np.argsort(pairs)
        return pairs[by_code], (earlier[one] / kept[one])[by_code]
