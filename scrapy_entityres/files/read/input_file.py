"""This module holds what the readers of all formats share: a file's options, and how its faults are reported."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TextIO

from scrapy_entityres.errors import InputError
from scrapy_entityres.records.limits import LONGEST_RECORD
from scrapy_entityres.runtime.postgres import redacted

Row = dict[str, Any]
Rows = Iterator[tuple[int, Row]]
"""Each row after its number, in the file's `unit`."""
SAMPLE = 200
"""This many rows are looked at to work out what a file holds."""
UNDECODED = re.compile("[\udc80-\udcff]").search
NOT_TEXT = "it holds bytes that are not text in the file's encoding. If the whole file has another, use --encoding"


def lines_of(text: TextIO) -> Iterator[str]:
    """Give each line. Of one over the limit, only enough is kept to show that it is."""
    while line := text.readline(LONGEST_RECORD + 1):
        rest = line
        while len(rest) > LONGEST_RECORD and not rest.endswith(("\n", "\r")):
            rest = text.readline(LONGEST_RECORD + 1)
        yield line


def refuse(place: str, reason: str, raw: Any) -> None:
    raise InputError(f"{place}: {reason}.")


@dataclass
class InputFile:
    """This says how one file is to be read, and which functions receive its bad rows and warnings."""

    path: str
    is_header: Callable[[list[str]], bool]
    """It tells whether these field names are those of a record."""
    expected: str = "title"
    advice: str = "Name it: -s ENTITYRES_FIELDS={example}"
    encoding: str | None = None
    sheet: str | None = None
    """The sheet, the JSON key or the XML element to read, where several hold records."""
    has_prices: Callable[[list[Row]], bool] | None = None
    """It tells whether rows seem to be offers. If it is given, rows whose names are all unknown are read too."""
    lines_as: str | None = None
    """The field that each line of a plain text file becomes."""
    keeps_attributes: bool = False
    """Whether the attributes of the XML elements inside a record become fields."""
    reject: Callable[[str, str, Any], None] = refuse
    """Given the place of a bad row, the reason and the row."""
    set_aside: Callable[[str, str, Any], None] = refuse
    """The same for a row of totals or units, whose absence leaves no record missing."""
    note: Callable[[str], None] = lambda message: None
    on_progress: Callable[[int], None] = lambda position: None
    """It is given the number of bytes read so far."""
    unit: str = "line"
    is_table: bool = False
    unknown_names: str | None = None
    """A reader that found no known name says so here. The caller then works out the title, or refuses the file."""

    @property
    def name(self) -> str:
        return "standard input" if self.path == "-" else redacted(self.path)

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def bad(self, number: int, reason: str, raw: Any) -> None:
        self.reject(self.place(number), reason, raw)

    def go_by_shape(self, place: str, what: str, names: Iterable[Any]) -> None:
        """Note that none of these names is known, or refuse the file if the caller can't work them out."""
        shown = [str(name)[:40] for name in names if name][:12] or ["name"]
        listed = ", ".join(f'"{name}"' for name in shown)
        self.unknown_names = f"{place}: no {self.expected} {what} among {listed}."
        if not self.has_prices:
            example = shlex.quote(json.dumps({self.expected: shown[0]}, ensure_ascii=False))
            raise InputError(f"{self.unknown_names} {self.advice.replace('{example}', example)}")

    def quiet(self) -> "InputFile":
        """Give a copy that reports nothing, for looking ahead."""
        return replace(self, reject=lambda place, reason, raw: None, note=lambda message: None)
