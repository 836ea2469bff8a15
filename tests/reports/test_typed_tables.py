"""A report goes to Parquet, or to a table in the user's own database, with one type for each column."""

import sqlite3
from contextlib import closing, contextmanager
from decimal import Decimal

import psycopg
import pytest
from offers import night, priced
from pyarrow import parquet

ODD_SHOP = 'b.example "%s?'


@contextmanager
def connected(address):
    is_file = address.endswith(".db")
    with closing(
        sqlite3.connect(address, isolation_level=None) if is_file else psycopg.connect(address, autocommit=True)
    ) as db:
        yield db


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else "mine.db"


def test_a_table_is_replaced_and_gains_a_new_shop_under_its_view(report, database):
    night(1, priced("Whisk\0", me=6), reference="me")
    assert report("matrix", "--database", database, "--write-table", "prices") == []
    with connected(database) as db:
        db.execute("CREATE VIEW gaps AS SELECT my_gap FROM prices")
    night(2, priced("Whisk\0", me=6, **{ODD_SHOP: "4.50"}))
    report("matrix", "--database", database, "--write-table", "prices")
    with connected(database) as db:
        assert db.execute("SELECT my_gap * 2 FROM gaps").fetchall() == [(3,)]
        assert db.execute('SELECT "b.example ""%s?", my_rank FROM prices').fetchall() == [(4.5, 2)]


def test_a_table_of_the_user_s_own_is_not_replaced(entityres, database):
    night(1, priced("Whisk", a=6))
    with connected(database) as db:
        db.execute("CREATE TABLE prices AS SELECT 'mine' AS title")
    code, _, err = entityres("matrix", "--store", "s.db", "--database", database, "--write-table", "prices")
    assert code == 2 and "no report wrote it" in err
    with connected(database) as db:
        assert db.execute("SELECT * FROM prices").fetchall() == [("mine",)]
    assert "--database" in entityres("matrix", "--store", "s.db", "--write-table", "prices")[2]


@pytest.mark.parametrize("command", ["matrix", "matrix --long", "changes", "summary", "history", "status", "log"])
def test_every_table_goes_to_parquet_and_to_sql(report, command):
    for day, price in ((1, 5), (2, 4)):
        night(day, priced("Whisk", me={"price": 6, "cost": 3, "map": 5}, a=price), reference="me")
    rows = report(*command.split())
    report(*command.split(), "-o", "t.parquet", "--database", "mine.db", "--write-table", "t")
    table = parquet.read_table("t.parquet")
    assert (table.column_names, table.num_rows) == (list(rows[0]), len(rows))
    with connected("mine.db") as db:
        assert db.execute("SELECT count(*) FROM t").fetchone() == (len(rows),)


def test_money_is_decimal_in_parquet_even_on_a_night_without_rows(report):
    schemas = []
    for day, price in enumerate(("5", "4.99", "4.99"), 1):
        night(day, priced("Whisk", a=price))
        report("changes", "-o", f"{day}.parquet")
        schemas.append(parquet.read_schema(f"{day}.parquet"))
    assert schemas[0] == schemas[1] == schemas[2]
    assert parquet.read_table("2.parquet")["new_price"].to_pylist() == [Decimal("4.99")]
