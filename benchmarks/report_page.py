"""Time how long a large HTML report takes to write, and to open in Chromium beside a page of ten products.

Usage: python benchmarks/report_page.py [PRODUCTS] [SHOPS]
"""

from __future__ import annotations

import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from scrapy_entityres import cli, resolve

_WORDS = [
    "Kettle",
    "Lamp",
    "Blender",
    "Speaker",
    "Toaster",
    "Heater",
    "Router",
    "Steel",
    "Compact",
    "Wireless",
    "Glass",
]


def offers(products: int, shops: int, night: int) -> Iterator[dict[str, object]]:
    """Every shop lists every product under its barcode, in its own words. A tenth of the prices move each night."""
    rng = random.Random(0)
    for number in range(products):
        digits = f"400{number:09}"
        barcode = digits + str(-sum(int(each) * (3 if n % 2 else 1) for n, each in enumerate(digits)) % 10)
        words, price = ["Norvik", *rng.sample(_WORDS, 4), f"NX{number}"], rng.uniform(5, 500)
        for shop in range(shops):
            title, amount = " ".join(rng.sample(words, 6)), price * rng.uniform(0.8, 1.2)
            amount *= 0.9**night if rng.random() < 0.1 else 1
            sku = str(rng.randrange(10**9))
            url = f"https://shop{shop}.example/{title.lower().replace(' ', '-')}/{sku}"
            yield {"url": url, "sku": sku, "title": title, "gtin": barcode, "price": f"{amount:.2f} €"} | {
                "seen_at": f"2026-03-0{night + 1}T02:00:00Z"
            }


def write_report(folder: Path, products: int, shops: int) -> tuple[Path, float]:
    store, page = folder / f"{products}.db", folder / f"{products}.html"
    for night in range(2):
        resolve(offers(products, shops, night), store=store, reference="shop0.example")
    start = time.perf_counter()
    assert not cli.main(["matrix", "--store", str(store), "-o", str(page)])
    return page, time.perf_counter() - start


def open_report(browser: Browser, path: Path) -> tuple[float, float]:
    """Give the seconds until the first rows are drawn, and then until the details of a row far down are."""
    page, start = browser.new_page(), time.perf_counter()
    page.goto(path.as_uri())
    page.locator("main tbody tr").first.wait_for()
    loaded = time.perf_counter() - start
    page.get_by_role("button", name="sku", exact=True).click()
    start = time.perf_counter()
    page.locator("main td.cheapest button").first.dispatch_event("click")
    page.locator("dialog svg").wait_for()
    opened = time.perf_counter() - start
    page.close()
    return loaded, opened


def main(products: int = 20_000, shops: int = 20) -> None:
    print("| Products | File | Writing | Loading | Opening an offer |\n|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        written = {size: write_report(Path(folder), size, shops) for size in (10, products)}
        with sync_playwright() as playwright:
            options = ["--disable-background-networking"]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
            for size, (path, seconds) in written.items():
                loaded, opened = map(median, zip(*(open_report(browser, path) for _ in range(5)), strict=True))
                megabytes = path.stat().st_size / 1e6
                print(f"| {size:,} | {megabytes:.1f} MB | {seconds:.0f} s | {loaded:.2f} s | {opened:.2f} s |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
