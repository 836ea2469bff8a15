"""This module keeps the rows that could not be read in a file, so that none is lost."""

import json
from pathlib import Path
from typing import Any

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.write import dumps

_SHOWN = 10


class Rejects:
    """This adds each rejected row to a file at once, since the store may keep the others whatever happens next."""

    def __init__(self, path: str | Path | None) -> None:
        """Without a path, the rows are only counted."""
        self._path = None if path is None else Path(path)
        self.shown: list[str] = []
        self.count = 0

    def add(self, place: str, reason: str, raw: Any) -> None:
        self.count += 1
        if self.count <= _SHOWN:
            self.shown.append(f"{place}: {reason}.")
        if self._path is None:
            return
        try:
            line = dumps({"place": place, "reason": reason, "row": raw})
        except (RecursionError, ValueError):
            line = json.dumps({"place": place, "reason": reason, "row": None}).encode()
        try:
            with self._path.open("ab") as file:
                file.write(line + b"\n")
        except OSError as error:
            raise InputError(
                f"{place}: {reason}, and {self._path} can't keep the row: {error.strerror}. Use --rejects FILE."
            ) from None

    def summary(self) -> list[str]:
        rows = "1 row was" if self.count == 1 else f"{self.count:,} rows were"
        kept = f", and added to {self._path}" if self._path else ""
        return [*self.shown, f"{rows} rejected{kept}."] if self.count else []
