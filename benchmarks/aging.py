"""Time a morning's commands on a young store and on old ones. This is the part `nights` of speed.py."""

from __future__ import annotations

import contextlib
import io
import json
import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path

from labelled import Row
from timed import measure

from scrapy_entityres import cli

AGES = (6, 60, 365)
REPORTS = ("changes", "status", "matrix", "summary")
_REPRICED = 0.3


def nights(rows: list[Row]) -> Iterator[list[Row]]:
    """Give the offers of one night after another, each with some new prices."""
    rng = random.Random(0)
    usual = [rng.uniform(5, 300) for _ in rows]
    prices = usual
    for night in range(max(AGES) + 1):
        prices = [
            base * rng.uniform(0.9, 1.1) if rng.random() < _REPRICED else last
            for base, last in zip(usual, prices, strict=True)
        ]
        seen_at = f"{date(2025, 1, 1) + timedelta(night)}T02:00:00Z"
        yield [row | {"price": f"{price:.2f} €", "seen_at": seen_at} for row, price in zip(rows, prices, strict=True)]


def compare_ages(rows: list[Row], folder: Path, new_store: Callable[[], object]) -> None:
    """Print each command's median time over three nights around each age. The ages take turns."""
    settings = ["--no-survivors", "-s", "complete=1", "-s", f"reference={rows[0]['source']}"]
    growing = str(new_store())
    stores = {}
    for night, offers in enumerate(nights(rows), 1):
        is_timed = any(abs(night - age) <= 1 for age in AGES)
        path = folder / f"night{night if is_timed else ''}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in offers))
        if night + 1 in AGES:
            stores[night + 1] = growing if night + 1 == max(AGES) else str(new_store())
        with contextlib.redirect_stderr(io.StringIO()):
            if stores.get(night + 1, growing) != growing:
                assert not cli.main(["copy", "--store", growing, stores[night + 1]])
            if night + 1 < max(AGES):
                assert not cli.main(["resolve", str(path), "--store", growing, *settings])
    seconds = defaultdict(list)
    for offset in (-1, 0, 1):
        for age, store in stores.items():
            output = "-o", folder / "out.jsonl"
            commands = {"resolve": ["resolve", folder / f"night{age + offset}.jsonl", *settings[1:], *output]}
            commands |= {name: [name, *output] for name in REPORTS}
            commands["page"] = ["matrix", "-o", folder / "page.html"]
            for name, arguments in commands.items():
                seconds[name, age].append(measure("-m", "scrapy_entityres", *arguments, "--store", store).seconds)
    for name in commands:
        young, *older = (statistics.median(seconds[name, age]) for age in AGES)
        ratios = (f"{each / young:.2f} times on night {age}" for age, each in zip(AGES[1:], older, strict=True))
        print(f"=> {name}: {young:.2f} s on night {AGES[0]}, {' and '.join(ratios)}", flush=True)
