"""A pin is a URL in a reference record's `competitor_urls`. It links that record to the offers on that page."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from scrapy_entityres.config import Config
from scrapy_entityres.products.differences import title_differences
from scrapy_entityres.products.listings.columns import RecordColumns
from scrapy_entityres.products.titles.details import DetailsParser
from scrapy_entityres.products.titles.parser import ParsedTitle
from scrapy_entityres.records.observations import REPLACED
from scrapy_entityres.records.pages import pages_meant


def pinned_pages(urls: Mapping[str, Sequence[str]], config: Config) -> dict[str, list[str]]:
    """Give for each reference record's name the pages that its pins may mean."""
    return {name: [page for url in own for page, _ in pages_meant(url, config)] for name, own in urls.items()}


def find_pins(entries: RecordColumns, config: Config, parser: DetailsParser) -> list[tuple[int, int]]:
    """Give each reference record with each record that it pins, as places in the columns.

    A record that two reference records pin is pinned by neither, since those two must not merge.
    """
    on_page: dict[str, list[int]] = defaultdict(list)
    for place, page in enumerate(entries.urls) if entries.competitor_urls else ():
        if page and entries.sources[place] != config.reference and REPLACED not in entries.names[place]:
            on_page[page].append(place)
    pins = {
        (own, place)
        for own, name in enumerate(entries.names if on_page else ())
        for url in entries.competitor_urls.get(name, ())
        for place in _meant(entries, own, _offers_at(url, on_page, entries, config), parser)
    }
    claims = Counter(place for _, place in pins)
    return sorted(pin for pin in pins if claims[pin[1]] == 1)


def _offers_at(url: str, on_page: Mapping[str, list[int]], entries: RecordColumns, config: Config) -> list[int]:
    def is_variant(place: int, variant: str) -> bool:
        source = entries.sources[place]
        return f"{source}:{variant}" in (entries.names[place].partition("#")[0], entries.skus[place])

    for page, variant in pages_meant(url, config):
        if found := [place for place in on_page.get(page, ()) if not variant or is_variant(place, variant)]:
            return found
    return []


def _meant(entries: RecordColumns, own: int, offers: list[int], parser: DetailsParser) -> list[int]:
    """Give all of a page's offers if they are one product's, or else those of the one variant that fits best."""
    if len(offers) < 2:
        return offers
    products: dict[ParsedTitle, list[int]] = defaultdict(list)
    for place in [each for each in offers if not entries.delisted[each]] or offers:
        products[parser.describe(entries.titles[place], entries.details[place])].append(place)
    if len(products) == 1:
        return products.popitem()[1]
    mine, codes = parser.describe(entries.titles[own], entries.details[own]), set(entries.details[own].gtins)

    def fit(title: ParsedTitle) -> tuple[bool, int]:
        has_barcode = any(codes.intersection(entries.details[place].gtins) for place in products[title])
        if any(each.is_stated for each in title_differences(mine, title)):
            return has_barcode, 0
        return has_barcode, len({*mine.words, *mine.attributes} & {*title.words, *title.attributes})

    best, second, *_ = sorted(products, key=fit, reverse=True)
    return products[best] if fit(best) > fit(second) else []
