"""This module reads records from the one sheet of an Excel workbook that holds a table."""

import locale
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, islice
from typing import Any, BinaryIO

from scrapy_entityres.errors import EntityResError, InputError
from scrapy_entityres.files.read.header import HEADER_WITHIN, Header, header_by_shape, table_rows, text_of
from scrapy_entityres.files.read.input_file import InputFile, Rows
from scrapy_entityres.text.currencies import currency_of_country, decide, is_sign
from scrapy_entityres.text.normalize import fold

_WITH_LOCALE = re.compile(r"\[\$([^\]-]+)(?:-([\w-]+))?\]")
_NOT_SHOWN = re.compile(r'\[[^\]]*\]|[_*].|["\\()\s-]|[#0?][#0?.,]*|General')


def xlsx_rows(data: BinaryIO, reading: InputFile) -> Rows:
    reading.unit = "row"
    try:
        sheet, (start, is_missing) = find_header(_open(data, data_only=True), reading)
        blanks: list[bytes] = []
        rows = islice(enumerate(_values(sheet, blanks), 1), start, None)
        header = [] if is_missing else next(rows, (0, []))[1]
        # A note to the right of the table has no header cell above it.
        yield from table_rows([*header, *[None] * (100 - len(header))], rows, reading)
        if any(map(any, blanks)) and _has_formula(_open(data, data_only=False)[sheet.title], blanks):
            reading.note(f"{reading.name}: a formula has no saved value, and is read as empty. Save the file in Excel.")
    except EntityResError:
        raise
    except Exception as error:  # A damaged workbook fails in zipfile, in the XML parser or anywhere in openpyxl.
        raise InputError(f"{reading.name}: not a readable XLSX workbook ({error}). Save it again.") from None


def _open(data: BinaryIO, data_only: bool) -> Any:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(data, read_only=True, data_only=data_only)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs state a wrong size, and the rows past it would be lost.
    return book


def find_header(book: Any, reading: InputFile) -> tuple[Any, Header]:
    if reading.sheet and reading.sheet not in book.sheetnames:
        raise InputError(f'{reading.name}: no sheet "{reading.sheet}" among {", ".join(book.sheetnames)}.')
    sheets = [book[reading.sheet]] if reading.sheet else [s for s in book.worksheets if s.sheet_state == "visible"]
    found = []
    heads = []
    for sheet in sheets:
        head = [list(map(text_of, row)) for row in islice(_values(sheet, []), HEADER_WITHIN)]
        heads.append((sheet, head))
        if widths := {number: sum(map(bool, row)) for number, row in enumerate(head) if reading.is_header(row)}:
            found.append((sheet, Header(next(n for n, width in widths.items() if 2 * width > max(widths.values())))))
    if not found:
        tables = [(sheet, head) for sheet, head in heads if sum(sum(map(bool, row)) > 1 for row in head) > 1]
        found = [(sheet, header_by_shape(head, reading.place, reading)) for sheet, head in tables or heads[:1]]
    if not found:
        raise InputError(f"{reading.name}: all its sheets are hidden. Pick one with --sheet.")
    if len(found) > 1:
        titles = ", ".join(f'"{sheet.title}"' for sheet, _ in found)
        raise InputError(f"{reading.name}: the sheets {titles} all hold a table. Pick one with --sheet.")
    return found[0]


def _has_formula(sheet: Any, blanks: list[bytes]) -> bool:
    """openpyxl gives values or formulas, so only a second reading tells an unsaved formula from a blank cell."""
    return any(any(compress(row, flags)) for row, flags in zip(sheet.values, blanks, strict=False))


def _values(sheet: Any, blanks: list[bytes]) -> Iterator[list[Any]]:
    """Give each row's values, and add to `blanks` which of its cells are in the file but hold nothing."""
    for row in sheet.iter_rows():
        blanks.append(bytes(cell.value is None and cell.data_type == "n" and hasattr(cell, "row") for cell in row))
        yield [_value(cell) for cell in row]


def _value(cell: Any) -> Any:
    """What the cell shows, where its format adds meaning: leading zeros, or a currency."""
    value = cell.value
    if cell.data_type == "e":
        return None
    if type(value) not in (int, float):
        return value
    value = int(value) if abs(value) < 1e16 and value == int(value) else float(f"{value:.15g}")
    shape = cell.number_format or ""
    if isinstance(value, int) and len(shape) > 1 and not shape.strip("0"):
        return str(value).zfill(len(shape))
    if currency := _currency(shape):
        return f"{value:.{2 if round(value, 2) == value else 4}f} {currency}"
    return value


@lru_cache(maxsize=256)
def _currency(number_format: str) -> str | None:
    """Give the currency that a format shows. In `[$$-409]` and `[$kr-sv-SE]`, the locale says which one a sign is."""
    positive = number_format.partition(";")[0]
    stated = _WITH_LOCALE.search(positive)
    sign = stated[1].strip() if stated else _NOT_SHOWN.sub("", positive)
    if not is_sign(sign):
        return None
    place = (stated and stated[2]) or ""
    place = locale.windows_locale.get(int(place, 16) & 0xFFFF, "") if re.fullmatch("[0-9A-Fa-f]+", place) else place
    code = currency_of_country(place[-2:])
    is_needed = code and decide([fold(sign)], None, "")[0] != code == decide([fold(sign)], code, "")[0]
    return code if is_needed else sign
