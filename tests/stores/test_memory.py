"""A run without a store gives its items back as they came, wherever they waited."""

import random
from collections import defaultdict
from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from offers import invented

from scrapy_entityres import resolve
from scrapy_entityres.runtime.text_column import TextColumn
from scrapy_entityres.stores import spool


@pytest.mark.parametrize(
    "value",
    ["\ud800\0", 2**70, b"x", (1, [2.5, {3: None}]), Decimal("1.10"), date(2026, 1, 2), np.float32(2), bytearray(b"x"),
     defaultdict(list), {1}, [object]],
    ids=lambda value: type(value).__name__,
)  # fmt: skip
def test_a_value_keeps_its_type(value):
    [survivor] = resolve([{"title": "Whisk", "extra": value}])
    assert (type(survivor["extra"]), survivor["extra"]) == (type(value), value)


@pytest.mark.parametrize("has_room", [True, False])
def test_items_wait_on_disk_or_else_in_memory(monkeypatch, has_room):
    rows = [row | {"seen_at": "2026-03-01"} for row in invented(50)]
    rows += [row | {"price": "1 €"} for row in random.Random(0).sample(rows, 20)]
    expected = resolve(rows)
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", 1000)
    monkeypatch.setattr("scrapy_entityres.stores.memory.MemoryStore.items_a_batch", 7)
    if not has_room:
        monkeypatch.setattr(spool.tempfile, "TemporaryFile", lambda buffering: open("/dev/full", "r+b", 0))  # noqa: PTH123, SIM115
    assert resolve(rows) == expected


@given(st.lists(st.text("aé\0\ud800😀", max_size=4), min_size=1), st.randoms())
def test_a_text_column_reads_as_its_list_does(texts, rng):
    column, places = (
        TextColumn.joined([TextColumn.of(texts[:2]), TextColumn.of(texts[2:])]),
        rng.choices(range(len(texts)), k=5),
    )
    assert list(column) == texts and column[1:3] == texts[1:3]
    expected = [texts[place] for place in places]
    assert (
        [column[n] for n in places]
        == list(column[np.array(places)])
        == list(column.select(np.array(places)))
        == expected
    )


@given(st.lists(st.from_regex("(abcdefg?){0,2}[aé\0😀]{0,9}", fullmatch=True)))
def test_a_text_column_ranks_its_texts_as_sorting_does(texts):
    ordered = sorted(set(texts))
    column, expected = TextColumn.of(texts), [ordered.index(text) for text in texts]
    assert column.ranks().tolist() == column._ranks_by_bytes().tolist() == expected
