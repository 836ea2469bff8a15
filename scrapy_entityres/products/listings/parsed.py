"""This module holds the parsed titles of many listings as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np

from scrapy_entityres.products.titles.batches import Read
from scrapy_entityres.products.titles.parser import Attribute, ParsedTitle
from scrapy_entityres.runtime.arrays import Array, Ragged, compacted, objects
from scrapy_entityres.runtime.disk import on_disk
from scrapy_entityres.runtime.text_column import TextColumn, TextWriter

_MOST_BUILT = 20_000


@dataclass
class ParsedTitles:
    """A listing's number gives its `ParsedTitle`, which is built when it is asked for."""

    words: Ragged
    vocabulary: Sequence[str]
    attributes: list[tuple[Attribute, ...]]
    texts: TextColumn
    descriptions: TextColumn
    _built: dict[int, ParsedTitle] = field(default_factory=dict, init=False)

    @classmethod
    def joined(cls, batches: Iterable[Read], chosen: Array | None, descriptions: TextColumn) -> Self:
        """Join batches, and keep all their titles or the chosen ones. Words are numbered as they first occur."""
        numbers: dict[str, int] = {}
        alike: dict[tuple[Attribute, ...], tuple[Attribute, ...]] = {}
        parts = [Ragged.of([])[0]]
        attributes: list[tuple[Attribute, ...]] = []
        writer = TextWriter()
        for read in batches:
            known = [numbers.setdefault(word, len(numbers)) for word in read.vocabulary]
            parts.append(Ragged(read.words.starts, np.array(known, np.int32)[read.words.values]))
            attributes += map(alike.setdefault, read.attributes, read.attributes)
            writer.add(read.texts)
        words = Ragged.joined(parts)
        vocabulary = list(numbers)
        texts = writer.finish()
        if chosen is not None:
            words, old = words.select(chosen).renumbered()
            vocabulary = objects(vocabulary)[old].tolist()
            attributes = objects(attributes)[chosen].tolist()
            texts = texts.select(chosen)
        return cls(Ragged(on_disk(words.starts), on_disk(words.values)), vocabulary, attributes, texts, descriptions)

    def __len__(self) -> int:
        return len(self.attributes)

    def __getitem__(self, listing: int) -> ParsedTitle:
        if (built := self._built.get(listing)) is None:
            if len(self._built) > _MOST_BUILT:
                self._built.clear()
            words = tuple(map(self.vocabulary.__getitem__, self.words.row(listing).tolist()))
            built = self._built[listing] = ParsedTitle(words, self.attributes[listing], self.texts[listing])
        return built

    def prepare(self, listings: Array) -> None:
        """Build these distinct listings' titles together, which is several times faster than one by one."""
        rows, numbers = self.words.select(listings), listings.tolist()
        words = tuple(map(self.vocabulary.__getitem__, rows.values.tolist()))
        own = [words[start:end] for start, end in pairwise(rows.starts.tolist())]
        columns = own, map(self.attributes.__getitem__, numbers), self.texts.select(listings)[:]
        self._built = dict(zip(numbers, map(ParsedTitle, *columns), strict=True))

    def excerpt(self, chosen: Array) -> tuple["ParsedTitles", Array]:
        """Give some of the titles with their words numbered afresh, in the same order, and those words' old numbers."""
        rows = self.words.select(chosen)
        words, numbers = compacted(rows.values)
        vocabulary = list(map(self.vocabulary.__getitem__, words.tolist()))
        attributes = list(map(self.attributes.__getitem__, chosen.tolist()))
        texts = (each.select(chosen) for each in (self.texts, self.descriptions))
        return ParsedTitles(Ragged(rows.starts, numbers.astype(np.int32)), vocabulary, attributes, *texts), words
