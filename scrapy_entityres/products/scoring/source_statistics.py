"""A run shows whether each of its shops lists a product once, and how much two catalogues overlap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.products.scoring.partitions import Partition
from scrapy_entityres.products.scoring.words import Words
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged, grouped, locate, look_up, max_by, pack, sum_by, unpack
from scrapy_entityres.runtime.memory import in_slices

# Each estimate starts from a neutral value, which weighs as much as this many listings.
_PRIOR_WEIGHT = 10
_PRIOR_REPEATS = np.array([0.05, 0.15, 0.1, 0.05, 0.02], np.float32)
_PRIOR_OVERLAP = 0.3
# Another listing of the source is a sure match, is a likely one, only adds or drops words, or only respells some.
# The last sign is that several are likely matches.
REPEAT_SIGNS = ("sure_repeats", "likely_repeats", "shortened_repeats", "respelt_repeats", "many_repeats")
_MOST_SOURCES_A_LISTING = 8
_SMALL_SOURCE = 100
# A store keeps a set of sources as a floating-point number, which holds this many bits exactly.
_BITS = 52


@dataclass(frozen=True)
class SourceStatistics:
    """These are estimates for each source, and for each pair of sources."""

    repeats: Array
    """A row for each source: the share of its listings that it lists again, by each of the `REPEAT_SIGNS`."""
    matched: Array
    """For each source, the share of its listings that another source has too."""
    sizes: Array
    pairs: Array
    """Sorted `pack`ed pairs of sources, one for each direction."""
    overlaps: Array
    """For each pair, the share of the first source's listings that the second has too."""
    bits: Array
    """Each source's bit in a set of sources. In a run of very many, several share one."""
    shares: Array
    """Each source's share of the run's listings."""

    def to_json(self, names: Sequence[str]) -> dict[str, Any]:
        by_source = np.column_stack([self.repeats, self.matched, self.sizes]).tolist()
        first, second = (each.tolist() for each in unpack(self.pairs))
        overlaps = [
            [names[a], names[b], value] for a, b, value in zip(first, second, self.overlaps.tolist(), strict=True)
        ]
        return {"habits": dict(zip(names, by_source, strict=True)), "overlaps": overlaps, "order": list(names)}

    def by_listing(self, sources: Ragged) -> Features:
        """A listing that several sources share takes the mean of their estimates."""
        owners = sources.owners
        means = {
            name: np.sqrt(sum_by(owners, values[sources.values], len(sources)) / sources.lengths)
            for name, values in [*zip(REPEAT_SIGNS, self.repeats.T, strict=True), ("matched", self.matched)]
        }
        shares = sum_by(owners, self.shares[sources.values], len(sources))
        return means | {"first_source": sources.firsts, "bits": self._bits_of(sources), "share": shares}

    def users_of_words(self, sources: Ragged, words: Words) -> Array:
        """Give for each word the bits of the sources that use it."""
        users = np.zeros(len(words.weights), np.int64)
        for rows in in_slices(len(sources), batch_sizes.ROWS):
            part = words.rows.span(rows)
            np.bitwise_or.at(users, part.values, np.repeat(self._bits_of(sources.span(rows)), part.lengths))
        return users

    def _bits_of(self, sources: Ragged) -> Array:
        bits: Array = np.bitwise_or.reduceat(self.bits[sources.values], sources.starts[:-1])
        return bits

    def features(self, left: Array, right: Array, by_listing: Features, same_source: Array) -> Features:
        features = {}
        for name in ("sure_repeats", "matched"):
            ours, theirs = by_listing[name][left], by_listing[name][right]
            features[f"{name}_low"], features[f"{name}_high"] = np.minimum(ours, theirs), np.maximum(ours, theirs)
        first = by_listing["first_source"]
        overlaps = []
        one, other, pair = grouped(first[left], first[right])
        for a, b in ((one, other), (other, one)):
            unseen = _shrink(0, self.sizes[a], _PRIOR_OVERLAP)
            found = look_up(self.pairs, self.overlaps, pack(a, b), -1)
            overlaps.append(np.sqrt(np.where(found < 0, unseen, found))[pair] * ~same_source)
        features["overlap_low"], features["overlap_high"] = np.minimum(*overlaps), np.maximum(*overlaps)
        features["same_source"] = same_source
        for name in REPEAT_SIGNS:
            features[name] = same_source * np.maximum(by_listing[name][left], by_listing[name][right])
        # The only source of a run may be a pile of offers from many shops.
        features["one_source"] = self.shares[first[left]] == 1
        sizes = np.maximum(self.sizes[first[left]], self.sizes[first[right]])
        features["small_sources"] = _SMALL_SOURCE / (_SMALL_SOURCE + sizes)
        return features


def known_sources(saved: Mapping[str, Any], names: Sequence[str]) -> SourceStatistics:
    """Read what a full resolve stored about these sources."""
    known = saved["habits"]
    by_source = np.array([known.get(name, (*_PRIOR_REPEATS, _PRIOR_OVERLAP, 0)) for name in names], np.float32)
    by_source = by_source.reshape(-1, len(REPEAT_SIGNS) + 2)
    repeats, matched, sizes = by_source[:, :-2], by_source[:, -2], by_source[:, -1]
    number = {name: place for place, name in enumerate(names)}
    rows = sorted(
        (number[a] << 32 | number[b], value) for a, b, value in saved["overlaps"] if a in number and b in number
    )
    pairs, overlaps = np.array([row[0] for row in rows], np.int64), np.array([row[1] for row in rows], np.float32)
    place = {name: place for place, name in enumerate(dict.fromkeys([*saved["order"], *names]))}
    bits = 1 << np.array([place[name] for name in names], np.int64) % _BITS
    shares = sizes / max(sum(size for *_, size in known.values()), 1)
    return SourceStatistics(repeats, matched, sizes, pairs, overlaps, bits, shares)


class Tally(NamedTuple):
    """The sums behind `SourceStatistics`, for some of the listings."""

    repeats: Array
    matched: Array
    sizes: Array
    pairs: Array
    overlaps: Array


def learn_sources(tallies: Sequence[Tally]) -> SourceStatistics:
    columns = list(zip(*tallies, strict=True))
    repeats, matched, sizes = (np.sum(each, axis=0) for each in columns[:3])
    pairs, pair = np.unique(np.concatenate(columns[3]), return_inverse=True)
    overlaps = _shrink(sum_by(pair, np.concatenate(columns[4]), len(pairs)), sizes[unpack(pairs)[0]], _PRIOR_OVERLAP)
    repeats, matched = _shrink(repeats, sizes[:, None], _PRIOR_REPEATS), _shrink(matched, sizes, _PRIOR_OVERLAP)
    bits = 1 << np.arange(len(sizes), dtype=np.int64) % _BITS
    return SourceStatistics(repeats, matched, sizes, pairs, overlaps, bits, sizes / max(sizes.sum(), 1))


def tally_sources(
    part: Partition, chance: Array, same_source: Array, signs: list[Array], sources: Ragged, twins: Array, count: int
) -> Tally:
    """`signs` are the pairs' `REPEAT_SIGNS`. `twins` marks the listings in which one source has several records."""
    left, right, size, owners = part.left, part.right, len(sources), sources.owners
    own = part.is_own[owners]
    # A listing matches itself, which is how the sources that share it overlap.
    one = np.concatenate([left, right, np.arange(size)])
    other = np.concatenate([right, left, np.arange(size)])
    edge, place = sources.gather(other)
    few = (place - sources.starts[other][edge] < _MOST_SOURCES_A_LISTING) & part.is_own[one[edge]]
    edge, target = edge[few], sources.values[place[few]]
    strength = np.concatenate([chance, chance, np.ones(size, np.float32)])[edge]

    listing, target_of, group = grouped(one[edge], target)
    best = max_by(group, strength, len(listing))
    entry, place = sources.gather(listing)
    across = sources.values[place] != target_of[entry]
    entry, place = entry[across], place[across]
    first, second, pair = grouped(sources.values[place], target_of[entry])
    pairs = pack(first, second)
    overlaps = sum_by(pair, best[entry], len(pairs))
    matched = sum_by(sources.values, max_by(place, best[entry], len(owners)), count)

    within = np.flatnonzero(np.tile(same_source, 2))
    pair, place = sources.gather(one[within])
    is_inside = locate(np.sort(pack(owners, sources.values)), pack(other[within[pair]], sources.values[place]))[1]
    pair, place = within[pair[is_inside]] % max(len(left), 1), place[is_inside]
    again = (np.maximum(max_by(place, sign[pair], len(owners)), twins[owners]) for sign in signs)
    repeats = [sum_by(sources.values, each * own, count) for each in again]
    return Tally(np.column_stack(repeats), matched, sum_by(sources.values, own, count), pairs, overlaps)


def _shrink(hits: Array | float, trials: Array, prior: Array | float) -> Array:
    share: Array = (hits + prior * _PRIOR_WEIGHT) / (trials + _PRIOR_WEIGHT)
    return share
