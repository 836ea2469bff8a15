"""Fuzz one reader with atheris. Any error but one meant for the user is a fault, and so is a slow input.

Usage: python benchmarks/fuzz.py titles|prices|files CORPUS_DIR [-max_total_time=600]
"""

from __future__ import annotations

import gzip
import io
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["scrapy_entityres"]):
    from scrapy_entityres.config import Config
    from scrapy_entityres.errors import EntityResError
    from scrapy_entityres.files.read import read_rows
    from scrapy_entityres.files.read.input_file import InputFile
    from scrapy_entityres.products import identifiers
    from scrapy_entityres.products.pricing.prices import Notation, read_shipping, read_terms
    from scrapy_entityres.products.pricing.unit_prices import QuantityReader
    from scrapy_entityres.profiles import make_profile
    from scrapy_entityres.records.journal import WriteSession
    from scrapy_entityres.records.names import urls
    from scrapy_entityres.records.observations import Record
    from scrapy_entityres.records.roles import OFFERS
    from scrapy_entityres.records.shop_items.rows import with_parents
    from scrapy_entityres.records.shop_items.shown import as_shown
    from scrapy_entityres.runs.intake.ingest import Ingester
    from scrapy_entityres.stores.codec import decode, encode
    from scrapy_entityres.text import normalize as text
    from scrapy_entityres.text import times

CASES = Path(__file__).parents[1] / "tests" / "cases"
MEASURER = QuantityReader(Config())
PROFILE = make_profile(Config())
INGESTER = Ingester(Config(), PROFILE, WriteSession(1, 1, "2026-01-01T00:00:00Z"))
FOLDER = tempfile.TemporaryDirectory()


def titles(data: bytes) -> None:
    title = data.decode("utf-8", "surrogateescape")
    if measure := MEASURER.measure([{"title": title, "size": title[-8:]}]):
        assert measure.price(measure.quantity) == 1
    for read in (text.normalize, identifiers.gtin, identifiers.part_number, urls.canonical_url, times.read_time):
        read(title)


def prices(data: bytes) -> None:
    raw = data.decode("utf-8", "surrogateescape")
    for value, notation in ((raw, Notation()), (raw.split("|"), Notation(raw[-4:], "de", ","))):
        terms = read_terms(value, notation)
        for price in filter(None, (*terms[:4], read_shipping(value, notation, terms.price))):
            assert price.amount is None or price.amount >= 0


def files(data: bytes) -> None:
    (path := Path(FOLDER.name) / "input").write_bytes(data)
    reading = InputFile(str(path), INGESTER.mappings.is_header, keeps_attributes=True, reject=lambda *details: None)
    with suppress(EntityResError):
        for _, row in with_parents(read_rows(reading), (OFFERS,), lambda row: False):
            staged_items, _ = INGESTER.admit(row, "input")
            for staged in staged_items:
                decode(encode(as_shown(staged.observation).fields))
                PROFILE.summarize([Record("input", staged.base_id, [staged.observation])])


def seeds(target: str) -> list[bytes]:
    if target != "files":
        cases = [json.loads(line) for path in sorted(CASES.glob("*.jsonl")) for line in path.read_bytes().splitlines()]
        texts = (case.get("raw") if target == "prices" else case.get("a", {}).get("title") for case in cases)
        return [each.encode() for each in texts if isinstance(each, str)]
    from openpyxl import Workbook

    book, saved = Workbook(), io.BytesIO()
    for row in (["title", "price"], ["Whisk", 3.5]):
        book.active.append(row)
    book.save(saved)
    table = 'id;title;price;seen_at\n1;"Crème ""XL""";3,50;25/03/2026\n'
    line = b'{"title": ["Whisk"], "offers": {"price": 3.5}, "url": "https://a.example/p?x=1", "gtin": 4006381333931}'
    feed = b"<?xml version='1.0'?><items><item><title>Whisk</title><tags><value>a</value></tags></item></items>"
    tables = [table.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252", "gb18030")]
    items = [json.loads(each) for path in CASES.glob("*items.jsonl") for each in path.read_bytes().splitlines()]
    shops = [json.dumps(case["item"]).encode() for case in items]
    shops += [path.read_bytes() for path in sorted((CASES / "files").iterdir()) if ".expected" not in path.name]
    return [*shops, *tables, line, b"[%b,\n%b]" % (line, line), feed, gzip.compress(line), saved.getvalue()]


if __name__ == "__main__":
    _, target, corpus, *options = sys.argv
    Path(corpus).mkdir(exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (Path(corpus) / f"seed{number}").write_bytes(seed)
    atheris.Setup([__file__, corpus, "-timeout=5", *options], globals()[target])
    atheris.Fuzz()
