"""This module reads a field's value as text, whether it is plain, a list or a nested item."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from scrapy_entityres.records.items import fields_of, is_empty

Path = tuple[str, ...]

_INNER_VALUE = ("name", "value", "amount", "price", "@id")


@lru_cache(maxsize=4096)
def field_key(name: Any) -> str:
    """Give a field's name without its case and separators."""
    return re.sub(r"^g:|[\s_\-\ufeff]", "", str(name).lower())


def follow(value: Any, path: Path) -> Any:
    for step in path:
        if isinstance(value, list | tuple):
            if step.isdecimal():
                value = value[int(step)] if int(step) < len(value) else None
                continue
            value = value[0] if value else None
        value = next((each for name, each in (fields_of(value) or {}).items() if field_key(name) == step), None)
    return value


def unwrap(value: Any) -> Any:
    """Give the value inside `{"@type": "Brand", "name": "Norvik"}` and its like."""
    inner = fields_of(value)
    return value if inner is None else next((inner[name] for name in _INNER_VALUE if name in inner), None)


def texts(value: Any) -> list[str]:
    if isinstance(value, list | tuple | set | frozenset):
        parts = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [text for part in parts for text in texts(part)]
    value = unwrap(value)
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return [] if is_empty(value) else [str(value).strip()]


def first_text(value: Any) -> str | None:
    return (value.strip() or None) if type(value) is str else next(iter(texts(value)), None)


def joined_text(value: Any) -> str | None:
    return (value.strip() if type(value) is str else " ".join(dict.fromkeys(texts(value)))) or None


def all_text(value: Any, separator: str = " ") -> str | None:
    """Unlike `joined_text`, this takes every value of a nested item, such as the lines of an address."""
    inner = fields_of(value)
    if inner is None and not isinstance(value, list | tuple):
        return joined_text(value)
    parts = value if inner is None else [each for name, each in inner.items() if not str(name).startswith("@")]
    return separator.join(filter(None, (all_text(part, separator) for part in parts))) or None


def raw_price(value: Any) -> Any:
    if type(value) is str:
        return value if value.strip() else None
    if isinstance(value, list | tuple):
        return [price for price in map(raw_price, value) if price is not None] or None
    value = unwrap(value)
    if is_empty(value):
        return None
    return value if isinstance(value, str | int | float | Decimal) else first_text(value)


def _raw_time(value: Any) -> Any:
    value = value[0] if isinstance(value, list | tuple) and value else value
    return None if is_empty(value) else value


READERS: dict[str, Callable[[Any], Any]] = {
    "first": first_text,
    "joined": joined_text,
    "paragraphs": lambda value: (value.strip() if type(value) is str else " ".join(texts(value))) or None,
    "nested": all_text,
    "nested_list": lambda value: all_text(value, ";"),
    "every": texts,
    "price": raw_price,
    "time": _raw_time,
}
