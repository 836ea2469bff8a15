"""A question about today reads no more of an old store than of a young one."""

import pytest
from offers import invented, night, priced

from scrapy_entityres.stores import sqlite

COMMANDS = ["status", "changes", "matrix", "summary", "suggest", "digest"]


@pytest.mark.slow
def test_the_work_of_the_database_on_offers_does_not_grow_with_the_nights(entityres, monkeypatch):
    """SQLite counts the steps of its statements, which unlike a time is the same on every machine."""

    def counting(path, timeout):
        connection = connect(path, timeout)
        connection.set_progress_handler(lambda: steps.append(1), 100)
        return connection

    def work(command):
        steps.clear()
        assert entityres(command, "--store", "s.db")[0] == 0
        return len(steps)

    connect, steps, found = sqlite._connect, [], {}
    monkeypatch.setattr(sqlite, "_connect", counting)
    rows = invented(60)
    for day in range(1, 31):
        night(day, [row | {"price": 50 + (day + place) % 9} for place, row in enumerate(rows)], reference="shop0")
        if day in (12, 30):
            found[day] = list(map(work, COMMANDS))
    assert all(0 < old < 1.2 * young for young, old in zip(found[12], found[30], strict=True)), found


def test_a_change_is_still_found_against_a_price_of_long_ago(report):
    for day, price in enumerate([20, None, "", None, 18], 1):
        night(day, priced("Whisk", a=price, b=day) + priced("Kettle", b=9, **{"a": 30 - day} if day in (1, 5) else {}))
    found = [(row["title"], row["old_price"], row["new_price"]) for row in report("changes") if row["source"] == "a"]
    assert found == [("Kettle", "29.00", "25.00"), ("Whisk", "20.00", "18.00")]
