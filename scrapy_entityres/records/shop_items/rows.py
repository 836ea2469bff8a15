"""In a platform's table a variant's row leaves out what its parent's row says. This module fills that in."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from scrapy_entityres.config.roles import INHERITED
from scrapy_entityres.records.items import is_empty
from scrapy_entityres.records.lookups import Mapped
from scrapy_entityres.records.shop_items.fields import has_price, own_roles
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.records.shop_items.table import name_key

Row = dict[str, Any]
Rows = Iterator[tuple[int, Row]]


def with_parents(rows: Rows, mapped: Mapped, is_stored: Callable[[Row], bool]) -> Rows:
    """Give a table's rows with what they inherit. A row that is only a parent is left out, unless `is_stored`."""
    first = list(islice(rows, 1))
    names = tuple(first[0][1]) if first else ()
    columns = {name_key(name): name for name in names}
    plan = plan_for(names, mapped)
    for rules in (each.rows for each in plan.formats if not plan.lists):
        if shared := next((columns[key] for key in rules.get("shared", ()) if key in columns), None):
            inherited = [name for key, name in columns.items() if not key.startswith(tuple(rules["own"]))]
            return _by_shared_key(chain(first, rows), shared, inherited, mapped)
        if link := next((columns[key] for key in rules.get("parent", ()) if key in columns), None):
            inherited = [columns[key] for key in rules["inherited"] if key in columns]
            return _by_parent_column(list(chain(first, rows)), link, inherited, mapped, is_stored)
    return chain(first, rows)


def _by_shared_key(rows: Rows, shared: str, inherited: list[str], mapped: Mapped) -> Rows:
    """The first row with a title is the parent of all with its key. A row that only adds a picture is no offer."""
    parents: dict[Any, Row] = {}
    orphans = []
    for number, row in rows:
        roles, key = own_roles(row, mapped), str(row.get(shared))
        is_offer = has_price(roles) or "variant" in roles or "sku" in roles
        if "title" in roles or is_empty(row.get(shared)):
            parents.setdefault(key, {name: row.get(name) for name in inherited})
            yield number, row
        elif is_offer and key in parents:
            yield number, _filled(row, parents[key])
        elif is_offer:  # A spreadsheet's sort has put it before its parent.
            orphans.append((number, row, key))
    for number, row, key in orphans:
        yield number, _filled(row, parents.get(key, {}))


def _by_parent_column(
    rows: list[tuple[int, Row]], link: str, inherited: list[str], mapped: Mapped, is_stored: Callable[[Row], bool]
) -> Rows:
    """A variant names its parent by its SKU, or as "id:" and its id."""
    linked, parents, places = {str(row.get(link)).strip() for _, row in rows}, {}, set()
    for number, row in rows:
        roles = own_roles(row, mapped)
        for name in linked & {roles.get("sku"), f"id:{roles.get('id', '').removesuffix('.0')}"}:
            parents[name] = {column: row.get(column) for column in inherited}
            if not has_price(roles) and not is_stored(row):
                places.add(number)
    for number, row in rows:
        if number not in places:
            yield number, _filled(row, parents.get(str(row.get(link)).strip(), {}))


def _filled(row: Row, parent: Row) -> Row:
    added = {name: value for name, value in parent.items() if is_empty(row.get(name)) and not is_empty(value)}
    return row | added | {INHERITED: list(added)} if added else row
