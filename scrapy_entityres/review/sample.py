"""This module lets the review page label the pairs in a file."""

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read.decisions import read_pairs
from scrapy_entityres.files.verdicts import write_verdict
from scrapy_entityres.records.journal import Decision, ReviewPair
from scrapy_entityres.reports.lookup import find_record
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.stores.sql import SqlStore


class Sample:
    """A sample is the pairs that `calibrate` drew. Their file is read afresh each time, since the user may edit it."""

    def __init__(self, path: str, store: SqlStore) -> None:
        self._path = path
        self._numbers = Memo[str, int](lambda name: find_record(store, name).number)
        self.waiting()

    def waiting(self) -> list[ReviewPair]:
        return [ReviewPair(*self._pair(each), 0) for each in read_pairs(self._path) if not each.verdict]

    def label(self, left: int, right: int, verdict: str) -> bool:
        """Write a pair's verdict, and tell whether it was new. One that the user has typed meanwhile stays."""
        rows = self._rows(left, right)
        if not rows:
            raise InputError(f"{self._path} no longer has this pair.")
        if all(each not in ("", verdict) for each in rows.values()):
            raise InputError(f'{self._path} already says "{next(iter(rows.values()))}" for this pair.')
        empty = [place for place, each in rows.items() if not each]
        for place in empty:
            write_verdict(self._path, place, verdict)
        return bool(empty)

    def clear(self, left: int, right: int, verdict: str) -> bool:
        """Clear a pair's verdict if it is still this one, and tell whether it was."""
        places = [place for place, each in self._rows(left, right).items() if each == verdict]
        for place in places:
            write_verdict(self._path, place, "")
        return bool(places)

    def _rows(self, left: int, right: int) -> dict[int, str]:
        """Give the verdicts of a pair's rows, by their places among the file's pairs."""
        rows = enumerate(read_pairs(self._path))
        return {place: each.verdict for place, each in rows if {*self._pair(each)} == {left, right}}

    def _pair(self, row: Decision) -> tuple[int, int]:
        return self._numbers[row.left], self._numbers[row.right]
