"""This module makes a report's cells safe for a spreadsheet, and writes them as CSV that Excel opens cleanly."""

import codecs
import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, BinaryIO

_FORMULA = re.compile(r"'*[\s\ufeff]*[-=+@＝＋－＠]")
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# The first choice is a part of the second, and is quicker for the usual address in ASCII.
_WEB = re.compile(r"(?ai:https?)://(?:[!-~]{1,2000}+|[^\s\0-\x1f\x7f\ud800-\udfff\ufffe\uffff]{1,2000})")


@dataclass(frozen=True, slots=True)
class StyledCell:
    """This holds a cell's value with the link and highlighting that only some formats can show."""

    value: Any
    link: str | None = None
    mark: str = ""
    """"cheapest", or "aside" for a price that doesn't count."""
    is_doubtful: bool = False
    age_days: int | None = None
    """The age of a price that the latest crawls didn't see."""


def bare(cell: Any) -> Any:
    return cell.value if isinstance(cell, StyledCell) else cell


def web_link(url: Any) -> str | None:
    return url if isinstance(url, str) and _WEB.fullmatch(url) else None


def printable(text: str) -> str:
    return text if text.isprintable() else _UNPRINTABLE.sub(" ", text)


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_csv(
    file: BinaryIO, columns: Sequence[str], rows: Iterable[Sequence[Any]], separator: str, decimal_mark: str
) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, Decimal | float):
            return (f"{value:f}" if isinstance(value, Decimal) else str(value)).replace(".", decimal_mark)
        if isinstance(value, str):
            # Excel may be set to another separator than ours, and would start a cell there.
            text = re.sub(r"([;,])(?=[=@]|[-+][A-Za-z(])", r"\1 '", printable(value))
            return f"'{text}" if _FORMULA.match(text) else text
        return value

    file.write(codecs.BOM_UTF8)
    writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=separator)
    writer.writerow(map(cell, columns))
    writer.writerows([cell(bare(each)) for each in row] for row in rows)
