"""This package writes survivors and reports. A file is written whole or not at all."""

import codecs
import csv
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import date, time
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from scrapy_entityres.errors import InputError
from scrapy_entityres.records.items import fields_of

Row = dict[str, Any]


def check_output(path: str | None, suffixes: Sequence[str] = (".jsonl", ".json", ".csv")) -> None:
    """Refuse an output that can't be written, before any work is done."""
    if path is None or path == "-":
        return
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file in it.")
    if target.suffix.lower() not in (*suffixes, *[".jl", ".ndjson", ""] * (".jsonl" in suffixes)):
        raise InputError(f"{path}: can't write this format. End the name in {' or '.join(suffixes)}.")
    if is_database(target):
        raise InputError(f"{path}: this is a database, which the output would replace. Name another file after -o.")
    if not target.parent.is_dir():
        raise InputError(f"{path}: the folder {target.parent} doesn't exist.")


def write_rows(path: str | None, rows: Iterable[Row], columns: Sequence[str]) -> None:
    if path is None or Path(path).suffix.lower() != ".csv":
        write_json(path, map(dumps, rows))
        return
    with replacing(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
        writer.writerow(columns)
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def write_json(path: str | None, rows: Iterable[bytes]) -> None:
    """Write encoded rows as JSON Lines, or as one list to a `.json` file."""
    with nullcontext(sys.stdout.buffer) if path is None or path == "-" else replacing(path) as file:
        if Path(path or "").suffix.lower() == ".json":
            file.write(b"[")
            file.writelines((b",\n" if place else b"\n") + row for place, row in enumerate(rows))
            file.write(b"\n]\n")
        else:
            file.writelines(row + b"\n" for row in rows)
        file.flush()


def is_database(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"


@contextmanager
def replacing(name: str) -> Iterator[BinaryIO]:
    path = Path(name).resolve()
    partial = path.with_name(f".{path.name[:100]}.{os.getpid()}.part")
    try:
        if Path(name).exists() and not path.is_file():  # A pipe or a device can't be replaced.
            with Path(name).open("wb") as file:
                yield file
            return
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    except BrokenPipeError:  # The reader of a pipe has seen enough, which is no error.
        raise
    except OSError as error:
        raise InputError(f"{name}: can't write it: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _cell(value: Any) -> Any:
    """As in Scrapy's CSV feeds: a list of texts is joined by commas. Anything nested is JSON."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ",".join(value)
    return dumps(value).decode() if isinstance(value, list | dict | set) else value


def dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value, _plain, orjson.OPT_NON_STR_KEYS)
    except TypeError:  # A lone surrogate, or an integer past 64 bits.
        return json.dumps(value, default=_plain).encode()


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return fields_of(value) or str(value)
