"""This module copies one store into another, table by table."""

from scrapy_entityres.errors import StoreError
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.stores import schema
from scrapy_entityres.stores.database import Database


def copy_store(source: Database, target: Database) -> None:
    """All of it or, if anything fails, none. What crawlers add meanwhile is not copied."""
    if source.name == target.name or target.value("SELECT count(*) FROM writers"):
        raise StoreError(f"{target.name}: this store is in use. Copy into a new one.")
    with source.snapshot(), target.exclusive(), target.transaction():
        for table, columns in schema.tables(source.version).items():
            names = columns.split(", ")
            width = 2 if table in schema.KEYED_BY_TWO else 1
            key = ", ".join(names[:width])
            select = f"SELECT {columns} FROM {table} {{}} ORDER BY {key} LIMIT {batch_sizes.SQL_ROWS}"
            rows = source.rows(select.format(""))
            while rows:
                target.insert(table, columns, rows)
                rows = source.rows(select.format(f"WHERE ({key}) > ({', '.join('?' * width)})"), *rows[-1][:width])
            if names[0] == "number":
                target.renumber(table)
