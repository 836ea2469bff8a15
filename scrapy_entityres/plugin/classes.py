"""This module makes survivors into the user's own item classes, by subclassing those to add the new fields."""

import dataclasses
import json
import keyword
from collections.abc import Mapping
from functools import cache
from typing import Any

import attrs
import scrapy
from itemadapter import ItemAdapter

from scrapy_entityres.records.items import build, fields_of


class JsonList(list[Any]):
    """This list prints as JSON, for Scrapy's CSV exporter, which calls `str`."""

    def __str__(self) -> str:
        return json.dumps(self, ensure_ascii=False, default=str)


def as_item(item_class: type | None, fields: dict[str, Any], added: tuple[str, ...]) -> Any:
    """The fields as an item. `added` names those whose declarations in the class, if any, no longer apply."""
    if item_class is None or item_class is dict:
        return fields
    if issubclass(item_class, scrapy.Item):
        # A field's serializer was written for its values, and not for their absence.
        declared = item_class.fields
        fields = {k: v for k, v in fields.items() if v is not None or "serializer" not in declared.get(k, {})}
    elif issubclass(item_class, Mapping):
        return build(item_class, fields) if issubclass(item_class, dict) else fields
    elif not all(_can_declare(name) or hasattr(item_class, name) for name in fields):
        return fields
    return _rebuild(item_class, tuple(fields), added, fields)


def _rebuild(base: type, names: tuple[str, ...], added: tuple[str, ...], fields: dict[str, Any]) -> Any:
    return build(_subclass(base, names, added), fields)


@cache
def _subclass(base: Any, names: tuple[str, ...], added: tuple[str, ...]) -> type:
    declared = ItemAdapter.get_field_names_from_class(base) or ()
    new = [name for name in names if name not in declared or name in added]
    extended: Any
    if issubclass(base, scrapy.Item):
        extended = type(base)(base.__name__, (base,), {"__module__": base.__module__})
        extended.fields = base.fields | {name: scrapy.Field() for name in new}
    elif dataclasses.is_dataclass(base):
        columns = [(name, Any, dataclasses.field(default=None, kw_only=True)) for name in new]
        frozen = base.__dataclass_params__.frozen  # type: ignore[union-attr]
        extended = dataclasses.make_dataclass(base.__name__, columns, bases=(base,), frozen=frozen)  # type: ignore[union-attr, arg-type]
    elif attrs.has(base):
        extended = attrs.make_class(base.__name__, {n: attrs.field(default=None, kw_only=True) for n in new}, (base,))
    else:
        body = {"__module__": base.__module__, "__annotations__": dict.fromkeys(new, Any), **dict.fromkeys(new)}
        extended = type(base)(base.__name__, (base,), body)
    extended.__module__ = base.__module__

    def reduce(item: Any) -> tuple[Any, ...]:
        """Pickle can't find the subclass by name, so it is made again from the base."""
        return _rebuild, (base, names, added, fields_of(item))

    extended.__reduce__ = reduce
    return extended  # type: ignore[no-any-return]


def _can_declare(name: Any) -> bool:
    return isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name) and name[0] != "_"
