"""The vocabulary holds the words that carry meaning in titles, from the built-in files and the user's own."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from scrapy_entityres.errors import SettingError

DATA = Path(__file__).parent / "data"

# A table maps one value to its spellings; a list holds words that all do the same job.
TABLES = ("colour", "tier", "condition", "accessory", "binding", "audience", "platform", "edition", "variant",
          "synonym", "number", "fraction", "ordinal", "unit", "availability")  # fmt: skip
LISTS = ("noise", "stop", "for", "with", "to", "bundle", "pack", "pack_of", "count", "generation", "volume", "size",
         "placeholder", "error_page", "company", "without", "kit", "worn", "generic", "shade",
         "lone_unit")  # fmt: skip
# The base units, with the kind of quantity that each measures.
BASE_UNITS = {"ml": "volume", "g": "weight", "mm": "length", "mb": "capacity", "w": "power", "v": "voltage",
              "mah": "battery", "mhz": "frequency", "mp": "resolution", "%": "strength", "iu": "dose",
              "rpm": "speed", "mb/s": "transfer rate", "months": "duration"}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """For each section, a map from a spelling to its value. A list's words have the value ""."""

    sections: Mapping[str, Mapping[str, str]]
    files: tuple[str, ...]
    """The user's own."""


def load(extra: tuple[str, ...]) -> Vocabulary:
    """The built-in words, then those of the given files, which win where they disagree."""
    return _load(extra, tuple(path.is_file() and path.stat().st_mtime_ns for path in map(Path, extra)))


@cache
def _load(extra: tuple[str, ...], _changed_at: tuple[int, ...]) -> Vocabulary:
    """A process may outlive an edit of a file, as a cluster's worker does."""
    sections: dict[str, dict[str, str]] = {name: {} for name in TABLES + LISTS}
    for path in [*sorted((DATA / "words").glob("*.toml")), *map(Path, extra)]:
        is_users = path.parent != DATA / "words"
        for section, spelling, value in _entries(path):
            if is_users:
                for words in sections.values():
                    words.pop(spelling, None)
            sections[section][spelling] = value
    return Vocabulary(sections, extra)


def own_noise(files: tuple[str, ...]) -> list[str]:
    return [spelling for path in files for section, spelling, _ in _entries(Path(path)) if section == "noise"]


def read_unit(value: str) -> tuple[float, str]:
    """The factor and the base unit of a value such as "1000 ml"."""
    factor, _, base = value.partition(" ")
    if base not in BASE_UNITS or float(factor) <= 0:
        raise ValueError(value)
    return float(factor), base


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingError(f"ENTITYRES_VOCABULARY: can't read {path}: {error}") from None
    for section, body in content.items():
        if section not in TABLES + LISTS:
            raise SettingError(f'{path}: unknown section "{section}". The sections are {", ".join(TABLES + LISTS)}.')
        table = body if section in TABLES else {"": body}
        if not isinstance(table, dict) or not all(map(_is_word_list, table.values())):
            shape = "a table of lists of words" if section in TABLES else "a list of words, above the first table"
            raise SettingError(f'{path}: "{section}" must be {shape}.')
        for value, spellings in table.items():
            _check_value(path, section, value)
            yield from ((section, spelling.lower(), value) for spelling in spellings)


def _is_word_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) and word.strip() for word in value)


def _check_value(path: Path, section: str, value: str) -> None:
    try:
        if section == "unit":
            read_unit(value)
        elif section in ("number", "ordinal"):
            int(value)
        elif section == "fraction":
            float(value)
    except ValueError:
        wanted = f'a factor and one of {", ".join(BASE_UNITS)}, as in "1000 ml"' if section == "unit" else "a number"
        raise SettingError(f'{path}: "{value}" in [{section}] must be {wanted}.') from None
