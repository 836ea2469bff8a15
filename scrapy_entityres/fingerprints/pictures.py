"""Perceptual hashes of an image file."""

from __future__ import annotations

import hashlib
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scrapy_entityres.errors import MissingExtra

MOST_PIXELS = 50_000_000
MOST_BYTES = 100_000_000
SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif")
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
# Below this spread of grey levels a picture is blank, and its hashes are noise.
_LEAST_CONTRAST = 4


class Picture(NamedTuple):
    average: int
    difference: int
    perceptual: int
    colour: int
    """The mean red, green and blue, a byte each. The hashes are blind to colour."""
    file: int

    @classmethod
    def parse(cls, text: str) -> Picture:
        return cls(*(int(part, 16) for part in text.split()))


class Unreadable(Exception):
    """Its message says why."""


def check_installed() -> None:
    if not find_spec("imagehash"):
        raise MissingExtra("Comparing images", "image")


def fingerprint(path: Path) -> str:
    """A `Picture` as text, or "" for a blank one."""
    import imagehash
    from PIL import Image, ImageOps

    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise Unreadable(f"has over {MOST_BYTES:,} bytes" if path.is_file() else "is not there")
        Image.init()
        formats = [name for name in _FORMATS if name in Image.OPEN]
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=formats) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.draft("RGB", (256, 256))
            upright = ImageOps.exif_transpose(image)
            deep = upright.mode.startswith("I")
            clear = (upright.convert("I").point(lambda v: v / 256) if deep else upright).convert("RGBA")
            clear = clear.resize((128, 128), Image.Resampling.LANCZOS, reducing_gap=3)
        small = Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear).convert("RGB")
        file = hashlib.blake2b(path.read_bytes(), digest_size=8).hexdigest()
    except Unreadable:
        raise
    except Image.DecompressionBombError:
        raise Unreadable(f"has over {MOST_PIXELS:,} pixels") from None
    except Exception:  # Each decoder fails in its own way.
        raise Unreadable("is damaged, or is no image") from None
    if np.asarray(small.resize((32, 32)).convert("L")).std() < _LEAST_CONTRAST:
        return ""
    hashes = (str(method(small)) for method in (imagehash.average_hash, imagehash.dhash, imagehash.phash))
    return " ".join([*hashes, bytes(np.asarray(small).mean(axis=(0, 1)).astype(np.uint8)).hex(), file])
