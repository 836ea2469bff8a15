"""This module tells which page a URL means, whether a spider gave it or a person copied it from a browser."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote_plus

from scrapy_entityres.config import Config
from scrapy_entityres.records.names.urls import canonical_url

_WITHOUT_SCHEME = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d{2,5})?[/?]")
_VARIANT = re.compile(r"[?&](variant|variant_?id|variation_id|sku|skuid)=([^&#]+)", re.IGNORECASE)

# These marketplaces add to each link the search that led to it. Only the listed parameters choose an offer.
_MARKETPLACES = (
    (r"amazon\.[a-z.]+/(?:[^?]*/)?(?:dp|gp/product|gp/aw/d)/", ("smid", "m")),
    (r"ebay\.[a-z.]+/itm/", ("var",)),
    (r"walmart\.[a-z.]+/(?:\w\w/)?ip/", ("selectedsellerid", "selectedofferid")),
    (r"flipkart\.com/[^?]*/p/", ("pid",)),
    (r"aliexpress\.[a-z.]+/item/", ("sku_id",)),
    (r"etsy\.com/(?:[\w-]+/)?listing/", ("variation0", "variation1")),
    (r"mercadoli[bv]re\.[a-z.]+/(?:[^?]*/)?M[A-Z]{2}U?-?\d", ("searchvariation", "variation", "wid")),
)
_MARKETPLACE_PAGE = re.compile(r"(?:[\w-]+\.)*(?:" + "|".join(f"({page})" for page, _ in _MARKETPLACES) + ")")
_SPONSORED = re.compile(r"((?:[\w-]+\.)*amazon\.[a-z.]+)/(?:[^?]*/)?sspa/click\?(?:.*&)?url=([^&]+)")
_AMAZON_PRODUCT = re.compile(r"((?:[\w-]+\.)*amazon\.[a-z.]+)/(?:[^?]*/)?(?:dp|gp/product|gp/aw/d)/(\w{10})\b[^?]*")


def without_search(canonical: str) -> str:
    """Give a marketplace's product page without the parameters that change from one search to the next."""
    if "?" not in canonical and "#" not in canonical:
        return canonical
    if sponsored := _SPONSORED.match(canonical):
        canonical = canonical_url(f"https://{sponsored[1]}{unquote_plus(sponsored[2])}") or canonical
    if not (found := _MARKETPLACE_PAGE.match(canonical)):
        return canonical
    _, choosing = _MARKETPLACES[(found.lastindex or 1) - 1]
    address = canonical.partition("#")[0]
    names = {unquote_plus(pair.partition("=")[0]).lower() for pair in address.partition("?")[2].split("&")}
    return without_parameters(address, names.difference(choosing))


def without_parameters(canonical: str, ignored: Collection[str]) -> str:
    """Give a canonical URL without the parameters of these lower-case names."""
    address, mark, fragment = canonical.partition("#")
    page, _, query = address.partition("?")
    kept = [pair for pair in query.split("&") if pair and unquote_plus(pair.partition("=")[0]).lower() not in ignored]
    return page + "?" * bool(kept) + "&".join(kept) + mark + fragment


def page_of(url: str, ignored: Collection[str] | None) -> str:
    """Give an offer's canonical URL without its source's `ignore_params`, or "" if it names no page."""
    canonical = _same_page(canonical_url(url) or "")
    return without_parameters(canonical, ignored) if ignored else canonical


def _same_page(canonical: str) -> str:
    """Give one form for all the addresses of a page. Amazon ignores the words before a product's number."""
    page = without_search(canonical)
    return _AMAZON_PRODUCT.sub(r"\1/dp/\2", page) if "amazon." in page else page


def is_url(text: str) -> bool:
    return text.strip().lower().startswith(("http://", "https://")) or bool(_WITHOUT_SCHEME.match(text.strip()))


def pages_meant(typed: str, config: Config) -> list[tuple[str, str]]:
    """Give the pages that a typed URL may mean, best first. Each comes with the id of the variant it chooses, or "".

    A shop's own address for a variant is often its product's with that id added, while the spider gives the product's.
    """
    typed = typed.strip()
    canonical = _same_page(canonical_url(f"https://{typed}" if _WITHOUT_SCHEME.match(typed) else typed) or "")
    if not canonical:
        return []
    ignored: Iterable[Collection[str]] = ((), *(each.ignore_params or () for each in config.sources.values()))
    pages = list(dict.fromkeys(without_parameters(canonical, names) if names else canonical for names in ignored))
    chosen = _VARIANT.search(canonical)
    parents = [(without_parameters(page, [chosen[1].lower()]), unquote_plus(chosen[2])) for page in pages if chosen]
    return [(page, "") for page in pages] + parents
