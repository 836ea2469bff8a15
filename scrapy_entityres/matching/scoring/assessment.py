"""An assessment holds the candidate pairs that a scorer has compared, before anything learned is applied to them."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features, Scores
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.runtime.arrays import Array


class Terms(NamedTuple):
    """A term is a fact that few pairs have, such as "only one title says bio". Each occurrence is an entry."""

    pairs: Array
    keys: Array
    """Each term has the same 64-bit key in every run."""


NO_TERMS = Terms(np.zeros(0, np.intp), np.zeros(0, np.int64))


class Evidence(NamedTuple):
    """This is what a scorer makes of a batch of pairs. None of it depends on barcodes, which are labels."""

    log_odds: Array
    features: Features
    holds: Mapping[str, Array]
    """For each rule's name, the pairs that it holds for review."""

    def select(self, rows: Array) -> "Evidence":
        features = {name: values[rows] for name, values in self.features.items()}
        return Evidence(self.log_odds[rows], features, {name: is_held[rows] for name, is_held in self.holds.items()})


class Assessment(Protocol):
    """A row is the number of one of its pairs."""

    @property
    def left(self) -> Array: ...

    @property
    def right(self) -> Array: ...

    @property
    def statistics(self) -> CorpusStatistics:
        """These are the statistics behind the scores."""

    def evidence(self, rows: Array) -> Evidence: ...

    def terms(self, rows: Array) -> Terms: ...

    def have_conflicts(self, rows: Array) -> Array:
        """Tell which pairs stay apart whatever their odds."""

    def scores(self, log_odds: Array, is_held: Array) -> Scores:
        """Give the scores of all the pairs for these odds, once their conflicts are allowed for."""

    def why_held(self, row: int) -> str | None:
        """Say which rule holds a pair for review, if one does."""

    def influences(self, row: int) -> list[str]:
        """Say what moved a pair's odds most."""

    def term_names(self, row: int) -> list[str]:
        """Put each of a pair's terms into words, in the order in which `terms` gives them."""
