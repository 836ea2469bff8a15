"""`open_store` gives each command's rows in Python's own types."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from market import load_market
from offers import night, priced

from scrapy_entityres import EntityResError, open_store

KETTLE = "Norvik Kettle K200"


def as_json(value):
    if isinstance(value, dict):
        return {name: as_json(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(as_json, value))
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    return f"{value:f}" if isinstance(value, Decimal) else value


def test_each_method_gives_its_command_s_rows(report):
    load_market()
    calls = {
        "matrix --only matched --columns category": {"only": "matched", "columns": ["category"]},
        "matrix --long --as-of 2026-03-05 --with-shipping": {
            "long": True,
            "as_of": date(2026, 3, 5),
            "with_shipping": True,
        },
        "changes --only matched --threshold 3": {"only": "matched", "threshold": 3},
        "changes --since-run 3 --where change=drop --where change=rise": {
            "since_run": 3,
            "where": {"change": ["drop", "rise"]},
        },
        "summary --daily --by category": {"daily": True, "by": "category"},
        "suggest --offset=-0.01 --min-margin 5": {"offset": -0.01, "min_margin": 5},
        "history shop1:3 --rivals": {"name": "shop1:3", "rivals": True},
        "status --max-age 5000000": {"max_age": 5_000_000},
        "quality": {},
        "export": {},
        "export --members": {"members": True},
    }
    with open_store("s.db") as store:
        for command, keywords in calls.items():
            rows = getattr(store, command.split()[0])(**keywords)
            assert rows and as_json(rows) == report(*command.split()), command


def test_money_and_times_have_their_types_and_a_later_night_is_seen(entityres, tmp_path, monkeypatch):
    night(1, priced(KETTLE, me="€20", a="€21"), reference="me")
    store = open_store("s.db")
    night(2, priced(KETTLE, a="€19"))
    monkeypatch.chdir(tmp_path.parent)
    change = store.changes()[0]
    assert (change["new_price"], change["seen_at"]) == (Decimal("19.00"), datetime(2026, 3, 2, 2, tzinfo=UTC))
    assert store.export()[0]["offers"][0]["price"] == Decimal("19.00")
    assert [row["date"] for row in store.summary(daily=True)] == [date(2026, 3, 1), date(2026, 3, 2)]


def test_mistakes_are_named(entityres, tmp_path):
    with pytest.raises(EntityResError, match="no such store"):
        open_store("s.db")
    night(1, priced(KETTLE, a=20, b=21))
    night(2, priced(KETTLE, a=20))
    with open_store(tmp_path / "s.db") as store:
        with pytest.raises(EntityResError, match="needs your own catalogue"):
            store.suggest()
        with pytest.raises(EntityResError, match="is not one of matched"):
            store.matrix(only="mine")
        with pytest.raises(TypeError, match="as_off"):
            store.matrix(as_off="2026-03-01")
        with pytest.raises(EntityResError, match="b has a problem"):
            store.status(check=True)
    with pytest.raises(EntityResError, match="closed"):
        store.matrix()
