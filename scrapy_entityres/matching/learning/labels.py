"""Labels say of some pairs of listings whether they are one product. They come from barcodes, pins and answers.

A judge's verdicts are labels too, but weaker ones.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from scrapy_entityres.matching.listings import Members
from scrapy_entityres.matching.scoring.odds import log_odds, probability
from scrapy_entityres.runtime.arrays import Array, components, distinct, locate, look_up, pack, pair_codes, sum_by

Pairs = Sequence[Sequence[int]]


class Barcodes(NamedTuple):
    """These are the barcodes of some listings."""

    numbers: Array
    """Listings that a barcode connects have the same number, and one without a barcode has -1."""
    are_trusted: Array
    """False where a barcode can't be a label, as when it is a placeholder on unrelated goods."""

    @classmethod
    def none(cls, size: int) -> "Barcodes":
        return cls(np.full(size, -1, np.int32), np.zeros(size, bool))

    def differ(self, left: Array, right: Array) -> Array:
        ours, theirs = self.numbers[left], self.numbers[right]
        return (ours != theirs) & (ours >= 0) & (theirs >= 0)


class Answers(NamedTuple):
    """These are what people have said, by a decision or in a file of labels."""

    same: Pairs = ()
    """Each group of listings is one product."""
    different: Pairs = ()

    @property
    def total(self) -> int:
        return sum(len(group) - 1 for group in self.same) + len(self.different)


class Verdicts(NamedTuple):
    """These are what a judge has said of some pairs of listings. Each may be wrong."""

    pairs: Array
    """The pairs' codes, in order."""
    log_odds: Array
    """What each verdict adds to its pair's log odds, which is negative for "different"."""

    @classmethod
    def of(cls, verdicts: Iterable[tuple[int, int, bool, float]]) -> "Verdicts":
        """Each verdict is two listings, whether they are the same, and the chance that it is wrong."""
        left, right, are_same, errors = np.array(list(verdicts), float).reshape(-1, 4).T
        pairs, pair = np.unique(pair_codes(left.astype(np.int32), right.astype(np.int32)), return_inverse=True)
        return cls(pairs, sum_by(pair, log_odds(np.where(are_same, 1 - errors, errors)), len(pairs)))


NO_VERDICTS = Verdicts.of([])


class PairLabels(NamedTuple):
    """These are the labels of some pairs."""

    are_known: Array
    are_same: Array
    are_answers: Array
    """True where only a person's answer tells. Such pairs are chosen for being doubtful, and so are no fair sample."""
    judge_errors: Array
    """Where only a judge's verdict tells, the chance that it is wrong, and else 0. Those are no fair sample either."""


@dataclass(frozen=True)
class Labels:
    """These are all the labels of one resolve. An answer beats a pin, a pin a barcode, and a barcode a verdict."""

    members: Members
    barcodes: Barcodes
    pins: Pairs = ()
    """Each is a reference listing, and the one listing of some shop that sells it."""
    answers: Answers = Answers()  # noqa: RUF009
    verdicts: Verdicts = NO_VERDICTS

    @cached_property
    def total(self) -> int:
        return int(self.barcodes.are_trusted.sum()) + len(self.pins) + self.answers.total + len(self.verdicts.pairs)

    @cached_property
    def products(self) -> Array:
        """Listings that are known to be one product have the same number."""
        coded = np.flatnonzero(self.barcodes.are_trusted)
        _, firsts, code = np.unique(self.barcodes.numbers[coded], return_index=True, return_inverse=True)
        heads, tails = _edges([*self.pins, *self.answers.same])
        return components(len(self.members.rows), np.append(coded[firsts][code], heads), np.append(coded, tails))

    def of(self, left: Array, right: Array) -> PairLabels:
        are_same = self.products[left] == self.products[right]
        are_coded = self.barcodes.are_trusted[left] & self.barcodes.are_trusted[right]
        # A pin says which of a shop's pages sells a product, and so that the shop's other pages don't.
        are_pinned = self._is_pinned_in(left, right) | self._is_pinned_in(right, left)
        is_refused = locate(self._refused, pair_codes(self._answered[left], self._answered[right]))[1]
        are_known = are_same | are_coded | are_pinned | is_refused
        are_answers = are_known & ~are_coded & ~are_pinned
        judged = look_up(*self.verdicts, pair_codes(left, right)) * ~are_known
        errors = np.where(judged == 0, 0, probability(-np.abs(judged)))
        return PairLabels(are_known | (judged != 0), (are_same & ~is_refused) | (judged > 0), are_answers, errors)

    def has_other_partner(self, listings: Array, candidates: Array) -> Array:
        """Tell whether each listing is known to be the same as another listing of its candidate's shop."""
        shops = self.members.first_sources
        found = look_up(*self._listings_by_shop, pack(self.products[listings], shops[candidates]))
        is_candidate = self.products[listings] == self.products[candidates]
        is_itself = shops[listings] == shops[candidates]
        return found - is_candidate - is_itself > 0

    @cached_property
    def _listings_by_shop(self) -> tuple[Array, Array]:
        """These are the codes of a product and a shop, and how many listings have each."""
        members = self.members
        listed = distinct(pack(members.listings, members.source_numbers))
        return np.unique(pack(self.products[listed >> 32], listed & 0xFFFFFFFF), return_counts=True)

    @cached_property
    def _answered(self) -> Array:
        return components(len(self.members.rows), *_edges(self.answers.same))

    @cached_property
    def _refused(self) -> Array:
        one, other = _edges(self.answers.different)
        return distinct(pair_codes(self._answered[one], self._answered[other]))

    @cached_property
    def _pinned_shops(self) -> Array:
        own, pinned = _edges(self.pins)
        return distinct(pack(own, self.members.first_sources[pinned]))

    def _is_pinned_in(self, own: Array, other: Array) -> Array:
        return locate(self._pinned_shops, pack(own, self.members.first_sources[other]))[1]


def _edges(groups: Pairs) -> tuple[Array, Array]:
    """Give the first listing of each group beside each of its others."""
    heads = np.fromiter((group[0] for group in groups for _ in group[1:]), np.int32)
    return heads, np.fromiter(chain.from_iterable(group[1:] for group in groups), np.int32)
