"""Serve the demo shops, crawl them for a week of nights, and print the morning's reports.

Usage: python demo.py [OUTPUT_FOLDER]
"""

import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

from demo_shops.catalogue import NIGHTS
from demo_shops.pages import all_pages
from demo_shops.server import Server

HERE = Path(__file__).parent
SHOPS = ("bazaar", "kaufhalle", "megamart")
REPORTS = ("status", "summary", "matrix --only below-map", "changes --only matched")
STRATEGY = ("--offset=-0.01", "--min-margin", "10")


def run(*command: object) -> None:
    subprocess.run([sys.executable, "-m", *map(str, command)], cwd=HERE, check=True)


def crawl(store: str) -> None:
    with Server(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for night in range(1, NIGHTS + 1):
            server.pages = all_pages(night)
            time = (datetime.now(UTC) - timedelta(days=NIGHTS - night)).isoformat(timespec="seconds")
            print(f"Night {night} of {NIGHTS}: crawling {', '.join(SHOPS)}", flush=True)
            for shop in SHOPS:
                where = f"DEMO_SHOPS_URL={server.url}"
                run("scrapy", "crawl", shop, "-a", f"seen_at={time}", "-s", store, "-s", where, "-L", "WARNING")
        server.shutdown()


def main(output: Path) -> None:
    for old in output.glob("entities.db*"):
        old.unlink()
    store = f"ENTITYRES_STORE={output / 'entities.db'}"
    crawl(store)
    for command in REPORTS:
        print(f"$ entityres {command}", flush=True)
        run("scrapy_entityres", *command.split(), "-s", store, "--format", "table")
    print("$ entityres digest", flush=True)
    run("scrapy_entityres", "digest", *STRATEGY, "-s", store)
    run("scrapy_entityres", "export", "-s", store, "-o", output / "products.json")
    run("scrapy_entityres", "matrix", *STRATEGY, "-s", store, "-o", output / "report.html")
    print(f"Open {output / 'report.html'} in a browser. The survivors are in products.json beside it.")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else HERE / "output").resolve())
