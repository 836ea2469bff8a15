"""This module writes a table as an Excel workbook, in which scraped text stays text."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from io import BytesIO
from tempfile import gettempdir
from typing import Any, BinaryIO

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.write.cells import StyledCell, bare, printable

# Excel's limits. It calls a workbook with more links damaged.
_MOST_LINKS = 65_000
_MOST_ROWS = 1_048_575
_LONGEST_CELL = 32_000


def write_xlsx(file: BinaryIO, title: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    from lxml.etree import SerialisationError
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
        if isinstance(given, StyledCell):
            if given.link and (links := links + 1) <= _MOST_LINKS:
                made.hyperlink, made.font = given.link, linked
            if given.age_days is not None and isinstance(value, Decimal):
                made.number_format += f'" ({given.age_days}d old)"'
            if given.mark:
                made.font = aside if given.mark == "aside" else bold
            if given.mark == "cheapest" or given.is_doubtful:
                made.fill = amber if given.is_doubtful else green
        return made

    # openpyxl leaves its files open if writing fails, and closing them later would print tracebacks.
    packed = BytesIO()
    try:
        sheet.append([cell(StyledCell(name, mark="header")) for name in columns])
        for row in rows:
            sheet.append(list(map(cell, row)))
        sheet.close()
    except (OSError, SerialisationError) as error:
        with suppress(Exception):
            sheet.close()
        raise OSError(None, f"there is no room in the temporary folder {gettempdir()} ({error})") from None
    book.save(packed)
    file.write(packed.getbuffer())
