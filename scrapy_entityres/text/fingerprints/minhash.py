"""MinHash signatures are cut into the bands of locality-sensitive hashing.

Datasketch takes most of a second to import, so it is imported only when it is needed.
"""

from functools import cache
from itertools import pairwise

import numpy as np

from scrapy_entityres.runtime.arrays import Array, Ragged
from scrapy_entityres.text.fingerprints.shingles import in_batches, mix

_PERMUTATIONS = 64


def minhash_bands(shingles: Ragged, bands: int, width: int) -> Array:
    """Give each row a key for each band.

    Two rows share a key with a chance of their Jaccard similarity to the power `width`.
    """
    from datasketch import MinHash

    keys = [np.zeros((0, bands), np.uint64)]
    for batch in in_batches(shingles):
        values = batch.values.astype(np.uint32).tolist()
        rows = (values[start:end] for start, end in pairwise(batch.starts.tolist()))
        sketches = MinHash.generator(rows, num_perm=bands * width, hashfunc=int)
        signatures = np.array([sketch.hashvalues for sketch in sketches], np.uint64)
        keys.append(np.zeros((len(batch), bands), np.uint64))
        for place in range(width):
            keys[-1] = mix(keys[-1] ^ signatures[:, place::width])
    return np.concatenate(keys)


@cache
def band_shape(similarity: float) -> tuple[int, int]:
    """Give the number of bands and their width that best find the pairs with this Jaccard similarity or more."""
    from datasketch import MinHashLSH

    # Every candidate is scored afterwards, so a missed pair costs more than a needless one.
    index = MinHashLSH(threshold=similarity, num_perm=_PERMUTATIONS, weights=(0.3, 0.7))
    return index.b, index.r
