"""This module makes a record from the cells of a row."""

import re
from typing import Any
from urllib.parse import urlsplit

Record = dict[str, Any]


def record_of(**fields: Any) -> Record:
    """Keep the fields that have a value. They are written in the order given."""
    return {name: value for name, value in fields.items() if value not in (None, "NULL") and str(value).strip()}


def single_spaced(value: object) -> str:
    return " ".join(str(value).split())


def host_of(url: str) -> str:
    return urlsplit(url).netloc.removeprefix("www.")


def part_code(text: str) -> str:
    """Reduce a part number to its letters and digits, so that two shops' spellings of it are equal."""
    return re.sub(r"[\W_]", "", text).upper()
