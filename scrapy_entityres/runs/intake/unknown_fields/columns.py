"""A column is one field of a sample of items. This module collects them, and measures what their values are like."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from statistics import median
from typing import Any

from scrapy_entityres.config.roles import HIDDEN
from scrapy_entityres.products.pricing.prices import Notation, Price, read_terms
from scrapy_entityres.records.items import SCALARS, fields_of, is_empty
from scrapy_entityres.records.lookups import Mapped
from scrapy_entityres.records.shop_items.amounts import listed
from scrapy_entityres.records.shop_items.fields import has_price
from scrapy_entityres.records.shop_items.nesting import paths_of, read_levels, roles_along
from scrapy_entityres.runs.intake.unknown_fields.words import kinds_of
from scrapy_entityres.text.placeholders import is_placeholder

# This stands for a list of several objects, such as a price history. No field in it describes the item.
_SEVERAL = object()
_MOST_FIELDS = 200
_DEEPEST = 3
_LONGEST_KEPT = 400
_LONGEST_PRICE = 40
_ADDRESS_OR_ID = re.compile(
    r"(?:https?:|www\.|data:|[./<]).*|[!-~]*[/@][!-~]*|\S+\.(?:jpe?g|png|webp)|[\da-f-]{16,}", re.DOTALL
)
_LETTERS = re.compile(r"[^\W\d_]{3}|[\u3040-\u9fff\uac00-\ud7af]{2}")
_SEVERAL_WORDS = re.compile(r"\S\s+\S|[\u0e00-\u0e7f\u3040-\u9fff]{4}")


@dataclass
class Column:
    """This holds the filled values of one field. The name of a nested field has dots."""

    name: str
    values: list[Any] = field(default_factory=list)
    roles: set[str] = field(default_factory=set)
    """The roles that the field already has."""
    places: list[int] = field(default_factory=list)
    """The number of the item that each value is from."""

    @property
    def kinds(self) -> frozenset[str]:
        return kinds_of(self.name)

    @cached_property
    def texts(self) -> list[str]:
        return [str(value).strip() for value in self.values]

    @cached_property
    def prices(self) -> list[Price]:
        """The values that can be read as a price."""
        short = (value for value in self.values if len(str(value).strip()) < _LONGEST_PRICE)
        return [price for value in short if (price := read_terms(value, Notation()).price).amount]

    @property
    def amounts(self) -> dict[int, Decimal]:
        """The amount in each item's value, however much text is around it."""
        prices = (read_terms(value, Notation()).price for value in self.values)
        return {place: price.amount for place, price in zip(self.places, prices, strict=True) if price.amount}

    def share(self, test: Callable[[str], Any]) -> float:
        return sum(1 for text in self.texts if test(text)) / max(len(self.texts), 1)

    @property
    def share_of_prices(self) -> float:
        return len(self.prices) / max(len(self.values), 1)

    @property
    def share_with_currency(self) -> float:
        return sum(1 for price in self.prices if price.unit) / max(len(self.values), 1)

    @property
    def share_of_words(self) -> float:
        """The share of the values that are words, and not numbers, prices, addresses or ids."""
        with_letters = self.share(lambda text: _LETTERS.search(text) and not _ADDRESS_OR_ID.fullmatch(text))
        return with_letters - self.share_with_currency

    @property
    def share_of_phrases(self) -> float:
        return self.share(_SEVERAL_WORDS.search)

    @property
    def share_distinct(self) -> float:
        return len(set(self.texts)) / max(len(self.texts), 1)

    @property
    def usual_length(self) -> float:
        return median(map(len, self.texts)) if self.texts else 0


class Sample:
    """A sample collects the columns of some items."""

    def __init__(self, items: Iterable[dict[str, Any]] = (), mapped: Mapped = ()) -> None:
        self.size = 0
        self._columns: dict[str, Column] = {}
        self._lists: set[str] = set()
        for fields in items:
            self.add(fields, mapped)

    @property
    def columns(self) -> list[Column]:
        own = (each for each in self._columns.values() if not each.name.startswith(tuple(self._lists)))
        return [Column(each.name, each.values, each.roles, each.places) for each in own]

    def add(self, fields: dict[str, Any], mapped: Mapped) -> None:
        self.size += 1
        top = read_levels(fields, mapped)
        used = [(".".join(each.path), each.role) for each in top.used]
        if has_price(roles_along(top, paths_of(top)[0])) and top.children:
            used.append((top.holder, "offer"))  # The nested offers are read, so none of their fields is missed.
        for name, value in _leaves(fields):
            if value is _SEVERAL:
                self._lists.add(f"{name}.")
                continue
            if name not in self._columns and len(self._columns) >= _MOST_FIELDS:
                continue
            column = self._columns.setdefault(name, Column(name))
            column.roles.update(role for path, role in used if name == path or name.startswith(f"{path}."))
            value = value[:_LONGEST_KEPT] if isinstance(value, str) else value
            if not is_empty(value) and not (isinstance(value, str) and is_placeholder(value)):
                column.values.append(value)
                column.places.append(self.size)


def _leaves(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Give each plain value under the name that a mapping would use."""
    for name, value in list(fields.items())[:_MOST_FIELDS]:
        if name in HIDDEN or (prefix and "." in str(name)):
            continue
        entries = [value] if type(value) in SCALARS else listed(value)
        first = next((each for each in entries[:20] if not (type(each) in SCALARS and is_empty(each))), None)
        inner = fields_of(first)
        if inner is None and not isinstance(first, list | tuple | set | frozenset | bool):
            yield f"{prefix}{name}", first
        elif inner and len(entries) > 1:
            yield f"{prefix}{name}", _SEVERAL
        elif inner and prefix.count(".") < _DEEPEST:
            yield from _leaves(inner, f"{prefix}{name}.")
