"""This module reads times in any usual spelling, and writes them as ISO 8601 in UTC, which sorts as text."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

from scrapy_entityres.runtime.memo import Memo

_NUMERIC = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(?:\d{4}|\d\d)(?!\d)")
_HAS_YEAR = re.compile(r"\d{4}|\d[ -][A-Za-z]{3}[ -]\d\d")
_OFFSET = re.compile(r" ?\(?(?:GMT|UTC?) ?([+-]) ?(\d\d?):?(\d\d)?(?!\d)\)?(?: \(.*\)?)?", re.IGNORECASE)
_SPREADSHEET_START = datetime(1899, 12, 30)
_ZONES = {"UT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "BST": 1, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7,
          "MDT": -6, "PST": -8, "PDT": -7, "JST": 9, "MSK": 3, "UTC": 0, "GMT": 0, "Z": 0}  # fmt: skip


class AmbiguousDate(Exception):
    """A date's day and month could be either way round."""


class TimeReader:
    """This reads the times of one file or crawl. A date such as 25/03/2026 shows how to read 01/02/2026."""

    def __init__(self, order: str | None = None) -> None:
        self.order = order
        self._known = Memo(self._read_text, 10_000)

    def read(self, value: Any) -> str | None:
        """None if it is no time. One without a zone is taken as UTC."""
        try:
            if isinstance(value, datetime):
                return _write(value)
            return self._known[value.isoformat() if isinstance(value, date) else str(value)[:100].strip()]
        except (ValueError, ArithmeticError, OSError):
            return None

    def _read_text(self, text: str) -> str | None:
        if re.fullmatch(r"\d{9,13}(\.\d+)?", text):
            seconds = float(text)
            return _write(datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC))
        if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
            return _write(_SPREADSHEET_START + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400)))
        try:
            return _write(datetime.fromisoformat(text))
        except ValueError:
            text = re.sub("日", " ", re.sub("[年月]", "-", text))
        # dateutil reads "GMT+2" as POSIX does, as two hours behind. People and JavaScript mean two hours ahead.
        text = _OFFSET.sub(lambda match: f" {match[1]}{match[2].zfill(2)}:{match[3] or '00'}", text)
        numeric = _NUMERIC.match(text)
        if not numeric and not _HAS_YEAR.search(text):
            return None
        from dateutil import parser

        is_day_first = numeric is not None and self._is_day_first(int(numeric[1]), numeric[2], int(numeric[3]))
        # A part that the text lacks would be taken from the default, and then the two would differ.
        one, other = (
            parser.parse(text, default=datetime(2000, month, month), dayfirst=is_day_first, tzinfos=_zone)
            for month in (1, 3)
        )
        return _write(one) if one == other else None

    def _is_day_first(self, first: int, mark: str, second: int) -> bool:
        if first == second:
            return True
        if max(first, second) > 12:
            shown = "dmy" if first > 12 else "mdy"
            if (self.order or shown) != shown:
                raise ValueError("the order differs from that of the other dates")
            self.order = shown
        elif self.order is None and mark != ".":
            raise AmbiguousDate
        return self.order != "mdy"


def now() -> str:
    return _write(datetime.now(UTC))


def latest_possible() -> str:
    """Give the time past which no item can have been seen. A day allows for any zone and for a clock that is off."""
    return shifted(now(), 1)


def read_time(value: Any) -> str | None:
    try:
        return TimeReader().read(value)
    except AmbiguousDate:
        return None


def hours_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds() / 3600


def shifted(time: str, days: float) -> str:
    try:
        return _write(datetime.fromisoformat(time) + timedelta(days))
    except OverflowError:
        return time


def _zone(name: str | None, offset: int | None) -> int:
    if offset is None and name and name not in _ZONES:
        raise ValueError(f"unknown time zone {name}")
    return offset if offset is not None else _ZONES.get(name or "UTC", 0) * 3600


def _write(time: datetime) -> str:
    utc = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    return utc.isoformat(timespec="seconds") + "Z"
