"""A catalogue holds all the listings of one resolve, as the columns that blocking and scoring work on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from scrapy_entityres.arrays import Array, Ragged, distinct, numbered, objects, pack, unpack
from scrapy_entityres.config import Config
from scrapy_entityres.executors import WORTH_WORKERS, LocalJob, in_order, processes
from scrapy_entityres.matching.blocking import Texts
from scrapy_entityres.matching.listings import Listings, Members, ranks, stand_alone
from scrapy_entityres.matching.scoring.pictures import placeholders
from scrapy_entityres.memo import forget_all
from scrapy_entityres.products.listings.columns import RecordColumns, in_name_order, read_columns
from scrapy_entityres.products.listings.grouping import SourceKeys, collapse, median_prices
from scrapy_entityres.products.listings.parsed import ParsedTitles
from scrapy_entityres.products.listings.pins import find_pins, pinned_pages
from scrapy_entityres.products.listings.shared_ids import without_shared
from scrapy_entityres.products.listings.shared_titles import has_shared_title, sources_listing_once
from scrapy_entityres.products.titles.batches import read_listings, title_keys
from scrapy_entityres.products.titles.boilerplate import learn_boilerplate, may_split
from scrapy_entityres.products.titles.details import Details, DetailsParser
from scrapy_entityres.products.titles.parser import TitleParser
from scrapy_entityres.progress import Progress
from scrapy_entityres.records.batches import Batches
from scrapy_entityres.records.observations import Record
from scrapy_entityres.text_column import TextColumn

_TITLES_AT_ONCE = 4000
# Past this many records, the memory of the cached words is needed for scoring.
_LARGE = 200_000
_NO_TEXTS = TextColumn.of([])


@dataclass(frozen=True)
class PairColumns:
    """These columns hold all that the pair model needs, so that a remote worker can be sent a part of them."""

    texts: Texts
    parsed: ParsedTitles
    details: list[Details]
    log_prices: Array
    currencies: Array
    """A number for each currency, and 0 where none is known."""
    details_parser: DetailsParser

    def excerpt(self, chosen: Array) -> tuple[PairColumns, Array]:
        """Some of the listings with their words numbered afresh, in the same order, and those words' old numbers."""
        parsed, words = self.parsed.excerpt(chosen)
        excerpt = PairColumns(
            Texts((), parsed.words, parsed.vocabulary),
            parsed,
            list(map(self.details.__getitem__, chosen.tolist())),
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
    given = Batches.of(records)
    with processes(read_columns.__module__, wanted=given.size >= WORTH_WORKERS) as executor:
        # Matching calls none of the user's functions, and a worker might not be able to import them.
        plain = replace(
            config, survivorship={}, compare={}, comparator=None, item_classes=(), store=None, database=None
        )
        jobs = ((tuple if batch.is_portable else LocalJob)((batch.decode, plain, parser)) for batch in given.batches)
        entries = in_name_order(in_order(executor, read_columns, jobs))
        raw_keys = len(set(entries.titles) - {""})
        boilerplate = learned.get("boilerplate", {}) if learned is not None else None
        if boilerplate is None:
            boilerplate = learn_boilerplate(entries.titles, entries.sources, parser)
        _strip_boilerplate(entries, parser, boilerplate, executor)
        pages, pins = entries.urls, find_pins(entries, config, DetailsParser(parser))
        skus, entries.skus = without_shared(entries.skus, entries.titles, parser)
        urls, entries.urls = without_shared(entries.urls, entries.titles, parser)
        sources, source_names = numbered(entries.sources)
        places, titles = SourceKeys(entries.places(config, DetailsParser(parser)), sources), ranks(list(entries.keys))
        listing_once = learned["listing_once"] if learned else sources_listing_once(sources, source_names, titles)
        once = [number for number, name in enumerate(source_names) if name in set(listing_once)]
        is_shared = has_shared_title(entries, sources, titles, once)
        alone = stand_alone(entries.names, entries.sources, apart, [config.reference]) | is_shared
        alone[[place for _, place in pins]] = True
        rows = collapse(titles, entries.details, places, alone | ~entries.keys.are_filled)
        pictures = _pictures(entries, rows) if any(entries.pictures) else []
        keys, details = entries.keys.select(rows.firsts), objects(entries.details)[rows.firsts].tolist()
        normalized_keys = len(distinct(titles[entries.keys.are_filled]))
        shared, names = set(entries.keys[np.flatnonzero(is_shared)]), entries.names
        pinned = [(names[own], names[place]) for own, place in pins]
        entries.keys = _NO_TEXTS
        parsed = _parse(parser, entries, rows, details, executor, progress)
    if given.size > _LARGE:
        forget_all()
    listing, source = unpack(distinct(pack(rows.owners, sources[rows.values])))
    log_prices, currencies = median_prices(rows, entries.log_prices, entries.currencies)
    return Catalogue(
        members=Members(rows, entries.numbers, names, source_names, sources),
        texts=Texts(keys, parsed.words, parsed.vocabulary),
        raw_keys=raw_keys,
        normalized_keys=normalized_keys,
        parsed=parsed,
        details=details,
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
        pins=pinned,
        boilerplate=boilerplate,
        listing_once=listing_once,
        shared_titles=shared,
    )


def _batches(*columns: Sequence[Any]) -> Iterator[list[Sequence[Any]]]:
    for start in range(0, len(columns[0]), _TITLES_AT_ONCE):
        yield [column[start : start + _TITLES_AT_ONCE] for column in columns]


def _by_listing(column: Sequence[str], rows: Ragged) -> Iterator[list[str]]:
    ordered = objects(column)[rows.values].tolist()
    return (ordered[start:end] for start, end in pairwise(rows.starts.tolist()))


def _pictures(entries: RecordColumns, rows: Ragged) -> list[str]:
    shared = placeholders(zip(entries.pictures, entries.keys, entries.sources, strict=True))
    return [max(set(each) - shared, default="") for each in _by_listing(entries.pictures, rows)]


def _strip_boilerplate(
    entries: RecordColumns, parser: TitleParser, boilerplate: dict[str, list[str]], executor: Executor | None
) -> None:
    """Take the boilerplate off the titles. Those that may hold some that was learned get their keys afresh."""
    bare, titles, sources = entries.bare_titles, list(entries.titles), entries.sources
    again = [
        n for n, source in enumerate(sources if boilerplate else ()) if source in boilerplate and may_split(titles[n])
    ]
    columns = [[column[place] for place in again] for column in (titles, sources)]
    results = in_order(executor, title_keys, ((parser, boilerplate, *batch) for batch in _batches(*columns)))
    all_keys = list(entries.keys) if again else []
    for (places,), (keys, changed) in zip(_batches(again), results, strict=True):
        for number, place in enumerate(places):
            all_keys[place], bare[place] = keys[number], changed.get(number)
    entries.keys = TextColumn.of(all_keys) if again else entries.keys
    entries.titles = TextColumn.of([title if own is None else own for title, own in zip(titles, bare, strict=True)])
    entries.bare_titles = []


def _parse(
    parser: TitleParser,
    entries: RecordColumns,
    rows: Ragged,
    details: list[Details],
    executor: Executor | None,
    progress: Progress,
) -> ParsedTitles:
    """Parse one title and one description of each listing. The records' own are dropped first, to free their memory."""
    titles = TextColumn.of(list(map(min, _by_listing(entries.titles, rows))))
    descriptions = entries.descriptions.select(rows.firsts)
    if entries.descriptions.are_filled.any():
        descriptions = TextColumn.of([max(each, key=len) for each in _by_listing(entries.descriptions, rows)])
    entries.titles = entries.descriptions = _NO_TEXTS

    def jobs() -> Iterator[tuple[Any, ...]]:
        for done, batch in enumerate(_batches(titles, details, descriptions)):
            progress("normalising", 0.5 + 0.5 * done * _TITLES_AT_ONCE / len(rows))
            yield parser, *batch

    return ParsedTitles.joined(in_order(executor, read_listings, jobs()))
