"""This package reads the rows of a file of any format, plain or gzipped."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from json import detect_encoding
from pathlib import Path
from typing import Any, BinaryIO

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read.csv import csv_rows
from scrapy_entityres.files.read.encodings import find_encoding
from scrapy_entityres.files.read.input_file import SAMPLE, InputFile, Row, Rows, lines_of
from scrapy_entityres.files.read.json import WINDOW, json_document, json_lines, lists_in
from scrapy_entityres.files.read.json_tables import json_table
from scrapy_entityres.files.read.lists import go_by_likeliest, known_lists, several_lists
from scrapy_entityres.files.read.parquet import parquet_rows
from scrapy_entityres.files.read.xlsx import xlsx_rows
from scrapy_entityres.files.read.xml import record_elements, xml_rows

Reader = Callable[[Any, InputFile], Rows]

_TABLES, _JSON_LINES = (".csv", ".tsv"), (".jsonl", ".jl", ".ndjson")
_XML_STARTS = ("<?xml", "<items", "<yml_catalog", "<!doctype yml_catalog", "<shop", "<offers", "<rss", "<feed")
_NOT_READ = {b"\xd0\xcf\x11\xe0": "an old or locked Excel file. Save it as XLSX or CSV, without a password",
             b"SQLite format": "a SQLite database. Name a table in it with --table",
             b"%PDF": "a PDF file. Give CSV, XLSX, JSON, JSON Lines, XML or Parquet"}  # fmt: skip


def source_name(path: str) -> str:
    """The source of the records in a file that name none."""
    return "stdin" if path == "-" else Path(path.removesuffix(".gz")).absolute().stem


def read_rows(reading: InputFile) -> Rows:
    try:
        with ExitStack() as stack:
            raw: BinaryIO = sys.stdin.buffer if reading.path == "-" else stack.enter_context(open(reading.path, "rb"))  # noqa: PTH123
            if reading.path == "-" or not raw.seekable():  # The start is read more than once.
                copy: Any = stack.enter_context(tempfile.SpooledTemporaryFile(1 << 26))
                shutil.copyfileobj(raw, copy)
                raw = copy
                raw.seek(0)
            data: Any = stack.enter_context(gzip.open(raw)) if _peek(raw, 2) == b"\x1f\x8b" else raw
            for count, row in enumerate(_parse(data, reading, stack)):
                if not count % 2000:
                    reading.on_progress(raw.tell())
                yield row
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{reading.name}: can't read it: {getattr(error, 'strerror', None) or error}.") from None
    except UnicodeError as error:
        raise InputError(f"{reading.name}: its text is damaged: {error}. Save it as UTF-8.") from None


def read_text(path: str) -> str:
    """A small file in any usual encoding."""
    data = io.BytesIO(Path(path).read_bytes())
    return io.TextIOWrapper(data, find_encoding(data, InputFile(path, bool))).read()


def _peek(data: BinaryIO, size: int) -> bytes:
    start = data.read(size)
    data.seek(0)
    return start


def _parse(data: BinaryIO, reading: InputFile, stack: ExitStack) -> Rows:
    """Choose the reader. The content decides the format where the name doesn't."""
    start = _peek(data, WINDOW)
    if start.startswith(b"PK\3\4"):
        return xlsx_rows(data, reading)
    if start.startswith(b"PAR1"):
        return _checked(parquet_rows, data, reading)
    if what := next((what for mark, what in _NOT_READ.items() if start.startswith(mark)), None):
        raise InputError(f"{reading.name}: this is {what}.")
    unicode = detect_encoding(start)
    # A byte order mark beats --encoding, which is given once for all the files of a command.
    named = unicode if unicode in ("utf-8-sig", "utf-16", "utf-32") else _known(reading.encoding)
    head = io.StringIO(start.decode(named or unicode, "replace"), None)
    line = next((line for line in head if line.strip() and not line.startswith("```")), "")
    first, suffix = line.strip(), Path(reading.path.removesuffix(".gz")).suffix.lower()
    if suffix == ".xml" or first.lower().startswith(_XML_STARTS):
        return _checked(partial(xml_rows, records=record_elements(data, reading)), data, reading)
    is_named = suffix in (*_TABLES, *_JSON_LINES, ".json")
    is_plain = bool(reading.lines_as) and not is_named and not first.startswith(('{"', '[{"'))
    if not is_plain and first.lower().startswith(("<!doctype", "<html")):
        raise InputError(f"{reading.name}: this is a web page. Give CSV, XLSX, JSON, JSON Lines, XML or Parquet.")
    is_json = suffix not in _TABLES and not is_plain and (is_named or first.startswith(("[", "{")))
    encoding = named or (unicode if is_json else find_encoding(data, reading))
    text = stack.enter_context(io.TextIOWrapper(data, encoding, "surrogateescape", newline=""))
    if is_plain:
        lines = enumerate(lines_of(text), 1)
        return ((n, {"id": n, str(reading.lines_as): line.rstrip("\r\n")}) for n, line in lines if line.strip())
    if not is_json:
        return csv_rows(lines_of(text), reading) if first or len(start) == WINDOW else iter(())
    if suffix not in _JSON_LINES and (table := json_table(text, reading)):
        return table
    is_long = len(start) == WINDOW and not line.endswith("\n") and suffix not in _JSON_LINES
    is_document = first == "{" or first.startswith("[") or is_long
    is_document = is_document or (suffix == ".json" and not (first.startswith("{") and first.endswith("}")))
    return _checked(json_document if is_document else json_lines, text, reading)


def _known(encoding: str | None) -> str | None:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        advice = "Some usual ones are cp1250, cp1251 and cp932."
        raise InputError(f'--encoding: "{encoding}" is unknown. {advice}') from None
    return encoding


def _checked(read: Reader, file: Any, reading: InputFile) -> Rows:
    """Look ahead for a row that has a title. Without one, look for the records by the shape of the file."""
    if _lacks_records(read, file, reading):
        sample = list(islice(_look_ahead(read, file, reading), SAMPLE if reading.has_prices else 1))
        lists = lists_in(sample) if read in (json_document, json_lines) else {"": sample}
        if len(known_lists(lists, reading)) < 2 or (reading.sheet and reading.sheet in lists):
            go_by_likeliest(lists, reading)
        if _lacks_records(read, file, reading):
            raise several_lists(known_lists(lists, reading), reading)
    file.seek(0)
    return read(file, reading)


def _lacks_records(read: Reader, file: Any, reading: InputFile) -> bool:
    """Tell whether a file has rows, and none of them is a record."""
    rows = _look_ahead(read, file, reading)
    first = next(rows, None)
    return first is not None and not any(reading.is_header(list(row)) for row in chain([first], rows))


def _look_ahead(read: Reader, file: Any, reading: InputFile) -> Iterator[Row]:
    file.seek(0)
    return (row for _, row in read(file, reading.quiet()))
