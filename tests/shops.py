"""Invented grocers whose habits the shipped model can't know, and ways to measure a result against the truth."""

import random
from collections import Counter, defaultdict
from itertools import combinations

from learning import barcode


def grocers(products=600, shops="abc", seed=0):
    """An offer's id is its product's number and its shop.

    One word of each title has a synonym, which half of the offers use.
    Every third product has a sibling with another word in that place, which one of the shops sells instead.
    """
    rng = random.Random(seed)

    def words(count):
        return ["".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(4)) for _ in range(count)]

    brands, kinds, variants = words(30), words(40), words(3)
    synonyms = [words(2) for _ in range(6)]
    rows = []
    for number in range(products):
        start, sort = [rng.choice(brands), *words(1), rng.choice(kinds)], rng.choice(synonyms)
        odd_one = rng.choice(shops) if number % 3 == 0 else None
        for shop in (shop for shop in shops if rng.random() < 0.8):
            product, choices = (f"{number}v", variants) if shop == odd_one else (str(number), sort)
            title = " ".join([*start, rng.choice(choices), *words(rng.choice([0, 1]))])
            rows.append({"source": shop, "id": f"{product}-{shop}", "title": title, "price": 5 + number % 3})
    return rows


def product_of(name):
    return name.rpartition(":")[2].partition("-")[0]


def alike_pairs(rows):
    """Give the names of every two offers of one product, or of a product and its sibling."""
    families = defaultdict(list)
    for row in rows:
        families[product_of(row["id"]).rstrip("v")].append(f"{row['source']}:{row['id']}")
    return [pair for names in families.values() for pair in combinations(names, 2)]


def write_decisions(folder, verdicts):
    lines = [f"{a},{b},{'same' if is_same else 'different'}" for a, b, is_same in verdicts]
    path = folder / "decisions.csv"
    path.write_text("\n".join(["a,b,verdict", *lines]))
    return path


def with_barcodes(rows, share=0.5, shops="abc", code=product_of):
    rng = random.Random(1)
    return [
        row | {"gtin": barcode(code(row["id"]))} if rng.random() < share and row["source"] in shops else row
        for row in rows
    ]


def measured(rows, survivors):
    """Give the precision, the recall and the F1 of the pairs in which at least one offer has no barcode."""
    entity = {name.partition(":")[2]: each["entity_id"] for each in survivors for name in each["source_ids"]}

    def pairs(key):
        every, coded = (Counter(key(row["id"]) for row in rows if field in row) for field in ("id", "gtin"))
        return sum(n * (n - 1) // 2 for n in every.values()) - sum(n * (n - 1) // 2 for n in coded.values())

    right, made, wanted = pairs(lambda name: (entity[name], product_of(name))), pairs(entity.get), pairs(product_of)
    return right / made, right / wanted, 2 * right / (made + wanted)


def f1(rows, survivors):
    return measured(rows, survivors)[2]
