"""A copy of an item that holds one of its offers still has the parent's price. This module puts the offer's there."""

from dataclasses import replace
from typing import Any

from scrapy_entityres.config.roles import PART
from scrapy_entityres.records.items import SCALARS
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.shop_items.inheritance import full_title
from scrapy_entityres.records.shop_items.nesting import paths_of, read_levels


def as_shown(observation: Observation) -> Observation:
    """Give an observation whose outer fields agree with the offer that it holds."""
    if PART not in observation.fields:
        return observation
    top, roles = read_levels(observation.fields, observation.layout.fields), observation.roles
    path = paths_of(top)[0]
    nested = {name: value for step in path for name, value in step.child.fields.items()}
    changed: dict[str, Any] = {}
    for role, (name, *inner), _, more in top.used if path else ():
        value = full_title(roles) if role == "title" else roles.get(role)
        if name in top.fields and not inner and not more and value != top.roles.get(role):
            is_plain = type(top.fields[name]) in SCALARS and role != "gtin"
            changed[name] = nested[name] if name in nested and role != "title" else value if is_plain else None
    return replace(observation, fields=observation.fields | changed)
