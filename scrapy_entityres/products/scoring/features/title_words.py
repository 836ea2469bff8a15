"""These features say which words two titles share, and which each lacks.

A word weighs as much as it is rare. A word is missing if the other title has it in no spacing or spelling.
"""

from functools import cached_property

import numpy as np

from scrapy_entityres.products.scoring.alignment import UnmatchedTokens
from scrapy_entityres.products.scoring.features.group import AGAINST, FOR, SIDES, Choice, FeatureGroup
from scrapy_entityres.products.scoring.words import WordClass, Words
from scrapy_entityres.runtime.arrays import Array, max_by, sum_by

LONGEST_CODE = 10
"""A code's length is given as a share of this many characters, and as 1 at most."""

_KINDS = {
    "word": Choice(WordClass.WORD, "plain words"),
    "letter": Choice(WordClass.LETTER, "single letters"),
    "number": Choice(WordClass.NUMBER, "numbers"),
    "quantity": Choice(WordClass.QUANTITY, "quantities"),
    "colour": Choice(WordClass.COLOUR, "colours"),
    "attribute": Choice(WordClass.ATTRIBUTE, "words for a tier, edition, platform or audience"),
}


class WordTotals:
    """It holds how much each listing's words weigh, in all and by their class."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self.by_class = np.column_stack([words.weights * (words.classes == each) for each in WordClass])
        self.weight: Array = words.matrix @ words.weights
        self.code_weight: Array = words.matrix @ self.by_class[:, WordClass.CODE]
        rows = words.rows
        self.first_word = np.where(rows.lengths > 0, np.append(rows.values, [-1])[rows.starts[:-1]], -1)


class _Side:
    """These are the words that one side of each pair has, and the other side doesn't have as they are."""

    def __init__(self, totals: WordTotals, listings: Array, tokens: UnmatchedTokens) -> None:
        words = totals.words
        self.listings = listings
        self.tokens = tokens
        self.total = totals.weight[listings] + 1e-6
        self.weight = words.weights[tokens.word]
        self.classes = words.classes[tokens.word]
        self.length = np.minimum(words.lengths[tokens.word], LONGEST_CODE) / LONGEST_CODE
        self.is_missing = tokens.missing
        self.is_missing_code = self.is_missing & (self.classes == WordClass.CODE)
        self.is_own_code = self.is_missing_code & ~tokens.inside

    def share(self, chosen: Array) -> Array:
        """Give the share of the title's weight that the chosen words have."""
        share: Array = sum_by(self.tokens.pair[chosen], self.weight[chosen], len(self.total)) / self.total
        return share

    def most(self, chosen: Array, values: Array) -> Array:
        """Give the greatest of the chosen words' values, or 0."""
        return max_by(self.tokens.pair[chosen], values[chosen], len(self.total))

    @cached_property
    def missing_counts(self) -> Array:
        """It has a column for each class, with the logarithm of the number of missing words."""
        slot = self.tokens.pair[self.is_missing] * len(WordClass) + self.classes[self.is_missing]
        counts: Array = np.log1p(sum_by(slot, None, len(self.total) * len(WordClass)))
        return counts.reshape(-1, len(WordClass))


class WordComparison:
    """It compares the words of a batch of pairs."""

    def __init__(self, totals: WordTotals, listings: tuple[Array, Array], tokens: tuple[UnmatchedTokens, ...]) -> None:
        left, right = listings
        self.totals = totals
        self.words = words = totals.words
        self.size = len(left)
        self.sides = [_Side(totals, *each) for each in zip(listings, tokens, strict=True)]
        shared = words.matrix[left].multiply(words.matrix[right]).tocsr()
        self.shared_counts = np.diff(shared.indptr)
        self.shared_pair = np.repeat(np.arange(self.size), self.shared_counts)
        self.shared_word = shared.indices
        self.shared_weights = shared @ totals.by_class

    @cached_property
    def shared_codes(self) -> tuple[Array, Array]:
        """These are the pair and the word of each model code that both titles have, in any spacing."""
        joined = [(side.tokens.pair[side.tokens.joined], side.tokens.word[side.tokens.joined]) for side in self.sides]
        pair, word = map(np.concatenate, zip((self.shared_pair, self.shared_word), *joined, strict=True))
        is_code = self.words.classes[word] == WordClass.CODE
        return pair[is_code], word[is_code]


GROUP = FeatureGroup[WordComparison]("The titles' words")


@GROUP.feature(FOR)
def shared_count(pairs: WordComparison) -> Array:
    """The number of words that both titles have."""
    return np.log1p(pairs.shared_counts)


@GROUP.feature(FOR)
def shared_rarest(pairs: WordComparison) -> Array:
    """The rarity of the rarest word that both titles have."""
    return max_by(pairs.shared_pair, pairs.words.weights[pairs.shared_word], pairs.size)


@GROUP.feature(FOR, kind=_KINDS)
def shared(pairs: WordComparison, kind: WordClass) -> Array:
    """The weight of the {kind} that both titles have."""
    return np.log1p(pairs.shared_weights[:, kind])


@GROUP.feature(FOR)
def shared_code_rarity(pairs: WordComparison) -> Array:
    """The rarity of the rarest model code that both titles have."""
    pair, code = pairs.shared_codes
    return max_by(pair, pairs.words.weights[code], pairs.size)


@GROUP.feature(FOR)
def shared_code_length(pairs: WordComparison) -> Array:
    """The length of the longest model code that both titles have."""
    pair, code = pairs.shared_codes
    return max_by(pair, np.minimum(pairs.words.lengths[code], LONGEST_CODE) / LONGEST_CODE, pairs.size)


@GROUP.feature(side=SIDES)
def weight(pairs: WordComparison, side: int) -> Array:
    """The weight of all the words of {side}."""
    return np.log1p(pairs.sides[side].total)


@GROUP.feature(side=SIDES)
def code_weight(pairs: WordComparison, side: int) -> Array:
    """The weight of the model codes in {side}."""
    return np.minimum(pairs.totals.code_weight[pairs.sides[side].listings], 1.5)


@GROUP.feature(AGAINST, side=SIDES)
def missing(pairs: WordComparison, side: int) -> Array:
    """The share of {side} that the other lacks."""
    own = pairs.sides[side]
    return own.share(own.is_missing)


@GROUP.feature(side=SIDES)
def respelt(pairs: WordComparison, side: int) -> Array:
    """The share of {side} that the other misspells, inflects or abbreviates."""
    own = pairs.sides[side]
    return own.share(own.tokens.near)


@GROUP.feature(AGAINST, side=SIDES)
def unlike(pairs: WordComparison, side: int) -> Array:
    """The share of {side} that resembles no word of the other."""
    own = pairs.sides[side]
    unlikeness = ~own.tokens.joined * (1 - own.tokens.likeness**2)
    return sum_by(own.tokens.pair, own.weight * unlikeness, pairs.size) / own.total


@GROUP.feature(side=SIDES)
def inside(pairs: WordComparison, side: int) -> Array:
    """The share of {side} that the other has only inside longer words."""
    own = pairs.sides[side]
    return own.share(own.is_missing & own.tokens.inside)


@GROUP.feature(FOR, side=SIDES)
def described(pairs: WordComparison, side: int) -> Array:
    """The share of {side} that only the other's description has."""
    own = pairs.sides[side]
    return own.share(own.is_missing & own.tokens.described)


@GROUP.feature(AGAINST, side=SIDES)
def rarest_missing(pairs: WordComparison, side: int) -> Array:
    """The rarity of the rarest plain word of {side} that the other offer has nowhere."""
    own = pairs.sides[side]
    is_absent = own.is_missing & ~own.tokens.inside & ~own.tokens.described
    return own.most(is_absent & (own.classes == WordClass.WORD), own.weight)


@GROUP.feature(AGAINST, side=SIDES)
def first_missing(pairs: WordComparison, side: int) -> Array:
    """The rarity of the first word of {side}, often a brand, if the other lacks it."""
    own = pairs.sides[side]
    is_first = own.tokens.word == pairs.totals.first_word[own.listings][own.tokens.pair]
    return own.most(own.is_missing & ~own.tokens.inside & is_first, own.weight)


@GROUP.feature(AGAINST, side=SIDES, kind=_KINDS)
def count_missing(pairs: WordComparison, side: int, kind: WordClass) -> Array:
    """The number of {kind} in {side} that the other lacks."""
    return pairs.sides[side].missing_counts[:, kind]


@GROUP.feature(AGAINST, kind={name: _KINDS[name] for name in ("quantity", "colour")})
def count_swapped(pairs: WordComparison, kind: WordClass) -> Array:
    """The number of {kind} that each title has and the other lacks."""
    return np.minimum(count_missing(pairs, 0, kind), count_missing(pairs, 1, kind))


@GROUP.feature(AGAINST, side=SIDES)
def own_code_length(pairs: WordComparison, side: int) -> Array:
    """The length of the longest model code in {side} that the other offer has nowhere."""
    own = pairs.sides[side]
    return own.most(own.is_own_code & ~own.tokens.described, own.length)


@GROUP.feature(FOR, side=SIDES)
def code_inside(pairs: WordComparison, side: int) -> Array:
    """The length and rarity of a model code in {side} that is a part of a longer one in the other."""
    own = pairs.sides[side]
    return own.most(own.is_missing_code & own.tokens.inside, own.length * own.weight)


@GROUP.feature(FOR, side=SIDES)
def code_described(pairs: WordComparison, side: int) -> Array:
    """The length and rarity of a model code in {side} that only the other's description has."""
    own = pairs.sides[side]
    return own.most(own.is_missing_code & own.tokens.described, own.length * own.weight)


@GROUP.feature(side=SIDES)
def code_likeness(pairs: WordComparison, side: int) -> Array:
    """The likeness of a model code that only {side} has to a word of the other."""
    own = pairs.sides[side]
    return own.most(own.is_own_code, own.tokens.likeness)


@GROUP.feature(AGAINST, side=SIDES)
def code_same_scheme(pairs: WordComparison, side: int) -> Array:
    """The length of a model code in {side} for which the other has another code of the same shape."""
    own = pairs.sides[side]
    return own.most(own.is_own_code & own.tokens.same_scheme, own.length)


@GROUP.feature(side=SIDES)
def code_same_start(pairs: WordComparison, side: int) -> Array:
    """The rarity of a model code in {side} that differs from one in the other only at its end."""
    own = pairs.sides[side]
    return own.most(own.is_own_code & own.tokens.same_digits, own.weight)
