"""The context model sees a pair among its competing candidates, and by what the run shows of its shops and words."""

from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features, probability
from scrapy_entityres.products.conflicts import is_vetoed
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.competition import competition_features, word_competition
from scrapy_entityres.products.scoring.match_statistics import MatchStatistics, learn_matches
from scrapy_entityres.products.scoring.network import Inputs
from scrapy_entityres.products.scoring.pairs import STEP, TRAITS, Pairs
from scrapy_entityres.products.scoring.partitions import Partition, Partitions
from scrapy_entityres.products.scoring.source_statistics import SourceStatistics, Tally, learn_sources, tally_sources
from scrapy_entityres.products.scoring.views import PartViews, Table, Views
from scrapy_entityres.products.scoring.word_statistics import WordStatistics, learn_words, word_votes
from scrapy_entityres.products.scoring.words import WordClass, Words
from scrapy_entityres.runtime.arrays import Array, sum_by
from scrapy_entityres.runtime.disk import on_disk
from scrapy_entityres.runtime.executors import in_threads
from scrapy_entityres.text.fingerprints.spellings import incidence

_STRONG = -2.0


class RunStatistics(NamedTuple):
    """This is all that a run shows beyond the rarity of its words."""

    sources: SourceStatistics
    words: WordStatistics
    matches: MatchStatistics


class _Studied(NamedTuple):
    """This is what one partition shows."""

    views: PartViews
    same_source: Array
    shop_shares: Array
    tally: Tally


class Context:
    """It gives a context network's inputs, from the odds that an earlier network gave the pairs."""

    def __init__(
        self, catalogue: Catalogue, words: Words, pairs: Pairs, odds: Array, known: RunStatistics | None
    ) -> None:
        """`known` comes from a full resolve, if these listings are a part of a store."""
        self._catalogue, self._words, self._pairs, self._earlier = catalogue, words, pairs, odds
        self._shops = incidence(catalogue.sources, len(catalogue.members.sources))
        is_open = ~is_vetoed(pairs.differences)
        self._odds = np.where(is_open, odds, np.float32(-20))
        self._cosine = pairs.column("gram_cosine") * is_open
        self._twins = catalogue.members.rows.lengths > catalogue.sources.lengths
        self._same_source = np.zeros(len(pairs), bool)
        self._shares = np.empty((2, len(pairs)), np.float16)
        self._tallies: list[Tally] = []
        parts = Partitions(len(catalogue), pairs.left, pairs.right, self._odds > _STRONG)
        studied = in_threads(self._study, ((parts, number) for number in range(len(parts))))
        self._views = Views(len(pairs), map(self._keep, studied))
        del parts, studied, self._cosine, self._shops
        self._votes = np.zeros((len(pairs), 2), np.float32)
        self.statistics = known or self._learn(learn_sources(self._tallies))
        del self._shares, self._odds
        self._by_listing = self.statistics.sources.by_listing(catalogue.sources)

    def inputs(self, rows: Array) -> Inputs:
        pairs, statistics = self._pairs.select(rows), self.statistics
        features = (
            pairs.features()
            | {"alone": np.clip(pairs.log_odds, -6, 8) / 4, "earlier": np.clip(self._earlier[rows], -6, 8) / 4}
            | self._views.of_pairs(rows)
            | statistics.sources.features(pairs.left, pairs.right, self._by_listing, self._same_source[rows])
            | statistics.matches.features(self._catalogue, pairs)
        )
        by_word = self._describe_words(pairs) | statistics.words.features(pairs, self._votes[rows])
        return Inputs(features, by_word | self._views.of_words(rows, pairs.unshared), pairs.unshared.starts)

    def _describe_words(self, pairs: Pairs) -> Features:
        words, word = self._words, pairs.unshared.values
        other = np.column_stack([pairs.right, pairs.left]).ravel()[pairs.unshared.owners]
        # A word that the other shop never writes can't be expected in its title.
        is_foreign = self.statistics.words.used_by[word] & self._by_listing["bits"][other] == 0
        expected = np.log1p(words.document_frequency[word] * self._by_listing["share"][other])
        classes = words.classes[word]
        return (
            dict(zip(TRAITS, np.ascontiguousarray(pairs.traits.T) * STEP, strict=True))
            | {each.name.lower(): classes == each for each in WordClass}
            | {
                "rarity": words.weights[word],
                "unique": words.document_frequency[word] == 1,
                "length": np.minimum(words.lengths[word], 12) / np.float32(6),
                "generic": words.is_generic[word],
                "unspaced": words.initials[word] > 0xE00,
                "foreign": is_foreign,
                "surely_foreign": is_foreign * expected / 2,
            }
        )

    def _study(self, parts: Partitions, number: int) -> _Studied:
        part = parts[number]
        sources, shops = self._catalogue.sources.select(part.listings), self._shops[part.listings]
        odds, cosine = self._odds[part.pairs], self._cosine[part.pairs]
        same_source = np.diff(shops[part.left].multiply(shops[part.right]).tocsr().indptr) > 0
        by_pair = competition_features(part.left, part.right, odds, cosine, same_source, sources)
        side, place = self._pairs.word_places(part.pairs)
        likeness = self._pairs.column("gram_cosine", part.pairs) * same_source
        chance = probability(odds)
        by_word = word_competition(part, side, self._pairs.unshared.values[place], chance, likeness)
        sure = _sure(by_pair["shop_share"], chance, same_source)
        signs, twins = self._repeat_signs(part), self._twins[part.listings]
        tally = tally_sources(part, sure, same_source, signs, sources, twins, shops.shape[1])
        is_own, word_counts = part.is_own[np.array([part.left, part.right])], np.bincount(side // 2, None, len(odds))
        views = PartViews(part.pairs, is_own, word_counts, [Table.of(each) for each in (by_pair, *by_word)])
        return _Studied(views, same_source, by_pair["shop_share"], tally)

    def _keep(self, studied: _Studied) -> PartViews:
        """Keep what the run's statistics need. Only the views of a partition's own listings count."""
        views = studied.views
        self._same_source[views.pairs] = studied.same_source
        for shares, found, is_own in zip(self._shares, studied.shop_shares, views.is_own, strict=True):
            shares[views.pairs[is_own]] = found[is_own]
        self._tallies.append(studied.tally)
        return views

    def _repeat_signs(self, part: Partition) -> list[Array]:
        """These go by the pair model alone, so that one round's guess at a source can't confirm itself in the next."""
        pairs, rows = self._pairs, part.pairs
        is_open = ~is_vetoed(pairs.differences[rows])
        chance = probability(pairs.log_odds[rows]) * is_open
        missing, near = (
            np.array([pairs.column(f"{side}_{name}", rows) for side in ("short", "long")])
            for name in ("missing", "near")
        )
        is_covered = is_open & (missing.min(axis=0) == 0)
        totals = sum_by(np.append(part.left, part.right), np.tile(chance, 2), len(part.listings))
        several = chance * np.clip(np.minimum(totals[part.left], totals[part.right]) - chance, 0, 2) / 2
        return [chance**4, chance, is_covered, is_covered & (near.max(axis=0) > 0), several]

    def _learn(self, sources: SourceStatistics) -> RunStatistics:
        pairs, sure = self._pairs, _sure(self._shares, probability(self._odds), self._same_source)
        # In a pile of offers no shop narrows the choice, so even its matches seldom look sure.
        least = 0.1 if len(sources.sizes) == 1 else 1.0
        self._votes = on_disk(word_votes(pairs, sure, len(self._catalogue), least))
        del sure
        used_by = sources.users_of_words(self._catalogue.sources, self._words)
        words = learn_words(self._words, pairs, self._votes, self._same_source, used_by)
        return RunStatistics(sources, words, learn_matches(self._catalogue, pairs, self._votes))


def _sure(shop_shares: Array, chance: Array, same_source: Array) -> Array:
    """Where a listing has a clear best candidate in another shop, that pair is surer than it looks alone."""
    return np.where(same_source, chance, np.sqrt(np.minimum(*shop_shares) * np.sqrt(chance)))
