"""An identifier is believed only while the titles under it could be one product's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from scrapy_entityres.normalize.titles import Title, TitleReader
from scrapy_entityres.profiles.product.listings import Entry

_UNRELATED_LIMIT = 4


def shared_handles(entries: Iterable[Entry], reader: TitleReader) -> set[str]:
    """The SKUs (as "source:sku") and URLs under which titles disagree: a parent SKU, or a listing page."""
    titles: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.title and entry.sku:
            titles[f"{entry.source}:{entry.sku}"].add(entry.title)
        if entry.title and entry.url:
            titles[entry.url].add(entry.title)
    return {handle for handle, each in titles.items() if len(each) > 1 and not _agree(map(reader.read, sorted(each)))}


def is_spread(holders: Sequence[tuple[Title, Sequence[str]]]) -> bool:
    """Whether a barcode or part number sits on unrelated goods, given each holder's title and sources.

    Two shops may have no word in common for one product, as when their languages differ. One shop doesn't.
    """
    families: list[tuple[Title, set[str]]] = []
    for title, sources in holders:
        if not title.words:
            continue
        family = next(
            (each for first, each in families if is_related(first, title, strictly=bool(each & {*sources}))), None
        )
        if family is not None:
            family.update(sources)
        elif len(families) + 1 >= _UNRELATED_LIMIT or any(each.intersection(sources) for _, each in families):
            return True
        else:
            families.append((title, set(sources)))
    return False


def is_related(one: Title, other: Title, strictly: bool = False) -> bool:
    """Whether two titles share a word or, strictly, more than half of the words of one of them."""
    found = max(1 - len(lacking(a, b)) / max(len(a.words), 1) for a, b in ((one, other), (other, one)))
    return found > (0.5 if strictly else 0)


def _agree(titles: Iterable[Title]) -> bool:
    *shorter, longest = sorted(titles, key=lambda title: len(title.words))
    for title in shorter:
        # A few words swapped for others make a sibling. A title that is longer by several is a rewording.
        reworded = len(lacking(longest, title)) > len(lacking(title, longest)) + 1 and is_related(title, longest, True)
        if lacking(title, longest) and not reworded:
            return False
    return True


def lacking(title: Title, other: Title) -> list[str]:
    """The words of a title that the other has in no spacing."""
    return [word for word in title.words if word not in other.words and (len(word) < 4 or word not in other.text)]
