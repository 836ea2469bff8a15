"""A catalogue holds all the listings of one resolve, as the columns that blocking and scoring work on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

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
from scrapy_entityres.products.listings.shared_ids import without_shared
from scrapy_entityres.products.listings.shared_titles import has_shared_title, sources_listing_once
from scrapy_entityres.products.listings.titles import TitleReader, of_listings
from scrapy_entityres.products.titles.boilerplate import learn_boilerplate
from scrapy_entityres.products.titles.details import Details, DetailsParser
from scrapy_entityres.products.titles.parser import TitleParser
from scrapy_entityres.records.batches import Batches
from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.arrays import Array, Ragged, distinct, numbered, objects, pack, unpack
from scrapy_entityres.runtime.disk import release_memory
from scrapy_entityres.runtime.executors import WORTH_WORKERS, LocalJob, in_order, processes
from scrapy_entityres.runtime.memo import forget_all
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.runtime.text_column import TextColumn

# Past this many records, the memory of the cached words is needed for scoring.
_LARGE = 200_000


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


def read_catalogue(
    records: Iterable[Record],
    config: Config,
    parser: TitleParser,
    learned: Mapping[str, Any] | None,
    progress: Progress,
    apart: Collection[str],
    ahead: TitlesAhead | None = None,
) -> Catalogue:
    given = Batches.of(records)
    with processes(read_columns.__module__, wanted=given.size >= WORTH_WORKERS) as executor:
        # Matching calls none of the user's functions, and a worker might not be able to import them.
        plain = replace(
            config, survivorship={}, compare={}, comparator=None, item_classes=(), store=None, database=None
        )
        jobs = ((tuple if batch.is_portable else LocalJob)((batch.decode, plain)) for batch in given.batches)
        entries = in_name_order(in_order(executor, read_columns, jobs))
        release_memory()
        raw_keys = len(distinct(entries.titles.ranks()[entries.titles.are_filled]))
        sources, source_names = numbered(entries.sources)
        boilerplate = learned.get("boilerplate", {}) if learned is not None else None
        if boilerplate is None:
            boilerplate = learn_boilerplate(entries.titles, sources, source_names, parser)
        reader = TitleReader(parser, ahead.take() if ahead else None, executor)
        entries.titles, keys = reader.keys(entries.titles, entries.sources, boilerplate)
        pages, pins = entries.urls, find_pins(entries, config, DetailsParser(parser))
        skus, entries.skus = without_shared(entries.skus, entries.titles, parser)
        urls, entries.urls = without_shared(entries.urls, entries.titles, parser)
        places, titles = SourceKeys(entries.places(keys, config, DetailsParser(parser)), sources), keys.ranks()
        listing_once = learned["listing_once"] if learned else sources_listing_once(sources, source_names, titles)
        once = [number for number, name in enumerate(source_names) if name in set(listing_once)]
        is_shared = has_shared_title(entries, sources, titles, once)
        alone = stand_alone(entries.names, entries.sources, apart, [config.reference]) | is_shared
        alone[[place for _, place in pins]] = True
        rows = collapse(titles, entries.details, places, alone | ~keys.are_filled)
        pictures = _pictures(entries, keys, rows) if not entries.pictures.is_blank else []
        normalized_keys = len(distinct(titles[keys.are_filled]))
        shared, names = set(keys[np.flatnonzero(is_shared)]), entries.names
        keys, details = keys.select(rows.firsts), objects(entries.details)[rows.firsts].tolist()
        pinned = [(names[own], names[place]) for own, place in pins]
        listing, source = unpack(distinct(pack(rows.owners, sources[rows.values])))
        log_prices, currencies = median_prices(rows, entries.log_prices, entries.currencies)
        numbers, pinned_to = entries.numbers, pinned_pages(entries.competitor_urls, config)
        texts = of_listings(entries.titles, entries.descriptions, rows)
        del entries
        release_memory()
        parsed = reader.parse(*texts, details, progress)
    if given.size > _LARGE:
        forget_all()
    return Catalogue(
        members=Members(rows, numbers, names, source_names, sources),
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
        pinned_pages=pinned_to,
        pins=pinned,
        boilerplate=boilerplate,
        listing_once=listing_once,
        shared_titles=shared,
    )


def _by_listing(column: TextColumn, rows: Ragged) -> Iterator[Sequence[str]]:
    ordered = column.select(rows.values)[:]
    return (ordered[start:end] for start, end in pairwise(rows.starts.tolist()))


def _pictures(entries: RecordColumns, keys: TextColumn, rows: Ragged) -> list[str]:
    shared = placeholders(zip(entries.pictures, keys, entries.sources, strict=True))
    return [max(set(each) - shared, default="") for each in _by_listing(entries.pictures, rows)]
