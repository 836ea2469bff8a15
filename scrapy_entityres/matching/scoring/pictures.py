"""Two pictures are compared by their hashes, and then by their thumbnails."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.text.fingerprints.pictures import THUMBNAIL
from scrapy_entityres.text.fingerprints.shingles import hamming

HASHES = ("aHash", "dHash", "pHash")
NEAR = 4
# One near hash can be chance, above all aHash for goods on a white ground. So the others must not be far.
_MOST_IN_ALL = 30
# Two flavours in one carton have near hashes too. Out of 255, this is how far their thumbnails' most unlike 2% may be.
_MOST_UNLIKE = 40
_SIZE = 4 * 8 + 3 * THUMBNAIL**2
_LEAST_TITLES = 3


def picture_table(fingerprints: Sequence[str]) -> Array:
    """A row of 64-bit words for each fingerprint, and zeros where there is none."""
    rows = b"".join(base64.b64decode(each)[:_SIZE].ljust(_SIZE, b"\0") for each in fingerprints)
    return np.frombuffer(rows, np.uint64).reshape(-1, _SIZE // 8)


def placeholders(shown: Iterable[tuple[str, str, str]]) -> set[str]:
    """Given fingerprints with their titles and sources, the files that one source shows for several things."""
    titles: dict[tuple[str, str], set[str]] = defaultdict(set)
    everywhere: dict[str, set[frozenset[str]]] = defaultdict(set)
    for picture, title, source in shown:
        if picture and title:
            titles[picture, source].add(title)
            words, unrelated = frozenset(title.split()), everywhere[picture]
            if len(unrelated) < _LEAST_TITLES and all(map(words.isdisjoint, unrelated)):
                unrelated.add(words)
    in_one = {picture for (picture, _), each in titles.items() if len(each) >= _LEAST_TITLES}
    return in_one | {picture for picture, each in everywhere.items() if len(each) >= _LEAST_TITLES}


def picture_evidence(table: Array, left: Array, right: Array) -> tuple[Array, Features]:
    distances = hamming(table[left, :3], table[right, :3])
    odds = np.minimum((NEAR + 0.5 - distances.min(axis=1)) * 1.5, (_MOST_IN_ALL + 0.5 - distances.sum(axis=1)) / 3)
    odds[(table[left, 3] == 0) | (table[right, 3] == 0)] = -20
    unlike = np.full(len(left), 2.0 * _MOST_UNLIKE)
    hopeful = np.flatnonzero(odds > -3)
    for pairs in np.split(hopeful, range(batch_sizes.PICTURE_PAIRS, len(hopeful), batch_sizes.PICTURE_PAIRS)):
        one, other = (table[side[pairs], 4:].copy().view(np.uint8) / 255 for side in (left, right))
        unlike[pairs] = np.minimum(_unlike(one, other), _unlike(other, one))
    features = dict(zip(HASHES, distances.T / 10, strict=True)) | {"unlike": unlike / _MOST_UNLIKE}
    return np.minimum(odds, (_MOST_UNLIKE - unlike) / 5), features


def _unlike(one: Array, other: Array) -> Array:
    """What is left between two thumbnails after the best change of brightness and contrast, which is a cubic."""
    powers = np.stack([np.ones_like(one), one, one * one, one * one * one], axis=2)
    across = powers.transpose(0, 2, 1)
    fitted = (powers @ np.linalg.solve(across @ powers + 1e-6 * np.eye(4), across @ other[:, :, None]))[:, :, 0]
    by_pixel = np.abs(fitted - other).reshape(-1, THUMBNAIL**2, 3).max(axis=2)
    # Any picture can be flattened into a faint one, so that counts in proportion to the contrast that is lost.
    lost = np.maximum(one.std(axis=1) / (fitted.std(axis=1) + 1e-3), 1)
    unlike: Array = np.quantile(by_pixel, 0.98, axis=1) * 255 * lost
    return unlike
