"""Serve the demo shops, crawl each in a process of its own, and print every product with each shop's price.

Usage: python demo.py [OUTPUT_FOLDER]
"""

import json
import subprocess
import sys
import threading
from pathlib import Path

from demo_shops.server import Server
from rich.console import Console
from rich.table import Table
from rich.text import Text

HERE = Path(__file__).parent
SHOPS = ("bazaar", "kaufhalle", "megamart")


def run(*command: str) -> None:
    subprocess.run([sys.executable, "-m", *command], cwd=HERE, check=True)


def crawl(output: Path) -> Path:
    for old in output.glob("entities.db*"):
        old.unlink()
    store = f"ENTITYRES_STORE={output / 'entities.db'}"
    with Server(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for shop in SHOPS:
            print(f"Crawling {shop}", flush=True)
            run("scrapy", "crawl", shop, "-s", store, "-s", f"DEMO_SHOPS_URL={server.url}", "-L", "WARNING")
        server.shutdown()
    run("scrapy_entityres", "export", "-s", store, "-o", str(output / "products.json"))
    return output / "products.json"


def show(exported: Path) -> None:
    products = json.loads(exported.read_text(encoding="utf-8"))
    offers = sum(len(product["offers"]) for product in products)
    table = Table("Product", title=f"{offers} offers, {len(products)} products (EUR)")
    for shop in SHOPS:
        table.add_column(shop, justify="right")
    for product in sorted(products, key=lambda product: product["title"]):
        prices = {offer["source"]: offer["price"] for offer in product["offers"]}
        table.add_row(Text(product["title"]), *(prices.get(shop, "-") for shop in SHOPS))
    Console(width=100).print(table)
    print(f"The survivors are in {exported}")


if __name__ == "__main__":
    show(crawl(Path(sys.argv[1] if len(sys.argv) > 1 else HERE / "output").resolve()))
