"""Each character 3-gram of a run's titles has a rarity, which is kept as a small whole number."""

import base64
import zlib

import numpy as np

from scrapy_entityres.products.scoring.words import Words, rarity
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.text.fingerprints.spellings import gram_frequencies, gram_rows

RAREST = 63


def gram_rarities(words: Words) -> Array:
    frequency = sum(map(gram_frequencies, gram_rows(words.rows, words.spellings.tolist())))
    levels: Array = np.round(rarity(np.maximum(frequency, 1), len(words.rows)) * RAREST).astype(np.uint8)
    return levels


def rarities_to_text(rarities: Array) -> str:
    return base64.b64encode(zlib.compress(rarities.tobytes(), 1)).decode()


def rarities_from_text(text: str) -> Array:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)
