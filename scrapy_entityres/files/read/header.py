"""This module turns the rows of cells under a header into records, for CSV and XLSX alike."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from scrapy_entityres.files.read.input_file import InputFile, Row, Rows

HEADER_WITHIN = 30
_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|summe|gesamt(?:summe)?|totale|razem|suma|итого|всего|合计|总计|合計")
_UNIT = re.compile(r"[\[(][^\])]{0,20}[\])]|[-$€£¥%]|EUR|USD|GBP")


def table_rows(header: Sequence[Any], body: Iterable[tuple[int, Sequence[Any]]], reading: InputFile) -> Rows:
    reading.is_table = True
    names, is_first = _column_names(header), True
    unnamed = [name for name, cell in zip(names, header, strict=True) if not text_of(cell)]
    for number, cells in body:
        values = [cell if not isinstance(cell, str) or cell.strip() else None for cell in cells]
        filled = [value for value in values if value is not None]
        if not filled or cells == header:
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
