"""This module writes rows to Parquet, with one type for each column."""

import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from scrapy_entityres.errors import MissingExtra
from scrapy_entityres.files.write import Row, dumps, replacing
from scrapy_entityres.files.write.typed import Column
from scrapy_entityres.runtime.arrays import batched

_ROWS_A_GROUP = 20_000
# A float holds every whole number up to this size.
_EXACT_IN_FLOAT = 2**53


def check_installed() -> None:
    try:
        import pyarrow  # noqa: F401
    except ImportError:
        raise MissingExtra("Writing Parquet", "parquet") from None


def write_parquet(
    path: str, rows: Iterable[Row], columns: Sequence[str], tables: Mapping[str, Mapping[str, type]]
) -> None:
    """Write a column as booleans, integers, floats or lists of texts if all its values are such, and else as text.

    `tables` gives the types of the keys in each column that holds a list of mappings. A mapping in those is JSON.
    """
    import pyarrow
    from pyarrow import parquet

    kinds: dict[str, set[str]] = {name: set() for name in columns if name not in tables}
    # The types are known only after the last row, so the rows wait on disk.
    with tempfile.TemporaryFile() as waiting, replacing(path) as file:
        for row in rows:
            waiting.write(dumps([row.get(name) for name in columns]) + b"\n")
            for name, seen in kinds.items():
                seen.add(_kind(row.get(name)))
        plain = {bool: pyarrow.bool_(), int: pyarrow.int64(), float: pyarrow.float64(), str: pyarrow.string()}
        plain[dict] = pyarrow.string()
        chosen = {name: _common_type(seen) for name, seen in kinds.items()}
        types = {name: plain.get(each, pyarrow.list_(pyarrow.string())) for name, each in chosen.items()}
        for name, keys in tables.items():
            types[name] = pyarrow.list_(pyarrow.struct({key: plain[each] for key, each in keys.items()}))
        schema = pyarrow.schema([(_encodable(name), types[name]) for name in columns])
        waiting.seek(0)
        with parquet.ParquetWriter(file, schema) as writer:
            for batch in batched(map(json.loads, waiting), _ROWS_A_GROUP):
                values = zip(columns, zip(*batch, strict=True), strict=True)
                writer.write_batch(
                    pyarrow.record_batch(
                        [_as(chosen[n], each) if n in chosen else _structs(each) for n, each in values], schema
                    )
                )


def write_report(path: str, columns: Sequence[Column]) -> None:
    """Write a report's columns. Money is a decimal, with eight places."""
    import pyarrow
    from pyarrow import parquet

    types = {bool: pyarrow.bool_(), int: pyarrow.int64(), float: pyarrow.float64(), str: pyarrow.string()}

    def array(column: Column) -> Any:
        if column.kind is not Decimal:
            return pyarrow.array(column.values, types[column.kind])
        return pyarrow.array([each and Decimal(f"{each:.8f}") for each in column.values], pyarrow.decimal128(38, 8))

    with replacing(path) as file:
        parquet.write_table(pyarrow.table(list(map(array, columns)), [column.name for column in columns]), file)


def _kind(value: Any) -> str:
    if value is None or value != value:
        return "null"
    if isinstance(value, int) and not isinstance(value, bool):
        return "small" if abs(value) <= _EXACT_IN_FLOAT else "int" if abs(value) < 2**63 else "text"
    if isinstance(value, list | tuple):
        return "list" if all(isinstance(each, str) for each in value) else "text"
    return "bool" if isinstance(value, bool) else "float" if isinstance(value, float) else "text"


def _common_type(kinds: set[str]) -> type:
    held = {bool: {"bool"}, int: {"small", "int"}, float: {"small", "float"}, list: {"list"}}
    stated = kinds - {"null"}
    return next((each for each, allowed in held.items() if stated and stated <= allowed), str)


def _structs(lists: Sequence[Any]) -> list[Any]:
    def flat(entry: Row) -> Row:
        return {key: dumps(value).decode() if isinstance(value, dict) else value for key, value in entry.items()}

    return [entries and _encodable(list(map(flat, entries))) for entries in lists]


def _as(column_type: type, values: Sequence[Any]) -> list[Any]:
    if column_type is str:
        values = [each if each is None or isinstance(each, str) else dumps(each).decode() for each in values]
    return list(map(_encodable, values))


def _encodable(value: Any) -> Any:
    """Escape lone surrogates, which UTF-8 can't hold."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-8", "backslashreplace").decode()
    if isinstance(value, dict):
        return {key: _encodable(each) for key, each in value.items()}
    return list(map(_encodable, value)) if isinstance(value, list) else value
