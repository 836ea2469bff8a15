"""An identifier is believed only while the titles under it could be one product's."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from scrapy_entityres.products.listings.columns import RecordColumns
from scrapy_entityres.products.naming import says_nothing
from scrapy_entityres.products.titles.parser import ParsedTitle, TitleParser
from scrapy_entityres.runtime.text_column import TextColumn
from scrapy_entityres.text.normalize import normalize

_UNRELATED_LIMIT = 4
_LISTING_PAGE = re.compile(
    r"/(?:categor\w*|kategor\w*|collections?|browse|search|suche|recherche|busca\w*|c)(?:/[^/]*)?$"
    r"|[?&](?:page|q|query|search|cat|category)="
)


def without_shared(handles: TextColumn, titles: Sequence[str], parser: TitleParser) -> tuple[TextColumn, TextColumn]:
    """Give the SKUs or URLs twice, with "" for those that stand for several products.

    In the first list a handle stands for one product. The second also keeps those that stand for one product's
    variants, such as a parent SKU, and lacks only those of unrelated goods, such as a category page.
    """
    counts = Counter(filter(None, handles))
    under: dict[str, set[str]] = defaultdict(set)
    for handle, title in zip(handles, titles, strict=True) if len(counts) < counts.total() else ():
        if title and counts[handle] > 1:
            under[handle].add(title)
    parsed = {handle: list(map(parser.read, sorted(each))) for handle, each in under.items() if len(each) > 1}
    shared = {handle for handle, each in parsed.items() if not _agree(each)}
    mixed = {handle for handle in shared if not all(_is_variant(parsed[handle][0], each) for each in parsed[handle])}
    own, families = (
        TextColumn.of("" if handle in gone else handle for handle in handles) if gone else handles
        for gone in (shared, mixed)
    )
    return own, families


def without_listing_pages(urls: TextColumn, records: RecordColumns) -> TextColumn:
    """Give the URLs with "" for those that may list several products, however alike the titles under them are.

    One seller shows several titles on such a page, and either their prices differ or the address is a category's.
    """
    counts = Counter(filter(None, urls))
    if len(counts) == counts.total():
        return urls
    shown: dict[tuple[str, ...], set[tuple[str, float | None]]] = defaultdict(set)
    rows = zip(urls, records.sellers, records.branches, records.titles, records.log_prices.tolist(), strict=True)
    for url, seller, branch, title, price in rows:
        if counts[url] > 1:
            shown[url, seller, branch].add((title, None if math.isnan(price) else price))
    gone = set()
    for (url, *_), offers in shown.items():
        titles = {normalize(title) for title, _ in offers}
        has_several_prices = len({price for _, price in offers} - {None}) > 1
        are_several = len(titles) > 1 or (has_several_prices and all(map(says_nothing, titles)))
        if are_several and (has_several_prices or _LISTING_PAGE.search(url)):
            gone.add(url)
    return TextColumn.of("" if url in gone else url for url in urls) if gone else urls


def _is_variant(one: ParsedTitle, other: ParsedTitle) -> bool:
    """Tell whether two titles differ in no more than the values of their attributes."""
    return all(
        len(lacking(a, b)) <= len(set(a.attributes) - set(b.attributes)) for a, b in ((one, other), (other, one))
    )


def is_spread(listings: Iterable[tuple[ParsedTitle, Sequence[int]]]) -> bool:
    """Whether a barcode or part number sits on unrelated goods, given each listing's title and sources.

    Two shops may have no word in common for one product, as when their languages differ. One shop doesn't.
    """
    families: list[tuple[ParsedTitle, set[int]]] = []
    for title, sources in listings:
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


def is_related(one: ParsedTitle, other: ParsedTitle, strictly: bool = False) -> bool:
    """Whether two titles share a word or, strictly, more than half of the words of one of them."""
    found = max(1 - len(lacking(a, b)) / max(len(a.words), 1) for a, b in ((one, other), (other, one)))
    return found > (0.5 if strictly else 0)


def _agree(titles: Iterable[ParsedTitle]) -> bool:
    *shorter, longest = sorted(titles, key=lambda title: len(title.words))
    for title in shorter:
        # A few words swapped for others make a sibling. A title that is longer by several is a rewording.
        reworded = len(lacking(longest, title)) > len(lacking(title, longest)) + 1 and is_related(title, longest, True)
        if lacking(title, longest) and not reworded:
            return False
    return True


def lacking(title: ParsedTitle, other: ParsedTitle) -> list[str]:
    """The words of a title that the other has in no spacing."""
    return [word for word in title.words if word not in other.words and (len(word) < 4 or word not in other.text)]
