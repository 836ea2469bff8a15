"""This module reads records from CSV and TSV files, and finds their header and separator."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice

from scrapy_entityres.files.read.header import HEADER_WITHIN, Header, header_by_shape, table_rows
from scrapy_entityres.files.read.input_file import NOT_TEXT, UNDECODED, InputFile, Rows
from scrapy_entityres.records.limits import LONGEST_RECORD, RECORD_TOO_LONG

_SEPARATORS = ",;\t|"
_LONGEST_HEADER = 100_000
# Each unclosed quote makes the rest of the file be read again.
_MOST_REREADS = 20


def csv_rows(lines: Iterator[str], reading: InputFile) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    head = list(islice(lines, HEADER_WITHIN))
    (start, is_missing), separator = find_header(head, reading)
    body = _cells(chain(head[start:], lines), start, separator, reading)
    if is_missing:
        width = max(len(_split(head[number : number + 3], separator)) for number in range(start, len(head)))
        return table_rows([None] * width, body, reading)
    _, header = next(body, (0, []))
    return table_rows(header, body, reading)


def _cells(lines: Iterator[str], done: int, separator: str, reading: InputFile) -> Iterator[tuple[int, list[str]]]:
    """Give each row's line number and cells. After a row that isn't valid CSV, reading resumes at its second line."""
    again: deque[str] = deque()
    taken: list[str] = []
    rereads, width = 0, 0

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            taken.append(line)
            if len(line) > LONGEST_RECORD:
                raise csv.Error(RECORD_TOO_LONG)
            yield line
            if rereads > _MOST_REREADS and taken:
                break
        if taken:
            raise csv.Error("a quote is not closed")

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=separator != "\t", strict=True):
                if any(not line.isascii() and UNDECODED(line) for line in taken):
                    reading.bad(done + 1, NOT_TEXT, "".join(taken))
                elif len(taken) > 1 and _are_rows(taken, cells, separator, width):
                    yield from enumerate((line.rstrip("\r\n").split(separator) for line in taken), done + 1)
                elif not taken[0].startswith("```"):
                    width = width or len(cells)
                    yield done + 1, cells
                done += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            done += 1
            reason = "a quote is not closed" if len(taken) > 1 else _reason(error)
            if separator == "\t" and len(taken[0]) <= LONGEST_RECORD:  # Many programs write TSV without any quoting.
                yield done, taken[0].rstrip("\r\n").split("\t")
            elif width and len(taken) == 1 and len(mended := _loosely_quoted(taken[0], separator)) == width:
                yield done, mended
            else:
                reading.bad(done, f"not valid CSV: {reason}", taken[0])
            rereads += len(taken) > 100
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _reason(error: csv.Error) -> str:
    is_stray_quote = "expected after" in str(error)
    return 'text follows a closing quote. Write a quote inside a value as ""' if is_stray_quote else str(error)


def _loosely_quoted(line: str, separator: str) -> list[str]:
    """Split a line that was written by hand: with blanks after a closing quote, or a lone quote in a quoted cell."""
    if len(line) > _LONGEST_HEADER or UNDECODED(line):
        return []
    mark = re.escape(separator)
    cell = re.compile(rf' *+(?:"(.*?)" *+|([^"{mark}]*+))({mark}|$)')
    text = line.rstrip("\r\n")
    cells = []
    start = 0
    while found := cell.match(text, start):
        cells.append((found[1] or found[2] or "").replace('""', '"'))
        if not found[3]:
            return cells
        start = found.end()
    return []


def _are_rows(lines: list[str], cells: list[str], separator: str, width: int) -> bool:
    """Tell whether the lines between two stray quotes are whole rows, and not one cell with line breaks."""
    is_prose = separator != "\t" and any("\n" in cell and f"{separator} " in cell for cell in cells)
    is_wide = width > (1 if separator == "\t" else 2)
    return is_wide and not is_prose and all(line.count(separator) == width - 1 for line in lines if line.strip())


def find_header(head: list[str], reading: InputFile) -> tuple[Header, str]:
    """The header's line, below any title rows, and the separator."""
    splits = [
        (number, separator, _split(head[number : number + 3], separator))
        for number, line in enumerate(head)
        if line.strip() and not line.lower().lstrip('"').startswith(("sep=", "```"))
        for separator in _SEPARATORS
    ]
    headers = [split for split in splits if reading.is_header(split[2])]
    if not headers:
        separator = max(_SEPARATORS, key=lambda each: _evenness([cells for _, own, cells in splits if own == each]))
        rows_at = {number: cells for number, own, cells in splits if own == separator}
        table = [rows_at.get(number, []) for number in range(len(head))]
        return header_by_shape(table, reading.place, reading), separator
    widest = max(sum(map(bool, cells)) for _, _, cells in headers)
    if widest == 1:  # One column shows no separator, and the one that the file was saved with is quoted in it.
        number = headers[0][0]
        rows = range(number + 1, len(head))
        own = [separator for at, separator, _ in headers if at == number]
        return Header(number), min(own, key=lambda each: sum(len(_split(head[n : n + 1], each)) for n in rows))
    number, separator, _ = max(
        headers, key=lambda split: (2 * sum(map(bool, split[2])) > widest, -split[0], len(split[2]))
    )
    return Header(number), separator


def _evenness(rows: list[list[str]]) -> tuple[int, int]:
    """Rate a separator by how many rows it splits into the same number of cells, and then by that number."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _split(lines: list[str], separator: str) -> list[str]:
    reader = csv.reader((line[:_LONGEST_HEADER] for line in lines), delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]
