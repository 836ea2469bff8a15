"""A pair competes with the other pairs of its two listings. This module compares it with those rivals."""

from functools import cached_property

import numpy as np

from scrapy_entityres.matching.scoring.odds import probability
from scrapy_entityres.runtime.arrays import Array, Ragged, grouped, max_by, pack, rank_in_group, sum_by
from scrapy_entityres.runtime.lazy import sparse

NO_RIVAL = -6.0
"""These log odds stand in for those of a rival where there is none."""
SUREST = 8
_CLOSEST = 5
_LEAST_CLOSE = 0.15
_ROUNDS = 6


class Rivals:
    """Each pair has two entries here: first every left listing's view of its pairs, and then every right one's."""

    def __init__(self, left: Array, right: Array, log_odds: Array, sources: Ragged) -> None:
        """`sources` holds each listing's sources."""
        self.size = len(sources)
        self.listing = np.concatenate([left, right], dtype=np.intp)
        self.candidate = np.concatenate([right, left], dtype=np.intp)
        self.log_odds = np.clip(np.tile(log_odds, 2), NO_RIVAL, SUREST)
        self.chance = probability(self.log_odds)
        # A candidate that several shops share competes in each of them.
        self._entry, place = sources.gather(self.candidate)
        self._shop = grouped(self.listing[self._entry], sources.values[place])[2].astype(np.intp)

    def best_in_shop(self, values: Array, least: float) -> Array:
        """Give the greatest value among the listing's other candidates in this candidate's shop."""
        return self._by_entry(best_other(self._shop, values[self._entry], least), least)

    def total_in_shop(self, values: Array) -> Array:
        """Give the sum of the values of all the listing's candidates in this candidate's shop."""
        return self._by_entry(np.bincount(self._shop, values[self._entry])[self._shop])

    def total(self, values: Array) -> Array:
        """Give the sum of the values of all the listing's candidates."""
        total: Array = sum_by(self.listing, values, self.size)[self.listing]
        return total

    def unclaimed_in_shop(self) -> Array:
        """Give the odds of the rivals in the shop, less what their own better partners claim of them.

        This is belief propagation for a matching: a rival that surely belongs to another listing is no rival.
        """
        odds = np.exp(self.log_odds)
        offered = odds
        for _ in range(_ROUNDS):
            own = offered[self._entry]
            rivals = self._by_entry(np.bincount(self._shop, own)[self._shop] - own)
            offered = np.sqrt(offered * odds / (1 + np.roll(rivals, len(odds) // 2)))
        return rivals

    @cached_property
    def thirds(self) -> tuple[Array, Array, Array]:
        """A third listing is one of a listing's closest candidates, other than the candidate in question.

        For each, this has the entry, its chance of matching the listing, and its chance of matching the candidate.
        """
        listing, candidate, chance = self.listing, self.candidate, self.chance
        order = np.flatnonzero(chance > _LEAST_CLOSE)
        order = order[np.argsort(pack(listing[order], candidate[order]))]
        # The bits of a positive float sort as the float does.
        order = order[np.argsort(pack(listing[order], ~chance[order].view(np.uint32)), kind="stable")]
        order = order[rank_in_group(listing[order]) < _CLOSEST]
        closest = Ragged.sized(np.bincount(listing[order], minlength=self.size), order)
        entry, place = closest.gather(listing)
        third = closest.values[place]
        is_third = candidate[third] != candidate[entry]
        entry, third = entry[is_third], third[is_third]
        chances = sparse.csr_matrix((chance, (listing, candidate)), (self.size, self.size))
        across = np.asarray(chances[candidate[third], candidate[entry]]).ravel() if len(entry) else chance[:0]
        return entry, chance[third], across

    def _by_entry(self, values: Array, least: float = 0) -> Array:
        return max_by(self._entry, values, len(self.listing), least)


def best_other(group: Array, values: Array, least: float) -> Array:
    """Give for each entry the greatest value among the other entries of its group."""
    size = int(group.max(initial=0)) + 1
    best = max_by(group, values, size, least)
    found: Array = best[group]
    is_best = values >= found
    second = max_by(group, np.where(is_best, least, values), size, least)
    leaders = np.flatnonzero(is_best)
    led = group[leaders]
    found[leaders] = np.where(np.bincount(led, minlength=size) > 1, best, second)[led]
    return found
