"""Tables for people, as CSV that Excel opens cleanly or as XLSX. Scraped text stays text in both."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, BinaryIO

from scrapy_entityres.errors import InputError

_FORMULA = re.compile(r"'*[\s\ufeff]*[-=+@＝＋－＠]")
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WEB = re.compile(r"https?://[^\s\0-\x1f\x7f\ud800-\udfff\ufffe\uffff]{1,2000}", re.IGNORECASE)
# Excel's limits. It calls a workbook with more links damaged.
_MOST_LINKS = 65_000
_MOST_ROWS = 1_048_575
_LONGEST_CELL = 32_000


@dataclass(frozen=True, slots=True)
class Marked:
    """A cell's value, with what only some formats can show."""

    value: Any
    link: str | None = None
    mark: str = ""
    """"cheapest", or "aside" for a price that doesn't count."""
    is_doubtful: bool = False


def bare(cell: Any) -> Any:
    return cell.value if isinstance(cell, Marked) else cell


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

    text = io.TextIOWrapper(file, "utf-8", newline="")
    text.write("\ufeff")
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(map(cell, columns))
    writer.writerows([cell(bare(each)) for each in row] for row in rows)
    text.detach()


def write_xlsx(file: BinaryIO, title: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter

    if len(rows) > _MOST_ROWS or len(columns) > 16_384:
        raise InputError(f"{len(rows):,} rows of {len(columns):,} columns don't fit in a workbook. Write CSV instead.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{len(rows) + 1}"
    for place, name in enumerate(columns):
        longest = max(len(str(bare(row[place]) or "")) for row in (columns, *rows[:200]))
        sheet.column_dimensions[get_column_letter(place + 1)].width = min(max(longest, len(name) + 2) + 2, 60)
    bold, aside, linked = Font(bold=True), Font(color="888888", italic=True), Font(color="0563C1", underline="single")
    green, amber = PatternFill("solid", fgColor="C6EFCE"), PatternFill("solid", fgColor="FFEB9C")
    links = 0

    def cell(given: Any) -> Any:
        nonlocal links
        value = bare(given)
        if value is None:
            return None
        made: Any = WriteOnlyCell(sheet, printable(value)[:_LONGEST_CELL] if isinstance(value, str) else value)
        if isinstance(value, str):
            made.data_type, made.number_format = "s", "@"
        elif isinstance(value, Decimal):
            made.number_format = f"0.{'0' * -int(value.as_tuple().exponent)}".rstrip(".")
        if isinstance(given, Marked):
            if given.link and (links := links + 1) <= _MOST_LINKS:
                made.hyperlink, made.font = given.link, linked
            if given.mark:
                made.font = aside if given.mark == "aside" else bold
            if given.mark == "cheapest" or given.is_doubtful:
                made.fill = amber if given.is_doubtful else green
        return made

    sheet.append([cell(Marked(name, mark="header")) for name in columns])
    for row in rows:
        sheet.append(list(map(cell, row)))
    book.save(file)
