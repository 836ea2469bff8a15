"""The product scorer runs the pair model, and then the context model in two rounds."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property

import numpy as np

from scrapy_entityres.matching.scoring.pictures import picture_table
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.products.barcode_labels import without_barcodes
from scrapy_entityres.products.cluster_rules import ProductRules
from scrapy_entityres.products.conflicts import Conflicts
from scrapy_entityres.products.explanation import say_difference, say_evidence
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.assessment import ProductAssessment, share_a_picture
from scrapy_entityres.products.scoring.batch import RunStatistics
from scrapy_entityres.products.scoring.context import Context, context_of
from scrapy_entityres.products.scoring.gram_rarities import rarities_from_text
from scrapy_entityres.products.scoring.network import Model
from scrapy_entityres.products.scoring.pair_model import PairScorer
from scrapy_entityres.products.scoring.pairs import HOPELESS, Pairs
from scrapy_entityres.products.scoring.stored_statistics import from_store
from scrapy_entityres.products.scoring.words import words_of_catalogue
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.progress import Progress, quiet


class ProductScorer:
    """It scores pairs of one catalogue's listings. The models never see barcodes, which are labels to learn from."""

    def __init__(self, catalogue: Catalogue, known: CorpusStatistics | None, model: Model) -> None:
        self.catalogue = catalogue
        self._model = model
        self._known: RunStatistics | None = None
        words = words_of_catalogue(catalogue)
        gram_rarities = None
        if known:
            words.weigh_among(known.by_word[:, 0], known.size)
            gram_rarities = rarities_from_text(known.learned["grams"])
            self._known = from_store(catalogue, words, known)
        self._blind = without_barcodes(catalogue)
        self.pairs = PairScorer(self._blind, words, gram_rarities)

    def rules(self, sees_labels: bool = True) -> ProductRules:
        if sees_labels:
            return ProductRules(self.catalogue, self._conflicts)
        return ProductRules(replace(self._blind, pins=()), self.pairs.conflicts)

    def assess(self, pairs: Array, progress: Progress = quiet, executor: Executor | None = None) -> ProductAssessment:
        hopeful, odds = self._first_round(self.pairs.score(pairs, self._model.pair, progress, executor))
        progress("scoring", 0.85)
        return ProductAssessment(self.context(hopeful, odds), self._model, self.pairs.gram_rarities, self._pictures)

    def context(self, pairs: Pairs, odds: Array) -> Context:
        return context_of(self.catalogue, self.pairs.words, pairs, odds, self._known)

    def explain(self, left: int, right: int) -> list[str]:
        has_picture = share_a_picture(self._pictures, np.array([left]), np.array([right])).sum()
        return say_evidence(self.catalogue, self.pairs, self._conflicts, left, right) + ["Same picture"] * has_picture

    def conflict(self, left: int, right: int) -> str | None:
        if difference := self._conflicts.first(left, right):
            return say_difference(difference)
        source = self.rules().listed_apart(left, right)
        return source and f"{source} lists them as two products"

    def _first_round(self, pairs: Pairs) -> tuple[Pairs, Array]:
        """Give the pairs that the first context network doesn't find hopeless, and their log odds."""
        odds = self.context(pairs, pairs.log_odds).log_odds(self._model.context)
        is_kept = (odds > HOPELESS) | pairs.have_same_words()
        return pairs.kept(is_kept), odds[is_kept]

    @cached_property
    def _conflicts(self) -> Conflicts:
        return self.pairs.conflicts if self._blind is self.catalogue else Conflicts(self.catalogue)

    @cached_property
    def _pictures(self) -> Array:
        return picture_table(self.catalogue.pictures)
