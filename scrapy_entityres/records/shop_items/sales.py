"""This module tells whether an offer's sale price holds at a given time."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from scrapy_entityres.text.times import TimeReader, shifted

_INTERVAL = re.compile(r"(\d{4}-[^/]*)?\s*/\s*(\d{4}-.*)?")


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
    return (
        value.isoformat() if isinstance(value, date | datetime) else "" if value is None else str(value)[:100].strip()
    )


@lru_cache(maxsize=4096)
def _bound(text: str, order: str, is_end: bool) -> str | None:
    """Give "" for no bound. A sale lasts through its last day, which a spreadsheet gives as that day's midnight."""
    if not text:
        return ""
    time = TimeReader("dmy" if re.match(r"\d\d?\.", text) else order).read(text)
    is_day = not re.search(r"[1-9]\d?:\d\d|:[1-9]|:0[1-9]|\d{9}", text)
    return shifted(time, 86_399 / 86_400) if time and is_end and is_day else time
