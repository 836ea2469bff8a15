"""This module finds the words that only one side of a pair has, and whether the other has them in another form."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import contains
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq, Prefix
from rapidfuzz.process import cpdist

from scrapy_entityres.products.scoring.words import WordClass, Words
from scrapy_entityres.runtime.arrays import Array, Ragged, grouped, max_by
from scrapy_entityres.runtime.text_column import TextColumn

# The cross product of two long titles' leftovers is cut to this many words a side.
_MOST_COMPARED = 24


@dataclass
class UnmatchedTokens:
    """One entry for each word of one side that the other side doesn't have as it is."""

    pair: Array
    word: Array
    inside: Array
    """It stands somewhere in the other's text, perhaps as a part of a longer word."""
    joined: Array
    """The other side has it with other spacing."""
    near: Array
    """The other side has a misspelling, an inflection, an abbreviation or a compound of it."""
    described: Array
    """The other side's description has it."""
    likeness: Array
    """Its similarity to the nearest leftover word of the other side, of those that may be related."""
    same_digits: Array
    """For a code, whether that nearest code differs only at its end."""
    same_scheme: Array
    """For a code, whether the other side has a leftover code of the same length and with the same kind of start."""

    @property
    def missing(self) -> Array:
        missing: Array = ~(self.joined | self.near)
        return missing


def align(
    words: Words, texts: Sequence[Array], descriptions: Sequence[Array], left: Array, right: Array
) -> tuple[UnmatchedTokens, UnmatchedTokens]:
    """`texts` and `descriptions` hold those of the left listings, and those of the right ones."""
    surplus = words.matrix[left] - words.matrix[right]
    pair = np.repeat(np.arange(len(left), dtype=np.int32), np.diff(surplus.indptr))
    ours, theirs = (
        _unmatched(words, pair[side], surplus.indices[side], texts[other], descriptions[other])
        for side, other in ((surplus.data > 0, 1), (surplus.data < 0, 0))
    )
    _relate(words, ours, theirs, len(left))
    return ours, theirs


def both_sides(column: TextColumn, left: Array, right: Array) -> list[Array]:
    return np.split(column[np.concatenate([left, right])], 2)


def found_in(texts: Array, parts: Array) -> Array:
    return np.fromiter(map(contains, texts.tolist(), parts.tolist()), bool, len(parts))


def _unmatched(words: Words, pair: Array, word: Array, texts: Array, descriptions: Array) -> UnmatchedTokens:
    size = len(word)
    classes, lengths = words.classes[word], words.lengths[word]
    # A short word stands inside almost any text by chance, except in a script without spaces.
    distinctive = (lengths > 3) | ((lengths > 2) & (classes == WordClass.CODE)) | words.is_unspaced[word]
    distinctive &= classes != WordClass.QUANTITY
    inside, described = np.zeros(size, bool), np.zeros(size, bool)
    inside[distinctive] = found_in(texts[pair[distinctive]], words.spellings[word[distinctive]])
    unseen = distinctive & ~inside & descriptions.astype(bool)[pair]
    described[unseen] = found_in(descriptions[pair[unseen]], words.spellings[word[unseen]])
    zeros = np.zeros(size, np.float32)
    return UnmatchedTokens(
        pair, word, inside, inside.copy(), np.zeros(size, bool), described, zeros, *np.zeros((2, size), bool)
    )


def _relate(words: Words, ours: UnmatchedTokens, theirs: UnmatchedTokens, pairs: int) -> None:
    """Compare every leftover with those of the other side."""
    counts = np.bincount(theirs.pair, minlength=pairs)
    starts = np.cumsum(counts) - counts
    each = Ragged.sized(np.minimum(counts, _MOST_COMPARED)[ours.pair], ours.word)
    a = each.owners
    b = np.arange(len(a)) + (starts[ours.pair] - each.starts[:-1])[a]
    initial_a, initial_b = words.initials[ours.word], words.initials[theirs.word]
    code_a, code_b = (words.classes[side.word] == WordClass.CODE for side in (ours, theirs))
    worth = (initial_a[a] == initial_b[b]) | ours.inside[a] | theirs.inside[b] | (code_a[a] & code_b[b])
    worth |= words.endings[ours.word][a] == words.endings[theirs.word][b]
    a, b = a[worth], b[worth]
    x, y = ours.word[a], theirs.word[b]
    common, prefix, x_in_y, y_in_x = _compare(words, x, y)
    shorter, longer = np.minimum(words.lengths[x], words.lengths[y]), np.maximum(words.lengths[x], words.lengths[y])

    plain = (words.classes[x] == WordClass.WORD) & (words.classes[y] == WordClass.WORD)
    slip = (prefix > 0) & (
        ((common >= longer - 1) & (longer > 4)) | ((common == shorter) & (longer - shorter == 1) & (longer > 3))
    )
    inflection = (prefix >= 4) & (prefix >= shorter - 2) & (prefix * 2 > longer)
    abbreviation = (common == shorter) & (shorter >= 3) & (prefix >= 2)
    near = plain & (slip | inflection | abbreviation)
    codes = code_a[a] & code_b[b]
    # A word that was cut off is as like the whole one as its few letters can show.
    likeness = np.maximum(2 * common / (shorter + longer), plain * (prefix == shorter) * shorter / (shorter + 1.0))
    same_start = codes & (prefix >= 4) & (prefix >= shorter - 2)
    same_scheme = codes & (shorter == longer) & ((initial_a[a] < ord("a")) == (initial_b[b] < ord("a")))
    for side, at, other, there, within in ((ours, a, theirs, b, x_in_y), (theirs, b, ours, a, y_in_x)):
        # "gazowany" in "niegazowany" is a part of another word; "akku" in "akkubohrer" is not, if "bohrer" is there.
        side.joined[at[within & ~other.inside[there]]] = False
        side.joined[at[within & other.inside[there]]] = True
        side.near[at[near]] = True
        side.near &= ~side.joined
        side.likeness = max_by(at, likeness, len(side.word))
        side.same_digits[at[same_start]] = side.same_scheme[at[same_scheme]] = True


def _compare(words: Words, x: Array, y: Array) -> tuple[Array, Array, Array, Array]:
    """The lengths of the common subsequence and the common prefix, and which word holds the other."""
    x, y, back = grouped(x, y)
    one, other = words.spellings[x], words.spellings[y]
    common, prefix = (_distances(one, other, metric.similarity) for metric in (LCSseq, Prefix))
    x_in_y, y_in_x = common == words.lengths[x], common == words.lengths[y]
    x_in_y[x_in_y] = found_in(other[x_in_y], one[x_in_y])
    y_in_x[y_in_x] = found_in(one[y_in_x], other[y_in_x])
    return common[back], prefix[back], x_in_y[back], y_in_x[back]


def _distances(one: Array, other: Array, scorer: Any) -> Array:
    return cpdist(one.tolist(), other.tolist(), scorer=scorer, dtype=np.int16) if len(one) else np.zeros(0, np.int16)
