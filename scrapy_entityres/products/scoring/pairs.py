"""The pair model gives the odds that two listings are one product, from the two alone."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.products.conflicts import Conflicts
from scrapy_entityres.products.listings.catalogue import PairColumns
from scrapy_entityres.products.scoring.alignment import UnmatchedTokens, align, both_sides
from scrapy_entityres.products.scoring.evidence import WordEvidence
from scrapy_entityres.products.scoring.fields import FieldEvidence
from scrapy_entityres.products.scoring.network import Inputs, Network
from scrapy_entityres.products.scoring.spelling import SpellingEvidence, gram_rarities
from scrapy_entityres.products.scoring.words import Words, words_of_catalogue
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged, compacted, pack, unpack
from scrapy_entityres.runtime.disk import ArrayWriter
from scrapy_entityres.runtime.executors import in_order
from scrapy_entityres.runtime.memory import in_slices, stage
from scrapy_entityres.runtime.progress import Progress, quiet

# A pair with lower log odds is dropped, whatever else the run shows.
HOPELESS = -5.5
# Features are kept in steps of this size, one byte each, which keeps millions of pairs small.
STEP = np.float32(1 / 50)
# What is kept about each word that only one side of a pair has.
TRAITS = ("near", "inside", "described", "likeness", "position")
_BY_PAIR = ("left", "right", "table", "log_odds", "differences")


@dataclass(frozen=True)
class Pairs:
    """These are compared pairs of listings. The one that says less is on the left."""

    left: Array
    right: Array
    names: tuple[str, ...]
    table: Array
    """A row of features for each pair."""
    unshared: Ragged
    """Two rows for each pair, which hold the words that only the left side has, and only the right side."""
    traits: Array
    """A row of `TRAITS` for each unshared word."""
    log_odds: Array
    """These are the pair model's."""
    differences: Array
    """A bit for each kind of attribute in which the two differ."""
    _columns: dict[str, Array] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.left)

    def column(self, name: str, rows: Array | slice = slice(None)) -> Array:
        if name not in self._columns:  # One column would otherwise keep every page of the table in memory.
            parts = [
                self.table[each, self.names.index(name)].copy() for each in in_slices(len(self), batch_sizes.VALUES)
            ]
            self._columns[name] = np.concatenate(parts)
        values: Array = self._columns[name][rows] * STEP
        return values

    def features(self) -> Features:
        return dict(zip(self.names, np.ascontiguousarray(self.table.T) * STEP, strict=True))

    def have_same_words(self, rows: Array | slice = slice(None)) -> Array:
        """Tell which pairs have no unshared word and no difference."""
        starts = self.unshared.starts
        same: Array = (starts[2::2][rows] == starts[:-1:2][rows]) & (self.differences[rows] == 0)
        return same & (self.column("shared_count", rows) > 0)

    def word_places(self, rows: Array) -> tuple[Array, Array]:
        """For each unshared word of some pairs, give its side's number among theirs, and its place in `unshared`."""
        return self.unshared.gather(np.column_stack([2 * rows, 2 * rows + 1]).ravel())

    def kept(self, is_kept: Array) -> "Pairs":
        """Give the same as `select`, for a mask. It builds no index, and so suits most of the pairs of a large run."""
        return joined(self._kept(rows, is_kept[rows]) for rows in in_slices(len(self), batch_sizes.VALUES))

    def _kept(self, rows: slice, is_kept: Array) -> "Pairs":
        starts = self.unshared.starts[2 * rows.start : 2 * rows.stop + 1]
        lengths, words = np.diff(starts).reshape(-1, 2), slice(starts[0], starts[-1])
        has_word = np.repeat(is_kept, np.add(*lengths.T))
        unshared = Ragged.sized(lengths[is_kept].ravel(), self.unshared.values[words][has_word])
        by_pair = {name: getattr(self, name)[rows][is_kept] for name in _BY_PAIR}
        return Pairs(names=self.names, unshared=unshared, traits=self.traits[words][has_word], **by_pair)

    def select(self, rows: Array) -> "Pairs":
        side, place = self.word_places(rows)
        unshared = Ragged.sized(np.bincount(side, minlength=2 * len(rows)), self.unshared.values[place])
        by_pair = self.log_odds[rows], self.differences[rows]
        return Pairs(
            self.left[rows], self.right[rows], self.names, self.table[rows], unshared, self.traits[place], *by_pair
        )

    def scored_by(self, network: Network) -> "Pairs":
        """Give the pairs that are not hopeless, with their odds."""
        odds = network.log_odds(Inputs(self.features()))
        return replace(self, log_odds=odds)._kept(slice(0, len(self)), odds > HOPELESS)


def joined(batches: Iterable[Pairs]) -> Pairs:
    """Join one or more batches as they come. A large result is on disk."""
    columns, starts, words = {name: ArrayWriter() for name in (*_BY_PAIR, "traits")}, ArrayWriter(), ArrayWriter()
    starts.add(np.zeros(1, np.int64))
    for batch in batches:
        for name, writer in columns.items():
            writer.add(getattr(batch, name))
        starts.add(words.size + batch.unshared.starts[1:])
        words.add(batch.unshared.values)
    unshared = Ragged(starts.finish(), words.finish())
    return Pairs(names=batch.names, unshared=unshared, **{name: each.finish() for name, each in columns.items()})


def in_batches(size: int) -> Iterator[tuple[Array]]:
    return ((np.arange(rows.start, rows.stop),) for rows in in_slices(size, batch_sizes.PAIRS))


class _Evidence(NamedTuple):
    """These give the features of pairs."""

    words: WordEvidence
    fields: FieldEvidence
    spelling: SpellingEvidence


class PairScorer:
    """It compares pairs of one catalogue's listings."""

    def __init__(self, catalogue: PairColumns, words: Words, rarities: Array | None = None) -> None:
        self._catalogue = catalogue
        self.words = words
        self.conflicts = Conflicts(catalogue)
        self._gram_rarities = rarities

    @property
    def gram_rarities(self) -> Array:
        if self._gram_rarities is None:
            self._gram_rarities = gram_rarities(self.words)
        return self._gram_rarities

    def align(self, left: Array, right: Array, texts: Sequence[Array] = ()) -> tuple[UnmatchedTokens, UnmatchedTokens]:
        parsed = self._catalogue.parsed
        texts = texts or both_sides(parsed.texts, left, right)
        return align(self.words, texts, both_sides(parsed.descriptions, left, right), left, right)

    @stage
    def score(
        self, codes: Array, network: Network | None, progress: Progress = quiet, executor: Executor | None = None
    ) -> Pairs:
        """Compare the pairs with these codes. With a network, score them too and drop the hopeless ones."""
        if len(codes) <= batch_sizes.PAIRS_A_JOB and len(self.words.rows) <= batch_sizes.PAIRS_A_JOB:
            return self.score_here(codes, network)
        parts = np.array_split(codes, len(codes) // batch_sizes.PAIRS_A_JOB + 1)

        def jobs() -> Iterator[tuple[Any, ...]]:
            for done, part in enumerate(parts):
                progress("scoring", 0.6 * done / len(parts))
                yield self._excerpt(part, network)

        return joined(in_order(executor, _score_excerpt, jobs()))

    def score_here(self, codes: Array, network: Network | None) -> Pairs:
        """Do as `score` does, in this process."""
        spelling = SpellingEvidence(self.words, self.gram_rarities)
        evidence = _Evidence(WordEvidence(self.words), FieldEvidence(self._catalogue), spelling)
        return joined(self._score_batch(evidence, codes[rows], network) for (rows,) in in_batches(len(codes)))

    def _score_batch(self, evidence: _Evidence, codes: Array, network: Network | None) -> Pairs:
        left, right = unpack(codes)
        swap = evidence.words.weight[left] > evidence.words.weight[right]
        left, right = np.where(swap, right, left), np.where(swap, left, right)
        texts = evidence.fields.texts[left], evidence.fields.texts[right]
        sides = self.align(left, right, texts)
        features = evidence.words.features(left, right, *sides)
        features |= evidence.fields.features(left, right, texts) | evidence.spelling.features(left, right)
        table, nothing = _in_bytes(list(features.values())).T, np.zeros(len(left), np.float32)
        pairs = Pairs(left, right, tuple(features), table, *self._unshared(sides, left, right), nothing, nothing)
        pairs = pairs.scored_by(network) if network else pairs
        return replace(pairs, differences=self.conflicts.bits(pairs.left, pairs.right))

    def _unshared(
        self, sides: tuple[UnmatchedTokens, UnmatchedTokens], left: Array, right: Array
    ) -> tuple[Ragged, Array]:
        rows, words, traits = [], [], []
        for number, (side, listings) in enumerate(zip(sides, (left, right), strict=True)):
            own = ~side.joined
            rows.append(2 * side.pair[own] + number)
            words.append(side.word[own])
            position = self.words.positions(listings[side.pair[own]], words[-1])
            traits.append(
                _in_bytes([side.near[own], side.inside[own], side.described[own], side.likeness[own], position]).T
            )
        row = np.concatenate(rows)
        order = np.argsort(row, kind="stable")
        unshared = Ragged.sized(np.bincount(row, minlength=2 * len(left)), np.concatenate(words)[order])
        return unshared, np.concatenate(traits)[order]

    def _excerpt(self, codes: Array, network: Network | None) -> tuple[Any, ...]:
        """Give the arguments of `_score_excerpt`, which hold only the listings that these pairs have."""
        listings, places = compacted(np.concatenate(unpack(codes)))
        excerpt, words = self._catalogue.excerpt(listings)
        rarities = self.words.weights[words], self.gram_rarities
        return excerpt, rarities, pack(*np.split(places, 2)), network, listings, words


def _in_bytes(columns: list[Array]) -> Array:
    """Give a row of bytes for each column. One column at a time stays in the processor's cache."""
    table = np.empty((len(columns), len(columns[0])), np.uint8)
    for row, values in zip(table, columns, strict=True):
        steps = np.divide(values, STEP, dtype=np.float32)
        steps += 0.5
        row[:] = steps.clip(0, 255, out=steps)
    return table


def _score_excerpt(
    excerpt: PairColumns, rarities: tuple[Array, Array], codes: Array, network: Network, listings: Array, words: Array
) -> Pairs:
    """A worker runs this. The result has the numbers that the listings and words have in the whole."""
    own_words = words_of_catalogue(excerpt)
    own_words.weights = rarities[0]
    found = PairScorer(excerpt, own_words, rarities[1]).score_here(codes, network)
    unshared = Ragged(found.unshared.starts, words[found.unshared.values])
    return replace(found, left=listings[found.left], right=listings[found.right], unshared=unshared)
