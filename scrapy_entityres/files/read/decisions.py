"""This module reads files that say which pairs of records are the same: decisions, answers and labels."""

import re
from collections.abc import Iterable
from typing import Any

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read import read_rows
from scrapy_entityres.files.read.header import text_of
from scrapy_entityres.files.read.input_file import InputFile
from scrapy_entityres.files.write.cells import unguarded
from scrapy_entityres.records.journal import Decision
from scrapy_entityres.text.normalize import clean
from scrapy_entityres.text.times import read_time

_COLUMNS = {
    "a": ("a", "left", "ida", "recorda"),
    "b": ("b", "right", "idb", "recordb"),
    "verdict": ("verdict", "decision", "answer", "match", "label", "same"),
    "made_at": ("madeat",),
}
_VERDICTS = dict.fromkeys(("same", "s", "yes", "y", "1", "1.0", "true", "match"), "same")
_VERDICTS |= dict.fromkeys(("different", "d", "no", "n", "0", "0.0", "false", "no match"), "different")
_VERDICTS |= dict.fromkeys(("", "skip", "?", "-", "n/a", "na", "null"), "")


def read_decisions(path: str, encoding: str | None = None) -> list[Decision]:
    return [pair for pair in read_pairs(path, encoding) if pair.verdict]


def read_pairs(path: str, encoding: str | None = None) -> list[Decision]:
    """The verdict of an unanswered row is "". A bad row refuses the whole file, so that no verdict is lost."""
    reading = pairs_file(path, encoding)
    decisions = []
    for number, row in read_rows(reading):
        cells = {column: text_of(row[name]) for column, name in find_columns(row).items()}
        answer = clean(cells.get("verdict", "")).lower().rstrip(".")
        if answer not in _VERDICTS:
            raise InputError(f'{reading.place(number)}: the verdict "{answer[:40]}" is not "same" or "different".')
        left, right = (unguarded(cells.get(side, "")) for side in "ab")
        if not left or not right or re.search("[\0\ud800-\udfff]", left + right):
            raise InputError(f"{reading.place(number)}: a and b must each name a record, as source:id.")
        decisions.append(Decision(_VERDICTS[answer], left, right, read_time(cells.get("made_at")) or ""))
    return decisions


def pairs_file(path: str, encoding: str | None = None) -> InputFile:
    def is_header(names: list[str]) -> bool:
        return {"a", "b", "verdict"} <= find_columns(names).keys()

    return InputFile(path, is_header, "a, b or verdict", "It needs the columns a, b and verdict.", encoding)


def find_columns(names: Iterable[Any]) -> dict[str, str]:
    """Give the names that a file has for the columns a, b, verdict and made_at."""
    keys = {re.sub(r"[\s_-]", "", str(name).lower()): name for name in names}
    return {column: keys[key] for column, usual in _COLUMNS.items() for key in reversed(usual) if key in keys}
