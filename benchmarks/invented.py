"""Addresses and documents with planted duplicates. A row's id is its entity's number, then its own."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from itertools import accumulate

from labelled import Labelled

_KINDS = (("Street", "St"), ("Road", "Rd"), ("Avenue", "Ave"), ("Lane", "Ln"))
_HANZI = "安宝北长城春大东丰福光海和华建江金康龙民南平庆泉山胜泰天文西新兴阳永云中"


def _word(rng: random.Random) -> str:
    return "".join(rng.choice("bcdfghklmnprstvw") + rng.choice("aeiou") for _ in range(rng.randint(2, 4)))


def _planted(size: int, field: str, make: Callable[[], tuple[str, str]]) -> Labelled:
    def rows() -> Iterator[dict[str, str]]:
        for number in range(size * 4 // 5):
            for copy, text in enumerate(make()[: 2 if number % 4 == 0 else 1]):
                yield {"source": "ab"[copy], "id": f"{number}-{copy}", field: text}

    made = list(rows())
    return Labelled(field, made, {row["id"]: row["id"].partition("-")[0] for row in made})


def addresses(size: int, rng: random.Random) -> Labelled:
    """Half are Chinese. A copy is abbreviated, misspelt, reordered or written without 市 and 区."""
    streets, towns = ([_word(rng).title() for _ in range(count)] for count in (2000, 300))
    roads, districts = (["".join(rng.sample(_HANZI, 2)) for _ in range(count)] for count in (600, 60))

    def make() -> tuple[str, str]:
        house = rng.randint(1, 999)
        if rng.random() < 0.5:
            city, district, road = rng.choice(districts[:20]), rng.choice(districts), rng.choice(roads)
            text = f"{city}市{district}区{road}路{house}号{rng.randint(1, 30)}幢"
            copies = (
                text.replace("市", ""),
                text.replace("区", " "),
                text.replace("路", ""),
                text.replace("号", "号 ") + "。",
            )
            return text, rng.choice(copies)
        street, town, (kind, short) = rng.choice(streets), rng.choice(towns), rng.choice(_KINDS)
        cut = rng.randrange(1, len(street) - 1)
        misspelt = street[:cut] + rng.choice(["", "x", street[cut] * 2]) + street[cut + 1 :]
        copies = f"{house} {street} {short} {town}".upper(), f"{house} {misspelt} {kind}, {town}"
        return f"{house} {street} {kind}, {town}", rng.choice([*copies, f"{town}, {street} {short}. {house}"])

    return _planted(size, "address", make)


def documents(size: int, rng: random.Random) -> Labelled:
    """Of 150 words by Zipf's law. A copy has one word in 20 changed, and another ending."""
    words = [_word(rng) for _ in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def make() -> tuple[str, str]:
        text = rng.choices(words, cum_weights=weights, k=160)
        copy = [rng.choice(words) if rng.random() < 0.05 else word for word in text[:140]]
        return " ".join(text[:150]), " ".join(copy + text[150:])

    return _planted(size, "text", make)


_GOODS = [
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


def wide_market(products: int, shops: int, night: int) -> Iterator[dict[str, object]]:
    """Every shop lists every product under its barcode, in its own words. A tenth of the prices move each night."""
    rng = random.Random(0)
    for number in range(products):
        digits = f"400{number:09}"
        barcode = digits + str(-sum(int(each) * (3 if n % 2 else 1) for n, each in enumerate(digits)) % 10)
        words, price = ["Norvik", *rng.sample(_GOODS, 4), f"NX{number}"], rng.uniform(5, 500)
        for shop in range(shops):
            title, amount = " ".join(rng.sample(words, 6)), price * rng.uniform(0.8, 1.2)
            amount *= 0.9**night if rng.random() < 0.1 else 1
            sku = str(rng.randrange(10**9))
            url = f"https://shop{shop}.example/{title.lower().replace(' ', '-')}/{sku}"
            yield {"url": url, "sku": sku, "title": title, "gtin": barcode, "price": f"{amount:.2f} €"} | {
                "seen_at": f"2026-03-0{night + 1}T02:00:00Z"
            }
