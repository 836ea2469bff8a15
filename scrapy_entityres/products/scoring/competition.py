"""These features say how a pair stands among the other candidates of its two listings."""

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features, probability
from scrapy_entityres.products.scoring.partitions import Partition
from scrapy_entityres.runtime.arrays import Array, Ragged, grouped, max_by, pack, rank_in_group, sum_by
from scrapy_entityres.runtime.lazy import sparse
from scrapy_entityres.text.fingerprints.vectors import cosines as row_cosines

_NO_COMPETITOR = -6.0
_CLOSEST = 5
_ROUNDS = 6


def competition_features(
    left: Array, right: Array, log_odds: Array, cosine: Array, same_source: Array, sources: Ragged
) -> Features:
    """Each feature has a row for the left side's view of the pairs, and one for the right side's."""
    one, other = np.concatenate([left, right], dtype=np.intp), np.concatenate([right, left], dtype=np.intp)
    odds = np.clip(np.tile(log_odds, 2), _NO_COMPETITOR, 8)
    chance, cosines, size = probability(odds), np.tile(cosine, 2), len(sources)
    directed = _in_same_source(one, other, odds, cosines, sources) | _through_thirds(one, other, chance, size)
    # A better candidate in a third shop is no competitor, so that the margin means the same in a run of many shops.
    inside = np.where(np.tile(same_source, 2), odds, _NO_COMPETITOR)
    directed["margin"] = (odds - np.maximum(_best_other(one, inside, _NO_COMPETITOR), directed.pop("competitor"))) / 4
    directed["others"] = np.log1p(np.maximum(sum_by(one, chance, len(sources))[one] - chance, 0))
    directed["cosine_margin"] = 2 * (cosines - _best_other(one, cosines, 0))
    directed["sibling_margin"] = cosines - _best_other(one, cosines * np.tile(same_source, 2), 0)
    directed["shared_neighbours"] = np.tile(_shared_neighbours(one, other, cosines**3, size), 2)
    directed["rank"] = np.log1p(_ranks(one, cosines)) / 2
    directed["crowd"] = np.log1p(sum_by(one, cosines**2, size)[one]) / 2
    return {name: values.reshape(2, -1) for name, values in directed.items()}


def word_competition(part: Partition, side: Array, word: Array, chance: Array, likeness: Array) -> list[Features]:
    """Describe how each unshared word fares among the other candidates of its own listing, and then of the other one.

    `likeness` is each pair's cosine if it is inside one source, and else 0.
    """
    ends = np.column_stack([part.left, part.right]).ravel()
    own_chance, own_likeness, views = chance[side // 2], likeness[side // 2], []
    for name, listing in (("own", ends[side]), ("other", ends[side ^ 1])):
        group = grouped(listing, word)[2]
        matches = np.maximum(sum_by(group, own_chance, len(word))[group] - own_chance, 0)
        rest = np.maximum(sum_by(ends, np.repeat(chance, 2), len(part.listings))[listing] - own_chance - matches, 0)
        found = {"matches_differ": np.log1p(matches), "matches_agree": np.log1p(rest)}
        found["sibling_differs"] = _best_other(group, own_likeness * (1 - own_chance / 2), 0)
        views.append({f"{name}_{key}": values for key, values in found.items()})
    return views


def _shared_neighbours(one: Array, other: Array, likeness: Array, size: int) -> Array:
    """Give the cosine between the two listings' rows of likenesses to all listings, themselves included."""
    rows = sparse.csr_matrix((likeness, (one, other)), (size, size)) + sparse.identity(size, np.float32, "csr") * 0.5
    units = sparse.diags(1 / np.sqrt(sum_by(one, likeness**2, size) + 0.25)) @ rows
    return row_cosines(units, one[: len(one) // 2], other[: len(one) // 2])


def _ranks(group: Array, values: Array) -> Array:
    """Count for each entry the greater values in its group."""
    tie = grouped(group, (1000 - values * 1000).astype(np.int32))[2]
    by_tie, by_group = (np.cumsum(counts) - counts for counts in (np.bincount(tie), np.bincount(group)))
    ranks: Array = by_tie[tie] - by_group[group]
    return ranks


def _best_other(group: Array, values: Array, least: float) -> Array:
    """For each entry, the greatest value among the other entries of its group."""
    size = int(group.max(initial=0)) + 1
    best = max_by(group, values, size, least)
    found: Array = best[group]
    is_best = values >= found
    second = max_by(group, np.where(is_best, least, values), size, least)
    leaders = np.flatnonzero(is_best)
    led = group[leaders]
    found[leaders] = np.where(np.bincount(led, minlength=size) > 1, best, second)[led]
    return found


def _in_same_source(one: Array, other: Array, odds: Array, cosine: Array, sources: Ragged) -> Features:
    """Compare with the best other candidate from the same shop as this one."""
    edge, place = sources.gather(other)
    group = grouped(one[edge], sources.values[place])[2].astype(np.intp)
    competitor = max_by(edge, _best_other(group, odds[edge], _NO_COMPETITOR), len(one), _NO_COMPETITOR)
    crowd = max_by(edge, np.bincount(group, np.exp(odds[edge]))[group], len(one))
    return {
        "competitor": competitor,
        "shop_rival": probability(competitor),
        "shop_margin": np.tanh((odds - competitor) / 3),
        "shop_share": np.exp(odds) / (crowd + 0.1),
        "shop_free": np.clip(odds - np.log1p(_unclaimed(edge, group, odds)), _NO_COMPETITOR, 8) / 4,
        "shop_cosine": cosine - max_by(edge, _best_other(group, cosine[edge], 0), len(one)),
    }


def _unclaimed(edge: Array, group: Array, odds: Array) -> Array:
    """The odds of a pair's competitors in the shop, less what their own better partners claim of them.

    This is belief propagation for a matching: a competitor that surely belongs to another listing is no competitor.
    """
    weight = np.exp(odds)
    offered, competitors = weight, np.zeros_like(weight)
    for _ in range(_ROUNDS):
        own = offered[edge]
        competitors = max_by(edge, np.bincount(group, own)[group] - own, len(odds))
        offered = np.sqrt(offered * weight / (1 + np.roll(competitors, len(odds) // 2)))
    return competitors


def _through_thirds(one: Array, other: Array, chance: Array, size: int) -> Features:
    """A listing's close neighbours support this pair if they match its other side too, and oppose it if not."""
    order = np.flatnonzero(chance > 0.15)
    order = order[np.argsort(pack(one[order], other[order]))]
    # The bits of a positive float sort as the float does.
    order = order[np.argsort(pack(one[order], ~chance[order].view(np.uint32)), kind="stable")]
    order = order[rank_in_group(one[order]) < _CLOSEST]
    closest = Ragged.sized(np.bincount(one[order], minlength=size), order)
    edge, place = closest.gather(one)
    third = closest.values[place]
    is_third = other[third] != other[edge]
    edge, third = edge[is_third], third[is_third]
    chances = sparse.csr_matrix((chance, (one, other)), (size, size))
    across = np.asarray(chances[other[third], other[edge]]).ravel() if len(edge) else chance[:0]
    near = chance[third]
    return {
        "support": max_by(edge, near * across, len(one)),
        "opposition": max_by(edge, near * (1 - across), len(one)),
        "agreement": (sum_by(edge, near**2 * across, len(one)) + chance / 2) / (sum_by(edge, near**2, len(one)) + 0.5),
    }
