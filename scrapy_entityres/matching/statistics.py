"""Corpus statistics are what a full resolve learns about words and sources."""

from typing import Any, NamedTuple

from scrapy_entityres.runtime.arrays import Array


class CorpusStatistics(NamedTuple):
    """A store keeps what a full resolve learned, so that an incremental resolve scores in the same way."""

    size: int
    """How many listings there were."""
    by_word: Array
    """A row for each word of the vocabulary: its document frequency, and then whatever the profile learned."""
    learned: dict[str, Any]
    """All that is not about one word, as JSON values."""
