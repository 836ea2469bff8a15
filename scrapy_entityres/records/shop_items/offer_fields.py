"""This module finds an offer's own values of the fields that `ENTITYRES_OFFER_FIELDS` names."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from scrapy_entityres.records.items import is_empty
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.shop_items.nesting import paths_of, read_levels
from scrapy_entityres.records.values import field_key, follow


def offer_values(names: Sequence[str], seen: Observation, crawl: Sequence[Observation] = ()) -> dict[str, Any]:
    """Give each field's value, or None. A variant's or a seller's own beats its parent's.

    What the observation lacks is taken from the others of its record's crawl, such as a listing page.
    """
    if not names:
        return {}
    holders = [fields for each in (seen, *reversed(crawl)) for fields in _innermost_first(each)]
    return {name: _value(name, holders) for name in names}


def _innermost_first(seen: Observation) -> list[Any]:
    top = read_levels(seen.fields, seen.layout.fields)
    nested = [step.child.fields for step in reversed(paths_of(top)[0])]
    if top.kind == "export" and nested:  # The outer fields of a survivor may be another shop's.
        own = nested[0].get("fields")
        with suppress(ValueError):  # Parquet holds them as JSON.
            own = json.loads(own) if isinstance(own, str) else own
        return [own]
    return [*nested, top.fields]


def _value(name: str, holders: list[Any]) -> Any:
    path = tuple(map(field_key, name.split(".")))
    values = (each[name] if isinstance(each, dict) and name in each else follow(each, path) for each in holders)
    return next((value for value in values if not is_empty(value)), None)
