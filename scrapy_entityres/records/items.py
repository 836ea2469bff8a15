"""This module turns items of any type into mappings, and back."""

import sys
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from operator import length_hint
from typing import Any

from scrapy_entityres.errors import BadItem
from scrapy_entityres.records.limits import (
    DEEPEST,
    FIELD_TOO_LONG,
    LONGEST_FIELD,
    LONGEST_RECORD,
    RECORD_TOO_LONG,
    TOO_DEEP,
)

SCALARS = frozenset({str, int, float, bool, type(None)})
_TEXT = frozenset({str})
_COLLECTIONS = (list, tuple, set, frozenset)


def fields_of(item: Any) -> dict[str, Any] | None:
    """An item's fields, or None if it is not an item."""
    if type(item) is dict:
        return item.copy()
    if type(item) in SCALARS:
        return None
    if isinstance(item, Mapping):
        return dict(item)
    if isinstance(item, type | list | Decimal) or not _adapter().is_item(item):
        return None
    adapter = _adapter()(item)
    # An instance may lack a declared field, and a pydantic model may hold undeclared ones.
    fields = {name: adapter[name] for name in adapter.field_names() if name in adapter}
    return fields | (getattr(item, "__pydantic_extra__", None) or {})


def snapshot(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields with their containers copied, since a spider may change an item and yield it again.

    An item past a limit is refused.
    """
    if not _TEXT.issuperset(map(type, fields)):
        fields = {str(name): value for name, value in fields.items()}
    if is_flat(fields):
        return fields
    copied: dict[str, Any] = _Copier().copy(fields, 1)
    return copied


def is_flat(fields: dict[str, Any]) -> bool:
    """Tell whether the fields hold no containers, and are well within the limits."""
    values = fields.values()
    return SCALARS.issuperset(map(type, values)) and sum(map(length_hint, values)) < LONGEST_FIELD


def with_text_keys(value: Any) -> Any:
    """JSON has no other keys."""
    if isinstance(value, dict):
        return {str(key): with_text_keys(each) for key, each in value.items()}
    return list(map(with_text_keys, value)) if isinstance(value, list | tuple) else value


def class_name(item: Any) -> str:
    return name_of_class(type(item))


def name_of_class(kind: type) -> str:
    return "" if kind is dict else f"{kind.__module__}:{kind.__qualname__}"


def loaded_class(name: str) -> type | None:
    """The item class of that name, if its module is loaded already. A name from a store imports nothing."""
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, part, None)
    return found if isinstance(found, type) and _adapter().is_item_class(found) else None


def build(item_class: Any, fields: Mapping[str, Any]) -> Any:
    """An instance with these fields. Its `__init__` is not run: converters and validators have seen the values."""
    if hasattr(item_class, "model_construct"):
        return item_class.model_construct(**fields)
    if hasattr(item_class, "__fields_set__"):  # pydantic 1
        return item_class.construct(**fields)
    item = item_class.__new__(item_class)
    if isinstance(item, dict):
        dict.update(item, fields)
    elif isinstance(item, Mapping):  # scrapy.Item
        object.__setattr__(item, "_values", dict(fields))
    else:
        if any("_unknown_fields_dict" in vars(base) for base in item_class.__mro__):  # zyte-common-items
            object.__setattr__(item, "_unknown_fields_dict", {})
        for name, value in fields.items():
            object.__setattr__(item, name, value)
    return item


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, _COLLECTIONS):
        return all(map(is_empty, value))
    return value is None or (isinstance(value, float) and value != value) or (isinstance(value, dict) and not value)


@cache
def _adapter() -> Any:
    from itemadapter import ItemAdapter  # It imports Scrapy and pydantic, which plain records shouldn't wait for.

    return ItemAdapter


class _Copier:
    """This copies the containers of one item, and refuses it once it passes a limit."""

    def __init__(self) -> None:
        self._size = 0

    def copy(self, value: Any, depth: int) -> Any:
        size = len(value) if isinstance(value, str | bytes | bytearray) else 10
        self._size += size
        if size > LONGEST_FIELD or self._size > LONGEST_RECORD:
            raise BadItem(FIELD_TOO_LONG if size > LONGEST_FIELD else RECORD_TOO_LONG)
        if type(value) in SCALARS:
            return value
        inner = value if isinstance(value, (dict, *_COLLECTIONS)) else fields_of(value)
        if inner is None:
            return value
        if depth > DEEPEST:
            raise BadItem(TOO_DEEP)
        if isinstance(inner, dict):
            fields = {key: self.copy(each, depth + 1) for key, each in inner.items()}
            return fields if type(value) is dict else value
        parts = [self.copy(each, depth + 1) for each in inner]
        return parts if type(value) is list else value.copy() if type(value) is set else value
