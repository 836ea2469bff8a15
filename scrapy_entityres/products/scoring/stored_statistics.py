"""A store keeps what a full resolve showed, so that an incremental resolve scores new offers in the same way."""

import numpy as np

from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.batch import RunStatistics
from scrapy_entityres.products.scoring.gram_rarities import rarities_to_text
from scrapy_entityres.products.scoring.match_statistics import known_matches
from scrapy_entityres.products.scoring.source_statistics import known_sources
from scrapy_entityres.products.scoring.word_statistics import known_words
from scrapy_entityres.products.scoring.words import Words
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.disk import on_disk


def to_store(catalogue: Catalogue, words: Words, gram_rarities: Array, statistics: RunStatistics) -> CorpusStatistics:
    names = catalogue.members.sources
    learned = statistics.sources.to_json(names) | {
        "boilerplate": catalogue.boilerplate,
        "listing_once": catalogue.listing_once,
        "grams": rarities_to_text(gram_rarities),
        "swaps": statistics.words.swaps_to_json(words.spellings),
        "matches": statistics.matches.to_json(names),
    }
    by_word = np.column_stack([words.document_frequency, statistics.words.by_word()])
    return CorpusStatistics(len(catalogue), on_disk(by_word), learned)


def from_store(catalogue: Catalogue, words: Words, known: CorpusStatistics) -> RunStatistics:
    names = catalogue.members.sources
    sources = known_sources(known.learned, names)
    used_by = sources.users_of_words(catalogue.sources, words)
    by_word = known_words(known.by_word[:, 1:], known.learned["swaps"], words, used_by)
    return RunStatistics(sources, by_word, known_matches(known.learned["matches"], names))
