"""A catalogue holds all the listings of one resolve, as the columns that blocking and scoring work on."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from scrapy_entityres.arrays import Array, Ragged, distinct, numbered, objects, pack, unpack
from scrapy_entityres.config import Config
from scrapy_entityres.executors import in_order, processes
from scrapy_entityres.matching.blocking import Texts
from scrapy_entityres.matching.listings import Listings, Members, stand_alone
from scrapy_entityres.matching.scoring.pictures import placeholders
from scrapy_entityres.products.listings.columns import RecordColumns, read_columns
from scrapy_entityres.products.listings.grouping import SourceKeys, collapse, median_prices
from scrapy_entityres.products.listings.pins import find_pins, pinned_pages
from scrapy_entityres.products.listings.shared_ids import without_shared
from scrapy_entityres.products.listings.shared_titles import shared_titles, sources_listing_once
from scrapy_entityres.products.titles.batches import read_listings, title_keys
from scrapy_entityres.products.titles.boilerplate import learn_boilerplate
from scrapy_entityres.products.titles.details import Details, DetailsParser
from scrapy_entityres.products.titles.parser import ParsedTitle, TitleParser
from scrapy_entityres.progress import Progress
from scrapy_entityres.records.observations import Record

_TITLES_AT_ONCE = 4000
# Fewer titles than this are read before worker processes could start.
_WORTH_WORKERS = 30_000


@dataclass(frozen=True)
class PairColumns:
    """These columns hold all that the pair model needs, so that a remote worker can be sent a part of them."""

    texts: Texts
    parsed: list[ParsedTitle]
    details: list[Details]
    sorted_words: Array
    descriptions: Array
    log_prices: Array
    currencies: Array
    """A number for each currency, and 0 where none is known."""
    details_parser: DetailsParser

    def excerpt(self, chosen: Array) -> tuple[PairColumns, Array]:
        """Some of the listings with their words numbered afresh, in the same order, and those words' old numbers."""
        rows, places = self.texts.words.select(chosen), chosen.tolist()
        words, numbers = np.unique(rows.values, return_inverse=True)
        vocabulary = list(map(self.texts.vocabulary.__getitem__, words.tolist()))
        excerpt = PairColumns(
            Texts((), Ragged(rows.starts, numbers.astype(np.int32)), vocabulary),
            list(map(self.parsed.__getitem__, places)),
            list(map(self.details.__getitem__, places)),
            self.sorted_words[chosen],
            self.descriptions[chosen],
            self.log_prices[chosen],
            self.currencies[chosen],
            self.details_parser,
        )
        return excerpt, words


@dataclass(frozen=True)
class Catalogue(PairColumns, Listings):
    """A catalogue is the listings of a resolve of products."""

    sources: Ragged
    pictures: list[str]
    """These two are by listing. The pictures are empty if no listing has one."""
    places: SourceKeys
    skus: list[str]
    urls: list[str]
    """These three are by record. A SKU or URL that stands for several products is left out."""
    pages: list[str]
    """Each record's canonical URL, whatever else is on that page."""
    pinned_pages: dict[str, list[str]]
    """The pages that the `competitor_urls` of each reference record may mean, by its name."""
    boilerplate: dict[str, list[str]]
    listing_once: list[str]
    """The sources that list each product once."""
    shared_titles: set[str]
    """The keys under which one of those has several products."""

    def sources_of(self, listing: int) -> list[int]:
        """The source of each of a listing's records."""
        sources: list[int] = self.places.sources[self.members.rows.row(listing)].tolist()
        return sources


def read_catalogue(
    records: Iterable[Record],
    config: Config,
    parser: TitleParser,
    learned: Mapping[str, Any] | None,
    progress: Progress,
    apart: Collection[str],
) -> Catalogue:
    rest = iter(records)
    ahead = deque(islice(rest, _WORTH_WORKERS))
    with processes(read_listings.__module__, wanted=len(ahead) == _WORTH_WORKERS) as executor:
        entries = read_columns(chain((ahead.popleft() for _ in range(len(ahead))), rest), config)
        raw_keys = len(set(entries.titles) - {""})
        boilerplate = learned.get("boilerplate", {}) if learned is not None else None
        if boilerplate is None:
            boilerplate = learn_boilerplate(entries.titles, entries.sources, parser)
        keys = _read_keys(entries, parser, boilerplate, executor)
        pages, pins = entries.urls, find_pins(entries, config, DetailsParser(parser))
        skus, entries.skus = without_shared(entries.skus, entries.titles, parser)
        urls, entries.urls = without_shared(entries.urls, entries.titles, parser)
        sources, source_names = numbered(entries.sources)
        places = SourceKeys(entries.places(config, keys, DetailsParser(parser)), sources)
        alone = stand_alone(entries.names, entries.sources, apart, [config.reference])
        alone[[place for _, place in pins]] = True
        listing_once = learned["listing_once"] if learned else sources_listing_once(entries.sources, keys)
        shared = shared_titles(entries, keys, set(listing_once))
        if shared:
            alone |= np.fromiter(map(shared.__contains__, keys), bool, len(keys))
        rows = collapse(keys, entries.details, places, alone)
        pictures = _pictures(entries, keys, rows) if any(entries.pictures) else []
        firsts = rows.firsts.tolist()
        keys, details = ([column[first] for first in firsts] for column in (keys, entries.details))
        titles = list(map(min, _by_listing(entries.titles, rows)))
        descriptions = (
            [max(each, key=len) for each in _by_listing(entries.descriptions, rows)]
            if any(entries.descriptions)
            else [""] * len(rows)
        )
        entries.titles = entries.descriptions = []
        parsed, words, vocabulary, *run_together = _read_listings(
            parser, (titles, details, descriptions), executor, progress
        )
    listing, source = unpack(distinct(pack(rows.owners, sources[rows.values])))
    log_prices, currencies = median_prices(rows, entries.log_prices, entries.currencies)
    return Catalogue(
        members=Members(rows, entries.numbers, entries.names, source_names, sources),
        texts=Texts(keys, words, vocabulary),
        raw_keys=raw_keys,
        normalized_keys=len(set(keys) - {""}),
        parsed=parsed,
        details=details,
        sorted_words=run_together[0],
        descriptions=run_together[1],
        log_prices=log_prices,
        currencies=currencies,
        details_parser=DetailsParser(parser),
        sources=Ragged.sized(np.bincount(listing, minlength=len(rows)), source),
        pictures=pictures,
        places=places,
        skus=skus,
        urls=urls,
        pages=pages,
        pinned_pages=pinned_pages(entries.competitor_urls, config),
        pins=[(entries.names[own], entries.names[place]) for own, place in pins],
        boilerplate=boilerplate,
        listing_once=listing_once,
        shared_titles=shared,
    )


def _batches(*columns: Sequence[Any]) -> Iterator[list[Sequence[Any]]]:
    for start in range(0, len(columns[0]), _TITLES_AT_ONCE):
        yield [column[start : start + _TITLES_AT_ONCE] for column in columns]


def _by_listing(column: list[str], rows: Ragged) -> Iterator[list[str]]:
    ordered = objects(column)[rows.values].tolist()
    return (ordered[start:end] for start, end in pairwise(rows.starts.tolist()))


def _pictures(entries: RecordColumns, keys: list[str], rows: Ragged) -> list[str]:
    shared = placeholders(zip(entries.pictures, keys, entries.sources, strict=True))
    return [max(set(each) - shared, default="") for each in _by_listing(entries.pictures, rows)]


def _read_keys(
    entries: RecordColumns, parser: TitleParser, boilerplate: dict[str, list[str]], executor: Executor | None
) -> list[str]:
    """The records' keys. Their titles lose their boilerplate."""
    keys: list[str] = []
    jobs = ((parser, boilerplate, *batch) for batch in _batches(entries.titles, entries.sources))
    for found, changed in in_order(executor, title_keys, jobs):
        for place, title in changed.items():
            entries.titles[len(keys) + place] = title
        keys += found
    return keys


def _read_listings(
    parser: TitleParser, columns: tuple[list[Any], ...], executor: Executor | None, progress: Progress
) -> tuple[list[ParsedTitle], Ragged, list[str], Array, Array]:
    parsed: list[ParsedTitle] = []
    sorted_words: list[str] = []
    descriptions: list[str] = []
    numbers: dict[str, tuple[int, str]] = {}
    lengths, values = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
    for read in in_order(executor, read_listings, ((parser, *batch) for batch in _batches(*columns))):
        known = [numbers.get(word) or numbers.setdefault(word, (len(numbers), word)) for word in read.vocabulary]
        lengths.append(read.words.lengths)
        values.append(np.array([number for number, _ in known], np.int32)[read.words.values])
        words = map(tuple, _by_listing([word for _, word in known], read.words))
        parsed += map(ParsedTitle, words, read.attributes, read.texts)
        sorted_words += read.sorted_words
        descriptions += read.descriptions
        progress("normalising", 0.4 + 0.6 * len(parsed) / len(columns[0]))
    rows = Ragged.sized(np.concatenate(lengths), np.concatenate(values))
    return parsed, rows, list(numbers), objects(sorted_words), objects(descriptions)
