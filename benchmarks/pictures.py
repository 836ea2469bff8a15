"""Make copies of some photos, as the web does, and count those that join their original.

Usage: python benchmarks/pictures.py FOLDER
"""

from __future__ import annotations

import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance

from scrapy_entityres import resolve


def watermarked(image: Image.Image) -> Image.Image:
    layer = Image.new("RGBA", image.size)
    place, size = (image.width * 0.35, image.height * 0.8), image.width // 10
    ImageDraw.Draw(layer).text(place, "shop.example", (255, 255, 255, 130), font_size=size)
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


COPIES: dict[str, tuple[Callable[[Image.Image], Image.Image], int]] = {
    "original": (lambda image: image, 95),
    "resized": (lambda image: image.resize((image.width * 2 // 5, image.height * 2 // 5)), 85),
    "recompressed": (lambda image: image, 25),
    "brightened": (lambda image: ImageEnhance.Brightness(image).enhance(1.25), 85),
    "watermarked": (watermarked, 85),
}


def measure(photos: list[Path], folder: Path) -> tuple[dict[str, float], int]:
    """The share of each kind of copy that joins its original, and how many entities hold two photos."""
    records = []
    for number, photo in enumerate(photos):
        for kind, (change, quality) in COPIES.items():
            with Image.open(photo) as image:
                change(image.convert("RGB")).save(path := folder / f"{number}-{kind}.jpg", quality=quality)
            records.append({"source": kind, "id": number, "image": str(path)})
    joined, mixed = Counter[str](), 0
    for survivor in resolve(records, "image"):
        mixed += len({name.partition(":")[2] for name in survivor["source_ids"]}) > 1
        joined.update(survivor["seen_in"] * ("original" in survivor["seen_in"]))
    return {kind: round(joined[kind] / len(photos), 3) for kind in list(COPIES)[1:]}, mixed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(
            "Joined: {}. Entities with two photos: {}.".format(
                *measure(sorted(Path(sys.argv[1]).iterdir()), Path(scratch))
            )
        )
