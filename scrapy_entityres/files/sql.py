"""This module reads records from a user's own database, and writes their entities or a report to a table there."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read.input_file import InputFile, Rows
from scrapy_entityres.files.write.typed import Column
from scrapy_entityres.runtime.postgres import connected, is_postgres

_COLUMNS = ["source", "id", "entity_id", "matched_by", "confidence"]
_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE PRECISION", Decimal: "NUMERIC", str: "TEXT"}
# A report's columns vary, so a constraint of this name tells its table from one of the user's own.
_MARK = "written_by_entityres"


def quoted(table: str) -> str:
    return ".".join(map(_quoted_name, table.split(".")))


def _quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def query_rows(query: str, reading: InputFile) -> Rows:
    """Give the rows of a query, which runs read-only."""
    reading.unit = "row"
    with _opened(reading.path, "ro") as connection:
        if is_postgres(reading.path):
            connection.execute("SET TRANSACTION READ ONLY")
        with closing(connection.cursor("entityres") if is_postgres(reading.path) else connection.cursor()) as cursor:
            cursor.execute(query)
            names = [column[0] for column in cursor.description or ()]
            if len(set(names)) < len(names):
                raise InputError(f"{reading.name}: two columns of the query have one name. Rename one with AS.")
            if not reading.is_header(names):
                reading.go_by_shape(reading.name, "column", names)
            rows = chain.from_iterable(iter(lambda: cursor.fetchmany(5000), []))
            yield from enumerate((dict(zip(names, row, strict=True)) for row in rows), 1)


def check_table(address: str, table: str) -> None:
    """Refuse to replace a table that this didn't write."""
    with _opened(address, "rw") as connection:
        find = "SELECT to_regclass(%s)" if is_postgres(address) else "SELECT max(name) FROM pragma_table_info(?)"
        if connection.execute(find, [quoted(table) if is_postgres(address) else table]).fetchone()[0]:
            found = connection.execute(f"SELECT * FROM {quoted(table)} LIMIT 0").description
            if [column[0] for column in found] != _COLUMNS:
                raise InputError(f'--write-table: "{table}" exists, with other columns. Name a new table.')


def write_table(address: str, table: str, rows: Iterable[tuple[Any, ...]]) -> None:
    """The table's rows are replaced, in one transaction."""
    with _opened(address, "rw") as connection:
        columns = ", ".join(f"{name} {'REAL' if name == 'confidence' else 'TEXT'}" for name in _COLUMNS)
        connection.execute(f"CREATE TABLE IF NOT EXISTS {quoted(table)} ({columns})")
        connection.execute(f"DELETE FROM {quoted(table)}")
        _insert(connection, address, table, _COLUMNS, rows)


def write_report(address: str, table: str, columns: Sequence[Column]) -> None:
    """Replace the rows of a table that holds a report, in one transaction.

    The table itself stays as long as its columns keep their types, since views and grants hang on it. It gains any new
    column, such as a new shop's.
    """
    wanted = {column.name: _TYPES[column.kind] for column in columns}
    with _opened(address, "rwc") as connection:
        present = _report_columns(connection, address, table)
        if any(present.get(each.name, wanted[each.name]) != wanted[each.name] for each in columns if _is_filled(each)):
            connection.execute(f"DROP TABLE {quoted(table)}")
            present = {}
        added = [f"{_quoted_name(name)} {kind}" for name, kind in wanted.items() if name not in present]
        if not present:
            connection.execute(f"CREATE TABLE {quoted(table)} ({', '.join(added)}, CONSTRAINT {_MARK} CHECK (1 = 1))")
        for column in added if present else ():
            connection.execute(f"ALTER TABLE {quoted(table)} ADD COLUMN {column}")
        connection.execute(f"DELETE FROM {quoted(table)}")
        values = ([None if v is None else str(v) for v in c.values] if c.kind is Decimal else c.values for c in columns)
        _insert(connection, address, table, list(wanted), zip(*values, strict=True))


def _is_filled(column: Column) -> bool:
    return any(each is not None for each in column.values)


def _report_columns(connection: Any, address: str, table: str) -> dict[str, str]:
    """Give the columns of a table with their types, or none if it doesn't exist. It must hold a report."""
    if is_postgres(address):
        sql = """SELECT attname, upper(format_type(atttypid, NULL)) FROM pg_attribute
                 WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped"""
        columns = dict(connection.execute(sql, [quoted(table)]).fetchall())
        sql = "SELECT 1 FROM pg_constraint WHERE conrelid = to_regclass(%s) AND conname = %s"
        is_marked = connection.execute(sql, [quoted(table), _MARK]).fetchone()
    else:
        columns = dict(connection.execute("SELECT name, type FROM pragma_table_info(?)", [table]))
        sql = "SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE AND instr(sql, ?)"
        is_marked = connection.execute(sql, [table, _MARK]).fetchone()
    if columns and not is_marked:
        raise InputError(f'--write-table: "{table}" exists, and no report wrote it. Name a new table.')
    return columns


def _insert(connection: Any, address: str, table: str, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    target = f"{quoted(table)} ({', '.join(map(_quoted_name, names))})"
    if not is_postgres(address):
        connection.executemany(f"INSERT INTO {target} VALUES ({', '.join('?' * len(names))})", rows)
        return
    with connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


@contextmanager
def _opened(address: str, mode: str) -> Iterator[Any]:
    if is_postgres(address):
        with connected(address) as connection, connection.transaction():
            yield connection
        return
    uri = f"{Path(address.removeprefix('sqlite:///')).absolute().as_uri()}?mode={mode}"
    try:
        with closing(sqlite3.connect(uri, timeout=30, isolation_level=None, uri=True)) as connection, connection:
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            connection.execute("BEGIN")
            yield connection
    except sqlite3.Error as error:
        raise InputError(f"{address}: {error}.") from None
