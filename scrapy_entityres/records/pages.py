"""This module tells which page a URL means, whether a spider gave it or a person copied it from a browser."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote_plus

from scrapy_entityres.config import Config
from scrapy_entityres.records.names.urls import canonical_url

_WITHOUT_SCHEME = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d{2,5})?[/?]")
_VARIANT = re.compile(r"[?&](variant|variant_?id|variation_id|sku|skuid)=([^&#]+)", re.IGNORECASE)


def without_parameters(canonical: str, ignored: Collection[str]) -> str:
    """Give a canonical URL without the parameters of these lower-case names."""
    address, mark, fragment = canonical.partition("#")
    page, _, query = address.partition("?")
    kept = [pair for pair in query.split("&") if pair and unquote_plus(pair.partition("=")[0]).lower() not in ignored]
    return page + "?" * bool(kept) + "&".join(kept) + mark + fragment


def page_of(url: str, ignored: Collection[str] | None) -> str:
    """Give an offer's canonical URL without its source's `ignore_params`, or "" if it names no page."""
    canonical = canonical_url(url) or ""
    return without_parameters(canonical, ignored) if ignored else canonical


def is_url(text: str) -> bool:
    return text.strip().lower().startswith(("http://", "https://")) or bool(_WITHOUT_SCHEME.match(text.strip()))


def pages_meant(typed: str, config: Config) -> list[tuple[str, str]]:
    """Give the pages that a typed URL may mean, best first. Each comes with the id of the variant it chooses, or "".

    A shop's own address for a variant is often its product's with that id added, while the spider gives the product's.
    """
    typed = typed.strip()
    canonical = canonical_url(f"https://{typed}" if _WITHOUT_SCHEME.match(typed) else typed)
    if not canonical:
        return []
    ignored: Iterable[Collection[str]] = ((), *(each.ignore_params or () for each in config.sources.values()))
    pages = list(dict.fromkeys(without_parameters(canonical, names) if names else canonical for names in ignored))
    chosen = _VARIANT.search(canonical)
    parents = [(without_parameters(page, [chosen[1].lower()]), unquote_plus(chosen[2])) for page in pages if chosen]
    return [(page, "") for page in pages] + parents
