"""A JSON document may hold a table instead of a list of objects, as pandas writes one. This module reads its rows."""

import json
import re
from typing import Any, TextIO

from scrapy_entityres.files.read.header import HEADER_WITHIN, header_by_shape, is_value, table_rows, text_of
from scrapy_entityres.files.read.input_file import UNDECODED, InputFile, Rows
from scrapy_entityres.records.limits import LONGEST_RECORD

Cells = list[list[Any]]

_NAME = r'\s*"(?:[^"\\]|\\.){0,500}"\s*:\s*'
_ROWS = r'\[\s*\[\s*["\d]'
_COLUMNS = rf'\{{{_NAME}\{{\s*"\d+"\s*:\s*[^{{\s]'
_SPLIT = r'\{\s*"columns"\s*:\s*\[\s*"'
_PRICE_LIST = rf'\{{(?:{_NAME}(?:"[^"]{{0,4}}\d[^"]{{0,20}}"|[\d.]+)\s*[,}}]){{3}}'
# A table is decoded whole, so only a document that starts like one is tried.
_START = re.compile(rf"\s*(?:{_ROWS}|{_COLUMNS}|{_SPLIT}|{_PRICE_LIST})")
_START_LENGTH = 2000


def json_table(text: TextIO, reading: InputFile) -> Rows | None:
    """Give the rows of a document that is a table, or None if it is anything else."""
    cells = _cells(_decoded(text), reading)
    if not cells:
        return None
    reading.unit = "row"
    head = [list(map(text_of, row)) for row in cells[:HEADER_WITHIN]]
    start, is_missing = (0, False) if reading.is_header(head[0]) else header_by_shape(head, reading.place, reading)
    header = [None] * max(map(len, cells)) if is_missing else cells[start]
    first = start if is_missing else start + 1
    return table_rows(header, enumerate(cells[first:], first + 1), reading)


def _decoded(text: TextIO) -> Any:
    start = text.read(_START_LENGTH)
    whole = start + text.read(LONGEST_RECORD - len(start)) if _START.match(start) else ""
    text.seek(0)
    try:
        return None if UNDECODED(whole) else json.loads(whole, strict=False)
    except (ValueError, RecursionError):
        return None


def _cells(document: Any, reading: InputFile) -> Cells | None:
    if _are_rows(document):
        return list(document)
    if not isinstance(document, dict):
        return None
    if isinstance(document.get("columns"), list) and _are_rows(document.get("data")):
        return [document["columns"], *document["data"]]
    columns = list(document.values())
    if all(_is_column(each) and each.keys() == columns[0].keys() for each in columns):
        return [list(document), *([each[number] for each in columns] for number in columns[0])]
    is_price_list = reading.has_prices and all(is_value(text_of(each)) for each in columns)
    return (
        [list(pair) for pair in document.items()] if is_price_list and not reading.is_header(list(document)) else None
    )


def _are_rows(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, list) and dict not in map(type, row) for row in value)


def _is_column(value: Any) -> bool:
    """A column has each of its values under the number of its row."""
    return isinstance(value, dict) and all(map(str.isdecimal, value))
