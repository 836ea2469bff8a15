"""This module parses the formats that the repositories keep their tables in. Each gives rows as dicts."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterator
from typing import Any

import openpyxl

Row = dict[str, Any]


def csv_rows(data: bytes, delimiter: str = ",", *, has_quotes: bool = True) -> list[Row]:
    """Read a table with a header. A short row is filled with empty cells, and one with too many is skipped."""
    # Some files have an empty line before their byte order mark.
    text = io.StringIO(data.decode().lstrip("\r\n\ufeff"), newline="")
    quoting = csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE
    rows = csv.DictReader(text, delimiter=delimiter, quoting=quoting, restval="")
    return [row for row in rows if rows.restkey not in row]


def id_pairs(data: bytes, delimiter: str) -> list[tuple[str, str]]:
    """Read a table of two columns."""
    return [(a, b) for a, b in map(dict.values, csv_rows(data, delimiter))]


def gzipped_json_lines(data: bytes) -> list[Row]:
    return [json.loads(line) for line in gzip.decompress(data).splitlines()]


def appended_json_arrays(data: bytes) -> Iterator[Row]:
    """Read the items of several JSON arrays that follow each other in one file."""
    text = data.decode().strip()
    while text:
        rows, end = json.JSONDecoder().raw_decode(text)
        yield from rows
        text = text[end:].lstrip(", \n")


def worksheet_rows(data: bytes, sheet: str) -> list[Row]:
    """Read one sheet of a workbook, with every cell as text."""
    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    header, *rows = (["" if cell is None else str(cell) for cell in row] for row in workbook[sheet].values)
    return [dict(zip(header, row, strict=False)) for row in rows]


def mysql_rows(data: bytes) -> Iterator[Row]:
    """Read the rows of a MySQL dump of one table. It is read as text, and never executed."""
    text = data.decode()
    columns = re.findall(r"^  `(\w+)` ", text, flags=re.MULTILINE)
    for statement in re.findall(r"^INSERT INTO `\w+` VALUES (.*)", text, flags=re.MULTILINE):
        literals = re.findall(r"'((?:[^'\\]|\\.)*)'|(NULL|-?[\d.]+)", statement)
        values = [bare or re.sub(r"\\(.)", r"\1", quoted) for quoted, bare in literals]
        for start in range(0, len(values), len(columns)):
            yield dict(zip(columns, values[start : start + len(columns)], strict=True))
