"""A seeded market over several nights, with every kind of offer that a report has to judge."""

import random
from decimal import Decimal

from offers import invented, night

CATEGORIES = ["Kitchen", "KITCHEN", "Audio", "Tools"]


def load_market(seed=0, products=24, shops=4, days=(1, 2, 3, 5, 6, 16, 17, 18)):
    """Load nights into `s.db`. shop0 is the user's. The last shop's last crawl shrinks, and so has a problem."""
    rng = random.Random(seed)
    rows = [row for row in invented(products, shops, seed) if rng.random() < 0.85]
    for row in rows:
        row["price"] = Decimal(row["price"][:-2]) + rng.randint(-6, 6)
        row["shipping"] = rng.choice([0, 0, 4, None])
        if row["source"] == "shop0":
            row["cost"] = rng.choice([None, *[round(row["price"] * rng.randint(70, 102) / 100, 2)] * 4])
            row["map"] = rng.choice([None, None, row["price"] - 2])
            row["category"] = rng.choice(CATEGORIES)
        elif rng.random() < 0.05:
            row["price"] *= 5
    for day in days:
        for row in rows:
            if rng.random() < 0.2:
                row["price"] = round(row["price"] * rng.randint(92, 107) / 100, 2)
        shown = [
            row | {"price": f"{row['price']} €", "availability": "sold out" if rng.random() < 0.06 else "in stock"}
            for row in rows
            if rng.random() < 0.93 and not (row["source"] == "shop2" and day in (5, 16))
        ]
        last = [row for row in shown if row["source"] == f"shop{shops - 1}"]
        lost = last[len(last) // 3 :] if day == days[-1] else []
        night(
            day,
            [row for row in shown if row["source"] != "shop1" and row not in lost],
            reference="shop0",
            complete=True,
        )
        night(day, [row for row in shown if row["source"] == "shop1"])
