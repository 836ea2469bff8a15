"""The product scorer runs the pair model and then the context model, and caps the pairs that have a firm conflict."""

from concurrent.futures import Executor
from functools import cached_property, partial

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features, Scores, probability
from scrapy_entityres.matching.scoring.pictures import picture_evidence, picture_table
from scrapy_entityres.matching.scoring.tuning import Revise
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.products.cluster_rules import ProductRules
from scrapy_entityres.products.conflicts import is_vetoed
from scrapy_entityres.products.explanation import say_difference, say_evidence
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.context import Context, RunStatistics
from scrapy_entityres.products.scoring.match_statistics import known_matches
from scrapy_entityres.products.scoring.network import Model, Network
from scrapy_entityres.products.scoring.pairs import HOPELESS, Pairs, PairScorer, in_batches
from scrapy_entityres.products.scoring.siblings import sibling_limits
from scrapy_entityres.products.scoring.source_statistics import known_sources
from scrapy_entityres.products.scoring.spelling import rarities_from_text, rarities_to_text
from scrapy_entityres.products.scoring.word_statistics import known_words
from scrapy_entityres.products.scoring.words import words_of_catalogue
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.disk import on_disk
from scrapy_entityres.runtime.executors import in_threads
from scrapy_entityres.runtime.memory import stage
from scrapy_entityres.runtime.progress import Progress

# The least and the most that a pair with a firm conflict scores, if it scores at all.
_IN_SPITE = (0.15, 0.3)
# The run may raise a pair's log odds by this much, which tips a doubtful pair but never overrules the titles.
# The first figure is for sources of 400 listings or more, and the second for those of 100 or fewer.
_MOST_FROM_CONTEXT = ((0.2, 0.5), (4.5, 2.0))
# Titles of two shops with the same words in another order or spacing score at least 0.88, much as equal titles link.
_SAME_WORDS = np.float32(2)
# What one picture adds to the log odds. Shops show one picture for every size of a thing, so it never beats a conflict.
_SAME_PICTURE = np.float32(2)


class ProductScorer:
    """It scores pairs of one catalogue's listings."""

    def __init__(self, catalogue: Catalogue, known: CorpusStatistics | None, model: Model) -> None:
        self.catalogue = catalogue
        self._model = model
        self._known: RunStatistics | None = None
        words, gram_rarities = words_of_catalogue(catalogue), None
        if known:
            by_word, names = np.pad(known.by_word, ((0, 0), (0, 4))), catalogue.members.sources
            words.weigh_among(by_word[:, 0], known.size)
            gram_rarities = rarities_from_text(known.learned["grams"])
            sources = known_sources(known.learned, names)
            used_by = sources.users_of_words(catalogue.sources, words)
            by_words = known_words(by_word[:, 1:], known.learned["swaps"], words, used_by)
            self._known = RunStatistics(sources, by_words, known_matches(known.learned["matches"], names))
        self.pairs = PairScorer(catalogue, words, gram_rarities)

    def rules(self) -> ProductRules:
        return ProductRules(self.catalogue, self.pairs.conflicts)

    @stage
    def score(
        self, pairs: Array, revise: Revise | None, progress: Progress, executor: Executor | None = None
    ) -> tuple[Scores, CorpusStatistics]:
        return self.judge(self.pairs.score(pairs, self._model.pair, progress, executor), revise, progress)

    def judge(self, scored: Pairs, revise: Revise | None, progress: Progress) -> tuple[Scores, CorpusStatistics]:
        """Give the final scores of pairs that the pair model has scored."""
        odds = self.revised(scored, self.context(scored, scored.log_odds), self._model.context)
        is_kept = (odds > HOPELESS) | scored.have_same_words()
        scored, odds = scored.kept(is_kept), odds[is_kept]
        progress("scoring", 0.85)
        context = self.context(scored, odds)
        batches = in_threads(partial(self._final, scored, context, revise), in_batches(len(scored)))
        odds, siblings = map(np.concatenate, zip(*batches, strict=True))
        statistics = context.statistics
        del context
        return self._scores(scored, odds, siblings), self._to_store(statistics)

    def context(self, pairs: Pairs, odds: Array) -> Context:
        return Context(self.catalogue, self.pairs.words, pairs, odds, self._known)

    def revised(self, pairs: Pairs, context: Context, network: Network) -> Array:
        """Give the pairs' log odds by a context network."""
        batches = in_threads(lambda rows: network.log_odds(context.inputs(rows)), in_batches(len(pairs)))
        return np.concatenate(list(batches))

    def _final(self, pairs: Pairs, context: Context, revise: Revise | None, rows: Array) -> tuple[Array, Array]:
        """Give some pairs' final log odds, and which of them are held for review as siblings."""
        inputs, left, right = context.inputs(rows), pairs.left[rows], pairs.right[rows]
        held, ceiling = sibling_limits(inputs, context.statistics.matches.differences["unstated_pack_differs"])
        most = pairs.log_odds[rows] + np.interp(inputs.pairs["small_sources"], *_MOST_FROM_CONTEXT).astype(np.float32)
        odds = np.minimum(self._model.final.log_odds(inputs), np.minimum(most, ceiling))
        odds = np.where(
            pairs.have_same_words(rows) & _is_only_choice(inputs.pairs), np.maximum(odds, _SAME_WORDS), odds
        )
        odds += _SAME_PICTURE * self._share_a_picture(left, right)
        return revise(left, right, odds, inputs.pairs) if revise else odds, held

    def _scores(self, pairs: Pairs, odds: Array, siblings: Array) -> Scores:
        values, vetoed = probability(odds), is_vetoed(pairs.differences)
        # A conflict may be a shop's slip, so a pair that scores well in spite of one is worth a person's look.
        has_gtin = np.fromiter((bool(each.gtins) for each in self.catalogue.details), bool, len(self.catalogue))
        is_open = (values >= _IN_SPITE[0]) & ~(has_gtin[pairs.left] & has_gtin[pairs.right])
        values = np.where(vetoed, np.minimum(values, _IN_SPITE[1]) * is_open, values)
        return Scores(pairs.left, pairs.right, values, vetoed | siblings)

    def explain(self, left: int, right: int) -> list[str]:
        has_picture = self._share_a_picture(np.array([left]), np.array([right])).sum()
        return say_evidence(self.catalogue, self.pairs, left, right) + ["Same picture"] * has_picture

    def conflict(self, left: int, right: int) -> str | None:
        if difference := self.pairs.conflicts.first(left, right):
            return say_difference(difference)
        source = self.rules().listed_apart(left, right)
        return source and f"{source} lists them as two products"

    def _to_store(self, statistics: RunStatistics) -> CorpusStatistics:
        words, names = self.pairs.words, self.catalogue.members.sources
        learned = statistics.sources.to_json(names) | {
            "boilerplate": self.catalogue.boilerplate,
            "listing_once": self.catalogue.listing_once,
            "grams": rarities_to_text(self.pairs.gram_rarities),
            "swaps": statistics.words.swaps_to_json(words.spellings),
            "matches": statistics.matches.to_json(names),
        }
        by_word = np.column_stack([words.document_frequency, statistics.words.by_word()])
        by_word[:, :-1] = by_word[:, :-1].round(3)
        return CorpusStatistics(len(self.catalogue), on_disk(by_word), learned)

    @cached_property
    def _pictures(self) -> Array:
        return picture_table(self.catalogue.pictures)

    def _share_a_picture(self, left: Array, right: Array) -> Array:
        if not len(self._pictures):
            return np.zeros(len(left), bool)
        return picture_evidence(self._pictures, left, right)[0] > 0


def _is_only_choice(features: Features) -> Array:
    """Tell which pairs are from two shops, neither of which has another as alike, at prices that could agree."""
    chosen: Array = ~features["same_source"] & (features["shop_cosine_low"] > 0.01) & (features["price_gap"] < 0.5)
    return chosen
