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

    def label(self, left: int, right: int, verdict: str) -> None:
        """Write a pair's verdict, or with "" clear it. One that the user has typed meanwhile is not replaced."""
        rows = [(n, each) for n, each in enumerate(read_pairs(self._path)) if {*self._pair(each)} == {left, right}]
        if not rows:
            raise InputError(f"{self._path} no longer has this pair. Reload the page for the next one.")
        if verdict and all(each.verdict not in ("", verdict) for _, each in rows):
            raise InputError(f'{self._path} already says "{rows[0][1].verdict}". Reload the page for the next pair.')
        for place in (place for place, each in rows if not (verdict and each.verdict)):
            write_verdict(self._path, place, verdict)

    def _pair(self, row: Decision) -> tuple[int, int]:
        return self._numbers[row.left], self._numbers[row.right]
