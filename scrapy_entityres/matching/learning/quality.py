"""Barcodes and pins measure the matching: it is done again without them, and compared with what they say."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.matching.learning.labels import Labels
from scrapy_entityres.runtime.arrays import Array, compacted, grouped, pack

# A share of fewer pairs than this, or of fewer products, says too little to be given.
_LEAST_PAIRS = 20
_LEAST_PRODUCTS = 10
_Z = 1.96


class Estimate(NamedTuple):
    """This is a share, with its 95% interval."""

    value: float
    low: float
    high: float


class Quality(NamedTuple):
    """This says how good the matches of one source's offers are, or with `source` None those of all."""

    source: str | None
    labels: int
    """The number of pairs of records that barcodes or pins label, and that are matches by those or by the resolve."""
    precision: Estimate | None
    recall: Estimate | None


class _Tally(NamedTuple):
    """Each entry counts some labelled pairs of one source's records."""

    source: Array
    cluster: Array
    product: Array
    right: Array
    made: Array
    wanted: Array


def measure(labels: Labels, clusters: Array) -> list[Quality]:
    """`clusters` holds each listing's cluster in a resolve that saw no label. The first row is for all sources."""
    members = labels.members
    tallies = [_by_barcodes(labels, clusters), _by_pins(labels, clusters)]
    with_any, within_source = (
        _Tally(*map(np.concatenate, zip(*each, strict=True))) for each in zip(*tallies, strict=True)
    )
    rows = [_quality(None, _halved(with_any))]
    order = np.argsort(within_source.source, kind="stable")
    ends = np.searchsorted(within_source.source[order], np.arange(1, len(members.sources)))
    for name, own in sorted(zip(members.sources, np.split(order, ends), strict=True), key=lambda each: each[0]):
        rows.append(_quality(name, _Tally(*(column[own] for column in within_source))))
    return rows


def unmeasured(sources: Iterable[str]) -> list[Quality]:
    """Give the rows of a resolve that has no barcodes and no pins."""
    return [Quality(source, 0, None, None) for source in (None, *sorted(sources))]


def quality_from_json(rows: Iterable[Sequence[Any]]) -> list[Quality]:
    return [Quality(source, labels, *(each and Estimate(*each) for each in shares)) for source, labels, *shares in rows]


def quality_to_json(rows: Iterable[Quality]) -> list[list[Any]]:
    return [[source, labels, *(each and list(each) for each in shares)] for source, labels, *shares in rows]


def _by_barcodes(labels: Labels, clusters: Array) -> tuple[_Tally, _Tally]:
    """Count each record's pairs with the others that have a barcode.

    The first tally counts a pair for both of its records. The second counts it once for each source that it touches.
    """
    members = labels.members
    coded = labels.barcodes.are_trusted[members.listings]
    listings, source = members.listings[coded], members.source_numbers[coded]
    cluster, product = clusters[listings], labels.products[listings]
    groups = [compacted(each)[1] for each in (pack(cluster, product), cluster, product)]
    with_any = [_others(group) for group in groups]
    in_source = [_others(grouped(group, source)[2]) for group in groups]
    once = [every - own / 2 for every, own in zip(with_any, in_source, strict=True)]
    return _Tally(source, cluster, product, *with_any), _Tally(source, cluster, product, *once)


def _by_pins(labels: Labels, clusters: Array) -> tuple[_Tally, _Tally]:
    """Count each reference listing's pairs with a shop in which it is pinned, for both sources."""
    rows = np.array(list(_pinned_counts(labels, clusters)), np.int64).reshape(-1, len(_Tally._fields))
    return _Tally(*rows.T), _Tally(*rows.T)


def _pinned_counts(labels: Labels, clusters: Array) -> Iterator[tuple[int, ...]]:
    if not labels.pins:
        return
    shops, trusted = labels.members.first_sources, labels.barcodes.are_trusted
    pinned: dict[tuple[int, int], list[int]] = {}
    for own, other in labels.pins:
        pinned.setdefault((own, shops[other]), []).append(other)
    places = pack(clusters[labels.members.listings], labels.members.source_numbers)
    sizes = dict(zip(*(each.tolist() for each in np.unique(places, return_counts=True)), strict=True))
    for (own, shop), others in pinned.items():
        if not (trusted[own] and trusted[others].all()):  # The barcodes have counted those.
            right = int((clusters[others] == clusters[own]).sum())
            made = sizes.get(int(clusters[own]) << 32 | int(shop), 0)
            for source in (shop, shops[own]):
                yield source, clusters[own], labels.products[own], right, made, len(others)


def _others(group: Array) -> Array:
    return np.bincount(group)[group] - 1


def _halved(tally: _Tally) -> _Tally:
    return tally._replace(right=tally.right / 2, made=tally.made / 2, wanted=tally.wanted / 2)


def _quality(source: str | None, tally: _Tally) -> Quality:
    precision = _share(tally.right, tally.made, tally.cluster)
    recall = _share(tally.right, tally.wanted, tally.product)
    count = tally.wanted.sum() + tally.made.sum() - tally.right.sum()
    return Quality(source, round(float(count)), precision, recall)


def _share(hits: Array, trials: Array, group: Array) -> Estimate | None:
    """Give Wilson's interval. The pairs of one group stand or fall together, and so count as fewer trials."""
    group = compacted(group)[1]
    hits, trials = np.bincount(group, hits), np.bincount(group, trials)
    total = trials.sum()
    if total < _LEAST_PAIRS or np.count_nonzero(trials) < _LEAST_PRODUCTS:
        return None
    share = hits.sum() / total
    variance = ((hits - share * trials) ** 2).sum() / total**2
    size = min(share * (1 - share) / variance, total) if variance else total**2 / (trials**2).sum()
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    margin = _Z * np.sqrt(share * (1 - share) / size + (_Z / (2 * size)) ** 2) / (1 + _Z**2 / size)
    return Estimate(*(round(float(each), 3) for each in (share, max(centre - margin, 0), min(centre + margin, 1))))
