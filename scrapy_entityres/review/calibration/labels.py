"""Labels are read into two arrays: the `pair_codes` of record numbers, and whether each pair is a match."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from scrapy_entityres.errors import InputError
from scrapy_entityres.records.journal import Decision
from scrapy_entityres.reports.lookup import find_record
from scrapy_entityres.review.calibration.sweep import ThresholdSweep
from scrapy_entityres.runs.resolving.learning import FileLabel
from scrapy_entityres.runtime.arrays import Array, unpack
from scrapy_entityres.stores.base import Store
from scrapy_entityres.stores.sql import SqlStore


def from_verdicts(store: Store, verdicts: Sequence[Decision]) -> tuple[Array, Array]:
    """A record is named `source:id`, or by its id alone if only one source has that."""
    names = {name for each in verdicts for name in each[1:3]}
    numbers = {name: number for name, (number, _) in store.entities_of(names).items()}
    bare, by_id = names - numbers.keys(), defaultdict(list)
    for source in store.state().get("source_names", ()) if bare else ():
        for name, (number, _) in store.entities_of(f"{source}:{each}" for each in bare).items():
            by_id[name[len(source) + 1 :]].append(number)
    for name in sorted(bare):
        numbers[name] = by_id[name][0] if len(by_id[name]) == 1 else find_record(store, name).number
    ends = ((sorted([numbers[each.left], numbers[each.right]]), each.verdict) for each in verdicts)
    labels = {left << 32 | right: verdict == "same" for (left, right), verdict in ends if left != right}
    return np.array(list(labels), np.int64), np.array(list(labels.values()), bool)


def by_names(store: SqlStore, verdicts: Sequence[Decision]) -> list[FileLabel]:
    """Give the verdicts with their records' full names."""
    pairs, same = from_verdicts(store, verdicts)
    left, right = (side.tolist() for side in unpack(pairs))
    names = store.ledger.names({*left, *right})
    return [(names[a], names[b], is_same) for a, b, is_same in zip(left, right, same.tolist(), strict=True)]


def from_gtins(sweep: ThresholdSweep) -> tuple[Array, Array]:
    ours, theirs = (sweep.barcodes[side] for side in unpack(sweep.pairs))
    known = (ours >= 0) & (theirs >= 0)
    if not known.any():
        raise InputError("No candidate pair has a valid GTIN on both sides. Label a sample: calibrate -o pairs.csv")
    return sweep.pairs[known], (ours == theirs)[known]
