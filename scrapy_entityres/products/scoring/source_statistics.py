"""A run shows whether each of its shops lists a product once, and how much two catalogues overlap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scrapy_entityres.products.scoring.partitions import Partition
from scrapy_entityres.products.scoring.words import Words
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import Array, Ragged, grouped, locate, look_up, max_by, pack, sum_by, unpack
from scrapy_entityres.runtime.memory import in_slices

# Each estimate starts from a neutral value, which weighs as much as this many listings.
_PRIOR_WEIGHT = 10
_PRIOR_REPEATS = np.array([0.05, 0.02], np.float32)
_PRIOR_OVERLAP = 0.3
_MOST_SOURCES_A_LISTING = 8
# A store keeps a set of sources as a floating-point number, which holds this many bits exactly.
_BITS = 52


class ListingShops(NamedTuple):
    """This describes each listing's shop. A listing that several shops share takes the mean of their estimates."""

    repeats: Array
    many_repeats: Array
    matched: Array
    """These three are the square roots of the shares in `SourceStatistics`."""
    first: Array
    size: Array
    """These two are the number and the size of its first shop."""
    bits: Array
    share: Array


@dataclass(frozen=True)
class SourceStatistics:
    """These are estimates for each source, and for each pair of sources."""

    repeats: Array
    """A row for each source: the share of its listings that it lists again, and that it lists several times more."""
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

    def of_listings(self, sources: Ragged) -> ListingShops:
        owners = sources.owners

        def total(by_source: Array) -> Array:
            return sum_by(owners, by_source[sources.values], len(sources))

        roots = (np.sqrt(total(each) / sources.lengths) for each in (*self.repeats.T, self.matched))
        repeats, many_repeats, matched = roots
        first = sources.firsts
        bits = self._bits_of(sources)
        return ListingShops(repeats, many_repeats, matched, first, self.sizes[first], bits, total(self.shares))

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

    def overlaps_of(self, ours: Array, theirs: Array) -> tuple[Array, Array]:
        """Give for pairs of sources the share of the first's listings that the second has, and the reverse."""
        one, other, pair = grouped(ours, theirs)
        return self._overlap(one, other)[pair], self._overlap(other, one)[pair]

    def _overlap(self, one: Array, other: Array) -> Array:
        found = look_up(self.pairs, self.overlaps, pack(one, other), -1)
        return np.where(found < 0, _shrink(0, self.sizes[one], _PRIOR_OVERLAP), found)


def known_sources(saved: Mapping[str, Any], names: Sequence[str]) -> SourceStatistics:
    """Read what a full resolve stored about these sources."""
    known = saved["habits"]
    by_source = np.array([known.get(name, (*_PRIOR_REPEATS, _PRIOR_OVERLAP, 0)) for name in names], np.float32)
    by_source = by_source.reshape(-1, len(_PRIOR_REPEATS) + 2)
    repeats = by_source[:, :-2]
    matched, sizes = by_source[:, -2:].T
    number = {name: place for place, name in enumerate(names)}
    rows = sorted(
        (number[a] << 32 | number[b], value) for a, b, value in saved["overlaps"] if a in number and b in number
    )
    pairs = np.array([code for code, _ in rows], np.int64)
    overlaps = np.array([overlap for _, overlap in rows], np.float32)
    place = {name: place for place, name in enumerate(dict.fromkeys([*saved["order"], *names]))}
    bits = 1 << np.array([place[name] for name in names], np.int64) % _BITS
    shares = sizes / max(sum(size for *_, size in known.values()), 1)
    return SourceStatistics(repeats, matched, sizes, pairs, overlaps, bits, shares)


class Tally(NamedTuple):
    """These are the sums behind `SourceStatistics`, for some of the listings."""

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
    repeats = _shrink(repeats, sizes[:, None], _PRIOR_REPEATS)
    matched = _shrink(matched, sizes, _PRIOR_OVERLAP)
    bits = 1 << np.arange(len(sizes), dtype=np.int64) % _BITS
    return SourceStatistics(repeats, matched, sizes, pairs, overlaps, bits, sizes / max(sizes.sum(), 1))


def tally_sources(
    part: Partition,
    sureness: Array,
    chance_alone: Array,
    same_source: Array,
    sources: Ragged,
    lists_twice: Array,
    count: int,
) -> Tally:
    """`lists_twice` marks the listings in which one source has several records, and `count` is that of the sources."""
    is_own = part.is_own[sources.owners]
    matched, pairs, overlaps = _overlaps(part, sureness, sources, count)
    repeats = [
        sum_by(sources.values, np.maximum(sign, lists_twice[sources.owners]) * is_own, count)
        for sign in _repeat_signs(part, chance_alone, same_source, sources)
    ]
    return Tally(np.column_stack(repeats), matched, sum_by(sources.values, is_own, count), pairs, overlaps)


def _overlaps(part: Partition, chance: Array, sources: Ragged, count: int) -> tuple[Array, Array, Array]:
    """Count each source's listings that another has too, and those that each other source has, after its code."""
    size = len(sources)
    # A listing matches itself, which is how the sources that share it overlap.
    one = np.concatenate([part.left, part.right, np.arange(size)])
    other = np.concatenate([part.right, part.left, np.arange(size)])
    chance = np.concatenate([chance, chance, np.ones(size, np.float32)])
    edge, place = sources.gather(other)
    counts = (place - sources.starts[other][edge] < _MOST_SOURCES_A_LISTING) & part.is_own[one[edge]]
    edge, place = edge[counts], place[counts]

    listing, target, group = grouped(one[edge], sources.values[place])
    best = max_by(group, chance[edge], len(listing))
    entry, place = sources.gather(listing)
    is_across = sources.values[place] != target[entry]
    entry, place = entry[is_across], place[is_across]

    first, second, pair = grouped(sources.values[place], target[entry])
    matched = sum_by(sources.values, max_by(place, best[entry], len(sources.values)), count)
    return matched, pack(first, second), sum_by(pair, best[entry], len(first))


def _repeat_signs(part: Partition, chance: Array, same_source: Array, sources: Ragged) -> list[Array]:
    """Give for each listing in each of its sources how surely that source lists it again, and several times more."""
    one = np.append(part.left, part.right)
    other = np.append(part.right, part.left)
    totals = sum_by(one, np.tile(chance, 2), len(sources))
    several = chance * np.clip(np.minimum(totals[part.left], totals[part.right]) - chance, 0, 2) / 2

    within = np.flatnonzero(np.tile(same_source, 2))
    entry, place = sources.gather(one[within])
    listed = np.sort(pack(sources.owners, sources.values))
    is_shared = locate(listed, pack(other[within[entry]], sources.values[place]))[1]
    pair = within[entry[is_shared]] % max(len(chance), 1)
    return [max_by(place[is_shared], sign[pair], len(sources.values)) for sign in (chance**4, several)]


def _shrink(hits: Array | float, trials: Array, prior: Array | float) -> Array:
    share: Array = (hits + prior * _PRIOR_WEIGHT) / (trials + _PRIOR_WEIGHT)
    return share
