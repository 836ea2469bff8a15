"""Records as listings: those alike in every matched field are one listing, and are scored once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

from scrapy_entityres.config import Config
from scrapy_entityres.model import Record
from scrapy_entityres.normalize.identifiers import is_placeholder, part_number, stock_number
from scrapy_entityres.normalize.offers import price_of
from scrapy_entityres.normalize.text import Memo, normalize
from scrapy_entityres.normalize.titles import TitleReader
from scrapy_entityres.normalize.urls import canonical_url, page_name

# Only this much of a field is matched. The survivor keeps all of it.
_LONGEST_TITLE = 1000
_LONGEST_DESCRIPTION = 600
_LONGEST_DETAIL = 200
_DETAILS = ("brand", "mpn", "size", "colour", "condition", "author", "format")
_DETAIL_ROLES = frozenset({*_DETAILS, "gtin"})


class Details(NamedTuple):
    """The matched fields other than the title, normalised."""

    brand: str = ""
    mpn: str = ""
    size: str = ""
    colour: str = ""
    condition: str = ""
    author: str = ""
    format: str = ""
    gtins: tuple[str, ...] = ()
    cut_off_at: float = 0
    """For a title that ends in an ellipsis, the rough log price: all that is left to tell its variants apart."""


NO_DETAILS = Details()


@dataclass(slots=True)
class Entry:
    """What matching needs of one record."""

    number: int
    name: str
    source: str
    title: str
    key: str
    details: Details
    sku: str
    url: str
    description: str
    log_price: float
    currency: str
    place: str = ""
    """What tells this record from another product of its source: a SKU or a product page."""


class Listing(NamedTuple):
    entries: list[Entry]

    @property
    def title(self) -> str:
        return min(entry.title for entry in self.entries)

    @property
    def description(self) -> str:
        return max((entry.description for entry in self.entries), key=len)

    @property
    def price(self) -> tuple[float, str]:
        """The median log price in the first currency that any record names."""
        if len(self.entries) == 1:
            return self.entries[0].log_price, self.entries[0].currency
        currency = max(entry.currency for entry in self.entries)
        prices = [each.log_price for each in self.entries if each.currency == currency and each.log_price > -99]
        return median(prices) if prices else math.nan, currency


def read_entries(records: Iterable[Record], config: Config, reader: TitleReader) -> Iterator[Entry]:
    detail = Memo(_detail)
    for record in records:
        observation = record.observations[-1]
        roles = record.roles
        title = roles.get("title", "")[:_LONGEST_TITLE]
        key = normalize(title)
        if reader.says_nothing(key):
            title = key = ""
        details = NO_DETAILS
        if not _DETAIL_ROLES.isdisjoint(roles):
            values: dict[str, Any] = {role: detail[roles[role][:_LONGEST_DETAIL]] for role in _DETAILS if role in roles}
            values["mpn"] = part_number(values.get("mpn", "")) or ""
            details = Details(**values, gtins=roles.get("gtin", ()))
        price = price_of(observation, config.source(record.source))
        if price.amount and title.endswith(("...", "…")):
            details = details._replace(cut_off_at=round(math.log(price.amount), 1))
        yield Entry(
            record.number,
            record.name,
            record.source,
            title,
            key,
            details,
            ("sku" in roles and stock_number(roles["sku"])) or "",
            ("url" in roles and canonical_url(roles["url"])) or "",
            roles.get("description", "")[:_LONGEST_DESCRIPTION],
            math.log(price.amount) if price.amount else math.nan,
            price.currency or price.sign or "",
        )


def mark_places(entries: list[Entry], config: Config, shared: set[str]) -> None:
    """Give each entry its place. `shared` holds the SKUs and URLs that stand for several products."""
    for entry in entries:
        unique = config.source(entry.source).unique
        if unique is False:
            continue
        if entry.sku and f"{entry.source}:{entry.sku}" not in shared:
            entry.place = f"sku {entry.sku}"
        elif entry.url and entry.url not in shared:
            entry.place = f"url {page_name(entry.url)}"
        elif unique:
            entry.place = f"one {entry.name}"


def collapse(entries: Iterable[Entry]) -> list[Listing]:
    """The listings, in an order that doesn't depend on the order of the records."""
    alike: dict[tuple[str, Details, str], list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.name):
        alike[entry.key, entry.details, "" if entry.key else entry.name].append(entry)
    return [Listing(part) for face in sorted(alike) for part in _split_by_place(alike[face])]


def _split_by_place(entries: list[Entry]) -> Iterable[list[Entry]]:
    """Two SKUs or pages of one source are two products, whatever their titles."""
    if len(entries) == 1:
        return (entries,)
    places: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.place:
            places[entry.source].add(entry.place)
    parts: dict[tuple[str, str] | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        parts[(entry.source, entry.place) if len(places.get(entry.source, ())) > 1 else None].append(entry)
    return parts.values()


def _detail(text: str) -> str:
    return "" if is_placeholder(text) else " ".join(text.lower().split())
