"""A catalogue holds all the listings of one resolve, as the columns that blocking and scoring work on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import Texts
from scrapy_entityres.matching.listings import Listings, Members, stand_alone
from scrapy_entityres.matching.scoring.pictures import placeholders
from scrapy_entityres.products.listings.ahead import TitlesAhead
from scrapy_entityres.products.listings.columns import RecordColumns, in_name_order, read_columns
from scrapy_entityres.products.listings.grouping import SourceKeys, collapse, median_prices
from scrapy_entityres.products.listings.parsed import ParsedTitles
from scrapy_entityres.products.listings.pins import find_pins, pinned_pages
from scrapy_entityres.products.listings.shared_ids import without_listing_pages, without_shared
from scrapy_entityres.products.listings.shared_titles import has_shared_title, sources_listing_once, titles_by_branch
from scrapy_entityres.products.listings.titles import TitleReader, of_listings
from scrapy_entityres.products.titles.boilerplate import learn_boilerplate
from scrapy_entityres.products.titles.details import Details, DetailsParser
from scrapy_entityres.products.titles.parser import TitleParser
from scrapy_entityres.records.batches import Batches
from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.arrays import Array, Ragged, distinct, numbered, objects, pack, unpack
from scrapy_entityres.runtime.executors import LocalJob, in_order
from scrapy_entityres.runtime.memory import stage
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.runtime.text_column import TextColumn


@dataclass(frozen=True)
class PairColumns:
    """These columns hold all that the pair model needs, so that a remote worker can be sent a part of them."""

    texts: Texts
    parsed: ParsedTitles
    details: list[Details]
    details_parser: DetailsParser

    def excerpt(self, chosen: Array) -> tuple[PairColumns, Array]:
        """Some of the listings with their words numbered afresh, in the same order, and those words' old numbers."""
        parsed, words = self.parsed.excerpt(chosen)
        excerpt = PairColumns(
            Texts((), parsed.words, parsed.vocabulary),
            parsed,
            list(map(self.details.__getitem__, chosen.tolist())),
            self.details_parser,
        )
        return excerpt, words


@dataclass(frozen=True)
class Catalogue(PairColumns, Listings):
    """A catalogue is the listings of a resolve of products."""

    sources: Ragged
    log_prices: Array
    currencies: Array
    """A number for each currency, and 0 where none is known."""
    pictures: list[str]
    """These four are by listing. The pictures are empty if no listing has one."""
    places: SourceKeys
    skus: TextColumn
    urls: TextColumn
    """These three are by record. A SKU or URL that stands for several products is left out."""
    pages: TextColumn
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


class _Grouped(NamedTuple):
    """These are the records grouped into listings, whose titles have yet to be parsed."""

    titles: TextColumn
    descriptions: TextColumn
    keys: TextColumn
    details: list[Details]
    columns: dict[str, Any]
    """The other fields of the catalogue."""


def read_catalogue(
    records: Iterable[Record],
    config: Config,
    parser: TitleParser,
    learned: Mapping[str, Any] | None,
    progress: Progress,
    apart: Collection[str],
    executor: Executor | None,
    ahead: TitlesAhead | None = None,
) -> Catalogue:
    reader = TitleReader(parser, ahead.take() if ahead else None, executor)
    grouped = _group_records(_read_records(records, config, executor), config, reader, learned, apart)
    parsed = reader.parse(grouped.titles, grouped.descriptions, grouped.details, progress)
    return Catalogue(
        texts=Texts(grouped.keys, parsed.words, parsed.vocabulary),
        parsed=parsed,
        details=grouped.details,
        details_parser=DetailsParser(parser),
        **grouped.columns,
    )


@stage
def _read_records(records: Iterable[Record], config: Config, executor: Executor | None) -> RecordColumns:
    # Matching calls none of the user's functions, and a worker might not be able to import them.
    plain = replace(config, survivorship={}, compare={}, comparator=None, item_classes=(), store=None, database=None)
    batches = Batches.of(records).batches
    jobs = ((tuple if batch.is_portable else LocalJob)((batch.decode, plain)) for batch in batches)
    return in_name_order(in_order(executor, read_columns, jobs))


def _group_records(
    entries: RecordColumns,
    config: Config,
    reader: TitleReader,
    learned: Mapping[str, Any] | None,
    apart: Collection[str],
) -> _Grouped:
    """Normalise the records' titles, and make one listing of the records that are alike in every matched field."""
    parser = reader.parser
    raw_keys = len(distinct(np.fromiter(map(hash, filter(None, entries.titles)), np.int64)))
    sources, source_names = numbered(entries.sources)
    if learned is None:
        boilerplate = learn_boilerplate(entries.titles, sources, source_names, parser)
    else:
        boilerplate = learned.get("boilerplate", {})
    entries.titles, keys = reader.keys(entries.titles, entries.sources, boilerplate)
    titles = keys.ranks()

    pages = entries.urls
    pins = find_pins(entries, config, DetailsParser(parser))
    skus, entries.skus = without_shared(entries.skus, entries.titles, parser)
    urls, entries.urls = without_shared(entries.urls, entries.titles, parser)
    urls = without_listing_pages(urls, entries)
    places = SourceKeys(entries.places(keys, config, DetailsParser(parser)), sources)

    if learned:
        listing_once = learned["listing_once"]
    else:
        listing_once = sources_listing_once(sources, source_names, titles_by_branch(entries, titles))
    once = [number for number, name in enumerate(source_names) if name in set(listing_once)]
    is_shared = has_shared_title(entries, sources, titles, once)
    alone = stand_alone(entries.names, entries.sources, apart, [config.reference]) | is_shared
    alone[[place for _, place in pins]] = True
    rows = collapse(titles, entries.details, places, alone | ~keys.are_filled)

    listing, source = unpack(distinct(pack(rows.owners, sources[rows.values])))
    log_prices, currencies = median_prices(rows, entries.log_prices, entries.currencies)
    columns = {
        "members": Members(rows, entries.numbers, entries.names, source_names, sources),
        "raw_keys": raw_keys,
        "normalized_keys": len(distinct(titles[keys.are_filled])),
        "log_prices": log_prices,
        "currencies": currencies,
        "sources": Ragged.sized(np.bincount(listing, minlength=len(rows)), source),
        "pictures": [] if entries.pictures.is_blank else _pictures(entries, keys, rows),
        "places": places,
        "skus": skus,
        "urls": urls,
        "pages": pages,
        "pinned_pages": pinned_pages(entries.competitor_urls, config),
        "pins": [(entries.names[own], entries.names[place]) for own, place in pins],
        "boilerplate": boilerplate,
        "listing_once": listing_once,
        "shared_titles": set(keys[np.flatnonzero(is_shared)]),
    }
    details = objects(entries.details)[rows.firsts].tolist()
    own_titles, descriptions = of_listings(entries.titles, entries.descriptions, rows)
    return _Grouped(own_titles, descriptions, keys.select(rows.firsts), details, columns)


def _by_listing(column: TextColumn, rows: Ragged) -> Iterator[Sequence[str]]:
    ordered = column.select(rows.values)[:]
    return (ordered[start:end] for start, end in pairwise(rows.starts.tolist()))


def _pictures(entries: RecordColumns, keys: TextColumn, rows: Ragged) -> list[str]:
    shared = placeholders(zip(entries.pictures, keys, entries.sources, strict=True))
    return [max(set(each) - shared, default="") for each in _by_listing(entries.pictures, rows)]
