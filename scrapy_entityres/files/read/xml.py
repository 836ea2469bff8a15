"""This module reads records from XML feeds, one at a time."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO
from xml.etree import ElementTree

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read.input_file import SAMPLE, InputFile, Row, Rows
from scrapy_entityres.files.read.lists import (
    Lists,
    chosen_lists,
    go_by_likeliest,
    known_lists,
    note_several,
    priced_beside,
    priced_lists,
    several_lists,
)
from scrapy_entityres.records.limits import DEEPEST, TOO_DEEP

_XML_RECORDS = ("item", "entry", "product", "offer", "record", "row")
# The element of a record in the feeds that have these root elements: Yandex's, Heureka's and Ceneo's.
_FEEDS = {"yml_catalog": ("offer",), "shop": ("shopitem", *_XML_RECORDS), "offers": ("o", *_XML_RECORDS)}
_PARSE_ERRORS = (ElementTree.ParseError, LookupError, ValueError)
_BYTES_SURVEYED = 1 << 18
_DEEPEST_RECORD = 6
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf)([\w.-]+)""", re.IGNORECASE)


def record_elements(data: BinaryIO, reading: InputFile) -> tuple[str, ...]:
    """Give the names of the elements that are records: the usual ones or, if the file has none, its own."""
    root, is_valid = _start_of(data)
    root_name = "" if root is None else _local(root.tag).lower()
    usual = _FEEDS.get(root_name, _XML_RECORDS)
    if root is None or root_name == "html" or _has_any(data, usual):
        return usual
    # The records of a damaged file may lie past the damage, so there only prices show which they are.
    lists = _lists_under(root, reading) if is_valid else priced_lists(_lists_under(root, reading), reading)
    lists = {name: rows for name, rows in lists.items() if name == reading.sheet} or lists
    known = known_lists(lists, reading)
    if known and not priced_lists(known, reading):
        repeated = {name: rows for name, rows in lists.items() if len(rows) > 1}
        lists = priced_beside(known, repeated, reading) or lists
    if lists and not known_lists(lists, reading):
        go_by_likeliest(lists, reading)
    known = known_lists(lists, reading)
    chosen = chosen_lists(known, reading)
    if known and not chosen:
        raise several_lists(known, reading)
    note_several(chosen, reading)
    return tuple(name.lower() for name in chosen) or usual


def _events(data: BinaryIO) -> Iterator[tuple[str, Any]]:
    data.seek(0)
    start = data.read(1000)
    declared = _DECLARED.match(start.lstrip())
    # The parser refuses any blank before the declaration, which a template easily leaves.
    data.seek(len(start) - len(start.lstrip()) if start.lstrip().startswith(b"<?xml") else 0)
    # The parser itself has no decoder for multi-byte encodings such as Shift-JIS.
    source: Any = codecs.getreader(declared[1].decode())(data) if declared else data
    return ElementTree.iterparse(source, ("start", "end"))


def _has_any(data: BinaryIO, names: tuple[str, ...]) -> bool:
    """Tell whether an element of one of these names has fields. A `<product>` with only text is itself a field."""
    parents: list[ElementTree.Element] = []
    with suppress(*_PARSE_ERRORS):
        for event, element in _events(data):
            if event == "end":
                parents.pop()
                if parents:  # The tree would otherwise keep all that has been read.
                    del parents[-1][:]
                continue
            is_in_record = len(parents) > 1 and _local(parents[-1].tag).lower() in names
            is_record = bool(parents and element.attrib) and _local(element.tag).lower() in names
            if is_in_record or is_record:
                return True
            parents.append(element)
    return False


def _start_of(data: BinaryIO) -> tuple[ElementTree.Element | None, bool]:
    """Give the root with as much of the tree as the start of the file holds, and whether that much is valid."""
    root = None
    try:
        for _, element in _events(data):
            root = element if root is None else root
            if data.tell() > _BYTES_SURVEYED:
                break
    except _PARSE_ERRORS:
        return root, False
    return root, True


def _lists_under(root: ElementTree.Element, reading: InputFile) -> Lists:
    """Group the elements that have fields by their names, leaving out those inside a record with a price."""
    lists: Lists = {}
    level = [root]
    for _ in range(_DEEPEST_RECORD):
        groups: dict[str, list[ElementTree.Element]] = {}
        for child in chain.from_iterable(level):
            if len(child) or child.attrib:
                groups.setdefault(_local(child.tag), []).append(child)
        level = []
        for name, elements in groups.items():
            with suppress(RecursionError):
                rows = [_record(each, reading) for each in elements[:SAMPLE]]
                is_priced = priced_lists({name: rows}, reading)
                # A lone element without a price is rather a heading, such as the channel of an empty feed.
                if is_priced or len(rows) > 1:
                    lists.setdefault(name, rows)
                if not (is_priced and len(rows) > 1 and known_lists({name: rows}, reading)):
                    level += elements
    return lists


def _record(element: ElementTree.Element, reading: InputFile) -> Row:
    return _fields(element, 1, reading.keeps_attributes) | dict(element.attrib)


def xml_rows(data: BinaryIO, reading: InputFile, records: tuple[str, ...]) -> Rows:
    """Give the fields of each element that has one of the names in `records`."""
    reading.unit = "record"
    number, inside, has_children, parents = 0, 0, False, list[ElementTree.Element]()
    try:
        for event, element in _events(data):
            if event == "start":
                inside = inside or len(parents) * (_local(element.tag).lower() in records)
                parents.append(element)
                continue
            parents.pop()
            if inside and len(parents) == inside:
                number, inside = number + 1, 0
                try:
                    yield number, _record(element, reading)
                except RecursionError:
                    reading.bad(number, TOO_DEEP, element.text or "")
            if parents and not inside:  # The tree would otherwise keep all that has been read.
                has_children = True
                del parents[-1][:]
    except _PARSE_ERRORS as error:
        if not number:
            raise InputError(f"{reading.name}: not valid XML: {error}.") from None
        reading.bad(number + 1, f"not valid XML from here on, so the rest is not read: {error}", None)
    if not number and (has_children or _local(element.tag) != "items"):
        raise InputError(
            f"{reading.name}: this XML or HTML has no <item> elements, nor any other that repeats with fields."
        )


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def _fields(element: ElementTree.Element, depth: int, keeps_attributes: bool) -> Row:
    """Give an element's children by name. The attribute in `<price currency="GBP">` is beside it: `price@currency`."""
    grouped: dict[str, list[ElementTree.Element]] = {}
    for child in element:
        grouped.setdefault(_local(child.tag), []).append(child)
    fields: Row = {}
    for name, children in grouped.items():
        columns = {name: [_value(child, depth + 1, keeps_attributes) for child in children]}
        leaves = [child for child in children if keeps_attributes and not len(child)]
        for key in dict.fromkeys(key for leaf in leaves for key in leaf.attrib):
            columns[f"{name}@{_local(key)}"] = [child.get(key) for child in children]
        fields |= {key: each if len(each) > 1 or name == "value" else each[0] for key, each in columns.items()}
    return fields


def _value(element: ElementTree.Element, depth: int, keeps_attributes: bool) -> Any:
    if depth > DEEPEST:
        raise RecursionError
    if not len(element):
        # Scrapy writes None as its name.
        return None if element.text in (None, "None") else element.text
    fields = _fields(element, depth, keeps_attributes)
    if list(fields) == ["value"]:
        return fields["value"]
    return fields | {f"@{_local(key)}": value for key, value in element.items() if keeps_attributes}
