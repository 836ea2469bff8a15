"""This module gives the fields of the user's own catalogue to a report, as further columns and as filters."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

from scrapy_entityres.config import Config
from scrapy_entityres.config.roles import HIDDEN, ROLES
from scrapy_entityres.errors import InputError
from scrapy_entityres.files.write.cells import bare
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.records.items import is_empty
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.reference import reference_lookups, reference_roles
from scrapy_entityres.records.roles import OFFERS, role_fields
from scrapy_entityres.records.shop_items.table import name_key
from scrapy_entityres.records.values import field_key, follow, texts
from scrapy_entityres.reports.prices.products import Product
from scrapy_entityres.reports.prices.quotes import as_cell
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.normalize import clean, fold

# These describe a product whoever sells it, so another shop's value will do where the catalogue has none.
_DESCRIPTIVE = ("brand", "category", "mpn", "size", "colour", "condition", "author", "format")
_ROLES = {name_key(role): role for role in ROLES} | {"color": "colour"}


class OwnFields:
    """This holds what `--columns` and `--where` ask for, and finds those fields' values for a product."""

    def __init__(self, store: SqlStore, config: Config, columns: Sequence[str] = (), where: Sequence[str] = ()) -> None:
        self._store, self._reference = store, config.reference
        self._offer_fields = {name_key(name): name for name in config.offer_fields or ()}
        asked = dict.fromkeys(name for given in columns for name in self._split(given))
        self.offer_columns = [self._offer_fields[key] for key in map(name_key, asked) if key in self._offer_fields]
        """The offer fields that `--columns` names."""
        self.columns = [name for name in asked if name_key(name) not in self._offer_fields or self.is_own(name)]
        for name in self.columns:
            self.check(name, "--columns")
        self._where: dict[str, set[Any]] = defaultdict(set)
        for name, mark, value in (each.partition("=") for each in where):
            if not mark or not name.strip():
                raise InputError(f'--where: "{name}{mark}{value}" is not FIELD=VALUE, such as brand=Norvik.')
            self._where[name.strip()].add(comparable(value))
        self._on_rows: dict[str, set[Any]] = {}

    def start(self, report_columns: Collection[str], yielding: Collection[str] = ()) -> None:
        """Tell the filters on a report's own columns from those on the catalogue's fields.

        The `yielding` columns leave their names to any fields of the catalogue, so that a new column breaks nothing.
        """
        taken = {name for name in yielding if field_key(name) in map(field_key, self._where) and self.is_own(name)}
        known = {field_key(name): name for name in (*report_columns, *yielding) if name not in taken}
        for name in [name for name in self._where if field_key(name) in known]:
            self._on_rows.setdefault(known[field_key(name)], set()).update(self._where.pop(name))
        for name in self._where:
            self.check(name, "--where", report_columns)

    def without_row_filters(self) -> Self:
        """Give the same columns and products for another report, which has other columns of its own."""
        other = copy(self)
        other._on_rows = {}
        return other

    def has(self, name: str) -> bool:
        """Tell whether the catalogue has this field or role. Without a reference, any source's counts."""
        keys = {name_key(name), name_key(name.partition(".")[0])}
        return not keys.isdisjoint(self._known) or _ROLES.get(name_key(name)) in self._known

    def usual_filters(self) -> list[str]:
        """Give the catalogue's brand and category, unless they are among the columns already."""
        asked = set(map(name_key, self.columns))
        return [name for name in ("brand", "category") if self._reference and name not in asked and self.has(name)]

    def is_own(self, name: str) -> bool:
        """Tell whether a name means a field of the catalogue. Without a reference, an offer field is the offer's."""
        return self.has(name) and bool(self._reference or name_key(name) not in self._offer_fields)

    def check(self, name: str, flag: str, others: Collection[str] = ()) -> None:
        role = _ROLES.get(name_key(name), "")
        if not self.has(name) and not (role in _DESCRIPTIVE and role in _roles_of(self._store.field_names())):
            nearest = ", ".join(get_close_matches(name, {*self._known.values(), *others}, n=12, cutoff=0))
            raise InputError(f'{flag}: {self._reference or "the store"} has no field "{name}". There are {nearest}.')

    def selects(self, product: Product) -> bool:
        return all(_matches(self.value(product, name), wanted) for name, wanted in self._where.items())

    def cells(self, product: Product) -> list[Any]:
        return [self.cell(product, name) for name in self.columns]

    def cell(self, product: Product, name: str) -> Any:
        return as_cell(self.value(product, name))

    def value(self, product: Product, name: str) -> Any:
        is_shared = not self._reference or _ROLES.get(name_key(name)) in _DESCRIPTIVE
        for quote in product.quotes:
            if is_shared or quote.record.source == self._reference:
                is_there, value = _read(quote.observation, name)
                if not is_empty(value) or (is_there and quote.record.source == self._reference):
                    return None if is_empty(value) else value
        return None

    def finish(self, table: Table, after: str, shown: Collection[str] = (), yielding: Collection[str] = ()) -> Table:
        """Apply the filters to a table whose rows end in `cells`, and move those behind the column `after`.

        `shown` names the report's columns that already hold the catalogue's field of their name. A `yielding` column
        that has the name of an asked one is left out if it is among those, and else gets " (offer)" after its name.
        """
        width, place = len(table.columns), table.columns.index(after) + 1
        tests = [(table.columns.index(name), wanted) for name, wanted in self._on_rows.items() if name in table.columns]
        is_possible = all("" in wanted for name, wanted in self._on_rows.items() if name not in table.columns)
        asked = {name.casefold() for name in self.columns}
        yielded = {name for name in yielding if name.casefold() in asked}
        names = [f"{name} (offer)" if name in yielded else name for name in table.columns]
        taken = {name.casefold() for name in names}
        added = {
            width + number: f"{name} (mine)" if name.casefold() in taken else name
            for number, name in enumerate(self.columns)
            if not (name in shown and name in names)
        }
        left_out = yielded.intersection(shown)
        order = [*range(place), *added, *(n for n in range(place, width) if table.columns[n] not in left_out)]
        rows = (row for row in table.rows if is_possible and all(_matches(bare(row[n]), each) for n, each in tests))
        return replace(
            table,
            columns=[added[n] if n in added else names[n] for n in order],
            rows=[[row[n] for n in order] for row in rows],
            minor=set(table.minor) - {name for name in self.columns if name in shown},
            spare=set(table.spare) - {name for name in self.columns if name in shown},
            filters=[*added.values(), *table.filters],
            own_fields=list(added.values()),
        )

    def _split(self, given: str) -> list[str]:
        is_one_field = "," in given and self.has(given)
        return [given] if is_one_field else [name.strip() for name in given.split(",") if name.strip()]

    @cached_property
    def _known(self) -> dict[str, str]:
        """This holds the names of the catalogue's fields and roles, under their keys."""
        if not self._reference:
            names = self._store.field_names()
            return {role: role for role in _roles_of(names)} | {name_key(n): n for n in names if n not in HIDDEN}
        numbers = (each.record for each in self._store.observations.lifetimes([self._reference]))
        fields, roles = set[str](), set[str]()
        for record in (each for batch in batched(numbers, BATCH) for each in self._store.records(batch)):
            fields.update(*(seen.fields for seen in record.observations))
            roles.update(record.roles, reference_roles(record))
        return {role: role for role in roles & ROLES.keys()} | {name_key(name): name for name in fields - HIDDEN}


def comparable(value: Any) -> Any:
    """Give a value in a form that is equal for all its spellings: in any case or spacing, and 5 for "5.0"."""
    text = " ".join(fold(clean("" if value is None else str(value))).split())
    try:
        return Decimal(text) if text[-1:].isdecimal() and text[0] != "n" else text
    except InvalidOperation:
        return text


def _matches(value: Any, wanted: set[Any]) -> bool:
    return any(comparable(each) in wanted for each in texts(value) or [""])


def _roles_of(names: Sequence[str]) -> set[str]:
    own = {each.role for each in reference_lookups(tuple(names), ())}
    return own | {role for role in ROLES if role_fields(names, (OFFERS,), [role])}


def _read(seen: Observation, name: str) -> tuple[bool, Any]:
    """Give a field's value, or else that of the role of this name, after whether the item has a place for it."""
    key, role = name_key(name), _ROLES.get(name_key(name))
    field = name if name in seen.fields else next((each for each in seen.fields if name_key(each) == key), None)
    if field is not None:
        return True, seen.fields[field]
    if role is None:
        return False, follow(seen.fields, tuple(map(field_key, name.split(".")))) if "." in name else None
    return False, seen.roles.get(role) or reference_roles(Record("", "", [seen])).get(role)
