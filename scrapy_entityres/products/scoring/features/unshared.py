"""These features describe each word that only one title of a pair has."""

import numpy as np

from scrapy_entityres.products.scoring.batch import UnsharedWords
from scrapy_entityres.products.scoring.features.group import Choice, FeatureGroup
from scrapy_entityres.products.scoring.words import WordClass
from scrapy_entityres.runtime.arrays import Array

_KINDS = {
    "letter": Choice(WordClass.LETTER, "a single letter"),
    "number": Choice(WordClass.NUMBER, "a number"),
    "code": Choice(WordClass.CODE, "a model code"),
    "quantity": Choice(WordClass.QUANTITY, "a quantity"),
    "colour": Choice(WordClass.COLOUR, "a colour"),
    "attribute": Choice(WordClass.ATTRIBUTE, "a tier, an edition, a platform or an audience"),
}

GROUP = FeatureGroup[UnsharedWords]("A word that only one title has")


@GROUP.feature()
def is_respelt(words: UnsharedWords) -> Array:
    """The other title misspells, inflects or abbreviates the word."""
    return words.traits["near"]


@GROUP.feature()
def is_inside(words: UnsharedWords) -> Array:
    """The other title has the word inside a longer one."""
    return words.traits["inside"]


@GROUP.feature()
def is_described(words: UnsharedWords) -> Array:
    """The other offer's description has the word."""
    return words.traits["described"]


@GROUP.feature()
def likeness(words: UnsharedWords) -> Array:
    """The word's likeness to the nearest word that only the other title has."""
    return words.traits["likeness"]


@GROUP.feature()
def is_in_place(words: UnsharedWords) -> Array:
    """The other title has a word of its own in this word's place, after the same word."""
    return words.traits["in_place"]


@GROUP.feature()
def brand_share(words: UnsharedWords) -> Array:
    """The share of the word's listings that start with it, or that have it as their brand."""
    return words.brand_share


@GROUP.feature()
def position(words: UnsharedWords) -> Array:
    """The word's distance from the start of its title."""
    return words.traits["position"]


@GROUP.feature(kind=_KINDS)
def word(words: UnsharedWords, kind: WordClass) -> Array:
    """The word is {kind}."""
    return words.classes == kind


@GROUP.feature()
def rarity(words: UnsharedWords) -> Array:
    """The word's rarity in the run."""
    return words.vocabulary.weights[words.word]


@GROUP.feature()
def is_unique(words: UnsharedWords) -> Array:
    """No other listing has the word."""
    return words.vocabulary.document_frequency[words.word] == 1


@GROUP.feature()
def length(words: UnsharedWords) -> Array:
    """The word's length."""
    return np.minimum(words.lengths, 12) / np.float32(6)


@GROUP.feature()
def is_generic(words: UnsharedWords) -> Array:
    """The word names a kind of goods, which a shop may leave out."""
    return words.is_generic


@GROUP.feature()
def is_unspaced(words: UnsharedWords) -> Array:
    """The word is a pair of characters in a script without spaces."""
    return words.is_unspaced


@GROUP.feature()
def is_foreign(words: UnsharedWords) -> Array:
    """The other shop never writes the word."""
    return words.is_foreign


@GROUP.feature()
def surely_foreign(words: UnsharedWords) -> Array:
    """The number of times that the other shop would be expected to write the word, if it never does."""
    expected = words.vocabulary.document_frequency[words.word] * words.other_shop_share
    return words.is_foreign * np.log1p(expected) / 2


@GROUP.feature()
def dropped(words: UnsharedWords) -> Array:
    """The number of the run's other matches in which one side lacks the word."""
    return np.log1p(words.times_dropped) / 2


@GROUP.feature()
def drop_rate(words: UnsharedWords) -> Array:
    """The share of the word's matches in which one side lacks it."""
    return words.drop_rate


@GROUP.feature()
def drop_surprise(words: UnsharedWords) -> Array:
    """The rarity of a match in which one side lacks the word."""
    return np.log(words.drop_rate) / -2


@GROUP.feature()
def contrast(words: UnsharedWords) -> Array:
    """The share of the word's listings that it tells apart from a sibling in their own shop."""
    return words.contrast


@GROUP.feature()
def swapped(words: UnsharedWords) -> Array:
    """The number of the run's other matches that swap the word for one that the other title has."""
    return np.log1p(words.times_swapped)
