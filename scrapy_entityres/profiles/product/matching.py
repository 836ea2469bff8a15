"""One catalogue on its way through the stages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from scrapy_entityres.arrays import Array
from scrapy_entityres.clustering.linkage import Clusters
from scrapy_entityres.model import Lessons, Progress
from scrapy_entityres.normalize.vocabulary import Vocabulary
from scrapy_entityres.profiles.base import Scores
from scrapy_entityres.profiles.product.catalogue import Catalogue
from scrapy_entityres.profiles.product.conflicts import Conflicts
from scrapy_entityres.profiles.product.keys import identifiers, link_exact
from scrapy_entityres.profiles.product.listings import Entry
from scrapy_entityres.profiles.product.rules import ProductRules
from scrapy_entityres.profiles.product.scorer import Model, Scorer, shipped_model
from scrapy_entityres.profiles.product.sentences import say_difference, say_evidence
from scrapy_entityres.scoring.network import probability


class ProductMatching:
    def __init__(self, catalogue: Catalogue, vocabulary: Vocabulary, model: Model | None) -> None:
        self.catalogue = catalogue
        self.texts = catalogue.texts
        self.raw_keys = catalogue.raw_keys
        self.normalized_keys = catalogue.normalized_keys
        self._vocabulary = vocabulary
        self._lessons: Lessons | None = None
        self._model = model

    @cached_property
    def conflicts(self) -> Conflicts:
        return Conflicts(self.catalogue)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.catalogue, self.conflicts, self._vocabulary, self._lessons)

    def members(self, listing: int) -> Sequence[Entry]:
        return self.catalogue.listings[listing].entries

    def alike_by(self, listing: int) -> str:
        details = self.catalogue.details[listing]
        return "gtin" if details.gtins else "mpn" if details.brand and details.mpn else "title"

    def new_clusters(self) -> Clusters:
        self._rules = ProductRules(self.catalogue, self.conflicts)
        return Clusters(len(self.catalogue), self._rules)

    def link_exact(self, clusters: Clusters) -> None:
        link_exact(self.catalogue, self._rules, clusters)

    def score(self, pairs: Array, progress: Progress) -> Scores:
        model = self._model or shipped_model()
        hopefuls = self.scorer.first_look(pairs, model.pair)
        features = self.scorer.context_features(hopefuls)
        values = probability(model.context.log_odds(features)) * ~features["conflict"]
        return Scores(hopefuls.left, hopefuls.right, values, self.scorer.siblings(hopefuls))

    def exact_keys(self, listing: int) -> Iterable[str]:
        keys = [f"{kind} {value}" for kind, value in identifiers(self.catalogue, listing)]
        return [*keys, f"title {self.texts.keys[listing]}"] if self.texts.keys[listing] else keys

    def recall(self, lessons: Lessons) -> None:
        self._lessons = lessons

    def explain(self, left: int, right: int) -> list[str]:
        return say_evidence(self.catalogue, self.conflicts, self.scorer, left, right)

    def conflict(self, left: int, right: int) -> str | None:
        if difference := self.conflicts.first(left, right):
            return say_difference(difference)
        source = ProductRules(self.catalogue, self.conflicts).listed_apart(left, right)
        return source and f"{source} lists them as two products"

    def lessons(self) -> Lessons:
        scorer = self.scorer
        assert scorer.habits is not None and scorer.word_habits is not None
        rows = np.column_stack([scorer.words.holders, *scorer.word_habits]).round(3).tolist()
        sources = scorer.habits.to_json(self.catalogue.source_names) | {"boilerplate": self.catalogue.boilerplate}
        return Lessons(len(self.catalogue), dict(zip(self.texts.vocabulary, rows, strict=True)), sources)
