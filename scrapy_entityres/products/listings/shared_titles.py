"""A shop may give one title to several products, such as the sizes of a pack. Such a title is no exact key."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import compress
from operator import not_

from scrapy_entityres.products.listings.columns import RecordColumns

_LEAST_RECORDS = 100
_MOST_REPEATED = 0.3


def sources_listing_once(sources: Sequence[str], keys: Sequence[str]) -> list[str]:
    """Give the sources that seldom repeat a title, and are large enough for that to be a habit.

    The only source of a run is not among them, since it may be a pile of offers from many shops.
    """
    sizes, repeated = Counter(sources), Counter[str]()
    for (source, _), count in Counter(zip(sources, keys, strict=True)).items():
        if count > 1:
            repeated[source] += count
    large = (source for source, size in sizes.items() if _LEAST_RECORDS <= size < len(sources))
    return sorted(source for source in large if repeated[source] <= _MOST_REPEATED * sizes[source])


def shared_titles(records: RecordColumns, keys: Sequence[str], listing_once: Collection[str]) -> set[str]:
    """Give the titles that one of those sources has several times. Even at one price, they are mostly siblings."""
    titles = zip(records.sources, records.sellers, keys, strict=True)
    listed = compress(titles, map(not_, records.delisted))
    counts = Counter(title for title in listed if title[0] in listing_once)
    return {key for (_, _, key), count in counts.items() if count > 1}
