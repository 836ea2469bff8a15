"""This module turns the rows of cells under a header into records, for CSV and XLSX alike."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read.input_file import InputFile, Row, Rows
from scrapy_entityres.text.placeholders import is_placeholder

HEADER_WITHIN = 30
_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|summe|gesamt(?:summe)?|totale|razem|suma|итого|всего|合计|总计|合計")
_UNIT = re.compile(r"[\[(][^\])]{0,20}[\])]|[-$€£¥%]|EUR|USD|GBP")
# An address, or a number with at most a currency or a unit beside it.
_VALUE = re.compile(r"https?://.*|(?:[^\w]{1,3}|[A-Z]{1,3}\W{1,2}|Rp|Rs\.? ?)?\d[\d\s.,:/-]{0,30}\D{0,5}", re.DOTALL)


class Header(NamedTuple):
    """This says at which row a table starts, counted from 0, and whether that row is already a record."""

    start: int
    is_missing: bool = False


def table_rows(header: Sequence[Any], body: Iterable[tuple[int, Sequence[Any]]], reading: InputFile) -> Rows:
    reading.is_table = True
    names, is_first = _column_names(header), True
    unnamed = _unnamed(header)
    known = set(names) - unnamed
    for number, cells in body:
        values = [cell if not isinstance(cell, str) or cell.strip() else None for cell in cells]
        filled = [value for value in values if value is not None]
        if not filled or cells == header:
            continue
        if _is_new_header(filled, known, reading):
            header = [*cells, *[None] * (len(header) - len(cells))]
            names = _column_names(header)
            unnamed = _unnamed(header)
            known = set(names) - unnamed
            continue
        row: Row = dict(zip(names, values, strict=False))
        if any(value is not None for value in values[len(names) :]):
            reason = f"{len(cells)} cells under {len(names)} columns. Quote a value that holds the separator"
            reading.bad(number, reason, list(cells))
        elif (is_total := _is_total(filled)) or (is_first and all(_UNIT.fullmatch(text_of(each)) for each in filled)):
            reading.set_aside(reading.place(number), f"it looks like a row of {'totals' if is_total else 'units'}", row)
        else:
            yield number, {k: v for k, v in row.items() if v is not None or k not in unnamed} if unnamed else row
        is_first = False


def _is_new_header(filled: list[Any], known: set[str], reading: InputFile) -> bool:
    """A scraper that appends to its file writes its header again, and may have changed its columns by then."""
    if known.isdisjoint(cell for cell in filled[:3] if type(cell) is str):
        return False
    texts = list(map(text_of, filled))
    shared = len(known.intersection(texts))
    is_alike = shared > 1 and 2 * shared > min(len(texts), len(known)) and not any(map(is_value, texts))
    return is_alike and (reading.is_header(texts) or bool(reading.unknown_names))


def _unnamed(header: Sequence[Any]) -> set[str]:
    return {name for name, cell in zip(_column_names(header), header, strict=True) if not text_of(cell)}


def is_value(text: str) -> bool:
    return bool(_VALUE.fullmatch(text))


def header_by_shape(head: Sequence[Sequence[Any]], place: Callable[[int], str], reading: InputFile) -> Header:
    """Find where a table starts whose names are unknown: at the first row that is about as wide as the widest."""
    widths = [sum(1 for cell in row if text_of(cell)) for row in head]
    start = next((number for number, width in enumerate(widths) if 2 * width > max(widths)), 0)
    if _is_upper_header(head[start:]):
        start += 1
    first = head[start] if head else []
    reading.go_by_shape(place(start + 1), "column", map(text_of, first))
    values = [text_of(cell) for row in head for cell in row if text_of(cell)]
    if 2 * widths.count(1) > sum(map(bool, widths)) and any(map(_VALUE.fullmatch, values)):
        cause = "it has one value to a line, and no columns"
        advice = "Write a row for each product, under a header such as title,price"
        raise InputError(f"{place(start + 1)}: {cause}. {advice}.")
    if not _is_data(first, head[start + 1 :]):
        return Header(start)
    cause = "there is no header row, so the columns are called column_1, column_2 and so on"
    reading.unknown_names = f"{place(start + 1)}: {cause}."
    return Header(start, is_missing=True)


def _is_upper_header(rows: Sequence[Sequence[Any]]) -> bool:
    """Tell whether the first row only groups the columns: the second has more names, and the third has values."""
    if len(rows) < 3:
        return False
    upper, lower, first = ([text for cell in row if (text := text_of(cell))] for row in rows[:3])
    are_names = not any(is_value(text) or is_placeholder(text) for text in (*upper, *lower))
    return len(lower) > len(upper) and are_names and any(map(is_value, first))


def _is_data(first: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Tell whether a table's first row has a number or an address wherever the rows below it mostly do."""
    texts = list(map(text_of, first))
    if [text for text in texts if text] == list(map(str, range(sum(map(bool, texts))))):
        return False  # pandas numbers the columns that have no names.
    has_value = False
    for column, text in enumerate(texts):
        cells = [cell for row in below if column < len(row) and (cell := text_of(row[column]))]
        if _VALUE.fullmatch(text):
            has_value = True
        elif text and not is_placeholder(text) and 2 * sum(bool(_VALUE.fullmatch(cell)) for cell in cells) > len(cells):
            return False
    return has_value


def text_of(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _is_total(filled: list[Any]) -> bool:
    first = filled[0]
    if not (isinstance(first, str) and len(first) < 15 and _TOTAL.fullmatch(first.strip(" :").lower())):
        return False
    return not any(re.search(r"[^\W\d]{4}", text_of(value)) for value in filled[1:])


def _column_names(header: Sequence[Any]) -> list[str]:
    seen: Counter[str] = Counter()
    names: dict[str, None] = {}
    for place, cell in enumerate(header, 1):
        column = name = text_of(cell).lstrip("\ufeff") or f"column_{place}"
        while name in names:
            seen[column] += 1
            name = f"{column}_{seen[column] + 1}"
        names[name] = None
    return list(names)
