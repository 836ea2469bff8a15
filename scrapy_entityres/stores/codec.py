"""This module stores field values as JSON that keeps their types. Reading it runs no code and imports nothing."""

import base64
import json
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import orjson

from scrapy_entityres.records.items import build, class_name, fields_of, loaded_class, with_text_keys

_TAG = "$entityres"
_OPTIONS = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_NON_STR_KEYS
_REVIVERS: dict[str, Callable[[Any], Any]] = {
    "decimal": Decimal,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "bytes": base64.b64decode,
    "set": set,
}


def encode(value: Any) -> str:
    try:
        return orjson.dumps(value, _tagged, _OPTIONS).decode()
    except TypeError:
        # orjson refuses lone surrogates, odd keys and integers past 64 bits. The space tells `decode` who wrote this.
        plain = with_text_keys(value)
        return " " + json.dumps(plain, default=lambda each: with_text_keys(_tagged(each)), separators=(",", ":"))


def decode(text: str) -> Any:
    if _TAG in text:
        return json.loads(text, object_hook=_revived)
    return json.loads(text) if text[0] == " " else orjson.loads(text)


def _tagged(value: Any) -> Any:
    if isinstance(value, Decimal):
        return {_TAG: "decimal", "value": str(value)}
    for name, kind in (("datetime", datetime), ("date", date), ("time", time)):
        if isinstance(value, kind):
            return {_TAG: name, "value": value.isoformat()}
    if isinstance(value, bytes | bytearray):
        return {_TAG: "bytes", "value": base64.b64encode(value).decode()}
    if isinstance(value, set | frozenset):
        is_flat = all(isinstance(each, str | int | float) for each in value)
        return {_TAG: "set", "value": sorted(value, key=repr)} if is_flat else sorted(value, key=repr)
    if isinstance(value, tuple):
        return list(value)
    if (fields := fields_of(value)) is not None:
        return {_TAG: "item", "class": class_name(value), "value": fields}
    if isinstance(value, float):
        return float(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _revived(saved: dict[str, Any]) -> Any:
    kind = saved.get(_TAG)
    try:
        if kind == "item" and isinstance(saved["value"], Mapping):
            item_class = loaded_class(saved["class"])
            return build(item_class, saved["value"]) if item_class else saved["value"]
        return _REVIVERS[kind](saved["value"]) if kind else saved
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
        # The class has changed since, or the scraped data itself has our tag.
        return saved.get("value") if kind == "item" else saved
