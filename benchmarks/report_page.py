"""Time how long a large HTML report takes to write, and to open in Chromium beside a page of ten products.

Usage: python benchmarks/report_page.py [PRODUCTS] [SHOPS]
"""

from __future__ import annotations

import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from invented import wide_market
from playwright.sync_api import Browser, sync_playwright

from scrapy_entityres import cli, resolve


def write_report(folder: Path, products: int, shops: int) -> tuple[Path, float]:
    store, page = folder / f"{products}.db", folder / f"{products}.html"
    for night in range(2):
        resolve(wide_market(products, shops, night), store=store, reference="shop0.example")
    start = time.perf_counter()
    assert not cli.main(["matrix", "--store", str(store), "-o", str(page)])
    return page, time.perf_counter() - start


def open_report(browser: Browser, path: Path) -> tuple[float, float]:
    """Give the seconds until the first rows are drawn, and then until the details of a row far down are."""
    page, start = browser.new_page(), time.perf_counter()
    page.goto(path.as_uri())
    page.locator("#part-prices tbody tr").first.wait_for()
    loaded = time.perf_counter() - start
    page.locator("#part-prices th button").first.dblclick()
    start = time.perf_counter()
    page.locator("#part-prices td.cheapest button").first.dispatch_event("click")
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
