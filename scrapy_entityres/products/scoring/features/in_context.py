"""These features set a pair against what the run shows of its shops and of its matches."""

from functools import cached_property

import numpy as np

from scrapy_entityres.products.conflicts import DIFFERENCES, differs_in
from scrapy_entityres.products.scoring.batch import Batch
from scrapy_entityres.products.scoring.features.group import Choice, FeatureGroup
from scrapy_entityres.products.scoring.price_levels import log_gaps
from scrapy_entityres.runtime.arrays import Array, max_by

_SMALL_SOURCE = 100
_EXTREMES = {"least": Choice(np.minimum, "lower"), "most": Choice(np.maximum, "higher")}
_KINDS = {name: Choice(name, each.phrase) for name, each in DIFFERENCES.items()}


class PairsInContext:
    """It holds a batch of pairs, and what several features need of their shops and prices."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.pairs = batch.pairs
        self.shops = batch.shops
        self.matches = batch.statistics.matches
        self.usual_log_gap = self.matches.prices.usual_log_gaps(batch.prices)

    def of_shops(self, values: Array) -> tuple[Array, Array]:
        return values[self.pairs.left], values[self.pairs.right]

    @cached_property
    def overlaps(self) -> tuple[Array, Array]:
        return self.batch.statistics.sources.overlaps_of(*self.of_shops(self.shops.first))


GROUP = FeatureGroup[PairsInContext]("The run's shops and matches")


@GROUP.feature()
def alone(run: PairsInContext) -> Array:
    """The score of the two offers alone."""
    return np.clip(run.pairs.log_odds, -6, 8) / 4


@GROUP.feature()
def earlier(run: PairsInContext) -> Array:
    """The score of the round before."""
    return np.clip(run.batch.earlier_odds, -6, 8) / 4


@GROUP.feature(which=_EXTREMES)
def repeats(run: PairsInContext, which: np.ufunc) -> Array:
    """The share of its products that a shop lists twice (the {which} of the two shops)."""
    return which(*run.of_shops(run.shops.repeats))


@GROUP.feature(which=_EXTREMES)
def matched(run: PairsInContext, which: np.ufunc) -> Array:
    """The share of a shop's products that any other shop sells (the {which} of the two shops)."""
    return which(*run.of_shops(run.shops.matched))


@GROUP.feature(which=_EXTREMES)
def overlap(run: PairsInContext, which: np.ufunc) -> Array:
    """The share of one shop's products that the other sells (the {which} of the two shops)."""
    return np.sqrt(which(*run.overlaps)) * ~run.batch.same_source


@GROUP.feature()
def same_source(run: PairsInContext) -> Array:
    """Both offers are from one shop."""
    return run.batch.same_source


@GROUP.feature()
def repeats_in_shop(run: PairsInContext) -> Array:
    """For two offers of one shop, the share of its products that it lists twice."""
    return run.batch.same_source * np.maximum(*run.of_shops(run.shops.repeats))


@GROUP.feature()
def many_repeats_in_shop(run: PairsInContext) -> Array:
    """For two offers of one shop, the share of its products that it lists three times or more."""
    return run.batch.same_source * np.maximum(*run.of_shops(run.shops.many_repeats))


@GROUP.feature()
def one_source(run: PairsInContext) -> Array:
    """The run has one source, which may be a pile of offers from many shops."""
    return run.shops.share[run.pairs.left] == 1


@GROUP.feature()
def small_sources(run: PairsInContext) -> Array:
    """Both shops are small."""
    return _SMALL_SOURCE / (_SMALL_SOURCE + run.batch.larger_shop)


@GROUP.feature(kind=_KINDS)
def differs(run: PairsInContext, kind: str) -> Array:
    """{kind}."""
    return differs_in(run.pairs.differences, kind)


@GROUP.feature()
def difference_surprise(run: PairsInContext) -> Array:
    """The rarity among the run's matches of the way in which the two differ."""
    shares = run.matches.differences
    return np.max([differs(run, kind) * np.float32(-np.log(share) / 4) for kind, share in shares.items()], axis=0)


@GROUP.feature()
def priced(run: PairsInContext) -> Array:
    """Both offers have a price, and not in two currencies."""
    return run.batch.prices.is_priced


@GROUP.feature()
def price_gap(run: PairsInContext) -> Array:
    """The gap between the prices, once the two shops' price levels are allowed for."""
    return np.minimum(run.batch.level_gap, 2)


@GROUP.feature()
def price_close(run: PairsInContext) -> Array:
    """The prices are within about a fifth of what the shops' price levels suggest."""
    return priced(run) * np.exp(-5 * run.batch.level_gap)


@GROUP.feature()
def price_equal(run: PairsInContext) -> Array:
    """The prices are within about 2% of each other."""
    return priced(run) * np.exp(-50 * np.abs(run.batch.prices.gap))


@GROUP.feature()
def price_surprise(run: PairsInContext) -> Array:
    """The gap between the prices, against the usual gap in these shops' matches."""
    return priced(run) * (log_gaps(run.batch.level_gap) - run.usual_log_gap) / 2


@GROUP.feature()
def price_in_usual_gaps(run: PairsInContext) -> Array:
    """The gap between the prices, as a multiple of the usual gap in these shops' matches."""
    return np.minimum(run.batch.level_gap / np.exp(run.usual_log_gap), 12) / 4


@GROUP.feature()
def brands_swapped(run: PairsInContext) -> Array:
    """Each title has a word that the run shows to be a brand, and that the other lacks."""
    words = run.batch.unshared
    brands = words.brand_share * (words.traits["near"] == 0)
    return np.minimum(*max_by(words.side, brands, 2 * len(run.pairs)).reshape(-1, 2).T)


@GROUP.feature()
def likeness_above_usual(run: PairsInContext) -> Array:
    """The likeness of the titles, against that of the run's matches."""
    return 2 * (run.pairs.column("gram_cosine") - run.matches.cosine)
