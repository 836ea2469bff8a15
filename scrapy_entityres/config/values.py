"""This module says what each setting may hold, and reads that from text or from Python values."""

import json
import os
import pkgutil
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from scrapy_entityres.config.roles import ROLES
from scrapy_entityres.errors import SettingError

NOT_GIVEN = "<function>"
"""What a store keeps in place of a function."""
PROFILES = ("product", "organization", "record", "text", "document", "log", "image")
RULES = ("longest", "newest", "newest_crawl", "most_complete", "most_trusted", "reference", "most_frequent",
         "first_non_empty", "union")  # fmt: skip
VARIANTS = ("colour", "size", "capacity", "volume", "weight", "length", "pack", "count", "condition", "binding",
            "edition", "platform", "audience", "tier", "generation", "bundle", "variant", "address")  # fmt: skip
BLOCKERS = ("rare_keys", "prefix", "sorted_prefix", "numeric_id", "minhash", "pg_trgm")
COMPARATORS = ("levenshtein", "damerau_levenshtein", "jaro_winkler", "ratio", "partial_ratio", "token_sort_ratio",
               "token_set_ratio", "jaccard_2", "jaccard_3", "tfidf", "soundex", "exact", "numeric")  # fmt: skip
_SPELLINGS = {"color": "colour", "pack_count": "pack", "name": "title", "organisation": "organization"}

Rule = str | Callable[[list[Any]], Any]
Comparison = str | Callable[[str, str], float]


@dataclass(frozen=True)
class Field:
    """This is an entry of `ENTITYRES_COMPARE`: how one field is compared, and how much it counts."""

    comparator: Comparison | None = None
    weight: float | None = None


@dataclass(frozen=True)
class Source:
    """This is an entry of `ENTITYRES_SOURCES`: the options of one source."""

    trust: float = 0.0
    currency: str | None = None
    decimal_mark: str | None = None
    unique: bool | None = None
    fields: Mapping[str, str | tuple[str, ...]] | None = None
    tax_included: bool | None = None
    tax_rate: float | None = None
    shipping: float | None = None
    ignore_params: tuple[str, ...] | None = None
    aliases: tuple[str, ...] | None = None

    def over(self, earlier: "Source") -> "Source":
        """Give these options, and those of `earlier` that they leave out. The first four are replaced together."""
        given = {name: value for name, value in vars(self).items() if value != getattr(Source, name)}
        first = {name: getattr(self, name) for name in ("trust", "currency", "decimal_mark", "unique")}
        return replace(earlier, **given | ({} if first.keys().isdisjoint(given) else first)) if given else self


def _not_given(one: str, other: str) -> float:
    raise SettingError("This store was matched with a comparator of your own. Name it again in its setting.")


def _one_of(value: Any, names: Collection[str], what: str) -> str:
    name = re.sub("[ -]", "_", str(value).strip().lower())
    name = _SPELLINGS.get(name, name)
    if name not in names:
        nearest = get_close_matches(name, names, n=1, cutoff=0)[0]
        raise ValueError(f'"{value}" is not {what}. Did you mean "{nearest}"? The choices are {", ".join(names)}.')
    return name


def _text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike | int):
        raise ValueError(f"expected text, not {value!r}.")
    return str(value)


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = float("nan")
    if isinstance(value, bool) or number - number != 0:
        raise ValueError(f"expected a number, not {value!r}.")
    return number


def _share(value: Any) -> float:
    if not 0 < (number := _number(value)) <= 1:
        raise ValueError(f"expected a number above 0 and up to 1, such as 0.9, not {value!r}.")
    return number


def _size(value: Any) -> float:
    if not 0 <= (number := _number(value)) <= 100_000:
        raise ValueError(f"expected a number from 0 to 100000, not {value!r}.")
    return number


def _switch(value: Any) -> bool:
    if (text := str(value).strip().lower()) not in ("1", "true", "yes", "0", "false", "no"):
        raise ValueError(f"expected true or false, not {value!r}.")
    return text in ("1", "true", "yes")


def _path(value: Any) -> str:
    return str(Path(_text(value)).expanduser().absolute())


def _currency(value: Any) -> str:
    if not re.fullmatch("[A-Za-z]{3}", str(value)):
        raise ValueError(f'currency must be an ISO 4217 code such as "EUR", not {value!r}.')
    return str(value).upper()


def _rates(value: Any) -> str | dict[str, str]:
    if not isinstance(value, Mapping) and not _text(value).lstrip().startswith("{"):
        return _path(value)
    rates = _mapping(value, '{"EUR": 1, "USD": 0.92}')
    if wrong := [code for code, rate in rates.items() if _number(rate) <= 0]:
        raise ValueError(f"the rate of {wrong[0]} must be above 0.")
    return {_currency(code): str(rate) for code, rate in rates.items()}


def _json(text: str, example: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise ValueError(f"{text!r} is not valid JSON. Write it like {example}.") from None


def _mapping(value: Any, example: str) -> dict[str, Any]:
    parsed = _json(value, example) if isinstance(value, str) else value
    if not isinstance(parsed, Mapping):
        raise ValueError(f"expected a mapping such as {example}, not {value!r}.")
    return {str(key): each for key, each in parsed.items()}


def _list(value: Any) -> list[Any]:
    if isinstance(value, str):
        is_json = value.lstrip().startswith("[")
        return _list(_json(value, '["a", "b"] or a,b')) if is_json else [part.strip() for part in value.split(",")]
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def _fields(value: Any) -> dict[str, str | tuple[str, ...]]:
    fields: dict[str, str | tuple[str, ...]] = {}
    for spelt, path in _mapping(value, '{"title": "name"}').items():
        role, is_list = _one_of(spelt, ROLES, "a role"), isinstance(path, list | tuple)
        if is_list and (not path or role not in ("title", "variant")):
            raise ValueError(f"{role} must name one field, not {path!r}. Only a title or a variant joins several.")
        fields[role] = tuple(map(_text, path)) if is_list else _text(path)
    return fields


def _source(value: Any) -> Source:
    given = _mapping(value, '{"trust": 2, "currency": "EUR"}')
    options = {
        _one_of(name, list(asdict(Source())), "an option of a source"): each
        for name, each in given.items()
        if each is not None
    }
    if (mark := options.get("decimal_mark")) not in (None, ".", ","):
        raise ValueError(f'decimal_mark must be "." or ",", not {mark!r}.')
    for name in ("unique", "tax_included"):
        if not isinstance(options.get(name, False), bool):
            raise ValueError(f"{name} must be true or false, not {options[name]!r}.")
    readers: dict[str, Callable[[Any], Any]] = {
        "trust": _number,
        "currency": _currency,
        "fields": _fields,
        "tax_rate": _tax_rate,
        "shipping": _charge,
        "ignore_params": lambda value: tuple(_text(name).lower() for name in _list(value)),
        "aliases": lambda value: tuple(map(_text, _list(value))),
    }
    return Source(**options | {name: read(options[name]) for name, read in readers.items() if name in options})


def _tax_rate(value: Any) -> float:
    rate = _number(value.removesuffix("%") if isinstance(value, str) else value)
    if not (rate == 0 or 1 <= rate <= 100):
        raise ValueError(f"tax_rate must be in percent, such as 20, not {value!r}.")
    return rate


def _charge(value: Any) -> float:
    if not 0 <= (charge := _number(value)) < 1e12:
        raise ValueError(f"shipping must be an amount such as 4.99, or 0 if it is free, not {value!r}.")
    return charge


def _blocker(value: Any) -> str:
    name, colon, argument = _text(value).partition(":")
    name = _one_of(name, BLOCKERS, "a blocker")
    if colon and name in ("minhash", "pg_trgm") and _share(argument) > 0.95:
        raise ValueError(f'"{value}": the similarity after the colon can be 0.95 at most.')
    if colon and name not in ("minhash", "pg_trgm") and not (argument.isdecimal() and int(argument) > 0):
        raise ValueError(f'"{value}": a whole number above 0 must follow the colon, as in "{name}:4".')
    return name + colon + argument


def _name_or_function(value: Any, names: Collection[str], what: str) -> Any:
    if isinstance(value, str) and re.search("[.:]", value):
        try:
            function = pkgutil.resolve_name(value)
        except (ImportError, AttributeError, ValueError) as error:
            raise ValueError(f'can\'t import "{value}": {error}') from None
        if not callable(function):
            raise ValueError(f'"{value}" is not a function.')
        value = function
    return value if callable(value) else _one_of(value, names, what)


def _comparator(value: Any) -> Any:
    return _not_given if value == NOT_GIVEN else _name_or_function(value, COMPARATORS, "a comparator")


def _compare(value: Any) -> dict[str, Field]:
    example, fields = '{"name": {"comparator": "jaro_winkler", "weight": 0.5}}', {}
    for name, each in _mapping(value, example).items():
        given = (
            each if isinstance(each, Mapping) else {"weight" if isinstance(each, int | float) else "comparator": each}
        )
        options = {_one_of(key, ("comparator", "weight"), "an option of a field"): given[key] for key in given}
        choice, weight = options.get("comparator"), options.get("weight")
        fields[name] = Field(None if choice is None else _comparator(choice), None if weight is None else _size(weight))
    if len({each.weight is None for each in fields.values()}) > 1:
        raise ValueError("give every field a weight, or none, and they are estimated.")
    return fields


PARSERS: dict[str, Callable[[Any], Any]] = {
    "profile": lambda value: _one_of(value, PROFILES, "a profile"),
    "store": lambda value: None if value in ("memory", ":memory:") else _text(value),
    "fields": _fields,
    "offer_fields": lambda value: tuple(dict.fromkeys(filter(None, map(_text, _list(value))))),
    "sources": lambda value: {
        name: _source(each) for name, each in _mapping(value, '{"shop-a": {"trust": 2}}').items()
    },
    "match_threshold": _share,
    "review_threshold": _share,
    "ignore_variants": lambda value: tuple(sorted({_one_of(each, VARIANTS, "a variant") for each in _list(value)})),
    "blocking": lambda value: tuple(map(_blocker, _list(value))),
    "survivorship": lambda value: {
        name: tuple(_name_or_function(rule, RULES, "a rule") for rule in _list(each))
        for name, each in _mapping(value, '{"title": ["longest"]}').items()
    },
    "vocabulary": lambda value: tuple(map(_path, _list(value))),
    "run": _text,
    "complete": _switch,
    "learn": _switch,
    "reference": _text,
    "stale_days": _size,
    "currency": _currency,
    "rates": _rates,
    "change_threshold": lambda value: _size(value.removesuffix("%") if isinstance(value, str) else value),
    "decisions": _path,
    "compare": _compare,
    "comparator": _comparator,
    "images": _path,
    "executor": _text,
    "settle_interval": _size,
    "item_classes": lambda value: tuple(each if isinstance(each, type) else _text(each) for each in _list(value)),
    "date_order": lambda value: _one_of(value, ("dmy", "mdy"), "an order of day, month and year"),
}
