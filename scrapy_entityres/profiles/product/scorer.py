"""The probability that two listings are one product: first from the pair alone, then among its rivals."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from scrapy_entityres.arrays import Array, max_by, unpack
from scrapy_entityres.model import Lessons
from scrapy_entityres.normalize.vocabulary import Vocabulary
from scrapy_entityres.profiles.product.catalogue import Catalogue
from scrapy_entityres.profiles.product.conflicts import Conflicts
from scrapy_entityres.profiles.product.fields import FieldEvidence
from scrapy_entityres.profiles.product.siblings import look_like_siblings
from scrapy_entityres.scoring.alignment import Leftovers, align
from scrapy_entityres.scoring.contrast import Missing, WordHabits, learn_words, word_features, word_votes
from scrapy_entityres.scoring.evidence import WordEvidence
from scrapy_entityres.scoring.habits import Habits, learn_habits
from scrapy_entityres.scoring.network import Features, Network, probability
from scrapy_entityres.scoring.rivals import rival_features
from scrapy_entityres.scoring.words import WordClass, Words

WEIGHTS = Path(__file__).with_name("weights.json")
_PAIRS_AT_ONCE = 30_000
# A pair with lower odds on its own is not looked at again.
_HOPELESS = -5.0
_THIN_SOURCE = 50
_CLASSES = dict.fromkeys(("tier", "edition", "platform", "audience"), WordClass.TRAIT) | {"colour": WordClass.COLOUR}


class Model(NamedTuple):
    pair: Network
    context: Network


@cache
def shipped_model() -> Model:
    saved = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return Model(Network.from_json(saved["pair"]), Network.from_json(saved["context"]))


@dataclass
class Hopefuls:
    """The pairs that passed the first look."""

    left: Array
    right: Array
    features: Features
    missing: tuple[Missing, Missing]


class Scorer:
    def __init__(
        self, catalogue: Catalogue, conflicts: Conflicts, vocabulary: Vocabulary, lessons: Lessons | None
    ) -> None:
        self._catalogue = catalogue
        self._conflicts = conflicts
        sections = vocabulary.sections
        known = {value.replace(" ", ""): kind for name, kind in _CLASSES.items() for value in sections[name].values()}
        self.words = Words(catalogue.texts.words, catalogue.texts.vocabulary, known, catalogue.describer.reader.generic)
        self.word_habits: WordHabits | None = None
        self.habits: Habits | None = None
        if lessons:
            rows = np.array(
                [(*lessons.words.get(word, ()), 0, 0, 0, 0)[:4] for word in catalogue.texts.vocabulary], np.float32
            )
            holders, *learned = rows.reshape(-1, 4).T
            self.words.weigh_among(holders, lessons.size)
            self.word_habits = WordHabits(*learned)
            self.habits = Habits.from_json(lessons.sources, catalogue.source_names)
        self._evidence = WordEvidence(self.words)
        self._fields = FieldEvidence(catalogue)

    def orient(self, pairs: Array) -> tuple[Array, Array]:
        """Each pair with the listing that says less on the left."""
        left, right = unpack(pairs)
        swap = self._evidence.weight[left] > self._evidence.weight[right]
        return np.where(swap, right, left), np.where(swap, left, right)

    def pair_features(self, left: Array, right: Array) -> tuple[Features, tuple[Leftovers, Leftovers]]:
        leftovers = align(self.words, self._fields.texts, self._fields.descriptions, left, right)
        return self._evidence.features(left, right, *leftovers) | self._fields.features(left, right), leftovers

    def first_look(self, pairs: Array, network: Network, least: float = _HOPELESS) -> Hopefuls:
        batches = list(self._batches(pairs, network, least))
        offsets = np.cumsum([0] + [len(batch.left) for batch in batches])
        ours, theirs = (
            Missing(
                np.concatenate(
                    [batch.missing[side].pair + offset for batch, offset in zip(batches, offsets, strict=False)]
                ),
                np.concatenate([batch.missing[side].word for batch in batches]),
            )
            for side in (0, 1)
        )
        return Hopefuls(
            np.concatenate([batch.left for batch in batches]),
            np.concatenate([batch.right for batch in batches]),
            {
                name: np.concatenate([batch.features.pop(name) for batch in batches])
                for name in list(batches[0].features)
            },
            (ours, theirs),
        )

    def _batches(self, pairs: Array, network: Network, least: float) -> Iterator[Hopefuls]:
        for start in range(0, max(len(pairs), 1), _PAIRS_AT_ONCE):
            left, right = self.orient(pairs[start : start + _PAIRS_AT_ONCE])
            features, leftovers = self.pair_features(left, right)
            odds = network.log_odds(features)
            kept = odds > least
            place = (np.cumsum(kept) - 1).astype(np.int32)
            features = {name: values[kept].astype(np.float16) for name, values in features.items()}
            features["log_odds"] = odds[kept]
            features["conflict"], features["doubts"] = self._differences(left[kept], right[kept])
            chosen = [side.missing & kept[side.pair] for side in leftovers]
            ours, theirs = (
                Missing(place[side.pair[c]], side.word[c]) for side, c in zip(leftovers, chosen, strict=True)
            )
            yield Hopefuls(left[kept], right[kept], features, (ours, theirs))

    def _differences(self, left: Array, right: Array) -> tuple[Array, Array]:
        """Whether a pair has a firm conflict, and how many lesser differences it has."""
        conflicts = self._conflicts
        firm, doubts = np.zeros(len(left), bool), np.zeros(len(left), np.float16)
        unlike = np.flatnonzero(conflicts.variants[left] != conflicts.variants[right])
        for pair, one, other in zip(unlike.tolist(), left[unlike].tolist(), right[unlike].tolist(), strict=True):
            for difference in conflicts.differences(one, other):
                if conflicts.is_firm(difference, one, other):
                    firm[pair] = True
                    break
                doubts[pair] += 1
        return firm, np.minimum(doubts, 2)

    def context_features(self, hopefuls: Hopefuls) -> Features:
        catalogue, features = self._catalogue, hopefuls.features
        left, right = sides = hopefuls.left, hopefuls.right
        sources = catalogue.sources
        odds = np.where(features["conflict"], -20, features["log_odds"])
        membership = sparse.csr_matrix(
            (np.ones(len(sources.values), bool), sources.values.copy(), sources.starts),
            (len(sources), len(catalogue.source_names)),
        )
        same_source = np.diff(membership[left].multiply(membership[right]).tocsr().indptr) > 0
        cosine = features["cosine"].astype(np.float32) * ~features["conflict"]
        rivals = rival_features(left, right, odds, cosine, sources)
        chance = probability(odds)
        if self.habits is None or self.word_habits is None:
            twins = np.array([len(listing.entries) for listing in catalogue.listings]) > sources.lengths
            self.habits = learn_habits(left, right, chance, sources, twins, len(catalogue.source_names))
            # Where a listing has a clear best candidate in a shop, that pair is surer than it looks alone.
            sure = np.where(same_source, chance**2, np.sqrt(rivals["shop_share_low"] * np.sqrt(chance)))
            votes = word_votes(sides, sure, len(catalogue))
            self.word_habits = learn_words(self.words, sides, hopefuls.missing, votes, same_source)
        else:
            votes = np.zeros(len(left), np.float32), np.zeros(len(left), np.float32)
        return (
            features
            | {"alone": np.clip(features["log_odds"], -6, 8) / 4}
            | rivals
            | self.habits.features(left, right, sources, same_source)
            | word_features(self.word_habits, hopefuls.missing, votes)
        )

    def siblings(self, hopefuls: Hopefuls) -> Array:
        assert self.habits is not None and self.word_habits is not None
        sources, sides = self._catalogue.sources, (hopefuls.left, hopefuls.right)
        largest = max_by(sources.owners, self.habits.sizes[sources.values], len(sources))
        is_thin = np.maximum(largest[sides[0]], largest[sides[1]]) < _THIN_SOURCE
        return look_like_siblings(self.words, self.word_habits, sides, hopefuls.missing, hopefuls.features, is_thin)
