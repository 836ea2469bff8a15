"""The context model sees a pair among its competing candidates, and by what the run shows of its shops and words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.scoring.odds import probability
from scrapy_entityres.matching.scoring.rivals import Rivals
from scrapy_entityres.products.conflicts import is_vetoed
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.batch import Batch, RunStatistics
from scrapy_entityres.products.scoring.features import competition, in_context, unshared
from scrapy_entityres.products.scoring.match_statistics import learn_matches
from scrapy_entityres.products.scoring.network import Inputs, Network
from scrapy_entityres.products.scoring.pairs import Pairs, in_batches
from scrapy_entityres.products.scoring.partitions import Partition, Partitions
from scrapy_entityres.products.scoring.source_statistics import ListingShops, Tally, learn_sources, tally_sources
from scrapy_entityres.products.scoring.views import PartViews, Table, Views, ViewsWriter
from scrapy_entityres.products.scoring.word_statistics import learn_words, word_votes
from scrapy_entityres.products.scoring.words import Words
from scrapy_entityres.runtime.arrays import Array, grouped, sum_by
from scrapy_entityres.runtime.disk import on_disk
from scrapy_entityres.runtime.executors import in_threads
from scrapy_entityres.runtime.memory import in_turn, stage
from scrapy_entityres.text.fingerprints.spellings import incidence

# No partition cuts through a pair with higher log odds than this.
_STRONG = -2.0
_IMPOSSIBLE = np.float32(-20)


@dataclass(frozen=True)
class Context:
    """A context is all that a run shows about its pairs, given the odds that an earlier network gave them."""

    catalogue: Catalogue
    words: Words
    statistics: RunStatistics
    shops: ListingShops
    pairs: Pairs
    earlier_odds: Array
    same_source: Array
    votes: Array
    views: Views

    def batch(self, rows: Array) -> Batch:
        of_rows = self.pairs.select(rows), self.earlier_odds[rows], self.same_source[rows], self.votes[rows]
        return Batch(self.catalogue, self.words, self.statistics, self.shops, *of_rows)

    def inputs(self, rows: Array, batch: Batch | None = None) -> Inputs:
        """Give what a context network reads about some pairs, whose `batch` the caller may have already."""
        batch = batch or self.batch(rows)
        pairs = batch.pairs
        by_pair = pairs.features() | self.views.of_pairs(rows) | in_context.GROUP.of(in_context.PairsInContext(batch))
        by_word = unshared.GROUP.of(batch.unshared) | self.views.of_words(rows, pairs.unshared)
        return Inputs(by_pair, by_word, pairs.unshared.starts)

    def log_odds(self, network: Network) -> Array:
        batches = in_threads(lambda rows: network.log_odds(self.inputs(rows)), in_batches(len(self.pairs)))
        return np.concatenate(list(batches))


@stage
def context_of(catalogue: Catalogue, words: Words, pairs: Pairs, odds: Array, known: RunStatistics | None) -> Context:
    """`known` comes from a full resolve, if these listings are a part of a store."""
    open_odds = np.where(is_vetoed(pairs.differences), _IMPOSSIBLE, odds)
    found = _competition(catalogue, pairs, open_odds)
    if known:
        statistics = known
        votes = np.zeros((len(pairs), 2), np.float32)
    else:
        votes = _votes(catalogue, pairs, open_odds, found)
        statistics = _learn(catalogue, words, pairs, votes, found)
    shops = statistics.sources.of_listings(catalogue.sources)
    return Context(catalogue, words, statistics, shops, pairs, odds, found.same_source, votes, found.views)


class _Competition(NamedTuple):
    """This is how all the pairs stand among their rivals."""

    views: Views
    same_source: Array
    shop_shares: Array
    """The feature `shop_share`, with a row for the left listings' views and one for the right ones'."""
    tallies: list[Tally]


class _PartCompetition(NamedTuple):
    """This is how the pairs of one partition stand among their rivals."""

    views: PartViews
    same_source: Array
    shop_shares: Array
    tally: Tally


@stage
def _competition(catalogue: Catalogue, pairs: Pairs, odds: Array) -> _Competition:
    parts = Partitions(len(catalogue), pairs.left, pairs.right, odds > _STRONG)
    likeness = pairs.column("gram_cosine")
    lists_twice = catalogue.members.rows.lengths > catalogue.sources.lengths

    def competition_of(number: int) -> _PartCompetition:
        return _part_competition(catalogue, pairs, parts[number], odds, likeness, lists_twice)

    writer = ViewsWriter(len(pairs))
    same_source = np.zeros(len(pairs), bool)
    shop_shares = np.empty((2, len(pairs)), np.float16)
    tallies = []
    for found in in_turn(in_threads(competition_of, ((number,) for number in range(len(parts))))):
        rows = found.views.pairs
        writer.add(found.views)
        same_source[rows] = found.same_source
        for side, is_own in enumerate(found.views.is_own):
            shop_shares[side, rows[is_own]] = found.shop_shares[side, is_own]
        tallies.append(found.tally)
    return _Competition(writer.finish(), same_source, shop_shares, tallies)


def _part_competition(
    catalogue: Catalogue, pairs: Pairs, part: Partition, odds: Array, likeness: Array, lists_twice: Array
) -> _PartCompetition:
    """Only the views of a partition's own listings count, since it lacks some pairs of the others."""
    sources = catalogue.sources.select(part.listings)
    shops = incidence(sources, len(catalogue.members.sources))
    same_source = np.diff(shops[part.left].multiply(shops[part.right]).tocsr().indptr) > 0
    odds, likeness = odds[part.pairs], likeness[part.pairs]
    chance = probability(odds)
    is_open = ~is_vetoed(pairs.differences[part.pairs])

    rivals = Rivals(part.left, part.right, odds, sources)
    by_pair = competition.GROUP.of(competition.Competition(rivals, likeness * is_open, same_source))
    side, place = pairs.word_places(part.pairs)
    word_views = _word_views(part, side, pairs.unshared.values[place], chance, likeness * same_source)
    by_word = competition.WORD_GROUP.of(word_views)
    by_view = [{name: by_word[name] for name in by_word if name.startswith(view)} for view in competition.WORD_VIEWS]
    is_own = part.is_own[np.array([part.left, part.right])]
    word_counts = np.bincount(side // 2, minlength=len(odds))
    views = PartViews(part.pairs, is_own, word_counts, [Table.of(each) for each in (by_pair, *by_view)])

    shop_shares = by_pair["shop_share"].reshape(2, -1)
    sureness = _sureness(shop_shares, chance, same_source)
    # This goes by the pair model alone, so that one round's guess at a shop can't confirm itself in the next.
    chance_alone = probability(pairs.log_odds[part.pairs]) * is_open
    tally = tally_sources(
        part, sureness, chance_alone, same_source, sources, lists_twice[part.listings], shops.shape[1]
    )
    return _PartCompetition(views, same_source, shop_shares, tally)


def _word_views(
    part: Partition, side: Array, word: Array, chance: Array, sibling_likeness: Array
) -> tuple[competition.WordView, competition.WordView]:
    """Give the views of the listing that has each unshared word, and of the listing that lacks it."""
    listings = np.column_stack([part.left, part.right]).ravel()
    all_matches = sum_by(listings, np.repeat(chance, 2), len(part.listings))
    of_pair = chance[side // 2], sibling_likeness[side // 2]
    own, other = (
        competition.WordView(grouped(listing, word)[2], *of_pair, all_matches[listing])
        for listing in (listings[side], listings[side ^ 1])
    )
    return own, other


def _sureness(shop_shares: Array, chance: Array, same_source: Array) -> Array:
    """Where a listing has a clear best candidate in another shop, that pair is surer than it looks alone."""
    return np.where(same_source, chance, np.sqrt(np.minimum(*shop_shares) * np.sqrt(chance)))


@stage
def _votes(catalogue: Catalogue, pairs: Pairs, odds: Array, found: _Competition) -> Array:
    sureness = _sureness(found.shop_shares, probability(odds), found.same_source)
    # In a pile of offers no shop narrows the choice, so even its matches seldom look sure.
    least = 0.1 if len(catalogue.members.sources) == 1 else 1.0
    return on_disk(word_votes(pairs, sureness, len(catalogue), least))


def _learn(catalogue: Catalogue, words: Words, pairs: Pairs, votes: Array, found: _Competition) -> RunStatistics:
    sources = learn_sources(found.tallies)
    used_by = sources.users_of_words(catalogue.sources, words)
    by_word = learn_words(catalogue, words, pairs, votes, found.same_source, used_by)
    return RunStatistics(sources, by_word, learn_matches(catalogue, pairs, votes))
