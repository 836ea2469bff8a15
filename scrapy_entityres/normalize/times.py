"""Times as ISO 8601 in UTC, which sort as text."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from typing import Any


def now() -> str:
    return _write(datetime.now(UTC))


def read_time(value: Any) -> str | None:
    """A datetime, a date, Unix time, ISO 8601 or an HTTP date. A time with no zone is taken as UTC."""
    try:
        if isinstance(value, datetime):
            return _write(value)
        text = value.isoformat() if isinstance(value, date) else str(value).strip()
        if re.fullmatch(r"\d{9,13}(\.\d+)?", text):
            seconds = float(text)
            return _write(datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC))
        if re.match(r"\d{4}", text):
            return _write(datetime.fromisoformat(text.replace("/", "-").removesuffix(" UTC")))
        return _write(parsedate_to_datetime(text))
    except (ValueError, OverflowError, OSError):
        return None


def hours_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds() / 3600


def _write(time: datetime) -> str:
    utc = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    return utc.isoformat(timespec="seconds") + "Z"
