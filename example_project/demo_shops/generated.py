"""More invented products, made by rule, whose prices move from night to night."""

import random
from typing import NamedTuple

_GOODS = {
    "Kitchen": ("Brenna", 25, ["Kettle", "Toaster", "Hand Blender", "Coffee Grinder", "Milk Frother", "Waffle Iron"]),
    "Audio": ("Sonaro", 60, ["Soundbar", "Party Speaker", "Turntable", "Earbuds", "Kitchen Radio"]),
    "Storage": ("Datora", 30, ["Desktop Drive", "Card Reader", "Network Drive", "Drive Dock"]),
    "Tools": ("Tavero", 45, ["Hammer Drill", "Jigsaw", "Orbital Sander", "Heat Gun", "Angle Grinder", "Multi Tool"]),
}
# Each night, a shop changes this share of its prices, by a factor between these two. Megamart is getting cheaper.
_MOVES = {"bazaar": (0.03, 0.95, 1.03), "kaufhalle": (0.1, 0.97, 1.09), "megamart": (0.2, 0.92, 1.02)}


class Generated(NamedTuple):
    brand: str
    kind: str
    code: str
    category: str
    barcode: str
    cost: float
    prices: dict[str, float]


def generated(night: int) -> list[Generated]:
    """Give two models of each kind of goods, with the prices of that night."""
    rng = random.Random(1)
    products = []
    for category, (brand, level, kinds) in _GOODS.items():
        for kind in kinds * 2:
            code = f"{''.join(rng.sample('BCDFGHKLMNPRSTVX', 3))}-{rng.randint(1000, 9999)}"
            price = level * rng.uniform(0.8, 3)
            prices = {shop: price * rng.uniform(0.95, 1.1) for shop in _MOVES}
            prices["bazaar"] = price
            cost = round(price * rng.uniform(0.6, 0.9), 2)
            products.append(Generated(brand, kind, code, category, _barcode(len(products)), cost, prices))
    for _ in range(night - 1):
        for product in products:
            for shop, (share, least, most) in _MOVES.items():
                if rng.random() < share:
                    product.prices[shop] *= rng.uniform(least, most)
    return products


def _barcode(number: int) -> str:
    digits = f"40123450{number * 37:04}"
    return digits + str(-sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits)) % 10)
