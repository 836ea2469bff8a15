"""A hint names the fields that look like a title, a price or a date, in a setting that can be pasted."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from scrapy_entityres.config import Config, Source
from scrapy_entityres.runs.intake.unknown_fields.candidates import Candidate

PLACEHOLDER = Candidate("FIELD", "")
"""This stands for a field that only the user can name."""
_DESCRIPTIONS = {
    "seen_at": "the time when they were seen",
    "sale_price": "a sale price",
    "unit_price": "a unit price",
    "sku": "the SKU",
}


def described(candidate: Candidate) -> str:
    return f'"{candidate.field}" ({candidate.example or "empty in the first rows"})'


def looks_like(role: str, candidate: Candidate, is_named: bool = False) -> str:
    """Say that a field looks like a role. `is_named` says that the sentence before has named that role."""
    what = "one" if is_named else _DESCRIPTIONS.get(role, f"the {role}")
    sentence = f'The field "{candidate.field}" looks like {what}.'
    if role == "price" and candidate.example.isdecimal():
        return f"{sentence} It holds values such as {candidate.example}, which must not be in cents."
    return sentence


def fields_setting(config: Config, found: Mapping[str, Candidate]) -> str:
    """Give `ENTITYRES_FIELDS` with the found fields added."""
    return _setting("ENTITYRES_FIELDS", {**config.fields, **_names(found)})


def sources_setting(config: Config, found: Mapping[str, Mapping[str, Candidate]], given: Mapping[str, Any]) -> str:
    """Give `ENTITYRES_SOURCES` with the found fields added to the `given` fields of each source.

    The setting replaces the one in use. So without a store, which would remember them, it repeats the other options.
    """
    sources = {} if config.store else {name: _options(source) for name, source in config.sources.items()}
    for name, candidates in found.items():
        sources.setdefault(name, {})["fields"] = {**given[name], **_names(candidates)}
    return _setting("ENTITYRES_SOURCES", sources)


def _options(source: Source) -> dict[str, Any]:
    return {name: value for name, value in asdict(source).items() if value != getattr(Source, name)}


def _names(found: Mapping[str, Candidate]) -> dict[str, str]:
    return {role: candidate.field for role, candidate in found.items()}


def _setting(name: str, value: Mapping[str, Any]) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return f"-s {name}={shlex.quote(text if text.isprintable() else json.dumps(value))}"
