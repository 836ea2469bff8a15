"""Exact keys link listings before any scoring, the strongest kind first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, compress, groupby
from operator import itemgetter

from scrapy_entityres.products.conflicts import differences
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.listings.shared_ids import is_spread
from scrapy_entityres.text.normalize import HAS_DIGIT, normalize

_MOST_COMPARED = 12


def exact_keys(catalogue: Catalogue, kind: str) -> Iterable[tuple[int, str]]:
    """Each key of one kind, after the listing that has it."""
    if kind == "gtin":
        return ((number, code) for number, details in enumerate(catalogue.details) for code in details.gtins)
    if kind == "mpn":
        return (
            (number, f"{catalogue.details_parser.field[details.brand].text} {mpn}")
            for number, details in enumerate(catalogue.details)
            if details.brand
            for mpn in (details.mpn, details.base_mpn)
            if HAS_DIGIT(mpn) or len(mpn) > 4
        )
    if kind == "title":
        titles = enumerate(zip(catalogue.texts.keys, catalogue.details, strict=True))
        return ((n, f"{key}\t{normalize(each.variant)}" if each.variant else key) for n, (key, each) in titles if key)
    values = catalogue.skus if kind == "sku" else catalogue.urls
    return () if values.is_blank else compress(zip(catalogue.members.listings.tolist(), values, strict=True), values)


def index_keys(catalogue: Catalogue) -> Iterator[tuple[int, str]]:
    """Give each key that a store indexes a listing by. A page counts even if it shows several products."""
    for kind in ("gtin", "mpn", "sku", "title"):
        yield from ((listing, f"{kind} {value}") for listing, value in exact_keys(catalogue, kind))
    pages = zip(catalogue.members.listings.tolist(), catalogue.pages, strict=True)
    yield from ((listing, page_key(page)) for listing, page in pages if page)
    for name, pinned in catalogue.pinned_pages.items():
        yield from ((catalogue.members.listing_of(name) or 0, pin_key(page)) for page in pinned)


def page_key(page: str) -> str:
    return f"url {page}"


def pin_key(page: str) -> str:
    return f"pin {page}"


def exact_links(catalogue: Catalogue) -> Iterator[tuple[str, list[int]]]:
    """Give the listings that share each key, after its kind, with the strongest kinds first."""
    for group in _groups(catalogue, "gtin"):
        yield from (("gtin", part) for part in barcode_groups(catalogue, group))
    for group in _believed(catalogue, _groups(catalogue, "mpn")):
        # The versions for two markets may differ in plug or keyboard, and a bare number could be either.
        if len({catalogue.details[number].mpn for number in group if catalogue.details[number].base_mpn}) < 2:
            yield "mpn", group
    for kind in ("sku", "url"):
        yield from ((kind, group) for group in _groups(catalogue, kind))
    # Where one title stands for several products, as with two brands or sizes, the model decides who matches whom.
    for group in _title_groups(catalogue):
        differ = (any(differences(catalogue, *pair)) for pair in combinations(group[:_MOST_COMPARED], 2))
        if catalogue.texts.keys[group[0]] not in catalogue.shared_titles and not any(differ):
            yield "title", group


def barcode_groups(catalogue: Catalogue, group: list[int]) -> list[list[int]]:
    """Split the listings of a barcode by what a shop may change under it: the condition, and its own multipack.

    A barcode that sits on unrelated goods gives no group.
    """
    if not any(_believed(catalogue, [group])):
        return []
    repacked = (catalogue.parsed[number] for number in group if catalogue.details[number].multipack)
    multipacks = {each for parsed in repacked for each in parsed.attributes if each[0] == "pack"}
    parts = defaultdict(list)
    for number in group:
        attributes = catalogue.parsed[number].attributes
        parts[tuple(each for each in attributes if each[0] == "condition" or each in multipacks)].append(number)
    return list(parts.values())


def _groups(catalogue: Catalogue, kind: str) -> list[list[int]]:
    """The listings under each key that has several."""
    counts = Counter(value for _, value in exact_keys(catalogue, kind))
    postings: dict[str, set[int]] = defaultdict(set)
    for listing, value in exact_keys(catalogue, kind) if len(counts) < counts.total() else ():
        if counts[value] > 1:
            postings[value].add(listing)
    return [sorted(postings[value]) for value in sorted(postings) if len(postings[value]) > 1]


def _title_groups(catalogue: Catalogue) -> Iterator[list[int]]:
    """Give the same as `_groups`. Listings are in the order of their titles, so no table of all titles is needed."""
    for _, alike in groupby(exact_keys(catalogue, "title"), lambda each: each[1].partition("\t")[0]):
        if len(keyed := list(alike)) > 1:
            groups = (list(same) for _, same in groupby(sorted(keyed, key=itemgetter(1)), itemgetter(1)))
            yield from ([listing for listing, _ in group] for group in groups if len(group) > 1)


def _believed(catalogue: Catalogue, groups: Iterable[list[int]]) -> Iterator[list[int]]:
    return (group for group in groups if not is_spread((catalogue.parsed[n], catalogue.sources_of(n)) for n in group))
