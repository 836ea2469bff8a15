"""Time the product beside its peer, and beside itself at other sizes. Every figure is of a whole process.

Usage: python benchmarks/speed.py DATA_DIR [PART...]

The offers are made from the titles in DATA_DIR/titles_large. It needs the `benchmarks` extra.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

import invented
from aging import compare_ages
from labelled import Row, entity_by_id, read_rows, read_set
from learning import with_barcodes
from scoring import score
from timed import Measured, entityres, measure

BASELINES = Path(__file__).with_name("baselines.py")
CRAWL = Path(__file__).with_name("crawl.py")
MAKE_OFFERS = Path(__file__).with_name("make_offers.py")
REAL_SETS = ("grocery_il", "walmart_amazon", "till_au")
PARTS = (
    "peer",
    "real",
    "learning",
    "million",
    "incremental",
    "repricing",
    "nights",
    "page",
    "start_up",
    "crawls",
    "corners",
    "profiles",
    "hosts",
    "coordinator",
)
REPEATS = 3


class Bench:
    def __init__(self, data: Path, folder: Path) -> None:
        self._data = data
        self._folder = folder
        self._output = folder / "out.jsonl"

    def peer(self) -> None:
        offers = self._offers(100_000)
        ratios = []
        for _ in range(REPEATS):
            ours = self._resolve("100,000 offers, memory", offers / "records.jsonl")
            f1 = score(read_set(offers), self._entities()).f1
            ratios.append(self._peer("splink", offers) / ours.seconds)
        print(f"=> {statistics.median(ratios):.1f} times Splink's speed, F1 {f1:.3f}")
        print(f"=> SQLite takes {self._in_sqlite.seconds / ours.seconds:.2f} times as long")

    def real(self) -> None:
        for name in REAL_SETS:
            ours = self._resolve(name, self._data / name / "records.jsonl").seconds
            tfidf, splink = (self._peer(peer, self._data / name) / ours for peer in ("tfidf", "splink"))
            print(f"=> {tfidf:.2f} times TF-IDF's speed, and {splink:.2f} times Splink's")

    def learning(self) -> None:
        for name in REAL_SETS:
            path = self._write(with_barcodes(read_set(self._data / name)))
            ratios = []
            for _ in range(3):
                plain, learning = (self._resolve(name, path, "-s", f"learn={on}").seconds for on in (False, True))
                ratios.append(learning / plain)
            print(f"=> learning from barcodes takes {statistics.median(ratios):.2f} times as long")

    def million(self) -> None:
        offers = self._offers(1_000_000)
        large = self._resolve("1,000,000 offers, memory", offers / "records.jsonl")
        f1 = score(read_set(offers), self._entities()).f1
        print(f"=> {large.seconds / self._in_memory.seconds:.1f} times 100,000 offers, F1 {f1:.3f}")

    def incremental(self) -> None:
        whole = read_set(self._offers(101_000))
        store = self._folder / "growing.db"
        start_up = self._resolve("No offers", self._write([])).seconds
        first = self._resolve("100,000 offers, SQLite", self._write(whole.rows[1000:]), "--store", store)
        more = self._resolve("1,000 more", self._write(whole.rows[:1000]), "--store", store)
        entityres("export", "--store", store, "-o", self._output)
        grown = self._entities()
        self._resolve("All from scratch", self._write(whole.rows))
        agreement = score(replace(whole, truth=self._entities()), grown).f1
        print(f"=> {(more.seconds - start_up) / (first.seconds - start_up):.2f} of the first run, F1 {agreement:.4f}")

    def repricing(self) -> None:
        rows = read_rows(self._offers(100_000))
        ratios = []
        for repeat in range(REPEATS):
            store = "--store", self._folder / f"repriced{repeat}.db"
            first = self._resolve("100,000 offers, SQLite", self._write(rows), *store).seconds
            night = self._resolve("A tenth with new prices", self._write(_repriced(rows, 0)), *store).seconds
            quiet = entityres("resolve", self._write(_repriced(rows, 1)), *store, "--no-survivors")[0].seconds
            ratios.append((night / first, quiet / first))
        night, quiet = map(statistics.median, zip(*ratios, strict=True))
        print(f"=> {night:.2f} of the first run, and {quiet:.2f} without survivors")

    def nights(self) -> None:
        sys.path.append(str(Path(__file__).parents[1] / "tests"))
        from servers import Postgres

        rows, numbers = read_rows(self._offers(5000)), count()
        print("SQLite", flush=True)
        compare_ages(rows, self._folder, lambda: self._folder / f"aging{next(numbers)}.db")
        print("PostgreSQL", flush=True)
        with Postgres() as server:
            compare_ages(rows, self._folder, server.new_database)

    def page(self) -> None:
        store = "--store", self._folder / "wide.db"
        for night in range(2):
            path = self._write(invented.wide_market(20_000, 20, night))
            entityres("resolve", path, *store, "--no-survivors", "-s", "reference=shop0.example")
        times = [
            [entityres("matrix", *store, "-o", self._folder / name)[0].seconds for name in ("matrix.csv", "page.html")]
            for _ in range(REPEATS)
        ]
        ratio = statistics.median(page / table for table, page in times)
        megabytes = (self._folder / "page.html").stat().st_size / 1e6
        print(f"=> the page takes {times[-1][1]:.0f} s and {megabytes:.0f} MB, {ratio:.2f} times the time of the CSV")

    def start_up(self) -> None:
        def seconds(*arguments: object) -> float:
            return statistics.median(measure(*arguments).seconds for _ in range(2 * REPEATS + 1))

        offers = self._write(read_rows(self._offers(100)))
        store = "--store", self._folder / "tiny.db"
        entityres("resolve", offers, *store, "--no-survivors")
        status, numpy = seconds("-m", "scrapy_entityres", "status", *store), seconds("-c", "import numpy")
        print(f"=> status takes {status:.2f} s, {status / numpy:.1f} times as long as importing NumPy")
        plain, matched = seconds(CRAWL, offers, 100), seconds(CRAWL, offers, 100, "EntityResolutionPipeline")
        print(f"=> the pipeline adds {matched - plain:.2f} s to a crawl of 100 items, {matched / plain:.2f} times")

    def crawls(self) -> None:
        rows = read_rows(self._offers(101_000))
        plain = self._crawl(rows[:50_000])
        collected = self._crawl(rows[:50_000], "EntityCollectPipeline", self._folder / "collected.db")
        print(f"=> collecting: {collected:.0f} items/s, {collected / plain:.0%} of {plain:.0f} without")
        rates = []
        for size in (10_000, 100_000):
            # The same share of the new offers has a match in either store.
            rows, store = read_rows(self._offers(size + 1000)), self._folder / f"tagged{size}.db"
            entityres("resolve", self._write(rows[1000:]), "--store", store, "-o", self._output)
            rates.append(self._crawl(rows[:1000], "EntityTagPipeline", store))
        print(
            f"=> tagging: {rates[0]:.0f} and {rates[1]:.0f} items/s, {rates[0] / rates[1]:.2f} times the time per item"
        )

    def corners(self) -> None:
        rows, rng = read_rows(self._offers(50_000)), random.Random(0)
        ordinary = self._resolve("50,000 ordinary offers", self._write(rows)).seconds
        title = "Norvik Cast Iron Skillet KT-2800 28 cm"
        corners = {
            "identical titles": [row | {"title": title} for row in rows],
            "identical titles, each with a SKU": [row | {"title": title, "sku": row["id"]} for row in rows],
            "titles that differ by one number": [
                row | {"title": f"Norvik Spare Part {n}"} for n, row in enumerate(rows)
            ],
        }
        for name, offers in corners.items():
            print(f"=> {self._resolve(f'50,000 {name}', self._write(offers)).seconds / ordinary:.2f} times ordinary")
        ordinary = self._resolve("2,000 ordinary offers", self._offers(2000) / "records.jsonl").seconds
        parts = ["Norvik", "Cast Iron", "Skillet", "KT-2800", "28 cm"]
        titles = (
            " ".join([*rng.sample(parts, 5), *rng.sample(["New", "Sale", "Genuine", "Pan", ""], 2)]) for _ in rows
        )
        shops = ({"source": f"shop{n}", "id": "1", "title": next(titles), "price": 30 + n % 7} for n in range(2000))
        crowd = self._resolve("One product in 2,000 shops, each with its own wording", self._write(shops))
        print(f"=> {crowd.seconds / ordinary:.2f} times ordinary")

    def profiles(self) -> None:
        offers = self._resolve("180,000 offers", self._offers(180_000) / "records.jsonl").seconds
        planted = invented.addresses(180_000, random.Random(0))
        for profile in ("text", "organization"):
            seconds = self._resolve(
                f"180,000 addresses, {profile}", self._write(planted.rows), "--profile", profile
            ).seconds
            print(f"=> {seconds / offers:.2f} times the offers, {score(planted, self._entities())}")
        times = []
        for size in (20_000, 200_000):
            planted = invented.documents(size, random.Random(0))
            times.append(
                self._resolve(f"{size:,} documents", self._write(planted.rows), "--profile", "document").seconds
            )
        print(f"=> {times[1] / times[0]:.1f} times 20,000 documents, {score(planted, self._entities())}")

    def hosts(self) -> None:
        sys.path.append(str(Path(__file__).parents[1] / "tests"))
        from servers import Dask, Postgres

        records = self._offers(100_000) / "records.jsonl"
        with Postgres() as server:
            seconds = self._resolve("100,000 offers, PostgreSQL", records, "--store", server.new_database()).seconds
        print(f"=> {seconds / self._in_sqlite.seconds:.2f} times SQLite")
        with Dask(workers=2) as cluster:
            seconds = self._resolve("100,000 offers, Dask", records, "-s", f"executor={cluster.address}").seconds
        print(f"=> {seconds / self._in_memory.seconds:.2f} times local")

    def coordinator(self) -> None:
        """The memory is that of the command alone, since the database and the cluster are no children of it."""
        sys.path.append(str(Path(__file__).parents[1] / "tests"))
        from servers import Dask, Postgres

        records = self._offers(1_000_000) / "records.jsonl"
        with Postgres() as server, Dask(workers=2) as cluster:
            options = "--store", server.new_database(), "-s", f"executor={cluster.address}"
            self._resolve("1,000,000 offers, PostgreSQL and Dask", records, *options)

    def _peer(self, name: str, folder: Path) -> float:
        """Give the seconds that a peer takes to score its pairs. Its start, clustering and output are not counted."""
        measured = measure(BASELINES, name, folder)
        f1, seconds = map(float, re.findall(r"(?:F1|seconds) ([\d.]+)", measured.output)[-2:])
        print(f"{name}: {seconds:.1f} s, {measured.gib:.2f} GiB, F1 {f1:.3f}", flush=True)
        return seconds

    @cached_property
    def _in_memory(self) -> Measured:
        return self._resolve("100,000 offers, memory", self._offers(100_000) / "records.jsonl")

    @cached_property
    def _in_sqlite(self) -> Measured:
        records = self._offers(100_000) / "records.jsonl"
        return self._resolve("100,000 offers, SQLite", records, "--store", self._folder / "small.db")

    def _offers(self, size: int) -> Path:
        if not (folder := self._folder / str(size)).exists():
            measure(MAKE_OFFERS, self._data, size, folder)
        return folder

    def _write(self, rows: Iterable[Row]) -> Path:
        with (path := self._folder / "in.jsonl").open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return path

    def _resolve(self, label: str, *arguments: object) -> Measured:
        measured, stages = entityres("resolve", *arguments, "-o", self._output)
        with self._output.open("rb") as file:
            written = sum(1 for _ in file)
        print(f"{label}: {measured.seconds:.1f} s, {measured.gib:.2f} GiB, {written:,} entities; {stages}", flush=True)
        return measured

    def _entities(self) -> dict[str, str]:
        with self._output.open("rb") as file:
            return entity_by_id(map(json.loads, file))

    def _crawl(self, rows: list[Row], *pipeline: object) -> float:
        return float(measure(CRAWL, self._write(rows), len(rows), *pipeline).output.split()[-1])


def _repriced(rows: list[Row], night: int) -> Iterable[Row]:
    """Give another tenth of the offers a new price on each night."""
    return (row | {"price": "9.99 €"} if number % 10 <= night else row for number, row in enumerate(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)} (default: all)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.data, Path(folder))
        for part in (each for each in PARTS if each in (arguments.parts or PARTS)):
            getattr(bench, part)()


if __name__ == "__main__":
    main()
