"""An assessment holds a run's pairs in their last context, and gives their final scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scrapy_entityres.matching.blocking.key_weights import word_hashes
from scrapy_entityres.matching.learning.correction import both_keys
from scrapy_entityres.matching.scoring.assessment import Evidence, Terms
from scrapy_entityres.matching.scoring.odds import Scores, probability
from scrapy_entityres.matching.scoring.pictures import picture_evidence
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.products.conflicts import is_vetoed
from scrapy_entityres.products.explanation import say_word
from scrapy_entityres.products.scoring import siblings
from scrapy_entityres.products.scoring.context import Context
from scrapy_entityres.products.scoring.influence import say_influences
from scrapy_entityres.products.scoring.network import Model
from scrapy_entityres.products.scoring.pair_facts import PairFacts
from scrapy_entityres.products.scoring.stored_statistics import to_store
from scrapy_entityres.products.scoring.word_statistics import possible_swaps
from scrapy_entityres.runtime.arrays import Array, Ragged

# A pair with a firm conflict scores at most the second of these, and 0 if it would score less than the first.
_IN_SPITE = (0.15, 0.3)
# The run may raise a pair's log odds by this much, which tips a doubtful pair but never overrules the titles.
_MOST_FROM_CONTEXT = 4.5
_MOST_FROM_SMALL_SHOPS = 2.0
# The first limit holds between shops of 400 listings or more, and the second for those of 100 or fewer.
_SHOP_SIZES = (100, 400)
# A pair of small shops that has an unexplained word scores 0.67 at most.
_UNEXPLAINED = np.float32(0.7)
# Titles of two shops with the same words in another order or spacing score at least 0.88, much as equal titles link.
_SAME_WORDS = np.float32(2)
_FAR_PRICE_RATIO = 1.65
# What one picture adds to the log odds. Shops show one picture for every size of a thing, so it never beats a conflict.
_SAME_PICTURE = np.float32(2)


@dataclass(frozen=True)
class ProductAssessment:
    """It applies the final network, and the rules around it, to the pairs that are not hopeless."""

    context: Context
    model: Model
    gram_rarities: Array
    pictures: Array

    @property
    def left(self) -> Array:
        return self.context.pairs.left

    @property
    def right(self) -> Array:
        return self.context.pairs.right

    @cached_property
    def statistics(self) -> CorpusStatistics:
        context = self.context
        return to_store(context.catalogue, context.words, self.gram_rarities, context.statistics)

    def terms(self, rows: Array) -> Terms:
        """The terms are each word that only one side has, and each two such words that may stand for each other."""
        unshared = self._unshared(rows)
        keys = self._word_keys[unshared.values]
        ours, theirs, _ = possible_swaps(unshared)
        pairs = unshared.owners // 2
        return Terms(np.append(pairs, pairs[ours]), np.append(keys, both_keys(keys[ours], keys[theirs])))

    def term_names(self, row: int) -> list[str]:
        unshared = self._unshared(np.array([row]))
        words = list(map(say_word, self.context.words.spellings[unshared.values]))
        swaps = zip(*possible_swaps(unshared)[:2], strict=True)
        return [
            *(f'"{word}" on one side only' for word in words),
            *(f'"{words[a]}" against "{words[b]}"' for a, b in swaps),
        ]

    def have_conflicts(self, rows: Array) -> Array:
        return is_vetoed(self.context.pairs.differences[rows])

    def scores(self, log_odds: Array, is_held: Array) -> Scores:
        values = probability(log_odds)
        vetoed = is_vetoed(self.context.pairs.differences)
        # A conflict may be a shop's slip, so a pair that scores well in spite of one is worth a person's look.
        values = np.where(vetoed, np.minimum(values, _IN_SPITE[1]) * (values >= _IN_SPITE[0]), values)
        return Scores(self.left, self.right, values, vetoed | is_held)

    def why_held(self, row: int) -> str | None:
        holds = self.evidence(np.array([row])).holds
        return next((siblings.say_rule(name) for name, is_held in holds.items() if is_held[0]), None)

    def influences(self, row: int) -> list[str]:
        return say_influences(self.model, self.context.inputs(np.array([row])))

    def evidence(self, rows: Array) -> Evidence:
        batch = self.context.batch(rows)
        inputs = self.context.inputs(rows, batch)
        facts = PairFacts(batch)
        values = self.model.final.read(inputs)
        odds = self.model.final.log_odds_of(values)

        most_added = np.interp(batch.larger_shop, _SHOP_SIZES, (_MOST_FROM_SMALL_SHOPS, _MOST_FROM_CONTEXT))
        odds = np.minimum(odds, batch.pairs.log_odds + most_added.astype(np.float32))
        odds = np.where(siblings.has_unexplained_word(facts), np.minimum(odds, _UNEXPLAINED), odds)

        is_only_choice = ~batch.same_source & (inputs.pairs["shop_likeness_lead_low"] > 0.01)
        is_reworded = batch.pairs.have_same_words() & is_only_choice & ~(facts.price_ratio >= _FAR_PRICE_RATIO)
        odds = np.where(is_reworded, np.maximum(odds, _SAME_WORDS), odds)

        odds += _SAME_PICTURE * share_a_picture(self.pictures, batch.pairs.left, batch.pairs.right)
        word_sums = {f"word_sum_{n}": column for n, column in enumerate(values.T[len(self.model.final.features) :])}
        features = inputs.pairs | word_sums | {"plain_price_gap": np.minimum(facts.plain_price_gap, 2)}
        return Evidence(odds, features, siblings.holds(facts))

    def _unshared(self, rows: Array) -> Ragged:
        return self.context.pairs.unshared.select(np.column_stack([2 * rows, 2 * rows + 1]).ravel())

    @cached_property
    def _word_keys(self) -> Array:
        return word_hashes(self.context.words.spellings.tolist())[0].view(np.int64)


def share_a_picture(pictures: Array, left: Array, right: Array) -> Array:
    if not len(pictures):
        return np.zeros(len(left), bool)
    return picture_evidence(pictures, left, right)[0] > 0
