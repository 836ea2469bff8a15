"""Records from JSON Lines, JSON and CSV, plain or gzipped."""

from __future__ import annotations

import codecs
import csv
import gzip
import io
import json
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from scrapy_entityres.errors import InputError

Row = dict[str, Any]

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))


def source_name(path: str) -> str:
    """The source of the records in a file that name none."""
    return "stdin" if path == "-" else Path(path.removesuffix(".gz")).stem


def read_records(path: str, is_header: Callable[[list[str]], bool], told: Callable[[int], None]) -> Iterator[Row]:
    """`is_header` recognises a record's field names. `told` hears how many bytes have been read."""
    name = "standard input" if path == "-" else path
    try:
        with ExitStack() as stack:
            raw: BinaryIO = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            if path == "-" or not raw.seekable():  # The encoding is checked in a first pass.
                raw = io.BytesIO(raw.read())
            data: Any = stack.enter_context(gzip.open(raw)) if _peek(raw, 2) == b"\x1f\x8b" else raw
            lines = stack.enter_context(io.TextIOWrapper(data, _encoding(data, name), newline=""))
            for count, row in enumerate(_parse(lines, name, is_header)):
                if not count % 2000:
                    told(raw.tell())
                yield row
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: can't read it: {getattr(error, 'strerror', None) or error}.") from None
    except UnicodeError as error:
        raise InputError(f"{name}: its text is damaged: {error}. Save it as UTF-8.") from None


def _peek(data: BinaryIO, size: int) -> bytes:
    start = data.read(size)
    data.seek(0)
    return start


def _encoding(data: BinaryIO, name: str) -> str:
    start = _peek(data, 1024)
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"PAR1", b"SQLite format")):
        raise InputError(f"{name}: not a text file. Save it as CSV, JSON or JSON Lines.")
    if start.count(0) > len(start) / 4:
        return "utf-16-le" if start[0] else "utf-16-be"
    decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
    while chunk := data.read(1 << 20):
        try:
            decoder.decode(chunk)
        except UnicodeDecodeError as error:
            # A guess would turn "zł" or "руб" into other letters without a word.
            line += error.object.count(b"\n", 0, error.start)
            raise InputError(f'{name}, line {line}: the text is not UTF-8. Save the file as "CSV UTF-8".') from None
        line += chunk.count(b"\n")
    data.seek(0)
    return "utf-8-sig"


def _parse(lines: Iterator[str], name: str, is_header: Callable[[list[str]], bool]) -> Iterator[Row]:
    head = list(islice(lines, _HEADER_WITHIN))
    first = next((line.strip() for line in head if line.strip()), "")
    whole = chain(head, lines)
    suffix = Path(name.removesuffix(".gz")).suffix.lower()
    if first.startswith("<"):
        raise InputError(f"{name}: this is XML or HTML. Give CSV, JSON or JSON Lines.")
    if suffix in (".csv", ".tsv") or (first[:1] not in "[{" and suffix not in (".json", ".jsonl", ".jl", ".ndjson")):
        return _csv_rows(head, lines, name, is_header) if first else iter(())
    is_document = first.startswith("[") or (first.startswith("{") and not first.endswith("}") and suffix == ".json")
    return _checked(_document_rows("".join(whole), name) if is_document else _json_lines(whole, name), name, is_header)


def _checked(rows: Iterator[Row], name: str, is_header: Callable[[list[str]], bool]) -> Iterator[Row]:
    """Hold rows back until one has a title, so that a file with none adds nothing to a store."""
    held: list[Row] = []
    for row in rows:
        held.append(row)
        if is_header(list(row)):
            return chain(held, rows)
        if len(held) == 1 and (inner := _wrapped_list(row)):
            return _checked(chain(inner, rows), name, is_header)
    if held:
        raise _no_title(name, "field", held[0])
    return iter(())


def _wrapped_list(row: Row) -> list[Row] | None:
    """The records of `{"products": [...]}`."""
    lists = [value for value in row.values() if isinstance(value, list) and value]
    return lists[0] if len(lists) == 1 and all(isinstance(each, dict) for each in lists[0]) else None


def _no_title(place: str, what: str, names: Iterable[str]) -> InputError:
    shown = [name for name in names if name][:12] or ["name"]
    listed, example = (
        ", ".join(f'"{name[:40]}"' for name in shown),
        json.dumps({"title": shown[0][:40]}, ensure_ascii=False),
    )
    return InputError(f"{place}: no title {what} among {listed}. Name it: -s ENTITYRES_FIELDS='{example}'")


def _json_lines(lines: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        try:
            row = orjson.loads(line)
        except ValueError:
            if not line.strip():
                continue
            row = _loads(line.lstrip("\ufeff"), name, number)  # It also reads NaN and lone surrogates.
        yield _as_row(row, f"{name}, line {number}") if type(row) is not dict else row


def _document_rows(text: str, name: str) -> Iterator[Row]:
    document = _loads(text, name, 1)
    for number, row in enumerate(document if isinstance(document, list) else [document], 1):
        yield _as_row(row, f"{name}, record {number}")


def _loads(text: str, name: str, line: int) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {line + error.lineno - 1}: not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}, line {line}: the JSON is nested too deeply or holds too long a number.") from None


def _as_row(row: Any, place: str) -> Row:
    if not isinstance(row, dict):
        raise InputError(f'{place}: expected an object such as {{"title": "..."}}, not {json.dumps(row)[:40]}.')
    return row


def _csv_rows(head: list[str], rest: Iterator[str], name: str, is_header: Callable[[list[str]], bool]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 28))
    start, separator = _find_header(head, name, is_header)
    reader = csv.reader(chain(head[start:], rest), delimiter=separator, skipinitialspace=separator != "\t", strict=True)
    try:
        header = next(reader)
        names = _column_names(header)
        for cells in reader:
            if cells == header or not any(map(str.strip, cells)):
                continue
            if any(map(str.strip, cells[len(names) :])):
                raise csv.Error(
                    f"{len(cells)} cells under {len(names)} columns. Quote a value that holds a {separator!r}"
                )
            row = {column: cell if cell.strip() else None for column, cell in zip(names, cells, strict=False)}
            yield {column: cell for column, cell in row.items() if cell is not None or not column.startswith("column_")}
    except csv.Error as error:
        raise InputError(f"{name}, line {start + reader.line_num}: not valid CSV: {error}.") from None


def _find_header(head: list[str], name: str, is_header: Callable[[list[str]], bool]) -> tuple[int, str]:
    """The header's line, below any title rows, and the separator."""
    splits = [
        (
            number,
            separator,
            [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))],
        )
        for number, line in enumerate(head)
        if line.strip() and not line.lower().startswith("sep=")
        for separator in _SEPARATORS
    ]
    headers = [split for split in splits if is_header(split[2])]
    if not headers:
        number, _, cells = max(splits[: 3 * len(_SEPARATORS)], key=lambda split: len(split[2]), default=(0, "", []))
        raise _no_title(f"{name}, line {number + 1}", "column", cells)
    number, separator, _ = max(headers, key=lambda split: (sum(map(bool, split[2])) > 1, -split[0], len(split[2])))
    return number, separator


def _column_names(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for place, cell in enumerate(header, 1):
        column = cell.strip() or f"column_{place}"
        seen[column] += 1
        names.append(column if seen[column] == 1 else f"{column}_{seen[column]}")
    return names
