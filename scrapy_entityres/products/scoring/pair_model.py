"""The pair model gives the odds that two listings are one product, from the two alone."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scrapy_entityres.products.conflicts import Conflicts
from scrapy_entityres.products.listings.catalogue import PairColumns
from scrapy_entityres.products.scoring.alignment import UnmatchedTokens, align, both_sides
from scrapy_entityres.products.scoring.features import fields, spelling, title_words
from scrapy_entityres.products.scoring.gram_rarities import gram_rarities
from scrapy_entityres.products.scoring.network import Network
from scrapy_entityres.products.scoring.pairs import Pairs, as_table, in_batches, joined
from scrapy_entityres.products.scoring.words import Words
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged, compacted, grouped, pack, unpack
from scrapy_entityres.runtime.executors import Job, in_order
from scrapy_entityres.runtime.memory import stage
from scrapy_entityres.runtime.progress import Progress, quiet


class _Listings(NamedTuple):
    """This is what each group of features needs of every listing."""

    totals: title_words.WordTotals
    spellings: spelling.Spellings
    fields: fields.ListingFields


class _Excerpt(NamedTuple):
    """These are the listings of one job's pairs, with the rarities that their words and 3-grams have in the whole."""

    columns: PairColumns
    words: Words
    gram_rarities: Array
    listing_numbers: Array
    word_numbers: Array


class PairScorer:
    """It compares pairs of one catalogue's listings."""

    def __init__(self, catalogue: PairColumns, words: Words, known_rarities: Array | None = None) -> None:
        self._catalogue = catalogue
        self._known_rarities = known_rarities
        self.words = words
        self.conflicts = Conflicts(catalogue)

    @cached_property
    def gram_rarities(self) -> Array:
        return gram_rarities(self.words) if self._known_rarities is None else self._known_rarities

    def align(self, left: Array, right: Array, texts: Sequence[Array] = ()) -> tuple[UnmatchedTokens, UnmatchedTokens]:
        parsed = self._catalogue.parsed
        texts = texts or both_sides(parsed.texts, left, right)
        return align(self.words, texts, both_sides(parsed.descriptions, left, right), left, right)

    @stage
    def score(
        self, codes: Array, network: Network | None, progress: Progress = quiet, executor: Executor | None = None
    ) -> Pairs:
        """Compare the pairs with these codes. With a network, score them too and drop the hopeless ones."""
        if max(len(codes), len(self.words.rows)) <= batch_sizes.PAIRS_A_JOB:
            return self.score_here(codes, network)
        parts = np.array_split(codes, len(codes) // batch_sizes.PAIRS_A_JOB + 1)

        def jobs() -> Iterator[Job]:
            for done, part in enumerate(parts):
                progress("scoring", 0.6 * done / len(parts))
                yield *self._excerpt(part), network

        return joined(in_order(executor, _score_excerpt, jobs()))

    def score_here(self, codes: Array, network: Network | None) -> Pairs:
        """Do as `score` does, in this process."""
        listings = _Listings(
            title_words.WordTotals(self.words),
            spelling.Spellings(self.words, self.gram_rarities),
            fields.ListingFields(self._catalogue),
        )
        return joined(self._score_batch(listings, codes[rows], network) for (rows,) in in_batches(len(codes)))

    def _score_batch(self, listings: _Listings, codes: Array, network: Network | None) -> Pairs:
        one, other = unpack(codes)
        says_more = listings.totals.weight[one] > listings.totals.weight[other]
        sides = np.where(says_more, other, one), np.where(says_more, one, other)
        by_fields = fields.FieldComparison(listings.fields, sides)
        tokens = self.align(*sides, by_fields.texts)
        features = (
            title_words.GROUP.of(title_words.WordComparison(listings.totals, sides, tokens))
            | spelling.GROUP.of(spelling.SpellingComparison(listings.spellings, sides))
            | fields.GROUP.of(by_fields)
        )
        table = as_table(list(features.values()))
        unknown = np.zeros(len(codes), np.float32)
        pairs = Pairs(*sides, tuple(features), table, *self._unshared(sides, tokens), unknown, unknown)
        pairs = pairs.scored_by(network) if network else pairs
        return replace(pairs, differences=self.conflicts.bits(pairs.left, pairs.right))

    def _unshared(self, sides: Sequence[Array], tokens: Sequence[UnmatchedTokens]) -> tuple[Ragged, Array]:
        """Give the words that only one side has, whatever the spacing, and their traits."""
        found = [_own_words(self.words, listings, own) for listings, own in zip(sides, tokens, strict=True)]
        pair, word, before, *traits = map(np.concatenate, zip(*found, strict=True))
        side = np.repeat((0, 1), [len(each[0]) for each in found])
        slot = grouped(pair, before + 1)[2]
        is_in_place = np.bincount(slot, side + 1.0)[slot] == 3  # The slot has one word of each side.
        row = 2 * pair + side
        order = np.argsort(row, kind="stable")
        unshared = Ragged.sized(np.bincount(row, minlength=2 * len(sides[0])), word[order])
        return unshared, as_table([*traits, is_in_place])[order]

    def _excerpt(self, codes: Array) -> tuple[_Excerpt, Array]:
        """Give the listings that these pairs have, and the pairs' codes among those."""
        listings, places = compacted(np.concatenate(unpack(codes)))
        columns, words = self._catalogue.excerpt(listings)
        excerpt = _Excerpt(columns, self.words.excerpt(columns.texts.words, words), self.gram_rarities, listings, words)
        return excerpt, pack(*np.split(places, 2))


def _own_words(words: Words, listings: Array, tokens: UnmatchedTokens) -> tuple[Array, ...]:
    """Give the pair of each word that only one side has, the word, the word before it, and its traits."""
    kept = ~tokens.joined
    pair, word = tokens.pair[kept], tokens.word[kept]
    places = words.places(listings[pair], word)
    traits = (each[kept] for each in (tokens.near, tokens.inside, tokens.described, tokens.likeness))
    return pair, word, words.before(listings[pair], places), *traits, places / (places + np.float32(4))


def _score_excerpt(excerpt: _Excerpt, codes: Array, network: Network | None) -> Pairs:
    """A worker runs this. The result has the numbers that the listings and words have in the whole."""
    found = PairScorer(excerpt.columns, excerpt.words, excerpt.gram_rarities).score_here(codes, network)
    return replace(
        found,
        left=excerpt.listing_numbers[found.left],
        right=excerpt.listing_numbers[found.right],
        unshared=Ragged(found.unshared.starts, excerpt.word_numbers[found.unshared.values]),
    )
