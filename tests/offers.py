"""Small inputs, and short ways to look at a result."""

import json
import random

from scrapy_entityres import resolve

EVIL = "</script><script>alert(1)</script><img src=x onerror=alert(2)>"


def offers(**by_source):
    """One offer from each named source, given as a title or as fields."""
    return [
        {"source": source, "id": "1"} | ({"title": each} if isinstance(each, str) else each)
        for source, each in by_source.items()
    ]


def groups(survivors):
    return sorted(survivor["source_ids"] for survivor in survivors)


def merged(a, b, **settings):
    return len(resolve(offers(a=a, b=b), **settings)) == 1


def invented(products, shops=3, seed=0):
    """Products with a model code each, worded differently by each shop. An offer's id is its product's number."""
    rng = random.Random(seed)
    brands = ["Norvik", "Brenna", "Quillon", "Tavero", "Sonaro", "Datora", "Lumara"]
    goods = ["Kettle", "Desk Lamp", "Blender", "Speaker", "Toaster", "Fan Heater", "Router", "Monitor"]
    rows = []
    for number in range(products):
        brand, kind = rng.choice(brands), rng.choice(goods)
        letters, digits = "".join(rng.choices("BCDFGHJKNPRT", k=3)), 1000 + number * 7
        styles = [f"{brand} {letters}-{digits} {kind}", f"{kind} {letters}{digits} by {brand}",
                  f"{brand} Compact {kind} ({letters}{digits})".upper()]  # fmt: skip
        price = rng.randint(20, 300)
        rows += [
            {"source": f"shop{shop}", "id": str(number), "title": styles[shop % 3], "price": f"{price + shop}.99 €"}
            for shop in range(shops)
        ]
    return rows


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def night(day, rows, **settings):
    """Load rows into the store `s.db`, as seen on that day of March."""
    return resolve([row | {"seen_at": f"2026-03-{day:02}T02:00:00"} for row in rows], store="s.db", **settings)


def priced(title, **prices):
    """One product at each named source, given as a price or as fields."""
    return [
        {"source": source, "id": title, "title": title} | (each if isinstance(each, dict) else {"price": each})
        for source, each in prices.items()
    ]


def entity_ids(survivors):
    return {name: survivor["entity_id"] for survivor in survivors for name in survivor["source_ids"]}
