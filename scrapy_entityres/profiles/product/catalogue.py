"""All the listings of one resolve, as the columns that blocking and scoring work on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrapy_entityres.arrays import Array, Ragged, numbered
from scrapy_entityres.blocking import Texts
from scrapy_entityres.config import Config
from scrapy_entityres.model import Record
from scrapy_entityres.normalize.text import normalize
from scrapy_entityres.normalize.titles import Title, TitleReader
from scrapy_entityres.profiles.product.boilerplate import learn_boilerplate, strip_boilerplate
from scrapy_entityres.profiles.product.descriptions import Describer
from scrapy_entityres.profiles.product.guards import shared_handles
from scrapy_entityres.profiles.product.listings import Details, Listing, collapse, mark_places, read_entries


@dataclass
class Catalogue:
    listings: list[Listing]
    said: list[Title]
    details: list[Details]
    texts: Texts
    sources: Ragged
    source_names: list[str]
    log_prices: Array
    currencies: Array
    """A number for each currency, and 0 where none is known."""
    shared: set[str]
    """The SKUs and URLs that stand for several products."""
    boilerplate: dict[str, list[str]]
    describer: Describer
    raw_keys: int
    normalized_keys: int

    def __len__(self) -> int:
        return len(self.listings)


def read_catalogue(
    records: Iterable[Record], config: Config, reader: TitleReader, learned: Mapping[str, Any] | None
) -> Catalogue:
    entries = list(read_entries(records, config, reader))
    raw_keys = len({entry.title for entry in entries} - {""})
    normalized_keys = len({entry.key for entry in entries} - {""})
    boilerplate = learn_boilerplate(entries, reader) if learned is None else learned.get("boilerplate", {})
    for entry in entries:
        title = strip_boilerplate(entry.title, entry.source, boilerplate.get(entry.source, ()))
        if title != entry.title:
            key = normalize(title)
            entry.title, entry.key = ("", "") if reader.says_nothing(key) else (title, key)
    shared = shared_handles(entries, reader)
    mark_places(entries, config, shared)
    listings = collapse(entries)
    details = [listing.entries[0].details for listing in listings]
    describer = Describer(reader)
    said = list(map(describer.describe, [listing.title for listing in listings], details))
    texts = Texts([listing.entries[0].key for listing in listings], *Ragged.of([title.words for title in said]))
    sources = Ragged.of([list(dict.fromkeys(entry.source for entry in listing.entries)) for listing in listings])
    prices = [listing.price for listing in listings]
    log_prices = np.array([price for price, _ in prices], np.float32)
    currencies = numbered(["", *(currency for _, currency in prices)])[0][1:]
    return Catalogue(
        listings, said, details, texts, *sources, log_prices, currencies, shared, boilerplate, describer, raw_keys,
        normalized_keys,
    )  # fmt: skip
