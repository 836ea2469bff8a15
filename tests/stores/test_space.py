"""A store keeps only what changed from night to night, and gives every item back as it came."""

import random
from contextlib import closing
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from offers import invented, json_lines, night

from scrapy_entityres import resolve
from scrapy_entityres.runs.intake.upsert import Upserter
from scrapy_entityres.stores import deltas, read_store
from scrapy_entityres.stores.codec import encode

TEXTS = st.text(alphabet=',"a:[]{}\\\0é\ud800', max_size=6)
VALUES = st.recursive(TEXTS | st.integers() | st.none(), lambda each: st.lists(each) | st.dictionaries(TEXTS, each))
FIELDS = st.dictionaries(TEXTS, VALUES, max_size=5)


@given(FIELDS, FIELDS, FIELDS)
def test_a_delta_gives_back_the_very_text(kept, old, new):
    base, text = (encode({"about": "x" * 200} | kept | each) for each in (old, new))
    stored = deltas.shortened(text, 7, base)
    assert (deltas.expanded(stored, base) if deltas.is_delta(stored) else stored) == text
    assert len(stored) <= len(text)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_each_night_s_item_comes_back_as_it_went_in(kind, request, tmp_path):
    address = request.getfixturevalue("postgres") if kind == "postgres" else str(tmp_path / "s.db")
    item = {"source": "a", "id": 1, "title": "Whisk", "description": "Of steel. " * 30}
    extras = [{"rank": 1}, {"rank": 2}, {"rank": Decimal("2.0"), "tags": {"a"}}, {}, {"meta": {"rank": 2**70, "n": 1}},
              {"description": "Of wood. " * 30}, {"description": "Of wood. " * 30, "rank": 3}]  # fmt: skip
    for extra in extras:
        resolve([item | extra], store=address)
    with closing(read_store(address)) as store:
        [record] = store.observations.with_history([1])
        stored = store.db.column("SELECT fields FROM observations ORDER BY number")
    assert [repr(each.fields) for each in record.observations] == [repr(item | extra) for extra in extras]
    assert list(map(deltas.is_delta, stored)) == [False, True, True, True, True, False, True]


def test_an_old_feed_that_is_loaded_twice_adds_its_history_once(report):
    rows = [row | {"description": "Of steel. " * 30} for row in invented(1, shops=1)]
    for day, price in ((5, 9), (2, 8), (2, 8)):
        night(day, [rows[0] | {"price": price}])
    with closing(read_store("s.db")) as store:
        assert len(store.observations.with_history([1])[0].observations) == 2


def test_fifteen_nights_with_a_changing_rank_take_at_most_three_times_the_space(data, tmp_path):
    rows = json_lines((data / "abt_buy" / "records.jsonl").read_text())
    for day in range(1, 16):
        for name, rng in (("calm", random.Random(0)), ("ranked", random.Random(day))):
            extra = ({"rank": rng.randrange(100_000), "seen_at": f"2026-03-{day:02}T02:00:00Z"} for _ in rows)
            resolve(map(dict.__or__, rows, extra), store=tmp_path / name)
    ratio = (tmp_path / "ranked").stat().st_size / (tmp_path / "calm").stat().st_size
    print(f"{ratio:.2f} times the space")
    assert ratio <= 3


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_an_unchanged_item_is_upserted_without_being_read_again(kind, request, tmp_path, monkeypatch):
    address = request.getfixturevalue("postgres") if kind == "postgres" else str(tmp_path / "s.db")
    sale = {"price": 9, "sale_price": 7, "sale_end": "2026-03-01"}
    rows = [
        {"source": "a", "id": n, "title": f"Whisk W{n}00"} | each for n, each in enumerate([{"price": 5}, {}, sale])
    ]
    resolve([row | {"seen_at": "2026-03-01"} for row in rows], store=address)
    upsert, read = Upserter.upsert, []
    monkeypatch.setattr(
        Upserter,
        "upsert",
        lambda self, items, *rest: read.extend(e.base_id for e in items) or upsert(self, items, *rest),
    )
    rows[1]["price"] = 6
    offers = [each["offers"][0] for each in resolve([row | {"seen_at": "2026-03-03"} for row in rows], store=address)]
    assert read == ["1", "2"]
    assert sorted((each["id"], each["price"], each["seen_at"][:10]) for each in offers) == [
        (str(number), price, "2026-03-03") for number, price in enumerate(["5.00", "6.00", "9.00"])
    ]
