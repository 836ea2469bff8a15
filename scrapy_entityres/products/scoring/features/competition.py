"""These features say how a pair, and each word that only one side has, stands among a listing's other candidates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scrapy_entityres.matching.scoring.odds import probability
from scrapy_entityres.matching.scoring.rivals import NO_RIVAL, SUREST, Rivals, best_other
from scrapy_entityres.products.scoring.features.group import Choice, FeatureGroup
from scrapy_entityres.runtime.arrays import Array, grouped, max_by, sum_by
from scrapy_entityres.runtime.lazy import sparse
from scrapy_entityres.text.fingerprints.vectors import cosines


class Competition:
    """It holds the pairs of one partition, as each of their two listings sees them."""

    def __init__(self, rivals: Rivals, likeness: Array, same_source: Array) -> None:
        self.rivals = rivals
        self.likeness = np.tile(likeness, 2)
        self.same_source = np.tile(same_source, 2)

    @cached_property
    def best_rival(self) -> Array:
        return self.rivals.best_in_shop(self.rivals.log_odds, NO_RIVAL)


GROUP = FeatureGroup[Competition]("A listing's other candidates")


@GROUP.feature()
def shop_rival(pairs: Competition) -> Array:
    """The chance of the best other candidate in the same shop."""
    return probability(pairs.best_rival)


@GROUP.feature()
def shop_share(pairs: Competition) -> Array:
    """This candidate's share of the odds of all the candidates in its shop."""
    odds = np.exp(pairs.rivals.log_odds)
    return odds / (pairs.rivals.total_in_shop(odds) + 0.1)


@GROUP.feature()
def shop_lead(pairs: Competition) -> Array:
    """This candidate's lead over those in its shop that have no better partner."""
    rivals = pairs.rivals
    return np.clip(rivals.log_odds - np.log1p(rivals.unclaimed_in_shop()), NO_RIVAL, SUREST) / 4


@GROUP.feature()
def shop_likeness_lead(pairs: Competition) -> Array:
    """This title's lead in likeness over the other candidates in its shop."""
    return pairs.likeness - pairs.rivals.best_in_shop(pairs.likeness, 0)


@GROUP.feature()
def support(pairs: Competition) -> Array:
    """The chance that a third listing matches both."""
    entry, near, across = pairs.rivals.thirds
    return max_by(entry, near * across, len(pairs.likeness))


@GROUP.feature()
def opposition(pairs: Competition) -> Array:
    """The chance that a third listing matches one and not the other."""
    entry, near, across = pairs.rivals.thirds
    return max_by(entry, near * (1 - across), len(pairs.likeness))


@GROUP.feature()
def agreement(pairs: Competition) -> Array:
    """The share of a listing's closest candidates that match this one too."""
    entry, near, across = pairs.rivals.thirds
    size = len(pairs.likeness)
    return (sum_by(entry, near**2 * across, size) + pairs.rivals.chance / 2) / (sum_by(entry, near**2, size) + 0.5)


@GROUP.feature()
def lead(pairs: Competition) -> Array:
    """This candidate's lead over the best other one in either of the two shops.

    A better candidate in a third shop is no rival, so that the lead means the same in a run of many shops.
    """
    rivals = pairs.rivals
    in_own_shop = best_other(rivals.listing, np.where(pairs.same_source, rivals.log_odds, NO_RIVAL), NO_RIVAL)
    return (rivals.log_odds - np.maximum(in_own_shop, pairs.best_rival)) / 4


@GROUP.feature()
def other_matches(pairs: Competition) -> Array:
    """The number of other matches that a listing is expected to have."""
    chance = pairs.rivals.chance
    return np.log1p(np.maximum(pairs.rivals.total(chance) - chance, 0))


@GROUP.feature()
def likeness_lead(pairs: Competition) -> Array:
    """This title's lead in likeness over all other candidates."""
    return 2 * (pairs.likeness - best_other(pairs.rivals.listing, pairs.likeness, 0))


@GROUP.feature()
def sibling_lead(pairs: Competition) -> Array:
    """This title's lead in likeness over the other titles of a listing's own shop."""
    return pairs.likeness - best_other(pairs.rivals.listing, pairs.likeness * pairs.same_source, 0)


@GROUP.feature()
def shared_neighbours(pairs: Competition) -> Array:
    """The degree to which the two titles resemble the same other titles."""
    listing, candidate, size = pairs.rivals.listing, pairs.rivals.candidate, pairs.rivals.size
    weights = pairs.likeness**3
    rows = sparse.csr_matrix((weights, (listing, candidate)), (size, size))
    rows += sparse.identity(size, np.float32, "csr") * 0.5
    units = sparse.diags(1 / np.sqrt(sum_by(listing, weights**2, size) + 0.25)) @ rows
    half = len(listing) // 2
    return np.tile(cosines(units, listing[:half], candidate[:half]), 2)


@GROUP.feature()
def rank(pairs: Competition) -> Array:
    """The number of candidates whose titles are more alike than this one."""
    listing = pairs.rivals.listing
    tie = grouped(listing, (1000 - pairs.likeness * 1000).astype(np.int32))[2]
    before_tie, before_listing = (np.cumsum(counts) - counts for counts in (np.bincount(tie), np.bincount(listing)))
    return np.log1p(before_tie[tie] - before_listing[listing]) / 2


@GROUP.feature()
def crowd(pairs: Competition) -> Array:
    """The number of titles that resemble a listing's."""
    return np.log1p(pairs.rivals.total(pairs.likeness**2)) / 2


@dataclass
class WordView:
    """This is how one listing of a pair sees each word that only one side has."""

    group: Array
    """The entries that have the same listing and the same word share a number."""
    chance: Array
    """The chance of the entry's own pair."""
    sibling_likeness: Array
    """The likeness of the pair's titles if they are of one shop, and else 0."""
    all_matches: Array
    """The sum of the chances of all the listing's pairs."""

    @cached_property
    def differing_matches(self) -> Array:
        matches: Array = sum_by(self.group, self.chance, len(self.group))[self.group] - self.chance
        return np.maximum(matches, 0)


WORD_GROUP = FeatureGroup[tuple[WordView, WordView]]("A word that only one title has, among the other candidates")
WORD_VIEWS = {"own": Choice(0, "the listing that has the word"), "other": Choice(1, "the listing that lacks the word")}


@WORD_GROUP.feature(view=WORD_VIEWS)
def matches_differ(views: tuple[WordView, WordView], view: int) -> Array:
    """The number of other matches of {view} that differ from it in this word too."""
    return np.log1p(views[view].differing_matches)


@WORD_GROUP.feature(view=WORD_VIEWS)
def matches_agree(views: tuple[WordView, WordView], view: int) -> Array:
    """The number of other matches of {view} that don't differ from it in this word."""
    own = views[view]
    return np.log1p(np.maximum(own.all_matches - own.chance - own.differing_matches, 0))


@WORD_GROUP.feature(view=WORD_VIEWS)
def sibling_differs(views: tuple[WordView, WordView], view: int) -> Array:
    """The likeness to {view} of another product in its shop that differs from it in this word."""
    own = views[view]
    return best_other(own.group, own.sibling_likeness * (1 - own.chance / 2), 0)
