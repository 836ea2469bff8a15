"""These queues start from the user's own catalogue: candidates for its unmatched products, or its matches to check."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.errors import SettingError
from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.matching.learning.scoring import known_scores
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import ReviewPair
from scrapy_entityres.records.observations import Membership
from scrapy_entityres.resolver import labels_of
from scrapy_entityres.review.rejections import Rejections
from scrapy_entityres.runs.delisting import Delistings
from scrapy_entityres.runs.resolving.learning import stored_correction
from scrapy_entityres.runs.resolving.working_set import WorkingSet, stored_statistics, whole_store
from scrapy_entityres.runtime.arrays import Array, Ragged, batched, distinct, pair_codes, unpack
from scrapy_entityres.runtime.progress import Progress, quiet
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.fingerprints.nearest import nearest
from scrapy_entityres.text.fingerprints.spellings import COLUMNS, gram_matrix
from scrapy_entityres.text.fingerprints.vectors import tfidf

# Of each shop's nearest titles, the scorer chooses the few that are offered.
_NEAREST, _OFFERED = 12, 3
_LEAST_SIMILARITY = 0.05
# An offer that matches another of the user's products this surely is no candidate.
_TAKEN = 0.85
_QUESTIONS_A_ROUND = 1000
# Among matches of equal confidence, those by a later key here are checked later.
_STRENGTH = {"title": 1, "url": 2, "sku": 2, "mpn": 3, "gtin": 4}


class ReferenceQueue:
    """This holds pairs of a reference record and another, made once, and knows which of them are still open."""

    def __init__(self, store: SqlStore, config: Config, kind: str, progress: Progress = quiet) -> None:
        if not config.reference:
            raise SettingError(f"--only {kind} needs your own catalogue. Name it: -s ENTITYRES_REFERENCE=SOURCE")
        self._store, self._config, self.kind = store, config, kind
        gone, lives = Delistings.of(store), store.observations.lifetimes({e.source for e in store.journal.coverage()})
        self._listed = {e.record: e.source for e in lives if not gone.after(e.record, e.source, e.seen_at, e.run)}
        memberships = store.memberships(self._listed)
        own = sorted(number for number in memberships if self._listed[number] == config.reference)
        self._pairs = (
            self._matches(own, memberships) if kind == "matched" else self._candidates(own, memberships, progress)
        )

    def waiting(self, is_whole: bool = False) -> list[ReviewPair]:
        """Give the open pairs. Unless `is_whole`, only the first few thousand are checked, which keeps a page quick."""
        decisions, found, checked = Decisions(self._store.journal.decisions()), list[ReviewPair](), 0
        for batch in batched(self._pairs, _QUESTIONS_A_ROUND):
            found += self._open(batch, decisions)
            checked += len(batch)
            if len(found) >= _QUESTIONS_A_ROUND and not is_whole:
                break
        return found + self._pairs[checked:]

    def _open(self, pairs: Sequence[ReviewPair], decisions: Decisions) -> Iterator[ReviewPair]:
        store, numbers = self._store, {number for pair in pairs for number in pair[:2]}
        names, memberships = store.ledger.names(numbers), store.memberships(numbers)
        mates = store.ledger.members({memberships[pair.left].entity_id for pair in pairs if pair.left in memberships})
        shops = {(each.entity_id, each.source) for number, each in mates.items() if number in self._listed}
        for pair in (each for each in pairs if each.left in memberships and each.right in memberships):
            entity_id = memberships[pair.left].entity_id
            is_merged = memberships[pair.right].entity_id == entity_id
            is_asked = is_merged if self.kind == "matched" else (entity_id, self._listed[pair.right]) not in shops
            if is_asked and not decisions.verdict_on(names[pair.left], names[pair.right])[0]:
                yield pair

    def _matches(self, own: Sequence[int], memberships: dict[int, Membership]) -> list[ReviewPair]:
        """A match is as weak as its weaker side. One that the user has pinned needs no check."""
        mine, keyed = {memberships[number].entity_id: number for number in own}, []
        for number, (entity_id, rule, confidence) in memberships.items():
            if entity_id in mine and self._listed[number] != self._config.reference and rule != "pin":
                pair = ReviewPair(mine[entity_id], number, min(confidence, memberships[mine[entity_id]].confidence))
                keyed.append(((pair.score, confidence, _STRENGTH.get(rule or "", 0), pair), pair))
        return [pair for _, pair in sorted(keyed)]

    def _candidates(
        self, own: Sequence[int], memberships: dict[int, Membership], progress: Progress
    ) -> list[ReviewPair]:
        """Give each product's candidates together, the best first, and first the product with the best of all."""
        others = {n: each for n, each in memberships.items() if self._listed[n] != self._config.reference}
        matched = {each.entity_id for each in others.values()}
        if not (unmatched := [number for number in own if memberships[number].entity_id not in matched]):
            return []
        mine, by_shop = {memberships[number].entity_id for number in own}, defaultdict(list)
        for number, each in sorted(others.items()):
            if each.entity_id not in mine or each.confidence < _TAKEN:
                by_shop[self._listed[number]].append(number)
        profile = make_profile(self._config)
        working = whole_store(self._store, profile, self._config, progress)
        found = list(_nearest_records(working, unmatched, list(by_shop.values())))
        scores = _scores(self._store, profile, working, [pair for pair, _ in found], progress)
        # Below the review threshold, the likeness of the titles tells more than the score does.
        ranked = sorted(zip(scores, found, strict=True), key=lambda each: (-each[0] - 0.3 * each[1][1], each[1][0]))
        pairs = [ReviewPair(left, right, round(score, 3)) for score, ((left, right), _) in ranked]
        by_product: dict[int, list[ReviewPair]] = defaultdict(list)
        for pair in self._offered(pairs, memberships):
            by_product[pair.left].append(pair)
        return [pair for pairs in by_product.values() for pair in pairs]

    def _offered(self, ranked: Sequence[ReviewPair], memberships: dict[int, Membership]) -> Iterator[ReviewPair]:
        """Give each shop's best few. A rejected offer keeps its place from all but the offers that came after it."""
        rejections = Rejections(self._store, {pair.left for pair in ranked})
        better = Counter[tuple[int, str]]()
        for pair in ranked:
            product = pair.left
            shop = self._listed[pair.right]
            if rejections.covers(product, shop, memberships[pair.right].entity_id):
                continue
            rank = better[product, shop]
            better[product, shop] += 1
            has_place = rank + rejections.count(product, shop) < _OFFERED
            if has_place or (rank < _OFFERED and rejections.are_before(product, shop, pair.right)):
                yield pair


def _nearest_records(
    working: WorkingSet, own: Sequence[int], shops: Sequence[Sequence[int]]
) -> Iterator[tuple[tuple[int, int], float]]:
    """Pair each of the records `own` with the nearest titles of each shop, and give their similarity."""
    texts, listing = working.listings.texts, working.listings.members.listing_by_number()
    grams = gram_matrix(texts.words, texts.vocabulary)
    vectors = tfidf(Ragged(grams.indptr, grams.indices), COLUMNS)
    ours = vectors[[listing[number] for number in own]]
    for shop in shops:
        firsts = {listing[number]: number for number in reversed(shop)}
        near, numbers = nearest(ours, vectors[list(firsts)].T.tocsr(), _NEAREST, _LEAST_SIMILARITY), [*firsts.values()]
        for row, column, similarity in zip(near.row.tolist(), near.col.tolist(), near.data.tolist(), strict=True):
            yield (own[row], numbers[column]), similarity


def _scores(
    store: SqlStore, profile: Profile, working: WorkingSet, pairs: Sequence[tuple[int, int]], progress: Progress
) -> list[float]:
    """Score pairs of records. Their other candidates are scored too, since a score depends on those."""
    if not pairs:
        return []
    listings, listing = working.listings, working.listings.members.listing_by_number()
    ends: Array = np.array([[listing[left], listing[right]] for left, right in pairs])
    asked, usual = pair_codes(ends[:, 0], ends[:, 1]), find_candidates(listings.texts, profile.blockers).pairs
    usual = usual[np.isin(np.column_stack(unpack(usual)), ends).any(axis=1)]
    scorer = profile.scorer(listings, stored_statistics(store, store.state(), profile, listings))
    assessment = scorer.assess(distinct(np.concatenate([asked, usual])), progress)
    labels = labels_of(listings, profile, working.knowledge)
    scores = known_scores(assessment, labels, stored_correction(store.state(), profile.model))
    found = dict(zip(pair_codes(scores.left, scores.right).tolist(), scores.values.tolist(), strict=True))
    return [found.get(code, 0.0) for code in asked.tolist()]
