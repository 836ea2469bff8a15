"""This module gives records the keys of their titles, and listings their parsed titles.

What was read as the items arrived is taken as it is. Worker processes share the rest.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import chain
from typing import Any

import numpy as np

from scrapy_entityres.products.listings.ahead import KnownTitles
from scrapy_entityres.products.listings.parsed import ParsedTitles
from scrapy_entityres.products.titles.batches import read_listings, run_together, title_keys
from scrapy_entityres.products.titles.boilerplate import strip_boilerplate
from scrapy_entityres.products.titles.details import Details
from scrapy_entityres.products.titles.parser import TitleParser
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged
from scrapy_entityres.runtime.executors import in_order
from scrapy_entityres.runtime.memory import stage
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.runtime.text_column import TextColumn, TextWriter


class TitleReader:
    """It reads the titles of one catalogue."""

    def __init__(self, parser: TitleParser, known: KnownTitles | None, executor: Executor | None) -> None:
        self.parser = parser
        self._executor = executor
        self._known = known or KnownTitles({}, [], TextColumn.of([]), [])

    def keys(
        self, titles: TextColumn, sources: Sequence[str], boilerplate: Mapping[str, Sequence[str]]
    ) -> tuple[TextColumn, TextColumn]:
        """Give the titles without their boilerplate, and their keys. A title that is only a placeholder becomes ""."""
        known, rows, changed = self._known, np.full(len(titles), -1), dict[int, str]()
        if known.rows:
            for place, (title, source) in enumerate(zip(titles, sources, strict=True)):
                if (bare := strip_boilerplate(title, source, boilerplate.get(source, ()))) != title:
                    changed[place] = bare
                rows[place] = known.rows.get(bare, -1)
            changed |= dict.fromkeys(np.flatnonzero((rows >= 0) & ~known.keys.are_filled[rows]).tolist(), "")
        batches = _batches(np.flatnonzero(rows < 0))
        jobs = ((self.parser, boilerplate, titles.select(each), _chosen(sources, each)) for each in batches)
        writer = TextWriter()
        writer.add(known.keys)
        for places, (keys, own) in zip(batches, in_order(self._executor, title_keys, jobs), strict=True):
            writer.add(keys)
            changed |= {places.item(number): title for number, title in own.items()}
        keys = writer.finish()
        return titles.replaced(changed), keys.select(self._with_added(rows)) if known.rows else keys

    @stage
    def parse(
        self, titles: TextColumn, descriptions: TextColumn, details: Sequence[Details], progress: Progress
    ) -> ParsedTitles:
        known, rows = self._known, np.full(len(titles), -1)
        if known.rows:
            rows = known.rows_of(titles)
            ours = map(known.details.__getitem__, rows.tolist())
            differ = (a is not b and a != b._replace(gtins=()) for a, b in zip(ours, details, strict=True))
            rows[np.fromiter(differ, bool, len(rows))] = -1
        batches = _batches(np.flatnonzero(rows < 0))

        def jobs() -> Iterator[tuple[Any, ...]]:
            for done, places in enumerate(batches):
                progress("normalising", 0.5 + 0.5 * done / len(batches))
                yield self.parser, titles.select(places), _chosen(details, places)

        if descriptions.are_filled.any():
            texts = ((descriptions.select(places),) for places in _batches(np.arange(len(descriptions))))
            descriptions = TextColumn.joined(in_order(self._executor, run_together, texts))
        read = chain(known.batches, in_order(self._executor, read_listings, jobs()))
        return ParsedTitles.joined(read, self._with_added(rows) if known.rows else None, descriptions)

    def _with_added(self, rows: Array) -> Array:
        """Give the titles that weren't known the rows after the known ones."""
        return np.where(rows < 0, len(self._known.rows) + np.cumsum(rows < 0) - 1, rows)


def of_listings(titles: TextColumn, descriptions: TextColumn, rows: Ragged) -> tuple[TextColumn, TextColumn]:
    """Choose one title and one description among each listing's records, whatever their order."""
    lengths = (
        np.fromiter(map(len, descriptions), np.int32) if descriptions.are_filled.any() else descriptions.are_filled
    )
    first, longest = (
        rows.values[np.lexsort((merit[rows.values], rows.owners))[rows.starts[:-1]]]
        for merit in (titles.ranks(), -lengths.astype(np.int32))
    )
    return titles.select(first), descriptions.select(longest)


def _batches(places: Array) -> list[Array]:
    return [places[start : start + batch_sizes.TITLES] for start in range(0, len(places), batch_sizes.TITLES)]


def _chosen(column: Sequence[Any], places: Array) -> list[Any]:
    return list(map(column.__getitem__, places.tolist()))
