"""This module draws samples that are the same on every machine, whatever the order of the rows."""

import hashlib
from collections import Counter
from collections.abc import Mapping

from labelled_sets.labels import Offer

MAX_RECORDS = 14_500
# A maker numbers the variants of a product one after another. Ten of 13 digits name a block of 100 products.
BLOCK_DIGITS = 10


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")


def sample_of_barcode_blocks(offers: Mapping[str, Offer]) -> dict[str, Offer]:
    """Keep up to `MAX_RECORDS` offers, in whole blocks of barcodes, so that look-alike products stay together."""
    sizes = Counter(offer.label[:BLOCK_DIGITS] for offer in offers.values())
    kept = set()
    room = MAX_RECORDS
    for block in sorted(sizes, key=lambda block: (stable_hash(block), block)):
        if sizes[block] <= room:
            kept.add(block)
            room -= sizes[block]
    return {key: offer for key, offer in offers.items() if offer.label[:BLOCK_DIGITS] in kept}
