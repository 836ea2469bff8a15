"""A large run keeps its columns on disk and works on a part at a time. Neither changes a result."""

import io
import mmap
import pickle
import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from offers import invented

from scrapy_entityres import resolve
from scrapy_entityres.runtime import batch_sizes, disk
from scrapy_entityres.runtime.arrays import compacted, grouped
from scrapy_entityres.runtime.text_column import TextColumn

ROWS = [
    row | {"seen_at": "2026-03-01", "url": f"https://{row['source']}.example/p/{row['id']}"}
    for row in invented(400, shops=4)
]
SMALL = {"disk._MOST_IN_MEMORY": 500, "memory._WORTH_RELEASING": 0} | {
    f"batch_sizes.{name}": min(size, 170 + size % 97) for name, size in vars(batch_sizes).items() if name.isupper()
}


class SmallDisk(io.BytesIO):
    """A file that takes 2,000 bytes, and cuts the last write short as a full disk does."""

    def write(self, data):
        return super().write(data[: 2000 - self.tell()])


def two_nights(store):
    return [resolve(rows, store=store) for rows in (ROWS[40:], ROWS[:40])]


def test_small_parts_on_disk_give_the_same_survivors(monkeypatch, tmp_path):
    expected = resolve(ROWS), two_nights(tmp_path / "whole.db")
    for name, value in SMALL.items():
        monkeypatch.setattr(f"scrapy_entityres.runtime.{name}", value)
    assert (resolve(ROWS), two_nights(tmp_path / "parts.db")) == expected
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert resolve(ROWS) == expected[0]


def test_bytes_come_back_whole_from_a_file_and_from_a_full_disk(monkeypatch):
    monkeypatch.setattr(disk, "_MOST_IN_MEMORY", 500)
    parts = [bytes([number]) * 300 for number in range(20)]

    def joined():
        writer = disk.BytesWriter()
        for part in parts:
            writer.add(part)
        return writer.finish()

    assert isinstance(mapped := joined(), mmap.mmap)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda buffering: SmallDisk())
    assert mapped[:] == joined() == b"".join(parts)


def test_a_column_on_disk_can_be_sent_to_a_worker(monkeypatch):
    monkeypatch.setattr(disk, "_MOST_IN_MEMORY", 10)
    texts = [row["title"] for row in ROWS]
    assert list(pickle.loads(pickle.dumps(TextColumn.of(texts)))) == texts


@pytest.mark.parametrize("most", [20, 2**30, 2**62])
@given(data=st.data())
def test_numbers_are_compacted_as_numpy_does_it(most, data):
    numbers = np.array(data.draw(st.lists(st.integers(0, most))) * 2, np.int64)
    assert all(map(np.array_equal, compacted(numbers), np.unique(numbers, return_inverse=True)))
    first, second, places = grouped(numbers % 2**31, numbers % 7)
    pairs = list(zip(numbers % 2**31, numbers % 7, strict=True))
    assert list(zip(first, second, strict=True)) == sorted(set(pairs))
    assert list(zip(first[places], second[places], strict=True)) == pairs
