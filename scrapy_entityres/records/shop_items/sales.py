"""This module tells whether an offer's sale price holds at a given time."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from scrapy_entityres.text.times import TimeReader, shifted

_INTERVAL = re.compile(r"(\d{4}-[^/]*)?\s*/\s*(\d{4}-.*)?")
# Midnight counts as stated in ISO 8601's own form or with a zone. A bare "00:00:00" is how a spreadsheet writes a day.
_STATED_TIME = re.compile(r"[1-9]\d?:\d\d|:[1-9]|:0[1-9]|\d{9}|\dT\d|:00 ?(?:Z|UTC|GMT|[-+]\d)")


def is_sale_running(roles: dict[str, Any], time: str) -> bool | None:
    """Give None if the sale's dates can't be read, or could be read in two ways that disagree."""
    start, end = roles.get("sale_start"), roles.get("sale_end")
    if "sale_dates" in roles:
        if not (interval := _INTERVAL.fullmatch(roles["sale_dates"][:100])):
            return None
        start, end = interval.groups()
    if start is None and end is None:
        return True
    verdicts = set()
    for order in ("dmy", "mdy"):
        first, last = _bound(_text(start), order, False), _bound(_text(end), order, True)
        if first is not None and last is not None:
            verdicts.add(first <= time <= (last or time))
    return verdicts.pop() if len(verdicts) == 1 else None


def _text(value: Any) -> str:
    """A spreadsheet's cell holds a day as that day's midnight, which is written here as a spreadsheet shows it."""
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return "" if value is None else str(value)[:100].strip()


@lru_cache(maxsize=4096)
def _bound(text: str, order: str, is_end: bool) -> str | None:
    """Give "" for no bound. A sale lasts through its last day, unless it is said to end at a certain time."""
    if not text:
        return ""
    time = TimeReader("dmy" if re.match(r"\d\d?\.", text) else order).read(text)
    return shifted(time, 86_399 / 86_400) if time and is_end and not _STATED_TIME.search(text) else time
