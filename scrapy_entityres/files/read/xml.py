"""This module reads records from XML feeds, one at a time."""

import codecs
import re
from typing import Any, BinaryIO
from xml.etree import ElementTree

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read.input_file import InputFile, Row, Rows
from scrapy_entityres.records.limits import DEEPEST, TOO_DEEP

_XML_RECORDS = ("item", "entry", "product", "offer", "record", "row")
# The element of a record in the feeds that have these root elements: Yandex's, Heureka's and Ceneo's.
_FEEDS = {"yml_catalog": ("offer",), "shop": ("shopitem", *_XML_RECORDS), "offers": ("o", *_XML_RECORDS)}
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf)([\w.-]+)""", re.IGNORECASE)


def xml_rows(data: BinaryIO, reading: InputFile) -> Rows:
    reading.unit = "record"
    number, inside, has_children, parents = 0, 0, False, list[ElementTree.Element]()
    records: tuple[str, ...] = ()
    declared = _DECLARED.match(data.read(200))
    data.seek(0)
    try:
        # The parser itself has no decoder for multi-byte encodings such as Shift-JIS.
        source: Any = codecs.getreader(declared[1].decode())(data) if declared else data
        for event, element in ElementTree.iterparse(source, ("start", "end")):
            if event == "start":
                records = records if parents else _FEEDS.get(_local(element.tag).lower(), _XML_RECORDS)
                inside = inside or len(parents) * (_local(element.tag).lower() in records)
                parents.append(element)
                continue
            parents.pop()
            if inside and len(parents) == inside:
                number, inside = number + 1, 0
                try:
                    yield number, _fields(element, 1, reading.keeps_attributes) | dict(element.attrib)
                except RecursionError:
                    reading.bad(number, TOO_DEEP, element.text or "")
            if parents and not inside:  # The tree would otherwise keep all that has been read.
                has_children = True
                del parents[-1][:]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        if not number:
            raise InputError(f"{reading.name}: not valid XML: {error}.") from None
        reading.bad(number + 1, f"not valid XML from here on, so the rest is not read: {error}", None)
    if not number and (has_children or _local(element.tag) != "items"):
        raise InputError(f"{reading.name}: this XML or HTML has no <item> elements, as a Scrapy feed has.")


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
