"""This module reads records from JSON and JSON Lines, one at a time.

The standard library's decoder reads each record out of a window that moves over the file. ijson can't take its place:
it refuses NaN, and can't go on after a damaged record.
"""

import io
import json
import re
import shlex
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TextIO

import orjson

from scrapy_entityres.files.read.input_file import NOT_TEXT, SAMPLE, UNDECODED, InputFile, Row, Rows, lines_of
from scrapy_entityres.files.read.lists import (
    Lists,
    chosen_lists,
    have_same_fields,
    known_lists,
    note_several,
    priced_beside,
    priced_lists,
)
from scrapy_entityres.records.limits import LONGEST_RECORD, RECORD_TOO_LONG, TOO_DEEP

WINDOW = 1 << 18
_DEEPEST_WRAPPER = 4
_LONGEST_WAIT = LONGEST_RECORD // 8
_DECODER = json.JSONDecoder(strict=False)
_STRING = r'"(?:[^"\\\n]++|\\.?)*+"?'
_TOKEN = re.compile(_STRING + r'|[\[\]{}]|[^"\[\]{}]++')
_STRING_OR_LAST_COMMA = re.compile(_STRING + r"|,\s*+[\]}]")
# orjson would turn an integer of over 64 bits into a float, and two ids into one.
_LONG_NUMBER = re.compile(r"[0-9]{19}").search
_NO_FLOATS = frozenset({str, int, bool, type(None)})
_FILLER = "\ufeff \t\r\n\x1a,"


def json_lines(text: TextIO, reading: InputFile) -> Rows:
    rows = _line_rows(text, reading)
    head: list[tuple[int, Row]] = []
    for number, row in islice(rows, SAMPLE):
        head.append((number, row))
        if _wrapped_list(row, reading.quiet()):
            reading.unit = "record"
            wrappers = (each for _, each in chain(head, rows) if not _is_empty_wrapper(each, reading))
            return enumerate((inner for each in wrappers for inner in _wrapped_list(each, reading) or [each]), 1)
        _note_priced(row, {}, reading)
        if not _may_be_empty_wrapper(row, reading):
            break
    return chain(head, rows)


def _line_rows(text: TextIO, reading: InputFile) -> Rows:
    for number, line in enumerate(lines_of(text), 1):
        try:
            row = orjson.loads(line) if len(line) <= LONGEST_RECORD else None
            if type(row) is dict and not _NO_FLOATS.issuperset(map(type, row.values())) and _LONG_NUMBER(line):
                row = None
        except ValueError:
            row = None
        if type(row) is not dict and (line := line.strip(_FILLER)) and not line.startswith("```"):
            row = _decode(line)
        if type(row) is dict:
            yield number, row
        elif row:
            reading.bad(number, row, line)


def json_document(text: TextIO, reading: InputFile) -> Rows:
    reading.unit = "record"
    for number, (raw, row) in enumerate(_records(text, reading), 1):
        if isinstance(row, str):
            reading.bad(number, row, raw)
        else:
            yield number, row


def _records(text: TextIO, reading: InputFile) -> Iterator[tuple[str, Row | str]]:
    """Give the text of each record with its fields, or with the reason that it has none.

    The brackets of the lists around the records are passed over, so a feed may be cut off or appended to.
    """
    tokens, may_wrap, in_wrapper = _tokens(text), True, False
    read: Lists = {}
    tries = SAMPLE
    for raw, row in tokens:
        is_open = False
        if raw == "]" and in_wrapper:  # The wrapper's other fields follow. They are dropped unless they hold records.
            in_wrapper = False
            yield from _further_lists(_rest_of_object('{"": 0', tokens, None)[0], read, reading)
            continue
        if raw == "{":
            raw, is_open = _rest_of_object(raw, tokens, reading if may_wrap and not in_wrapper else None)
        elif (raw := raw.strip(_FILLER)) in ("", "[", "]", "```", "```json"):
            continue
        found = row if row and len(raw) <= LONGEST_RECORD and (raw.isascii() or not UNDECODED(raw)) else _decode(raw)
        if may_wrap and not in_wrapper and isinstance(found, dict):
            if _is_empty_wrapper(found, reading):
                continue
            read = _wrapped_lists(found, reading)
            inner = list(chain.from_iterable(read.values()))
            tries = SAMPLE if inner else tries - 1
            may_wrap = bool(inner) or (tries > 0 and _may_be_empty_wrapper(found, reading))
            in_wrapper = is_open and raw.endswith("]}")
            if not in_wrapper:
                note_several(read, reading)
                _note_priced(found, read, reading)
            yield from (("", each) for each in inner or [found])
            if is_open and not in_wrapper:
                yield from _rest_of_keyed(tokens)
        else:
            yield raw, found


def _further_lists(raw: str, read: Lists, reading: InputFile) -> Iterator[tuple[str, Row | str]]:
    """Give the records in the rest of a long wrapper, if they are like those of the lists already read."""
    rest = _decode(raw)
    if not isinstance(rest, str) and not reading.is_header(list(rest)):
        lists = chosen_lists(read | _record_lists(rest, reading), reading)
        if read.keys() <= lists.keys():
            note_several(lists, reading)
            yield from (("", row) for name, rows in lists.items() if name not in read for row in rows)
            return
    yield raw, "it follows the list of records in the same object. Save it as a file of its own"


def _rest_of_keyed(tokens: Iterator[tuple[str, Row | None]]) -> Iterator[tuple[str, Row | str]]:
    """Give the further records of an object that holds each under its id."""
    key = ""
    for raw, _ in tokens:
        if raw.startswith('"'):
            key = raw
        elif raw.startswith("{"):
            entry = f"{{{key}: {_rest_of_object(raw, tokens, None)[0] if raw == '{' else raw}}}"
            found = _decode(entry)
            yield entry, found if isinstance(found, str) else _with_ids(found)[0]


def _tokens(text: TextIO) -> Iterator[tuple[str, Row | None]]:
    """Give each valid object that lies within the window, decoded, and all else as strings, brackets and the rest."""
    rest = ""
    while more := text.read(max(WINDOW, len(rest))):
        window, start = rest + more, 0
        while (token := _TOKEN.match(window, start)) and (end := token.end()) < len(window):
            try:
                row, end = _DECODER.raw_decode(window, start) if window[start] == "{" else (None, end)
            except (ValueError, RecursionError):
                row = None
            yield window[start:end], row
            start = end
        # A string over the limit loses its middle, but keeps the backslashes and the quote that tell if it has ended.
        body = window[start:].rstrip('"').rstrip("\\")
        rest = body[:LONGEST_RECORD].rstrip("\\").ljust(min(len(body), LONGEST_RECORD)) + window[start + len(body) :]
    yield rest, None


def _rest_of_object(start: str, tokens: Iterator[tuple[str, Any]], reading: InputFile | None) -> tuple[str, bool]:
    """Give the text of an object that is damaged or passes the window, and whether it was left open.

    With `reading`, a long wrapper is left open after one of its records, and its text is closed there.
    """
    kept, depth, next_try = io.StringIO(), 1, WINDOW
    size = kept.write(start)
    for token, _ in tokens:
        size += kept.write(token) if size <= LONGEST_RECORD else 0
        if not (depth := depth + (token in ("{", "[")) - (token in ("}", "]"))):
            break
        if reading and depth == 2 and token.endswith("}") and next_try < size < LONGEST_RECORD:
            row, next_try = _decode(closed := kept.getvalue() + "]}"), 2 * size
            if isinstance(row, dict) and _is_last_list(row, reading, may_wait=size < _LONGEST_WAIT):
                return closed, True
        if reading and depth == 1 and token.endswith("}") and WINDOW < size < LONGEST_RECORD:
            if isinstance(row := _decode(closed := kept.getvalue() + "}"), dict) and _keyed_records(row, reading):
                return closed, True
            reading = None
    return kept.getvalue()[: LONGEST_RECORD + 1], False


def _is_last_list(wrapper: Row, reading: InputFile, may_wait: bool) -> bool:
    """Tell whether a wrapper's last field holds records that are to be read.

    With `may_wait`, a list without prices is not yet taken, since one with prices may follow it.
    """
    *_, (name, last) = wrapper.items()
    is_in_doubt = may_wait and reading.has_prices and name != reading.sheet and _are_objects(last)
    if is_in_doubt and not priced_lists({name: last}, reading):
        return False
    return any(rows is last for rows in _wrapped_lists(wrapper, reading).values())


def _decode(text: str) -> Row | str:
    """Give an object's fields, or the reason that it can't be read. NaN and a comma before a bracket are allowed."""
    if len(text) > LONGEST_RECORD or UNDECODED(text):
        return RECORD_TOO_LONG if len(text) > LONGEST_RECORD else NOT_TEXT
    try:
        try:
            row = _DECODER.decode(text)
        except json.JSONDecodeError:
            row = _DECODER.decode(_STRING_OR_LAST_COMMA.sub(lambda match: match[0].lstrip(","), text))
    except json.JSONDecodeError as error:
        return f"not valid JSON: {error.msg}"
    except (RecursionError, ValueError) as error:
        return TOO_DEEP if isinstance(error, RecursionError) else "it holds too long a number"
    kind = {list: "a list", str: "text", type(None): "null"}.get(type(row), "a number")
    return row if isinstance(row, dict) else f'expected an object such as {{"title": "..."}}, not {kind}'


def lists_in(rows: list[Row]) -> Lists:
    """Give the rows and the lists of objects inside them, whatever their fields are called. Each has its first ones."""
    lists: Lists = {"": rows}
    level = rows
    for _ in range(_DEEPEST_WRAPPER + 1):
        found: Lists = {}
        deeper: list[Row] = []
        for row in level:
            if len(row) > 1 and _are_objects(values := list(row.values())) and have_same_fields(values[:1], values):
                found.setdefault("each under its id", []).extend(values[:SAMPLE])
            for name, value in row.items():
                if _are_objects(value):
                    found.setdefault(name, []).extend(value[:SAMPLE])
                    deeper += value[:SAMPLE]
                elif isinstance(value, dict):
                    deeper.append(value)
        lists |= {name: each for name, each in found.items() if name not in lists}
        level = deeper[:SAMPLE]
    return lists


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _record_lists(row: Row, reading: InputFile) -> Lists:
    return known_lists({name: each for name, each in row.items() if _are_objects(each)}, reading)


def _wrapped_list(row: Row, reading: InputFile) -> list[Row]:
    """Give the records of a wrapper such as `{"count": 2, "products": [...]}`, or of a wrapper inside one."""
    lists = _wrapped_lists(row, reading)
    note_several(lists, reading)
    if lists:
        _note_priced(row, lists, reading)
    return list(chain.from_iterable(lists.values()))


def _is_empty_wrapper(row: Row, reading: InputFile) -> bool:
    return reading.sheet is not None and row.get(reading.sheet) == []


def _may_be_empty_wrapper(row: Row, reading: InputFile) -> bool:
    """A page or a category may have no products, and the next one have some."""
    return [] in row.values() and not (reading.is_header(list(row)) and priced_lists({"": [row]}, reading))


def _note_priced(row: Row, read: Lists, reading: InputFile) -> None:
    """Say so if what is read of an object has no prices, and one of its other lists has."""
    is_record = reading.is_header(list(row))
    own: Row = {name: [] if _are_objects(value) else value for name, value in row.items()}
    if reading.sheet or not (read or is_record) or priced_lists(read or {"": [own]}, reading):
        return
    if name := next(iter(priced_beside(read, lists_in([row]), reading)), None):
        cause = f'the records that are read have no prices, and those under "{name[:40]}" do'
        reading.note(f"{reading.name}: {cause}. To read those: --sheet {shlex.quote(name)}")


def _wrapped_lists(row: Row, reading: InputFile, key: str = "", depth: int = 0) -> Lists:
    if reading.sheet and _are_objects(row.get(reading.sheet)):
        return known_lists({reading.sheet: row[reading.sheet]}, reading)
    if len(row) > 1 and reading.is_header(list(row)):
        return {}
    if lists := _record_lists(row, reading):
        return chosen_lists(lists, reading)
    if keyed := _keyed_records(row, reading):
        return {key: keyed}
    if reading.is_header(list(row)) or depth == _DEEPEST_WRAPPER:
        return {}
    if isinstance(edges := row.get("edges"), list):  # GraphQL puts each record in a node.
        return _record_lists({key: [each.get("node") for each in edges if isinstance(each, dict)]}, reading)
    for outer, value in row.items():
        inner = _wrapped_lists(value, reading, outer, depth + 1) if isinstance(value, dict) else {}
        lists |= {f"{outer}.{name}" if name in lists else name: rows for name, rows in inner.items()}
    return chosen_lists(lists, reading)


def _keyed_records(row: Row, reading: InputFile) -> list[Row] | None:
    """Give the records of an object such as `{"104": {...}, "233": {...}}`."""
    if not all(isinstance(each, dict) for each in row.values()) or reading.is_header(list(row)):
        return None
    records = sum(reading.is_header(list(each)) for each in row.values())
    return _with_ids(row) if 2 * records > len(row) else None


def _with_ids(keyed: Row) -> list[Row]:
    """A record's key is its id, unless it has one or the key is a word such as "product"."""
    is_named = len(keyed) == 1 and min(keyed).isalpha()
    return [each if is_named or "id" in map(str.lower, each) else {"id": key} | each for key, each in keyed.items()]
